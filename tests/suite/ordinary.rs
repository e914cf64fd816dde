//! Programs that keep the contract in ways that a stream might not expect.

use crate::support::painter::{LAYOUT, Painter, Piece, color, triangle};
use crate::support::*;
use glow_stream::glow::{self, HasContext};
use glow_stream::{Slice, Strategy, Target, VertexArray};

fn sound_strategies(gl: &glow::Context, target: Target) -> impl Iterator<Item = Strategy> {
    pairs(gl).into_iter().filter(move |pair| pair.0 == target).map(|pair| pair.1)
}

/// Has the painter stream only corners, with a constant colour until [`add_colors`].
fn stream_corners(gl: &glow::Context, painter: &mut Painter<'_>) {
    // SAFETY: the context is current, and the painter's program is in use.
    unsafe {
        painter.layout.unbind(gl);
        painter.layout.destroy(gl);
        painter.layout = VertexArray::new(gl, &LAYOUT[..1]).unwrap();
        painter.layout.bind(gl);
        gl.vertex_attrib_4_f32(1, 1.0, 1.0, 1.0, 1.0);
    }
}

/// Adds static colours, of which only the first triangle's are `color(7)`.
fn add_colors(gl: &glow::Context) {
    let colors: Vec<_> = (0..3000).map(|vertex| color(7 + vertex / 3)).collect();
    fixed(gl, glow::ARRAY_BUFFER, colors.as_flattened());
    // SAFETY: the context is current, and the buffer covers every vertex of a small ring.
    unsafe {
        gl.enable_vertex_attrib_array(1);
        gl.vertex_attrib_pointer_f32(1, 4, glow::UNSIGNED_BYTE, true, 0, 0);
    }
}

fn draw(gl: &glow::Context, painter: &mut Painter<'_>, vertices: Slice, indices: Option<Slice>) {
    // SAFETY: the context is current, the layout is bound, and the slices are of this frame.
    unsafe {
        match indices {
            Some(indices) => {
                painter.layout.draw_indexed(gl, glow::TRIANGLES, vertices, indices).unwrap()
            }
            None => painter.layout.draw(gl, glow::TRIANGLES, vertices),
        }
    }
}

const CORNERS: [[f32; 2]; 3] = [[0.0, 0.0], [1.0, 0.0], [0.5, 1.0]];

#[test]
fn static_attributes_start_at_their_first_vertex_whenever_they_are_added() {
    let context = context();
    let gl = context.gl();
    for strategy in sound_strategies(gl, Target::Vertex) {
        for (added_in, indexed) in [(0, false), (0, true), (100, false), (100, true)] {
            let mut painter = Painter::new(gl, Target::Vertex);
            let mut stream = build(gl, forced(Target::Vertex, strategy).capacity(8192));
            let mut indices = build(gl, forced(Target::Index, strategy));
            stream_corners(gl, &mut painter);
            for frame in 0..added_in + 3 {
                if frame == added_in {
                    add_colors(gl);
                }
                for _ in 0..2 {
                    let corners = stream.push(gl, &CORNERS).unwrap();
                    painter.aim(if frame < added_in { [255; 4] } else { color(7) });
                    let list = indexed.then(|| indices.push(gl, &[0u16, 1, 2]).unwrap());
                    draw(gl, &mut painter, corners, list);
                }
                stream.end_frame(gl).and(indices.end_frame(gl)).unwrap();
            }
            indices.destroy(gl);
            painter.finish(stream);
        }
    }
}

#[test]
fn an_attribute_that_is_first_enabled_in_the_middle_of_a_late_frame_is_right() {
    let context = context();
    let gl = context.gl();
    for strategy in sound_strategies(gl, Target::Vertex) {
        let mut painter = Painter::new(gl, Target::Vertex);
        let mut stream = build(gl, forced(Target::Vertex, strategy));
        stream_corners(gl, &mut painter);
        for index in 0..104 {
            if index == 102 {
                add_colors(gl);
            } else if index % 50 == 0 {
                stream.end_frame(gl).unwrap();
            }
            let corners = stream.push(gl, &CORNERS).unwrap();
            painter.aim(if index < 102 { [255; 4] } else { color(7) });
            draw(gl, &mut painter, corners, None);
        }
        painter.finish(stream);
    }
}

