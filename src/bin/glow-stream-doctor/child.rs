//! The side of the doctor that touches the driver, and may not survive it.

use crate::context::{self, Wish};
use glow_stream::Driver;
use glow_stream::internals::{Finding, Survey, survey};
use serde_json::{Value, json};

/// Marks the answer among whatever else the driver prints.
pub const ANSWER: &str = "glow-stream-doctor answer: ";

/// Prints all that is known as one line of JSON. A `task` of the form `ladder/rung` runs that trial
/// first.
pub fn serve(task: &str, wish: Wish) {
    let row = |Finding { rung, verdict, detail, rule, .. }: &Finding| json!({ "route": rung, "result": verdict.name(), "detail": detail, "rule": rule });
    let ladder = |Survey { variable, findings }| {
        let rows: Value = findings.iter().map(row).collect();
        json!({ "name": findings[0].ladder, "variable": variable, "rows": rows })
    };
    let answer = context::with(wish, |gl| {
        // SAFETY: `with` made the context current.
        let (driver, all) = unsafe { (Driver::of(gl), survey(gl, task.split_once('/'))) };
        json!({
            "vendor": driver.vendor(),
            "renderer": driver.renderer(),
            "version": driver.version(),
            "ladders": all.into_iter().map(ladder).collect::<Value>(),
        })
    });
    println!("\n{ANSWER}{}", answer.unwrap_or_else(|error| json!({ "error": error })));
}
