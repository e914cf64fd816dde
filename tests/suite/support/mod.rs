//! What the tests share.

pub mod disguise;
pub mod faults;
pub mod heap;
pub mod lag;
pub mod logs;
pub mod painter;
pub mod shim;

pub use support::{canvas, glsl, headless};

use glow_stream::glow::{self, HasContext};
use glow_stream::{Builder, Driver, Strategy, StreamBuffer, Target, Verdict};
use headless::{Api, Context};
use std::process::Command;

/// One of the `GLOW_STREAM_TEST_*` variables. `scripts/on-driver` sets those down to `COMPLETE`.
///
/// | Name | Meaning |
/// |---|---|
/// | `NAME`, `API` | The driver's name, and `gles` to ask for GLES |
/// | `RENDERER`, `VERSION`, `STRATEGY` | How the driver's strings must begin, and the strategy that it must get |
/// | `COMPLETE` | The driver has everything, so a test that lacks something fails |
/// | `PROBES` | How many times a sound driver has to pass the self-test; 3 by default |
/// | `SEQUENCES` | How many seeded random sequences of calls to run; 60 by default |
/// | `FRAMES` | The soak test's length: 100,000 for the best strategy on `llvmpipe` and `zink`, else 3,000 |
/// | `SECONDS` | The limit for one driver in `scripts/matrix` |
pub fn setting(name: &str) -> Option<String> {
    std::env::var(format!("GLOW_STREAM_TEST_{name}")).ok()
}

/// A context on the driver under test, current on this thread. With no driver, the test fails.
pub fn context() -> Context {
    let api = if setting("API").as_deref() == Some("gles") { Api::Gles(2, 0) } else { Api::Any };
    Context::new(api).unwrap_or_else(|error| panic!("the tests need a GL driver: {error}"))
}

/// Whether the context is at least desktop GL `desktop`, or GLES `es`.
pub fn since(gl: &glow::Context, desktop: (u32, u32), es: (u32, u32)) -> bool {
    let version = gl.version();
    (version.major, version.minor) >= if version.is_embedded { es } else { desktop }
}

/// Says, past the test harness's capture, why the current test or a part of it is not run.
pub fn not_run(reason: &str) {
    use std::io::Write;
    // `eprintln!` would be captured.
    let mut stderr = std::io::stderr();
    let thread = std::thread::current();
    writeln!(stderr, "not run: {} {reason}", thread.name().unwrap_or_default()).unwrap();
}

/// [`not_run`], for want of `what`. On the drivers that have everything, that is a failure.
pub fn lacking(what: &str) {
    assert!(setting("COMPLETE").is_none(), "this needs {what}, which this driver should have");
    not_run(&format!("needs {what}"));
}

/// Builds a stream on the thread's context.
pub fn build(gl: &glow::Context, builder: Builder) -> StreamBuffer {
    // SAFETY: a test's context is current on its thread, and outlives its streams.
    unsafe { builder.build(gl) }.unwrap()
}

/// A buffer of `bytes`, left on `binding`.
pub fn fixed(gl: &glow::Context, binding: u32, bytes: &[u8]) -> glow::Buffer {
    // SAFETY: a test's context is current on its thread.
    unsafe {
        let buffer = gl.create_buffer().unwrap();
        gl.bind_buffer(binding, Some(buffer));
        gl.buffer_data_u8_slice(binding, bytes, glow::STATIC_DRAW);
        buffer
    }
}

/// A builder that forces `strategy`.
pub fn forced(target: Target, strategy: Strategy) -> Builder {
    StreamBuffer::builder(target).strategy(strategy)
}

/// The verdict of the capabilities alone.
pub fn untested(gl: &glow::Context) -> Driver {
    // SAFETY: a test's context is current on its thread.
    unsafe { Driver::untested(gl) }
}

/// The verdict of the self-test.
pub fn probe(gl: &glow::Context) -> Driver {
    // SAFETY: a test's context is current on its thread.
    unsafe { Driver::probe(gl) }
}

/// Whether the self-test can run on this context. If not, says that the test was not run.
pub fn can_self_test(gl: &glow::Context) -> bool {
    let has = |name: &str| gl.supported_extensions().contains(name);
    let can = since(gl, (3, 0), (3, 0))
        || has("GL_OES_vertex_array_object")
        || (has("GL_ARB_vertex_array_object") && has("GL_ARB_framebuffer_object"));
    if !can {
        lacking("a context that the self-test can run on");
    }
    can
}

