//! Gathering the verdicts, and presenting them.

use crate::child::SURVEY;
use crate::supervise::ask;
use glow_stream::{Strategy, Verdict};
use serde_json::{Map, Value, json};
use std::fmt;
use std::io::IsTerminal;
use std::time::Duration;

pub const SCHEMA: u32 = 1;
/// The one result that is not a [`Verdict`]: the check's process died or hung.
const CRASHED: &str = "crashed";

struct Row {
    target: String,
    strategy: String,
    result: String,
    detail: String,
    rule: Option<String>,
}

impl Row {
    fn is(&self, verdict: Verdict) -> bool {
        self.result == verdict.name()
    }

    /// Where the self-test cannot run, the rules decide, as they do in the library.
    fn is_usable(&self) -> bool {
        self.is(Verdict::Passed) || self.is(Verdict::Skipped)
    }
}

pub struct Report {
    vendor: String,
    renderer: String,
    version: String,
    /// For each target in turn, its strategies in order of preference.
    rows: Vec<Row>,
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

impl Report {
    /// Runs every check in a process of its own. Fails only if there is no context.
    pub fn gather(limit: Duration) -> Result<Self, String> {
        let survey = ask(SURVEY, limit).map_err(|reason| plain(&reason))?;
        let checks = survey["checks"].as_array().map_or(&[][..], Vec::as_slice);
        let show = |line: &str| std::io::stderr().is_terminal().then(|| eprint!("\r{line:50}\r"));
        let rows = checks.iter().enumerate().map(|(index, check)| {
            let mut row = Row {
                target: field(check, "target"),
                strategy: field(check, "strategy"),
                result: field(check, "result"),
                detail: field(check, "detail"),
                rule: check["rule"].as_str().map(plain),
            };
            if !row.is(Verdict::Unsupported) {
                show(&format!("checking {} {}", row.target, row.strategy));
                (row.result, row.detail) = match ask(&index.to_string(), limit) {
                    Ok(answer) => (field(&answer, "result"), field(&answer, "detail")),
                    Err(fate) => (CRASHED.to_owned(), plain(&fate)),
                };
            }
            row
        });
        let rows = rows.collect();
        show("");
        let [vendor, renderer, version] =
            ["vendor", "renderer", "version"].map(|name| field(&survey, name));
        Ok(Self { vendor, renderer, version, rows })
    }

    fn by_target(&self) -> impl Iterator<Item = &[Row]> {
        self.rows.chunk_by(|a, b| a.target == b.target)
    }

    /// Each target that the context has, and its best row that works, if any does.
    fn selected(&self) -> impl Iterator<Item = (&str, Option<&Row>)> {
        let present =
            self.by_target().filter(|rows| !rows.iter().all(|row| row.is(Verdict::Unsupported)));
        present.map(|rows| (rows[0].target.as_str(), rows.iter().find(|row| row.is_usable())))
    }

    pub fn is_healthy(&self) -> bool {
        self.selected().all(|(_, row)| row.is_some())
    }

    pub fn json(&self) -> Value {
        let selected = self.selected().map(|(target, row)| {
            (target.to_owned(), json!(row.map_or(Strategy::BufferData.name(), |row| &row.strategy)))
        });
        let checks = self.rows.iter().map(|Row { target, strategy, result, detail, rule }| {
            json!({ "target": target, "strategy": strategy, "result": result, "detail": detail, "rule": rule })
        });
        json!({
            "schema": SCHEMA,
            "glow_stream": env!("CARGO_PKG_VERSION"),
            "os": std::env::consts::OS,
            "arch": std::env::consts::ARCH,
            "vendor": self.vendor,
            "renderer": self.renderer,
            "version": self.version,
            "selected": selected.collect::<Map<_, _>>(),
            "checks": checks.collect::<Value>(),
        })
    }

    /// What to tell someone whose driver would take a program down in its own self-test.
    fn advice_on_crashes(&self) -> Option<String> {
        let reached =
            self.by_target().flat_map(|rows| rows.iter().take_while(|row| !row.is_usable()));
        reached.into_iter().find(|row| row.result == CRASHED)?;
        let works_everywhere = |strategy: &&Strategy| {
            self.selected().all(|(target, _)| {
                let is_it = |row: &&Row| row.target == target && row.strategy == strategy.name();
                self.rows.iter().filter(is_it).all(Row::is_usable)
            })
        };
        let best = Strategy::ALL.iter().find(works_everywhere).unwrap_or(&Strategy::BufferData);
        Some(format!(
            "A program's own self-test would crash too. Set GLOW_STREAM_STRATEGY={best} to skip it."
        ))
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (os, arch) = (std::env::consts::OS, std::env::consts::ARCH);
        writeln!(f, "glow-stream {} on {os} {arch}", env!("CARGO_PKG_VERSION"))?;
        writeln!(
            f,
            "vendor:   {}\nrenderer: {}\nversion:  {}\n",
            self.vendor, self.renderer, self.version
        )?;
        writeln!(f, "{:14}  {:18}{:13}detail", "target", "strategy", "result")?;
        for rows in self.by_target() {
            let best = rows.iter().position(Row::is_usable);
            for (index, Row { target, strategy, result, detail, rule }) in rows.iter().enumerate() {
                let target = if index == 0 { target } else { "" };
                let mark = if best == Some(index) { '*' } else { ' ' };
                let rule = rule.as_ref().map(|rule| format!("; a last resort, as {rule}"));
                writeln!(
                    f,
                    "{target:14}{mark} {strategy:18}{result:13}{detail}{}",
                    rule.unwrap_or_default()
                )?;
            }
        }
        writeln!(f, "\n* marks the strategy that a stream gets.")?;
        for (target, _) in self.selected().filter(|(_, row)| row.is_none()) {
            writeln!(
                f,
                "Nothing works for {target}: its streams use buffer-data, and may draw wrongly."
            )?;
        }
        self.advice_on_crashes().map_or(Ok(()), |advice| writeln!(f, "{advice}"))
    }
}
