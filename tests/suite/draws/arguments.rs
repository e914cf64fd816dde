//! A fault for each argument of each draw call and copy. With default settings, each gives the right
//! pixels or an error.

use super::faults::spoil_commands;
use super::rig::{self, Draw, RECORD, Record, Rig, Shape, VERTEX, corners, frame, scatter};
use crate::support::faults::rewrite;
use crate::support::painter::{Painter, color};
use crate::support::shim::{Call, Fault};
use crate::support::*;
use glow_stream::draws::{DrawList, Order, Route};
use glow_stream::glow::{self, TRIANGLE_STRIP, TRIANGLES};
use glow_stream::{Error, Slice, StreamBuffer, Target, VertexArray};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Argument {
    Count,
    First,
    IndexOffset,
    BaseVertex,
    Instances,
    BaseInstance,
    Commands,
    CommandOffset,
}

/// Hands each number of a draw call to `change`, and gives its index type.
fn visit(call: &mut Call, mut change: impl FnMut(Argument, usize) -> usize) -> Option<u32> {
    use Argument::*;
    use Call::*;
    macro_rules! each {
        ($kind:expr; $($name:ident $value:ident),*) => {{
            $(*$value = change($name, *$value as usize) as _;)*
            $kind
        }};
    }
    match call {
        DrawArrays { first, count, .. } => each!(None; First first, Count count),
        DrawArraysInstanced { first, count, instances, .. } => {
            each!(None; First first, Count count, Instances instances)
        }
        DrawArraysInstancedBaseInstance { first, count, instances, base, .. } => {
            each!(None; First first, Count count, Instances instances, BaseInstance base)
        }
        DrawElements { count, kind, offset, .. } => {
            each!(Some(*kind); Count count, IndexOffset offset)
        }
        DrawElementsBaseVertex { count, kind, offset, base, .. } => {
            each!(Some(*kind); Count count, IndexOffset offset, BaseVertex base)
        }
        DrawElementsInstanced { count, kind, offset, instances, .. } => {
            each!(Some(*kind); Count count, IndexOffset offset, Instances instances)
        }
        DrawElementsInstancedBaseVertex { count, kind, offset, instances, vertex, .. } => {
            each!(Some(*kind); Count count, IndexOffset offset, Instances instances, BaseVertex vertex)
        }
        DrawElementsInstancedBaseVertexBaseInstance {
            count,
            kind,
            offset,
            instances,
            vertex,
            base,
            ..
        } => {
            each!(Some(*kind); Count count, IndexOffset offset, Instances instances, BaseVertex vertex, BaseInstance base)
        }
        MultiDrawArraysIndirect { offset, count, .. } => {
            each!(None; CommandOffset offset, Commands count)
        }
        MultiDrawElementsIndirect { kind, offset, count, .. } => {
            each!(Some(*kind); CommandOffset offset, Commands count)
        }
        _ => None,
    }
}

/// Spoils `argument` in the calls whose names contain `family`.
fn spoil(family: &'static str, argument: Argument, how: fn(usize) -> usize) -> Fault {
    rewrite(move |_, mut call| {
        if call.name().contains(family) {
            visit(&mut call, |which, value| if which == argument { how(value) } else { value });
        }
        call
    })
}

/// Small draws of every kind, and then draws whose numbers are all large.
fn scenes(rig: &Rig<'_>) -> Vec<Vec<Draw>> {
    const FAR: usize = 66_000;
    let quads: Vec<_> = (0..5).flat_map(corners).collect();
    let vertices = rig::buffer(rig.gl, &[vec![[0.0; 2]; FAR], quads].concat());
    let indices = rig::buffer(rig.gl, &[vec![0u16; FAR], vec![0, 1, 2]].concat());
    let at = |quad: usize| vertices.range(FAR + 4 * quad..);
    let strips = (0..5).map(|quad| Shape(TRIANGLE_STRIP, at(quad).range(..4), None));
    let indexed = (0..5).map(|quad| Shape(TRIANGLES, at(quad), Some(indices.range(FAR..))));
    let far: Vec<_> = strips.chain(indexed).collect();
    let long =
        [Shape(TRIANGLES, vertices.range(..FAR + 3), None), Shape(TRIANGLES, at(1), Some(indices))];
    // All but the last few lie outside the canvas.
    let crowd = |shapes: &[Shape]| {
        let away = Record { place: [-99.0; 2], color: [0; 4] };
        let hidden = (0..3000).map(|index| (shapes[index % shapes.len()], away));
        hidden
            .chain(
                (0..).zip(scatter(&far, 4, 7)).map(|(n, draw)| (shapes[n % shapes.len()], draw.1)),
            )
            .collect()
    };
    let long =
        long.into_iter().zip(scatter(&far, 2, 3)).map(|(shape, draw)| (shape, draw.1)).collect();
    vec![
        scatter(&rig.shapes, 80, 1),
        scatter(&far, 40, 2),
        long,
        crowd(&far[..2]),
        crowd(&far[5..7]),
        crowd(&far[..1]),
        crowd(&far[5..6]),
    ]
}

