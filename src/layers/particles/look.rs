//! How sprites look: their program, its settings, and the GL state of a draw.

use super::math::Span;
use super::programs::{Program, Programs};
use super::{Camera, Effect, Facing};
use crate::gl::Current;
use crate::gl::glsl::{self, shader};
use crate::glow::{self, HasContext};
use crate::{Blend, Error};

/// The most keys in a curve over a particle's life.
pub(super) const MOST_KEYS: usize = 8;
/// Settings before the curves, in `shaders/particles/sprite.vert`.
const CURVES: usize = 11;

/// How particles reach the vertex shader.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Feed {
    /// It looks them up in a storage block. Instances as small as a quad leave most GPUs half idle.
    Pulled,
    /// Each is an instance of a strip of four vertices.
    Instances,
    /// Each is repeated in six vertices, before GL 3.3 and ES 3.0.
    Vertices,
}

pub(super) fn program(
    gl: Current<'_>,
    programs: &mut Programs,
    effect: &Effect,
    feed: Feed,
) -> Result<Program, Error> {
    let defines = [
        ("PULLED", feed == Feed::Pulled),
        ("INSTANCED", feed == Feed::Instances),
        ("SORTED", feed == Feed::Pulled && effect.sorted),
        ("STRETCHED", effect.facing != Facing::Camera),
        ("TEXTURED", effect.texture.is_some()),
        ("PREMULTIPLIED", effect.blend == Blend::Premultiplied),
        ("MULTIPLY", effect.blend == Blend::Multiply),
        ("CUT_OUT", effect.blend == Blend::Opaque),
    ];
    programs.get(
        gl,
        &glsl::stages(shader!("particles/sprite.vert"), shader!("particles/sprite.frag")),
        &defines.map(|(name, on)| (name, on.into())),
        &["position_and_age", "velocity_and_luck", "vertex_corner"],
    )
}

/// Runs `draw` with the program, texture, blending and depth writes of `effect`.
pub(super) fn with_state<T>(
    gl: Current<'_>,
    program: &Program,
    effect: &Effect,
    camera: &Camera,
    draw: impl FnOnce() -> T,
) -> T {
    program.bind(gl);
    program.set(gl, &settings(effect, camera));
    // SAFETY: the context is current, and the constructor's contract covers the texture.
    unsafe {
        if effect.texture.is_some() {
            gl.active_texture(glow::TEXTURE0);
            gl.bind_texture(glow::TEXTURE_2D, effect.texture);
        }
        effect.blend.apply(gl);
        gl.depth_mask(effect.blend == Blend::Opaque);
        let result = draw();
        // Left off, it would keep the next `glClear` from clearing depth.
        gl.depth_mask(true);
        result
    }
}

fn settings(effect: &Effect, camera: &Camera) -> [[f32; 4]; CURVES + 3 * MOST_KEYS] {
    let mut settings = [[0.0; 4]; CURVES + 3 * MOST_KEYS];
    settings[..4].as_flattened_mut().copy_from_slice(&camera.view);
    settings[4..8].as_flattened_mut().copy_from_slice(&camera.projection);
    settings[8] = Span::of(&effect.lifetime).and(Span::of(&effect.scale).scaled(camera.zoom()));
    settings[9] = Span::of(&effect.angle).and(Span::of(&effect.spin));
    if let Facing::Velocity(seconds) = effect.facing {
        settings[10] = [seconds, camera.has_perspective().into(), 0.0, 0.0];
    }

    // A curve is its first value plus one clamped ramp for each later key, which takes no search.
    let keys = settings[CURVES..].as_chunks_mut::<3>().0;
    let mut earlier = (0.0, [0.0; 4]);
    for ([gain, _, ramps], &(time, color)) in keys.iter_mut().zip(&effect.colors) {
        *gain = std::array::from_fn(|channel| color[channel] - earlier.1[channel]);
        (ramps[0], ramps[2]) = (earlier.0, steepness(time - earlier.0));
        earlier = (time, color);
    }
    let mut earlier = (0.0, 0.0);
    for ([_, gain, ramps], &(time, size)) in keys.iter_mut().zip(&effect.sizes) {
        gain[0] = size - earlier.1;
        (ramps[1], ramps[3]) = (earlier.0, steepness(time - earlier.0));
        earlier = (time, size);
    }
    settings
}

/// Two keys at one time make a jump.
fn steepness(duration: f32) -> f32 {
    1.0 / duration.max(1e-9)
}
