//! Particles that are born from a stream, and are moved, removed, sorted and drawn on the GPU.
//!
//! An [`Effect`] is plain data. [`Particles`] runs any number of them with shared programs: on the
//! GPU with GL 4.3 or ES 3.1, and on the CPU elsewhere or on request.
//!
//! ```no_run
//! use glow_stream::particles::{Camera, Effect, Emitter, Particles};
//! # fn run(gl: &glow_stream::glow::Context, view: [f32; 16], projection: [f32; 16])
//! # -> Result<(), glow_stream::Error> {
//! let mut fountain = Effect::new(100_000);
//! fountain.rate = 20_000.0;
//! fountain.speed = 4.0..=6.0;
//! fountain.spread = 0.2;
//! fountain.gravity = [0.0, -9.8, 0.0];
//!
//! // SAFETY: the context is current here and in every later call.
//! let mut particles = unsafe { Particles::new(gl)? };
//! let fountain = particles.add_effect(gl, &fountain)?;
//! particles.add_emitter(fountain, Emitter::at([0.0, 0.0, 0.0]))?;
//!
//! // Each frame:
//! particles.step(gl, 1.0 / 60.0, None)?;
//! particles.draw(gl, fountain, &Camera::new(view, projection))?;
//! particles.end_frame(gl)?;
//! # Ok(())
//! # }
//! ```

mod births;
mod builder;
mod camera;
mod check;
mod cpu;
mod effect;
mod emitter;
mod family;
mod feed;
mod flipbook;
mod gpu;
pub(crate) mod ladder;
mod look;
mod math;
mod motion;
mod noise;
mod order;
mod own_filter;
mod particle;
mod programs;
mod random;
mod running;
mod shared;
mod stats;
#[cfg(feature = "serde")]
mod stored;
mod system;
mod track;
mod transform;

pub use super::filter::Filter;
pub use builder::Builder;
pub use camera::{Camera, Scene, View};
pub use effect::{Attractor, Burst, Collision, Curl, Effect, EffectId, Facing, Mode, Order, Shape};
pub use emitter::{Emitter, EmitterId};
pub use flipbook::Flipbook;
pub use particle::Particle;
pub use stats::{Census, Stats};
pub use system::Particles;
