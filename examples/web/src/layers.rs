//! For the test alone: the optional layers. Each draws on a black canvas of 8 by 8 cells, counted
//! from the bottom left.

use crate::{checks, context};
use glow_stream::Attribute;
use glow_stream::batch::{self, PrimitiveBatch, Topology};
use glow_stream::glow::{self, HasContext, RGBA, TEXTURE_2D};
use glow_stream::particles::{Camera, Effect, Emitter, Particles};
use glow_stream::sprite::{Filter, Order, Sprite, SpriteBatch, State, StaticBatch, Texture};
use wasm_bindgen::prelude::*;

/// Takes cells to clip space.
const CELLS: [[f32; 4]; 4] =
    [[0.25, 0.0, 0.0, 0.0], [0.0, 0.25, 0.0, 0.0], [0.0, 0.0, 1.0, 0.0], [-1.0, -1.0, 0.0, 1.0]];
const IDENTITY: [[f32; 4]; 4] =
    [[1.0, 0.0, 0.0, 0.0], [0.0, 1.0, 0.0, 0.0], [0.0, 0.0, 1.0, 0.0], [0.0, 0.0, 0.0, 1.0]];

/// Draws two strips in one state, then a strip and an indexed piece in another. A piece's red comes
/// from its vertices, and its blue from its state. Returns the number of draws.
#[wasm_bindgen]
pub fn draw_primitives(context: JsValue) -> Result<u32, JsError> {
    let gl = context::load(context)?;
    let attributes = [Attribute::new(0, 2, glow::FLOAT, 0), Attribute::new(2, 1, glow::FLOAT, 8)];
    // SAFETY: a WebGL context is always current, and has no pixel unpack buffer bound.
    let mut batch = unsafe {
        context::tile_pipeline(&gl, 1)?;
        PrimitiveBatch::new(&gl, &attributes)?
    };
    checks::zero_green(&gl)?;
    let (dim, bright) = (texture(&gl, &[[100, 0, 0, 255]])?, texture(&gl, &[[200, 0, 0, 255]])?);
    let cell = |x: f32, y: f32, red: f32| {
        [[x, y], [x + 1.0, y], [x, y + 1.0], [x + 1.0, y + 1.0]]
            .map(|[x, y]| [x / 8.0, y / 8.0, red / 255.0])
    };
    // SAFETY: the context is current, and made the texture.
    let bind = |blue: &glow::Texture| unsafe { gl.bind_texture(TEXTURE_2D, Some(*blue)) };
    let mut pass = batch.begin(&gl, batch::Order::Submission, bind)?;
    pass.draw(&dim, Topology::TriangleStrip, &cell(1.0, 1.0, 10.0))?;
    pass.draw(&dim, Topology::TriangleStrip, &cell(3.0, 1.0, 20.0))?;
    pass.draw(&bright, Topology::TriangleStrip, &cell(1.0, 4.0, 30.0))?;
    let indices = [3u16, 2, 0, 0, 1, 3];
    pass.draw_indexed(&bright, Topology::Triangles, &cell(6.0, 5.0, 40.0), &indices)?;
    let counts = pass.end()?;
    batch.end_frame(&gl)?;
    batch.destroy(&gl);
    Ok(counts.draws as u32)
}

/// Draws three sprites of two textures in a pass. Returns the number of draws.
#[wasm_bindgen]
pub fn draw_sprites(context: JsValue) -> Result<u32, JsError> {
    let gl = context::load(context)?;
    let (mut batch, state, sprites) = sprite_scene(&gl)?;
    let mut pass = batch.begin(&gl, Order::Submission, &state)?;
    sprites.iter().try_for_each(|sprite| pass.draw(sprite))?;
    let counts = pass.end()?;
    batch.end_frame(&gl)?;
    batch.destroy(&gl);
    Ok(counts.draws as u32)
}

/// Draws the same sprites as a static batch. One of them gets to its place by a change.
#[wasm_bindgen]
pub fn draw_static_sprites(context: JsValue) -> Result<u32, JsError> {
    let gl = context::load(context)?;
    let (mut batch, state, [first, second, third]) = sprite_scene(&gl)?;
    let misplaced = [first, second.at([0.0, 7.0]), third];
    let mut kept = StaticBatch::new(&gl, &mut batch, Order::Submission, &misplaced)?;
    kept.set(1, &second)?;
    let counts = kept.draw(&gl, &mut batch, &state)?;
    kept.destroy(&gl);
    batch.destroy(&gl);
    Ok(counts.draws as u32)
}

/// Draws a burst of five particles that add up, born in cell 2, 1 and now three cells above it.
/// Returns the mode that was chosen.
#[wasm_bindgen]
pub fn draw_particles(context: JsValue) -> Result<String, JsError> {
    let gl = context::load(context)?;
    // SAFETY: a WebGL context is always current, and the effect's texture is never deleted.
    let mut particles = unsafe { Particles::new(&gl) }?;
    let mut effect = Effect::new(16);
    (effect.lifetime, effect.speed, effect.spread) = (9.0..=9.0, 3.0..=3.0, 0.0);
    effect.sizes = vec![(0.0, 1.0)];
    effect.colors = vec![(0.0, [1.0, 0.5, 0.0, 1.0])];
    effect.texture = Some(texture(&gl, &[[40, 40, 40, 255]])?);
    let sparks = particles.add_effect(&gl, &effect)?;
    particles.burst(sparks, Emitter::at([2.5, 1.5, 0.0]), 5)?;
    particles.step(&gl, 0.0, None)?;
    particles.step(&gl, 1.0, None)?;
    particles.draw(&gl, sparks, &Camera::new(bytemuck::cast(IDENTITY), bytemuck::cast(CELLS)))?;
    particles.end_frame(&gl)?;
    let mode = particles.mode().to_string();
    particles.destroy(&gl);
    Ok(mode)
}

fn sprite_scene(gl: &glow::Context) -> Result<(SpriteBatch, State<'static>, [Sprite; 3]), JsError> {
    let pair = Texture::new(texture(gl, &[[255, 0, 0, 255], [0, 255, 0, 255]])?, [2, 1])?;
    let cyan = Texture::new(texture(gl, &[[0, 255, 255, 255]])?, [1, 1])?;
    let sprites = [
        Sprite::new(pair).at([1.0, 1.0]),
        Sprite::new(cyan).at([4.0, 3.0]).tinted([255, 50, 150, 255]),
        Sprite::new(pair).at([5.0, 6.0]).flipped([true, false]),
    ];
    // SAFETY: a WebGL context is always current, and the textures are never deleted.
    let batch = unsafe { SpriteBatch::new(gl) }?;
    Ok((batch, State::new(bytemuck::cast(CELLS)).with_filter(Filter::Nearest), sprites))
}

/// A texture of one row.
fn texture(gl: &glow::Context, texels: &[[u8; 4]]) -> Result<glow::Texture, JsError> {
    let (width, bytes) = (texels.len() as i32, glow::UNSIGNED_BYTE);
    let row = glow::PixelUnpackData::Slice(Some(texels.as_flattened()));
    // SAFETY: a WebGL context is always current, and the slice holds the whole row.
    unsafe {
        let texture = gl.create_texture().map_err(|reason| JsError::new(&reason))?;
        gl.bind_texture(TEXTURE_2D, Some(texture));
        gl.tex_image_2d(TEXTURE_2D, 0, RGBA as i32, width, 1, 0, RGBA, bytes, row);
        Ok(texture)
    }
}
