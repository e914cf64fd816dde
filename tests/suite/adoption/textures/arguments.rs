//! Drivers that get one argument of an upload wrong. Each upload gives right pixels or an error.

use super::{noise, upload};
use crate::support::faults::rewrite;
use crate::support::shim::{Call, Fault};
use crate::support::*;
use glow_stream::Error;
use glow_stream::glow::{self, *};
use glow_stream::texture::{Region, Route, TextureStream};

/// A target, a level and its side, a format, a data type, and the bytes of a pixel.
#[derive(Clone, Copy, Debug)]
struct Case(u32, i32, i32, u32, u32, usize);

const LAYERS: i32 = 3;

impl Case {
    fn is_layered(self) -> bool {
        self.0 == TEXTURE_2D_ARRAY
    }

    /// The origin and size of what is uploaded: an odd part, and the last two of any layers.
    fn part(self) -> [[i32; 3]; 2] {
        let deep = i32::from(self.is_layered());
        [[3, 1, deep], [self.2 - 5, self.2 - 2, 1 + deep]]
    }

    /// A new texture of zeros, which is left bound, and the region of its [`part`](Self::part).
    fn texture(self, gl: &glow::Context) -> (glow::Texture, Region) {
        let Self(target, level, side, format, kind, _) = self;
        let is_cube = target == TEXTURE_CUBE_MAP_NEGATIVE_Y;
        let faces = TEXTURE_CUBE_MAP_POSITIVE_X..=TEXTURE_CUBE_MAP_NEGATIVE_Z;
        let internal = if gl.version().is_embedded { format } else { RGBA8 } as i32;
        let zeros = vec![0; (4 * LAYERS * (side << level).pow(2)) as usize];
        let zeros = || PixelUnpackData::Slice(Some(&zeros));
        // SAFETY: the context is current, and the zeros are enough for any level.
        let texture = unsafe {
            let texture = gl.create_texture().unwrap();
            let binding = if is_cube { TEXTURE_CUBE_MAP } else { target };
            gl.bind_texture(binding, Some(texture));
            (level > 0).then(|| gl.tex_parameter_i32(binding, TEXTURE_MAX_LEVEL, level));
            for to in if is_cube { faces } else { target..=target } {
                for (at, s) in (0..=level).map(|at| (at, side << (level - at))) {
                    match self.is_layered() {
                        true => gl.tex_image_3d(
                            to,
                            at,
                            internal,
                            s,
                            s,
                            LAYERS,
                            0,
                            format,
                            kind,
                            zeros(),
                        ),
                        false => gl.tex_image_2d(to, at, internal, s, s, 0, format, kind, zeros()),
                    }
                }
            }
            texture
        };
        let [[x, y, z], [width, height, layers]] = self.part();
        let region = Region::new(texture, [side << level; 2], format, kind).target(target);
        let region = region.level(level).rect([x, y], [width, height]);
        (texture, if self.is_layered() { region.depth(LAYERS).layers(z, layers) } else { region })
    }

    /// What the level holds. It deletes the texture.
    fn look(self, gl: &glow::Context, texture: glow::Texture) -> Vec<u8> {
        let Self(target, level, side, ..) = self;
        let (len, layers) = (4 * (side * side) as usize, if self.is_layered() { 3 } else { 1 });
        let (mut bytes, color) = (vec![0; len * layers], COLOR_ATTACHMENT0);
        // SAFETY: the context is current, a framebuffer is bound, and each chunk holds a layer.
        unsafe {
            for (z, layer) in (0..).zip(bytes.chunks_mut(len)) {
                match self.is_layered() {
                    true => {
                        gl.framebuffer_texture_layer(FRAMEBUFFER, color, Some(texture), level, z)
                    }
                    false => {
                        gl.framebuffer_texture_2d(FRAMEBUFFER, color, target, Some(texture), level)
                    }
                }
                gl.read_pixels(
                    0,
                    0,
                    side,
                    side,
                    RGBA,
                    UNSIGNED_BYTE,
                    PixelPackData::Slice(Some(layer)),
                );
            }
            gl.delete_texture(texture);
        }
        bytes
    }

