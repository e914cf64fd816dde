//! Read-back, under every route that the context has.

mod arguments;
mod faults;
mod formats;
mod results;
mod state;

use crate::support::canvas::Canvas;
use crate::support::*;
use glow_stream::glow::{self, HasContext, RGBA, UNSIGNED_BYTE};
use glow_stream::readback::{Builder, Readback, Region, Route, Ticket};
use glow_stream::{Error, Verdict};
use std::ops::Range;
use std::time::Duration;

const SIZE: [i32; 2] = [37, 21];
const WHOLE: Region = Region::new(SIZE, RGBA, UNSIGNED_BYTE);
const LEN: usize = (SIZE[0] * SIZE[1] * 4) as usize;
const LONG: Duration = Duration::from_secs(60);

fn try_build(gl: &glow::Context, builder: Builder) -> Result<Readback, Error> {
    // SAFETY: a test's context is current on its thread, and outlives the result.
    unsafe { builder.build(gl) }
}

fn automatic(gl: &glow::Context) -> Readback {
    try_build(gl, Readback::builder()).unwrap()
}

/// The verdict on each route, best first, once a `Readback` has chosen one.
fn route_verdicts(gl: &glow::Context) -> Vec<(Route, Verdict)> {
    automatic(gl).destroy(gl);
    // SAFETY: a test's context is current on its thread.
    let ladders = unsafe { glow_stream::internals::survey(gl, None) };
    let all = ladders.into_iter().flat_map(|ladder| ladder.findings);
    let own = all.filter(|found| found.ladder == "readback");
    own.map(|found| (found.rung.parse().unwrap(), found.verdict)).collect()
}

/// The routes that the context has, best first.
fn routes(gl: &glow::Context) -> Vec<Route> {
    let builds = |&route: &Route| try_build(gl, Readback::builder().route(route));
    let offered: Vec<_> = Route::ALL.iter().copied().filter(|m| builds(m).is_ok()).collect();
    assert!(setting("COMPLETE").is_none() || offered == Route::ALL);
    offered
}

/// Runs `test` under each route, with a canvas bound. It must leave no GL error or object.
fn under_each(builder: Builder, test: impl Fn(&glow::Context, &Canvas<'_>, &mut Readback)) {
    let context = context();
    let gl = &shim::wrap(&context);
    let canvas = Canvas::new(gl, SIZE).unwrap();
    for route in routes(gl) {
        println!("under {route}");
        let mut readback = try_build(gl, builder.clone().route(route)).unwrap();
        canvas.bind();
        test(gl, &canvas, &mut readback);
        readback.destroy(gl);
        assert_no_gl_error(gl);
        assert_eq!(shim::real(|real| (real.buffers.len(), real.fences.len())), (0, 0));
    }
}

/// A canvas's worth of bytes that belong to `seed`.
fn noise(seed: u64) -> Vec<u8> {
    let mut bytes = vec![0; LEN];
    fastrand::Rng::with_seed(seed).fill(&mut bytes);
    bytes
}

/// Fills the canvas with [`noise`], and returns that.
fn paint(gl: &glow::Context, canvas: &Canvas<'_>, seed: u64) -> Vec<u8> {
    let (bytes, flat) = (noise(seed), glow::TEXTURE_2D);
    let pixels = glow::PixelUnpackData::Slice(Some(&bytes));
    // SAFETY: the context is current, and the bytes cover the texture.
    unsafe {
        gl.bind_texture(flat, Some(canvas.texture));
        gl.tex_sub_image_2d(flat, 0, 0, 0, SIZE[0], SIZE[1], RGBA, UNSIGNED_BYTE, pixels);
    }
    bytes
}

fn read(gl: &glow::Context, readback: &mut Readback, region: Region) -> Result<Vec<u8>, Error> {
    let ticket = readback.request_pixels(gl, region)?;
    readback.wait(gl, ticket, LONG).map(<[u8]>::to_vec)
}

/// Binds a new framebuffer with one renderbuffer, of `samples` samples if that is not 0.
fn bind_new(gl: &glow::Context, attachment: u32, internal: u32, samples: i32) {
    // SAFETY: the context is current, and has the format. The objects go with it.
    unsafe {
        let storage = gl.create_renderbuffer().ok();
        gl.bind_renderbuffer(glow::RENDERBUFFER, storage);
        match samples {
            0 => gl.renderbuffer_storage(glow::RENDERBUFFER, internal, SIZE[0], SIZE[1]),
            _ => gl.renderbuffer_storage_multisample(glow::RENDERBUFFER, samples, internal, 37, 21),
        }
        gl.bind_framebuffer(glow::FRAMEBUFFER, gl.create_framebuffer().ok());
        gl.framebuffer_renderbuffer(glow::FRAMEBUFFER, attachment, glow::RENDERBUFFER, storage);
    }
}

/// What a plain `read_pixels` gives, unless the driver refuses it.
fn plainly(
    gl: &glow::Context,
    [[x, y], [width, height]]: [[i32; 2]; 2],
    (format, data_type, size): (u32, u32, usize),
) -> Option<Vec<u8>> {
    let mut bytes = vec![0; (width * height) as usize * size];
    // SAFETY: the context is current, and `bytes` holds every pixel with no padding.
    unsafe {
        gl.flush();
        gl.pixel_store_i32(glow::PACK_ALIGNMENT, 1);
        let into = glow::PixelPackData::Slice(Some(&mut bytes));
        gl.read_pixels(x, y, width, height, format, data_type, into);
        gl.pixel_store_i32(glow::PACK_ALIGNMENT, 4);
        (gl.get_error() == glow::NO_ERROR).then_some(bytes)
    }
}

/// A buffer of the caller's.
struct Source<'a>(&'a glow::Context, glow::Buffer);

impl<'a> Source<'a> {
    /// It holds [`noise`], and is left on `ARRAY_BUFFER`.
    fn new(gl: &'a glow::Context, seed: u64) -> Self {
        // SAFETY: the context is current.
        unsafe {
            let buffer = gl.create_buffer().unwrap();
            gl.bind_buffer(glow::ARRAY_BUFFER, Some(buffer));
            gl.buffer_data_u8_slice(glow::ARRAY_BUFFER, &noise(seed), glow::STATIC_DRAW);
            Self(gl, buffer)
        }
    }

    fn request(&self, readback: &mut Readback, range: Range<usize>) -> Result<Ticket, Error> {
        // SAFETY: the buffer is the context's, and is not mapped.
        unsafe { readback.request_buffer(self.0, self.1, range) }
    }
}

impl Drop for Source<'_> {
    fn drop(&mut self) {
        // SAFETY: the context is current, and made the buffer.
        unsafe { self.0.delete_buffer(self.1) }
    }
}

fn reads_buffers(gl: &glow::Context) -> bool {
    since(gl, (2, 0), (3, 0))
}

#[track_caller]
fn assert_invalid<T: std::fmt::Debug>(result: Result<T, Error>, words: &str) {
    let is_named = matches!(&result, Err(Error::Invalid { reason, .. }) if reason.contains(words));
    assert!(is_named, "{result:?} should be invalid, and say {words:?}");
}
