//! The report's rows on what is chosen apart from the streams: read-back, and a draw list's route.

use crate::report::{field, plain};
use crate::supervise::ask;
use glow_stream::{draws, readback};
use serde_json::{Value, json};
use std::fmt;
use std::time::Duration;

/// What a ladder is called in the table and in JSON, and its override.
struct Names {
    heading: &'static str,
    key: &'static str,
    variable: &'static str,
}

const READBACK: Names =
    Names { heading: "read-back", key: "readback", variable: "GLOW_STREAM_READBACK" };
const DRAWS: Names = Names { heading: "draw lists", key: "draws", variable: "GLOW_STREAM_DRAWS" };

struct Row {
    name: &'static str,
    result: String,
    detail: String,
}

/// A row for each way of doing one thing, in order of preference. The last is taken if all fail.
pub struct Ladder {
    names: Names,
    rows: Vec<Row>,
}

impl Ladder {
    /// Tests each rung of each ladder in a process of its own.
    pub fn gather_all(limit: Duration) -> [Self; 2] {
        let test = |name| {
            let (result, detail) = match ask(name, limit) {
                Ok(answer) => (field(&answer, "result"), field(&answer, "detail")),
                Err(fate) => ("crashed".to_owned(), plain(&fate)),
            };
            Row { name, result, detail }
        };
        [
            Self {
                names: READBACK,
                rows: readback::Route::ALL.iter().map(|one| test(one.name())).collect(),
            },
            Self {
                names: DRAWS,
                rows: draws::Route::ALL.iter().map(|one| test(one.name())).collect(),
            },
        ]
    }

    fn selected(&self) -> &'static str {
        let usable = self.rows.iter().find(|row| matches!(&*row.result, "passed" | "skipped"));
        usable.or(self.rows.last()).map_or("", |row| row.name)
    }

    /// Its field of the report, and the value.
    pub fn json(&self) -> (&'static str, Value) {
        let checks = self.rows.iter().map(|Row { name, result, detail }| {
            json!({ "route": name, "result": result, "detail": detail })
        });
        let checks = checks.collect::<Value>();
        (self.names.key, json!({ "selected": self.selected(), "checks": checks }))
    }

    /// What to tell someone whose driver would take a program down in this self-test.
    pub fn advice_on_crashes(&self) -> Option<String> {
        let (best, Names { heading, variable, .. }) = (self.selected(), &self.names);
        let mut reached = self.rows.iter().take_while(|row| row.name != best);
        reached.any(|row| row.result == "crashed").then(|| {
            format!("The test of {heading} would crash. Set {variable}={best} to skip it.")
        })
    }
}

impl fmt::Display for Ladder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, Row { name, result, detail }) in self.rows.iter().enumerate() {
            let heading = if index == 0 { self.names.heading } else { "" };
            let mark = if *name == self.selected() { '*' } else { ' ' };
            writeln!(f, "{heading:14}{mark} {name:18}{result:13}{detail}")?;
        }
        Ok(())
    }
}