/// Every target and strategy that the context has.
pub fn pairs(gl: &glow::Context) -> Vec<(Target, Strategy)> {
    let driver = untested(gl);
    let offered = driver.checks().into_iter().filter(|check| check.verdict != Verdict::Unsupported);
    offered.map(|check| (check.target, check.strategy)).collect()
}

/// Every target that the context has.
pub fn targets(gl: &glow::Context) -> Vec<Target> {
    let mut targets: Vec<_> = pairs(gl).into_iter().map(|pair| pair.0).collect();
    targets.dedup();
    targets
}

/// Every strategy that the context has.
pub fn strategies(gl: &glow::Context) -> Vec<Strategy> {
    pairs(gl).into_iter().filter(|pair| pair.0 == Target::Vertex).map(|pair| pair.1).collect()
}

/// Whether `stream` gets new storage in each frame, so that its ring need hold only one.
pub fn orphans(gl: &glow::Context, stream: &StreamBuffer) -> bool {
    stream.strategy() == Strategy::SubData && !untested(gl).renderer().starts_with("ANGLE")
}

/// Whether the context has `strategy`. If not, says that the test was not run.
pub fn has(gl: &glow::Context, strategy: Strategy) -> bool {
    let has = strategies(gl).contains(&strategy);
    if !has {
        lacking(strategy.name());
    }
    has
}

#[track_caller]
pub fn assert_no_gl_error(gl: &glow::Context) {
    // SAFETY: a test's context is current on its thread.
    assert_eq!(unsafe { gl.get_error() }, glow::NO_ERROR, "a GL error was raised");
}

/// The message of the panic that `action` must raise.
#[track_caller]
pub fn panic_message<T>(action: impl FnOnce() -> T) -> String {
    let payload = std::panic::catch_unwind(std::panic::AssertUnwindSafe(action)).err();
    let payload = payload.expect("it should have panicked");
    let text = payload.downcast_ref::<&str>().map(|text| text.to_string());
    text.or_else(|| payload.downcast_ref::<String>().cloned()).unwrap_or_default()
}

/// Runs the current test again in a process of its own with these variables set, and `body` there.
pub fn with_environment(variables: &[(&str, &str)], body: impl FnOnce()) {
    let case = format!("{variables:?}");
    match setting("CHILD") {
        Some(wanted) if wanted == case => body(),
        Some(_) => {}
        // Under Wine, Mesa does not see what a Windows program sets.
        None if cfg!(windows) && case.contains("MESA_") => not_run("needs Mesa's variables"),
        None => {
            let test = std::thread::current().name().unwrap().to_owned();
            let output = Command::new(std::env::current_exe().unwrap())
                .args(["--exact", &test])
                .envs(variables.iter().copied())
                .env("GLOW_STREAM_TEST_CHILD", &case)
                .output()
                .unwrap();
            let text = String::from_utf8_lossy(&output.stdout);
            assert!(output.status.success() && text.contains("1 passed"), "with {case}:\n{text}");
            for line in String::from_utf8_lossy(&output.stderr).lines() {
                if let Some(rest) = line.strip_prefix("not run: ") {
                    not_run(rest.trim_start_matches(&test).trim_start());
                }
            }
        }
    }
}

/// All that the self-tests have found on the context, as text.
pub fn verdicts(gl: &glow::Context) -> String {
    // SAFETY: a test's context is current on its thread.
    format!("{:#?}", unsafe { Driver::of(gl) })
}

/// Each of GL's pixel formats with each of its data types, whether or not they go together.
pub fn every_format_and_type() -> impl Iterator<Item = (u32, u32)> {
    use glow::*;
    let formats = (STENCIL_INDEX..=LUMINANCE_ALPHA).chain(RED_INTEGER..=BGRA_INTEGER);
    formats.chain([RG, RG_INTEGER, BGR, BGRA, DEPTH_STENCIL]).flat_map(|format| {
        let packed = (UNSIGNED_BYTE_3_3_2..=UNSIGNED_INT_10_10_10_2)
            .chain(UNSIGNED_BYTE_2_3_3_REV..=UNSIGNED_INT_2_10_10_10_REV)
            .chain([UNSIGNED_INT_10F_11F_11F_REV, UNSIGNED_INT_5_9_9_9_REV])
            .chain([UNSIGNED_INT_24_8, FLOAT_32_UNSIGNED_INT_24_8_REV]);
        (BYTE..=FLOAT).chain([HALF_FLOAT]).chain(packed).map(move |kind| (format, kind))
    })
}
