//! Meshes as files store them: an array for each attribute, strided views, and any type of index.

use super::rig::{self, Draw, RECORD, Record, Rig, Shape, corners, scatter};
use crate::support::*;
use glow_stream::draws::{DrawList, Mesh, Order, Route};
use glow_stream::glow::{self, TRIANGLE_STRIP, TRIANGLES};
use glow_stream::{Attribute, Slice, StreamBuffer, Target};

/// The colour is the vertex's, from an array of its own, and the record has only the place.
const SPLIT: &[Attribute] = &[
    Attribute::new(0, 2, glow::FLOAT, 0),
    Attribute::new(2, 4, glow::UNSIGNED_BYTE, 0).normalized().source(1),
];

fn split_lists(rig: &Rig<'_>) -> Vec<DrawList<Record>> {
    let routes = rig.lists(rig.builder()).into_iter().map(|mut list| {
        list.destroy(rig.gl);
        // SAFETY: the context is current and outlives the list, and the meshes are sound.
        unsafe { rig.builder().route(list.route()).build(rig.gl, SPLIT, &RECORD[..1]) }.unwrap()
    });
    routes.collect()
}

fn color(quad: usize) -> [u8; 4] {
    [40 * quad as u8, 255 - 30 * quad as u8, 90, 255]
}

#[test]
fn arrays_and_views_draw_right_and_merge_where_they_lie_in_step() {
    let context = context();
    let (rig, gl) = (Rig::new(&context), context.gl());
    let positions: Vec<_> = (0..6).flat_map(corners).collect();
    let colors: Vec<_> = (0..6).flat_map(|quad| [color(quad); 4]).collect();
    // One buffer: colours 12 bytes apart, then positions 20 apart, whose last ends with the buffer.
    let mut bytes = vec![7u8; 8];
    colors.iter().for_each(|color| bytes.extend(color.iter().chain(&[7; 8])));
    let start = bytes.len();
    positions
        .iter()
        .for_each(|corner| bytes.extend(bytemuck::bytes_of(corner).iter().chain(&[7; 12])));
    bytes.truncate(bytes.len() - 12);
    let (packed, indices) = (rig::buffer(gl, &positions), rig::buffer(gl, &[0u16, 1, 2, 2, 1, 3]));
    let (file, mut stream) =
        (rig::buffer(gl, &bytes), build(gl, StreamBuffer::builder(Target::Vertex)));

    for mut list in split_lists(&rig) {
        for (is_in_step, is_indexed, is_streamed) in
            (0..8).map(|case| (case & 1 == 0, case & 2 == 0, case & 4 != 0))
        {
            let all = if is_streamed { stream.push(gl, &bytes).unwrap() } else { file };
            let arrays =
                [all.view(start..bytes.len(), 20).unwrap(), all.view(8..start - 8, 12).unwrap()];
            let shape = |vertices: Slice, quad: usize| match is_indexed {
                true => Shape(TRIANGLES, vertices.range(4 * quad..).range(..4), Some(indices)),
                false => Shape(TRIANGLE_STRIP, vertices.range(4 * quad..).range(..4), None),
            };
            let tint = |quad: usize| if is_in_step { quad } else { 5 - quad };
            let places = scatter(&rig.shapes, 30, 1)
                .into_iter()
                .enumerate()
                .map(|(at, draw)| (at % 6, draw.1));
            let places: Vec<_> = places.collect();
            let draws: Vec<Draw> = (places.iter())
                .map(|&(quad, record)| {
                    (shape(packed, quad), Record { color: color(tint(quad)), ..record })
                })
                .collect();
            rig.assert_draws(
                &draws,
                &format!("{list:?} {is_in_step} {is_indexed} {is_streamed}"),
                || {
                    let mut pass = list.begin(gl, Order::Submission).unwrap();
                    for (quad, record) in &places {
                        let mesh = shape(arrays[0], *quad)
                            .mesh()
                            .with_sources(&[arrays[1].range(4 * tint(*quad)..)]);
                        pass.draw(&mesh.unwrap(), record).unwrap();
                    }
                    let breaks = pass.end().unwrap().breaks;
                    // A stream's view that is cut short joins only its like.
                    let wanted = if !is_in_step {
                        29
                    } else if is_streamed {
                        9
                    } else {
                        0
                    };
                    assert_eq!([breaks.alignment, breaks.buffers], [wanted, 0]);
                },
            );
            list.end_frame(gl).and(stream.end_frame(gl)).unwrap();
        }
        list.destroy(gl);
    }
    stream.destroy(gl);
}

