//! Which way pixels take, and that no frame is too large for either.

use super::sheet::{Kind, RGBA, SIZE, Sheet, kinds};
use super::{noise, routes, scribble, upload};
use crate::support::shim::{Call, Real};
use crate::support::*;
use glow_stream::texture::{Builder, Route, TextureStream};
use glow_stream::{Strategy, StreamBuffer, Target, glow};
use std::cell::RefCell;
use std::ffi::CStr;
use std::rc::Rc;

fn made(gl: &glow::Context, builder: Builder) -> TextureStream {
    // SAFETY: a test's context is current on its thread, and outlives its streams.
    unsafe { builder.driver(&untested(gl)).build(gl) }.unwrap()
}

/// For each upload that `action` makes, its offset if it came from a pixel buffer.
fn offsets(action: impl FnOnce()) -> Vec<Option<usize>> {
    let seen = Rc::new(RefCell::new(Vec::new()));
    let record = seen.clone();
    shim::inject(move |real: &mut Real, call| {
        if let Call::TexSubImage2D { data, .. } = call {
            record.borrow_mut().push((real.bound(glow::PIXEL_UNPACK_BUFFER) != 0).then_some(data));
        }
        real.pass(call)
    });
    action();
    seen.take()
}

#[test]
fn the_route_follows_the_choice_and_the_driver() {
    let context = context();
    // The disguise claims all that goes with it.
    if !has(context.gl(), Strategy::Persistent) {
        return;
    }
    let drivers: [(&CStr, bool); 5] = [
        (c"NVIDIA Corporation", true),
        (c"ANGLE (Intel, Direct3D11)", false),
        (c"zink Vulkan 1.3", false),
        (c"Qualcomm", false),
        (c"Imagination Technologies", false),
    ];
    for (name, is_sound) in drivers {
        for (route, expected) in [
            (None, [false, is_sound]),
            (Some(Route::Client), [false; 2]),
            (Some(Route::PixelBuffer), [true; 2]),
        ] {
            let gl =
                &shim::wrap_with(&context, Box::new(disguise::as_maker(context.gl(), name)), &[]);
            let mut pixels =
                made(gl, route.into_iter().fold(TextureStream::builder(), Builder::route));
            let mut sheet = Sheet::new(context.gl(), RGBA);
            let region = sheet.region().rect([0, 0], [1, 1]);
            let used = offsets(|| {
                upload(gl, &mut pixels, region, &[1; 4]).unwrap();
                // SAFETY: the sheet's texture is this context's, and outlives the writer.
                let mut writer = unsafe { pixels.reserve(gl, region) }.unwrap();
                writer.extend_from_slice(&[2u8; 4]);
                writer.commit().unwrap();
            });
            assert_eq!([used[0].is_some(), used[1].is_some()], expected, "{name:?} {route:?}");
            let default = if is_sound { Route::Mixed } else { Route::Client };
            assert_eq!(pixels.route(), route.unwrap_or(default));
            assert_eq!(pixels.stream().is_some(), expected[1]);
            sheet.expect([0, 0], [1, 1], &[2; 4], 4);
            sheet.assert_right(&pixels);
            pixels.destroy(gl);
        }
    }
}

#[test]
fn any_rectangle_arrives_by_each_route_however_small_the_stream() {
    let context = context();
    let (gl, mut random) = (context.gl(), fastrand::Rng::with_seed(8));
    for kind in kinds(gl) {
        for &route in routes(gl) {
            let stream = StreamBuffer::builder(Target::PixelUnpack).max_capacity(1000);
            let mut pixels = made(gl, TextureStream::builder().stream(stream).route(route));
            let mut sheet = Sheet::new(gl, kind);
            (0..40).for_each(|_| scribble(gl, &mut pixels, &mut sheet, &mut random));
            pixels.trim(gl);
            scribble(gl, &mut pixels, &mut sheet, &mut random);
            sheet.assert_right(&pixels);
            pixels.destroy(gl);
        }
    }
}

