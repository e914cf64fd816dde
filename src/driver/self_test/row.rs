//! A row of pixels for a trial to paint. Each draw has a cell of its own, and a colour of its own.

use super::harness::{Failure, Outcome, SelfTest};
use crate::Target;
use crate::gl::Current;
use crate::gl::glsl::shader;
use crate::glow::{self, HasContext};

pub(crate) const CELLS: usize = 128;
const CELL_WIDTH: f32 = 2.0 / CELLS as f32;

/// The fragment shader that gives the colour at attribute location 1.
pub(crate) const COLORED: &str = shader!("vertex_color.frag");

/// A triangle that covers the centre of its pixel and of no other.
pub(crate) const CORNERS: [[f32; 2]; 3] = [[0.0, 0.0], [1.0, 0.0], [0.5, 2.0]];

/// One that covers every sample of `cell`, where positions count from cell 0.
pub(crate) fn triangle(cell: usize) -> [[f32; 2]; 3] {
    CORNERS.map(|[x, y]| [x + cell as f32, 16.0 * y])
}

/// Distinct for each cell, far enough apart to survive rounding, and so far from zero that one lost
/// channel of one vertex shows.
pub(crate) fn color(cell: usize) -> [u8; 4] {
    [cell % 6, cell / 6 % 6, cell / 36, 5].map(|level| 80 + 35 * level as u8)
}

pub(crate) fn float_color<const N: usize>(cell: usize) -> [f32; N] {
    std::array::from_fn(|channel| f32::from(color(cell)[channel]) / 255.0)
}

/// The row, and the program that paints it. That reads a position in cells at location 0.
pub(crate) struct Row<'a> {
    gl: Current<'a>,
    pub(crate) framebuffer: glow::Framebuffer,
    pub(crate) program: Option<glow::Program>,
    cell: Option<glow::UniformLocation>,
}

impl<'a> Row<'a> {
    /// Binds a clear row, a program with `fragment`, and a new vertex array, so that a trial
    /// inherits nothing from one that failed. The trial may change the bindings of `target`.
    pub(crate) fn new(
        test: &mut SelfTest<'a>,
        target: Target,
        fragment: &'static str,
    ) -> Result<Self, Failure> {
        Self::with_shaders(test, target, [shader!("self_test/cell.vert"), fragment])
    }

    /// The same with a vertex shader of the trial's own.
    pub(crate) fn with_shaders(
        test: &mut SelfTest<'a>,
        target: Target,
        [vertex, fragment]: [&str; 2],
    ) -> Result<Self, Failure> {
        test.set_up(|test| {
            test.will_draw(target, [CELLS, 1])?;
            let (gl, framebuffer) = (test.gl, test.canvas([CELLS, 1])?);
            if target == Target::PixelUnpack {
                return Ok(Self { gl, framebuffer, program: None, cell: None });
            }
            let program = test.program(vertex, fragment)?;
            // SAFETY: the context is current, made the program, and has vertex array objects.
            let row = unsafe {
                let array = gl.create_vertex_array()?;
                test.at_end(move |gl| gl.delete_vertex_array(array));
                gl.bind_vertex_array(Some(array));
                gl.use_program(Some(program));
                let cell = gl.get_uniform_location(program, "cell");
                Self { gl, framebuffer, program: Some(program), cell }
            };
            row.place(0);
            Ok(row)
        })
    }

    /// Makes positions count from the left edge of `cell`.
    pub(crate) fn place(&self, cell: usize) {
        let left = cell as f32 * CELL_WIDTH - 1.0;
        // SAFETY: the context is current, and the program that has the uniform is in use.
        unsafe { self.gl.uniform_2_f32(self.cell.as_ref(), left, CELL_WIDTH) };
    }

    /// Checks that each of the first `count` cells has its [`color`]. `origin` says how a cell was
    /// painted.
    pub(crate) fn check(
        &self,
        test: &mut SelfTest<'_>,
        count: usize,
        origin: impl FnOnce(usize) -> String,
    ) -> Outcome {
        let row = self.read();
        let wrong: Vec<_> = (0..count).filter(|&cell| !is_right(row[cell], cell)).collect();
        let Some(&first) = wrong.first() else {
            return Ok(format!("{count} of {count} pixels right"));
        };
        if wrong.len() == count && is_blind(test) {
            return Err(Failure::Obstacle("not even a plain draw paints a pixel".to_owned()));
        }
        let [got, wanted] = [row[first], color(first)].map(u32::from_be_bytes);
        let (wrong, origin) = (wrong.len(), origin(first));
        Err(Failure::Wrong(format!(
            "{wrong} of {count} pixels wrong, first in {origin}: #{got:08x} for #{wanted:08x}"
        )))
    }

    /// Reads into client memory: some tools do not carry GPU writes to a mapping.
    fn read(&self) -> [[u8; 4]; CELLS] {
        let mut row = [[0; 4]; CELLS];
        let into = glow::PixelPackData::Slice(Some(row.as_flattened_mut()));
        // SAFETY: the context is current. The pack state is neutral and no pack buffer is bound,
        // so GL writes exactly `row`.
        unsafe {
            self.gl.read_pixels(0, 0, CELLS as i32, 1, glow::RGBA, glow::UNSIGNED_BYTE, into)
        };
        row
    }
}

/// Colours are 35 apart, and a driver may shade with less than 8 bits.
fn is_right(pixel: [u8; 4], cell: usize) -> bool {
    pixel.iter().zip(color(cell)).all(|(got, wanted)| got.abs_diff(wanted) <= 12)
}

/// Whether the plainest draw paints nothing, as under conditional rendering. A blank row then says
/// nothing against what was tried.
fn is_blind(test: &mut SelfTest<'_>) -> bool {
    let paint = |test: &mut SelfTest<'_>| {
        let (gl, row) = (test.gl, Row::new(test, Target::Vertex, COLORED)?);
        test.buffer(glow::ARRAY_BUFFER, &CORNERS)?;
        // SAFETY: the context is current, and both attributes lie within the buffer.
        unsafe {
            for location in 0..2 {
                gl.enable_vertex_attrib_array(location);
                gl.vertex_attrib_pointer_f32(location, 2, glow::FLOAT, false, 0, 0);
            }
            gl.draw_arrays(glow::TRIANGLES, 0, 3);
        }
        Ok(row.read()[0] == [0; 4])
    };
    test.set_up(paint).unwrap_or(false)
}
