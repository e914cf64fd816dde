//! Ranges, instances, and attributes from several sources.

use crate::support::canvas::Canvas;
use crate::support::glsl::{self, shader};
use crate::support::painter::{LAYOUT, Painter, Piece, color, triangle};
use crate::support::*;
use bytemuck::NoUninit;
use glow_stream::glow::{self, HasContext, TRIANGLES};
use glow_stream::{Attribute, Error, Slice, Strategy, StreamBuffer, Target, VertexArray};

const CORNERS: [[f32; 2]; 3] = [[0.0, 0.0], [1.0, 0.0], [0.5, 1.0]];
const CORNER: Attribute = Attribute::new(0, 2, glow::FLOAT, 0);
const COLOR: Attribute = Attribute::new(1, 4, glow::UNSIGNED_BYTE, 0).normalized();
const MATRIX: Attribute = Attribute::new(2, 3, glow::FLOAT, 0).columns(3);

/// `elements` in a static buffer, after 12 bytes of something else. A vertex array is bound.
pub fn kept<T: NoUninit>(gl: &glow::Context, target: Target, elements: &[T]) -> Slice {
    let bytes = [&[0xff; 12], bytemuck::cast_slice::<T, u8>(elements)].concat();
    let buffer = fixed(gl, target.binding(), &bytes);
    Slice::of_buffer(buffer, 12..bytes.len(), size_of::<T>()).unwrap()
}

/// Runs `test` with a small vertex stream and a small index stream under each strategy.
fn each_strategy(gl: &glow::Context, mut test: impl FnMut(&mut [StreamBuffer; 2])) {
    for strategy in strategies(gl) {
        let made = |target| build(gl, forced(target, strategy).capacity(256));
        let mut streams = [Target::Vertex, Target::Index].map(made);
        test(&mut streams);
        streams.iter_mut().for_each(|stream| stream.destroy(gl));
    }
}

fn layout(gl: &glow::Context, attributes: &[Attribute]) -> Result<VertexArray, Error> {
    // SAFETY: a test's context is current on its thread.
    unsafe {
        let mut layout = VertexArray::new(gl, attributes)?;
        layout.bind(gl);
        Ok(layout)
    }
}

/// Gives the painter another layout.
fn use_layout(gl: &glow::Context, painter: &mut Painter<'_>, attributes: &[Attribute]) {
    // SAFETY: the context is current, and the painter's layout is bound.
    unsafe { painter.layout.unbind(gl) };
    painter.layout.destroy(gl);
    painter.layout = layout(gl, attributes).unwrap();
}

#[test]
fn ranges_of_one_upload_are_drawn_apart() {
    let context = context();
    let gl = context.gl();
    let mut painter = Painter::new(gl, Target::Vertex);
    each_strategy(gl, |[vertices, indices]| {
        for _ in 0..6 {
            let numbers = [(); 5].map(|()| painter.number());
            let all = vertices.push(gl, numbers.map(triangle).as_flattened()).unwrap();
            // The second triangle starts 6 bytes in.
            let list = indices.push(gl, &[0u16, 1, 2, 5, 3, 4]).unwrap();
            for (at, number) in numbers.into_iter().enumerate().rev() {
                painter.paint(Piece { slice: all.range(3 * at..).range(..=2), number });
            }
            for (part, number) in [(3..6, numbers[3]), (0..3, numbers[2])] {
                painter.aim(color(number));
                // SAFETY: the layout is bound, and the indices lie within the vertices.
                unsafe {
                    painter
                        .layout
                        .draw_indexed(gl, TRIANGLES, all.range(6..12), list.range(part))
                        .unwrap();
                }
            }
            painter.aim([0; 4]);
            // SAFETY: the layout is bound.
            unsafe { painter.layout.draw(gl, TRIANGLES, all.range(15..)) };
            vertices.end_frame(gl).and(indices.end_frame(gl)).unwrap();
        }
        painter.assert_right(vertices);
    });
}

#[test]
fn a_range_costs_a_draw_and_no_other_call() {
    let context = context();
    let gl = &shim::wrap(&context);
    let mut painter = Painter::new(gl, Target::Vertex);
    painter.layout.destroy(gl);
    painter.layout = layout(gl, &LAYOUT).unwrap().own_attributes(false);
    let mut stream = build(gl, forced(Target::Vertex, Strategy::SubData));
    let triangles: Vec<_> = (0..10).flat_map(triangle).collect();
    for all in [stream.push(gl, &triangles).unwrap(), kept(gl, Target::Vertex, &triangles)] {
        let mut paint = |number: u32| {
            painter.paint(Piece { slice: all.range(3 * number as usize..).range(..3), number });
        };
        paint(0);
        assert_eq!(shim::calls_in(|| (1..10).for_each(paint)), [("DrawArrays", 9)].into());
    }
    painter.finish(stream);
}

