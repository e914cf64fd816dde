//! Fireworks. Rockets on the CPU shed sparks that bounce off the scene, and sorted smoke that
//! drifts in curl noise, over a soft mist. Without compute shaders all of it runs on the CPU, nothing
//! bounces, and there is no mist.

mod effects;
mod stage;

use clap::Parser;
use glam::Vec3;
use glam::camera::rh::{proj::opengl, view::look_at_mat4};
use glow_stream::glow;
use glow_stream::particles::{Camera, EffectId, Emitter, Mode, Particles, Scene};
use stage::{Light, MOST_LIGHTS, Stage};
use support::{Flags, Result, Screen};

/// Fireworks of CPU rockets, GPU sparks and sorted smoke
#[derive(Parser)]
struct Options {
    #[command(flatten)]
    flags: Flags,
    /// Run every effect on the CPU, as a context without compute shaders would
    #[arg(long)]
    cpu: bool,
}

/// Where rockets start, their colour, and the time of the first.
const PADS: [([f32; 3], [f32; 3], f32); 4] = [
    ([-5.0, 0.0, -2.5], [0.2, 0.6, 1.0], 0.0),
    ([4.8, 0.0, -2.0], [1.0, 0.2, 0.45], 0.4),
    ([1.5, 0.0, -4.0], [0.35, 1.0, 0.45], 2.0),
    ([-2.0, 0.0, -3.0], [0.7, 0.4, 1.0], 1.3),
];
const PERIOD: f32 = 3.0;
const FOUNTAIN: [f32; 3] = [2.7, 0.05, 1.0];

/// A launch pad's effects, and the light that it casts.
struct Pad {
    rockets: EffectId,
    smoke: EffectId,
    sparks: [EffectId; 2],
    color: Vec3,
    light: Light,
    flying: bool,
}

impl Pad {
    fn new(gl: &glow::Context, particles: &mut Particles, number: usize) -> Result<Self> {
        let ((position, color, delay), mode) = (PADS[number], particles.mode());
        let rockets = particles.add_effect(gl, &effects::rockets(number as u32, delay, PERIOD))?;
        particles.add_emitter(rockets, Emitter::at(position))?;
        let mut add = |effect| particles.add_effect(gl, &effect);
        Ok(Self {
            rockets,
            smoke: add(effects::smoke(rockets, color))?,
            sparks: [
                add(effects::exhaust(rockets, mode))?,
                add(effects::stars(rockets, color, mode))?,
            ],
            color: color.into(),
            light: Light::default(),
            flying: false,
        })
    }

    /// Follows the rocket, and flares where it bursts. Reading CPU particles makes no GL call.
    fn shine(&mut self, gl: &glow::Context, particles: &Particles, seconds: f32) -> Result<Light> {
        let rocket = particles.read(gl, self.rockets)?.pop();
        let [position, color] = self.light;
        self.light = match rocket {
            Some(rocket) => [rocket.position.into(), Vec3::new(1.5, 0.8, 0.3)],
            None if self.flying => [position, self.color * 12.0],
            None => [position - Vec3::Y * seconds, color * (-1.8 * seconds).exp()],
        };
        self.flying = rocket.is_some();
        Ok(self.light)
    }
}

fn main() -> std::process::ExitCode {
    support::main(|| {
        let options = Options::parse();
        let screen = Screen::open("glow-stream: particles", &options.flags)?;
        let (gl, builder) = (screen.gl(), Particles::builder());
        let builder = if options.cpu { builder.mode(Mode::Cpu) } else { builder };
        // SAFETY: the screen's context is current throughout, and outlives the depth texture's use.
        let mut particles = unsafe { builder.build(gl)? };
        let mode = particles.mode();
        let mut stage = Stage::new(gl, mode == Mode::Gpu)?;

        let pads = (0..PADS.len()).map(|number| Pad::new(gl, &mut particles, number));
        let mut pads = pads.collect::<Result<Vec<_>>>()?;
        let fountain = particles.add_effect(gl, &effects::fountain(mode))?;
        let mut jet = Emitter::at(FOUNTAIN);
        jet.direction = [-0.225, 1.0, -0.03];
        particles.add_emitter(fountain, jet)?;
        let mist = particles.add_effect(gl, &effects::mist())?;
        particles.add_emitter(mist, Emitter::at([0.0, 0.3, 0.0]))?;
        particles.prewarm(gl, mist, 14.0, None)?;
        // The smoke goes first, as the rest only adds light.
        let glowing = pads.iter().flat_map(|pad| [pad.rockets, pad.sparks[0], pad.sparks[1]]);
        let all: Vec<_> =
            pads.iter().map(|pad| pad.smoke).chain(glowing).chain([fountain]).collect();

        let mut lights = [Light::default(); MOST_LIGHTS];
        lights[PADS.len()] = [Vec3::from(FOUNTAIN) + Vec3::Y * 0.8, Vec3::new(1.4, 0.7, 0.25)];
        lights[PADS.len() + 1] = [Vec3::new(0.0, 4.2, 1.2), Vec3::new(1.6, 0.7, 0.2)];
        let mut last = 0.0;
        screen.run(|frame| {
            let seconds = frame.time - std::mem::replace(&mut last, frame.time);
            for (pad, light) in pads.iter_mut().zip(&mut lights) {
                *light = pad.shine(gl, &particles, seconds)?;
            }
            let (sin, cos) = (0.35 * (frame.time * 0.15 - 0.5).sin()).sin_cos();
            let view = look_at_mat4(Vec3::new(sin * 13.0, 5.2, cos * 13.0), Vec3::Y * 3.9, Vec3::Y);
            let aspect = frame.size[0] as f32 / frame.size[1] as f32;
            let projection = opengl::perspective(0.8, aspect, 1.0, 80.0);
            let camera = Camera::new(view.to_cols_array(), projection.to_cols_array());

            let depth = stage.draw(frame, projection * view, &lights)?;
            let scene = depth.map(|depth| Scene::new(depth, camera));
            particles.step(gl, seconds, scene.as_ref())?;
            if let Some(scene) = &scene {
                particles.draw(gl, mist, scene)?;
            }
            let mut alive = 0;
            for &effect in &all {
                particles.draw(gl, effect, &camera)?;
                if frame.index % 30 == 0 {
                    alive += particles.census(gl, effect)?.map_or(0, |census| census.alive);
                }
            }
            if alive > 0 {
                screen.set_title(&format!("glow-stream: {alive} particles in {mode} mode"));
            }
            Ok(particles.end_frame(gl)?)
        })?;

        particles.destroy(gl);
        stage.destroy();
        Ok(())
    })
}