    /// Random rows for the part, and what a plain upload of them gives.
    fn plainly(self, gl: &glow::Context) -> Upload {
        let (Self(target, level, _, format, kind, size), [[x, y, z], [w, h, d]]) =
            (self, self.part());
        let rows = noise(&mut fastrand::Rng::with_seed(1), (w * h * d) as usize * size);
        let (texture, from) = (self.texture(gl).0, PixelUnpackData::Slice(Some(&rows)));
        // SAFETY: the context is current, and the rows fill the part.
        unsafe {
            gl.pixel_store_i32(UNPACK_ALIGNMENT, 1);
            match self.is_layered() {
                true => gl.tex_sub_image_3d(target, level, x, y, z, w, h, d, format, kind, from),
                false => gl.tex_sub_image_2d(target, level, x, y, w, h, format, kind, from),
            }
            gl.pixel_store_i32(UNPACK_ALIGNMENT, 4);
        }
        let picture = self.look(gl, texture);
        (rows, picture)
    }

    /// Sends `rows` as they are, or padded to 256 bytes in a lease.
    fn send(
        self,
        gl: &glow::Context,
        pixels: &mut TextureStream,
        region: Region,
        rows: &[u8],
        leased: bool,
    ) -> Result<(), Error> {
        if !leased {
            return upload(gl, pixels, region, rows);
        }
        let row = self.part()[1][0] as usize * self.5;
        let stride = row.next_multiple_of(256);
        // SAFETY: the only writes are here, and the region's texture is this context's.
        unsafe {
            let mut lease = pixels.lease(gl, rows.len() / row * stride)?;
            for bytes in rows.chunks(row) {
                lease.extend_from_slice(bytes);
                lease.extend_from_slice(&[7; 256][..stride - row]);
            }
            pixels.commit(gl, region.stride(stride), &mut lease)
        }
    }
}

/// Some rows, and the picture that they give.
type Upload = (Vec<u8>, Vec<u8>);

fn cases(gl: &glow::Context) -> Vec<(Case, Upload)> {
    let mut cases = vec![
        Case(TEXTURE_2D, 0, 32, RGBA, UNSIGNED_BYTE, 4),
        Case(TEXTURE_2D, 0, 600, RGBA, UNSIGNED_BYTE, 4),
        Case(TEXTURE_2D, 0, 32, RGB, UNSIGNED_BYTE, 3),
        Case(TEXTURE_2D, 0, 32, RGBA, UNSIGNED_SHORT_4_4_4_4, 2),
        Case(TEXTURE_CUBE_MAP_NEGATIVE_Y, 0, 32, RGBA, UNSIGNED_BYTE, 4),
    ];
    if since(gl, (3, 0), (3, 0)) {
        cases.push(Case(TEXTURE_2D_ARRAY, 1, 16, RGBA, UNSIGNED_BYTE, 4));
    }
    if !gl.version().is_embedded {
        cases.push(Case(TEXTURE_2D, 1, 16, BGRA, UNSIGNED_BYTE, 4));
    }
    // SAFETY: the context is current.
    unsafe { gl.bind_framebuffer(FRAMEBUFFER, gl.create_framebuffer().ok()) };
    cases.into_iter().map(|case| (case, case.plainly(gl))).collect()
}

fn default(gl: &glow::Context) -> Result<TextureStream, Error> {
    // SAFETY: a test's context is current on its thread, and outlives its streams.
    unsafe { TextureStream::new(gl) }
}

/// It gets `[level, x, y, z, width, height, depth]`, `[target, format, type]`, and any offset.
type Change = fn(&mut [i32; 7], &mut [u32; 3], &mut usize);

