//! Sprites from an atlas that has no padding.

use super::stage::*;
use crate::support::{context, lacking, since};
use glow_stream::glow::{self, HasContext};
use glow_stream::sprite::{Filter, Order, Shader, Sprite, State, StaticBatch, Texture};
use support::texture;

const TEXEL: &str = "void main() { frag_color = sprite_texel(v_uv); }";

/// A cell's texels differ from each other, and have no blue.
fn cell_texel(x: u32, y: u32) -> [u8; 4] {
    [(x * 30) as u8, (y * 30) as u8, 0, 255]
}

/// The sprite of `cell` in a texture of `size` that is otherwise blue.
fn cell(gl: &glow::Context, size: [u32; 2], cell: [u32; 4]) -> Sprite {
    let atlas = texture::paint(gl, size, |x, y| {
        let (x, y) = (x.wrapping_sub(cell[0]), y.wrapping_sub(cell[1]));
        if x < cell[2] && y < cell[3] { cell_texel(x, y) } else { [0, 0, 255, 255] }
    });
    Sprite::region(atlas, cell.map(|texels| texels as f32))
}

fn blue_pixels(picture: &Picture) -> usize {
    picture.0.iter().filter(|pixel| pixel[2] > 1).count()
}

#[test]
fn under_nearest_a_cell_shows_only_its_own_texels() {
    let context = context();
    let gl = context.gl();
    let mut stage = Stage::new(gl);
    let cells = [cell(gl, [24, 24], [8; 4]), cell(gl, [2000, 19], [1931, 7, 5, 6])];
    // Each edge passes through the centres of pixels.
    let sprites: Vec<_> = (0..32u8)
        .map(|n| {
            let sprite = cells[usize::from(n % 2)].flipped([n & 2 != 0, n & 4 != 0]);
            let at = [n % 6, n / 6].map(|step| 8.5 + 21.0 * f32::from(step));
            sprite
                .at(at)
                .sized([if n & 8 == 0 { 8.0 } else { -8.0 }, 8.0 + f32::from(n & 16) / 2.0])
        })
        .collect();
    // SAFETY: the context is current.
    let mut shader = unsafe { Shader::new(gl, TEXEL, 2) }.unwrap();
    let y_up = State::pixels_y_up([SIDE as f32; 2]).with_filter(Filter::Nearest);
    for state in [crisp(), y_up, crisp().with_shader(&shader)] {
        let picture = stage.picture(Order::Submission, &state, &sprites);
        let drawn = picture.0.iter().filter(|pixel| pixel[3] == 255).count();
        assert_eq!((blue_pixels(&picture), drawn), (0, 16 * 64 + 16 * 128));
    }
    shader.destroy(gl);
}

#[test]
fn under_nearest_odd_sources_and_samples_beyond_them_are_left_alone() {
    let context = context();
    let gl = context.gl();
    let mut stage = Stage::new(gl);
    let texture = stage.textures(1)[0];
    let sources = [[0.75, 0.25, 2.0, 1.0], [1.5, 0.5, 0.5, 0.25], [3.0, 2.0, -2.0, -2.0]];
    let sources = sources.into_iter().chain([[2.0, 1.0, 0.0, 0.0], [2.0, 1.0, 0.001, 0.001]]);
    let sprites: Vec<_> = (0u8..)
        .zip(sources)
        .map(|(n, source)| Sprite::region(texture, source).at([0.0, f32::from(16 * n)]))
        .map(|sprite| sprite.sized([128.0, 16.0]))
        .collect();
    stage.picture(Order::Submission, &crisp(), &sprites).assert_is(&paint(&sprites), "odd");

    let source = "void main() { frag_color = sprite_texel(v_uv + vec2(0.25, 0.0)); }";
    // SAFETY: the context is current.
    let mut shader = unsafe { Shader::new(gl, source, 1) }.unwrap();
    let [own, next] =
        [1.0, 2.0].map(|x| [Sprite::region(texture, [x, 0.0, 1.0, 2.0]).at([9.0; 2])]);
    for (clamp, expected) in [(false, next), (true, own)] {
        let state = crisp().with_shader(&shader).with_clamp_to_source(clamp);
        stage.picture(Order::Submission, &state, &own).assert_is(&paint(&expected), clamp);
    }
    shader.destroy(gl);
}

