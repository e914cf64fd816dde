//! A flight over a voxel landscape. Workers mesh chunks, which a mesh pool keeps and a draw list draws.
//! Read-back picks the block under the cursor, and records the frames.

mod camera;
mod mesher;
mod painter;
mod picker;
mod recorder;
mod terrain;
mod workers;
mod world;

use camera::Camera;
use clap::{Parser, value_parser};
use glam::{IVec2, Vec2};
use painter::Painter;
use picker::Picker;
use recorder::Recorder;
use std::path::PathBuf;
use support::{Flags, Result, Screen};
use terrain::Terrain;
use winit::event::WindowEvent;
use workers::Workers;

/// A flight over a voxel landscape that worker threads mesh
#[derive(Parser)]
struct Options {
    #[command(flatten)]
    flags: Flags,
    /// How many threads mesh chunks
    #[arg(long, value_name = "N", default_value_t = 2, value_parser = value_parser!(u8).range(1..=16))]
    threads: u8,
    /// How far one can see
    #[arg(long, value_name = "BLOCKS", default_value_t = 320, value_parser = value_parser!(u16).range(64..=512))]
    distance: u16,
    /// Write every frame to one file, which `ffmpeg -f pam_pipe -r 60 -i FILE.pam` reads
    #[arg(long, value_name = "FILE.pam")]
    record: Option<PathBuf>,
}

fn main() -> std::process::ExitCode {
    support::main(|| {
        let options = Options::parse();
        let screen = Screen::open("glow-stream: chunks", &options.flags)?;
        fly(&screen, Terrain::new(screen.gl(), Workers::spawn(options.threads))?, &options)
    })
}

fn fly(screen: &Screen, mut terrain: Terrain<'_>, options: &Options) -> Result {
    let gl = screen.gl();
    let (mut painter, mut picker) = (Painter::new(screen)?, Picker::new(gl)?);
    let mut recorder = options.record.as_ref().map(|path| Recorder::new(gl, path)).transpose()?;
    let repeatable = options.flags.frames.is_some() || screen.window().is_none();
    let mut cursor = None;
    screen.run(|frame| {
        for event in &frame.events {
            match event {
                WindowEvent::CursorMoved { position, .. } if !repeatable => {
                    cursor = Some(Vec2::new(position.x as f32, position.y as f32));
                }
                WindowEvent::CursorLeft { .. } => cursor = None,
                _ => {}
            }
        }
        let camera = Camera::at(frame.time, frame.size, options.distance.into());
        terrain.update(&camera, repeatable || frame.index == 0)?;

        let pixel = cursor.unwrap_or(IVec2::from(frame.size).as_vec2() / 2.0);
        let picked = picker
            .pick(|| painter.draw_coordinates(&terrain, &camera.through(pixel, frame.size)))?;
        painter.draw(frame, &terrain, &camera, picked)?;
        recorder.as_mut().map_or(Ok(()), |recorder| recorder.capture(frame.size))
    })?;

    recorder.map(Recorder::finish).transpose()?;
    picker.destroy();
    painter.destroy();
    terrain.destroy();
    Ok(())
}
