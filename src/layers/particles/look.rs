//! How sprites look: their program, its settings, and the GL state of a draw.

use super::camera::Lens;
use super::check;
use super::effect::MOST_KEYS;
use super::feed::Feed;
use super::math::{Matrix, Span};
use super::own_filter::filter_for;
use super::programs::{Program, Programs};
use super::transform::Transform;
use super::{Effect, Facing, Filter, Scene};
use crate::gl::glsl::{self, shader};
use crate::gl::{Caps, Current};
use crate::glow::{self, HasContext};
use crate::layers::filter::Samplers;
use crate::{Blend, Error};

/// Settings before the curves, in `shaders/particles/sprite.vert`.
const CURVES: usize = 11;
/// Settings before the flipbook's three.
const FLIPBOOK: usize = CURVES + 3 * MOST_KEYS;
/// Settings before a streak's five.
const STREAK: usize = FLIPBOOK + 3;
/// The texture unit of a scene's depth.
const DEPTH_UNIT: u32 = 1;

/// How an effect is seen in one draw.
pub(super) struct Sight<'a> {
    pub(super) lens: Lens,
    pub(super) transform: &'a Transform,
    /// From a point of the effect's space to the velocity in clip space that the space gives it.
    pub(super) rate: Matrix,
    pub(super) scene: Option<Scene>,
}

impl Sight<'_> {
    /// Units of view space in one of the effect's.
    fn zoom(&self) -> f32 {
        self.lens.zoom() * self.transform.zoom()
    }
}

/// What one effect is drawn with.
pub(super) struct Look {
    hard: Program,
    /// For a draw in a scene, if the effect has softness.
    soft: Option<Program>,
}