#[test]
fn each_source_is_streamed_or_static() {
    let context = context();
    let gl = context.gl();
    let mut painter = Painter::new(gl, Target::Vertex);
    use_layout(gl, &mut painter, &[CORNER, COLOR.source(7)]);
    let corners = kept(gl, Target::Vertex, &CORNERS);
    let colors = kept(gl, Target::Vertex, [1, 2].map(|n| [color(n); 3]).as_flattened());
    let list = kept(gl, Target::Index, &[2u16, 0, 1]);
    each_strategy(gl, |[stream, _]| {
        for frame in 0..16 {
            let number = if frame & 1 == 0 { painter.number() } else { 2 };
            let colors = match frame & 1 {
                0 => stream.push(gl, &[color(number); 3]).unwrap(),
                _ => colors.range(3..),
            };
            // SAFETY: the layout is bound, and the slices are static or of this frame.
            unsafe {
                painter.layout.set_source(gl, 7, colors);
                // The source is remembered, with vertex array objects or without.
                painter.layout.unbind(gl);
                painter.layout.bind(gl);
                for _ in 0..2 {
                    let streamed = stream.push(gl, &CORNERS).unwrap();
                    let corners = if frame & 2 == 0 { streamed } else { corners };
                    painter.aim(color(number));
                    match frame & 4 {
                        0 => painter.layout.draw(gl, TRIANGLES, corners),
                        _ => painter.layout.draw_indexed(gl, TRIANGLES, corners, list).unwrap(),
                    }
                }
            }
            stream.end_frame(gl).unwrap();
        }
        painter.assert_right(stream);
    });
}

/// The matrix that puts [`CORNERS`] on a pixel of an 8 by 8 canvas.
fn to_pixel(index: u32) -> [[f32; 3]; 3] {
    let [x, y] = [index % 8, index / 8].map(|at| at as f32 / 4.0 - 1.0);
    [[0.25, 0.0, 0.0], [0.0, 0.25, 0.0], [x, y, 1.0]]
}

#[test]
fn matrices_place_vertices_and_instances_of_static_and_streamed_meshes() {
    let context = context();
    let gl = context.gl();
    let stages = glsl::stages(shader!("tests/placed.vert"), shader!("vertex_color.frag"));
    // SAFETY: the context is current.
    unsafe { gl.use_program(glsl::program(gl, &stages, &["corner", "color", "to_clip"]).ok()) };
    let expected: Vec<_> = (0..64).map(color).collect();
    let places: Vec<_> = (0..64).map(to_pixel).collect();

    let mut plain = layout(gl, &[CORNER.source(1), COLOR.source(2), MATRIX]).unwrap();
    let mesh = kept(gl, Target::Vertex, &CORNERS);
    each_strategy(gl, |[stream, _]| {
        let canvas = Canvas::new(gl, [8, 8]).unwrap();
        // SAFETY: the layout is bound, and the slices are static or of this frame.
        unsafe {
            plain.set_source(gl, 1, mesh);
            for (&color, &place) in expected.iter().zip(&places) {
                plain.set_source(gl, 2, stream.push(gl, &[color; 3]).unwrap());
                plain.draw(gl, TRIANGLES, stream.push(gl, &[place; 3]).unwrap());
            }
        }
        assert!(canvas.read() == expected, "wrong pixels from {stream:?}");
    });
    if !since(gl, (3, 3), (3, 0)) {
        // SAFETY: the context is current, and nothing is drawn.
        let errors = unsafe {
            [
                plain.draw_instanced(gl, TRIANGLES, mesh, mesh),
                plain.draw_indexed_instanced(
                    gl,
                    TRIANGLES,
                    mesh,
                    kept(gl, Target::Index, &[0u8]),
                    mesh,
                ),
            ]
        };
        assert!(errors.iter().all(|error| matches!(error, Err(Error::Unsupported { .. }))));
        return assert_no_gl_error(gl);
    }

    let attributes = [CORNER, COLOR.per_instance().source(1), MATRIX.per_instance()];
    let mut instanced = layout(gl, &attributes).unwrap();
    let (colors, list) =
        (kept(gl, Target::Vertex, &expected), kept(gl, Target::Index, &[1u8, 2, 0]));
    each_strategy(gl, |[stream, indices]| {
        let canvas = Canvas::new(gl, [8, 8]).unwrap();
        for row in 0..8 {
            let instances = stream.push(gl, &places[8 * row..][..8]).unwrap();
            let mesh = if row & 1 == 0 { stream.push(gl, &CORNERS).unwrap() } else { mesh };
            let list = if row & 2 == 0 { indices.push(gl, &[2u16, 1, 0]).unwrap() } else { list };
            for part in [3..8, 3..3, 0..3] {
                // SAFETY: the layout is bound, and the slices are static or of this frame.
                unsafe {
                    instanced.set_source(gl, 1, colors.range(8 * row + part.start..));
                    let instances = instances.range(part);
                    match row {
                        ..2 => instanced.draw_instanced(gl, TRIANGLES, mesh, instances),
                        _ => instanced.draw_indexed_instanced(gl, TRIANGLES, mesh, list, instances),
                    }
                    .unwrap();
                }
            }
            stream.end_frame(gl).and(indices.end_frame(gl)).unwrap();
        }
        assert!(canvas.read() == expected, "wrong instances from {stream:?}");
    });
    assert_no_gl_error(gl);
}

