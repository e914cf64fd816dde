//! A tile map, 100,000 fish and a block of text, drawn anew each frame or from a snapshot, at any
//! zoom and under a light map.
//!
//! Space switches between the two, and the title shows what a frame takes to submit.

mod font;
mod map;
mod night;
mod sea;

use clap::Parser;
use font::Font;
use glam::{Affine2, Mat4, Vec2, Vec4, vec2, vec4};
use glow_stream::Error;
use glow_stream::glow;
use glow_stream::sprite::{Order, Sprite, SpriteBatch, State, StaticBatch};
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
        let night = night::Night::new(gl)?;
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
            let (view, boat) = (view(size, frame.time), sea.boat(frame.time));
            let (overlay, world) = (State::pixels(size), placed(State::pixels(size), view));
            if let Some([tiles, life, panel]) = &mut snapshot {
                life.set(sea::BOAT, &boat)?;
                tiles.draw(gl, &mut batch, &world)?;
                life.draw(gl, &mut batch, &world)?;
                night.draw(&mut batch, frame, view, boat.position)?;
                panel.draw(gl, &mut batch, &overlay)?;
            } else {
                stream(gl, &mut batch, &world, tiles.iter().copied())?;
                stream(gl, &mut batch, &world, sea.sprites(frame.time))?;
                night.draw(&mut batch, frame, view, boat.position)?;
                stream(gl, &mut batch, &overlay, panel.iter().copied())?;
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
    sprites: impl IntoIterator<Item = Sprite>,
) -> Result<(), Error> {
    let mut pass = batch.begin(gl, Order::Submission, state)?;
    sprites.into_iter().try_for_each(|sprite| pass.draw(&sprite))?;
    pass.end().map(drop)
}

/// Takes the world to pixels. It drifts and zooms smoothly, and the map fills any window.
fn view([width, height]: [f32; 2], time: f32) -> Affine2 {
    let zoom = (width / 960.0).max(height / 540.0) * (1.9 - 0.9 * (0.35 * time).cos());
    let drift = vec2(50.0 + 40.0 * (0.2 * time).sin(), 30.0 * (0.3 * time).cos());
    Affine2::from_translation(vec2(width, height) / 2.0 + zoom * drift)
        * Affine2::from_scale(Vec2::splat(zoom))
}

/// Puts `view` before a camera that counts in pixels.
fn placed(pixels: State<'_>, view: Affine2) -> State<'static> {
    let [x, y, origin] = view.to_cols_array_2d().map(|[x, y]| vec4(x, y, 0.0, 0.0));
    let view = Mat4::from_cols(x, y, Vec4::Z, origin + Vec4::W);
    State::new((Mat4::from_cols_array(&pixels.camera) * view).to_cols_array())
}
