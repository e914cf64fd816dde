//! Gathering the verdicts, and presenting them.

use crate::supervise::ask;
use glow_stream::{Strategy, Target};
use serde_json::{Map, Value, json};
use std::fmt;
use std::io::IsTerminal;
use std::time::Duration;

pub const SCHEMA: u32 = 1;

pub struct Report {
    vendor: String,
    renderer: String,
    version: String,
    ladders: Vec<Ladder>,
}

/// The ways of doing one job, in order of preference.
struct Ladder {
    name: String,
    variable: String,
    rows: Vec<Row>,
}

struct Row {
    route: String,
    /// A verdict's name, or `crashed` if its process died or hung.
    result: String,
    detail: String,
    rule: Option<String>,
}

/// Text from a driver, with nothing left in it that could steer a terminal or reorder a line.
fn plain(text: &str) -> String {
    let is_steering = |c: char| {
        c.is_control()
            || matches!(c, '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    text.chars()
        .map(|c| {
            if c.is_ascii_whitespace() {
                ' '
            } else if is_steering(c) {
                '?'
            } else {
                c
            }
        })
        .collect()
}

fn field(value: &Value, name: &str) -> String {
    plain(value[name].as_str().unwrap_or_default())
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

impl Row {
    fn parse(row: &Value) -> Self {
        let [route, result, detail] = ["route", "result", "detail"].map(|name| field(row, name));
        Self { route, result, detail, rule: row["rule"].as_str().map(plain) }
    }

    fn works(&self) -> bool {
        matches!(&*self.result, "passed" | "skipped")
    }
}

impl Ladder {
    fn is_target(&self) -> bool {
        self.name.parse::<Target>().is_ok()
    }

    fn is_present(&self) -> bool {
        self.rows.iter().any(|row| row.result != "unsupported")
    }

    fn selected(&self) -> Option<&str> {
        self.rows.iter().find(|row| row.works()).map(|row| &*row.route)
    }

    /// Whether a program's own self-test would reach a rung that crashed.
    fn would_crash(&self) -> bool {
        self.rows.iter().take_while(|row| !row.works()).any(|row| row.result == "crashed")
    }
}

impl Report {
    /// Runs every trial in a process of its own. Fails only if there is no context.
    pub fn gather(limit: Duration) -> Result<Self, String> {
        let survey = ask("survey", &[], limit).map_err(|reason| plain(&reason))?;
        let [vendor, renderer, version] =
            ["vendor", "renderer", "version"].map(|name| field(&survey, name));
        let mut report = Self { vendor, renderer, version, ladders: Vec::new() };
        let show = |line: &str| std::io::stderr().is_terminal().then(|| eprint!("\r{line:50}\r"));
        for (index, ladder) in list(&survey["ladders"]).enumerate() {
            let [name, variable] = ["name", "variable"].map(|name| field(ladder, name));
            let mut rows: Vec<_> = list(&ladder["rows"]).map(Row::parse).collect();
            // A trial may stand on earlier ladders, whose crashes must not spoil its row.
            let remedies = report.remedies();
            for (place, row) in rows.iter_mut().enumerate().filter(|(_, row)| row.works()) {
                show(&format!("checking {name} {}", row.route));
                match ask(&format!("{name}/{}", row.route), &remedies, limit) {
                    Ok(answer) => *row = Row::parse(&answer["ladders"][index]["rows"][place]),
                    Err(fate) => (row.result, row.detail) = ("crashed".to_owned(), plain(&fate)),
                }
            }
            report.ladders.push(Ladder { name, variable, rows });
        }
        show("");
        Ok(report)
    }

    /// The targets that the context has.
    fn targets(&self) -> impl Iterator<Item = &Ladder> {
        self.ladders.iter().filter(|ladder| ladder.is_target() && ladder.is_present())
    }

    pub fn is_healthy(&self) -> bool {
        self.targets().all(|target| target.selected().is_some())
    }

    /// The variables to set, and their values, so that no self-test takes a program down.
    fn remedies(&self) -> Vec<(String, String)> {
        // One variable serves every target.
        let works_everywhere = |strategy: &&str| {
            let works = |row: &Row| row.route == *strategy && row.works();
            self.targets().all(|target| target.rows.iter().any(works))
        };
        let strategy = Strategy::ALL.iter().map(|one| one.name()).find(works_everywhere);
        let remedy = |ladder: &Ladder| {
            let best = if ladder.is_target() { strategy } else { ladder.selected() };
            let best = best.or(ladder.rows.last().map(|row| &*row.route))?;
            ladder.would_crash().then(|| (ladder.variable.clone(), best.to_owned()))
        };
        let mut remedies: Vec<_> = self.ladders.iter().filter_map(remedy).collect();
        remedies.dedup_by(|a, b| a.0 == b.0);
        remedies
    }

    pub fn json(&self) -> Value {
        let selected = self.targets().map(|target| (target.name.clone(), json!(target.selected())));
        let mut report = json!({
            "schema": SCHEMA,
            "glow_stream": env!("CARGO_PKG_VERSION"),
            "os": std::env::consts::OS,
            "arch": std::env::consts::ARCH,
            "vendor": self.vendor,
            "renderer": self.renderer,
            "version": self.version,
            "selected": selected.collect::<Map<_, _>>(),
        });
        let mut strategies = Vec::new();
        for ladder @ Ladder { name, rows, .. } in &self.ladders {
            let key = if ladder.is_target() { "strategy" } else { "route" };
            let rows = rows.iter().map(|Row { route, result, detail, rule }| {
                json!({ key: route, "result": result, "detail": detail, "rule": rule })
            });
            if ladder.is_target() {
                strategies.extend(rows.map(|mut row| {
                    row["target"] = json!(name);
                    row
                }));
            } else {
                report[name] =
                    json!({ "selected": ladder.selected(), "checks": Value::from_iter(rows) });
            }
        }
        report["checks"] = strategies.into();
        report
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (os, arch) = (std::env::consts::OS, std::env::consts::ARCH);
        let Self { vendor, renderer, version, ladders } = self;
        writeln!(f, "glow-stream {} on {os} {arch}", env!("CARGO_PKG_VERSION"))?;
        writeln!(f, "vendor:   {vendor}\nrenderer: {renderer}\nversion:  {version}\n")?;
        writeln!(f, "{:14}  {:18}{:13}detail", "job", "way", "result")?;
        for ladder in ladders {
            for (index, Row { route, result, detail, rule }) in ladder.rows.iter().enumerate() {
                let name = if index == 0 { &*ladder.name } else { "" };
                let mark = if ladder.selected() == Some(route) { '*' } else { ' ' };
                let rule = rule.as_ref().map(|rule| format!("; a last resort, as {rule}"));
                let rule = rule.unwrap_or_default();
                writeln!(f, "{name:14}{mark} {route:18}{result:13}{detail}{rule}")?;
            }
        }
        writeln!(f, "\n* marks the way that a program gets.")?;
        for ladder in ladders.iter().filter(|one| one.is_present() && one.selected().is_none()) {
            writeln!(
                f,
                "Nothing works for {}, so a program that needs it gets an error.",
                ladder.name
            )?;
        }
        self.remedies().iter().try_for_each(|(variable, value)| {
            writeln!(
                f,
                "A program's own self-test would crash too. Set {variable}={value} to skip it."
            )
        })
    }
}
