//! Each target used as its documentation shows, together with the streams that it needs.

use crate::support::canvas::Canvas;
use crate::support::glsl::{self, shader};
use crate::support::painter::color;
use crate::support::*;
use bytemuck::{Pod, Zeroable};
use glow_stream::glow::{self, HasContext};
use glow_stream::{Attribute, Slice, StreamBuffer, Target, VertexArray};

const SIDE: i32 = 16;
const CORNERS: [[f32; 2]; 3] = [[0.0, 0.0], [1.0, 0.0], [0.5, 1.0]];

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Instance {
    pixel: [i16; 2],
    color: [u8; 4],
}

/// One frame, which has to paint row `y` of the canvas in [`colors`].
struct Row<'a> {
    gl: &'a glow::Context,
    y: i32,
    layout: &'a mut VertexArray,
    vertices: &'a mut StreamBuffer,
    /// The stream of the target under test.
    stream: &'a mut StreamBuffer,
}

/// A row's colours. Red and green are the same all along it, and the rows differ in length.
fn colors(y: i32) -> Vec<[u8; 4]> {
    (0..SIDE - y % 5).map(|x| color((y * 17 + (x + y) % 15 * 256) as u32)).collect()
}

/// Runs a frame for each row under each strategy, with instances that cover the row bound.
fn check(
    target: Target,
    fragment: &str,
    set_up: fn(&glow::Context, glow::Program),
    draw: fn(Row<'_>, [Slice; 2]),
) {
    let context = context();
    let gl = context.gl();
    let (desktop, es) = match target {
        Target::Storage => ((4, 3), (3, 1)),
        Target::Indirect => ((4, 0), (3, 1)),
        _ => ((3, 3), (3, 0)),
    };
    if !since(gl, desktop, es) {
        return lacking(&format!("instancing with {target} buffers"));
    }
    let attributes = [
        Attribute::new(0, 2, glow::FLOAT, 0),
        Attribute::new(1, 2, glow::SHORT, 0).integer().per_instance(),
        Attribute::new(2, 4, glow::UNSIGNED_BYTE, 4).normalized().per_instance(),
    ];
    let stages = glsl::stages(shader!("tests/instanced.vert"), fragment);
    // SAFETY: the context is current.
    let mut layout = unsafe {
        let program = glsl::program(gl, &stages, &["corner", "pixel", "color"]).unwrap();
        gl.use_program(Some(program));
        set_up(gl, program);
        let mut layout = VertexArray::new(gl, &attributes).unwrap();
        layout.bind(gl);
        layout
    };
    for strategy in strategies(gl) {
        let canvas = Canvas::new(gl, [SIDE; 2]).unwrap();
        let [mut vertices, mut stream] =
            [Target::Vertex, target].map(|target| build(gl, forced(target, strategy).capacity(64)));
        let mut expected = Vec::new();
        for y in 0..SIDE {
            let from_attributes = !matches!(target, Target::Uniform | Target::Storage);
            let instances = (0..).zip(colors(y)).map(|(x, color)| Instance {
                pixel: [x, y as i16],
                color: if from_attributes { color } else { [0; 4] },
            });
            let instances = vertices.push(gl, &instances.collect::<Vec<_>>()).unwrap();
            let corners = vertices.push(gl, &CORNERS).unwrap();
            // SAFETY: the context is current, the layout is bound, and the slices are of this frame.
            unsafe {
                layout.set_vertices(gl, corners);
                layout.set_instances(gl, instances);
            }
            let row =
                Row { gl, y, layout: &mut layout, vertices: &mut vertices, stream: &mut stream };
            draw(row, [corners, instances]);
            vertices.end_frame(gl).and(stream.end_frame(gl)).unwrap();
            expected.extend(colors(y));
            expected.resize(((y + 1) * SIDE) as usize, [0; 4]);
        }
        assert!(canvas.read() == expected, "wrong pixels from {stream:?}");
        assert_no_gl_error(gl);
        [vertices, stream].iter_mut().for_each(|stream| stream.destroy(gl));
    }
}

#[test]
fn instances_and_vertices_share_a_stream_or_have_one_each() {
    check(
        Target::Vertex,
        shader!("vertex_color.frag"),
        |_, _| {},
        |row, [_, instances]| {
            let stream = if row.y % 2 == 0 { row.stream } else { row.vertices };
            let corners = stream.push(row.gl, &CORNERS).unwrap();
            // SAFETY: the context is current, the layout is bound, and the slices are of this frame.
            unsafe {
                row.layout.set_vertices(row.gl, corners);
                row.gl.draw_arrays_instanced(
                    glow::TRIANGLES,
                    0,
                    corners.count(),
                    instances.count(),
                );
            }
        },
    );
}

#[test]
fn streamed_indices_draw_streamed_instances() {
    check(
        Target::Index,
        shader!("vertex_color.frag"),
        |_, _| {},
        |row, [_, instances]| {
            let (gl, indices) = (row.gl, row.stream.push(row.gl, &[2u16, 0, 1]).unwrap());
            let (count, offset) = (indices.count(), indices.offset());
            // SAFETY: the context is current, and the slices are of this frame.
            unsafe {
                gl.bind_buffer(glow::ELEMENT_ARRAY_BUFFER, Some(indices.buffer()));
                gl.draw_elements_instanced(
                    glow::TRIANGLES,
                    count,
                    glow::UNSIGNED_SHORT,
                    offset,
                    instances.count(),
                );
            }
        },
    );
}

#[test]
fn two_uniform_ranges_of_one_stream_are_bound_at_once() {
    // SAFETY: the context is current, and the program is linked.
    let set_up = |gl: &glow::Context, program| unsafe {
        for (binding, name) in (0..).zip(["Row", "Columns"]) {
            gl.uniform_block_binding(
                program,
                gl.get_uniform_block_index(program, name).unwrap(),
                binding,
            );
        }
    };
    check(Target::Uniform, shader!("tests/uniform_pair.frag"), set_up, |row, [_, instances]| {
        let mut columns = [[0.0f32; 4]; SIDE as usize];
        for (column, color) in columns.iter_mut().zip(colors(row.y)) {
            *column = color.map(|channel| f32::from(channel) / 255.0);
        }
        let red_green = row.stream.push(row.gl, &columns[0][..2]).unwrap();
        let blue_alpha = row.stream.push(row.gl, &columns).unwrap();
        // SAFETY: the context is current, and the slices are of this frame and cover their blocks.
        unsafe {
            row.stream.bind(row.gl, 0, red_green).unwrap();
            row.stream.bind(row.gl, 1, blue_alpha).unwrap();
            row.gl.draw_arrays_instanced(glow::TRIANGLES, 0, 3, instances.count());
        }
    });
}

#[test]
fn a_storage_range_is_an_array_as_long_as_what_was_pushed() {
    check(
        Target::Storage,
        shader!("tests/storage_array.frag"),
        |_, _| {},
        |row, _| {
            // The whole row is drawn, so only the array's length keeps its end blank.
            let whole =
                (0..SIDE as i16).map(|x| Instance { pixel: [x, row.y as i16], color: [0; 4] });
            let whole = row.vertices.push(row.gl, &whole.collect::<Vec<_>>()).unwrap();
            let colors = row.stream.push(row.gl, &colors(row.y)).unwrap();
            row.stream.push(row.gl, &[u32::MAX; 8]).unwrap();
            // SAFETY: the context is current, the layout is bound, and the slices are of this frame.
            unsafe {
                row.layout.set_instances(row.gl, whole);
                row.stream.bind(row.gl, 0, colors).unwrap();
                row.gl.draw_arrays_instanced(glow::TRIANGLES, 0, 3, SIDE);
            }
        },
    );
}

#[test]
fn each_command_of_an_indirect_slice_draws_streamed_instances() {
    check(
        Target::Indirect,
        shader!("vertex_color.frag"),
        |_, _| {},
        |row, [corners, instances]| {
            // The commands take turns to be the one that draws the whole row.
            let mut commands = [[corners.count(), 1, 0, 0]; 3];
            commands[row.y as usize % 3][1] = instances.count();
            let (gl, commands) = (row.gl, row.stream.push(row.gl, &commands).unwrap());
            // SAFETY: the context is current, and the commands stay within slices of this frame.
            unsafe {
                gl.bind_buffer(glow::DRAW_INDIRECT_BUFFER, Some(commands.buffer()));
                for index in 0..commands.count() {
                    gl.draw_arrays_indirect_offset(
                        glow::TRIANGLES,
                        commands.offset() + index * commands.stride(),
                    );
                }
            }
        },
    );
}
