//! Turns streamed data into pixels, for every target, so that a test can see what the GPU read.
//!
//! Each piece of data stands for a number, and painting it gives the next pixel that number's
//! colour. Nothing is read back until the end.

use super::canvas::Canvas;
use super::glsl::{self, shader};
use super::{assert_no_gl_error, untested};
use bytemuck::{Pod, Zeroable, cast_slice};
use glow_stream::glow::{self, HasContext};
use glow_stream::{Attribute, Error, Slice, StreamBuffer, Target, VertexArray};
use std::mem::offset_of;

const SIDE: i32 = 128;
/// The numbers that have a colour of their own. A prime, so that no lap repeats the one before.
const COLORS: u32 = 4093;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Vertex {
    corner: [f32; 2],
    color: [u8; 4],
}

pub const LAYOUT: [Attribute; 2] = [
    Attribute::new(0, 2, glow::FLOAT, offset_of!(Vertex, corner)),
    Attribute::new(1, 4, glow::UNSIGNED_BYTE, offset_of!(Vertex, color)).normalized(),
];

pub fn color(number: u32) -> [u8; 4] {
    let number = number % COLORS;
    [number % 16 * 17, number / 16 % 16 * 17, number / 256 * 17, 255].map(|channel| channel as u8)
}

/// A triangle that covers the middle of its cell, in `number`'s colour.
pub fn triangle(number: u32) -> [Vertex; 3] {
    [[0.0, 0.0], [1.0, 0.0], [0.5, 1.0]].map(|corner| Vertex { corner, color: color(number) })
}

/// The bytes that stand for `number` on `target`, and the size of their elements.
pub fn data(target: Target, number: u32) -> (Vec<u8>, usize) {
    let first = number % COLORS * 3;
    match target {
        Target::Vertex => (cast_slice(&triangle(number)).to_vec(), size_of::<Vertex>()),
        Target::Index => (cast_slice(&[0, 1, 2].map(|i| (first + i) as u16)).to_vec(), 2),
        Target::Indirect => (cast_slice(&[3, 1, first, 0]).to_vec(), 16),
        Target::PixelUnpack => (color(number).to_vec(), 4),
        _ => (cast_slice(&color(number).map(|c| f32::from(c) / 255.0)).to_vec(), 4),
    }
}

/// A slice, and the number that it stands for.
#[derive(Clone, Copy, Debug)]
pub struct Piece {
    pub slice: Slice,
    pub number: u32,
}

pub struct Painter<'a> {
    gl: &'a glow::Context,
    target: Target,
    canvas: Canvas<'a>,
    program: glow::Program,
    cell: Option<glow::UniformLocation>,
    pub layout: VertexArray,
    /// A static triangle in every colour.
    palette: glow::Buffer,
    slow: Option<(Canvas<'a>, glow::Program)>,
    expected: Vec<[u8; 4]>,
    numbers: u32,
}

impl<'a> Painter<'a> {
    /// The context is current, and has `target`.
    pub fn new(gl: &'a glow::Context, target: Target) -> Self {
        let fragment = match target {
            Target::Uniform => shader!("self_test/uniform.frag"),
            Target::Storage => shader!("self_test/storage.frag"),
            _ => shader!("vertex_color.frag"),
        };
        let canvas = Canvas::new(gl, [SIDE; 2]).unwrap();
        let triangles: Vec<_> = (0..COLORS).map(triangle).collect();
        // SAFETY: the context is current.
        let mut painter = unsafe {
            let program = link(gl, fragment);
            let palette = gl.create_buffer().unwrap();
            gl.bind_buffer(glow::ARRAY_BUFFER, Some(palette));
            gl.buffer_data_u8_slice(glow::ARRAY_BUFFER, cast_slice(&triangles), glow::STATIC_DRAW);
            let cell = gl.get_uniform_location(program, "cell");
            let layout = VertexArray::new(gl, &LAYOUT).unwrap().own_attributes(false);
            Self {
                gl,
                target,
                canvas,
                program,
                cell,
                layout,
                palette,
                slow: None,
                expected: Vec::new(),
                numbers: 0,
            }
        };
        painter.bind();
        painter
    }

