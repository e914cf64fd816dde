//! A spinning triangle, streamed anew each frame.

use clap::Parser;
use glow_stream::glow::{self, HasContext};
use glow_stream::{Attribute, StreamBuffer, Target, VertexArray};
use support::glsl::{self, shader};
use support::{Flags, Screen};

fn main() -> std::process::ExitCode {
    support::main(|| {
        let screen = Screen::open("glow-stream: minimal", &Flags::parse())?;
        let gl = screen.gl();
        let stages = glsl::stages(shader!("examples/colored.vert"), shader!("vertex_color.frag"));
        let attributes =
            [Attribute::new(0, 2, glow::FLOAT, 0), Attribute::new(1, 3, glow::FLOAT, 8)];
        // SAFETY: the screen's context is current throughout, and each slice is drawn in its frame.
        unsafe {
            gl.use_program(Some(glsl::program(gl, &stages, &["position", "color"])?));
            let mut layout = VertexArray::new(gl, &attributes)?;
            let mut vertices = StreamBuffer::new(gl, Target::Vertex)?;

            screen.run(|frame| {
                let squeeze = frame.size[1] as f32 / frame.size[0] as f32;
                let corner = |turn: f32, [r, g, b]: [f32; 3]| {
                    let (sin, cos) = (frame.time + turn * std::f32::consts::TAU).sin_cos();
                    [0.9 * sin * squeeze, 0.9 * cos, r, g, b]
                };
                let corners = [
                    corner(0.0, [1.0, 0.3, 0.2]),
                    corner(1.0 / 3.0, [0.2, 1.0, 0.4]),
                    corner(2.0 / 3.0, [0.2, 0.4, 1.0]),
                ];
                gl.clear(glow::COLOR_BUFFER_BIT);

                let triangle = vertices.push(gl, &corners)?;
                layout.bind(gl);
                layout.draw(gl, glow::TRIANGLES, triangle);
                Ok(vertices.end_frame(gl)?)
            })?;

            vertices.destroy(gl);
            layout.destroy(gl);
        }
        Ok(())
    })
}
