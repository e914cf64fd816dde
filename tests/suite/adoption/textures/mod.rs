//! A texture stream puts each pixel where it belongs, whatever the layout and the caller's state.

mod arguments;
mod bad_input;
mod compressed;
mod layers;
mod leases;
mod routes;
mod sheet;

use crate::support::painter::Painter;
use crate::support::*;
use glow_stream::glow::{self, HasContext};
use glow_stream::texture::{Region, Route, TextureStream};
use glow_stream::{Builder, Strategy, Target, WhenFull};
use sheet::{RGBA, SIZE, Sheet, kinds};
use std::io::Write;

/// The routes that the context has.
fn routes(gl: &glow::Context) -> &'static [Route] {
    if targets(gl).contains(&Target::PixelUnpack) { Route::ALL } else { &[Route::Client] }
}

/// One that uses pixel buffers if the context has them.
fn stream(gl: &glow::Context, builder: Builder) -> TextureStream {
    let route = *routes(gl).last().unwrap();
    // SAFETY: a test's context is current on its thread, and outlives its streams.
    unsafe { TextureStream::builder().route(route).stream(builder).build(gl) }.unwrap()
}

fn restoring(gl: &glow::Context, restore: bool) -> TextureStream {
    let builder = TextureStream::builder().driver(&untested(gl)).restore_unpack(restore);
    // SAFETY: a test's context is current on its thread, and outlives its streams.
    unsafe { builder.build(gl) }.unwrap()
}

/// A stream for tests in which the strategy plays no part.
fn any_stream(gl: &glow::Context) -> TextureStream {
    stream(gl, forced(Target::PixelUnpack, Strategy::SubData))
}

/// Runs `test` with a small ring under each strategy, or once if there are no pixel buffers.
pub fn each_stream(gl: &glow::Context, mut test: impl FnMut(&mut TextureStream)) {
    let buffered = targets(gl).contains(&Target::PixelUnpack);
    for strategy in if buffered { strategies(gl) } else { vec![Strategy::SubData] } {
        let builder = forced(Target::PixelUnpack, strategy).capacity(16 << 10);
        let mut pixels = stream(gl, builder.when_full(WhenFull::Wait));
        assert_eq!(pixels.stream().map(|stream| stream.strategy()), buffered.then_some(strategy));
        test(&mut pixels);
        pixels.destroy(gl);
    }
}

/// Runs `test` as [`each_stream`] does, and then on the other two routes.
fn each_route(gl: &glow::Context, mut test: impl FnMut(&mut TextureStream)) {
    each_stream(gl, &mut test);
    for &route in routes(gl).iter().take(2) {
        let builder = TextureStream::builder().driver(&untested(gl)).route(route);
        // SAFETY: a test's context is current on its thread, and outlives its streams.
        let mut pixels = unsafe { builder.build(gl) }.unwrap();
        test(&mut pixels);
        pixels.destroy(gl);
    }
}

fn upload(
    gl: &glow::Context,
    pixels: &mut TextureStream,
    region: Region,
    bytes: &[u8],
) -> Result<(), glow_stream::Error> {
    // SAFETY: the tests' regions name live textures of their own context.
    unsafe { pixels.upload(gl, region, bytes) }
}

fn noise(random: &mut fastrand::Rng, len: usize) -> Vec<u8> {
    let mut bytes = vec![0; len];
    random.fill(&mut bytes);
    bytes
}

/// Fills a random rectangle from a randomly padded and aligned source, by a random one of the calls.
fn scribble(
    gl: &glow::Context,
    pixels: &mut TextureStream,
    sheet: &mut Sheet<'_>,
    random: &mut fastrand::Rng,
) {
    let origin = SIZE.map(|side| random.i32(0..side));
    let size = [0, 1].map(|axis| random.i32(1..=SIZE[axis] - origin[axis]));
    let (row, height) = (size[0] as usize * sheet.kind.3, size[1] as usize);
    let padding = random.choice([0, 0, 1, sheet.kind.3, 2 * sheet.kind.3, 5, 3 * row]).unwrap();
    let (stride, mut region) = (row + padding, sheet.region().rect(origin, size));
    if padding > 0 {
        region = region.stride(stride);
    }
    let (skipped, last_padding) = (random.usize(..2), random.choice([0, padding]).unwrap());
    let source = noise(random, skipped + stride * height - padding + last_padding);
    let source = &source[skipped..];
    sheet.expect(origin, size, source, stride);
    deliver(gl, pixels, region, (source, padding - last_padding), random);
}

