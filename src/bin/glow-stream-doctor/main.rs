//! Tests every strategy and route on this machine's GL driver, for a bug report.

mod child;
mod context;
mod report;
mod supervise;

use clap::Parser;
use report::Report;
use std::io::Write;
use std::process::ExitCode;
use std::time::Duration;

/// What `sysexits.h` calls a usage error. clap's usual 2 already means "no context" here.
const BAD_USAGE: u8 = 64;

/// Tests every strategy and route on this machine's GL driver.
///
/// Exits 0 if every target that the context has got a working strategy, 1 if one did not, and 2 if
/// no context could be made.
#[derive(Parser)]
#[command(name = "glow-stream-doctor", version)]
struct Options {
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
    /// Test desktop OpenGL only. The default is GL, or failing that GLES
    #[arg(long, conflicts_with = "gles")]
    gl: bool,
    /// Test OpenGL ES
    #[arg(long)]
    gles: bool,
    /// Use a hidden window even where there is EGL, to test the driver that windows get
    #[arg(long)]
    window: bool,
    /// The time limit for each check
    #[arg(long, value_name = "SECONDS", default_value_t = 10, value_parser = clap::value_parser!(u64).range(1..))]
    timeout: u64,
    /// Do one task for the parent process
    #[arg(long, hide = true)]
    child: Option<String>,
}

fn main() -> ExitCode {
    let options = match Options::try_parse() {
        Ok(options) => options,
        Err(error) => {
            let _ = error.print();
            return ExitCode::from(if error.use_stderr() { BAD_USAGE } else { 0 });
        }
    };
    if let Some(task) = &options.child {
        let wish =
            context::Wish { gl: !options.gles, gles: !options.gl, headless: !options.window };
        child::serve(task, wish);
        return ExitCode::SUCCESS;
    }

    let (text, code) = match Report::gather(Duration::from_secs(options.timeout)) {
        Ok(report) => {
            let text =
                if options.json { format!("{:#}\n", report.json()) } else { report.to_string() };
            (text, u8::from(!report.is_healthy()))
        }
        Err(reason) => {
            eprintln!("no GL context could be made: {reason}");
            let json = serde_json::json!({ "schema": report::SCHEMA, "error": reason });
            (if options.json { format!("{json:#}\n") } else { String::new() }, 2)
        }
    };
    // A reader that has gone away, as `head` does, changes nothing about the verdict.
    let _ = std::io::stdout().write_all(text.as_bytes());
    ExitCode::from(code)
}
