//! The example's egui painter draws exactly what the published `egui_glow` draws.

use crate::support::canvas::Canvas;
use crate::support::headless::{Api, Context};
use crate::support::{self, assert_no_gl_error, forced, lacking, since};
use egui::epaint::{ClippedPrimitive, Mesh, Primitive};
use egui_example::interface::Interface;
use egui_example::painter::{Painter, Picture};
use egui_example::reference::Reference;
use glow_stream::glow::{self, HasContext};
use glow_stream::{Strategy, StreamBuffer, Target};
use std::collections::HashSet;

const SIZE: [u32; 2] = [560, 320];
/// Changing it makes egui add to its font atlas, and puts clip rectangles between pixels.
const SCALES: [f32; 5] = [0.6, 0.6, 0.6, 0.75, 0.75];

fn painter(gl: &glow::Context, strategy: Strategy) -> Painter {
    // Small rings, so that a few frames make them grow and wrap.
    // SAFETY: a test's context is current on its thread, and outlives its streams.
    unsafe { Painter::new(gl, |target| forced(target, strategy).capacity(4096)) }.unwrap()
}

/// The example's first frames, with a cleared rectangle, which it has none of, added to each.
fn pictures(interface: &mut Interface) -> Vec<Picture> {
    let pictures = SCALES.iter().enumerate().map(|(index, &scale)| {
        let input = Interface::idle_input(SIZE, scale, index as f32 * 0.4);
        let mut picture = interface.run(input, SIZE).0;
        let rect = |left: f32| egui::Rect::from_min_size([left, 90.3].into(), [50.0, 40.0].into());
        let primitive = Primitive::Clear(rect(30.4));
        picture.primitives.push(ClippedPrimitive { clip_rect: rect(50.7), primitive });
        picture
    });
    pictures.collect()
}

/// Paints each picture on a canvas of its own, and reads none back until all are queued.
fn film(gl: &glow::Context, mut paint: impl FnMut(usize)) -> Vec<Vec<[u8; 4]>> {
    let canvases = SCALES.map(|_| Canvas::new(gl, SIZE.map(|side| side as i32)).unwrap());
    for (index, canvas) in canvases.iter().enumerate() {
        canvas.bind();
        canvas.clear([0.1, 0.2, 0.3, 0.5]);
        paint(index);
    }
    canvases.iter().map(Canvas::read).collect()
}

fn compare_on_every_strategy(context: &Context) {
    let gl = context.gl();
    let knot = StreamBuffer::builder(Target::Vertex).strategy(Strategy::BufferData);
    // SAFETY: the context is current on this thread, and outlives both.
    let (mut interface, mut reference) = unsafe {
        (Interface::new(gl, knot, true).unwrap(), Reference::new(|name| context.proc_address(name)))
    };
    let pictures = pictures(&mut interface);
    let deltas = || pictures.iter().flat_map(|picture| picture.textures.set.values().flatten());
    assert!(deltas().any(|delta| delta.is_whole()) && deltas().any(|delta| !delta.is_whole()));
    assert!(pictures.iter().any(|picture| !picture.textures.free.is_empty()));
    let is_callback =
        |clipped: &ClippedPrimitive| matches!(clipped.primitive, Primitive::Callback(_));
    assert!(pictures.iter().all(|picture| picture.primitives.iter().any(is_callback)));

    let wanted = film(gl, |i| reference.paint(&pictures[i], &reference.translate(&pictures[i])));
    let colors: HashSet<_> = wanted[SCALES.len() - 1].iter().collect();
    assert!(colors.len() > 2000, "egui_glow drew only {} colours", colors.len());

    for strategy in support::strategies(gl) {
        let mut painter = painter(gl, strategy);
        let got = film(gl, |index| painter.paint(gl, &pictures[index]).unwrap());
        for (frame, (got, wanted)) in got.iter().zip(&wanted).enumerate() {
            if got != wanted {
                let differing = got.iter().zip(wanted).filter(|(a, b)| a != b).count();
                panic!("{differing} pixels differ in frame {frame} under {strategy}");
            }
        }
        assert!(painter.vertices.stats().total.growths > 0);
        interface.record(&painter);
        painter.destroy(gl);
    }
    interface.destroy(gl);
    assert_no_gl_error(gl);
}

#[test]
fn no_pixel_differs_from_egui_glow() {
    compare_on_every_strategy(&support::context());
}

#[test]
fn no_pixel_differs_from_egui_glow_without_base_vertex() {
    support::with_environment(
        &[("MESA_GLES_VERSION_OVERRIDE", "3.0"), ("MESA_EXTENSION_OVERRIDE", "")],
        || match Context::new(Api::Gles(3, 0)) {
            Ok(context) if !since(context.gl(), (3, 2), (3, 2)) => {
                compare_on_every_strategy(&context)
            }
            _ => lacking("ES 3.0 or 3.1"),
        },
    );
}

#[test]
fn a_frame_that_fails_is_ended_and_leaves_the_state_clean() {
    fn assert_send<T: Send>(_: &T) {}

    let context = support::context();
    let gl = context.gl();
    let _canvas = Canvas::new(gl, [8, 8]).unwrap();
    let mut painter = painter(gl, Strategy::SubData);
    assert_send(&painter);
    let mut mesh = Mesh::with_texture(egui::TextureId::User(7));
    let everything = egui::Rect::from_min_size(egui::Pos2::ZERO, [8.0, 8.0].into());
    mesh.add_rect_with_uv(everything, everything, egui::Color32::RED);
    let primitives =
        vec![ClippedPrimitive { clip_rect: everything, primitive: Primitive::Mesh(mesh) }];
    let textures = egui::TexturesDelta::default();
    let picture = Picture { size: [8, 8], pixels_per_point: 1.0, primitives, textures };

    let error = painter.paint(gl, &picture).unwrap_err();
    assert_eq!(error.to_string(), "there is no texture User(7)");
    assert_eq!(painter.vertices.stats().last_frame.bytes, 80);
    // SAFETY: the context is current.
    assert!(!unsafe { gl.is_enabled(glow::SCISSOR_TEST) });
    painter.destroy(gl);
    assert_no_gl_error(gl);
}
