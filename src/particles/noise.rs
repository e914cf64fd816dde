//! Curl noise, as `shaders/particles/curl.glsl` also computes it.
//!
//! Each node of a simplex lattice holds a vortex about a random axis, which fades out before the
//! next simplex. A vortex is the curl of its axis times a radial bump, so their sum has no
//! divergence. That takes four hashes a sample, where three gradient noises would take twelve.

use super::Curl;
use super::math::{Vector, add_scaled, cross, dot, scaled};
use super::random::scramble;

/// The lattice repeats after 256 nodes, which is this far along each axis.
const PERIOD: f64 = 768.0;
/// The way that the lattice slides as it churns: a unit vector along none of its rows.
const DRIFT: [f64; 3] = [0.36, -0.8, 0.48];
/// The root-mean-square speed of `eddies`, from the integral of one vortex.
const NATURAL_SPEED: f32 = 0.03973;

/// The wind during one step.
#[derive(Clone, Copy, Default)]
pub(super) struct Wind {
    pub(super) offset: Vector,
    pub(super) frequency: f32,
    pub(super) gain: f32,
    pub(super) octaves: u32,
}

impl Wind {
    /// `churned` is the sum of the churn over the effect's time so far.
    pub(super) fn new(curl: Curl, churned: f64) -> Self {
        let power: f32 = (0..curl.octaves).map(|octave| 0.25f32.powi(octave as i32)).sum();
        Self {
            offset: DRIFT.map(|part| (part * churned % PERIOD) as f32),
            frequency: 1.0 / curl.size,
            gain: curl.strength / (NATURAL_SPEED * power.sqrt()),
            octaves: curl.octaves,
        }
    }

    #[inline]
    pub(super) fn at(&self, position: Vector) -> Vector {
        let (mut sum, mut frequency, mut gain) = ([0.0; 3], self.frequency, self.gain);
        for octave in 0..self.octaves {
            let point = add_scaled(self.offset, position, frequency);
            sum = add_scaled(sum, eddies(point, octave), gain);
            (frequency, gain) = (frequency * 2.0, gain * 0.5);
        }
        sum
    }
}

#[inline(always)]
fn eddies(point: Vector, octave: u32) -> Vector {
    let skew = (point[0] + point[1] + point[2]) * (1.0 / 3.0);
    let node = point.map(|part| floor(part + skew));
    let cell = node.map(|part| part as f32);
    let unskew = (cell[0] + cell[1] + cell[2]) * (1.0 / 6.0);
    let [x, y, z] = [0, 1, 2].map(|axis| point[axis] - cell[axis] + unskew);
    let [xy, xz, yz] = [x >= y, x >= z, y >= z].map(i32::from);
    let rank = [xy + xz, 1 - xy + yz, 2 - xz - yz];

    let mut sum = [0.0; 3];
    for corner in 0..4 {
        let steps = rank.map(|rank| i32::from(rank + corner >= 3));
        let shift = corner as f32 * (1.0 / 6.0);
        let from_node =
            add_scaled([x + shift, y + shift, z + shift], steps.map(|s| s as f32), -1.0);
        let [i, j, k] = [0, 1, 2].map(|axis| node[axis].wrapping_add(steps[axis]) as u32 & 255);
        let bits = scramble(i | j << 8 | k << 16 | (octave + 1) << 24);
        let axis = [bits, bits >> 10, bits >> 20].map(|bits| (bits & 1023) as f32);
        let axis = scaled(axis, 1.0 / 511.5).map(|part| part - 1.0);
        let weight = (0.5 - dot(from_node, from_node)).max(0.0);
        sum = add_scaled(sum, cross(from_node, axis), weight * weight);
    }
    sum
}

/// `f32::floor` is a library call on x86-64 without SSE4.1.
#[inline(always)]
fn floor(value: f32) -> i32 {
    let whole = value as i32;
    whole.wrapping_sub(i32::from(whole as f32 > value))
}
