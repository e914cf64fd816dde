//! What the self-test draws with: a row of pixels, and for each target a way to paint one of them
//! in a colour that only the streamed data can supply.

use crate::gl::glsl::{self, shader};
use crate::gl::{Caps, Current};
use crate::glow::{self, HasContext};
use crate::{Slice, Target};

/// Pixels in the row. Each draw has its own, and its own colour.
pub(crate) const CELLS: usize = 128;
const CELL_WIDTH: f32 = 2.0 / CELLS as f32;
/// The most that a ring under test may hold.
pub(super) const LARGEST_RING: usize = 1408 << 10;

/// A vertex is a colour. Its size is no power of two, and one size means one shader variant.
type Vertex = [f32; 3];

/// A triangle that covers the centre of its pixel and of no other.
pub(crate) const CORNERS: [[f32; 2]; 3] = [[0.0, 0.0], [1.0, 0.0], [0.5, 2.0]];

/// Distinct for each cell, far enough apart to survive rounding, and so far from zero that one lost
/// channel of one vertex shows.
pub(crate) fn color(cell: usize) -> [u8; 4] {
    [cell % 6, cell / 6 % 6, cell / 36, 5].map(|level| 80 + 35 * level as u8)
}

/// Those of the first `count` cells that do not have their colour.
pub(super) fn wrong_cells(row: &[[u8; 4]; CELLS], count: usize) -> Vec<usize> {
    // Colours are 35 apart, and a driver may shade with less than 8 bits.
    let differs =
        |cell: &usize| row[*cell].iter().zip(color(*cell)).any(|(a, b)| a.abs_diff(b) > 12);
    (0..count).filter(differs).collect()
}

fn float_color<const N: usize>(cell: usize) -> [f32; N] {
    std::array::from_fn(|channel| f32::from(color(cell)[channel]) / 255.0)
}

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

/// GL objects, each made when first needed and kept for the next check.
#[derive(Default)]
pub(super) struct Stage {
    canvas: Option<glow::Texture>,
    framebuffer: Option<glow::Framebuffer>,
    /// A static triangle for each cell in that cell's colour, then enough corners to go with any
    /// vertex of the ring.
    palette: Option<glow::Buffer>,
    /// By fragment source. Compiling is most of the test's cost.
    programs: Vec<(&'static str, glow::Program)>,
    cell_uniform: Option<glow::UniformLocation>,
    vertex_array: Option<glow::VertexArray>,
    /// The buffer that streamed colours are read from.
    pointed_at: Option<glow::Buffer>,
    /// Whether buffers come and go, so that a name says nothing.
    pub(super) names_recur: bool,
}

impl Stage {
    /// Binds all that a check of `target` needs, and clears the row.
    pub(super) fn prepare(
        &mut self,
        gl: Current<'_>,
        caps: &Caps,
        target: Target,
    ) -> Result<(), String> {
        self.bind_canvas(gl, caps)?;
        let fragment = match target {
            Target::PixelUnpack => return Ok(()),
            Target::Uniform => shader!("self_test/uniform.frag"),
            Target::Storage => shader!("self_test/storage.frag"),
            _ => shader!("vertex_color.frag"),
        };
        self.bind_program(gl, fragment)?;
        self.bind_vertices(gl)
    }

    fn bind_canvas(&mut self, gl: Current<'_>, caps: &Caps) -> Result<(), String> {
        let format = if caps.sized_formats { glow::RGBA8 } else { glow::RGBA };
        let blank = glow::PixelUnpackData::Slice(Some(&[0; CELLS * 4]));
        let (texture, color) = (glow::TEXTURE_2D, glow::COLOR_ATTACHMENT0);
        // SAFETY: the context is current and has framebuffer objects. The pixel-store state is
        // neutral, so the upload reads exactly `blank`.
        unsafe {
            if self.framebuffer.is_none() {
                self.canvas = Some(self.canvas.map_or_else(|| gl.create_texture(), Ok)?);
                self.framebuffer = Some(gl.create_framebuffer()?);
            }
            gl.bind_texture(texture, self.canvas);
            gl.tex_parameter_i32(texture, glow::TEXTURE_MIN_FILTER, glow::NEAREST as i32);
            let (width, bytes) = (CELLS as i32, glow::UNSIGNED_BYTE);
            gl.tex_image_2d(texture, 0, format as i32, width, 1, 0, glow::RGBA, bytes, blank);
            gl.bind_framebuffer(glow::FRAMEBUFFER, self.framebuffer);
            gl.framebuffer_texture_2d(glow::FRAMEBUFFER, color, texture, self.canvas, 0);
            match gl.check_framebuffer_status(glow::FRAMEBUFFER) {
                glow::FRAMEBUFFER_COMPLETE => Ok(()),
                status => Err(format!("an RGBA8 framebuffer has status {status:#06x}")),
            }
        }
    }

    fn bind_program(&mut self, gl: Current<'_>, fragment: &'static str) -> Result<(), String> {
        // SAFETY: the context is current, and made the program.
        unsafe {
            let program = match self.programs.iter().find(|known| known.0 == fragment) {
                Some(known) => known.1,
                None => {
                    let stages = glsl::stages(shader!("self_test/cell.vert"), fragment);
                    let program = glsl::program(&gl, &stages, &["corner", "color"])
                        .map_err(|log| format!("its shader does not compile: {}", log.trim()))?;
                    self.programs.push((fragment, program));
                    program
                }
            };
            gl.use_program(Some(program));
            self.cell_uniform = gl.get_uniform_location(program, "cell");
        }
        Ok(())
    }

