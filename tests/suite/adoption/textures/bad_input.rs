//! What does not fit is refused with its numbers, and the texture is left alone.

use super::sheet::{RGBA, SIZE, Sheet};
use super::{any_stream, each_stream, stream, upload};
use crate::support::*;
use glow_stream::glow::HasContext;
use glow_stream::texture::{Region, TextureStream};
use glow_stream::{Error, Strategy, StreamBuffer, Target, glow};
use std::io::{ErrorKind, Write};

#[track_caller]
fn assert_invalid<T: std::fmt::Debug>(result: Result<T, Error>, words: &str) {
    let error = result.unwrap_err();
    assert!(matches!(error, Error::Invalid { .. }) && error.to_string().contains(words), "{error}");
}

#[test]
fn a_region_or_a_length_that_does_not_fit_is_an_error() {
    let context = context();
    let gl = context.gl();
    let (mut sheet, mut pixels) = (Sheet::new(gl, RGBA), any_stream(gl));
    let (whole, small) = (sheet.region(), sheet.region().rect([0, 0], [2, 3]));
    let other = |size, format, data_type| Region::new(sheet.texture, size, format, data_type);
    let (array, volume) =
        (whole.target(glow::TEXTURE_2D_ARRAY).depth(5), whole.target(glow::TEXTURE_3D).depth(5));
    let blocks = |format| Region::compressed(sheet.texture, SIZE, format);
    let dxt1 = blocks(glow::COMPRESSED_RGB_S3TC_DXT1_EXT);
    let cases = [
        (whole.rect([36, 0], [2, 1]), 8, "2x1 pixels at (36, 0) do not fit level 0"),
        (whole.rect([0, 20], [1, 2]), 8, "which is 37x21"),
        (whole.rect([-1, 0], [1, 1]), 4, "at (-1, 0)"),
        (whole.rect([5, 5], [-1, 1]), 4, "-1x1 pixels"),
        (whole.rect([i32::MAX, 0], [i32::MAX, 1]), 4, "do not fit"),
        (whole.rect([i32::MIN, 0], [1, 1]), 4, "do not fit"),
        (whole.level(1).rect([0, 0], [19, 1]), 76, "which is 18x10"),
        (whole.level(6), 4, "37x21 pixels has no level 6"),
        (whole.level(-1), 4, "no level -1"),
        (whole.level(64), 4, "no level 64"),
        (whole.target(glow::TEXTURE_3D), 4, "0x806f is not TEXTURE_2D"),
        (whole.depth(2), 4, "target 0x0de1 has no depth"),
        (whole.layers(0, 1), 4, "target 0x0de1 has no layers"),
        (array.layers(4, 2), 4, "37x21x2 pixels at (0, 0, 4) do not fit level 0"),
        (array.layers(-1, 1).level(2), 4, "which is 9x5x5"),
        (array.depth(0), 4, "37x21x0 pixels has no level 0"),
        (array.depth(64).level(6), 4, "has no level 6"),
        (volume.depth(64).level(6).layers(1, 1), 4, "which is 1x1x1"),
        (volume.layers(0, 3).level(1), 4, "which is 18x10x2"),
        (array.stride(usize::MAX / 30), 4, "overflows"),
        (blocks(glow::RGBA8), 4, "0x8058 is not a compressed format"),
        (dxt1.rect([2, 0], [4, 4]), 8, "4x4 pixels at (2, 0) cut through the 4x4 blocks"),
        (dxt1.rect([32, 16], [5, 3]), 16, "cut through"),
        (dxt1.flip_rows(), 480, "cannot have its rows flipped"),
        (dxt1.target(glow::TEXTURE_3D).depth(1), 480, "is not one for target 0x806f"),
        (small, 23, "got 23 bytes, and 2x3 pixels of 4 bytes, in rows 8 bytes apart, take 24"),
        (small, 25, "got 25 bytes"),
        (small.stride(10), 27, "take 28"),
        (small.stride(7), 24, "the stride is 7 bytes, and a row of 2 pixels takes 8"),
        (small.stride(usize::MAX), 24, "overflows"),
        (other([0, 4], glow::RGBA, glow::UNSIGNED_BYTE), 0, "0x4 pixels has no level 0"),
        (other(SIZE, glow::RGBA8, glow::UNSIGNED_BYTE), 4, "not an internal format"),
        (other(SIZE, glow::RGBA, glow::UNSIGNED_SHORT_5_6_5), 4, "data type 0x8363"),
    ];
    for (region, len, words) in cases {
        assert_invalid(upload(gl, &mut pixels, region, &vec![255; len]), words);
    }
    for size in [[0, 3], [3, 0]] {
        upload(gl, &mut pixels, whole.rect([34, 18], size), &[]).unwrap();
        upload(gl, &mut pixels, whole.rect([34, 18], size).stride(16), &[9; 64]).unwrap();
    }
    assert!(pixels.stream().is_none_or(|stream| stream.stats().total.bytes == 0));
    sheet.assert_right(&pixels);
    pixels.destroy(gl);
}

