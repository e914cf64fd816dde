//! A glTF viewer with materials, skins, morph targets, shadows, sorted transparency and picking.
//!
//! Start at `renderer.rs`, which has its use of mesh pools, tables and lists, and is the file to copy.
//! `loader.rs` has the workers, and `picker.rs` the read-back.

mod animation;
mod baselines;
mod bench;
mod builtin;
mod camera;
mod file;
mod image;
mod import;
mod loader;
mod model;
mod picker;
mod renderer;
mod stage;
mod world;

use baselines::ByHand;
use camera::Camera;
use clap::{Parser, value_parser};
use glam::{IVec2, Vec2};
use picker::Picker;
use renderer::Renderer;
use stage::{Stage, Way};
use std::path::PathBuf;
use support::{Flags, Result, Screen};
use winit::event::WindowEvent;
use world::World;

/// Draws glTF 2.0 models, or a scene of its own. The object under the cursor glows
#[derive(Parser)]
struct Options {
    #[command(flatten)]
    flags: Flags,
    /// A .gltf or .glb file to show, with its first animation. It may be given any number of times
    #[arg(long, value_name = "FILE")]
    model: Vec<PathBuf>,
    /// How many objects to make of the models, in turn. Every second copy is mirrored [default: one of
    /// each file, or 63]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=100_000))]
    count: Option<u32>,
    /// Draw the same picture with a bind and a draw for each part of each object
    #[arg(long, conflicts_with = "bench")]
    plain: bool,
    /// Play no animation
    #[arg(long)]
    still: bool,
    /// Time four ways of drawing the scene, for so many rounds of a frame each
    #[arg(long, value_name = "ROUNDS", value_parser = value_parser!(u32).range(1..))]
    bench: Option<u32>,
}

fn main() -> std::process::ExitCode {
    support::main(|| {
        let options = Options::parse();
        let screen = Screen::open("glow-stream: gltf", &options.flags)?;
        let gl = screen.gl();
        let count = options.count.map(|count| count as usize);
        let world = World::new(loader::load(gl, &options.model)?, count)?;
        match options.bench {
            Some(rounds) => bench::run(&screen, world, rounds, options.still),
            None if options.plain => show(&screen, ByHand::plain(gl, &world)?, world, &options),
            None => show(&screen, Renderer::new(gl, &world)?, world, &options),
        }
    })
}

fn show(screen: &Screen, mut way: impl Way, mut world: World, options: &Options) -> Result {
    let gl = screen.gl();
    let (mut stage, mut picker) = (Stage::new(gl, &way)?, Picker::new(gl)?);
    let (mut cursor, mut picked) = (None, None);
    screen.run(|frame| {
        for event in &frame.events {
            match event {
                WindowEvent::CursorMoved { position, .. } if options.flags.frames.is_none() => {
                    cursor = Some(Vec2::new(position.x as f32, position.y as f32));
                }
                WindowEvent::CursorLeft { .. } => cursor = None,
                _ => {}
            }
        }
        let camera = Camera::at(frame.time, frame.size, &world);
        world.advance((!options.still).then_some(frame.time), camera.eye)?;
        way.update(&world)?;
        let pixel = cursor.unwrap_or(IVec2::from(frame.size).as_vec2() / 2.0);
        let through = camera.through(pixel, frame.size);
        picked = picker.pick(|| stage.draw_numbers(&mut way, &world, &through))?;
        stage.draw(&mut way, &world, &camera, frame, picked.filter(|_| cursor.is_some()))?;
        way.end_frame()
    })?;
    let name = picked.and_then(|object| world.name(object));
    println!("{} parts; last picked: {}", world.parts.len(), name.unwrap_or("nothing".into()));
    Ok(())
}
