//! Layers of array and 3D textures, and rows that come bottom-up.

use super::sheet::{SIZE, Sheet, kinds};
use super::{deliver, each_route, noise, odd_settings, upload};
use crate::support::canvas::Canvas;
use crate::support::*;
use glow_stream::Error;
use glow_stream::glow::{self, HasContext, RGB, UNSIGNED_BYTE};
use glow_stream::texture::{Region, TextureStream};

#[test]
fn flip_rows_rows_of_any_format_and_padding_are_turned_over() {
    let context = context();
    let (gl, mut random) = (context.gl(), fastrand::Rng::with_seed(11));
    for kind in kinds(gl).into_iter().take(3) {
        let mut sheet = Sheet::new(gl, kind);
        each_route(gl, |pixels| {
            for padding in [0, 0, 1, 4 * kind.3] {
                let origin = [random.i32(0..9), random.i32(0..9)];
                let size = [0, 1].map(|axis| random.i32(1..=SIZE[axis] - 9));
                let stride = size[0] as usize * kind.3 + padding;
                let source = noise(&mut random, stride * size[1] as usize);
                let turned: Vec<_> = source.chunks(stride).rev().flatten().copied().collect();
                sheet.expect(origin, size, &turned, stride);
                let region = sheet.region().rect(origin, size).stride(stride).flip_rows();
                deliver(
                    gl,
                    pixels,
                    region,
                    (&source[..source.len() - padding], padding),
                    &mut random,
                );
            }
            upload(gl, pixels, sheet.region().rect([1, 1], [0, 5]).flip_rows(), &[]).unwrap();
            sheet.assert_right(pixels);
        });
    }
}

/// Level 1 of an RGB texture with layers, and what it should hold.
struct Stack {
    texture: glow::Texture,
    whole: Region,
    /// Rows of three channels are not aligned.
    expected: Vec<[[[u8; 3]; 7]; 7]>,
}

impl Stack {
    fn new(gl: &glow::Context, target: u32) -> Self {
        let layers = if target == glow::TEXTURE_3D { [12, 6] } else { [6, 6] };
        // SAFETY: the context is current, and the zeros are enough for either level.
        let texture = unsafe {
            let texture = gl.create_texture().unwrap();
            gl.bind_texture(target, Some(texture));
            gl.tex_parameter_i32(target, glow::TEXTURE_MAX_LEVEL, 1);
            for (level, depth) in (0..).zip(layers) {
                let (side, zeros) = (14 >> level, glow::PixelUnpackData::Slice(Some(&[0; 8192])));
                let internal = glow::RGB8 as i32;
                gl.tex_image_3d(
                    target,
                    level,
                    internal,
                    side,
                    side,
                    depth,
                    0,
                    RGB,
                    UNSIGNED_BYTE,
                    zeros,
                );
            }
            gl.bind_texture(target, None);
            texture
        };
        let whole = Region::new(texture, [14; 2], RGB, UNSIGNED_BYTE).target(target);
        Self {
            texture,
            whole: whole.depth(layers[0]).level(1),
            expected: vec![Default::default(); 6],
        }
    }

    /// Fills a random box, or now and then all of it.
    fn scribble(&mut self, gl: &glow::Context, to: &mut TextureStream, random: &mut fastrand::Rng) {
        let (is_all, is_bottom_up) = (random.u8(..8) == 0, random.u8(..3) == 0);
        let [[x, width], [y, height], [z, layers]] = [7, 7, 6].map(|side| {
            let start = random.usize(..side);
            if is_all { [0, side] } else { [start, random.usize(1..=side - start)] }
        });
        let padding = random.choice([0, 0, 1, 3, 60]).unwrap();
        let stride = 3 * width + padding;
        let source = noise(random, stride * height * layers - padding);
        for (index, from) in source.chunks(stride).enumerate() {
            let row = if is_bottom_up { height - 1 - index % height } else { index % height };
            let texels = &mut self.expected[z + index / height][y + row][x..][..width];
            texels.as_flattened_mut().copy_from_slice(&from[..3 * width]);
        }
        let mut region = self.whole.stride(stride);
        if !is_all {
            let [origin, size] = [[x, y], [width, height]].map(|pair| pair.map(|n| n as i32));
            region = region.rect(origin, size).layers(z as i32, layers as i32);
        }
        let region = if is_bottom_up { region.flip_rows() } else { region };
        deliver(gl, to, region, (&source, padding), random);
    }

    #[track_caller]
    fn assert_right(&self, gl: &glow::Context, canvas: &Canvas<'_>, pixels: &TextureStream) {
        for (layer, expected) in (0..).zip(&self.expected) {
            let (target, color) = (glow::FRAMEBUFFER, glow::COLOR_ATTACHMENT0);
            // SAFETY: the context is current, and the canvas is bound.
            unsafe { gl.framebuffer_texture_layer(target, color, Some(self.texture), 1, layer) };
            let got: Vec<_> = canvas.read().into_iter().map(|[r, g, b, _]| [r, g, b]).collect();
            assert!(
                got == expected.as_flattened(),
                "layer {layer} of {:?}: {pixels:?}",
                self.whole
            );
        }
        assert_no_gl_error(gl);
    }
}

#[test]
fn any_box_of_layers_arrives_whatever_the_unpack_settings() {
    let context = context();
    let (gl, mut random) = (context.gl(), fastrand::Rng::with_seed(12));
    let canvas = Canvas::new(gl, [7, 7]).unwrap();
    let nowhere = Region::new(canvas.texture, [1, 1], RGB, UNSIGNED_BYTE).depth(6).layers(0, 0);
    let mut pixels = super::any_stream(gl);
    let mut stacks = Vec::new();
    for (target, desktop, es) in [
        (glow::TEXTURE_3D, (1, 2), (3, 0)),
        (glow::TEXTURE_2D_ARRAY, (3, 0), (3, 0)),
        (glow::TEXTURE_CUBE_MAP_ARRAY, (4, 0), (3, 2)),
    ] {
        match upload(gl, &mut pixels, nowhere.target(target), &[]) {
            Ok(()) => stacks.push(Stack::new(gl, target)),
            Err(error) => {
                assert!(matches!(error, Error::Unsupported { .. }) && !since(gl, desktop, es));
            }
        }
    }
    pixels.destroy(gl);
    assert_eq!(stacks.is_empty(), !since(gl, (1, 2), (3, 0)));
    if stacks.is_empty() {
        return;
    }
    let mut settings = odd_settings(gl);
    settings.extend([(glow::UNPACK_IMAGE_HEIGHT, 11), (glow::UNPACK_SKIP_IMAGES, 1)]);
    // SAFETY: the context is current and has these settings.
    settings.iter().for_each(|&(name, odd)| unsafe { gl.pixel_store_i32(name, odd) });
    each_route(gl, |pixels| {
        for stack in &mut stacks {
            (0..10).for_each(|_| stack.scribble(gl, pixels, &mut random));
            pixels.end_frame(gl).unwrap();
            stack.assert_right(gl, &canvas, pixels);
        }
    });
    // SAFETY: as above.
    assert!(settings.iter().all(|&(name, odd)| unsafe { gl.get_parameter_i32(name) } == odd));
}
