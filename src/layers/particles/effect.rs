//! An effect, as plain data.

use super::{Filter, Flipbook};
use crate::named::{self, Named};
use crate::{Blend, Error, glow};
use std::fmt;
use std::ops::RangeInclusive;

/// The most keys in a curve over a particle's life.
pub(super) const MOST_KEYS: usize = 8;

/// Where an effect's particles live.
///
/// A particle takes 32 bytes. It takes 16 more once its effect has had a tinted or scaled emitter, or
/// if it is a streak in curl noise. Sorting takes about 16 more, or 48 where vertex shaders have no
/// storage blocks. GPU mode streams 64 bytes for each emitter that gives birth. CPU mode streams 32 for
/// each particle that it draws, or 240 before GL 3.3 and ES 3.0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Mode {
    /// In GPU memory, moved by compute shaders. Needs GL 4.3 or ES 3.1.
    Gpu,
    /// In main memory, and streamed for each draw. Works everywhere, but has no collision.
    Cpu,
}

impl Named for Mode {
    const ALL: &'static [Self] = &[Self::Gpu, Self::Cpu];

    fn name(self) -> &'static str {
        if self == Self::Gpu { "gpu" } else { "cpu" }
    }
}

impl std::str::FromStr for Mode {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        named::parse(text, "mode of particles")
    }
}

impl fmt::Display for Mode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.name().to_uppercase())
    }
}

/// Names an effect that [`Particles::add_effect`](super::Particles::add_effect) started. An id is
/// never reused in the process.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct EffectId(pub(super) u64);

/// How particles are born, move and look. Start from [`Effect::new`] and set what differs.
///
/// Times are in seconds, angles in radians and lengths in world units, or those of the effect's
/// [transform](super::Particles::set_transform). Each particle takes a value of its own from each
/// range. Every number must be finite.
///
/// With the `serde` feature it can be stored, but for its `parent` and its `texture`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Effect {
    /// The most particles alive at once. Births beyond it are dropped and counted.
    pub capacity: u32,
    /// Where it runs. The default, `None`, is [`Particles::mode`](super::Particles::mode).
    pub mode: Option<Mode>,
    /// The same seed, calls and steps give the same particles. The default is 0.
    pub seed: u32,

    /// Births a second, for each emitter and each parent particle. The default is 0.
    pub rate: f32,
    /// Births at set times in the life of each emitter and each parent particle.
    pub bursts: Vec<Burst>,
    /// An earlier effect in [`Mode::Cpu`], each of whose particles is an emitter of this one. Such
    /// an emitter points against its velocity, as exhaust does.
    pub parent: Option<EffectId>,
    /// Births where a parent particle dies. The default is 0.
    pub death_burst: u32,
    /// Whether a particle takes the [`tint`](super::Emitter::tint) and
    /// [`scale`](super::Emitter::scale) of its parent particle. The default is `false`.
    pub inherits_style: bool,
    /// Where around its emitter a particle is born. The default is [`Shape::Point`].
    pub shape: Shape,
    /// The normal of a plane through the emitter, in which particles are born and head off:
    /// `[0.0, 0.0, 1.0]` for a 2D game. A sphere is then a circle, a ball or a disc is a disc in
    /// the plane, and curl noise blows along it.
    pub plane: Option<[f32; 3]>,
    /// Whether a particle heads away from the shape's centre, in place of where its emitter points.
    /// [`spread`](Self::spread) still applies, so set it to 0 for a ring. The default is `false`.
    pub outwards: bool,

    /// How long a particle lives: more than 0. The default is 1 second.
    pub lifetime: RangeInclusive<f32>,
    /// Its speed at birth. The default is 1.
    pub speed: RangeInclusive<f32>,
    /// The largest angle between its heading and the emitter's direction, from 0 to π. The default
    /// is π: any heading.
    pub spread: f32,
    /// The share of the emitter's velocity that is added to its own. The default is 0.
    pub inheritance: f32,

    /// A constant acceleration, which the effect's transform does not turn. The default is none.
    pub gravity: [f32; 3],
    /// Velocity decays by `exp(-drag * seconds)`. The default is 0.
    pub drag: f32,
    /// A swirling wind.
    pub curl: Option<Curl>,
    /// Up to 8 points and vortices that pull, push and stir.
    pub attractors: Vec<Attractor>,
    /// Collision with the [`Scene`](super::Scene) given to each step. Needs [`Mode::Gpu`].
    pub collision: Option<Collision>,

    /// RGBA over a particle's life: 1 to 8 keys, at times that rise from 0 (birth) to 1 (death),
    /// joined by straight lines. Full strength is 1, and channels may pass it. A key that is plainly
    /// in bytes, such as `[255, 128, 0, 255]`, is refused. The default is white.
    pub colors: Vec<(f32, [f32; 4])>,
    /// The sprite's width over a particle's life, keyed as the colours are. The default is 0.1.
    pub sizes: Vec<(f32, f32)>,
    /// A factor on a particle's sizes. The default is 1.
    pub scale: RangeInclusive<f32>,
    /// The angle of a sprite that faces the camera at birth, anticlockwise. The default is 0.
    pub angle: RangeInclusive<f32>,
    /// How much that angle changes in a second. The default is 0.
    pub spin: RangeInclusive<f32>,
    /// How the sprite is turned. The default is [`Facing::Camera`].
    pub facing: Facing,
    /// A 2D texture that multiplies the colour, with its first row at the sprite's bottom. It
    /// stays yours. The default, `None`, is a soft disc.
    pub texture: Option<glow::Texture>,
    /// The part of the texture that a sprite shows. The default, `None`, is all of it.
    pub flipbook: Option<Flipbook>,
    /// How the texture is sampled. The default is [`Filter::Linear`].
    pub filter: Filter,
    /// Whether it was stored with no filter, which makes `Own` spare a texture that would be black.
    pub(super) had_no_filter: bool,
    /// A sprite fades out over this distance in front of the [`Scene`](super::Scene), in place of
    /// being cut by it. The default is 0.
    pub softness: f32,
    /// The default is [`Blend::Additive`], which needs no sorting. [`Blend::Opaque`] leaves out
    /// what has an alpha under a half.
    pub blend: Blend,
    /// Which particles are drawn first. Effects are not sorted against each other. The default is
    /// [`Order::Any`].
    pub order: Order,
}

