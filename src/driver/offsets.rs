//! Whether a draw can start further on in its buffers, which costs far less than pointing the
//! attributes anew. Mali has drawn wrongly with a base vertex, Adreno has dropped multisampled draws
//! whose first vertex is not 0, and Intel Macs add that number to per-instance attributes too.

use super::known::Driver;
use super::ladder::Ladder;
use super::self_test::{CELLS, COLORED, Failure, Outcome, Row, SelfTest, color, triangle};
use crate::Target;
use crate::glow::{self, HasContext};
use crate::named::named;

/// How a draw reaches vertices that lie further on in a buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Offset {
    /// By its first vertex, or if it is indexed by a base vertex.
    BaseVertex,
    /// By its first vertex. For an indexed draw the attributes are pointed anew.
    First,
    /// The attributes are always pointed anew.
    Pointers,
}

named!(pub(crate) Offset, "way of reaching vertices":
    BaseVertex "base-vertex", First "first", Pointers "pointers");

impl Offset {
    /// Whether such a draw may start further on.
    #[inline(always)]
    pub(crate) fn shifts(self, is_indexed: bool) -> bool {
        self == Self::BaseVertex || (self == Self::First && !is_indexed)
    }
}

pub(crate) struct Offsets;

impl Offsets {
    pub(crate) const LADDER: &'static dyn Ladder<Offset> = &Self;
}

/// The second half of the triangles starts at this vertex, which takes more than 16 bits.
const FAR: usize = 65_541;
/// The kinds of draw: indexed or not, instanced or not, and near or far.
const KINDS: usize = 8;

impl Ladder<Offset> for Offsets {
    fn name(&self) -> &'static str {
        "offsets"
    }

    fn variable(&self) -> &'static str {
        "GLOW_STREAM_OFFSETS"
    }

    fn missing(&self, driver: &Driver, rung: Offset) -> Option<String> {
        let caps = driver.caps();
        caps.needs(rung, rung != Offset::BaseVertex || caps.base_vertex, "GL 3.2 or ES 3.2")
    }

    fn trial(&self, test: &mut SelfTest<'_>, rung: Offset) -> Outcome {
        let (gl, caps, row) =
            (test.gl, test.driver.caps(), Row::new(test, Target::Vertex, COLORED)?);
        let start = |cell: usize| 3 * cell + if cell & 4 == 0 { 0 } else { FAR };
        let colors = test.set_up(|test| {
            test.buffer(glow::ELEMENT_ARRAY_BUFFER, &[0u16, 1, 2])?;
            // Each cell has two instances, of which the second has its colour.
            let colors: Vec<_> = (0..2 * KINDS).map(|cell| [[0; 4], color(cell)]).collect();
            Ok(test.buffer(glow::ARRAY_BUFFER, &colors)?)
        })?;
        let (corners, tints) = test.set_up(|test| {
            let (mut corners, mut tints) = (vec![[0.0; 2]; FAR + CELLS], vec![[0; 4]; FAR + CELLS]);
            for cell in 0..2 * KINDS {
                corners[start(cell)..][..3].copy_from_slice(&triangle(cell));
                tints[start(cell)..][..3].fill(color(cell));
            }
            let vertices = glow::ARRAY_BUFFER;
            Ok((test.buffer(vertices, &corners)?, test.buffer(vertices, &tints)?))
        })?;

        let paint = |cell: usize| {
            // The last rung has to serve layouts with no instances on a driver whose instancing fails.
            let is_instanced = cell & 2 != 0 && caps.instancing && rung != Offset::Pointers;
            let is_indexed = cell & 1 != 0;
            let first = if rung.shifts(is_indexed) { start(cell) as i32 } else { 0 };
            let (skipped, mode, kind) =
                (start(cell) as i32 - first, glow::TRIANGLES, glow::UNSIGNED_SHORT);
            let (source, at) =
                if is_instanced { (colors, 8 * cell as i32) } else { (tints, 4 * skipped) };
            // SAFETY: the context is current and has each call that is made. The buffers hold what
            // each draw reads.
            unsafe {
                corners.bind(gl, glow::ARRAY_BUFFER);
                gl.vertex_attrib_pointer_f32(0, 2, glow::FLOAT, false, 8, 8 * skipped);
                source.bind(gl, glow::ARRAY_BUFFER);
                gl.vertex_attrib_pointer_f32(1, 4, glow::UNSIGNED_BYTE, true, 4, at);
                (0..2).for_each(|location| gl.enable_vertex_attrib_array(location));
                if caps.instancing {
                    gl.vertex_attrib_divisor(1, is_instanced.into());
                }
                match (is_indexed, is_instanced, first) {
                    (false, false, _) => gl.draw_arrays(mode, first, 3),
                    (false, true, _) => gl.draw_arrays_instanced(mode, first, 3, 2),
                    (true, false, 0) => gl.draw_elements(mode, 3, kind, 0),
                    (true, false, _) => gl.draw_elements_base_vertex(mode, 3, kind, 0, first),
                    (true, true, 0) => gl.draw_elements_instanced(mode, 3, kind, 0, 2),
                    (true, true, _) => {
                        gl.draw_elements_instanced_base_vertex(mode, 3, kind, 0, 2, first)
                    }
                }
            }
        };
        let is_multisampled = caps.multisamples && test.set_up(multisample).is_ok();
        if is_multisampled {
            (KINDS..2 * KINDS).for_each(paint);
            let width = CELLS as i32;
            // SAFETY: the context is current and can resolve, and both framebuffers are that size.
            unsafe {
                gl.bind_framebuffer(glow::DRAW_FRAMEBUFFER, Some(row.framebuffer));
                gl.blit_framebuffer(
                    0,
                    0,
                    width,
                    1,
                    0,
                    0,
                    width,
                    1,
                    glow::COLOR_BUFFER_BIT,
                    glow::NEAREST,
                );
            }
        }
        // SAFETY: the context is current, and made the framebuffer.
        unsafe { gl.bind_framebuffer(glow::FRAMEBUFFER, Some(row.framebuffer)) };
        (0..KINDS).for_each(paint);
        row.check(test, KINDS << u8::from(is_multisampled), |cell| {
            let words = [(8, "multisampled "), (2, "instanced "), (1, "indexed ")];
            let kind = words.iter().filter(|word| cell & word.0 != 0).map(|word| word.1);
            format!("the {}draw from vertex {}", kind.collect::<String>(), start(cell))
        })
    }
}

/// Binds a row of four samples to the pixel. The context has such renderbuffers.
fn multisample(test: &mut SelfTest<'_>) -> Result<(), Failure> {
    let (gl, kind, color) = (test.gl, glow::RENDERBUFFER, glow::COLOR_ATTACHMENT0);
    test.framebuffer()?;
    // SAFETY: the context is current, and the harness has set the renderbuffer's binding aside.
    unsafe {
        let (buffer, samples) =
            (gl.create_renderbuffer()?, gl.get_parameter_i32(glow::MAX_SAMPLES));
        test.at_end(move |gl| gl.delete_renderbuffer(buffer));
        gl.bind_renderbuffer(kind, Some(buffer));
        gl.renderbuffer_storage_multisample(kind, samples.min(4), glow::RGBA8, CELLS as i32, 1);
        gl.framebuffer_renderbuffer(glow::FRAMEBUFFER, color, kind, Some(buffer));
        gl.clear_buffer_f32_slice(glow::COLOR, 0, &[0.0; 4]);
    }
    Ok(())
}