#[test]
fn a_layout_asks_nothing_and_with_the_promise_points_nothing() {
    let context = context();
    let gl = &shim::wrap(&context);
    for is_promised in [false, true] {
        let mut painter = Painter::new(gl, Target::Vertex);
        let mut stream = build(gl, forced(Target::Vertex, strategies(gl)[0]));
        // SAFETY: the context is current.
        let layout = unsafe { VertexArray::new(gl, &LAYOUT) }.unwrap();
        std::mem::replace(&mut painter.layout, layout.own_attributes(!is_promised)).destroy(gl);
        // SAFETY: as above.
        unsafe { painter.layout.bind(gl) };
        let first = painter.push(&mut stream, 0);
        painter.paint(first);
        let calls = shim::calls_in(|| painter.frame(&mut stream, &[0; 50]));
        assert_eq!(calls.get("GetVertexAttribfv"), None);
        assert_eq!(calls.get("VertexAttribPointer"), (!is_promised).then_some(&100));
        painter.finish(stream);
    }
}

#[test]
fn indices_can_come_in_arrays() {
    let context = context();
    let gl = context.gl();
    let mut painter = Painter::new(gl, Target::Vertex);
    let mut stream = build(gl, forced(Target::Vertex, strategies(gl)[0]));
    let mut indices = build(gl, forced(Target::Index, strategies(gl)[0]));
    // The first triangle is empty, so a draw of too few indices paints nothing.
    let mut lists = vec![
        indices.push(gl, &[[0u8, 0], [0, 0], [1, 2]]),
        indices.push(gl, &[[0u16, 0], [0, 0], [1, 2]]),
        indices.push(gl, &[[0u16; 3], [0, 1, 2]]),
        indices.push_bytes(gl, bytemuck::cast_slice(&[0u16, 0, 0, 0, 1, 2]), 6),
        indices.push(gl, &[[2u16; 3], [0, 1, 2], [1; 3]]).map(|all| all.range(1..2)),
    ];
    if since(gl, (0, 0), (3, 0)) {
        lists.push(indices.push(gl, &[[0u32; 3], [0, 1, 2]]));
    }
    for (number, list) in (0..).zip(lists) {
        painter.aim(color(number));
        draw(gl, &mut painter, stream.push(gl, &triangle(number)).unwrap(), Some(list.unwrap()));
    }
    let (vertices, wide) = (stream.push(gl, &triangle(0)).unwrap(), indices.push(gl, &[0u64; 3]));
    // SAFETY: the context is current, and the layout is bound.
    let refused =
        unsafe { painter.layout.draw_indexed(gl, glow::TRIANGLES, vertices, wide.unwrap()) };
    assert!(refused.unwrap_err().to_string().ends_with("and these have 8"));
    indices.destroy(gl);
    painter.finish(stream);
}

#[test]
fn a_layout_that_is_misused_says_how() {
    let context = context();
    let gl = context.gl();
    let mut stream = build(gl, forced(Target::Vertex, Strategy::SubData));
    let corners = stream.push(gl, &CORNERS).unwrap();
    let flat = stream.push(gl, CORNERS.as_flattened()).unwrap();
    // SAFETY: the context is current, and every draw is refused.
    unsafe {
        let refusal = |layout: &mut VertexArray, slice| {
            panic_message(|| layout.draw(gl, glow::TRIANGLES, slice))
        };
        let mut layout = VertexArray::new(gl, &LAYOUT[..1]).unwrap();
        assert!(refusal(&mut layout, corners).contains("before bind"));
        layout.bind(gl);
        assert!(refusal(&mut layout, flat).contains("ends at byte 8, and a pushed element has 4"));
        layout.abandon();
        assert!(refusal(&mut layout, corners).contains("abandon"));
        if let Ok(mut layout) = VertexArray::new(gl, &[LAYOUT[0], LAYOUT[1].per_instance()]) {
            layout.bind(gl);
            assert!(refusal(&mut layout, corners).contains("set_instances"));
            layout.set_instances(gl, stream.push(gl, &triangle(0)).unwrap());
            stream.end_frame(gl).unwrap();
            assert!(refusal(&mut layout, stream.push(gl, &CORNERS).unwrap()).contains("end_frame"));
        }
    }
    stream.destroy(gl);
    assert_no_gl_error(gl);
}

#[test]
fn a_layout_follows_a_buffer_that_is_made_again_under_its_name() {
    let context = context();
    let gl = &shim::wrap_with(&context, faults::reused_names(), &[]);
    for is_promised in [false, true] {
        let mut painter = Painter::new(gl, Target::Vertex);
        // SAFETY: the context is current, and the slice is drawn only while its name has a buffer.
        unsafe {
            let layout = VertexArray::new(gl, &LAYOUT).unwrap().own_attributes(!is_promised);
            std::mem::replace(&mut painter.layout, layout).destroy(gl);
            painter.layout.bind(gl);
            let make =
                |number| fixed(gl, glow::ARRAY_BUFFER, bytemuck::cast_slice(&triangle(number)));
            let slice = Slice::of_buffer(make(0), 0..36, 12).unwrap();
            for number in 1..4 {
                painter.paint(Piece { slice, number: number - 1 });
                gl.delete_buffer(slice.buffer());
                assert_eq!(make(number), slice.buffer());
                if is_promised {
                    painter.layout.bind(gl);
                }
            }
        }
        assert_eq!(painter.wrong_pixels().len(), 0);
    }
}

