//! Effects for a 2D game, read from `effects.json`: three tinted fires from a flipbook, a vortex in
//! a space of its own, rings, and a wand's trail.
//!
//! Space pauses them, Tab slows them down, and Backspace clears them.

mod atlas;

use clap::Parser;
use glam::camera::rh::proj::opengl;
use glam::{Mat4, Quat, Vec3, vec3};
use glow_stream::glow::{self, HasContext};
use glow_stream::particles::{Camera, Effect, Emitter, Mode, Particles};
use std::collections::HashMap;
use support::{Flags, Result, Screen};
use winit::event::WindowEvent;
use winit::keyboard::NamedKey;

/// Particle effects for a 2D game, read from a file
#[derive(Parser)]
struct Options {
    #[command(flatten)]
    flags: Flags,
    /// Run every effect on the CPU, as a context without compute shaders would
    #[arg(long)]
    cpu: bool,
}

/// Each fire's X, tint and scale.
const FIRES: [(f32, [u8; 4], f32); 3] = [
    (-6.8, [40, 110, 255, 255], 0.7),
    (-5.1, [255, 100, 25, 255], 1.25),
    (-3.4, [70, 200, 30, 255], 0.7),
];

fn main() -> std::process::ExitCode {
    support::main(|| {
        let options = Options::parse();
        let screen = Screen::open("glow-stream: spells", &options.flags)?;
        let (gl, builder) = (screen.gl(), Particles::builder());
        let builder = if options.cpu { builder.mode(Mode::Cpu) } else { builder };
        // SAFETY: the screen's context is current throughout, and the atlas is never deleted.
        let mut particles = unsafe { builder.build(gl)? };

        let mut file: HashMap<&str, Effect> = serde_json::from_str(include_str!("effects.json"))?;
        let atlas = atlas::paint(gl);
        let mut add = |name| -> Result<_> {
            let mut effect = file.remove(name).ok_or(format!("the file has no {name}"))?;
            effect.texture = effect.flipbook.map(|_| atlas);
            Ok(particles.add_effect(gl, &effect)?)
        };
        let all @ [fire, portal, rings, wand] =
            [add("fire")?, add("portal")?, add("rings")?, add("wand")?];
        for (x, tint, scale) in FIRES {
            let mut emitter = Emitter::at([x, -3.4, 0.0]);
            (emitter.tint, emitter.scale) = (tint, scale);
            particles.add_emitter(fire, emitter)?;
        }
        particles.add_emitter(portal, Emitter::at([0.0; 3]))?;
        particles.add_emitter(rings, Emitter::at([5.4, -1.6, 0.0]))?;
        [fire, portal, rings].iter().try_for_each(|&it| particles.prewarm(gl, it, 4.0, None))?;
        let tip = particles.add_emitter(wand, wand_tip(0.0))?;

        let (mut last, mut paused, mut slow) = (0.0, false, false);
        screen.run(|frame| {
            let pressed = |key: NamedKey| {
                frame.events.iter().any(|event| {
                    matches!(event, WindowEvent::KeyboardInput { event, .. }
                        if event.logical_key == key && event.state.is_pressed())
                })
            };
            (paused, slow) = (paused ^ pressed(NamedKey::Space), slow ^ pressed(NamedKey::Tab));
            for effect in all {
                particles.set_paused(effect, paused)?;
                particles.set_time_scale(effect, if slow { 0.2 } else { 1.0 })?;
                if pressed(NamedKey::Backspace) {
                    particles.clear(effect)?;
                }
            }
            let lean = Quat::from_rotation_z(0.3 * frame.time.sin());
            let place = Mat4::from_scale_rotation_translation(vec3(1.0, 1.2, 1.0), lean, -Vec3::Y);
            particles.set_transform(portal, place.to_cols_array())?;
            particles.set_emitter(tip, wand_tip(frame.time))?;
            particles.step(gl, frame.time - std::mem::replace(&mut last, frame.time), None)?;

            let reach = 4.5 * frame.size[0] as f32 / frame.size[1] as f32;
            let lens = opengl::orthographic(-reach, reach, -4.5, 4.5, -1.0, 1.0);
            let camera = Camera::new(Mat4::IDENTITY.to_cols_array(), lens.to_cols_array());
            // SAFETY: the context is current.
            unsafe {
                gl.clear_color(0.04, 0.035, 0.08, 1.0);
                gl.clear(glow::COLOR_BUFFER_BIT);
            }
            all.iter().try_for_each(|&effect| particles.draw(gl, effect, &camera))?;
            Ok(particles.end_frame(gl)?)
        })?;

        particles.destroy(gl);
        Ok(())
    })
}

/// It is only told where it is, and its trail has no gaps.
fn wand_tip(time: f32) -> Emitter {
    let mut emitter = Emitter::at([-6.5 * (1.6 * time).cos(), 3.1 + 0.8 * (4.8 * time).sin(), 0.0]);
    emitter.tracked = true;
    emitter
}
