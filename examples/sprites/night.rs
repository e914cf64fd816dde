//! A light map: lights are added up in a texture, which then multiplies the scene.

use crate::{placed, stream};
use glam::{Affine2, Vec2, vec2};
use glow_stream::Blend;
use glow_stream::glow::{self, HasContext};
use glow_stream::sprite::{Sprite, SpriteBatch, State, Texture};
use support::canvas::Canvas;
use support::{Frame, Result};

/// Light is smooth, so its map can be small.
const SIZE: [i32; 2] = [480, 270];
const MOONLIGHT: [f32; 4] = [0.5, 0.52, 0.72, 1.0];
const LIGHTHOUSE: [f32; 2] = [118.0, 34.0];
const FIRES: [[f32; 2]; 3] = [[-118.0, -8.0], [-52.0, 68.0], [-22.0, -66.0]];

pub struct Night<'a> {
    gl: &'a glow::Context,
    map: Canvas<'a>,
    glow: Sprite,
    beam: Sprite,
    tower: Sprite,
}

impl<'a> Night<'a> {
    pub fn new(gl: &'a glow::Context) -> Result<Self> {
        let white = |strength: fn(Vec2) -> f32| {
            Sprite::new(support::texture::paint(gl, [64; 2], |x, y| {
                let strength = strength(vec2(x as f32, y as f32) / 31.5 - 1.0).clamp(0.0, 1.0);
                [255, 255, 255, (255.0 * strength * strength * (3.0 - 2.0 * strength)) as u8]
            }))
        };
        let glow = white(|at| 1.0 - at.length()).centered();
        let beam = white(|at| (2.0 - 4.0 * at.y.abs() / (at.x + 1.001)).min(1.5 - 1.5 * at.x));
        let tower = support::texture::paint(gl, [24; 2], |x, y| {
            match vec2(x as f32, y as f32).distance(Vec2::splat(11.5)) {
                ..3.5 => [255, 240, 170, 255],
                ..6.0 | 9.0..11.5 => [206, 58, 52, 255],
                ..9.0 => [246, 242, 232, 255],
                _ => [206, 58, 52, 0],
            }
        });
        let (beam, tower) = (beam.about([0.0, 0.5]), Sprite::new(tower).centered().at(LIGHTHOUSE));
        Ok(Self { gl, map: Canvas::new(gl, SIZE)?, glow, beam, tower })
    }

    /// Lights what has been drawn of `frame`, in which `view` took the world to pixels.
    pub fn draw(
        &self,
        batch: &mut SpriteBatch,
        frame: &Frame,
        view: Affine2,
        boat: [f32; 2],
    ) -> Result {
        let (gl, size, time) = (self.gl, frame.size.map(|side| side as f32), frame.time);
        let glow = |at, width, tint| self.glow.at(at).sized([width; 2]).tinted(tint);
        let flicker = |at: [f32; 2]| 1.0 + 0.06 * (11.0 * time + at[0]).sin();
        let beams = [0.0, std::f32::consts::PI].map(|turn| {
            let beam = self.beam.at(LIGHTHOUSE).sized([640.0, 330.0]).tinted([255, 226, 130, 255]);
            beam.rotated(turn - 0.6 * time)
        });
        let lamps = [glow(LIGHTHOUSE, 90.0, [255; 4]), glow(boat, 130.0, [255, 210, 110, 255])];
        let fires = FIRES.map(|at| glow(at, 110.0 * flicker(at), [255, 130, 20, 255]));

        // A sprite's alpha would fade the map, so it starts opaque, and adding keeps it so.
        self.map.bind();
        self.map.clear(MOONLIGHT);
        let adding = placed(State::pixels_y_up(size), view).with_blend(Blend::Additive);
        stream(gl, batch, &adding, beams.into_iter().chain(lamps).chain(fires))?;
        // SAFETY: the context is current, and made the frame's framebuffer.
        unsafe {
            gl.bind_framebuffer(glow::FRAMEBUFFER, Some(frame.framebuffer));
            gl.viewport(0, 0, frame.size[0], frame.size[1]);
        }

        let world = placed(State::pixels(size), view);
        stream(gl, batch, &world, [self.tower])?;
        let map = Sprite::new(Texture::new(self.map.texture, SIZE)?).sized(size);
        stream(gl, batch, &State::pixels(size).with_blend(Blend::Multiply), [map])?;
        let flames = FIRES.map(|at| glow(at, 12.0 * flicker(at), [255, 120, 30, 255]));
        let haze = beams.map(|beam| beam.tinted([255, 230, 160, 36]));
        Ok(stream(gl, batch, &world.with_blend(Blend::Additive), flames.into_iter().chain(haze))?)
    }
}
