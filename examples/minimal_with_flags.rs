//! `cargo run --example minimal`. It is `minimal.rs`, unless there is a flag or no display: then
//! the same triangle is drawn on the screen that the other examples use.

mod minimal;

use clap::Parser;
use glow_stream::glow::HasContext;
use support::glsl::{self, shader};
use support::{Flags, Screen};

fn main() -> std::process::ExitCode {
    support::main(|| {
        let mut flags = Flags::parse();
        if std::env::args_os().len() == 1 {
            let Err(error) = minimal::main() else { return Ok(()) };
            eprintln!("running headless, as no window would open: {}", support::reason(&error));
            flags.headless = true;
        }
        let screen = Screen::open("glow-stream: minimal", &flags)?;
        let gl = screen.gl();
        let stages = glsl::stages(shader!("examples/colored.vert"), shader!("vertex_color.frag"));
        // SAFETY: the screen's context is current throughout.
        let mut triangle = unsafe {
            gl.use_program(Some(glsl::program(gl, &stages, &["position", "color"])?));
            minimal::Triangle::new(gl)?
        };
        screen.run(|frame| triangle.draw(gl, frame.size, frame.time))?;
        triangle.destroy(gl);
        Ok(())
    })
}
