//! 1080p YUV frames into three textures: a texture stream against plain `tex_sub_image_2d`.
//!
//! Every frame is decoded, uploaded and drawn, with two in flight as behind a swap. `submit` is the
//! time to decode and upload. `frame` is everything, the draw and the waits included.

use common::{Contender, contender, finish, race, timed};
use glow_stream::glow::{self, HasContext, PIXEL_UNPACK_BUFFER, PixelUnpackData};
use glow_stream::texture::{Builder, Route, TextureStream};
use std::time::Duration;
use support::video::{Clip, Player};
use support::{SIZE, Screen};

const FRAMES: usize = 4;

#[derive(Clone, Copy, PartialEq)]
enum Way {
    /// Decodes into memory of its own, and passes that to GL.
    Direct,
    /// The same, through a pixel buffer that `buffer_data` fills for each plane.
    PixelBuffer,
    /// The same, through `TextureStream::upload`.
    Upload(Option<Route>),
    /// Decodes into `TextureStream::reserve`.
    InPlace(Option<Route>),
}

fn main() {
    common::main(|criterion, screen| {
        let clip = Clip::new([1920, 1080]);
        for measure in ["submit", "frame"] {
            race(criterion, &format!("video/{measure}"), (FRAMES, "frame"), || {
                let ways =
                    [None, Some(Route::PixelBuffer)].map(|by| [Way::Upload(by), Way::InPlace(by)]);
                [Way::Direct, Way::PixelBuffer]
                    .into_iter()
                    .chain(ways.concat())
                    .filter_map(|way| play(screen, &clip, way, measure == "frame"))
                    .collect()
            });
        }
    });
}

/// `None` if the context lacks this way.
fn play<'a>(screen: &'a Screen, clip: &'a Clip, way: Way, whole: bool) -> Option<Contender<'a>> {
    let gl = screen.gl();
    let route = match way {
        Way::Upload(route) | Way::InPlace(route) => route,
        Way::Direct => Some(Route::Client),
        // It fails to build where there are none.
        Way::PixelBuffer => Some(Route::PixelBuffer),
    };
    // SAFETY: the screen's context is current throughout.
    let (mut player, mut pixels, buffer) = unsafe {
        let player = Player::new(gl, clip.sizes).unwrap();
        let builder = route.into_iter().fold(TextureStream::builder(), Builder::route);
        (player, builder.build(gl).ok()?, gl.create_buffer().unwrap())
    };
    let by = route.map_or("default", Route::name);
    let name = match way {
        Way::Direct => "tex_sub_image_2d".to_owned(),
        Way::PixelBuffer => "buffer_data pixel buffer".to_owned(),
        Way::Upload(_) => format!("upload, {by}"),
        Way::InPlace(_) => format!("in place, {by}"),
    };
    let mut decoded = Vec::new();
    let mut upload = move |player: &Player, time: f32| {
        for plane in 0..3 {
            let (rows, region) = (clip.decode(plane, time), player.plane(plane));
            if let Way::InPlace(_) = way {
                // SAFETY: the player's textures are this context's, and outlive the writer.
                let mut writer = unsafe { pixels.reserve(gl, region) }.unwrap();
                rows.for_each(|row| writer.extend_from_slice(row));
                writer.commit().unwrap();
                continue;
            }
            decoded.clear();
            rows.for_each(|row| decoded.extend_from_slice(row));
            let [width, height] = clip.sizes[plane].map(|side| side as i32);
            let (flat, format, bytes) = (glow::TEXTURE_2D, player.format, glow::UNSIGNED_BYTE);
            // SAFETY: the context is current and made these objects, and `decoded` is the whole
            // plane, in rows that are multiples of 4 bytes.
            unsafe {
                let send = |source| {
                    gl.bind_texture(flat, Some(player.textures[plane]));
                    gl.tex_sub_image_2d(flat, 0, 0, 0, width, height, format, bytes, source);
                };
                match way {
                    Way::Direct => send(PixelUnpackData::Slice(Some(&decoded))),
                    Way::PixelBuffer => {
                        gl.bind_buffer(PIXEL_UNPACK_BUFFER, Some(buffer));
                        gl.buffer_data_u8_slice(PIXEL_UNPACK_BUFFER, &decoded, glow::STREAM_DRAW);
                        send(PixelUnpackData::BufferOffset(0));
                        gl.bind_buffer(PIXEL_UNPACK_BUFFER, None);
                    }
                    _ => pixels.upload(gl, region, &decoded).unwrap(),
                }
            }
        }
        pixels.end_frame(gl).unwrap();
    };
    let mut frames = screen.frames(true).unwrap();
    Some(contender(name, move || {
        let mut submit = Duration::ZERO;
        let all = timed(|| {
            for _ in 0..FRAMES {
                let frame = frames.begin().unwrap().expect("no window can be closed");
                submit += timed(|| upload(&player, frame.time));
                player.draw(gl, SIZE).unwrap();
                frames.present().unwrap();
            }
            finish(gl);
        });
        if whole { all } else { submit }
    }))
}
