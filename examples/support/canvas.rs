//! An off-screen framebuffer that can be read and saved.

use glow_stream::glow::{self, HasContext};
use std::error::Error;
use std::path::Path;

/// RGBA8 colour and a depth buffer. Its context stays current for as long as it lives.
pub struct Canvas<'a> {
    gl: &'a glow::Context,
    pub size: [i32; 2],
    pub framebuffer: glow::Framebuffer,
    pub texture: glow::Texture,
    depth: glow::Renderbuffer,
}

impl<'a> Canvas<'a> {
    /// Makes a canvas, bound and cleared to zero.
    pub fn new(gl: &'a glow::Context, size: [i32; 2]) -> Result<Self, String> {
        let (color_format, depth_format) = match gl.version() {
            version if version.is_embedded && version.major < 3 => {
                (glow::RGBA, glow::DEPTH_COMPONENT16)
            }
            _ => (glow::RGBA8, glow::DEPTH_COMPONENT24),
        };
        let ([width, height], flat, target) = (size, glow::TEXTURE_2D, glow::FRAMEBUFFER);
        // SAFETY: the context is current, and no pixels are passed.
        unsafe {
            let canvas = Self {
                gl,
                size,
                framebuffer: gl.create_framebuffer()?,
                texture: gl.create_texture()?,
                depth: gl.create_renderbuffer()?,
            };
            let (nothing, bytes) = (glow::PixelUnpackData::Slice(None), glow::UNSIGNED_BYTE);
            gl.bind_texture(flat, Some(canvas.texture));
            gl.tex_parameter_i32(flat, glow::TEXTURE_MIN_FILTER, glow::NEAREST as i32);
            gl.tex_image_2d(
                flat,
                0,
                color_format as i32,
                width,
                height,
                0,
                glow::RGBA,
                bytes,
                nothing,
            );
            gl.bind_texture(flat, None);
            gl.bind_renderbuffer(glow::RENDERBUFFER, Some(canvas.depth));
            gl.renderbuffer_storage(glow::RENDERBUFFER, depth_format, width, height);
            canvas.bind();
            gl.framebuffer_texture_2d(
                target,
                glow::COLOR_ATTACHMENT0,
                flat,
                Some(canvas.texture),
                0,
            );
            gl.framebuffer_renderbuffer(
                target,
                glow::DEPTH_ATTACHMENT,
                glow::RENDERBUFFER,
                Some(canvas.depth),
            );
            if gl.check_framebuffer_status(target) != glow::FRAMEBUFFER_COMPLETE {
                return Err(format!("the driver cannot draw to a {width}x{height} framebuffer"));
            }
            canvas.clear([0.0; 4]);
            Ok(canvas)
        }
    }

    /// Makes this what is drawn to, all of it.
    pub fn bind(&self) {
        // SAFETY: the context is current.
        unsafe {
            self.gl.bind_framebuffer(glow::FRAMEBUFFER, Some(self.framebuffer));
            self.gl.viewport(0, 0, self.size[0], self.size[1]);
        }
    }

    /// Clears the colour and depth of the canvas, which is bound.
    pub fn clear(&self, [red, green, blue, alpha]: [f32; 4]) {
        // SAFETY: the context is current.
        unsafe {
            self.gl.clear_color(red, green, blue, alpha);
            self.gl.clear(glow::COLOR_BUFFER_BIT | glow::DEPTH_BUFFER_BIT);
        }
    }

    /// The pixels, bottom row first. The pack state has to be the default.
    pub fn read(&self) -> Vec<[u8; 4]> {
        let [width, height] = self.size;
        let mut pixels = vec![[0; 4]; (width * height) as usize];
        let into = glow::PixelPackData::Slice(Some(pixels.as_flattened_mut()));
        self.bind();
        // SAFETY: the context is current, and `pixels` holds the whole rectangle.
        unsafe { self.gl.read_pixels(0, 0, width, height, glow::RGBA, glow::UNSIGNED_BYTE, into) };
        pixels
    }

    /// Writes the picture as an opaque PNG.
    pub fn save(&self, path: &Path) -> Result<(), Box<dyn Error>> {
        let pixels = self.read();
        let rows = pixels.chunks(self.size[0] as usize).rev();
        let rgb: Vec<u8> = rows.flatten().flat_map(|&[r, g, b, _]| [r, g, b]).collect();
        let file = std::io::BufWriter::new(std::fs::File::create(path)?);
        let mut encoder = png::Encoder::new(file, self.size[0] as u32, self.size[1] as u32);
        encoder.set_color(png::ColorType::Rgb);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(&rgb)?;
        Ok(writer.finish()?)
    }
}

impl Drop for Canvas<'_> {
    fn drop(&mut self) {
        // SAFETY: the context is current, and made these.
        unsafe {
            self.gl.delete_framebuffer(self.framebuffer);
            self.gl.delete_texture(self.texture);
            self.gl.delete_renderbuffer(self.depth);
        }
    }
}
