//! Compressed blocks arrive as they would by one plain call for the whole texture.

use super::sheet::{SIZE, set_nearest};
use super::{any_stream, deliver, each_route, noise, odd_settings, upload};
use crate::adoption::meshes::kept;
use crate::support::canvas::Canvas;
use crate::support::glsl::{self, shader};
use crate::support::*;
use glow_stream::glow::{self, HasContext, TEXTURE_2D, TEXTURE_2D_ARRAY, TEXTURE_3D};
use glow_stream::texture::Region;
use glow_stream::{Attribute, Error, Target, VertexArray};

const ASTC_8X5: u32 = 0x93b5;

/// A texture of `blocks`. GL refuses them if their length is wrong.
fn texture(
    gl: &glow::Context,
    (target, format): (u32, u32),
    depth: i32,
    blocks: &[u8],
) -> glow::Texture {
    let ([width, height], format, len) = (SIZE, format as i32, blocks.len() as i32);
    // SAFETY: the context is current, and GL reads no more than `len` bytes.
    unsafe {
        let texture = gl.create_texture().unwrap();
        gl.bind_texture(target, Some(texture));
        set_nearest(gl, target);
        if target == TEXTURE_2D {
            gl.compressed_tex_image_2d(target, 0, format, width, height, 0, len, blocks);
        } else {
            gl.compressed_tex_image_3d(target, 0, format, width, height, depth, 0, len, blocks);
        }
        texture
    }
}

#[test]
fn the_driver_agrees_on_the_size_of_every_format() {
    let context = context();
    let gl = context.gl();
    let (mut pixels, mut known, mut present) = (any_stream(gl), 0, 0);
    let any = Canvas::new(gl, [1, 1]).unwrap();
    for format in 0x8000..0x9400 {
        // SAFETY: the texture is this context's, and the writer is dropped.
        let len = unsafe { pixels.reserve(gl, Region::compressed(any.texture, SIZE, format)) };
        match len.map(|writer| writer.remaining()) {
            Err(Error::Invalid { .. }) => continue,
            Err(error) => assert!(error.to_string().contains("needs one of"), "{error}"),
            Ok(len) => {
                let blocks = vec![0; len];
                let made = texture(gl, (TEXTURE_2D, format), 1, &blocks);
                upload(gl, &mut pixels, Region::compressed(made, SIZE, format), &blocks).unwrap();
                // SAFETY: the context is current.
                assert_eq!(unsafe { gl.get_error() }, glow::NO_ERROR, "{format:#x}");
                present += 1;
            }
        }
        known += 1;
    }
    assert_eq!(known, 54);
    if present < known {
        lacking("every compressed format");
    }
    pixels.destroy(gl);
}

/// Draws a texture of `target`, which has `depth` layers.
fn picture(
    gl: &glow::Context,
    program: glow::Program,
    (target, depth): (u32, i32),
    texture: glow::Texture,
) -> Vec<[u8; 4]> {
    let canvas = Canvas::new(gl, [SIZE[0], SIZE[1] * depth]).unwrap();
    let is_volume = i32::from(target == TEXTURE_3D);
    // SAFETY: the context is current, and a layout is pointed at a triangle.
    unsafe {
        gl.bind_texture(target, Some(texture));
        gl.use_program(Some(program));
        let uniform = |name| gl.get_uniform_location(program, name);
        gl.uniform_2_f32(uniform("size").as_ref(), SIZE[0] as f32, SIZE[1] as f32);
        for (name, value) in
            [("is_volume", is_volume), ("array", is_volume), ("volume", 1 - is_volume)]
        {
            gl.uniform_1_i32(uniform(name).as_ref(), value);
        }
        gl.draw_arrays(glow::TRIANGLES, 0, 3);
    }
    canvas.read()
}