#[test]
fn a_tile_map_looks_as_if_each_tile_had_a_texture_at_any_zoom() {
    let context = context();
    let gl = context.gl();
    let mut stage = Stage::new(gl);
    let cells = [([24, 24], [8; 4]), ([1000, 13], [931, 5, 7, 3]), ([3, 3], [1; 4])];
    let in_atlas = cells.map(|(size, at)| cell(gl, size, at));
    let alone = cells.map(|(_, [.., w, h])| cell(gl, [w, h], [0, 0, w, h]));
    let [map, reference] = [in_atlas, alone].map(|kinds| {
        let tile = |n: u16| {
            let at = [n % 20, n / 20].map(|step| 8.0 * f32::from(step) - 80.0);
            kinds[usize::from(n % 3)].at(at).sized([8.0; 2]).flipped([n % 5 == 1, n % 7 == 1])
        };
        (0..400).map(tile).collect::<Vec<_>>()
    });
    let mut fixed = StaticBatch::new(gl, &mut stage.batch, Order::Submission, &map).unwrap();
    // SAFETY: the context is current.
    let mut shader = unsafe { Shader::new(gl, TEXEL, 3) }.unwrap();
    for (view, zoom) in (0u8..).zip([0.13, 0.4, 0.77, 1.0, 1.31, 2.0, 3.7, 19.0]) {
        let (sin, cos) = f32::from(view % 3).sin_cos();
        let [sin, cos] = [sin, cos].map(|n| n * zoom * 2.0 / SIDE as f32);
        let mut state = State::pixels([1.0; 2]);
        state.camera[..6].copy_from_slice(&[cos, sin, 0.0, 0.0, sin, -cos]);
        state.camera[12..14].copy_from_slice(&[0.0123, 0.0456]);
        let unclamped = state.with_clamp_to_source(false);
        assert!(blue_pixels(&stage.picture(Order::Submission, &unclamped, &map)) > 0);

        let expected = stage.picture(Order::Submission, &state, &reference);
        let dynamic = stage.picture(Order::Submission, &state, &map);
        assert_eq!(blue_pixels(&dynamic), 0, "at {zoom}");
        dynamic.0.iter().zip(&expected.0).for_each(|(drawn, wanted)| assert_near(*drawn, *wanted));
        fixed.draw(gl, &mut stage.batch, &state).unwrap();
        stage.take().assert_is(&dynamic, zoom);
        let own = stage.picture(Order::Submission, &state.with_shader(&shader), &map);
        own.0.iter().zip(&dynamic.0).for_each(|(drawn, wanted)| assert_near(*drawn, *wanted));
    }
    shader.destroy(gl);
    fixed.destroy(gl);
}

#[test]
fn a_source_of_any_length_is_clamped_in_a_texture_that_has_grown() {
    let context = context();
    let gl = context.gl();
    let mut stage = Stage::new(gl);
    let long = cell(gl, [2054, 3], [2, 1, 2050, 1]).sized([2050.0 * 4.0, 8.0]);
    // Each end of it, enlarged.
    let ends = [long.at([8.0; 2]), long.about([1.0, 0.0]).at([128.0, 24.0])];
    let small = Sprite::new(Texture::new(long.texture.raw(), [2, 2]).unwrap());
    let mut fixed = StaticBatch::new(gl, &mut stage.batch, Order::Texture, &[small; 2]).unwrap();
    (0..2).for_each(|index| fixed.set(index, &ends[index]).unwrap());
    let state = crisp().with_filter(Filter::Linear);
    fixed.draw(gl, &mut stage.batch, &state).unwrap();
    let picture = stage.take();
    assert_eq!(blue_pixels(&picture), 0);
    assert_near(picture.at(8, 8), cell_texel(0, 0));
    assert_near(picture.at(127, 31), cell_texel(2049, 0));
    fixed.destroy(gl);
}

