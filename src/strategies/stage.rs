//! For each target, a way to paint a cell in a colour that only the streamed data can supply.

use crate::driver::self_test::{CELLS, COLORED, CORNERS, Row, color, float_color};
use crate::driver::{Failure, Offset, Offsets, SelfTest};
use crate::gl::Current;
use crate::gl::glsl::shader;
use crate::glow::{self, HasContext};
use crate::{Slice, Target};

/// The most that a ring under test may hold.
pub(super) const LARGEST_RING: usize = 1408 << 10;

/// A vertex is a colour. Its size is no power of two, and one size means one shader variant.
type Vertex = [f32; 3];

/// The bytes that paint `cell` when used as `target`, and their element size.
pub(super) fn payload(target: Target, cell: usize) -> (Vec<u8>, usize) {
    fn bytes<T: bytemuck::NoUninit>(elements: &[T]) -> (Vec<u8>, usize) {
        (bytemuck::cast_slice(elements).to_vec(), size_of::<T>())
    }
    let first = cell as u16 * 3;
    match target {
        Target::Vertex => bytes::<Vertex>(&[float_color(cell); 3]),
        Target::Index => bytes(&[first, first + 1, first + 2]),
        // As four elements, since some drivers align a storage range to 4 bytes.
        Target::Uniform | Target::Storage => bytes(&float_color::<4>(cell)),
        Target::Indirect => bytes(&[[3, 1, u32::from(first), 0]]),
        Target::PixelUnpack => bytes(&[color(cell)]),
    }
}

pub(super) struct Stage<'a> {
    gl: Current<'a>,
    target: Target,
    pub(super) row: Row<'a>,
    /// Whether a draw may start further on, so that only a new buffer has to be pointed at.
    shifts: bool,
    /// The buffer that streamed colours are read from.
    pointed_at: Option<glow::Buffer>,
    /// Whether buffers come and go, so that a name says nothing.
    pub(super) names_recur: bool,
}

impl<'a> Stage<'a> {
    /// Binds all that a trial of `target` needs.
    pub(super) fn new(test: &mut SelfTest<'a>, target: Target) -> Result<Self, Failure> {
        let mut offset = || Offsets::LADDER.choose(test, None).map_or(Offset::Pointers, |c| c.rung);
        let shifts = target == Target::Vertex && offset().shifts(false);
        let fragment = match target {
            Target::Uniform => shader!("self_test/uniform.frag"),
            Target::Storage => shader!("self_test/storage.frag"),
            _ => COLORED,
        };
        let row = Row::new(test, target, fragment)?;
        if target != Target::PixelUnpack {
            test.set_up(bind_palette)?;
        }
        Ok(Self { gl: test.gl, target, row, shifts, pointed_at: None, names_recur: false })
    }

    /// Uses the [`payload`] that is `at` bytes into `slice` to paint `cell`.
    pub(super) fn paint(&mut self, cell: usize, slice: Slice, at: i32) {
        let (gl, target) = (self.gl, self.target);
        let (binding, buffer, offset) =
            (target.binding(), Some(slice.buffer()), slice.offset() + at);
        // SAFETY: the context is current and `new` bound the rest. The slice is of this frame,
        // and holds what each command reads. Between payloads it holds zeros, which as
        // stale indices or commands stay within the palette.
        unsafe {
            if target != Target::PixelUnpack {
                self.row.place(cell);
            }
            match target {
                Target::Vertex => {
                    gl.draw_arrays(glow::TRIANGLES, self.aim(slice, offset), 3);
                }
                Target::Index => {
                    gl.bind_buffer(binding, buffer);
                    gl.draw_elements(glow::TRIANGLES, 3, glow::UNSIGNED_SHORT, offset);
                }
                Target::Uniform | Target::Storage => {
                    gl.bind_buffer_range(binding, 0, buffer, offset, 16);
                    gl.draw_arrays(glow::TRIANGLES, 0, 3);
                }
                Target::Indirect => {
                    gl.bind_buffer(binding, buffer);
                    gl.draw_arrays_indirect_offset(glow::TRIANGLES, offset);
                }
                Target::PixelUnpack => {
                    let from = glow::PixelUnpackData::BufferOffset(offset as u32);
                    let (x, bytes) = (cell as i32, glow::UNSIGNED_BYTE);
                    gl.bind_buffer(binding, buffer);
                    gl.tex_sub_image_2d(glow::TEXTURE_2D, 0, x, 0, 1, 1, glow::RGBA, bytes, from);
                    gl.bind_buffer(binding, None);
                }
            }
        }
    }

    /// Queues some milliseconds of a software driver's work, so that the next
    /// draw of vertex `slice` is still waiting when the next frame is written.
    pub(super) fn keep_busy(&mut self, slice: Slice) {
        // The last cell is no draw's own.
        self.row.place(CELLS - 1);
        let first = self.aim(slice, slice.offset());
        for _ in 0..5 {
            // SAFETY: as in `paint`. The palette has a corner for every vertex of the ring.
            unsafe { self.gl.draw_arrays(glow::TRIANGLES, first, slice.count()) };
        }
    }

    /// Gives the first vertex for colours at `offset`. If it can, it re-points only for a new buffer
    /// name: the least that GL requires, and hardest on a driver.
    fn aim(&mut self, slice: Slice, offset: i32) -> i32 {
        let is_new = self.pointed_at.replace(slice.buffer()) != self.pointed_at || self.names_recur;
        let base = if self.shifts { 0 } else { offset };
        if is_new || !self.shifts {
            // SAFETY: the context is current, and the row's vertex array is bound.
            unsafe {
                self.gl.bind_buffer(glow::ARRAY_BUFFER, self.pointed_at);
                self.gl.vertex_attrib_pointer_f32(1, 3, glow::FLOAT, false, slice.stride(), base);
            }
        }
        (offset - base) / slice.stride()
    }
}

/// The palette has a static triangle for each cell in that cell's colour, and then enough corners to
/// go with any vertex of the ring. Corners always come from it, so streamed colours are a vertex
/// array's second buffer, which zink 26.2 fails to protect.
fn bind_palette(test: &mut SelfTest<'_>) -> Result<(), Failure> {
    let colors = (0..CELLS * 3).flat_map(|vertex| float_color::<3>(vertex / 3));
    // Any three corners in a row make the same triangle. As colours they also cover any 16-bit
    // index, in case a driver supplies garbage.
    let corners = CORNERS.as_flattened().repeat(LARGEST_RING / size_of::<Vertex>() / 3 + 1);
    test.buffer(glow::ARRAY_BUFFER, &[colors.collect(), corners].concat())?;
    let (gl, corners_at) = (test.gl, (CELLS * 3 * size_of::<Vertex>()) as i32);
    // SAFETY: the context is current, and the palette holds an attribute for every vertex drawn.
    unsafe {
        (0..2).for_each(|location| gl.enable_vertex_attrib_array(location));
        gl.vertex_attrib_pointer_f32(0, 2, glow::FLOAT, false, 0, corners_at);
        gl.vertex_attrib_pointer_f32(1, 3, glow::FLOAT, false, 0, 0);
    }
    Ok(())
}
