//! A stand-in for a video decoder: a pan across a lake at sunset, in 4:2:0 YUV.
//!
//! Each row of a frame is a shifted row of a still, so decoding costs what copying does.

use glam::{Vec3, vec3};

/// How far down the picture the water begins.
const HORIZON: f32 = 0.62;

pub struct Clip {
    /// Of the Y, U and V planes of a frame.
    pub sizes: [[usize; 2]; 3],
    /// The same planes of the still, whose rows are half as long again.
    still: [Vec<u8>; 3],
}

impl Clip {
    pub fn new(size: [usize; 2]) -> Self {
        let halved = size.map(|side| side.div_ceil(2));
        let luma = render(size, |color| 16.0 + 219.0 * brightness(color));
        let blue = render(halved, |color| 128.0 + 224.0 * (color.z - brightness(color)) / 1.8556);
        let red = render(halved, |color| 128.0 + 224.0 * (color.x - brightness(color)) / 1.5748);
        Self { sizes: [size, halved, halved], still: [luma, blue, red] }
    }

    /// The rows of one plane at `time`, from the top.
    pub fn decode(&self, plane: usize, time: f32) -> impl Iterator<Item = &[u8]> {
        let [width, height] = self.sizes[plane];
        let slack = width / 2;
        self.still[plane].chunks(width + slack).enumerate().map(move |(y, row)| {
            let depth = ((y as f32 + 0.5) / height as f32 - HORIZON).max(0.0);
            let phase = 9.0 / (depth + 0.06);
            let ripple = (phase * 2.0 + time * 3.0).sin() + 0.6 * (phase * 5.3 - time * 2.0).sin();
            let shift = 0.5 + 0.35 * (time * 0.3).sin() + 0.08 * depth * ripple;
            &row[(shift * slack as f32) as usize..][..width]
        })
    }
}

fn brightness(color: Vec3) -> f32 {
    color.dot(vec3(0.2126, 0.7152, 0.0722))
}

/// One plane of the still, for frames of `width` by `height`.
fn render([width, height]: [usize; 2], channel: impl Fn(Vec3) -> f32) -> Vec<u8> {
    let (columns, pixel) = (width + width / 2, 1.0 / height as f32);
    let columns: Vec<_> = (0..columns)
        .map(|column| (column as f32 + 0.5 - columns as f32 / 2.0) * pixel)
        .map(|x| (x, [0, 1, 2].map(|range| ridge(range, x))))
        .collect();
    // A channel is linear in the colour, so blending it is blending the colours.
    let [sun, glow, water] =
        [vec3(1.0, 0.97, 0.82), vec3(1.0, 0.78, 0.42), vec3(0.05, 0.07, 0.2)].map(&channel);
    let ranges =
        [vec3(0.56, 0.27, 0.42), vec3(0.32, 0.16, 0.34), vec3(0.12, 0.08, 0.2)].map(&channel);
    let mix = |from: f32, to: f32, part: f32| from + (to - from) * part.clamp(0.0, 1.0);

    let mut plane = Vec::with_capacity(columns.len() * height);
    for depth in (0..height).map(|y| (y as f32 + 0.5) * pixel - HORIZON) {
        let up = depth.abs();
        let low = vec3(1.0, 0.56, 0.3).lerp(vec3(0.66, 0.3, 0.5), (up / 0.3).min(1.0));
        let sky = channel(low.lerp(vec3(0.1, 0.12, 0.34), ((up - 0.2) / 0.45).clamp(0.0, 1.0)));
        for &(x, ridges) in &columns {
            let from_sun = ((x - 0.2) * (x - 0.2) + (up - 0.2) * (up - 0.2)).sqrt();
            let mut value = mix(sky, glow, 0.012 / (from_sun * from_sun + 0.012));
            value = mix(value, sun, (0.065 - from_sun) / pixel);
            for range in 0..ranges.len() {
                if up < ridges[range] {
                    value = mix(value, ranges[range], (ridges[range] - up) / pixel);
                }
            }
            plane.push(
                (if depth > 0.0 { mix(value, water, 0.2 + depth) } else { value } + 0.5) as u8,
            );
        }
    }
    plane
}

/// The height of a mountain range above the horizon. Range 0 is the farthest.
fn ridge(range: usize, x: f32) -> f32 {
    let seed = range as f32 * 2.4 + 0.6;
    let octave = |n: i32| {
        let frequency = 2.13f32.powi(n);
        (0.6 - (x * 2.1 * frequency + seed * (n + 1) as f32).sin().abs()) / frequency
    };
    [0.18, 0.11, 0.045][range] + [0.1, 0.075, 0.04][range] * (0..7).map(octave).sum::<f32>()
}