/// The route that a default list takes on a driver with `fault`, once its pictures have been checked.
fn route_under(context: &headless::Context, name: &str, fault: Fault) -> Result<Route, Error> {
    let sound = Rig::new(context);
    let gl = &shim::wrap_with(context, fault, &[]);
    let list = DrawList::<Record>::builder().loader_cstr(|name| shim::load(context, name, &[]));
    // SAFETY: the context is current and outlives the list, and the shapes are sound.
    let mut list = unsafe { list.build(gl, VERTEX, RECORD) }?;
    for draws in scenes(&sound) {
        sound.assert_draws(&draws, name, || _ = frame(gl, &mut list, Order::Submission, &draws));
    }
    list.destroy(gl);
    Ok(list.route())
}

fn complete_context() -> Option<headless::Context> {
    let context = context();
    let is_complete = since(context.gl(), (4, 3), (9, 0));
    if !is_complete {
        lacking("GL 4.3");
    }
    is_complete.then_some(context)
}

#[test]
fn a_list_gets_round_each_spoiled_argument_or_says_that_it_cannot() {
    use Argument::*;
    use Route::{Constants, Instanced};
    let Some(context) = complete_context() else { return };
    let [narrow, lost]: [fn(usize) -> usize; 2] = [|n| n & 0xffff, |_| 0];
    let cases = [
        ("Draw", First, lost, Some(Instanced)),
        ("Draw", First, narrow, Some(Instanced)),
        ("Draw", BaseVertex, lost, Some(Instanced)),
        ("Draw", BaseVertex, narrow, Some(Instanced)),
        ("Draw", BaseInstance, narrow, Some(Instanced)),
        ("Draw", Instances, |n| n.min(1024), Some(Constants)),
        ("Draw", Commands, |n| n.min(1024), Some(Route::BaseInstance)),
        ("Draw", Commands, |n| n.min(16_383), Some(Route::BaseInstance)),
        ("Draw", CommandOffset, narrow, Some(Route::BaseInstance)),
        ("BaseInstance", Count, narrow, Some(Instanced)),
        ("BaseInstance", IndexOffset, narrow, Some(Instanced)),
        ("Instanced", Count, narrow, Some(Constants)),
        ("Instanced", IndexOffset, narrow, Some(Constants)),
        ("Draw", Count, narrow, None),
        ("Draw", IndexOffset, narrow, None),
    ];
    for (family, argument, how, wanted) in cases {
        let name = format!("{argument:?} of {family} becoming {}", how(70_000));
        let route = route_under(&context, &name, spoil(family, argument, how));
        assert_eq!(route.clone().ok(), wanted, "{name}: {route:?}");
        assert!(route.err().is_none_or(|error| error.to_string().contains("nothing passed")));
    }
}

#[test]
fn a_list_gets_round_each_spoiled_index_type_and_word_of_a_command() {
    let Some(context) = complete_context() else { return };
    for dropped in [glow::UNSIGNED_BYTE, glow::UNSIGNED_SHORT, glow::UNSIGNED_INT] {
        let fault = faults::refuse(0, None, move |mut call| {
            call.name().starts_with("Multi") && visit(&mut call, |_, value| value) == Some(dropped)
        });
        assert_eq!(route_under(&context, "a type", fault), Ok(Route::BaseInstance), "{dropped:x}");
    }
    for (word, mask) in [0xffff, 0xfff, 0xffff, 0xffff, 0xffff].into_iter().enumerate() {
        let fault = spoil_commands(move |words, _| words[word] &= mask);
        assert_eq!(route_under(&context, "a word", fault), Ok(Route::BaseInstance), "word {word}");
    }
}

#[test]
fn a_list_gets_round_a_vertex_binding_that_loses_its_offset() {
    let Some(context) = complete_context() else { return };
    let fault = rewrite(|_, mut call| {
        match &mut call {
            Call::BindVertexBuffer { offset, .. } => *offset &= 0xffff,
            _ => {
                _ = visit(&mut call, |which, n| if which == Argument::BaseInstance { 0 } else { n })
            }
        }
        if call.name().starts_with("Multi") { Call::Flush {} } else { call }
    });
    assert_eq!(route_under(&context, "an offset", fault), Ok(Route::Constants));
}

