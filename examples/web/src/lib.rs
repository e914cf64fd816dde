//! A page's renderer on WebGL 2 or WebGL 1: a grid of tiles, streamed anew each frame.
//!
//! Each stream decides one part of the picture, so the pixels show whether it works: vertices give
//! a tile its place and its red, uniforms its green, a texture its blue, and indices leave gaps.
#![cfg(target_family = "wasm")]

mod bench;
mod checks;
mod context;
mod layers;
mod lists;
mod readback;
mod scenes;

use glow_stream::glow::{self, HasContext, LUMINANCE, UNSIGNED_BYTE};
use glow_stream::texture::{Region, Route, TextureStream};
use glow_stream::{Attribute, Error, Strategy, StreamBuffer, Target, VertexArray};
use wasm_bindgen::prelude::*;

/// The most tiles along a side, and the size of the texture.
const LARGEST: u32 = 128;

#[wasm_bindgen]
pub struct Tiles {
    gl: glow::Context,
    layout: VertexArray,
    vertices: StreamBuffer,
    indices: StreamBuffer,
    green: Green,
    pixels: TextureStream,
    blue: Region,
}

enum Green {
    Block(Box<StreamBuffer>),
    /// WebGL 1 has no uniform buffers.
    Plain(Option<glow::UniformLocation>),
}

#[wasm_bindgen]
impl Tiles {
    /// Sets up on a WebGL context, under the named strategy if there is one.
    #[wasm_bindgen(constructor)]
    pub fn new(context: JsValue, strategy: Option<String>) -> Result<Tiles, JsError> {
        let gl = context::load(context)?;
        let strategy = strategy.map(|name| name.parse::<Strategy>()).transpose()?;
        let builder = |target| {
            let small = StreamBuffer::builder(target).capacity(1024);
            strategy.into_iter().fold(small, |builder, strategy| builder.strategy(strategy))
        };
        let mut pixels = TextureStream::builder().stream(builder(Target::PixelUnpack));
        // The web's default route has no stream for a strategy to bear on.
        if strategy.is_some() && gl.version().major >= 3 {
            pixels = pixels.route(Route::PixelBuffer);
        }
        let attributes = [(0, 2, 0), (1, 2, 8), (2, 1, 16)].map(|(location, floats, offset)| {
            Attribute::new(location, floats, glow::FLOAT, offset)
        });
        // SAFETY: a WebGL context is always current, and the streams are kept with it.
        unsafe {
            let (program, texture) = context::tile_pipeline(&gl, LARGEST as i32)?;
            let mut layout = VertexArray::new(&gl, &attributes)?;
            layout.bind(&gl);
            let green = match builder(Target::Uniform).build(&gl) {
                Ok(stream) => Green::Block(Box::new(stream)),
                Err(Error::Unsupported { .. }) => {
                    Green::Plain(gl.get_uniform_location(program, "green"))
                }
                Err(error) => return Err(error.into()),
            };
            Ok(Self {
                vertices: builder(Target::Vertex).build(&gl)?,
                indices: builder(Target::Index).build(&gl)?,
                pixels: pixels.build(&gl)?,
                blue: Region::new(texture, [LARGEST as i32; 2], LUMINANCE, UNSIGNED_BYTE),
                green,
                layout,
                gl,
            })
        }
    }

    /// Draws frame number `frame` with `side` by `side` tiles, up to `run` of them in a draw.
    pub fn draw(&mut self, frame: u32, side: u32, run: u32) -> Result<(), JsError> {
        let drawn = self.draw_tiles(frame, side.min(LARGEST), run.max(1));
        let gl = &self.gl;
        if let Green::Block(uniforms) = &mut self.green {
            uniforms.end_frame(gl)?;
        }
        self.vertices.end_frame(gl)?;
        self.indices.end_frame(gl)?;
        self.pixels.end_frame(gl)?;
        Ok(drawn?)
    }

    /// Call this when the context is lost, and make new `Tiles` when it is restored.
    pub fn abandon(&mut self) {
        if let Green::Block(uniforms) = &mut self.green {
            uniforms.abandon();
        }
        self.vertices.abandon();
        self.indices.abandon();
        self.pixels.abandon();
    }

    /// The vertex stream's strategy.
    pub fn strategy(&self) -> String {
        self.vertices.strategy().to_string()
    }

    /// The capacity of each stream that this context has.
    pub fn capacities(&self) -> Vec<u32> {
        let uniforms = if let Green::Block(stream) = &self.green { Some(&**stream) } else { None };
        let streams = [Some(&self.vertices), Some(&self.indices), uniforms, self.pixels.stream()];
        streams.into_iter().flatten().map(|stream| stream.stats().capacity as u32).collect()
    }

    fn draw_tiles(&mut self, frame: u32, side: u32, run: u32) -> Result<(), Error> {
        let gl = &self.gl;
        let shade = |speed: u32, tiles: u32| wave(speed * frame + tiles * 200 / side);
        let blues: Vec<_> =
            (0..side * side).map(|i| shade(3, side + i % side - i / side)).collect();
        // SAFETY: the context is current and made the texture, the layout is bound, each slice is
        // drawn in its frame, and the indices stay within their vertices.
        unsafe {
            self.pixels.upload(gl, self.blue.rect([0, 0], [side as i32; 2]), &blues)?;
            gl.clear(glow::COLOR_BUFFER_BIT);
            for y in 0..side {
                let green = f32::from(shade(1, y)) / 255.0;
                match &mut self.green {
                    Green::Block(uniforms) => {
                        let row = uniforms.push(gl, &[green])?;
                        let buffer = Some(row.buffer());
                        gl.bind_buffer_range(
                            glow::UNIFORM_BUFFER,
                            0,
                            buffer,
                            row.offset(),
                            row.size(),
                        );
                    }
                    Green::Plain(location) => gl.uniform_1_f32(location.as_ref(), green),
                }
                for first in (0..side).step_by(run as usize) {
                    let count = run.min(side - first);
                    let mut vertices = self.vertices.reserve(gl, 4 * count as usize)?;
                    let mut indices = self.indices.reserve(gl, 6 * count as usize)?;
                    for x in first..first + count {
                        let corner = vertices.len() as u16;
                        vertices.extend_from_slice(&tile([x, y], side, frame, shade(2, x)));
                        if !(3 * x + 5 * y + frame / 30).is_multiple_of(23) {
                            indices.extend([0, 1, 2, 2, 1, 3].map(|index| corner + index));
                        }
                    }
                    let (vertices, indices) = (vertices.commit()?, indices.commit()?);
                    self.layout.draw_indexed(gl, glow::TRIANGLES, vertices, indices)?;
                }
            }
        }
        Ok(())
    }
}

/// Falls from 255 to 0 and rises again.
fn wave(phase: u32) -> u8 {
    (phase % 510).abs_diff(255) as u8
}

fn tile(cell: [u32; 2], side: u32, frame: u32, red: u8) -> [[f32; 5]; 4] {
    let ([x, y], side) = (cell.map(|at| at as f32 + 0.5), side as f32);
    let from_middle = (x / side - 0.5).hypot(y / side - 0.5);
    let reach = 0.38 + 0.1 * (from_middle * 16.0 - frame as f32 * 0.06).sin();
    let ([u, v], red) = ([x, y].map(|at| at / LARGEST as f32), f32::from(red) / 255.0);
    [[-reach, -reach], [reach, -reach], [-reach, reach], [reach, reach]]
        .map(|[dx, dy]| [(x + dx) / side, (y + dy) / side, u, v, red])
}
