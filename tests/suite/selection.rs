//! Which strategy a stream gets: capabilities, rules, the self-test and the overrides.

use crate::support::painter::Painter;
use crate::support::*;
use glow_stream::glow::{self, HasContext};
use glow_stream::{Driver, Strategy, StreamBuffer, Target, Verdict};
use log::Level;

const VARIABLE: &str = "GLOW_STREAM_STRATEGY";

#[test]
fn the_driver_is_the_one_that_was_asked_for() {
    let context = context();
    let driver = untested(context.gl());
    for (variable, name, reported) in [
        ("RENDERER", glow::RENDERER, driver.renderer()),
        ("VERSION", glow::VERSION, driver.version()),
    ] {
        // SAFETY: the context is current.
        assert_eq!(reported, unsafe { context.gl().get_parameter_string(name) });
        match setting(variable) {
            Some(wanted) => assert!(reported.starts_with(&wanted), "{reported} is not {wanted}"),
            None => not_run(&format!("in part, as GLOW_STREAM_TEST_{variable} is not set")),
        }
    }
}

#[test]
fn every_target_gets_the_best_strategy_that_the_driver_has() {
    let context = context();
    let gl = context.gl();
    let expected = setting("STRATEGY").map_or(strategies(gl)[0], |name| name.parse().unwrap());
    let driver = probe(gl);
    for target in targets(gl) {
        assert_eq!(driver.strategy(target), Some(expected), "{driver:#?}");
        let mut painter = Painter::new(gl, target);
        // SAFETY: the context is current, and outlives the stream.
        let mut stream = unsafe { StreamBuffer::new(gl, target) }.unwrap();
        assert_eq!((stream.strategy(), stream.target()), (expected, target));
        painter.frame(&mut stream, &[0, 100, 1000]);
        painter.finish(stream);
    }
}

#[test]
fn every_strategy_that_the_context_has_passes_the_self_test() {
    let context = context();
    let gl = context.gl();
    if !can_self_test(gl) {
        return;
    }
    let driver = untested(gl);
    for (target, strategy) in pairs(gl) {
        // SAFETY: the context is current.
        let check = unsafe { driver.test(gl, target, strategy) };
        assert_eq!(check.verdict, Verdict::Passed, "{check}");
    }
}

#[test]
fn the_choice_and_its_reason_are_logged() {
    let context = context();
    let gl = context.gl();
    let builder = StreamBuffer::builder(Target::Index).label("ui");
    let lines = logs::logged(Level::Info, || build(gl, builder).destroy(gl));
    let best = strategies(gl)[0];
    assert!(
        lines.len() == 1 && lines[0].starts_with(&format!("index stream \"ui\" uses {best}: ")),
        "{lines:?}"
    );
    assert!(lines[0].contains("persistent "), "what was passed over is explained: {lines:?}");
}

#[test]
fn forcing_or_sharing_a_verdict_skips_the_self_test() {
    let context = context();
    let gl = &shim::wrap(&context);
    let driver = probe(gl);
    let builder = || StreamBuffer::builder(Target::Vertex);
    for builder in [builder().driver(&driver), builder().strategy(Strategy::SubData)] {
        let calls = shim::calls_in(|| build(gl, builder).destroy(gl));
        assert!(!calls.contains_key("ReadPixels") && !calls.contains_key("GetError"), "{calls:?}");
    }
}

#[test]
fn a_rule_moves_a_strategy_to_the_end() {
    let context = context();
    if !has(context.gl(), Strategy::MapRange) {
        return;
    }
    let nvidia = &[
        (glow::VENDOR, c"NVIDIA Corporation"),
        (glow::RENDERER, c"GeForce 9800 GT"),
        (glow::VERSION, c"3.3.0 NVIDIA 340.108"),
    ];
    let gl = &shim::wrap_with(&context, Box::new(disguise::with_strings(nvidia)), &[]);
    let driver = untested(gl);
    let last = driver.checks().into_iter().rfind(|check| check.target == Target::Vertex).unwrap();
    assert_eq!(last.strategy, Strategy::MapRange);
    assert!(last.to_string().contains("BUG_BROKEN_UNSYNC_MAPPING"), "{last}");
}

