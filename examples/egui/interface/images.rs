//! Generated images that between them use each kind of texture update and option.

use egui::{Color32, ColorImage, TextureFilter, TextureHandle, TextureOptions, Ui, vec2};

const WATERFALL: [usize; 2] = [127, 63];
const TILES: [TextureOptions; 4] = [
    TextureOptions::NEAREST,
    TextureOptions::LINEAR_REPEAT,
    TextureOptions::NEAREST_MIRRORED_REPEAT,
    TextureOptions::LINEAR_REPEAT.with_mipmap_mode(Some(TextureFilter::Linear)),
];

pub struct Images {
    /// Replaced every frame.
    plasma: TextureHandle,
    /// Patched every frame.
    waterfall: TextureHandle,
    /// One is freed and made anew now and then.
    tiles: [TextureHandle; 4],
}

impl Images {
    pub fn new(context: &egui::Context) -> Self {
        let load = |name, image| context.load_texture(name, image, TextureOptions::LINEAR);
        Self {
            plasma: load("plasma", plasma(0.0)),
            waterfall: load("waterfall", waterfall(0, WATERFALL[0])),
            tiles: [0, 1, 2, 3].map(|index| tile(context, index, 0.0)),
        }
    }

    pub fn advance(&mut self, context: &egui::Context, frame: usize, time: f32) {
        self.plasma.set(plasma(time), TextureOptions::LINEAR);
        let column = waterfall(WATERFALL[0] + frame, 1);
        self.waterfall.set_partial([frame % WATERFALL[0], 0], column, TextureOptions::LINEAR);
        if frame % 120 == 2 {
            let index = frame / 120 % TILES.len();
            self.tiles[index] = tile(context, index, time);
        }
    }

    pub fn show(&self, ui: &mut Ui, time: f32) {
        let size = vec2((ui.available_width() - 8.0) / 2.0, 72.0).max(vec2(1.0, 1.0));
        ui.horizontal(|ui| {
            for texture in [&self.plasma, &self.waterfall] {
                ui.add(egui::Image::new((texture.id(), size)).corner_radius(6));
            }
        });
        ui.horizontal(|ui| {
            let side = (size.x / 2.0 - 4.0).max(1.0);
            for (texture, repeats) in self.tiles.iter().zip([1.0, 2.0, 2.0, 5.0]) {
                let start = if repeats > 1.0 { time * 0.2 % 2.0 } else { 0.0 };
                let uv = egui::Rect::from_min_size([start; 2].into(), vec2(repeats, repeats));
                ui.add(egui::Image::new((texture.id(), vec2(side, side))).uv(uv).corner_radius(6));
            }
        });
    }
}

/// An image whose pixels run from cold to hot as `heat` runs from 0 to 1.
fn heat_map([width, height]: [usize; 2], heat: impl Fn(f32, f32) -> f32) -> ColorImage {
    let pixels = (0..width * height).map(|index| {
        let heat = heat((index % width) as f32, (index / width) as f32).clamp(0.0, 1.0);
        let blue = 70.0 + 330.0 * heat * (1.0 - heat);
        Color32::from_rgb(
            (20.0 + 300.0 * heat) as u8,
            (16.0 + 210.0 * heat * heat) as u8,
            blue as u8,
        )
    });
    ColorImage::new([width, height], pixels.collect())
}

fn plasma(time: f32) -> ColorImage {
    heat_map([95, 57], |x, y| {
        let ripple = ((x - 30.0).hypot(y - 20.0) * 0.25 - time * 3.0).sin();
        0.5 + 0.2 * ((x * 0.09 + time).sin() + (y * 0.13 - time).cos()) + 0.15 * ripple
    })
}

/// Columns of the spectrum of a warbling note.
fn waterfall(first: usize, columns: usize) -> ColorImage {
    heat_map([columns, WATERFALL[1]], |x, y| {
        let pitch = 13.0 + 3.0 * ((first as f32 + x) * 0.11).sin();
        let harmonic = (WATERFALL[1] as f32 - y) / pitch;
        (harmonic * std::f32::consts::PI).cos().powi(8) * (1.1 - 0.18 * harmonic)
    })
}

fn tile(context: &egui::Context, index: usize, time: f32) -> TextureHandle {
    let side = [8, 16, 8, 64][index];
    let unit = |at: f32| (at + 0.5) / side as f32;
    let image = heat_map([side; 2], |x, y| match index {
        0 | 2 => 0.5 + 0.5 * ((unit(x) + unit(y)) * 7.0 + time).sin(),
        _ => 1.1 - 2.0 * (unit(x) - 0.5).hypot(unit(y) - 0.5),
    });
    context.load_texture("tile", image, TILES[index])
}
