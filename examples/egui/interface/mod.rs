//! A busy, animated interface that reports on the streams that paint it.

mod images;
mod knot;

use super::painter::{Callback, Painter, Picture, Result};
use egui::{Color32, RichText, Ui, vec2};
use egui_plot::{Bar, BarChart, Legend, Line, Plot, PlotPoints};
use glow_stream::{Builder, Stats, glow};
use images::Images;
use knot::Knot;
use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

const STREAMS: [(&str, Color32); 3] = [
    ("vertices", Color32::from_rgb(86, 180, 233)),
    ("indices", Color32::from_rgb(230, 159, 0)),
    ("pixels", Color32::from_rgb(204, 121, 167)),
];
const HISTORY: usize = 240;

pub struct Interface {
    pub context: egui::Context,
    images: Images,
    knot: Arc<Mutex<Knot>>,
    /// The statistics of [`STREAMS`] after each of the last frames.
    history: VecDeque<[Stats; 3]>,
    /// What differs between drivers and runs, unless the picture has to be repeatable.
    status: Option<String>,
    frame: usize,
    bars: usize,
    animate: bool,
    note: String,
}

impl Interface {
    /// `vertices` describes the paint callback's stream.
    ///
    /// # Safety
    ///
    /// `gl` is current now, when the pictures are painted, and at [`destroy`](Self::destroy).
    pub unsafe fn new(gl: &glow::Context, vertices: Builder, repeatable: bool) -> Result<Self> {
        let context = egui::Context::default();
        context.set_theme(egui::Theme::Dark);
        Ok(Self {
            images: Images::new(&context),
            context,
            // SAFETY: the caller vouches for the context.
            knot: Arc::new(Mutex::new(unsafe { Knot::new(gl, vertices) }?)),
            history: VecDeque::new(),
            status: (!repeatable).then(String::new),
            frame: 0,
            bars: 96,
            animate: true,
            note: "Type here".to_owned(),
        })
    }

    /// The input for a frame of `size` pixels that nobody touches.
    pub fn idle_input(size: [u32; 2], pixels_per_point: f32, time: f32) -> egui::RawInput {
        let points = vec2(size[0] as f32, size[1] as f32) / pixels_per_point;
        let mut input = egui::RawInput {
            screen_rect: Some(egui::Rect::from_min_size(egui::Pos2::ZERO, points)),
            time: Some(time.into()),
            ..Default::default()
        };
        let viewport = input.viewports.entry(egui::ViewportId::ROOT).or_default();
        viewport.native_pixels_per_point = Some(pixels_per_point);
        input
    }

    /// Lays out one frame of `size` pixels.
    pub fn run(
        &mut self,
        input: egui::RawInput,
        size: [u32; 2],
    ) -> (Picture, egui::PlatformOutput) {
        let (context, time) = (self.context.clone(), input.time.unwrap_or_default() as f32);
        self.images.advance(&context, self.frame, time);
        self.frame += 1;
        let output = context.run_ui(input, |ui| self.show(ui, time));
        Picture::of(&context, output, size)
    }

    /// Notes what the painter's streams did in the frame that has just ended.
    pub fn record(&mut self, painter: &Painter) {
        let (vertices, pixels) = (&painter.vertices, painter.textures.pixels.stream());
        let pixels = pixels.map(|stream| stream.stats()).unwrap_or_default();
        self.history.push_back([vertices.stats(), painter.indices.stats(), pixels]);
        if self.history.len() > HISTORY {
            self.history.pop_front();
        }
        if let Some(status) = &mut self.status {
            let (strategy, Stats { capacity, total, .. }) = (vertices.strategy(), vertices.stats());
            let (ring, waits, waited) = (capacity >> 10, total.waits, total.time_waited);
            let time = 1000.0 * self.context.input(|input| input.unstable_dt);
            *status = format!(
                "{strategy} · {ring} KiB ring · {waits} waits, {waited:.1?} · {time:.1} ms a frame"
            );
        }
    }

    pub fn destroy(self, gl: &glow::Context) {
        // SAFETY: the context is current, as promised to `new`.
        unsafe { self.knot.lock().expect("no callback panicked").destroy(gl) };
    }