#[test]
fn grouping_brings_together_all_that_can_share_a_call() {
    let context = context();
    let (rig, gl) = (Rig::new(&context), context.gl());
    let quads: Vec<_> = (0..300).flat_map(corners).collect();
    let (vertices, order) = (rig::buffer(gl, &quads), [0u8, 1, 2]);
    let indices = [rig::buffer(gl, &order), rig::buffer(gl, &order.map(u16::from))];
    let alternating =
        |at: usize| Shape(TRIANGLES, vertices.range(4 * at..).range(..4), Some(indices[at % 2]));
    let shifted = |at: usize| {
        Shape(
            TRIANGLES,
            vertices.view(32 * at + at % 2 * 4..32 * at + 28, 8).unwrap().range(..3),
            None,
        )
    };
    for mut list in rig.lists(rig.builder()) {
        for (shape, breaks) in
            [(&alternating as &dyn Fn(usize) -> Shape, [1, 0]), (&shifted, [0, 1])]
        {
            let draws: Vec<_> = scatter(&rig.shapes, 300, 2)
                .iter()
                .enumerate()
                .map(|(at, draw)| (shape(at), draw.1))
                .collect();
            let counts = rig.check(&mut list, Order::Grouped, &draws);
            assert_eq!([counts.breaks.buffers, counts.breaks.alignment], breaks);
            assert_eq!(counts.draws, if list.route() == Route::MultiDraw { 2 } else { 300 });
        }
        list.destroy(gl);
    }
}

#[test]
fn a_missing_or_short_array_is_an_error() {
    let context = context();
    let (rig, gl) = (Rig::new(&context), context.gl());
    let (vertices, colors) = (rig::buffer(gl, &[[0.0f32; 2]; 12]), rig::buffer(gl, &[[0u8; 4]; 8]));
    let beyond = Slice::of_buffer(colors.buffer(), 0..48, 4).unwrap();
    let quad = |at: usize| Mesh::new(TRIANGLE_STRIP, vertices.range(4 * at..).range(..4)).unwrap();
    let cut = vertices.view(4..32, 8).and_then(|view| Mesh::new(TRIANGLE_STRIP, view)).unwrap();
    let record = Record { place: [0.0; 2], color: [0; 4] };
    for (mut list, order) in
        split_lists(&rig).into_iter().zip([Order::Submission, Order::Grouped].into_iter().cycle())
    {
        let mut pass = list.begin(gl, order).unwrap();
        pass.draw(&quad(1).with_sources(&[beyond.range(4..)]).unwrap(), &record).unwrap();
        for (mesh, words) in [
            // This one would share a call with the last.
            (quad(2).with_sources(&[beyond.range(8..)]), "bytes 32..48 of a buffer of 32"),
            (Ok(quad(0)), "attribute 2 reads source 1, and the mesh's last is 0"),
            (quad(0).with_sources(&[colors.range(5..)]), "source 1 has 3 elements for 4 vertices"),
            (quad(0).with_sources(&[colors; 8]), "takes 7 sources, not 8"),
            (cut.with_sources(&[colors]), "ends at byte 8, and the last vertex has 4"),
            (colors.view(4..36, 4).map(|_| cut), "bytes 4..36 of a slice of 32"),
        ] {
            let error = mesh.and_then(|mesh| pass.draw(&mesh, &record)).unwrap_err();
            assert!(error.to_string().contains(words), "{error}");
        }
        assert_eq!(pass.end().unwrap().records, 1);
        list.destroy(gl);
    }
}

#[test]
fn a_view_that_cuts_an_attribute_short_is_refused_after_a_sound_one_too() {
    let context = context();
    let (rig, gl) = (Rig::new(&context), context.gl());
    let mut stream = build(gl, StreamBuffer::builder(Target::Vertex));
    let all = stream.push(gl, &[[0.0f32; 2]; 4]).unwrap();
    let [sound, cut] = [24, 28].map(|end| all.view(0..end, 8).unwrap());
    let mut list = rig.try_build(rig.builder()).unwrap();
    let mut pass = list.begin(gl, Order::Submission).unwrap();
    let record = Record { place: [0.0; 2], color: [0; 4] };
    let drawn =
        [sound, cut].map(|view| pass.draw(&Shape(TRIANGLES, view, None).mesh(), &record).is_ok());
    assert_eq!((drawn, pass.end().unwrap().records), ([true, false], 1));
    // SAFETY: the context is current, and the slices are of this frame.
    unsafe {
        let mut layout =
            glow_stream::VertexArray::new(gl, rig::VERTEX).unwrap().own_attributes(false);
        layout.bind(gl);
        layout.draw(gl, TRIANGLES, sound);
        assert!(
            panic_message(|| layout.draw(gl, TRIANGLES, cut))
                .contains("the last pushed element has 4")
        );
        layout.destroy(gl);
    }
    list.destroy(gl);
    stream.destroy(gl);
}