impl Effect {
    /// An effect with room for `capacity` particles, and every default.
    pub fn new(capacity: u32) -> Self {
        Self {
            capacity,
            mode: None,
            seed: 0,
            rate: 0.0,
            bursts: Vec::new(),
            parent: None,
            death_burst: 0,
            inherits_style: false,
            shape: Shape::Point,
            plane: None,
            outwards: false,
            lifetime: 1.0..=1.0,
            speed: 1.0..=1.0,
            spread: std::f32::consts::PI,
            inheritance: 0.0,
            gravity: [0.0; 3],
            drag: 0.0,
            curl: None,
            attractors: Vec::new(),
            collision: None,
            colors: vec![(0.0, [1.0; 4])],
            sizes: vec![(0.0, 0.1)],
            scale: 1.0..=1.0,
            angle: 0.0..=0.0,
            spin: 0.0..=0.0,
            facing: Facing::Camera,
            texture: None,
            flipbook: None,
            filter: Filter::Linear,
            had_no_filter: false,
            softness: 0.0,
            blend: Blend::Additive,
            order: Order::Any,
        }
    }

    /// Whether its particles move the same however time is cut into steps.
    pub(super) fn has_closed_form(&self) -> bool {
        self.curl.is_none() && self.attractors.is_empty() && self.collision.is_none()
    }

    /// Whether its sprites have to know the wind that carries them.
    pub(super) fn has_windblown_streaks(&self) -> bool {
        self.curl.is_some() && self.facing != Facing::Camera
    }

    /// Whether it needs a sort before a draw.
    pub(super) fn is_ordered(&self) -> bool {
        self.order != Order::Any
    }
}

/// Which of an effect's particles are drawn first, and so lie under the others.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Order {
    /// Whichever come first in the pool. That takes no sort, and changes as particles die.
    #[default]
    Any,
    /// The oldest, so the newborn lie on top.
    OldestFirst,
    /// The newest, so the newborn lie beneath.
    NewestFirst,
    /// The farthest from the camera. Those at one depth keep their order, except for one pair in
    /// 65,536.
    BackToFront,
    /// The farthest, and at one depth the oldest.
    BackToFrontThenOldest,
    /// The farthest, and at one depth the newest.
    BackToFrontThenNewest,
}

impl Order {
    /// Whether it goes by depth, and how it goes by age.
    pub(super) fn parts(self) -> (bool, Self) {
        match self {
            Self::BackToFront => (true, Self::Any),
            Self::BackToFrontThenOldest => (true, Self::OldestFirst),
            Self::BackToFrontThenNewest => (true, Self::NewestFirst),
            by_age => (false, by_age),
        }
    }
}

/// Many births at one moment.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(default = "missing::burst", deny_unknown_fields))]
#[non_exhaustive]
pub struct Burst {
    /// The emitter's age when it first happens.
    pub time: f32,
    /// Births each time.
    pub count: u32,
    /// The seconds after which it repeats, if it does.
    pub period: Option<f32>,
}

impl Burst {
    /// `count` births, once, when the emitter is `time` seconds old.
    pub const fn at(time: f32, count: u32) -> Self {
        Self { time, count, period: None }
    }

    /// Repeats it every `period` seconds from then on.
    #[must_use]
    pub const fn every(self, period: f32) -> Self {
        Self { period: Some(period), ..self }
    }
}