/// Intel's Macs add the first vertex to per-instance attributes too.
fn first_shifts_instances() -> Fault {
    rewrite(|_, call| match call {
        Call::DrawArraysInstanced { mode, first: first @ 1.., count, instances } => {
            Call::DrawArraysInstancedBaseInstance {
                mode,
                first,
                count,
                instances,
                base: first as u32,
            }
        }
        _ => call,
    })
}

/// Adreno drops a multisampled draw whose first vertex is not 0.
fn multisampled_draws_need_vertex_0() -> Fault {
    Box::new(|real, call| {
        let mut samples = 0i32;
        if let Call::DrawArrays { first: 1.., .. } | Call::DrawArraysInstanced { first: 1.., .. } =
            call
        {
            real.pass(Call::GetIntegerv {
                parameter: glow::SAMPLES,
                result: &raw mut samples as usize,
            });
        }
        if samples > 0 { 0 } else { real.pass(call) }
    })
}

#[test]
fn a_layout_with_the_promise_obeys_the_verdict_on_draws_that_start_further_on() {
    let Some(context) = complete_context() else { return };
    let faults = || {
        [
            (spoil("Draw", Argument::First, |_| 0), "pointers"),
            (spoil("Draw", Argument::BaseVertex, |_| 0), "first"),
            (spoil("Instanced", Argument::BaseVertex, |n| n & 0xffff), "first"),
            (first_shifts_instances(), "pointers"),
            (multisampled_draws_need_vertex_0(), "pointers"),
        ]
    };
    for (fault, way) in faults() {
        let sound = Rig::new(&context);
        let gl = &shim::wrap_with(&context, fault, &[]);
        let (draws, layout) =
            (&scenes(&sound)[1], [VERTEX[0], RECORD[0].per_instance(), RECORD[1].per_instance()]);
        // SAFETY: the context is current, and the shapes are sound.
        sound.assert_draws(draws, way, || unsafe {
            let mut records = StreamBuffer::new(gl, Target::Vertex).unwrap();
            let mut layout = VertexArray::new(gl, &layout).unwrap().own_attributes(false);
            layout.bind(gl);
            for &(Shape(mode, vertices, indices), record) in draws {
                let record = records.push(gl, &[record]).unwrap();
                match indices {
                    Some(indices) => {
                        layout.draw_indexed_instanced(gl, mode, vertices, indices, record)
                    }
                    None => layout.draw_instanced(gl, mode, vertices, record),
                }
                .unwrap();
            }
            records.destroy(gl);
            layout.destroy(gl);
        });
        // SAFETY: the context is current.
        let known = format!("{:?}", unsafe { glow_stream::Driver::of(gl) });
        assert!(known.contains(&format!("offsets: {way} passed")), "{known}");
    }
    for (fault, way) in faults() {
        assert_eq!(route_under(&context, way, fault), Ok(Route::Instanced), "{way}");
    }
}

#[test]
fn a_copy_on_a_driver_that_gets_copies_wrong_is_an_error() {
    let context = context();
    if !can_self_test(context.gl()) || !since(context.gl(), (3, 1), (3, 0)) {
        return lacking("copies between buffers");
    }
    let spoil_copies = |which: usize, mask: usize| {
        rewrite(move |_, mut call| {
            if let Call::CopyBufferSubData { source, destination, size, .. } = &mut call {
                *[source, destination, size][which] &= mask;
            }
            call
        })
    };
    for (which, mask) in (0..3).flat_map(|which| [!3, 0xffff, !0].map(|mask| (which, mask))) {
        let gl = &shim::wrap_with(&context, spoil_copies(which, mask), &[]);
        let mut painter = Painter::new(gl, Target::Vertex);
        let mut stream = build(gl, StreamBuffer::builder(Target::Vertex));
        let piece = painter.push(&mut stream, 0);
        let kept = Slice::of_buffer(fixed(gl, glow::ARRAY_BUFFER, &[0; 36]), 0..36, 12).unwrap();
        // SAFETY: the slice is of this frame, and the buffer holds 36 bytes.
        match unsafe { piece.slice.copy_into(gl, kept) } {
            Ok(()) => {
                assert_eq!(mask, !0, "argument {which}");
                painter.paint_from(kept.buffer(), 0, color(piece.number));
            }
            Err(error) => assert!(mask != !0 && error.to_string().contains("the copies self-test")),
        }
        painter.paint(piece);
        painter.finish(stream);
    }
}