#[test]
fn bgra_colors_are_read_as_rgba_or_refused() {
    let context = context();
    let gl = context.gl();
    let attributes = [LAYOUT[0], Attribute::new(1, 4, glow::UNSIGNED_BYTE, 8).bgra()];
    if gl.version().is_embedded {
        let error = layout(gl, &attributes).unwrap_err();
        return assert!(matches!(error, Error::Unsupported { .. }), "{error}");
    }
    let mut painter = Painter::new(gl, Target::Vertex);
    use_layout(gl, &mut painter, &attributes);
    each_strategy(gl, |[stream, _]| {
        painter.paint(Piece { slice: stream.push(gl, &triangle(0x123)).unwrap(), number: 0x321 });
        painter.assert_right(stream);
    });
}

#[test]
fn a_bad_range_layout_or_source_is_refused_with_its_numbers() {
    let context = context();
    let gl = context.gl();
    let cases: [(&[Attribute], _); 7] = [
        (&[MATRIX.columns(5)], "has 5 columns"),
        (&[MATRIX, Attribute::new(4, 1, glow::FLOAT, 0)], "attribute 4 is given twice"),
        (&[Attribute::new(u32::MAX, 4, glow::FLOAT, 0).columns(4)], "needs a location below"),
        (&[Attribute::new(0, 4, glow::FLOAT, 2032).columns(2)], "is at offset 2048"),
        (&[CORNER.bgra()], "has 2 of 0x1406"),
        (&[COLOR.integer().bgra()], "is BGRA"),
        (&[CORNER.source(1), COLOR.source(1).per_instance()], "per instance"),
    ];
    for (attributes, words) in cases {
        let error = layout(gl, attributes).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }

    let mut layout = layout(gl, &[CORNER, COLOR.source(1)]).unwrap();
    let mesh = kept(gl, Target::Vertex, &CORNERS);
    #[expect(clippy::reversed_empty_ranges)]
    for (bytes, stride) in [(0..10, 4), (8..4, 4), (0..8, 0), (0..1 << 31, 4)] {
        let error = Slice::of_buffer(mesh.buffer(), bytes.clone(), stride).unwrap_err();
        assert!(error.to_string().contains(&format!("bytes {bytes:?}")), "{error}");
    }
    assert_eq!(
        panic_message(|| mesh.range(1..=3)),
        "elements 1..4 are not a range of a slice of 3"
    );
    assert!(panic_message(|| mesh.range(4..)).contains("4..3"));
    // SAFETY: the layout is bound, and each call panics before it draws.
    unsafe {
        let message = panic_message(|| layout.draw(gl, TRIANGLES, mesh));
        assert_eq!(message, "source 1 needs set_source first");
        assert!(panic_message(|| layout.set_source(gl, 2, mesh)).ends_with("source 2"));
        layout.set_source(gl, 1, mesh.range(1..));
        let message = panic_message(|| layout.draw(gl, TRIANGLES, mesh));
        assert_eq!(message, "source 1 has 2 elements for a draw of 3");
    }
    assert_no_gl_error(gl);
}