impl Look {
    pub(super) fn new(
        gl: Current<'_>,
        programs: &mut Programs,
        (effect, is_wide): (&Effect, bool),
        feed: Feed,
    ) -> Result<Self, Error> {
        let mut program = |soft| {
            let defines = [
                ("PULLED", feed == Feed::Pulled),
                ("INSTANCED", feed == Feed::Instances),
                ("SORTED", feed == Feed::Pulled && effect.is_ordered()),
                ("WIDE", feed == Feed::Pulled && is_wide),
                ("STYLED", is_wide),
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
        Ok(Self { hard: program(false)?, soft })
    }

    /// Runs `draw` with the program, textures and blending of `effect`, with no face culling, and
    /// unless it is opaque with no depth writes.
    pub(super) fn draw(
        &self,
        gl: Current<'_>,
        (caps, samplers): (&Caps, &Samplers),
        effect: &Effect,
        sight: &Sight<'_>,
        draw: impl FnOnce(),
    ) -> Result<(), Error> {
        effect
            .texture
            .map_or(Ok(()), |texture| check::texture(gl, "the effect's texture", texture))?;
        let mut program = &self.hard;
        let depth = match (&self.soft, sight.scene) {
            (Some(soft), Some(scene)) => {
                let scene = scene.in_context(gl, caps)?;
                let softening = scene.softening(&sight.lens, effect.softness * sight.zoom())?;
                check_depth(gl, caps, scene.depth)?;
                program = soft;
                program.bind(gl);
                program.soften(gl, softening, DEPTH_UNIT);
                Some(scene.depth)
            }
            // SAFETY: the context is current.
            (Some(_), None) if unsafe { gl.is_enabled(glow::DEPTH_TEST) } => {
                return Err(Error::invalid(format!(
                    "softness is {}, but the depth test would cut the sprites, since there is no \
                     scene for this camera; draw with a Scene, or set softness to 0",
                    effect.softness
                )));
            }
            _ => None,
        };
        program.bind(gl);
        program.set(gl, &settings(effect, sight));
        // SAFETY: the context is current.
        let blended = || unsafe {
            effect.blend.apply(gl);
            // A sprite always faces the camera, however that or the caller winds triangles.
            let culls = gl.is_enabled(glow::CULL_FACE);
            let writes =
                effect.blend != Blend::Opaque && gl.get_parameter_bool(glow::DEPTH_WRITEMASK);
            culls.then(|| gl.disable(glow::CULL_FACE));
            writes.then(|| gl.depth_mask(false));
            draw();
            writes.then(|| gl.depth_mask(true));
            culls.then(|| gl.enable(glow::CULL_FACE));
        };
        let textured = || {
            let Some(texture) = effect.texture else { return blended() };
            let filter = match effect.filter {
                Filter::Own if effect.had_no_filter => filter_for(gl, caps, texture),
                filter => filter,
            };
            // SAFETY: the texture was seen to be alive.
            unsafe { samplers.with(gl, filter, (0, &[texture]), blended) }
        };
        let Some(depth) = depth else {
            textured();
            return Ok(());
        };
        let (flat, mode) = (glow::TEXTURE_2D, glow::TEXTURE_COMPARE_MODE);
        // SAFETY: the texture was seen to be alive, and its unit is active in the closure.
        unsafe {
            samplers.with(gl, Filter::Nearest, (DEPTH_UNIT, &[depth]), || {
                // With no sampler object, a shadow map's comparison would apply.
                let compares = !caps.samplers && !caps.embedded;
                let own = if compares { gl.get_tex_parameter_i32(flat, mode) } else { 0 };
                (own != 0).then(|| gl.tex_parameter_i32(flat, mode, 0));
                textured();
                if own != 0 {
                    gl.active_texture(glow::TEXTURE0 + DEPTH_UNIT);
                    gl.tex_parameter_i32(flat, mode, own);
                }
            });
        }
        Ok(())
    }
}

/// Most GLs give no result for a texture that is both sampled and drawn into.
fn check_depth(gl: Current<'_>, caps: &Caps, depth: glow::Texture) -> Result<(), Error> {
    // A browser refuses such a draw itself, and says why.
    #[cfg(not(web))]
    // SAFETY: the context is current, and has framebuffer objects if it is asked about one.
    let is_attached = unsafe {
        let ask = |parameter| {
            let (target, place) = (glow::FRAMEBUFFER, glow::DEPTH_ATTACHMENT);
            gl.get_framebuffer_attachment_parameter_i32(target, place, parameter) as u32
        };
        caps.framebuffers
            && gl.get_parameter_framebuffer(glow::FRAMEBUFFER_BINDING).is_some()
            && ask(glow::FRAMEBUFFER_ATTACHMENT_OBJECT_TYPE) == glow::TEXTURE
            && ask(glow::FRAMEBUFFER_ATTACHMENT_OBJECT_NAME) == depth.0.get()
    };
    #[cfg(web)]
    let (is_attached, _) = (false, (gl, caps, depth));
    let reason = "the scene's depth is attached to the bound framebuffer; give the scene a copy";
    (!is_attached).then_some(()).ok_or_else(|| Error::invalid(reason))
}

fn settings(effect: &Effect, sight: &Sight<'_>) -> [[f32; 4]; STREAK + 5] {
    let (mut settings, Sight { lens, transform, rate, .. }) = ([[0.0; 4]; STREAK + 5], sight);
    // In double precision, the distances of the camera and the effect from the origin cancel.
    settings[..4].copy_from_slice(&lens.view.times(transform.to_world).columns());
    settings[4..8].copy_from_slice(&lens.projection.columns());
    settings[8] = Span::of(&effect.lifetime).and(Span::of(&effect.scale).scaled(sight.zoom()));
    settings[9] = Span::of(&effect.angle).and(Span::of(&effect.spin));
    if let Facing::Velocity(seconds) = effect.facing {
        (settings[10][0], settings[STREAK]) = (seconds, lens.unprojection());
        settings[STREAK + 1..].copy_from_slice(&rate.columns());
    }
    if let Some(flipbook) = effect.flipbook {
        settings[FLIPBOOK..STREAK].copy_from_slice(&flipbook.settings());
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
