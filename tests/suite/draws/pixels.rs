//! Every route draws what one plain draw for each object does.

use super::rig::{self, Draw, Record, Rig, Shape, scatter};
use crate::support::glsl::{self, shader};
use crate::support::*;
use glow_stream::draws::{Mesh, Order, Route};
use glow_stream::glow::{self, HasContext};
use glow_stream::{Attribute, Error, Target, WhenFull};

#[test]
fn static_and_streamed_meshes_through_small_rings_under_every_strategy() {
    let context = context();
    let (rig, gl) = (Rig::new(&context), context.gl());
    for strategy in strategies(gl) {
        let small = |target| forced(target, strategy).capacity(2048);
        let (records, commands) = (small(Target::Vertex), small(Target::Indirect));
        let [mut vertices, mut indices] =
            [Target::Vertex, Target::Index].map(|one| build(gl, small(one)));
        let fixed = [&records, &commands].map(|one| one.clone().when_full(WhenFull::Wait));
        for [records, commands] in [[records, commands], fixed] {
            for mut list in rig.lists(rig.builder().streams(records, commands)) {
                for (seed, order) in
                    (0..).zip([Order::Submission, Order::Grouped, Order::Submission])
                {
                    let mut shapes = rig.shapes.clone();
                    shapes.extend((0..rig::ALIKE).map(|index| {
                        let corners = vertices.push(gl, &rig::corners(index + seed)).unwrap();
                        Shape(glow::TRIANGLES, corners, indices.push(gl, &[3u16, 2, 0]).ok())
                    }));
                    let draws = scatter(&shapes, [200, 97, 61][seed], seed as u64);
                    assert_eq!(rig.check(&mut list, order, &draws).records, draws.len() as u64);
                    vertices.end_frame(gl).and(indices.end_frame(gl)).unwrap();
                }
                list.destroy(gl);
            }
        }
        vertices.destroy(gl);
        indices.destroy(gl);
    }
}

#[test]
fn instances_flushes_and_draws_of_the_callers_own_keep_their_order() {
    let context = context();
    let (rig, gl) = (Rig::new(&context), context.gl());
    let mut draws = scatter(&rig.shapes, 700, 7);
    // More of one mesh than a new list has room for.
    draws[20..620].iter_mut().for_each(|draw| draw.0 = rig.shapes[3]);
    let (mut lists, mut others) = (rig.lists(rig.builder()), rig.lists(rig.builder()));
    for (list, other) in lists.iter_mut().zip(others.iter_mut().rev()) {
        rig.assert_draws(&draws, list.route().name(), || {
            let mut pass = list.begin(gl, Order::Submission).unwrap();
            let mut give = |draws: &[Draw]| {
                for run in draws.chunk_by(|one, next| one.0 == next.0) {
                    let records: Vec<Record> = run.iter().map(|draw| draw.1).collect();
                    pass.draw_instances(&run[0].0.mesh(), &records).unwrap();
                    pass.draw_instances(&rig.shapes[9].mesh(), &[]).unwrap();
                }
                pass.flush().unwrap();
            };
            give(&draws[..640]);
            rig::frame(gl, other, Order::Submission, &draws[640..660]);
            give(&draws[660..680]);
            // The rest is drawn when the pass is dropped.
            draws[680..]
                .iter()
                .for_each(|(shape, record)| pass.draw(&shape.mesh(), record).unwrap());
        });
    }
    lists.iter_mut().chain(&mut others).for_each(|list| list.destroy(gl));
}

