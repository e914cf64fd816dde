//! `glow-stream-doctor`, run as its users run it.

#[allow(dead_code, reason = "it is compiled on its own; this brings it under rustfmt and clippy")]
mod faulty_egl;

use crate::support::*;
use glow_stream::draws::DrawList;
use glow_stream::headless::{Api, Context};
use glow_stream::{Attribute, Strategy, glow};
use serde_json::Value;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

fn doctor() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_glow-stream-doctor"));
    command.env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY");
    command.args((setting("API").as_deref() == Some("gles")).then_some("--gles"));
    command
}

/// The doctor on a driver with one of the faults of `faulty_egl.rs`.
fn doctor_with(fault: &str) -> Command {
    static DIRECTORY: OnceLock<PathBuf> = OnceLock::new();
    let directory = DIRECTORY.get_or_init(|| {
        let directory = Path::new(env!("CARGO_TARGET_TMPDIR")).join("faulty-egl");
        std::fs::create_dir_all(&directory).unwrap();
        let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/suite/doctor/faulty_egl.rs");
        let mut rustc = Command::new("rustc");
        rustc.env_remove("LD_LIBRARY_PATH").args([
            "--edition=2024",
            "--crate-type=cdylib",
            source,
            "-o",
        ]);
        assert!(rustc.arg(directory.join("libEGL.so.1")).status().unwrap().success());
        directory
    });
    let _loaded = context();
    let maps = std::fs::read_to_string("/proc/self/maps").unwrap();
    let real = maps.split_whitespace().find(|word| word.contains("/libEGL.so")).unwrap();
    let others = std::env::var("LD_LIBRARY_PATH").unwrap_or_default();
    let mut command = doctor();
    command.env("LD_LIBRARY_PATH", format!("{}:{others}", directory.display()));
    command.env("FAULTY_EGL_REAL", real).env("FAULTY_EGL_FAULT", fault);
    command
}

fn run(command: &mut Command) -> (Option<i32>, String) {
    let output = command.output().unwrap();
    (output.status.code(), String::from_utf8(output.stdout).unwrap())
}

fn json(command: &mut Command) -> (Option<i32>, Value) {
    let (code, text) = run(command.arg("--json"));
    (code, serde_json::from_str(&text).unwrap())
}

fn check<'a>(report: &'a Value, target: &str, strategy: &str) -> &'a Value {
    let mut checks = report["checks"].as_array().unwrap().iter();
    checks.find(|check| check["target"] == target && check["strategy"] == strategy).unwrap()
}

#[test]
fn it_agrees_with_the_library() {
    let context = context();
    let gl = context.gl();
    let driver = probe(gl);
    let (code, report) = json(doctor().args(["--timeout", "120"]));
    assert_eq!((code, &report["schema"]), (Some(0), &Value::from(1)), "{report:#}");
    assert_eq!(report["renderer"], driver.renderer());
    assert_eq!(report["checks"].as_array().unwrap().len(), 30);
    assert_eq!(report["selected"].as_object().unwrap().len(), targets(gl).len());
    // SAFETY: the context is current, and the `Readback` has made nothing that needs destroying.
    let route = unsafe { glow_stream::readback::Readback::new(gl) }.unwrap().route();
    assert_eq!(report["readback"]["selected"], route.name());
    assert_eq!(report["readback"]["checks"][3]["result"], "passed", "{report:#}");
    let builder =
        DrawList::<u8>::builder().driver(&driver).loader_cstr(|name| context.proc_address(name));
    // SAFETY: the context is current, and outlives the list.
    let mut list =
        unsafe { builder.build(gl, &[Attribute::new(0, 1, glow::FLOAT, 0)], &[]) }.unwrap();
    assert_eq!(report["draws"]["selected"], list.route().name());
    list.destroy(gl);
    let tested = driver.checks().into_iter().any(|check| check.verdict.name() == "passed");
    assert_eq!(report["draws"]["checks"][4]["result"], if tested { "passed" } else { "skipped" });
    for (target, strategy) in pairs(gl) {
        assert_eq!(report["selected"][target.name()], driver.strategy(target).unwrap().name());
        let result = &check(&report, target.name(), strategy.name())["result"];
        assert_eq!(result, if tested { "passed" } else { "skipped" }, "{target} {strategy}");
    }
}