    /// Binds all that painting needs, with the attributes pointed at the palette.
    pub fn bind(&mut self) {
        let (gl, stride) = (self.gl, size_of::<Vertex>() as i32);
        self.canvas.bind();
        // SAFETY: the context is current, and made these objects.
        unsafe {
            gl.use_program(Some(self.program));
            // A new layout, since the old one remembers where it pointed.
            self.layout.destroy(gl);
            self.layout = VertexArray::new(gl, &LAYOUT).unwrap().own_attributes(false);
            self.layout.bind(gl);
            gl.bind_buffer(glow::ARRAY_BUFFER, Some(self.palette));
            gl.vertex_attrib_pointer_f32(0, 2, glow::FLOAT, false, stride, 0);
            gl.vertex_attrib_pointer_f32(1, 4, glow::UNSIGNED_BYTE, true, stride, 8);
        }
    }

    /// Queues a slow draw, which makes a missing fence show on a driver that defers its work.
    pub fn keep_gpu_busy(&mut self) {
        let gl = self.gl;
        // softpipe interprets its shaders, and defers nothing anyway.
        let side = if untested(gl).renderer().contains("softpipe") { 8 } else { 192 };
        // SAFETY: the context is current, and the palette holds the triangle.
        unsafe {
            let made =
                || (Canvas::new(gl, [side; 2]).unwrap(), link(gl, shader!("tests/slow.frag")));
            self.slow.get_or_insert_with(made);
            self.bind();
            let (canvas, program) = self.slow.as_ref().unwrap();
            canvas.bind();
            gl.use_program(Some(*program));
            gl.uniform_4_f32(
                gl.get_uniform_location(*program, "cell").as_ref(),
                -2.0,
                -1.0,
                4.0,
                4.0,
            );
            gl.draw_arrays(glow::TRIANGLES, 0, 3);
            gl.use_program(Some(self.program));
        }
        self.canvas.bind();
    }

    /// Paints the next pixel with the whole palette, a far shorter delay than `keep_gpu_busy`'s.
    pub fn paint_slowly(&mut self) {
        self.aim(color(COLORS - 1));
        // SAFETY: the context is current, and the attributes point at the palette.
        unsafe { self.gl.draw_arrays(glow::TRIANGLES, 0, 3 * COLORS as i32) };
    }

    /// What the record of expected pixels takes on the heap.
    pub fn heap_bytes(&self) -> i64 {
        4 * self.expected.capacity() as i64
    }

    /// A number not given out before.
    pub fn number(&mut self) -> u32 {
        self.numbers += 1;
        self.numbers
    }

    /// The data for a new number, repeated to about `size` bytes, and its element size.
    pub fn data(&mut self, size: usize) -> (u32, Vec<u8>, usize) {
        let number = self.number();
        let (bytes, stride) = data(self.target, number);
        (number, bytes.repeat((size / bytes.len()).max(1)), stride)
    }

    /// Pushes a new piece of about `size` bytes.
    pub fn try_push(&mut self, stream: &mut StreamBuffer, size: usize) -> Result<Piece, Error> {
        let (number, bytes, stride) = self.data(size);
        Ok(Piece { slice: stream.push_bytes(self.gl, &bytes, stride)?, number })
    }

    #[track_caller]
    pub fn push(&mut self, stream: &mut StreamBuffer, size: usize) -> Piece {
        self.try_push(stream, size).unwrap()
    }

    /// Like [`push`](Self::push), by `push_once`.
    pub fn push_once(&mut self, stream: &mut StreamBuffer, size: usize) -> Piece {
        let (gl, (number, bytes, stride)) = (self.gl, self.data(size));
        let slice = match stride {
            2 => stream.push_once::<u16>(gl, cast_slice(&bytes)),
            4 => stream.push_once::<u32>(gl, cast_slice(&bytes)),
            12 => stream.push_once::<Vertex>(gl, cast_slice(&bytes)),
            _ => stream.push_once::<[u32; 4]>(gl, cast_slice(&bytes)),
        };
        Piece { slice: slice.unwrap(), number }
    }

    /// Pushes a piece of each size, paints them in reverse, and ends the frame.
    #[track_caller]
    pub fn frame(&mut self, stream: &mut StreamBuffer, sizes: &[usize]) {
        let mut pieces = Vec::new();
        for &size in sizes {
            pieces.push(self.push(stream, size));
        }
        pieces.into_iter().rev().for_each(|piece| self.paint(piece));
        stream.end_frame(self.gl).unwrap();
    }

    /// Aims the next draw at the next pixel, which should come out as `expected`. Gives its place.
    pub fn aim(&mut self, expected: [u8; 4]) -> (i32, i32) {
        let index = self.expected.len() as i32;
        assert!(index < SIDE * SIDE, "the canvas is full");
        self.expected.push(expected);
        let (x, y, step) = (index % SIDE, index / SIDE, 2.0 / SIDE as f32);
        let (left, bottom) = (x as f32 * step - 1.0, y as f32 * step - 1.0);
        // SAFETY: the context is current, and the program is in use.
        unsafe { self.gl.uniform_4_f32(self.cell.as_ref(), left, bottom, step, step) };
        (x, y)
    }

