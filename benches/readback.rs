//! Capturing 1280×720: a `Readback` against a plain `read_pixels`, behind a draw of about 10 ms.
//!
//! `request` is the calling thread's time in the one call. `frame` is a whole frame of a program that
//! captures every frame: the draw, the capture, and a pass over the pixels as an encoder would make.

use common::{Contender, contender, finish, race, timed};
use glow_stream::glow::{self, HasContext, PixelPackData, RGBA, UNSIGNED_BYTE};
use glow_stream::readback::{Readback, Region, Route};
use glow_stream::{Attribute, StreamBuffer, Target, VertexArray};
use std::collections::VecDeque;
use std::hint::black_box;
use std::time::Duration;
use support::canvas::Canvas;
use support::glsl::{self, shader};

const SIZE: [i32; 2] = [1280, 720];
const WHOLE: Region = Region::new(SIZE, RGBA, UNSIGNED_BYTE);
const DRAW: Duration = Duration::from_millis(10);
const FRAMES: usize = 6;
/// The captures that are left on their way when a frame ends.
const IN_FLIGHT: usize = 2;
const LONG: Duration = Duration::from_secs(60);

fn main() {
    common::main(|criterion, screen| {
        let gl = screen.gl();
        let _canvas = Canvas::new(gl, SIZE).unwrap();
        let draw = &slow_draw(gl);
        race(criterion, "readback/request", (1, "request"), || {
            let mut pixels = frame_of_pixels();
            let plain = contender("read_pixels", move || {
                draw();
                timed(|| read_pixels(gl, &mut pixels))
            });
            [plain].into_iter().chain(readbacks(gl).map(|way| request(gl, draw, way))).collect()
        });
        race(criterion, "readback/frame", (FRAMES, "frame"), || {
            let mut pixels = frame_of_pixels();
            let plain = contender("read_pixels", move || {
                timed(|| {
                    for _ in 0..FRAMES {
                        draw();
                        read_pixels(gl, &mut pixels);
                        encode(&pixels);
                    }
                })
            });
            let ours = readbacks(gl).map(|way| capture(gl, draw, way));
            [plain].into_iter().chain(by_hand(gl, draw)).chain(ours).collect()
        });
    });
}

/// The default, and one for each route that the context has.
fn readbacks(gl: &glow::Context) -> impl Iterator<Item = (String, Readback)> {
    let forced = Route::ALL.iter().map(|&way| (way.name(), Readback::builder().route(way)));
    [("Readback::new", Readback::builder())].into_iter().chain(forced).filter_map(
        |(name, builder)| {
            // SAFETY: the screen's context is current throughout.
            Some((name.to_owned(), unsafe { builder.build(gl) }.ok()?))
        },
    )
}

/// The usual recipe: a few pack buffers in turn, each mapped when its frame is old enough.
fn by_hand<'a>(gl: &'a glow::Context, draw: &'a impl Fn()) -> Option<Contender<'a>> {
    let (pack, len, turns) = (glow::PIXEL_PACK_BUFFER, SIZE[0] * SIZE[1] * 4, IN_FLIGHT + 1);
    // SAFETY: the context is current and maps buffers, and each mapping is read before its unmap.
    (gl.version().major >= 3).then(|| unsafe {
        let new_buffer = |_| {
            let buffer = gl.create_buffer().ok();
            gl.bind_buffer(pack, buffer);
            gl.buffer_data_size(pack, len, glow::STREAM_READ);
            gl.bind_buffer(pack, None);
            buffer
        };
        let buffers: Vec<_> = (0..turns).map(new_buffer).collect();
        let frames = move || {
            for frame in 0..FRAMES + IN_FLIGHT {
                if frame < FRAMES {
                    draw();
                    gl.bind_buffer(pack, buffers[frame % turns]);
                    let into = PixelPackData::BufferOffset(0);
                    gl.read_pixels(0, 0, SIZE[0], SIZE[1], RGBA, UNSIGNED_BYTE, into);
                    gl.flush();
                }
                if let Some(old) = frame.checked_sub(IN_FLIGHT) {
                    gl.bind_buffer(pack, buffers[old % turns]);
                    let start = gl.map_buffer_range(pack, 0, len, glow::MAP_READ_BIT);
                    assert!(!start.is_null());
                    encode(std::slice::from_raw_parts(start, len as usize));
                    gl.unmap_buffer(pack);
                }
            }
            gl.bind_buffer(pack, None);
        };
        contender("pack buffers by hand", move || timed(&frames))
    })
}

