//! Streaming and drawing the particles of CPU mode.

use super::CpuPool;
use crate::gl::{Caps, Current};
use crate::glow::{self, HasContext};
use crate::particles::look::Feed;
use crate::particles::particle::Raw;
use crate::{Attribute, Builder, Error, Slice, StreamBuffer, VertexArray};

/// The most that the sprites of one frame may take.
const FRAME_BYTES: usize = 1 << 30;
/// The two triangles of the strip that an instance would be.
const CORNERS: [[f32; 2]; 6] =
    [[-1.0, -1.0], [1.0, -1.0], [-1.0, 1.0], [-1.0, 1.0], [1.0, -1.0], [1.0, 1.0]];

/// A particle and a corner.
type Vertex = [f32; 10];

/// What all effects in CPU mode draw through.
pub(crate) struct Sprites {
    pub(crate) stream: StreamBuffer,
    pub(crate) feed: Feed,
    layout: VertexArray,
}

impl Sprites {
    /// # Safety
    ///
    /// As for [`Builder::build`].
    pub(crate) unsafe fn new(gl: Current<'_>, stream: Builder) -> Result<Self, Error> {
        let vertex = [Raw::attribute(0), Raw::attribute(1), Attribute::new(2, 2, glow::FLOAT, 32)];
        // WebGL 1 can have instances, but no `gl_VertexID` to tell their corners apart.
        let (feed, attributes) = match Caps::of(&gl).gl_3_3 {
            true => (Feed::Instances, &Raw::INSTANCE[..]),
            false => (Feed::Vertices, &vertex[..]),
        };
        // SAFETY: the context is current, and the caller keeps the stream's contract.
        unsafe {
            let mut layout = VertexArray::new(&gl, attributes)?.own_attributes(false);
            let stream = stream.max_capacity(FRAME_BYTES).build(&gl);
            Ok(Self { stream: stream.inspect_err(|_| layout.destroy(&gl))?, feed, layout })
        }
    }

    /// The largest pool whose sprites are sure to fit a frame.
    pub(crate) fn max_capacity(&self) -> u32 {
        let vertices = self.feed == Feed::Vertices;
        let each = if vertices { CORNERS.len() * size_of::<Vertex>() } else { size_of::<Raw>() };
        (FRAME_BYTES / 2 / each) as u32
    }

    pub(crate) fn upload(
        &mut self,
        gl: Current<'_>,
        pool: &CpuPool,
        sorted: bool,
    ) -> Result<Slice, Error> {
        let count = pool.particles.len();
        if self.feed == Feed::Vertices {
            let mut writer = self.stream.reserve::<Vertex>(&gl, count * CORNERS.len())?;
            for &particle in pool.iter(sorted) {
                let [a, b, c, d, e, f, g, h]: [f32; 8] = bytemuck::cast(particle);
                writer.extend_from_slice(&CORNERS.map(|[x, y]| [a, b, c, d, e, f, g, h, x, y]));
            }
            writer.commit()
        } else if sorted {
            let mut writer = self.stream.reserve::<Raw>(&gl, count)?;
            pool.iter(sorted).for_each(|&particle| writer.push(particle));
            writer.commit()
        } else {
            self.stream.push(&gl, &pool.particles)
        }
    }

    /// Draws what [`upload`](Self::upload) has just given, with the program that is bound.
    pub(crate) fn draw(&mut self, gl: Current<'_>, sprites: Slice) {
        // SAFETY: the context is current, and the slice is of this frame and in this layout.
        unsafe {
            self.layout.bind(&gl);
            if self.feed == Feed::Vertices {
                self.layout.draw(&gl, glow::TRIANGLES, sprites);
            } else if !sprites.is_empty() {
                self.layout.set_instances(&gl, sprites);
                gl.draw_arrays_instanced(glow::TRIANGLE_STRIP, 0, 4, sprites.count());
            }
            self.layout.unbind(&gl);
        }
    }

    pub(crate) fn destroy(&mut self, gl: Current<'_>) {
        self.stream.destroy(&gl);
        self.layout.destroy(&gl);
    }
}