#[test]
fn angle_on_d3d11_gets_no_ring_that_it_would_copy_whole() {
    let context = context();
    if !has(context.gl(), Strategy::MapRange) {
        return;
    }
    let chosen = |renderer| {
        let strings =
            vec![(glow::RENDERER, renderer), (glow::VERSION, c"OpenGL ES 3.0.0 (ANGLE 2.1)")];
        let gl = &shim::wrap_with(&context, Box::new(disguise::with_strings(strings.leak())), &[]);
        let driver = untested(gl);
        [Target::Vertex, Target::Index, Target::Uniform, Target::PixelUnpack].map(|target| {
            let mut stream = build(gl, StreamBuffer::builder(target).driver(&driver));
            let strategy = stream.strategy();
            stream.destroy(gl);
            strategy.name()
        })
    };
    let d3d11 = c"ANGLE (Intel, Intel(R) UHD Graphics 620 Direct3D11 vs_5_0 ps_5_0, D3D11)";
    assert_eq!(chosen(d3d11), ["sub-data", "sub-data", "buffer-data", "buffer-data"]);
    assert_eq!(chosen(c"ANGLE (Intel, Intel(R) UHD Graphics 620, OpenGL 4.6.0)"), ["map-range"; 4]);
}

#[test]
fn the_variable_is_read_leniently_and_skips_the_self_test() {
    for value in ["buffer-data", " Buffer_DATA\t", "buffer - data"] {
        with_environment(&[(VARIABLE, value)], || {
            let context = context();
            let gl = &shim::wrap(&context);
            let calls = shim::calls_in(|| {
                let builder = StreamBuffer::builder(Target::Vertex);
                let shared = builder.clone().driver(&probe(gl));
                let overruled = builder.clone().strategy(Strategy::SubData);
                let streams = [builder, shared, overruled].map(|builder| build(gl, builder));
                let chosen = streams.each_ref().map(StreamBuffer::strategy);
                assert_eq!(chosen, [Strategy::BufferData, Strategy::BufferData, Strategy::SubData]);
            });
            assert!(!calls.contains_key("ReadPixels"));
        });
    }
}

#[test]
fn a_bad_value_in_the_variable_is_logged_and_ignored() {
    for (value, reason) in [("fastest", "not a strategy"), ("persistent", "needs buffer storage")] {
        with_environment(&[(VARIABLE, value)], || {
            let context = context();
            let gl = &shim::wrap_with(&context, Box::new(disguise::as_es2()), &[]);
            let warnings = logs::logged(Level::Warn, || {
                let mut stream = build(gl, StreamBuffer::builder(Target::Vertex));
                assert_eq!(stream.strategy(), Strategy::SubData);
                stream.destroy(gl);
            });
            assert!(warnings.len() == 1 && warnings[0].contains(reason), "{warnings:?}");
        });
    }
}

#[test]
fn a_verdict_on_another_context_cannot_pick_what_this_one_lacks() {
    let context = context();
    let driver: Driver = untested(context.gl());
    let gl = &shim::wrap_with(&context, Box::new(disguise::as_es2()), &[]);
    let mut stream = build(gl, StreamBuffer::builder(Target::Vertex).driver(&driver));
    assert_eq!(stream.strategy(), Strategy::SubData);
    stream.destroy(gl);
}

#[test]
fn a_context_runs_each_test_once_whatever_is_made_on_it() {
    use glow_stream::{Attribute, VertexArray, draws::DrawList, readback::Readback};
    let context = context();
    if !can_self_test(context.gl()) {
        return;
    }
    // SAFETY: the context is current, and outlives all that is made.
    let make_all = |gl: &glow::Context| unsafe {
        let position = [Attribute::new(0, 2, glow::FLOAT, 0)];
        let calls = shim::calls_in(|| {
            StreamBuffer::new(gl, Target::Vertex).unwrap().destroy(gl);
            VertexArray::new(gl, &position).unwrap().destroy(gl);
            DrawList::<u8>::new(gl, &position, &[]).unwrap().destroy(gl);
            Readback::new(gl).unwrap().destroy(gl);
        });
        calls.contains_key("GetError")
    };
    let gl = shim::wrap(&context);
    assert!(make_all(&gl));
    // The verdicts go with the context, and not with its address.
    let moved = Box::new(gl);
    assert!(!make_all(&moved));
    let other = &shim::wrap(&context);
    // SAFETY: the context is current.
    assert!(shim::calls_in(|| _ = unsafe { Driver::probe_all(other) }).contains_key("ReadPixels"));
    assert!(!make_all(other));
    assert_no_gl_error(other);
}