#[test]
fn integer_records_reach_the_shader_on_every_route() {
    let context = context();
    let (rig, gl) = (Rig::new(&context), context.gl());
    if !since(gl, (3, 0), (3, 0)) {
        return lacking("integer attributes");
    }
    let stages = glsl::stages(shader!("tests/instanced.vert"), shader!("vertex_color.frag"));
    // SAFETY: the context is current.
    unsafe { gl.use_program(glsl::program(gl, &stages, &["corner", "pixel", "color"]).ok()) };
    let triangle = rig::buffer(gl, &[[4.0f32, 0.0], [5.0, 0.0], [4.5, 2.0]]);
    let triangle = Mesh::new(glow::TRIANGLES, triangle).unwrap();
    let record = [
        Attribute::new(1, 2, glow::SHORT, 0).integer(),
        Attribute::new(2, 4, glow::UNSIGNED_BYTE, 4).normalized(),
    ];
    for &route in super::rig::ROUTES {
        // SAFETY: the context is current, and outlives the list.
        let mut list = match unsafe { rig.builder().route(route).build(gl, rig::VERTEX, &record) } {
            Err(Error::Unsupported { .. }) => continue,
            list => list.unwrap(),
        };
        let picture = rig.picture(|| {
            let records: [[i16; 4]; 2] = [[-3, 5, 10, -1], [7, 2, 20, -1]];
            list.begin(gl, Order::Submission).unwrap().draw_instances(&triangle, &records).unwrap();
        });
        let seen = [picture[10 * 32 + 2], picture[4 * 32 + 22]];
        assert_eq!(seen, [[10, 0, 255, 255], [20, 0, 255, 255]], "{route}");
        list.destroy(gl);
    }
}

#[test]
fn constants_have_the_values_that_arrays_would() {
    use glow::*;
    let context = context();
    let gl = &shim::wrap(&context);
    let rig = Rig::shimmed(&context, gl, &[]);
    let of = |components, data_type| Attribute::new(2, components, data_type, 0);
    let cases: [(Attribute, u64, [f32; 4]); 13] = [
        (of(3, BYTE), 0x00_7f_80_fe, [-2.0, -128.0, 127.0, 1.0]),
        (of(4, BYTE).normalized(), 0x00_7f_80_81, [-1.0, -1.0, 1.0, 0.0]),
        (of(4, UNSIGNED_BYTE).bgra(), 0xff_33_00_66, [0.2, 0.0, 0.4, 1.0]),
        (of(2, SHORT).normalized(), 0x7fff_8000, [-1.0, 1.0, 0.0, 1.0]),
        (of(2, UNSIGNED_SHORT).normalized(), 0xffff_3333, [0.2, 1.0, 0.0, 1.0]),
        (of(2, INT), 0x0000_0009_ffff_fffb, [-5.0, 9.0, 0.0, 1.0]),
        (of(1, UNSIGNED_INT).normalized(), 0x3333_3333, [0.2, 0.0, 0.0, 1.0]),
        (of(1, FIXED), 0xfffe_8000, [-1.5, 0.0, 0.0, 1.0]),
        (of(1, DOUBLE), 0.75f64.to_bits(), [0.75, 0.0, 0.0, 1.0]),
        (of(4, HALF_FLOAT), 0x7c00_0001_c100_3c00, [1.0, -2.5, 0.5f32.powi(24), f32::INFINITY]),
        (of(4, INT_2_10_10_10_REV), 2 << 30 | 511 << 20 | 1023 << 10 | 7, [7.0, -1.0, 511.0, -2.0]),
        (
            of(4, UNSIGNED_INT_2_10_10_10_REV).normalized(),
            3 << 30 | 1023 << 10,
            [0.0, 1.0, 0.0, 1.0],
        ),
        (
            of(3, UNSIGNED_INT_10F_11F_11F_REV),
            0x1d0 << 22 | 0x400 << 11 | 0x3e0,
            [1.5, 2.0, 0.75, 1.0],
        ),
    ];
    let builder = rig.builder::<u64>().route(Route::Constants);
    for (attribute, bits, wanted) in cases {
        // SAFETY: the context is current, and outlives the list.
        let mut list = match unsafe { builder.build(gl, rig::VERTEX, &[attribute]) } {
            Err(Error::Unsupported { .. }) if !since(gl, (4, 4), (9, 9)) => continue,
            list => list.unwrap(),
        };
        let seen = std::rc::Rc::new(std::cell::Cell::new(None));
        let first = seen.clone();
        shim::inject(move |real, call| {
            if let shim::Call::VertexAttrib4f { index: 2, x, y, z, w } = call {
                first.set(first.get().or(Some([x, y, z, w])));
            }
            real.pass(call)
        });
        list.begin(gl, Order::Submission).unwrap().draw(&rig.shapes[0].mesh(), &bits).unwrap();
        let value = seen.get().unwrap();
        assert_eq!(value, wanted, "{attribute:?}");
        list.destroy(gl);
    }
    assert_no_gl_error(gl);
}