#[test]
fn a_writer_that_is_short_overfull_or_dropped_changes_nothing() {
    let context = context();
    let gl = context.gl();
    let mut sheet = Sheet::new(gl, RGBA);
    each_stream(gl, |pixels| {
        let region = sheet.region().rect([0, 0], [2, 2]);
        for ending in 0..4 {
            // SAFETY: the sheet's texture is this context's, and outlives the writer.
            let mut writer = unsafe { pixels.reserve(gl, region) }.unwrap();
            writer.extend_from_slice(&[[255u8; 4]; 3]);
            match ending {
                0 => assert_invalid(writer.commit(), "got 12 bytes"),
                1 => assert_eq!(
                    panic_message(|| writer.extend_from_slice(&[0u8; 5])),
                    "cannot write 5 more bytes: 12 of the region's 16 are written"
                ),
                2 => {
                    assert_eq!(writer.write_all(&[0; 5]).unwrap_err().kind(), ErrorKind::WriteZero)
                }
                _ => writer.extend_from_slice(&[u32::MAX]),
            }
        }
        sheet.assert_right(pixels);
    });
}

#[test]
fn the_streams_own_errors_come_through() {
    let context = context();
    let gl = context.gl();
    // SAFETY: the context is current.
    let wrong =
        unsafe { TextureStream::builder().stream(StreamBuffer::builder(Target::Index)).build(gl) };
    assert_invalid(wrong, "given settings for index data");

    let sheet = Sheet::new(gl, RGBA);
    let (region, bytes) = (sheet.region().rect([0, 0], [4, 4]), [0; 64]);
    let mut pixels = stream(gl, forced(Target::PixelUnpack, Strategy::SubData).max_capacity(63));
    assert_eq!(upload(gl, &mut pixels, region, &bytes), Ok(()), "more than the stream holds");
    pixels.destroy(gl);
    pixels.destroy(gl);
    assert_eq!(upload(gl, &mut pixels, region, &bytes), Err(Error::Destroyed));
    assert_eq!(pixels.end_frame(gl), Err(Error::Destroyed));
}

#[test]
fn a_texture_that_is_no_longer_as_its_region_says_is_an_error_and_harms_no_other() {
    let context = context();
    let gl = context.gl();
    let mut sheet = Sheet::new(gl, RGBA);
    each_stream(gl, |pixels| {
        let (flat, format, kind) = (glow::TEXTURE_2D, glow::RGBA, glow::UNSIGNED_BYTE);
        // SAFETY: the context is current, and storage is made with no pixels.
        unsafe {
            let specify = |texture, side| {
                gl.bind_texture(flat, Some(texture));
                let none = glow::PixelUnpackData::Slice(None);
                gl.tex_image_2d(flat, 0, format as i32, side, side, 0, format, kind, none);
                gl.bind_texture(flat, Some(sheet.texture));
            };
            let texture = gl.create_texture().unwrap();
            let region = Region::new(texture, [4; 2], format, kind);
            specify(texture, 4);
            upload(gl, pixels, region, &[9; 64]).unwrap();
            if since(gl, (2, 0), (3, 1)) && !cfg!(feature = "glow-016") {
                specify(texture, 2);
                assert_invalid(upload(gl, pixels, region, &[9; 64]), "which is 2x2");
            }
            specify(texture, 4);
            upload(gl, pixels, region, &[9; 64]).unwrap();
            gl.delete_texture(texture);
            gl.bind_texture(flat, Some(sheet.texture));
            assert_invalid(upload(gl, pixels, region, &[9; 64]), "is deleted");

            let cube = gl.create_texture().unwrap();
            gl.bind_texture(glow::TEXTURE_CUBE_MAP, Some(cube));
            let region = Region::new(cube, [4; 2], format, kind);
            assert_invalid(upload(gl, pixels, region, &[9; 64]), "not one for target 0x0de1");
            assert_eq!(gl.get_error(), glow::INVALID_OPERATION);
        }
        sheet.assert_right(pixels);
    });
}