/// Sends `source`, which leaves out so much of the last row's padding, by a random one of the calls.
fn deliver(
    gl: &glow::Context,
    pixels: &mut TextureStream,
    region: Region,
    (source, left_out): (&[u8], usize),
    random: &mut fastrand::Rng,
) {
    if random.u8(..3) == 0 {
        // SAFETY: the only write is here, and the region's texture is this context's.
        return unsafe {
            let mut lease = pixels.lease(gl, source.len()).unwrap();
            lease.extend_from_slice(source);
            pixels.commit(gl, region, &mut lease).unwrap();
        };
    }
    if random.bool() {
        return upload(gl, pixels, region, source).unwrap();
    }
    // SAFETY: the region's texture is this context's, and outlives the writer.
    let mut writer = unsafe { pixels.reserve(gl, region) }.unwrap();
    for piece in source.chunks(random.usize(1..=source.len().min(200))) {
        if random.bool() {
            writer.extend_from_slice(piece)
        } else {
            writer.write_all(piece).unwrap()
        }
    }
    assert_eq!(writer.remaining(), left_out);
    writer.commit().unwrap();
}

#[test]
fn any_rectangle_of_any_format_and_padding_arrives() {
    let context = context();
    let (gl, mut random) = (context.gl(), fastrand::Rng::with_seed(3));
    for kind in kinds(gl) {
        let mut sheet = Sheet::new(gl, kind);
        each_stream(gl, |pixels| {
            for _ in 0..16 {
                (0..3).for_each(|_| scribble(gl, pixels, &mut sheet, &mut random));
                pixels.end_frame(gl).unwrap();
                sheet.look();
            }
            sheet.assert_right(pixels);
        });
    }
}

#[test]
fn a_ring_that_wraps_behind_a_slow_gpu_spoils_no_frame() {
    let context = context();
    let (gl, mut random) = (context.gl(), fastrand::Rng::with_seed(4));
    let (mut sheet, mut slow) = (Sheet::new(gl, RGBA), Painter::new(gl, Target::Vertex));
    let row = 4 * SIZE[0] as usize;
    each_stream(gl, |pixels| {
        slow.keep_gpu_busy();
        for _ in 0..16 {
            let source = noise(&mut random, row * SIZE[1] as usize);
            upload(gl, pixels, sheet.region(), &source).unwrap();
            pixels.end_frame(gl).unwrap();
            sheet.expect([0, 0], SIZE, &source, row);
            sheet.look();
        }
        assert!(pixels.stream().is_none_or(|stream| stream.stats().total.wraps >= 2));
        sheet.assert_right(pixels);
    });
}

#[test]
fn a_part_of_a_larger_image_is_uploaded_from_where_it_lies() {
    let context = context();
    let gl = context.gl();
    let (mut sheet, mut pixels) = (Sheet::new(gl, RGBA), any_stream(gl));
    let image = noise(&mut fastrand::Rng::with_seed(5), 4 * 40 * 40);
    let part = &image[4 * (40 * 3 + 7)..];
    for size in [[30, 9], [2, 20]] {
        upload(gl, &mut pixels, sheet.region().rect([1, 1], size).stride(160), part).unwrap();
        sheet.expect([1, 1], size, part, 160);
    }
    sheet.assert_right(&pixels);
    pixels.destroy(gl);
}

/// The unpack settings that the context has, each with a value that would garble an upload.
fn odd_settings(gl: &glow::Context) -> Vec<(u32, i32)> {
    let mut settings = vec![(glow::UNPACK_ALIGNMENT, 8)];
    if since(gl, (1, 0), (3, 0)) || gl.supported_extensions().contains("GL_EXT_unpack_subimage") {
        settings.push((glow::UNPACK_ROW_LENGTH, 99));
        settings.extend([(glow::UNPACK_SKIP_ROWS, 2), (glow::UNPACK_SKIP_PIXELS, 3)]);
    }
    if !gl.version().is_embedded {
        settings.push((glow::UNPACK_SWAP_BYTES, 1));
    }
    settings
}

