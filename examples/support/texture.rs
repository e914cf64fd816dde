//! Textures painted by a function.

use glow_stream::glow::{self, HasContext};
use glow_stream::sprite::Texture;

/// Makes a texture with GL's default parameters, and leaves it bound. `gl` is current.
pub fn paint(
    gl: &glow::Context,
    [width, height]: [u32; 2],
    color: impl Fn(u32, u32) -> [u8; 4],
) -> Texture {
    let texels: Vec<_> = (0..width * height).map(|n| color(n % width, n / width)).collect();
    let texels = glow::PixelUnpackData::Slice(Some(texels.as_flattened()));
    let (flat, rgba, [w, h]) = (glow::TEXTURE_2D, glow::RGBA, [width as i32, height as i32]);
    // SAFETY: the context is current, and the texels fill the texture.
    unsafe {
        let raw = gl.create_texture().expect("the driver can make a texture");
        gl.bind_texture(flat, Some(raw));
        gl.tex_image_2d(flat, 0, rgba as i32, w, h, 0, rgba, glow::UNSIGNED_BYTE, texels);
        Texture::new(raw, [w, h]).expect("the texture has texels")
    }
}