#[test]
fn any_box_of_blocks_arrives_whatever_the_unpack_settings() {
    let context = context();
    let (gl, mut random) = (context.gl(), fastrand::Rng::with_seed(13));
    // SAFETY: the context is current, and the layout is bound before it is pointed.
    let [flat, layered] = unsafe {
        let mut layout = VertexArray::new(gl, &[Attribute::new(0, 2, glow::FLOAT, 0)]).unwrap();
        layout.bind(gl);
        layout.set_vertices(
            gl,
            kept(gl, Target::Vertex, &[[-1.0f32, -1.0], [3.0, -1.0], [-1.0, 3.0]]),
        );
        [shader!("tests/texels.frag"), shader!("tests/layers.frag")].map(|fragment| {
            glsl::program(
                gl,
                &glsl::stages(shader!("examples/quads.vert"), fragment),
                &["position"],
            )
        })
    };
    let mut settings = odd_settings(gl);
    if since(gl, (4, 2), (9, 9)) {
        settings.extend([(glow::UNPACK_COMPRESSED_BLOCK_SIZE, 16), (glow::UNPACK_SKIP_IMAGES, 1)]);
        settings.extend(
            [glow::UNPACK_COMPRESSED_BLOCK_WIDTH, glow::UNPACK_COMPRESSED_BLOCK_HEIGHT]
                .map(|name| (name, 1)),
        );
    }
    let set = |is_odd: bool| {
        // SAFETY: the context is current and has these settings.
        settings.iter().for_each(|&(name, odd)| unsafe {
            gl.pixel_store_i32(
                name,
                if is_odd { odd } else { 4 * i32::from(name == glow::UNPACK_ALIGNMENT) },
            );
        })
    };
    for (kind @ (target, format), sides, bytes) in [
        ((TEXTURE_2D, glow::COMPRESSED_RGB_S3TC_DXT1_EXT), [4, 4], 8),
        ((TEXTURE_2D, ASTC_8X5), [8, 5], 16),
        ((TEXTURE_2D_ARRAY, glow::COMPRESSED_RG_RGTC2), [4, 4], 16),
        ((TEXTURE_2D_ARRAY, glow::COMPRESSED_RGB8_ETC2), [4, 4], 8),
        ((TEXTURE_3D, glow::COMPRESSED_RGBA_BPTC_UNORM), [4, 4], 16),
    ] {
        let (program, depth) = if target == TEXTURE_2D { (&flat, 1) } else { (&layered, 3) };
        let whole = |texture| match Region::compressed(texture, SIZE, format) {
            region if target == TEXTURE_2D => region,
            region => region.target(target).depth(depth),
        };
        let mut probe = any_stream(gl);
        let nothing = whole(Canvas::new(gl, [1, 1]).unwrap().texture).rect([0, 0], [0, 0]);
        let verdict = upload(gl, &mut probe, nothing, &[]);
        probe.destroy(gl);
        let (Ok(()), Ok(program)) = (verdict, program) else {
            lacking(&format!("format {format:#x} for target {target:#x}"));
            continue;
        };
        let counts = [0, 1].map(|axis| (SIZE[axis] as usize).div_ceil(sides[axis]));
        let mut all = vec![0; counts[0] * counts[1] * depth as usize * bytes];
        let streamed = texture(gl, kind, depth, &all);
        let picture = |texture| picture(gl, *program, (target, depth), texture);
        let mut last = picture(streamed);
        each_route(gl, |pixels| {
            set(true);
            for (step, padding) in [0, 0, 0, 3, bytes].into_iter().enumerate() {
                let [[x, columns], [y, rows], [z, layers]] = [counts[0], counts[1], depth as usize]
                    .map(|count| {
                        let start = random.usize(..count);
                        [start, random.usize(1..=count - start)]
                    });
                let (row, stride) = (columns * bytes, columns * bytes + padding);
                let mut source = noise(&mut random, stride * rows * layers - padding);
                for (index, from) in source.chunks_mut(stride).enumerate() {
                    // Most random ASTC blocks are illegal, and these have one colour.
                    for block in from[..row].chunks_mut(bytes).filter(|_| format == ASTC_8X5) {
                        block[..8].copy_from_slice(&0xffff_ffff_ffff_fdfc_u64.to_le_bytes());
                    }
                    let first = ((z + index / rows) * counts[1] + y + index % rows) * counts[0] + x;
                    all[first * bytes..][..row].copy_from_slice(&from[..row]);
                }
                let origin = [x * sides[0], y * sides[1]].map(|n| n as i32);
                let size = [0, 1]
                    .map(|i| (([columns, rows][i] * sides[i]) as i32).min(SIZE[i] - origin[i]));
                let mut region = whole(streamed).rect(origin, size).stride(stride);
                if target != TEXTURE_2D {
                    region = region.layers(z as i32, layers as i32);
                }
                if step > 0 {
                    deliver(gl, pixels, region, (&source, padding), &mut random);
                    continue;
                }
                // With a stride, a lease may run on past the region.
                source.extend([0; 24]);
                // SAFETY: the only write is here, and the region's texture is this context's.
                unsafe {
                    let mut lease = pixels.lease(gl, source.len()).unwrap();
                    lease.extend_from_slice(&source);
                    pixels.commit(gl, region, &mut lease).unwrap();
                }
            }
            set(false);
            let got = picture(streamed);
            let is_right = got != last && got == picture(texture(gl, kind, depth, &all));
            assert!(is_right, "format {format:#x} for target {target:#x}: {pixels:?}");
            assert_no_gl_error(gl);
            last = got;
        });
    }
}
