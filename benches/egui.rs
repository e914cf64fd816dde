//! The example's egui painter against `egui_glow`, on the same recorded frames.
//!
//! `submit` is the time in the painter. `frame` includes the wait until the picture is finished.

use common::{Contender, contender, finish, race, timed};
use egui_example::interface::Interface;
use egui_example::painter::{Painter, Picture};
use egui_example::reference::Reference;
use glow_stream::{Builder, Driver, StreamBuffer, Target, glow};
use std::cell::OnceCell;
use std::time::Duration;
use support::canvas::Canvas;
use support::{SIZE, Screen};

const PIXELS: [u32; 2] = [SIZE[0] as u32, SIZE[1] as u32];
/// Frames that are painted once, to fill the font atlas and the plots, and frames that then repeat.
const LEAD_IN: usize = 24;
const LOOP: usize = 8;

fn main() {
    common::main(|criterion, screen| {
        let gl = screen.gl();
        let canvas = Canvas::new(gl, SIZE).unwrap();
        // SAFETY: the screen's context is current throughout.
        let driver = unsafe { Driver::probe(gl) };
        let builder = |target| StreamBuffer::builder(target).driver(&driver);
        // SAFETY: as above.
        let mut interface = unsafe { Interface::new(gl, builder(Target::Vertex), true) }.unwrap();
        for scene in ["example", "table"] {
            let pictures = OnceCell::new();
            for measure in ["submit", "frame"] {
                race(criterion, &format!("egui/{scene}/{measure}"), (1, "frame"), || {
                    let pictures = pictures.get_or_init(|| match scene {
                        "example" => example(gl, &mut interface, &builder),
                        _ => table(),
                    });
                    let time = move |paint: &mut dyn FnMut()| {
                        let submit = timed(paint);
                        let rest = timed(|| finish(gl));
                        if measure == "frame" { submit + rest } else { submit }
                    };
                    contenders(screen, &canvas, &builder, pictures, time)
                });
            }
        }
        interface.destroy(gl);
    });
}

fn contenders<'a>(
    screen: &'a Screen,
    canvas: &'a Canvas<'a>,
    builder: &dyn Fn(Target) -> Builder,
    pictures: &'a [Picture],
    time: impl Fn(&mut dyn FnMut()) -> Duration + Copy + 'a,
) -> Vec<Contender<'a>> {
    let gl = screen.gl();
    // SAFETY: the screen's context is current throughout.
    let (mut theirs, mut ours) = unsafe {
        (Reference::new(|name| screen.proc_address(name)), Painter::new(gl, builder).unwrap())
    };
    let translated: Vec<_> = pictures.iter().map(|picture| theirs.translate(picture)).collect();
    let (name, primitives) = (ours.vertices.strategy(), pictures[LEAD_IN].primitives.len());
    println!("= {primitives} primitives");
    let replay = |name: String, mut paint: Box<dyn FnMut(usize) + 'a>| {
        (0..LEAD_IN).for_each(&mut paint);
        let mut order = (LEAD_IN..LEAD_IN + LOOP).cycle();
        contender(name, move || {
            let index = order.next().unwrap();
            canvas.clear([0.0; 4]);
            finish(gl);
            time(&mut || paint(index))
        })
    };
    vec![
        replay("egui_glow".into(), Box::new(move |i| theirs.paint(&pictures[i], &translated[i]))),
        replay(name.to_string(), Box::new(move |i| ours.paint(gl, &pictures[i]).unwrap())),
    ]
}

/// The example's interface: a few large meshes, texture updates and a callback.
fn example(
    gl: &glow::Context,
    interface: &mut Interface,
    builder: &dyn Fn(Target) -> Builder,
) -> Vec<Picture> {
    // SAFETY: the screen's context is current throughout.
    let mut painter = unsafe { Painter::new(gl, builder) }.unwrap();
    let pictures = record(|input| {
        let picture = interface.run(input, PIXELS).0;
        painter.paint(gl, &picture).unwrap();
        interface.record(&painter);
        picture
    });
    painter.destroy(gl);
    pictures
}

/// A spreadsheet. Each cell clips its text, so each is a mesh of its own.
fn table() -> Vec<Picture> {
    let context = egui::Context::default();
    let mut random = fastrand::Rng::with_seed(1);
    record(|input| {
        let output = context.run_ui(input, |ui| {
            for cell in 0..15 * 30 {
                let corner = egui::pos2((cell % 15 * 64) as f32, (cell / 15 * 18) as f32);
                let rect = egui::Rect::from_min_size(corner, egui::vec2(62.0, 17.0));
                let (text, font) = (random.u32(..).to_string(), egui::FontId::monospace(12.0));
                let (cell, color) = (ui.painter_at(rect), egui::Color32::LIGHT_GRAY);
                cell.text(corner, egui::Align2::LEFT_TOP, text, font, color);
            }
        });
        Picture::of(&context, output, PIXELS).0
    })
}

fn record(mut frame: impl FnMut(egui::RawInput) -> Picture) -> Vec<Picture> {
    let pictures = (0..LEAD_IN + LOOP).map(|index| {
        let mut picture = frame(Interface::idle_input(PIXELS, 1.0, index as f32 / 20.0));
        if index < LEAD_IN {
            picture.primitives.clear();
        }
        picture
    });
    pictures.collect()
}
