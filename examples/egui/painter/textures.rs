//! egui's textures, kept up to date through a texture stream.

use super::Result;
use egui::epaint::{ImageData, ImageDelta};
use egui::{TextureFilter, TextureId, TextureOptions, TextureWrapMode, TexturesDelta};
use glow_stream::glow::{self, HasContext, RGBA, TEXTURE_2D, UNSIGNED_BYTE};
use glow_stream::texture::{Region, TextureStream};
use std::collections::hash_map::{Entry, HashMap};

pub struct Textures {
    pub pixels: TextureStream,
    /// Each texture, and the size of its storage.
    live: HashMap<TextureId, (glow::Texture, [i32; 2])>,
}

/// Each `unsafe` method needs the stream's context to be current.
impl Textures {
    pub(super) fn new(pixels: TextureStream) -> Self {
        Self { pixels, live: HashMap::new() }
    }

    pub(super) unsafe fn update(&mut self, gl: &glow::Context, changes: &TexturesDelta) -> Result {
        for (&id, deltas) in &changes.set {
            // SAFETY: the caller vouches for the context.
            deltas.iter().try_for_each(|delta| unsafe { self.apply(gl, id, delta) })?;
        }
        Ok(())
    }

    unsafe fn apply(&mut self, gl: &glow::Context, id: TextureId, delta: &ImageDelta) -> Result {
        let ImageData::Color(image) = &delta.image;
        let size @ [width, height] = image.resolution().map(|side| side as i32);
        let origin = delta.pos.unwrap_or_default().map(|at| at as i32);
        // SAFETY: the context is current and made the texture, and storage is made with no pixels.
        unsafe {
            let (texture, storage) = match self.live.entry(id) {
                Entry::Occupied(entry) => entry.into_mut(),
                Entry::Vacant(entry) => entry.insert((gl.create_texture()?, [0; 2])),
            };
            gl.bind_texture(TEXTURE_2D, Some(*texture));
            for (parameter, value) in parameters(delta.options) {
                gl.tex_parameter_i32(TEXTURE_2D, parameter, value as i32);
            }
            if delta.is_whole() && std::mem::replace(storage, size) != size {
                let (internal, none) = (RGBA as i32, glow::PixelUnpackData::Slice(None));
                gl.tex_image_2d(
                    TEXTURE_2D,
                    0,
                    internal,
                    width,
                    height,
                    0,
                    RGBA,
                    UNSIGNED_BYTE,
                    none,
                );
            }
            let region = Region::new(*texture, *storage, RGBA, UNSIGNED_BYTE).rect(origin, size);
            self.pixels.upload(gl, region, image.pixels())?;
            if delta.options.mipmap_mode.is_some() {
                gl.generate_mipmap(TEXTURE_2D);
            }
        }
        Ok(())
    }

    pub(super) unsafe fn bind(&self, gl: &glow::Context, id: TextureId) -> Result {
        let (texture, _) =
            self.live.get(&id).ok_or_else(|| format!("there is no texture {id:?}"))?;
        // SAFETY: the context is current, and made the texture.
        unsafe { gl.bind_texture(TEXTURE_2D, Some(*texture)) };
        Ok(())
    }

    /// Frees the textures that this frame was the last to use.
    pub(super) unsafe fn end_frame(
        &mut self,
        gl: &glow::Context,
        changes: &TexturesDelta,
    ) -> std::result::Result<(), glow_stream::Error> {
        for (texture, _) in changes.free.iter().filter_map(|id| self.live.remove(id)) {
            // SAFETY: the context is current, and made the texture.
            unsafe { gl.delete_texture(texture) };
        }
        self.pixels.end_frame(gl)
    }

    pub(super) unsafe fn destroy(mut self, gl: &glow::Context) {
        self.pixels.destroy(gl);
        // SAFETY: the context is current, and made the textures.
        self.live.into_values().for_each(|(texture, _)| unsafe { gl.delete_texture(texture) });
    }
}

fn parameters(options: TextureOptions) -> [(u32, u32); 4] {
    let pick = |filter, [nearest, linear]: [u32; 2]| match filter {
        TextureFilter::Nearest => nearest,
        TextureFilter::Linear => linear,
    };
    let plain = [glow::NEAREST, glow::LINEAR];
    let shrinking = options.mipmap_mode.map_or(plain, |between_levels| {
        let nearest = [glow::NEAREST_MIPMAP_NEAREST, glow::NEAREST_MIPMAP_LINEAR];
        let linear = [glow::LINEAR_MIPMAP_NEAREST, glow::LINEAR_MIPMAP_LINEAR];
        [pick(between_levels, nearest), pick(between_levels, linear)]
    });
    let wrap = match options.wrap_mode {
        TextureWrapMode::Repeat => glow::REPEAT,
        TextureWrapMode::MirroredRepeat => glow::MIRRORED_REPEAT,
        TextureWrapMode::ClampToEdge => glow::CLAMP_TO_EDGE,
    };
    [
        (glow::TEXTURE_MIN_FILTER, pick(options.minification, shrinking)),
        (glow::TEXTURE_MAG_FILTER, pick(options.magnification, plain)),
        (glow::TEXTURE_WRAP_S, wrap),
        (glow::TEXTURE_WRAP_T, wrap),
    ]
}
