//! The report's rows on read-back.

use crate::report::{field, plain};
use crate::supervise::ask;
use glow_stream::readback::Mechanism;
use serde_json::{Value, json};
use std::fmt;
use std::time::Duration;

struct Row {
    mechanism: Mechanism,
    result: String,
    detail: String,
}

/// A row for each mechanism, in order of preference.
pub struct Rows(Vec<Row>);

impl Rows {
    /// Tests each mechanism in a process of its own.
    pub fn gather(limit: Duration) -> Self {
        let test = |&mechanism: &Mechanism| {
            let (result, detail) = match ask(mechanism.name(), limit) {
                Ok(answer) => (field(&answer, "result"), field(&answer, "detail")),
                Err(fate) => ("crashed".to_owned(), plain(&fate)),
            };
            Row { mechanism, result, detail }
        };
        Self(Mechanism::ALL.iter().map(test).collect())
    }

    fn selected(&self) -> Mechanism {
        let usable = self.0.iter().find(|row| matches!(&*row.result, "passed" | "skipped"));
        usable.map_or(Mechanism::Direct, |row| row.mechanism)
    }

    pub fn json(&self) -> Value {
        let checks = self.0.iter().map(|Row { mechanism, result, detail }| {
            json!({ "mechanism": mechanism.name(), "result": result, "detail": detail })
        });
        json!({ "selected": self.selected().name(), "checks": checks.collect::<Value>() })
    }

    /// What to tell someone whose driver would take a program down in a `Readback`'s self-test.
    pub fn advice_on_crashes(&self) -> Option<String> {
        let best = self.selected();
        let mut reached = self.0.iter().take_while(|row| row.mechanism != best);
        reached.any(|row| row.result == "crashed").then(|| {
            format!(
                "The test of read-back would crash. Set GLOW_STREAM_READBACK={best} to skip it."
            )
        })
    }
}

impl fmt::Display for Rows {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, Row { mechanism, result, detail }) in self.0.iter().enumerate() {
            let heading = if index == 0 { "read-back" } else { "" };
            let mark = if *mechanism == self.selected() { '*' } else { ' ' };
            writeln!(f, "{heading:14}{mark} {mechanism:18}{result:13}{detail}")?;
        }
        Ok(())
    }
}