#[test]
fn unpack_settings_have_no_effect_and_are_restored_or_reset() {
    let context = context();
    let (gl, mut random) = (context.gl(), fastrand::Rng::with_seed(6));
    let mut sheets: Vec<_> = kinds(gl).into_iter().map(|kind| Sheet::new(gl, kind)).collect();
    // SAFETY: the context is current, and outlives the stream.
    let tested = unsafe { TextureStream::new(gl) }.unwrap();
    let others = [true, false].map(|restore| (restore, restoring(gl, restore)));
    for (restore, mut pixels) in [(true, tested)].into_iter().chain(others) {
        for sheet in &mut sheets {
            for _ in 0..12 {
                // SAFETY: the context is current and has these settings.
                unsafe {
                    odd_settings(gl)
                        .into_iter()
                        .for_each(|(name, odd)| gl.pixel_store_i32(name, odd));
                    scribble(gl, &mut pixels, sheet, &mut random);
                    for (name, odd) in odd_settings(gl) {
                        let default = if name == glow::UNPACK_ALIGNMENT { 4 } else { 0 };
                        assert_eq!(gl.get_parameter_i32(name), if restore { odd } else { default });
                    }
                    if pixels.stream().is_some() {
                        assert_eq!(gl.get_parameter_i32(glow::PIXEL_UNPACK_BUFFER_BINDING), 0);
                    }
                }
            }
            sheet.assert_right(restore);
        }
        pixels.destroy(gl);
    }
}

#[test]
fn an_unpack_buffer_of_the_callers_has_no_effect() {
    let context = context();
    let (gl, mut random) = (context.gl(), fastrand::Rng::with_seed(6));
    if !since(gl, (2, 1), (3, 0))
        && !gl.supported_extensions().contains("GL_NV_pixel_buffer_object")
    {
        return lacking("pixel buffers");
    }
    let (mut sheet, mut pixels) = (Sheet::new(gl, RGBA), any_stream(gl));
    // SAFETY: the context is current, and has the binding.
    unsafe { gl.bind_buffer(glow::PIXEL_UNPACK_BUFFER, gl.create_buffer().ok()) };
    (0..4).for_each(|_| scribble(gl, &mut pixels, &mut sheet, &mut random));
    sheet.assert_right(());
    pixels.destroy(gl);
}

#[test]
fn without_restoring_an_upload_makes_no_query() {
    let context = context();
    let gl = &shim::wrap(&context);
    let (sheet, mut pixels) = (Sheet::new(gl, RGBA), restoring(gl, false));
    let region = sheet.region().rect([0, 0], [1, 1]);
    let calls = shim::calls_in(|| upload(gl, &mut pixels, region, &[1, 2, 3, 4]).unwrap());
    assert_eq!(calls["TexSubImage2D"], 1);
    assert!(!calls.keys().any(|name| name.starts_with("Get")), "{calls:?}");
    pixels.destroy(gl);
}

#[test]
fn a_mipmap_level_and_a_cube_face_can_be_filled() {
    let context = context();
    let gl = context.gl();
    let canvas = canvas::Canvas::new(gl, [4, 4]).unwrap();
    let (face, cube) = (glow::TEXTURE_CUBE_MAP_NEGATIVE_Y, glow::TEXTURE_CUBE_MAP);
    let (format, bytes, mut pixels) = (glow::RGBA, glow::UNSIGNED_BYTE, any_stream(gl));
    // ES 2 can read back only level 0.
    let level = i32::from(since(gl, (2, 0), (3, 0)));
    let source = noise(&mut fastrand::Rng::with_seed(7), 4 * 4 * 4);
    // SAFETY: the context is current, and storage is made with no pixels.
    unsafe {
        let (texture, side) = (gl.create_texture().unwrap(), 4 << level);
        gl.bind_texture(cube, Some(texture));
        for target in glow::TEXTURE_CUBE_MAP_POSITIVE_X..=glow::TEXTURE_CUBE_MAP_NEGATIVE_Z {
            let none = glow::PixelUnpackData::Slice(None);
            gl.tex_image_2d(target, 0, format as i32, side, side, 0, format, bytes, none);
        }
        gl.generate_mipmap(cube);
        gl.bind_texture(cube, None);
        let region = Region::new(texture, [side; 2], format, bytes).target(face).level(level);
        upload(gl, &mut pixels, region, &source).unwrap();
        gl.framebuffer_texture_2d(
            glow::FRAMEBUFFER,
            glow::COLOR_ATTACHMENT0,
            face,
            Some(texture),
            level,
        );
    }
    assert_eq!(canvas.read().as_flattened(), source);
    assert_no_gl_error(gl);
    pixels.destroy(gl);
}