    /// Corners always come from the palette, so streamed colours are a vertex array's second
    /// buffer, which zink 26.2 fails to protect.
    fn bind_vertices(&mut self, gl: Current<'_>) -> Result<(), String> {
        let corners_at = (CELLS * 3 * size_of::<Vertex>()) as i32;
        // SAFETY: the context is current and has vertex array objects. The palette holds an
        // attribute for every vertex that is drawn.
        unsafe {
            // A fresh one each time, so that a check inherits nothing from one that failed.
            self.vertex_array.take().into_iter().for_each(|old| gl.delete_vertex_array(old));
            self.vertex_array = Some(gl.create_vertex_array()?);
            (self.pointed_at, self.names_recur) = (None, false);
            gl.bind_vertex_array(self.vertex_array);
            if self.palette.is_none() {
                self.palette = Some(gl.create_buffer()?);
                let colors = (0..CELLS * 3).flat_map(|vertex| float_color::<3>(vertex / 3));
                // Any three corners in a row make the same triangle. As colours they also cover any
                // 16-bit index, in case a driver supplies garbage.
                let corners =
                    CORNERS.as_flattened().repeat(LARGEST_RING / size_of::<Vertex>() / 3 + 1);
                let floats = [colors.collect(), corners].concat();
                gl.bind_buffer(glow::ARRAY_BUFFER, self.palette);
                let bytes = bytemuck::cast_slice(&floats);
                gl.buffer_data_u8_slice(glow::ARRAY_BUFFER, bytes, glow::STATIC_DRAW);
            }
            gl.bind_buffer(glow::ARRAY_BUFFER, self.palette);
            if gl.get_buffer_parameter_i32(glow::ARRAY_BUFFER, glow::BUFFER_SIZE) == 0 {
                self.palette.take().into_iter().for_each(|empty| gl.delete_buffer(empty));
                return Err("a static vertex buffer could not be allocated".to_owned());
            }
            gl.enable_vertex_attrib_array(0);
            gl.vertex_attrib_pointer_f32(0, 2, glow::FLOAT, false, 0, corners_at);
            gl.enable_vertex_attrib_array(1);
            gl.vertex_attrib_pointer_f32(1, 3, glow::FLOAT, false, 0, 0);
        }
        Ok(())
    }

    /// Makes positions count from the left edge of `cell`.
    pub(super) fn place(&self, gl: Current<'_>, cell: usize) {
        let left = cell as f32 * CELL_WIDTH - 1.0;
        // SAFETY: the context is current, and the program that has the uniform is in use.
        unsafe { gl.uniform_2_f32(self.cell_uniform.as_ref(), left, CELL_WIDTH) };
    }

    /// Uses the [`payload`] that is `at` bytes into `slice` to paint `cell`.
    pub(super) fn paint(
        &mut self,
        gl: Current<'_>,
        target: Target,
        cell: usize,
        slice: Slice,
        at: i32,
    ) {
        let (binding, buffer, offset) =
            (target.binding(), Some(slice.buffer()), slice.offset() + at);
        // SAFETY: the context is current and `prepare` bound the rest. The slice is of this frame,
        // and holds what each command reads. Between payloads it holds zeros, which as
        // stale indices or commands stay within the palette.
        unsafe {
            if target != Target::PixelUnpack {
                self.place(gl, cell);
            }
            match target {
                Target::Vertex => {
                    self.point_at(gl, slice);
                    gl.draw_arrays(glow::TRIANGLES, offset / slice.stride(), 3);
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
    pub(super) fn keep_busy(&mut self, gl: Current<'_>, slice: Slice) {
        self.point_at(gl, slice);
        // SAFETY: as in `paint`. The palette has a corner for every vertex of the ring.
        unsafe {
            // The last cell is no draw's own.
            gl.uniform_2_f32(self.cell_uniform.as_ref(), 1.0 - CELL_WIDTH, CELL_WIDTH);
            for _ in 0..5 {
                gl.draw_arrays(glow::TRIANGLES, slice.first(), slice.count());
            }
        }
    }

    /// Re-points only for a new buffer name: the least that GL requires, and hardest on a driver.
    fn point_at(&mut self, gl: Current<'_>, slice: Slice) {
        if self.pointed_at.replace(slice.buffer()) != self.pointed_at || self.names_recur {
            // SAFETY: the context is current, and the stage's vertex array is bound.
            unsafe {
                gl.bind_buffer(glow::ARRAY_BUFFER, self.pointed_at);
                gl.vertex_attrib_pointer_f32(1, 3, glow::FLOAT, false, slice.stride(), 0);
            }
        }
    }

    /// Reads the row back, into client memory: some tools do not carry GPU writes to a mapping.
    pub(super) fn read(&self, gl: Current<'_>) -> [[u8; 4]; CELLS] {
        let mut row = [[0; 4]; CELLS];
        let into = glow::PixelPackData::Slice(Some(row.as_flattened_mut()));
        // SAFETY: the context is current. The pack state is neutral and no pack buffer is bound,
        // so GL writes exactly `row`.
        unsafe { gl.read_pixels(0, 0, CELLS as i32, 1, glow::RGBA, glow::UNSIGNED_BYTE, into) };
        row
    }

    pub(super) fn delete(&mut self, gl: Current<'_>) {
        // SAFETY: the context is current, and made these objects.
        unsafe {
            self.programs.drain(..).for_each(|(_, program)| gl.delete_program(program));
            self.palette.take().into_iter().for_each(|buffer| gl.delete_buffer(buffer));
            self.canvas.take().into_iter().for_each(|texture| gl.delete_texture(texture));
            self.framebuffer.take().into_iter().for_each(|target| gl.delete_framebuffer(target));
            self.vertex_array.take().into_iter().for_each(|array| gl.delete_vertex_array(array));
        }
    }
}
