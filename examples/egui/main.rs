//! A busy egui interface, drawn by a painter that is written on streams.

use clap::Parser;
use egui_example::interface::Interface;
use egui_example::painter::Painter;
use glow_stream::glow::{self, HasContext};
use glow_stream::{Driver, StreamBuffer, Target};
use support::{Flags, Screen};

fn main() -> std::process::ExitCode {
    support::main(|| {
        let flags = Flags::parse();
        let screen = Screen::open("glow-stream: egui", &flags)?;
        let gl = screen.gl();
        // A repeatable picture takes no input.
        let window = screen.window().filter(|_| flags.frames.is_none());
        // SAFETY: the screen's context is current throughout.
        let (mut painter, mut interface, largest_texture) = unsafe {
            let driver = Driver::probe(gl);
            let builder = |target| StreamBuffer::builder(target).driver(&driver);
            (
                Painter::new(gl, builder)?,
                Interface::new(gl, builder(Target::Vertex), window.is_none())?,
                gl.get_parameter_i32(glow::MAX_TEXTURE_SIZE) as usize,
            )
        };
        let mut input = window.map(|window| {
            let (context, root) = (interface.context.clone(), egui::ViewportId::ROOT);
            let (scale, theme) = (Some(window.scale_factor() as f32), window.theme());
            (
                window,
                egui_winit::State::new(context, root, window, scale, theme, Some(largest_texture)),
            )
        });

        screen.run(|frame| {
            let size = frame.size.map(|side| side as u32);
            let raw = match &mut input {
                Some((window, state)) => {
                    for event in &frame.events {
                        // Every frame is painted, and nothing else wants the events.
                        let _ = state.on_window_event(window, event);
                    }
                    state.take_egui_input(window)
                }
                None => Interface::idle_input(size, 1.0, frame.time),
            };
            let (picture, output) = interface.run(raw, size);
            if let Some((window, state)) = &mut input {
                state.handle_platform_output(window, output);
            }
            // SAFETY: the screen's context is current.
            unsafe { gl.clear(glow::COLOR_BUFFER_BIT) };
            painter.paint(gl, &picture)?;
            interface.record(&painter);
            Ok(())
        })?;

        interface.destroy(gl);
        painter.destroy(gl);
        Ok(())
    })
}