/// ANGLE on D3D11 divides the offset by the size of a pixel, and draws the padding of rows.
#[test]
fn a_pixel_buffer_is_aligned_to_its_pixels_and_on_angle_has_no_padding() {
    let context = context();
    // The disguise claims all that goes with it.
    if !has(context.gl(), Strategy::Persistent) {
        return;
    }
    let disguise = disguise::as_maker(context.gl(), c"ANGLE (Intel, Direct3D11)");
    let gl = &shim::wrap_with(&context, Box::new(disguise), &[]);
    let mut pixels = made(gl, TextureStream::builder().route(Route::PixelBuffer));
    let (kind @ Kind(.., pixel, _), mut random) = (kinds(gl)[0], fastrand::Rng::with_seed(9));
    let (mut sheet, row) = (Sheet::new(context.gl(), kind), SIZE[0] as usize * pixel);
    let used = offsets(|| (0..40).for_each(|_| scribble(gl, &mut pixels, &mut sheet, &mut random)));
    assert!(pixel == 3 && used.iter().all(|offset| offset.unwrap() % 3 == 0), "{used:?}");

    let (source, before) =
        (noise(&mut random, 2 * row), pixels.stream().unwrap().stats().total.bytes);
    upload(gl, &mut pixels, sheet.region().rect([0, 0], [30, 2]).stride(row), &source).unwrap();
    assert_eq!(pixels.stream().unwrap().stats().total.bytes - before, 2 * 30 * 3);
    sheet.expect([0, 0], [30, 2], &source, row);
    sheet.assert_right(&pixels);
    pixels.destroy(gl);
}

/// On zink 25 plain calls get this wrong about every other time.
#[test]
fn a_large_upload_does_not_overtake_a_small_one() {
    let context = context();
    let gl = context.gl();
    for builder in [TextureStream::builder(), TextureStream::builder().route(Route::Client)] {
        let mut pixels = made(gl, builder);
        for round in 0..8 {
            let mut sheet = Sheet::new(gl, RGBA);
            for (side, value) in [(2, 1), (16, 2)] {
                let region = sheet.region().rect([0, 0], [side; 2]);
                let region = if round & 4 == 0 { region } else { region.flip_rows() };
                let source = vec![value; (4 * side * side) as usize];
                upload(gl, &mut pixels, region, &source).unwrap();
                sheet.expect([0, 0], [side; 2], &source, 4 * side as usize);
            }
            sheet.assert_right(&pixels);
        }
        pixels.destroy(gl);
    }
}

/// On zink 26 plain calls get this wrong, in a texture that a pixel buffer has filled.
#[test]
fn an_upload_does_not_overtake_a_draw() {
    let context = context();
    let gl = context.gl();
    let mut sheet = Sheet::new(gl, RGBA);
    let routes = [Route::PixelBuffer, Route::Client, Route::PixelBuffer, Route::Mixed];
    for (value, route) in (1..).zip(routes).filter(|(_, route)| super::routes(gl).contains(route)) {
        let mut pixels = made(gl, TextureStream::builder().route(route));
        sheet.look();
        upload(gl, &mut pixels, sheet.region().rect([0, 0], [2; 2]), &[value; 16]).unwrap();
        sheet.expect([0, 0], [2; 2], &[value; 16], 8);
        sheet.assert_right(&pixels);
        pixels.destroy(gl);
    }
}

#[test]
fn only_the_route_in_use_is_built_and_tested() {
    let context = context();
    let gl = context.gl();
    // SAFETY: the context is current, and outlives the stream.
    let build = || unsafe { TextureStream::new(gl) }.unwrap().destroy(gl);
    let lines = logs::logged(log::Level::Info, build);
    let is_client = lines[0].starts_with("texture stream uses client: ");
    assert!(
        lines[0].starts_with("texture stream uses ") && lines[0].contains("passed"),
        "{lines:?}"
    );
    assert_eq!(lines.len(), if is_client { 1 } else { 2 }, "{lines:?}");
    assert_eq!(verdicts(gl).contains("pixel-"), !is_client, "{}", verdicts(gl));
}

#[test]
fn the_player_can_override_the_choice_and_the_program_the_player() {
    with_environment(&[("GLOW_STREAM_TEXTURES", "Client")], || {
        let context = context();
        let (gl, builder) = (context.gl(), TextureStream::builder());
        let last = *routes(gl).last().unwrap();
        for (builder, route) in [(builder.clone(), Route::Client), (builder.route(last), last)] {
            let mut pixels = made(gl, builder);
            assert_eq!(pixels.route(), route);
            pixels.destroy(gl);
        }
    });
}
