//! What circles the island: shoals of fish, and a boat.

use fastrand::Rng;
use glam::{Vec2, vec2};
use glow_stream::glow;
use glow_stream::sprite::{Sprite, Texture};
use std::f32::consts::TAU;

const FISH: usize = 100_000;
const SHOALS: usize = 160;
/// The boat's index among the sprites.
pub const BOAT: usize = FISH;

/// A path around the island.
#[derive(Clone, Copy)]
struct Course {
    radius: f32,
    start: f32,
    /// Radians a second.
    pace: f32,
}

impl Course {
    /// Puts `sprite` where the course is at `time`, facing along it.
    fn place(self, sprite: Sprite, time: f32) -> Sprite {
        let angle = self.start + self.pace * time;
        let (sway, swerve) = (5.0 * angle + 0.012 * self.radius).sin_cos();
        let (radius, outward) = (self.radius * (1.0 + 0.07 * sway), Vec2::from_angle(angle));
        let heading = (outward.perp() + 0.35 * swerve * outward) * OVAL * self.pace;
        sprite.at((outward * radius * OVAL).into()).rotated(heading.to_angle())
    }
}

const OVAL: Vec2 = vec2(1.0, 0.68);

pub struct Sea {
    fish: Vec<(Sprite, Course)>,
    boat: Sprite,
}

impl Sea {
    pub fn new(gl: &glow::Context) -> Self {
        let kinds =
            [(0.5, 0.0), (0.9, 0.0), (0.7, 9.0)].map(|(girth, stripes)| fish(gl, girth, stripes));
        let colors =
            [[255, 150, 60], [110, 235, 255], [255, 105, 150], [255, 226, 110], [150, 255, 205]];
        let mut dice = Rng::with_seed(8);
        let mut bell = move || dice.f32() + dice.f32() + dice.f32() - 1.5;
        let fish = (0..FISH).map(|n| {
            let shoal = n % SHOALS;
            let radius = 275.0 + 5.2 * shoal as f32;
            let (along, [red, green, blue]) = (bell(), colors[shoal % colors.len()]);
            let course = Course {
                radius: radius + 24.0 * bell() * (1.0 - 0.35 * along * along),
                start: 0.382 * TAU * shoal as f32 + 125.0 * along / radius,
                pace: (36.0 + (shoal % 4) as f32 * 7.0) / radius,
            };
            let (length, alpha) = (7.5 + 2.5 * bell(), (190.0 + 70.0 * bell()) as u8);
            let sprite = Sprite::new(kinds[shoal % kinds.len()]).centered();
            (sprite.sized([length, length / 2.0]).tinted([red, green, blue, alpha]), course)
        });
        Self { fish: fish.collect(), boat: Sprite::new(boat(gl)).centered() }
    }

    /// The fish, whose three textures alternate, and then the boat.
    pub fn sprites(&self, time: f32) -> impl Iterator<Item = Sprite> {
        let fish = self.fish.iter().map(move |&(sprite, course)| course.place(sprite, time));
        fish.chain([self.boat(time)])
    }

    pub fn boat(&self, time: f32) -> Sprite {
        Course { radius: 235.0, start: 2.6, pace: -0.15 }.place(self.boat, time)
    }
}

/// A white fish that swims towards greater x.
fn fish(gl: &glow::Context, girth: f32, stripes: f32) -> Texture {
    support::texture::paint(gl, [16, 8], |x, y| {
        let (x, y) = (x as f32 / 7.5 - 1.0, (y as f32 / 3.5 - 1.0).abs());
        let body = 1.0 - vec2((x - 0.2) / 0.8, y / girth).length();
        let tail = (-0.9 * (x + 0.35) - y).min(x + 1.0);
        let shade = (255.0 - 70.0 * y - 70.0 * (stripes * x).sin().max(0.0)) as u8;
        [shade, shade, shade, (900.0 * body.max(tail)) as u8]
    })
}

fn boat(gl: &glow::Context) -> Texture {
    support::texture::paint(gl, [40, 28], |x, y| {
        let (x, y) = (x as f32 - 19.5, y as f32 - 13.5);
        let (hull, sail) = (7.0 * (1.0 - ((x + 3.0) / 20.0).powi(2)) - y.abs(), 6.0 - y * y / 26.0);
        match hull {
            _ if (0.0..sail).contains(&x) => [250, 246, 232, 255],
            _ if x < -16.0 => [0; 4],
            1.8.. => [190, 138, 84, 255],
            0.0.. => [104, 62, 40, 255],
            _ => [0; 4],
        }
    })
}