/// What follows tests the doctor and not the driver, and takes many processes, so a run over the
/// whole matrix does it on one driver.
fn is_reference_driver() -> bool {
    let is = setting("NAME").is_none_or(|name| name == "llvmpipe");
    if !is {
        not_run("runs on llvmpipe only");
    }
    is && has(context().gl(), Strategy::Persistent)
}

#[test]
fn a_crash_is_a_row_and_driver_strings_stay_plain() {
    if is_reference_driver() {
        let (code, text) = run(doctor_with("crash").args(["--timeout", "120"]));
        assert_eq!(code, Some(0), "{text}");
        assert!(text.contains("vendor:   Evil?[2J \"Inc\" ?\n"), "{text}");
        assert!(text.contains("crashed      ended with signal: 6 (SIGABRT)"), "{text}");
        assert!(
            text.contains("page fault in the driver") && text.contains("* buffer-data"),
            "{text}"
        );
        assert!(text.contains("GLOW_STREAM_STRATEGY=buffer-data"), "{text}");
        assert!(text.contains("readback        persistent        crashed"), "{text}");
        assert!(text.contains("GLOW_STREAM_READBACK=direct"), "{text}");
        assert!(text.contains("draws           multi-draw        crashed"), "{text}");
        // A strategy that crashes does not spoil the rows of what merely uses a stream.
        assert!(text.contains("* base-instance     passed"), "{text}");
    }
}

#[test]
fn a_hang_is_a_row() {
    if is_reference_driver() {
        let mut command = doctor_with("hang");
        // Fewer targets mean fewer time limits to sit through.
        let hidden = "-GL_ARB_uniform_buffer_object -GL_ARB_shader_storage_buffer_object -GL_ARB_draw_indirect";
        command.env("MESA_GL_VERSION_OVERRIDE", "3.0").env("MESA_EXTENSION_OVERRIDE", hidden);
        let (_, report) = json(command.args(["--timeout", "2"]));
        let hung = check(&report, "vertex", "persistent");
        assert_eq!(
            (&hung["result"], &hung["detail"]),
            (&"crashed".into(), &"hung, and was stopped after 2 s".into())
        );
        assert_ne!(report["selected"]["vertex"], "persistent");
    }
}

#[test]
fn a_target_with_no_working_strategy_exits_1() {
    if is_reference_driver() {
        let (code, report) = json(doctor_with("blind").args(["--timeout", "120"]));
        assert_eq!(
            (code, &check(&report, "index", "map-range")["result"]),
            (Some(1), &"failed".into())
        );
        assert_eq!(
            [&report["selected"]["index"], &report["selected"]["vertex"]],
            [&Value::Null, &"persistent".into()]
        );
    }
}

#[test]
fn no_context_exits_2_and_bad_usage_does_not() {
    let mut command = doctor();
    let (code, report) = json(
        command.env("__EGL_VENDOR_LIBRARY_FILENAMES", "/nonexistent").env_remove("LD_LIBRARY_PATH"),
    );
    assert_eq!(code, Some(2));
    assert!(report["error"].as_str().unwrap().contains("headless: "), "{report}");
    assert_eq!(run(doctor().arg("--jsno")).0, Some(64));
}

/// Mesa gives its newest version whatever it is asked, so only the disguise can show a low request.
#[test]
fn a_driver_that_gives_exactly_what_is_asked_is_asked_for_its_newest() {
    if setting("NAME").as_deref() != Some("nvidia-disguise") {
        return not_run("runs on nvidia-disguise only");
    }
    let (gl, gles) = ("4.5.0 NVIDIA 550.54", "OpenGL ES 3.2 NVIDIA 550.54");
    let version = |api| untested(Context::new(api).unwrap().gl()).version().to_owned();
    assert_eq!([Api::Any, Api::Gl(3, 2), Api::Gles(2, 0)].map(version), [gl, gl, gles]);
    // The newest that needs no vertex array.
    assert_eq!(version(Api::Gl(2, 1)), "3.1.0 NVIDIA 550.54");
    for (flags, newest) in [(&[][..], gl), (&["--gl"], gl), (&["--gles"], gles)] {
        let (_, report) = json(doctor().args(flags).args(["--timeout", "120"]));
        assert_eq!(report["version"], newest, "{flags:?}");
    }
}