    fn show(&mut self, ui: &mut Ui, time: f32) {
        egui::Panel::top("title").show(ui, |ui| {
            ui.horizontal(|ui| {
                ui.heading(RichText::new("egui on glow-stream").color(Color32::WHITE));
                ui.separator();
                ui.label(format!("frame {}", self.frame));
                ui.monospace(self.status.as_deref().unwrap_or_default());
            });
        });
        egui::Panel::left("controls").exact_size(230.0).show(ui, |ui| self.controls(ui, time));
        egui::Panel::right("pictures").exact_size(250.0).show(ui, |ui| {
            ui.strong("Images, through a texture stream");
            self.images.show(ui, time);
            ui.separator();
            ui.strong("A paint callback with its own stream");
            egui::Frame::canvas(ui.style()).show(ui, |ui| self.callback(ui, time));
        });
        egui::CentralPanel::default().show(ui, |ui| self.plots(ui, time));
    }

    fn controls(&mut self, ui: &mut Ui, time: f32) {
        ui.strong("Last frame");
        egui::Grid::new("counts").striped(true).min_col_width(64.0).show(ui, |ui| {
            for title in ["stream", "bytes", "total KiB"] {
                ui.weak(title);
            }
            ui.end_row();
            let latest = self.history.back().copied().unwrap_or_default();
            for ((name, color), stats) in STREAMS.into_iter().zip(latest) {
                ui.colored_label(color, name);
                ui.monospace(stats.last_frame.bytes.to_string());
                ui.monospace((stats.total.bytes >> 10).to_string());
                ui.end_row();
            }
        });
        ui.separator();
        ui.strong("Load");
        ui.checkbox(&mut self.animate, "Vary the number of bars");
        if self.animate {
            self.bars = (130.0 - 60.0 * (time * 2.3).cos() + 30.0 * (time * 7.0).sin()) as usize;
        }
        ui.add(egui::Slider::new(&mut self.bars, 1..=5000).logarithmic(true).text("bars"));
        ui.add(egui::ProgressBar::new(time * 0.19 % 1.0).show_percentage());
        ui.text_edit_singleline(&mut self.note);
        ui.separator();
        ui.strong("Log");
        egui::ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            for [vertices, indices, _] in self.history.iter().rev().take(24) {
                let (frame, triangles) = (vertices.frames, indices.last_frame.bytes / 12);
                ui.monospace(format!("frame {frame:<5}{triangles:>6} triangles"));
            }
        });
    }

    fn plots(&self, ui: &mut Ui, time: f32) {
        let height = (ui.available_height() / 2.0 - 22.0).max(1.0);
        ui.strong("KiB streamed in each frame, from Stats");
        let legend = Legend::default().position(egui_plot::Corner::LeftTop);
        Plot::new("stats").height(height).include_y(0).legend(legend).show(ui, |plot| {
            for (index, (name, color)) in STREAMS.into_iter().enumerate() {
                let point = |stats: &[Stats; 3]| {
                    [stats[0].frames as f64, stats[index].last_frame.bytes as f64 / 1024.0]
                };
                // The first frame carries the whole font atlas, which would flatten the rest.
                let steady = self.history.iter().filter(|stats| stats[0].frames > 1);
                let points: PlotPoints<'_> = steady.map(point).collect();
                plot.line(Line::new(name, points).color(color).width(1.5).fill(0.0));
            }
        });
        ui.strong("The load");
        Plot::new("load").height(height).include_y(1).show(ui, |plot| {
            let bars = (0..self.bars).map(|index| {
                let x = index as f32 / self.bars as f32;
                let wave = 0.25 * (x * 9.0 - time * 2.0).sin() + 0.12 * (x * 31.0 + time).sin();
                let color = Color32::from(egui::ecolor::Hsva::new(0.45 + 0.4 * x, 0.8, 0.8, 1.0));
                let bar = Bar::new(index as f64, f64::from(0.55 + wave)).width(0.7);
                bar.fill(color.gamma_multiply(0.6)).stroke((0.5, color))
            });
            plot.bar_chart(BarChart::new("bars", bars.collect()));
        });
    }

    fn callback(&self, ui: &mut Ui, time: f32) {
        let (_, rect) = ui.allocate_space(ui.available_size());
        let knot = Arc::clone(&self.knot);
        let callback: Callback = Box::new(move |gl, info| {
            let mut knot = knot.lock().expect("no callback panicked");
            // SAFETY: pictures are painted with the context current, as promised to `new`.
            unsafe { knot.draw(gl, time, info.viewport.aspect_ratio()) }
        });
        ui.painter().add(egui::PaintCallback { rect, callback: Arc::new(callback) });
        let (corner, font) = (egui::Align2::RIGHT_BOTTOM, egui::FontId::proportional(12.0));
        let place = rect.right_bottom() - vec2(4.0, 2.0);
        ui.painter().text(place, corner, "a (2, 5) torus knot", font, Color32::GRAY);
    }
}