    /// Paints the next pixel from a piece of this frame.
    pub fn paint(&mut self, Piece { slice, number }: Piece) {
        if self.target == Target::Vertex {
            self.aim(color(number));
            // SAFETY: the context is current, the layout is bound, and the slice is live.
            unsafe { self.layout.draw(self.gl, glow::TRIANGLES, slice) };
        } else {
            self.paint_from(slice.buffer(), slice.offset(), color(number));
        }
    }

    /// Paints the next pixel from the data at `offset`, as code that kept no `Slice` would.
    pub fn paint_from(&mut self, buffer: glow::Buffer, offset: i32, expected: [u8; 4]) {
        let (gl, binding, (x, y)) = (self.gl, self.target.binding(), self.aim(expected));
        // SAFETY: the context is current, and the buffer holds one piece of data at the offset.
        unsafe {
            gl.bind_buffer(binding, Some(buffer));
            match self.target {
                Target::Vertex => {
                    gl.vertex_attrib_pointer_f32(0, 2, glow::FLOAT, false, 12, offset);
                    gl.vertex_attrib_pointer_f32(1, 4, glow::UNSIGNED_BYTE, true, 12, offset + 8);
                    gl.draw_arrays(glow::TRIANGLES, 0, 3);
                }
                Target::Index => gl.draw_elements(glow::TRIANGLES, 3, glow::UNSIGNED_SHORT, offset),
                Target::Indirect => gl.draw_arrays_indirect_offset(glow::TRIANGLES, offset),
                Target::PixelUnpack => {
                    let (from, kind) =
                        (glow::PixelUnpackData::BufferOffset(offset as u32), glow::UNSIGNED_BYTE);
                    gl.bind_texture(glow::TEXTURE_2D, Some(self.canvas.texture));
                    gl.tex_sub_image_2d(glow::TEXTURE_2D, 0, x, y, 1, 1, glow::RGBA, kind, from);
                    gl.bind_buffer(binding, None);
                }
                _ => {
                    gl.bind_buffer_range(binding, 0, Some(buffer), offset, 16);
                    gl.draw_arrays(glow::TRIANGLES, 0, 3);
                }
            }
        }
    }

    /// Reads the canvas back, and lists the painted pixels that are wrong: index, got and wanted.
    pub fn wrong_pixels(&self) -> Vec<(usize, [u8; 4], [u8; 4])> {
        assert!(!self.expected.is_empty(), "nothing was painted");
        let pixels = self.canvas.read().into_iter().zip(self.expected.iter().copied()).enumerate();
        pixels.filter(|(_, (got, wanted))| got != wanted).map(|(i, (a, b))| (i, a, b)).collect()
    }

    /// Fails unless every pixel is right and GL raised no error.
    #[track_caller]
    pub fn assert_right(&self, stream: &StreamBuffer) {
        let (wrong, painted) = (self.wrong_pixels(), self.expected.len());
        let (count, some) = (wrong.len(), &wrong[..wrong.len().min(8)]);
        assert!(count == 0, "{count} of {painted} pixels are wrong: {some:?}, from {stream:?}");
        assert_no_gl_error(self.gl);
    }

    /// [`assert_right`](Self::assert_right), and destroys the stream.
    #[track_caller]
    pub fn finish(self, mut stream: StreamBuffer) {
        self.assert_right(&stream);
        stream.destroy(self.gl);
    }
}

impl Drop for Painter<'_> {
    fn drop(&mut self) {
        // SAFETY: the context is current, and made these objects.
        unsafe {
            self.layout.unbind(self.gl);
            self.layout.destroy(self.gl);
            self.gl.use_program(None);
            self.gl.delete_program(self.program);
            self.slow.iter().for_each(|slow| self.gl.delete_program(slow.1));
            self.gl.delete_buffer(self.palette);
        }
    }
}

/// # Safety
///
/// The context is current.
unsafe fn link(gl: &glow::Context, fragment: &str) -> glow::Program {
    let stages = glsl::stages(shader!("tests/cell.vert"), fragment);
    // SAFETY: the caller vouches for the context.
    unsafe { glsl::program(gl, &stages, &["corner", "color"]) }.unwrap()
}
