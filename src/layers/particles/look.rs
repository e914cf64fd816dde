//! How sprites look: their program, its settings, and the GL state of a draw.

use super::math::Span;
use super::programs::{Program, Programs};
use super::sampling::filter_for;
use super::{Camera, Effect, Facing, Filter, Scene};
use crate::gl::Current;
use crate::gl::glsl::{self, shader};
use crate::glow::HasContext;
use crate::layers::filter::Samplers;
use crate::{Blend, Error};

/// The most keys in a curve over a particle's life.
pub(super) const MOST_KEYS: usize = 8;
/// Settings before the curves, in `shaders/particles/sprite.vert`.
const CURVES: usize = 11;
/// Settings before the flipbook's three.
const FLIPBOOK: usize = CURVES + 3 * MOST_KEYS;
/// The texture unit of a scene's depth.
const DEPTH_UNIT: u32 = 1;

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

/// A camera in an effect's space, and the units of view space in one of that space.
pub(super) type View<'a> = (&'a Camera, f32);

/// What one effect is drawn with.
pub(super) struct Look {
    hard: Program,
    /// For a draw in a scene, if the effect has softness.
    soft: Option<Program>,
    /// `None` until the texture is known to be usable as it is.
    filter: Option<Filter>,
}

impl Look {
    pub(super) fn new(
        gl: Current<'_>,
        programs: &mut Programs,
        effect: &Effect,
        feed: Feed,
    ) -> Result<Self, Error> {
        let mut program = |soft| {
            let defines = [
                ("PULLED", feed == Feed::Pulled),
                ("INSTANCED", feed == Feed::Instances),
                ("SORTED", feed == Feed::Pulled && effect.is_ordered()),
                ("WIDE", feed == Feed::Pulled && effect.styled),
                ("STYLED", effect.styled),
                ("STRETCHED", effect.facing != Facing::Camera),
                ("TEXTURED", effect.texture.is_some()),
                ("FLIPBOOK", effect.flipbook.is_some()),
                ("SOFT", soft),
                ("PREMULTIPLIED", effect.blend == Blend::Premultiplied),
                ("MULTIPLY", effect.blend == Blend::Multiply),
                ("CUT_OUT", effect.blend == Blend::Opaque),
            ];
            programs.get(
                gl,
                &glsl::stages(shader!("particles/sprite.vert"), shader!("particles/sprite.frag")),
                &defines.map(|(name, on)| (name, on.into())),
                &["position_and_age", "velocity_and_luck", "vertex_corner", "tint", "scale"],
            )
        };
        let soft = (effect.softness > 0.0).then(|| program(true)).transpose()?;
        Ok(Self { hard: program(false)?, soft, filter: effect.filter })
    }

    /// Runs `draw` with the program, textures, blending and depth writes of `effect`.
    pub(super) fn draw(
        &mut self,
        gl: Current<'_>,
        samplers: &Samplers,
        effect: &Effect,
        view: View<'_>,
        scene: Option<&Scene>,
        draw: impl FnOnce(),
    ) {
        let soft = self.soft.as_ref().zip(scene);
        let program = soft.map_or(&self.hard, |soft| soft.0);
        program.bind(gl);
        program.set(gl, &settings(effect, view));
        let blended = || {
            effect.blend.apply(gl);
            // SAFETY: the context is current.
            let write_depth = |on| unsafe { gl.depth_mask(on) };
            write_depth(effect.blend == Blend::Opaque);
            draw();
            // Left off, it would keep the next `glClear` from clearing depth.
            write_depth(true);
        };
        let textured = || {
            let Some(texture) = effect.texture else { return blended() };
            let filter = self.filter.unwrap_or_else(|| filter_for(gl, texture));
            if filter == Filter::Own {
                self.filter = Some(filter);
            }
            // SAFETY: the constructor's contract covers the texture.
            unsafe { samplers.with(gl, filter, (0, &[texture]), blended) }
        };
        let Some((_, scene)) = soft else { return textured() };
        program.soften(gl, scene.softening(effect.softness * view.1), DEPTH_UNIT);
        // SAFETY: the constructor's contract covers the texture.
        unsafe { samplers.with(gl, Filter::Nearest, (DEPTH_UNIT, &[scene.depth]), textured) }
    }
}

fn settings(effect: &Effect, (camera, zoom): View<'_>) -> [[f32; 4]; FLIPBOOK + 3] {
    let mut settings = [[0.0; 4]; FLIPBOOK + 3];
    settings[..4].as_flattened_mut().copy_from_slice(&camera.view);
    settings[4..8].as_flattened_mut().copy_from_slice(&camera.projection);
    settings[8] = Span::of(&effect.lifetime).and(Span::of(&effect.scale).scaled(zoom));
    settings[9] = Span::of(&effect.angle).and(Span::of(&effect.spin));
    if let Facing::Velocity(seconds) = effect.facing {
        settings[10] = [seconds, camera.has_perspective().into(), 0.0, 0.0];
    }
    if let Some(flipbook) = effect.flipbook {
        settings[FLIPBOOK..].copy_from_slice(&flipbook.settings());
    }

    // A curve is its first value plus one clamped ramp for each later key, which takes no search.
    let keys = settings[CURVES..FLIPBOOK].as_chunks_mut::<3>().0;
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
