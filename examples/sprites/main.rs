//! A tile map, 100,000 fish and a block of text, drawn anew each frame or from a snapshot.
//!
//! Space switches between the two, and the title shows what a frame takes to submit.

mod font;
mod map;
mod sea;

use clap::Parser;
use font::Font;
use glam::{Mat4, vec3};
use glow_stream::Error;
use glow_stream::glow;
use glow_stream::sprite::{Filter, Order, Sprite, SpriteBatch, State, StaticBatch};
use std::time::Instant;
use support::{Flags, Screen};
use winit::event::WindowEvent;
use winit::keyboard::NamedKey;

const ABOUT: &str = "\
A tile map, 100,000 fish and this text are all sprites.
SpriteBatch streams them anew every frame.
StaticBatch keeps them on the GPU, and uploads
only the boat. Press Space to switch.";

#[derive(Parser)]
#[command(about = None, long_about = None)]
struct Options {
    #[command(flatten)]
    flags: Flags,
    /// Start with the snapshot
    #[arg(long = "static")]
    snapshot: bool,
}

fn main() -> std::process::ExitCode {
    support::main(|| {
        let options = Options::parse();
        let screen = Screen::open("glow-stream: sprites", &options.flags)?;
        let gl = screen.gl();
        // SAFETY: the screen's context is current throughout, and no texture is deleted.
        let mut batch = unsafe { SpriteBatch::new(gl)? };
        let (tiles, sea, font) = (map::tiles(gl), sea::Sea::new(gl), Font::new(gl)?);
        let mut panel = vec![font.panel([16.0, 16.0], [392.0, 160.0])];
        panel.extend(font.line("glow-stream", [30.0, 42.0], [255, 214, 120, 255]));
        for (line, n) in ABOUT.lines().zip(0u8..) {
            panel.extend(font.line(line, [30.0, 68.0 + 21.0 * f32::from(n)], [255; 4]));
        }
        let mut snapshot: Option<[StaticBatch; 3]> = None;
        let mut switch = options.snapshot;

        screen.run(|frame| {
            let is_space = |event: &WindowEvent| {
                matches!(event, WindowEvent::KeyboardInput { event, .. }
                    if event.logical_key == NamedKey::Space && event.state.is_pressed())
            };
            if std::mem::take(&mut switch) || frame.events.iter().any(is_space) {
                match snapshot.take() {
                    Some(layers) => layers.into_iter().for_each(|mut layer| layer.destroy(gl)),
                    None => {
                        let life: Vec<_> = sea.sprites(frame.time).collect();
                        let [tiles, life, panel] = [&tiles, &life, &panel].map(|layer| {
                            StaticBatch::new(gl, &mut batch, Order::Submission, layer)
                        });
                        snapshot = Some([tiles?, life?, panel?]);
                    }
                }
            }

            let (start, size) = (Instant::now(), frame.size.map(|side| side as f32));
            let (overlay, world) = (State::pixels(size), world_camera(size, frame.time));
            let states = [world.with_filter(Filter::Nearest), world, overlay];
            if let Some(layers) = &mut snapshot {
                layers[1].set(sea::BOAT, &sea.boat(frame.time))?;
                for (layer, state) in layers.iter_mut().zip(&states) {
                    layer.draw(gl, &mut batch, state)?;
                }
            } else {
                stream(gl, &mut batch, &states[0], tiles.iter().copied())?;
                stream(gl, &mut batch, &states[1], sea.sprites(frame.time))?;
                stream(gl, &mut batch, &states[2], panel.iter().copied())?;
            }

            let (mode, last) =
                (snapshot.as_ref().map_or("Dynamic", |_| "Static"), batch.stats().last_frame);
            let (sprites, draws, kilobytes) = (last.primitives, last.draws, last.bytes / 1000);
            let status =
                format!("{mode}: {sprites} sprites, {draws} draws, {kilobytes} kB a frame");
            stream(
                gl,
                &mut batch,
                &overlay,
                font.line(&status, [30.0, 160.0], [130, 240, 220, 255]),
            )?;
            screen.set_title(&format!("sprites: {mode}, submitted in {:.2?}", start.elapsed()));
            Ok(batch.end_frame(gl)?)
        })?;

        println!("{:?}", batch.stats().last_frame);
        snapshot.iter_mut().flatten().for_each(|layer| layer.destroy(gl));
        batch.destroy(gl);
        Ok(())
    })
}

/// Draws sprites as they come.
fn stream(
    gl: &glow::Context,
    batch: &mut SpriteBatch,
    state: &State<'_>,
    mut sprites: impl Iterator<Item = Sprite>,
) -> Result<(), Error> {
    let mut pass = batch.begin(gl, Order::Submission, state)?;
    sprites.try_for_each(|sprite| pass.draw(&sprite))?;
    pass.end().map(drop)
}

/// Drifts over the island by whole pixels, and zooms so that the map fills any window.
fn world_camera([width, height]: [f32; 2], time: f32) -> State<'static> {
    let zoom = (width / 960.0).max(height / 540.0).ceil();
    let drift = vec3(100.0 + 50.0 * (0.2 * time).sin(), 30.0 * (0.3 * time).cos(), 0.0);
    let centre = (vec3(width, height, 0.0) / 2.0 + zoom * drift).round();
    let placed = Mat4::from_translation(centre) * Mat4::from_scale(vec3(zoom, zoom, 1.0));
    State::new(
        (Mat4::from_cols_array(&State::pixels([width, height]).camera) * placed).to_cols_array(),
    )
}
