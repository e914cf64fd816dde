//! Streaming and drawing the particles of CPU mode.

use super::pool::CpuPool;
use crate::gl::Current;
use crate::glow::{self, HasContext};
use crate::particles::feed::{Feed, Layouts, MOST_INSTANCES};
use crate::particles::particle::{Extra, Raw};
use crate::{Builder, Driver, Error, Slice, StreamBuffer};

/// The most that the sprites of one frame may take.
const FRAME_BYTES: usize = 1 << 30;
/// The two triangles of the strip that an instance would be.
const CORNERS: [[f32; 2]; 6] =
    [[-1.0, -1.0], [1.0, -1.0], [-1.0, 1.0], [-1.0, 1.0], [1.0, -1.0], [1.0, 1.0]];

/// A particle and a corner.
type Vertex = [u32; 10];

/// What all effects in CPU mode draw through.
pub(crate) struct Sprites {
    pub(crate) stream: StreamBuffer,
    feed: Feed,
    layouts: Layouts,
}

impl Sprites {
    /// # Safety
    ///
    /// As for [`Builder::build`].
    pub(crate) unsafe fn new(
        gl: Current<'_>,
        driver: &Driver,
        stream: Builder,
    ) -> Result<Self, Error> {
        let feed = Self::feed(driver);
        let mut layouts = Layouts::new(gl, driver, feed)?;
        // SAFETY: the context is current, and the caller keeps the stream's contract.
        let stream = unsafe { stream.max_capacity(FRAME_BYTES).build(&gl) };
        Ok(Self { stream: stream.inspect_err(|_| layouts.destroy(gl))?, feed, layouts })
    }

    pub(crate) fn feed(driver: &Driver) -> Feed {
        // WebGL 1 can have instances, but no `gl_VertexID` to tell their corners apart.
        if driver.caps().gl_3_3 { Feed::Instances } else { Feed::Vertices }
    }

    /// The largest pool whose sprites are sure to fit a frame, even with their styles.
    pub(crate) fn max_capacity(driver: &Driver) -> u32 {
        let vertices = Self::feed(driver) == Feed::Vertices;
        let each = if vertices { CORNERS.len() * size_of::<Vertex>() } else { size_of::<Raw>() };
        (FRAME_BYTES / 2 / each) as u32
    }

    pub(crate) fn upload(
        &mut self,
        gl: Current<'_>,
        pool: &CpuPool,
        sorted: bool,
    ) -> Result<Slice, Error> {
        const ALONE: [[f32; 2]; 1] = [[0.0; 2]];
        match (self.feed == Feed::Vertices, pool.is_wide()) {
            (false, false) if !sorted => self.stream.push(&gl, &pool.particles),
            (false, false) => self.write::<8, 1>(gl, pool, sorted, ALONE),
            (false, true) => self.write::<10, 1>(gl, pool, sorted, ALONE),
            (true, false) => self.write::<10, 6>(gl, pool, sorted, CORNERS),
            (true, true) => self.write::<12, 6>(gl, pool, sorted, CORNERS),
        }
    }

    /// Writes each particle for each corner, in `WORDS` of the order of `Feed::attributes`.
    fn write<const WORDS: usize, const COPIES: usize>(
        &mut self,
        gl: Current<'_>,
        pool: &CpuPool,
        sorted: bool,
        corners: [[f32; 2]; COPIES],
    ) -> Result<Slice, Error>
    where
        [u32; WORDS]: bytemuck::NoUninit,
    {
        let mut writer = self.stream.reserve::<[u32; WORDS]>(&gl, pool.particles.len() * COPIES)?;
        for (particle, Extra { style: style @ [tint, scale], .. }) in pool.iter(sorted) {
            let [a, b, c, d, e, f, g, h] = bytemuck::cast::<_, [u32; 8]>(particle);
            writer.extend_from_slice(&corners.map(|corner| {
                let [x, y] = if COPIES > 1 { corner.map(f32::to_bits) } else { style };
                std::array::from_fn(|word| [a, b, c, d, e, f, g, h, x, y, tint, scale][word])
            }));
        }
        writer.commit()
    }

    /// Draws what [`upload`](Self::upload) has just given, with the program that is bound.
    pub(crate) fn draw(&mut self, gl: Current<'_>, sprites: Slice, is_wide: bool) {
        let layout = self.layouts.of(is_wide);
        // SAFETY: the context is current, and the slice is of this frame and in this layout.
        unsafe {
            layout.bind(&gl);
            if self.feed == Feed::Vertices {
                layout.draw(&gl, glow::TRIANGLES, sprites);
            } else {
                for first in (0..sprites.count()).step_by(MOST_INSTANCES as usize) {
                    layout.point_into(
                        gl,
                        None,
                        sprites,
                        sprites.offset() + first * sprites.stride(),
                    );
                    let count = (sprites.count() - first).min(MOST_INSTANCES as i32);
                    gl.draw_arrays_instanced(glow::TRIANGLE_STRIP, 0, 4, count);
                }
            }
            layout.unbind(&gl);
        }
    }

    pub(crate) fn destroy(&mut self, gl: Current<'_>) {
        self.stream.destroy(&gl);
        self.layouts.destroy(gl);
    }
}