/// Spoils uploads from client memory and from buffers, as `sources` says.
fn spoil(sources: [bool; 2], change: Change) -> Fault {
    rewrite(move |real, call| {
        let is_buffered = real.bound(PIXEL_UNPACK_BUFFER) != 0;
        let (mut n, mut names, data) = match call {
            _ if !sources[usize::from(is_buffered)] => return call,
            Call::TexSubImage2D { target, level, x, y, width, height, format, kind, data } => {
                ([level, x, y, 0, width, height, 0], [target, format, kind], data)
            }
            Call::TexSubImage3D {
                target,
                level,
                x,
                y,
                z,
                width,
                height,
                depth,
                format,
                kind,
                data,
            } => ([level, x, y, z, width, height, depth], [target, format, kind], data),
            _ => return call,
        };
        let mut offset = data;
        change(&mut n, &mut names, &mut offset);
        let ([level, x, y, z, width, height, depth], [target, format, kind]) = (n, names);
        let data = if is_buffered { offset } else { data };
        match depth {
            0 => Call::TexSubImage2D { target, level, x, y, width, height, format, kind, data },
            _ => Call::TexSubImage3D {
                target,
                level,
                x,
                y,
                z,
                width,
                height,
                depth,
                format,
                kind,
                data,
            },
        }
    })
}

fn ignore(setting: u32, value: i32) -> Fault {
    rewrite(move |_, call| match call {
        Call::PixelStorei { name, .. } if name == setting => Call::PixelStorei { name, value },
        _ => call,
    })
}

fn swap(value: &mut u32, from: u32, to: u32) {
    *value = if *value == from { to } else { *value };
}

#[test]
fn a_fault_in_any_argument_of_an_upload_gives_right_pixels_or_an_error() {
    let context = context();
    let (plain, cases) = (context.gl(), cases(context.gl()));
    let changes: [(&str, Change); 13] = [
        ("the level is 0", |n, _, _| n[0] = 0),
        ("x is even", |n, _, _| n[1] &= !1),
        ("y is 0", |n, _, _| n[2] = 0),
        ("z is 0", |n, _, _| n[3] = 0),
        ("the width is even", |n, _, _| n[4] &= !1),
        ("the height is at most 512", |n, _, _| n[5] = n[5].min(512)),
        ("the depth is 1", |n, _, _| n[6] = n[6].min(1)),
        ("large ones shift", |n, _, _| n[1] -= i32::from(n[4] * n[5] > 300_000)),
        ("faces swap", |_, e, _| {
            swap(&mut e[0], TEXTURE_CUBE_MAP_NEGATIVE_Y, TEXTURE_CUBE_MAP_POSITIVE_Y)
        }),
        ("BGRA is RGBA", |_, e, _| swap(&mut e[1], BGRA, RGBA)),
        ("4444 is 5551", |_, e, _| swap(&mut e[2], UNSIGNED_SHORT_4_4_4_4, UNSIGNED_SHORT_5_5_5_1)),
        ("the offset has 16 bits", |_, _, offset| *offset &= 0xffff),
        ("the offset is aligned", |_, _, offset| *offset &= !15),
    ];
    let mut faults = vec![
        ("no row length", [false, true], ignore(UNPACK_ROW_LENGTH, 0)),
        ("rows are aligned", [true; 2], ignore(UNPACK_ALIGNMENT, 4)),
    ];
    for sources in [[true, false], [false, true]] {
        faults.extend(changes.map(|(name, change)| (name, sources, spoil(sources, change))));
    }
    for (name, sources, fault) in faults {
        let gl = &shim::wrap_with(&context, fault, &[]);
        let mut built = default(gl);
        let has_stream = built.as_ref().is_ok_and(|pixels| pixels.stream().is_some());
        for ((case, (rows, wanted)), leased) in
            cases.iter().flat_map(|it| [(it, false), (it, true)])
        {
            let (texture, region) = case.texture(plain);
            let pixels = built.as_mut().map_err(|error| error.clone());
            let sent = pixels.and_then(|pixels| case.send(gl, pixels, region, rows, leased));
            let got = case.look(plain, texture);
            match sent {
                Ok(()) => assert!(got == *wanted, "{name} in {sources:?}: {case:?}"),
                Err(error) => {
                    // A mapped lease has only the one way.
                    let has_a_way = (!sources[0] && !leased) || (!sources[1] && has_stream);
                    assert!(
                        !has_a_way && error.to_string().contains("self-test"),
                        "{name}: {error}"
                    );
                    assert!(got.chunks(4).all(|pixel| pixel[..3] == [0; 3]), "{name}: {case:?}");
                }
            }
        }
        built.iter_mut().for_each(|pixels| pixels.destroy(gl));
        assert_no_gl_error(gl);
    }
}