#[test]
fn vertices_can_come_from_a_stream_of_any_target() {
    let context = context();
    let gl = context.gl();
    for (target, strategy) in pairs(gl) {
        let mut painter = Painter::new(gl, Target::Vertex);
        let mut stream = build(gl, forced(target, strategy));
        let mut indices = build(gl, forced(Target::Index, strategy));
        for number in 0..12 {
            stream.push(gl, &[0u8; 64]).unwrap();
            let slice = stream.push(gl, &triangle(number)).unwrap();
            painter.paint(Piece { slice, number });
            painter.aim(color(number));
            draw(gl, &mut painter, slice, Some(indices.push(gl, &[0u16, 1, 2]).unwrap()));
        }
        indices.destroy(gl);
        painter.finish(stream);
    }
}

#[test]
fn a_wrong_first_and_a_part_of_another_writer_are_caught() {
    let context = context();
    let gl = context.gl();
    for strategy in strategies(gl) {
        let mut stream = build(gl, forced(Target::Vertex, strategy));
        let [(one, its_part), (other, _)] = [(); 2].map(|()| {
            let mut writer = stream.reserve::<u8>(gl, 64).unwrap();
            let part = writer.block(&[1u32; 4]);
            (writer.commit().unwrap(), part)
        });
        assert_eq!(one.part(its_part).count(), 4);
        for wrong in [other, stream.push(gl, &[1u32; 4]).unwrap()] {
            assert!(panic_message(|| wrong.part(its_part)).contains("another writer"));
        }
        stream.destroy(gl);
    }
    if !targets(gl).contains(&Target::Uniform) {
        return lacking("uniform buffers");
    }
    let mut stream = build(gl, forced(Target::Uniform, Strategy::SubData));
    let [first, second] = [(); 2].map(|()| stream.push(gl, &[[0u8; 7]]).unwrap());
    assert_eq!(first.first(), 0);
    assert!(panic_message(|| second.first()).contains("no first element of 7 bytes"));
    stream.destroy(gl);
}

#[test]
fn an_index_stream_leaves_the_bound_vertex_array_as_it_was() {
    let context = context();
    let gl = context.gl();
    let pushes_can =
        since(gl, (3, 1), (3, 0)) || gl.supported_extensions().contains("GL_ARB_copy_buffer");
    // SAFETY: the context is current.
    let bound = || unsafe { gl.get_parameter_buffer(glow::ELEMENT_ARRAY_BUFFER_BINDING) };
    for strategy in strategies(gl) {
        let _layout = Painter::new(gl, Target::Index);
        let mesh = Some(fixed(gl, glow::ELEMENT_ARRAY_BUFFER, &[0; 6]));
        let mut stream = build(gl, forced(Target::Index, strategy).capacity(4096));
        assert_eq!(bound(), mesh, "{strategy}, made");
        for frame in 0..320 {
            stream.push(gl, &vec![0u16; if frame % 315 == 10 { 1 << 20 } else { 30 }]).unwrap();
            if !pushes_can {
                // SAFETY: the context is current, and made the buffer.
                unsafe { gl.bind_buffer(glow::ELEMENT_ARRAY_BUFFER, mesh) };
            }
            stream.end_frame(gl).unwrap();
            assert_eq!(bound(), mesh, "{strategy}, frame {frame}");
        }
        stream.trim(gl);
        assert_eq!(stream.stats().total.shrinks, 1);
        stream.destroy(gl);
        assert_eq!(bound(), mesh, "{strategy}, destroyed");
        assert_no_gl_error(gl);
    }
}

/// The core profile has no default vertex array, and a strict driver refuses that binding then.
#[test]
fn an_index_stream_needs_no_vertex_array() {
    let context = context();
    let gl = &shim::wrap(&context);
    if !since(gl, (3, 1), (3, 0)) {
        return lacking("copies between buffers");
    }
    shim::inject(|real, call| match call {
        shim::Call::BindBuffer { target: glow::ELEMENT_ARRAY_BUFFER, .. } => {
            real.violations.push(format!("{call:?}"));
            0
        }
        _ => real.pass(call),
    });
    for strategy in strategies(gl) {
        let mut stream = build(gl, forced(Target::Index, strategy).capacity(64));
        for count in [3, 1 << 20, 3] {
            stream.push(gl, &vec![0u16; count]).and_then(|_| stream.end_frame(gl)).unwrap();
        }
        stream.destroy(gl);
    }
    assert_eq!(shim::real(|real| real.violations.clone()), [""; 0]);
    assert_no_gl_error(gl);
}