/// The region, centred on an emitter, over which births are evenly spread.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Shape {
    /// The emitter's position itself.
    Point,
    /// The inside of a ball of this radius.
    Ball(f32),
    /// The surface of a sphere of this radius.
    Sphere(f32),
    /// A disc of this radius, square to the emitter's direction.
    Disc(f32),
    /// The inside of a box that reaches this far each way along the effect's axes.
    Box([f32; 3]),
}

/// How a sprite is turned.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Facing {
    /// A square in the plane of the screen.
    Camera,
    /// A streak that trails the particle by this many seconds of its motion. That includes curl
    /// noise, and a transform that moves while the camera does not follow. The texture's right side
    /// leads.
    Velocity(f32),
}

/// Curl noise: a wind of eddies that neither gathers particles nor thins them out.
///
/// It carries particles along on top of their own velocity, so drag does not weaken it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(default = "missing::curl", deny_unknown_fields))]
#[non_exhaustive]
pub struct Curl {
    /// The wind's root-mean-square speed.
    pub strength: f32,
    /// About the width of the largest eddies: more than 0.
    pub size: f32,
    /// How many times a second the eddies at a place are replaced. The default is 0.25.
    pub churn: f32,
    /// Layers of eddies, each half as wide and as fast as the last: 1 to 4. The default is 1.
    pub octaves: u32,
}

impl Curl {
    /// A wind of this speed, with eddies of this width.
    pub const fn new(strength: f32, size: f32) -> Self {
        Self { strength, size, churn: 0.25, octaves: 1 }
    }
}

/// A point or a line that accelerates the particles near it.
///
/// Its force falls evenly to nothing at its radius, and again within a twentieth of that, so that
/// particles can settle. It is taken once a step.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(default = "missing::attractor", deny_unknown_fields))]
#[non_exhaustive]
pub struct Attractor {
    /// Its centre.
    pub position: [f32; 3],
    /// With a direction here, of any length but 0, it is the whole line through its centre.
    pub axis: Option<[f32; 3]>,
    /// How far it reaches: more than 0.
    pub radius: f32,
    /// The acceleration towards it. A negative one repels.
    pub pull: f32,
    /// The acceleration round its axis, anticlockwise as seen from where that points. Without
    /// some pull and some drag, it flings particles out.
    pub swirl: f32,
}

impl Attractor {
    /// A point that pulls what is within `radius` of it.
    pub const fn point(position: [f32; 3], radius: f32, pull: f32) -> Self {
        Self { position, axis: None, radius, pull, swirl: 0.0 }
    }

    /// A line that pulls what is within `radius` of it, and drives it round.
    pub const fn vortex(
        position: [f32; 3],
        axis: [f32; 3],
        radius: f32,
        pull: f32,
        swirl: f32,
    ) -> Self {
        Self { position, axis: Some(axis), radius, pull, swirl }
    }
}

/// What happens where a particle meets a surface in the depth texture.
///
/// A step's path is tested every four texels, in 16 places at most, and again round any crease that it
/// meets. So is the path after a bounce. A particle stays where it meets its fourth surface in one step. Those that are off screen or hidden
/// are left alone.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(default = "missing::collision", deny_unknown_fields))]
#[non_exhaustive]
pub struct Collision {
    /// Whether the particle dies there.
    pub kills: bool,
    /// The share of its speed into the surface that it leaves with, from 0 to 1.
    pub bounce: f32,
    /// The coefficient of friction: 0 is ice, and 1 holds a particle on a slope of 45 degrees.
    pub friction: f32,
    /// How far behind a surface, along the view, still counts as inside it. Particles further back
    /// pass behind. The default is 0.25.
    pub thickness: f32,
    /// How far from a surface a particle's centre stops. The default is 0.
    pub radius: f32,
}

impl Collision {
    /// Particles bounce, slide and come to rest.
    pub const fn bounce(bounce: f32, friction: f32) -> Self {
        Self { kills: false, bounce, friction, thickness: 0.25, radius: 0.0 }
    }

    /// Particles die on impact.
    pub const fn kill() -> Self {
        Self { kills: true, ..Self::bounce(0.0, 0.0) }
    }
}

/// Where serde takes a missing field from. These values are part of the stored format.
#[cfg(feature = "serde")]
mod missing {
    use super::{Attractor, Burst, Collision, Curl};

    pub(super) fn burst() -> Burst {
        Burst::at(0.0, 1)
    }

    pub(super) fn curl() -> Curl {
        Curl::new(1.0, 1.0)
    }

    pub(super) fn collision() -> Collision {
        Collision::bounce(0.0, 0.0)
    }

    pub(super) fn attractor() -> Attractor {
        Attractor::point([0.0; 3], 1.0, 0.0)
    }
}