fn request<'a>(
    gl: &'a glow::Context,
    draw: &'a impl Fn(),
    (name, mut readback): (String, Readback),
) -> Contender<'a> {
    contender(name, move || {
        draw();
        let mut ticket = None;
        let time = timed(|| ticket = readback.request_pixels(gl, WHOLE).ok());
        readback.wait(gl, ticket.unwrap(), LONG).unwrap();
        time
    })
}

fn capture<'a>(
    gl: &'a glow::Context,
    draw: &'a impl Fn(),
    (name, mut readback): (String, Readback),
) -> Contender<'a> {
    let mut tickets = VecDeque::new();
    contender(name, move || {
        timed(|| {
            for frame in 1..=FRAMES {
                draw();
                tickets.push_back(readback.request_pixels(gl, WHOLE).unwrap());
                let kept = if frame == FRAMES { 0 } else { IN_FLIGHT };
                while let Some(&ticket) = tickets.front() {
                    let pixels = match tickets.len() > kept {
                        true => readback.wait(gl, ticket, LONG).map(Some),
                        false => readback.poll(gl, ticket),
                    };
                    let Some(pixels) = pixels.unwrap() else { break };
                    encode(pixels);
                    tickets.pop_front();
                }
            }
        })
    })
}

fn frame_of_pixels() -> Vec<u8> {
    vec![0; (SIZE[0] * SIZE[1] * 4) as usize]
}

fn read_pixels(gl: &glow::Context, into: &mut [u8]) {
    let into = PixelPackData::Slice(Some(into));
    // SAFETY: the context is current, and `into` holds the whole canvas.
    unsafe { gl.read_pixels(0, 0, SIZE[0], SIZE[1], RGBA, UNSIGNED_BYTE, into) }
}

/// Reads every byte, so that memory which is slow to read counts against its route.
fn encode(pixels: &[u8]) {
    black_box(pixels.iter().fold(0, |sum, &byte| sum ^ byte));
}

/// A function that clears the canvas, and shades as many of its pixels as take [`DRAW`].
fn slow_draw(gl: &glow::Context) -> impl Fn() {
    let stages = glsl::stages(shader!("benches/position.vert"), shader!("tests/slow.frag"));
    // SAFETY: the context is current. The stream's frame never ends, so its slice stays good.
    unsafe {
        gl.use_program(Some(glsl::program(gl, &stages, &["position"]).unwrap()));
        let mut stream = StreamBuffer::new(gl, Target::Vertex).unwrap();
        let mut layout = VertexArray::new(gl, &[Attribute::new(0, 2, glow::FLOAT, 0)]).unwrap();
        layout.bind(gl);
        layout.set_vertices(gl, stream.push(gl, &[[-1f32, -1.], [3., -1.], [-1., 3.]]).unwrap());
        std::mem::forget((stream, layout));
    }
    // SAFETY: the context is current, and the attribute points at a triangle.
    let draw = move |mut pixels: f64| unsafe {
        gl.clear(glow::COLOR_BUFFER_BIT);
        while pixels >= 1.0 {
            let share = (pixels / f64::from(SIZE[0] * SIZE[1])).min(1.0).sqrt();
            let [width, height] = SIZE.map(|side| (f64::from(side) * share).ceil() as i32);
            gl.viewport(0, 0, width, height);
            gl.draw_arrays(glow::TRIANGLES, 0, 3);
            pixels -= f64::from(width * height);
        }
    };
    let time = |pixels| {
        let once = || {
            draw(pixels);
            finish(gl);
        };
        (0..3).map(|_| timed(once)).min().unwrap().as_secs_f64()
    };
    // Some drivers take the whole time to clear, and some draw nothing.
    let next =
        |pixels: f64| (pixels * (DRAW.as_secs_f64() / time(pixels)).min(8.0)).clamp(64.0, 1e9);
    let pixels = (0..8).fold(1000.0, |pixels, _| next(pixels));
    println!("= the draw takes {:.1} ms", time(pixels) * 1e3);
    move || draw(pixels)
}