#[test]
fn the_ends_of_a_long_source_are_sharp() {
    let context = context();
    let gl = context.gl();
    let mut stage = Stage::new(gl);
    let state = crisp().with_filter(Filter::Linear);
    for (width, start, length) in [(4096, 0, 4096), (4096, 1, 4094), (1030, 1, 1028), (515, 1, 513)]
    {
        let sprite = cell(gl, [width, 1], [start, 0, length, 1]);
        // Each end lies within the canvas, at a pixel for each texel.
        let ends = [sprite.at([8.0; 2]), sprite.about([1.0, 0.0]).at([128.0, 24.0])];
        let picture = stage.picture(Order::Submission, &state, &ends);
        assert_near(picture.at(8, 8), cell_texel(0, 0));
        assert_near(picture.at(127, 24), cell_texel(length - 1, 0));
    }
}

/// Sets the filter for shrinking of the bound texture, and makes its mipmaps.
fn minify_by(gl: &glow::Context, filter: u32) {
    // SAFETY: a test's context is current, and the texture's sides are powers of two.
    unsafe {
        gl.generate_mipmap(glow::TEXTURE_2D);
        gl.tex_parameter_i32(glow::TEXTURE_2D, glow::TEXTURE_MIN_FILTER, filter as i32);
    }
}

#[test]
fn a_source_that_is_meant_to_repeat_repeats() {
    let context = context();
    let gl = context.gl();
    let mut stage = Stage::new(gl);
    let sheet = cell(gl, [8, 8], [0, 2, 8, 4]).texture;
    minify_by(gl, glow::LINEAR);
    let state = crisp().with_filter(Filter::Own);
    for [x, width] in [[0.0, 8.0], [-3.0, 20.0], [5.0, 6.0], [16.0, 8.0]] {
        let strip = [Sprite::region(sheet, [x, 2.0, width, 4.0]).sized([4.0 * width, 16.0])];
        let picture = stage.picture(Order::Submission, &state, &strip);
        let free = stage.picture(Order::Submission, &state.with_clamp_to_source(false), &strip);
        (0..SIDE).for_each(|x| assert_near(picture.at(x, 8), free.at(x, 8)));
        assert_eq!((blue_pixels(&picture), blue_pixels(&free) > 0), (0, true), "across the strip");
    }
}

#[test]
fn tiles_with_mipmaps_have_no_seams_and_keep_their_level() {
    let context = context();
    let gl = context.gl();
    let has = |name| gl.supported_extensions().contains(name);
    if !(since(gl, (3, 0), (3, 0))
        || has("GL_ARB_shader_texture_lod")
        || has("GL_EXT_shader_texture_lod"))
    {
        return lacking("sampling by gradients");
    }
    let mut stage = Stage::new(gl);
    // Only the first level of the tile is not an even red.
    let sheet = texture::paint(gl, [64; 2], |x, y| match (x / 16, y / 16) {
        (1, 2) => [200 * ((x + y) % 2) as u8, 0, 0, 255],
        _ => [0, 0, 255, 255],
    });
    minify_by(gl, glow::LINEAR_MIPMAP_LINEAR);
    let tile = Sprite::region(sheet, [16.0, 32.0, 16.0, 16.0]);
    let map: Vec<_> =
        (0..100u8).map(|n| tile.at([n % 10, n / 10].map(|n| 3.3 + 16.0 * f32::from(n)))).collect();
    // SAFETY: the context is current.
    let mut shader = unsafe { Shader::new(gl, TEXEL, 1) }.unwrap();
    for zoom in [0.11, 0.2, 0.25, 0.43, 0.7, 1.0, 2.6] {
        let state = State::pixels([SIDE as f32 / zoom; 2]).with_filter(Filter::Own);
        for state in [state, state.with_shader(&shader)] {
            let picture = stage.picture(Order::Submission, &state, &map);
            assert_eq!((blue_pixels(&picture), picture.at(9, 9)[3]), (0, 255), "at {zoom}");
            let drawn = picture.0.iter().filter(|pixel| pixel[3] != 0 && zoom < 0.5);
            drawn.for_each(|&pixel| assert_near(pixel, [100, 0, 0, 255]));
        }
    }
    shader.destroy(gl);
}
