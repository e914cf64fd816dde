//! What a list refuses, and that the rest still draws.

use super::rig::{self, RECORD, Record, Rig, VERTEX, scatter};
use crate::support::*;
use glow_stream::draws::{Mesh, Order};
use glow_stream::glow::{self, FLOAT, HasContext, TRIANGLES};
use glow_stream::{Attribute, Error, Slice, StreamBuffer, Target};

#[track_caller]
fn assert_invalid<T>(result: Result<T, Error>, words: &str) {
    match result.map(drop) {
        Err(error @ Error::Invalid { .. }) if error.to_string().contains(words) => {}
        other => panic!("{other:?} does not say {words:?}"),
    }
}

#[test]
fn a_layout_that_some_route_could_not_draw_is_refused_on_all() {
    fn build<R: bytemuck::Pod>(
        rig: &Rig<'_>,
        vertex: &[Attribute],
        record: &[Attribute],
    ) -> Result<(), Error> {
        // SAFETY: the context is current, and the list is not used.
        unsafe { rig.builder::<R>().build(rig.gl, vertex, record) }.map(drop)
    }
    let context = context();
    let rig = &Rig::new(&context);
    let matrix = Attribute::new(1, 4, FLOAT, 0).columns(4);
    assert_invalid(
        build::<[f32; 2]>(rig, VERTEX, RECORD),
        "attribute 2 ends at byte 12, and a record has 8",
    );
    assert_invalid(
        build::<[f32; 15]>(rig, VERTEX, &[matrix]),
        "ends at byte 64, and a record has 60",
    );
    assert_invalid(
        build::<[u8; 14]>(rig, VERTEX, RECORD),
        "in a record of 14 bytes, and needs a multiple of 4",
    );
    assert_invalid(build::<[u32; 1024]>(rig, VERTEX, RECORD), "up to 2048");
    assert_invalid(build::<()>(rig, VERTEX, &[]), "has no size");
    assert_invalid(build::<Record>(rig, RECORD, VERTEX), "location 0 has to be");
    assert_invalid(build::<Record>(rig, &[VERTEX[0], RECORD[1]], RECORD), "2 is given twice");
    assert_invalid(build::<Record>(rig, &[VERTEX[0].per_instance()], RECORD), "is per instance");
    assert_invalid(build::<Record>(rig, VERTEX, &[RECORD[0].source(1)]), "further source");

    let [records, commands] = [Target::Vertex, Target::Indirect].map(StreamBuffer::builder);
    let with = |records, commands| rig.try_build(rig.builder().streams(records, commands));
    assert_invalid(
        with(records.clone(), records.clone()),
        "indirect stream was given settings for vertex",
    );
    if since(rig.gl, (3, 3), (3, 0)) {
        assert_invalid(
            with(records.max_capacity(40), commands),
            "40 bytes a frame, and the draw list needs 48",
        );
    }
}

#[test]
fn a_bad_mesh_is_refused_and_the_rest_is_drawn() {
    let context = context();
    let (rig, gl) = (Rig::new(&context), context.gl());
    let rig::Shape(_, vertices, Some(indices)) = rig.shapes[0] else { unreachable!() };
    let within =
        |slice: Slice, bytes, stride| Slice::of_buffer(slice.buffer(), bytes, stride).unwrap();
    assert_invalid(Mesh::new(glow::FLOAT, vertices), "0x1406 is not a mode");
    assert_invalid(Mesh::new(TRIANGLES, within(vertices, 0..4096, 4096)), "has 4096 bytes");
    assert_invalid(Mesh::indexed(TRIANGLES, vertices, vertices), "these have 8");
    assert_invalid(Mesh::indexed(TRIANGLES, vertices, within(indices, 1..7, 2)), "at byte 1");
    assert_invalid(Mesh::indexed(TRIANGLES, vertices.range(..0), indices), "no vertices");

    let bad = [
        (within(vertices, 136..168, 8), indices, "vertices are bytes 136..168 of a buffer of 160"),
        (vertices, within(indices, 14..20, 2), "indices are bytes 14..20 of a buffer of 18"),
        (within(vertices, 0..16, 4), indices, "ends at byte 8, and a vertex has 4"),
        (within(vertices, 2..34, 8), indices, "in a vertex at byte 2"),
    ];
    let empty = Mesh::indexed(TRIANGLES, vertices, indices.range(..0)).unwrap();
    let draws = scatter(&rig.shapes[..rig::ALIKE], 24, 8);
    for mut list in rig.lists(rig.builder()) {
        for order in [Order::Submission, Order::Grouped] {
            rig.assert_draws(&rig::ordered(&draws, order), list.route().name(), || {
                let mut pass = list.begin(gl, order).unwrap();
                for ((shape, record), (vertices, indices, words)) in
                    draws.iter().zip(bad.iter().cycle())
                {
                    let mesh = Mesh::indexed(TRIANGLES, *vertices, *indices).unwrap();
                    assert_invalid(pass.draw(&mesh, record), words);
                    pass.draw(&shape.mesh(), record).unwrap();
                    pass.draw(&empty, record).unwrap();
                }
                assert_eq!(pass.end().unwrap().records, 24);
            });
        }
        list.destroy(gl);
    }
}

#[test]
fn a_buffer_that_was_given_another_size_is_asked_about_again() {
    let context = context();
    let (rig, gl) = (Rig::new(&context), context.gl());
    let mut list = rig.lists(rig.builder()).swap_remove(0);
    let buffer = rig::buffer(gl, &[0u8]).buffer();
    let describe = || Mesh::new(TRIANGLES, Slice::of_buffer(buffer, 0..48, 8).unwrap()).unwrap();
    let mut draw_with = |size: usize, mesh: Mesh| {
        // SAFETY: the context is current, and made the buffer.
        unsafe {
            gl.bind_buffer(glow::ARRAY_BUFFER, Some(buffer));
            gl.buffer_data_u8_slice(glow::ARRAY_BUFFER, &vec![0; size], glow::STATIC_DRAW);
        }
        list.begin(gl, Order::Submission)?.draw(&mesh, &bytemuck::Zeroable::zeroed())
    };
    let first = describe();
    assert_invalid(draw_with(24, first), "of a buffer of 24");
    draw_with(48, first).unwrap();
    assert_invalid(draw_with(32, first), "of a buffer of 32");
    assert_invalid(draw_with(40, describe()), "of a buffer of 40");
    list.destroy(gl);
}

#[test]
fn a_mesh_of_an_earlier_frame_is_caught_at_its_first_use() {
    let context = context();
    let (rig, gl) = (Rig::new(&context), context.gl());
    let mut stream = build(gl, StreamBuffer::builder(Target::Vertex).driver(&untested(gl)));
    let stale = Mesh::new(TRIANGLES, stream.push(gl, &rig::corners(0)).unwrap()).unwrap();
    stream.end_frame(gl).unwrap();
    for mut list in rig.lists(rig.builder()) {
        let record = bytemuck::Zeroable::zeroed();
        // This one may lie in the same buffer, and even in the same place.
        let fresh = Mesh::new(TRIANGLES, stream.push(gl, &rig::corners(0)).unwrap()).unwrap();
        for order in [Order::Submission, Order::Grouped] {
            let mut pass = list.begin(gl, order).unwrap();
            pass.draw(&fresh, &record).unwrap();
            let message = panic_message(|| pass.draw(&stale, &record));
            assert!(message.contains("end_frame"), "{message}");
        }
        rig.check(&mut list, Order::Grouped, &scatter(&rig.shapes, 9, 9));
        list.destroy(gl);
    }
    stream.destroy(gl);
}
