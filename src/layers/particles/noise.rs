//! Curl noise, as `shaders/particles/curl.glsl` also computes it.
//!
//! Each node of a simplex lattice holds a vortex about a random axis, which fades out before the
//! next simplex. A vortex is the curl of its axis times a radial bump, so their sum has no
//! divergence. That takes four hashes a sample, where three gradient noises would take twelve.

use super::Curl;
use super::math::{Vector, add_scaled, cross, dot, flattened, scaled, unit};
use super::particle::Raw;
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
    octaves: u32,
    /// The unit normal of a plane that it blows along.
    plane: Option<Vector>,
}

impl Wind {
    /// `churned` is the sum of the churn over the effect's time so far.
    pub(super) fn new(curl: Curl, churned: f64, plane: Option<Vector>) -> Self {
        let power: f32 = (0..curl.octaves).map(|octave| 0.25f32.powi(octave as i32)).sum();
        Self {
            offset: DRIFT.map(|part| (part * churned % PERIOD) as f32),
            frequency: 1.0 / curl.size,
            gain: curl.strength / (NATURAL_SPEED * power.sqrt()),
            octaves: curl.octaves,
            plane: plane.map(unit),
        }
    }

    /// The wind at each of up to `N` particles. With a row for each axis and no branch, the
    /// compiler gives each particle a lane of a vector.
    #[inline]
    pub(super) fn at<const N: usize>(&self, particles: &[Raw]) -> [[f32; N]; 3] {
        let (mut sums, mut frequency, mut gain) = ([[0.0; N]; 3], self.frequency, self.gain);
        for octave in 0..self.octaves {
            let [mut x, mut y, mut z] = [[0.0; N]; 3];
            for (lane, particle) in particles.iter().enumerate() {
                [x[lane], y[lane], z[lane]] = add_scaled(self.offset, particle.position, frequency);
            }
            for lane in 0..N {
                let wind = scaled(eddies([x[lane], y[lane], z[lane]], octave), gain);
                sums[0][lane] += wind[0];
                sums[1][lane] += wind[1];
                sums[2][lane] += wind[2];
            }
            (frequency, gain) = (frequency * 2.0, gain * 0.5);
        }
        if let Some(normal) = self.plane {
            let [x, y, z] = &mut sums;
            for ((x, y), z) in x.iter_mut().zip(y).zip(z) {
                [*x, *y, *z] = flattened([*x, *y, *z], normal);
            }
        }
        sums
    }
}

#[inline(always)]
fn eddies(point: Vector, octave: u32) -> Vector {
    let skew = (point[0] + point[1] + point[2]) * (1.0 / 3.0);
    let [(i, cell_x), (j, cell_y), (k, cell_z)] =
        [floor(point[0] + skew), floor(point[1] + skew), floor(point[2] + skew)];
    let unskew = (cell_x + cell_y + cell_z) * (1.0 / 6.0);
    let [x, y, z] =
        [point[0] - cell_x + unskew, point[1] - cell_y + unskew, point[2] - cell_z + unskew];
    let [xy, xz, yz] = [i32::from(x >= y), i32::from(x >= z), i32::from(y >= z)];
    let [a, b, c] = [xy + xz, 1 - xy + yz, 2 - xz - yz];

    let (cell, inside) = ([i, j, k], [x, y, z]);
    let first = vortex(cell, inside, [0; 3], octave);
    let second = vortex(cell, inside, [a >> 1, b >> 1, c >> 1], octave);
    let third = vortex(cell, inside, [(a + 1) >> 1, (b + 1) >> 1, (c + 1) >> 1], octave);
    let last = vortex(cell, inside, [1; 3], octave);
    add_scaled(add_scaled(first, second, 1.0), add_scaled(third, last, 1.0), 1.0)
}

/// The share of one corner of a cell in the wind at a point `inside` it.
#[inline(always)]
fn vortex([i, j, k]: [i32; 3], inside: Vector, [a, b, c]: [i32; 3], octave: u32) -> Vector {
    let shift = (a + b + c) as f32 * (1.0 / 6.0);
    let from_node = add_scaled(inside, [shift - a as f32, shift - b as f32, shift - c as f32], 1.0);
    let node = ((i + a) & 255) | ((j + b) & 255) << 8 | ((k + c) & 255) << 16;
    let bits = scramble(node as u32 | (octave + 1) << 24) as i32;
    let part = |shift: i32| ((bits >> shift) & 1023) as f32 * (1.0 / 511.5) - 1.0;
    let weight = (0.5 - dot(from_node, from_node)).max(0.0);
    scaled(cross(from_node, [part(0), part(10), part(20)]), weight * weight)
}

/// The floor's low eight bits and the floor, for values within four million. `f32::floor` is a
/// library call on x86-64 without SSE4.1, and a cast has to saturate.
#[inline(always)]
fn floor(value: f32) -> (i32, f32) {
    // At this size a float has no fraction, so adding it rounds.
    const ROUNDER: f32 = 12_582_912.0;
    let nearest = value + ROUNDER;
    let shifted = nearest - f32::from(nearest - ROUNDER > value);
    (shifted.to_bits() as i32 & 255, shifted - ROUNDER)
}