#[test]
fn no_kind_of_upload_fails_its_trial_on_a_sound_driver() {
    let context = context();
    let (gl, cases) = (context.gl(), cases(context.gl()));
    let mut pixels = default(gl).unwrap();
    for ((case, (rows, wanted)), leased) in cases.iter().flat_map(|it| [(it, false), (it, true)]) {
        let (texture, region) = case.texture(gl);
        case.send(gl, &mut pixels, region, rows, leased).unwrap();
        assert!(case.look(gl, texture) == *wanted, "{case:?}");
    }
    let texture = cases[0].0.texture(gl).0;
    let flat = |(format, data_type)| Region::new(texture, [8; 2], format, data_type);
    let plain = flat((RGBA, UNSIGNED_BYTE));
    let deep = [TEXTURE_3D, TEXTURE_CUBE_MAP_ARRAY].map(|target| plain.target(target).depth(6));
    let regions = every_format_and_type().map(flat).chain(deep).chain(deep.map(|it| it.level(1)));
    // Flipped rows go from client memory.
    for region in regions.flat_map(|region| [region, region.flip_rows()]) {
        // SAFETY: the texture is this context's, and the writer is dropped.
        let error = unsafe { pixels.reserve(gl, region) }.err();
        assert!(!matches!(error, Some(Error::Driver { .. })), "{error:?}");
    }
    let verdicts = verdicts(gl);
    assert!(!verdicts.contains("failed"), "{verdicts}");
    let passed = verdicts.matches("passed (2 of 2 uploads").count();
    if can_self_test(gl) {
        assert!(passed >= if gl.version().is_embedded { 5 } else { 60 }, "{passed}");
    }
    pixels.destroy(gl);
    assert_no_gl_error(gl);
}

/// PowerVR gets padded rows wrong in client memory, and iOS reads past the last. Apple's GL can hang
/// on 120 KiB or more.
#[test]
fn client_memory_has_no_row_length_and_on_apples_gl_goes_in_bands() {
    let context = context();
    let (plain, cases) = (context.gl(), cases(context.gl()));
    let strings = &[(VENDOR, c"Apple"), (RENDERER, c"Apple M1"), (VERSION, c"3.3 Metal")];
    let strings: &[_] = if since(plain, (3, 3), (9, 9)) { strings } else { &strings[..2] };
    let (mut disguise, mut row_length) = (disguise::with_strings(strings), 0);
    let is_apple = !untested(plain).version().contains("ANGLE");
    let fault = Box::new(move |real: &mut shim::Real, call| {
        match call {
            Call::PixelStorei { name: UNPACK_ROW_LENGTH, value } => row_length = value,
            Call::TexSubImage2D { width, height, .. } if real.bound(PIXEL_UNPACK_BUFFER) == 0 => {
                let is_harmful = row_length != 0 || (is_apple && 4 * width * height >= 120 << 10);
                real.violations.extend(is_harmful.then(|| format!("{call:?}")));
            }
            _ => {}
        }
        disguise(real, call)
    });
    let gl = &shim::wrap_with(&context, fault, &[]);
    // SAFETY: the context is current, and outlives the stream.
    let mut pixels = unsafe { TextureStream::builder().route(Route::Client).build(gl) }.unwrap();
    for ((case, (rows, wanted)), leased) in cases.iter().flat_map(|it| [(it, false), (it, true)]) {
        let (texture, region) = case.texture(plain);
        case.send(gl, &mut pixels, region, rows, leased).unwrap();
        assert!(case.look(plain, texture) == *wanted, "{case:?}");
    }
    assert_eq!(shim::real(|real| real.violations.clone()), [""; 0]);
    pixels.destroy(gl);
}
