//! The side of the doctor that touches the driver, and may not survive it.

use crate::context::{self, Wish};
use glow_stream::internals::{test_readback, test_route};
use glow_stream::{Check, Driver};
use serde_json::{Value, json};

/// The task that lists the checks. Any other is the index of one of them, or the name of a
/// route of read-back or of a draw list.
pub const SURVEY: &str = "survey";
/// Marks the answer among whatever else the driver prints.
pub const ANSWER: &str = "glow-stream-doctor answer: ";

/// Does one task, and prints its answer as one line of JSON.
pub fn serve(task: &str, wish: Wish) {
    let answer = context::with(wish, |gl, loader| {
        if let Ok(route) = task.parse() {
            // SAFETY: `with` made the context current.
            let check = unsafe { test_readback(gl, route) };
            return json!({ "result": check.verdict.name(), "detail": check.detail });
        }
        if let Ok(route) = task.parse() {
            // SAFETY: as above, and the loader is the context's.
            let (verdict, detail) = unsafe { test_route(gl, loader, route) };
            return json!({ "result": verdict.name(), "detail": detail });
        }
        // SAFETY: as above.
        let mut driver = unsafe { Driver::untested(gl) };
        let asked = task.parse().ok().and_then(|index: usize| driver.checks().get(index));
        match asked.map(|check| (check.target, check.strategy)) {
            // SAFETY: as above.
            Some((target, strategy)) => describe(unsafe { driver.test(gl, target, strategy) }),
            None => json!({
                "vendor": driver.vendor(),
                "renderer": driver.renderer(),
                "version": driver.version(),
                "checks": driver.checks().iter().map(describe).collect::<Value>(),
            }),
        }
    });
    println!("\n{ANSWER}{}", answer.unwrap_or_else(|error| json!({ "error": error })));
}

pub fn describe(check: &Check) -> Value {
    json!({
        "target": check.target.name(),
        "strategy": check.strategy.name(),
        "result": check.verdict.name(),
        "detail": check.detail,
        "rule": check.rule,
    })
}
