//! The calls that a list makes, and those that it reports.

use super::rig::{self, ALIKE, Rig, scatter};
use crate::support::*;
use glow_stream::draws::{Order, Route};

#[test]
fn it_reports_the_calls_that_gl_gets_and_why_it_split() {
    let context = context();
    let gl = &shim::wrap(&context);
    let rig = Rig::shimmed(&context, gl, &[]);
    // Five runs that share their buffers, and then two runs of another kind.
    let mut draws = scatter(&rig.shapes, 10, 1);
    for (draw, shape) in draws.iter_mut().zip([0, 0, 1, 2, 2, 2, 0, 3, ALIKE, ALIKE + 1]) {
        draw.0 = rig.shapes[shape];
    }
    for mut list in rig.lists(rig.builder()) {
        let route = list.route();
        let counts = rig.check(&mut list, Order::Submission, &draws);
        let (breaks, commands) = (counts.breaks, 5 * 20);
        let wanted = match route {
            Route::MultiDraw => (3, [0, 1], 120 + commands),
            Route::Constants => (10, [3, 5], 0),
            _ => (7, [0, 5], 120),
        };
        assert_eq!((counts.draws, [breaks.record, breaks.mesh], counts.bytes), wanted, "{route}");
        assert_eq!([counts.records, counts.runs], [10, 7], "{route}");
        assert_eq!([breaks.buffers, breaks.full, breaks.flush], [1, 0, 1], "{route}");
        assert_eq!((list.stats().last_frame, list.stats().frames), (counts, 1));

        let mut pass = list.begin(gl, Order::Grouped).unwrap();
        let calls = shim::calls_in(|| {
            draws.iter().for_each(|(shape, record)| pass.draw(&shape.mesh(), record).unwrap());
            pass.flush().unwrap();
        });
        let counts = pass.end().unwrap();
        let sum = |words: &[&str]| -> u64 {
            calls
                .iter()
                .filter(|call| words.iter().any(|word| call.0.contains(word)))
                .map(|call| call.1)
                .sum()
        };
        assert_eq!((counts.runs, counts.draws), (6, sum(&["Draw"])), "{route}: {calls:?}");
        // An upload binds its buffer too, unless that is mapped for good.
        // So does the query of each buffer's size, and two constants are read and put back.
        let (sizes, kept) = (sum(&["GetBufferParameter"]), sum(&["GetVertexAttrib"]));
        assert_eq!([sizes, kept], [2, if route == Route::Constants { 2 } else { 0 }], "{route}");
        let uploads = sum(&["BufferData", "BufferSubData", "MapBufferRange"]);
        let others = sum(&["BindBuffer", "BindVertexBuffer", "VertexAttrib"]) - sizes - 2 * kept;
        assert!(
            (others - uploads..=others).contains(&counts.calls),
            "{route}: {counts:?} {calls:?}"
        );
        assert_eq!(sum(&["Get"]), sizes + kept, "{route}: {calls:?}");
        assert_eq!(list.stats().total.records, 20);
        list.destroy(gl);
    }
}

#[test]
fn a_long_list_is_one_call_from_its_second_frame() {
    let context = context();
    let (rig, gl) = (Rig::new(&context), context.gl());
    let Ok(mut list) = rig.try_build(rig.builder().route(Route::MultiDraw)) else {
        return lacking("multi-draw");
    };
    let draws = scatter(&rig.shapes[..ALIKE], 1500, 2);
    let first = rig::frame(gl, &mut list, Order::Submission, &draws);
    assert_eq!((first.draws, first.breaks.full), (3, 2));
    assert_eq!(rig.check(&mut list, Order::Submission, &draws).draws, 1);
    list.destroy(gl);
}

#[test]
fn with_steady_buffers_a_list_asks_for_each_size_once() {
    let context = context();
    let gl = &shim::wrap(&context);
    let rig = Rig::shimmed(&context, gl, &[]);
    let mut list = rig.try_build(rig.builder().steady_buffers(true)).unwrap();
    let draws = scatter(&rig.shapes, 40, 1);
    let queries = [(); 3].map(|()| {
        let calls = shim::calls_in(|| _ = rig::frame(gl, &mut list, Order::Submission, &draws));
        calls.contains_key("GetBufferParameteriv")
    });
    assert_eq!((queries[0], queries[2]), (true, false));
    list.destroy(gl);
}
