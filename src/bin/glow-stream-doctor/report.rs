//! Gathering the verdicts, and presenting them.

use crate::child::SURVEY;
use crate::ladder::Ladder;
use crate::supervise::ask;
use glow_stream::internals::{self, best};
use glow_stream::{Check, Strategy, Target, Verdict};
use serde_json::{Map, Value, json};
use std::fmt;
use std::io::IsTerminal;
use std::time::Duration;

pub const SCHEMA: u32 = 1;

pub struct Report {
    vendor: String,
    renderer: String,
    version: String,
    /// For each target in turn, its strategies in order of preference.
    checks: Vec<Check>,
    /// Those whose process died or hung. They count as failed.
    crashed: Vec<Check>,
    ladders: [Ladder; 2],
}

/// Text from a driver, with nothing left in it that could steer a terminal or reorder a line.
pub fn plain(text: &str) -> String {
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

pub fn field(value: &Value, name: &str) -> String {
    plain(value[name].as_str().unwrap_or_default())
}

fn parse(check: &Value) -> Result<Check, String> {
    let names =
        ["target", "strategy", "result"].map(|name| check[name].as_str().unwrap_or_default());
    let parsed = internals::check(names, field(check, "detail"), check["rule"].as_str().map(plain));
    parsed.ok_or_else(|| "its answer made no sense".to_owned())
}

impl Report {
    /// Runs every check in a process of its own. Fails only if there is no context.
    pub fn gather(limit: Duration) -> Result<Self, String> {
        let survey = ask(SURVEY, limit).map_err(|reason| plain(&reason))?;
        let checks = survey["checks"].as_array().into_iter().flatten().map(parse);
        let (mut checks, mut crashed) = (checks.collect::<Result<Vec<_>, _>>()?, Vec::new());
        let show = |line: &str| std::io::stderr().is_terminal().then(|| eprint!("\r{line:50}\r"));
        for (index, check) in checks.iter_mut().enumerate() {
            if check.verdict != Verdict::Unsupported {
                show(&format!("checking {} {}", check.target, check.strategy));
                match ask(&index.to_string(), limit).and_then(|answer| parse(&answer)) {
                    Ok(answer) => *check = answer,
                    Err(fate) => {
                        (check.verdict, check.detail) = (Verdict::Failed, plain(&fate));
                        crashed.push(check.clone());
                    }
                }
            }
        }
        show("checking read-back and draw lists");
        let ladders = Ladder::gather_all(limit);
        show("");
        let [vendor, renderer, version] =
            ["vendor", "renderer", "version"].map(|name| field(&survey, name));
        Ok(Self { vendor, renderer, version, checks, crashed, ladders })
    }

    fn by_target(&self) -> impl Iterator<Item = &[Check]> {
        self.checks.chunk_by(|a, b| a.target == b.target)
    }

    /// Each target that the context has, and the check of the strategy that it gets, if any works.
    fn selected(&self) -> impl Iterator<Item = (Target, Option<&Check>)> {
        let is_present = |all: &&[Check]| all.iter().any(|c| c.verdict != Verdict::Unsupported);
        self.by_target().filter(is_present).map(|all| (all[0].target, best(all, all[0].target)))
    }

    fn result(&self, check: &Check) -> &'static str {
        if self.crashed.contains(check) { "crashed" } else { check.verdict.name() }
    }

    pub fn is_healthy(&self) -> bool {
        self.selected().all(|(_, row)| row.is_some())
    }

    pub fn json(&self) -> Value {
        let selected = self.selected().map(|(target, check)| {
            (target.to_string(), json!(check.map_or(Strategy::BufferData, |c| c.strategy).name()))
        });
        let checks = self.checks.iter().map(|check| {
            let mut row = crate::child::describe(check);
            row["result"] = self.result(check).into();
            row
        });
        let mut report = json!({
            "schema": SCHEMA,
            "glow_stream": env!("CARGO_PKG_VERSION"),
            "os": std::env::consts::OS,
            "arch": std::env::consts::ARCH,
            "vendor": self.vendor,
            "renderer": self.renderer,
            "version": self.version,
            "selected": selected.collect::<Map<_, _>>(),
            "checks": checks.collect::<Value>(),
        });
        for (key, value) in self.ladders.iter().map(Ladder::json) {
            report[key] = value;
        }
        report
    }

    /// What to tell someone whose driver would take a program down in its own self-test.
    fn advice_on_crashes(&self) -> Option<String> {
        let mut reached = self
            .by_target()
            .flat_map(|all| all.iter().take_while(|&check| Some(check) != best(all, check.target)));
        reached.find(|check| self.crashed.contains(check))?;
        let works_everywhere = |strategy: &&Strategy| {
            let only: Vec<_> =
                self.checks.iter().filter(|c| c.strategy == **strategy).cloned().collect();
            self.selected().all(|(target, _)| best(&only, target).is_some())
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
        for all in self.by_target() {
            for check @ Check { target, strategy, detail, rule, .. } in all {
                let mark = if best(all, *target) == Some(check) { '*' } else { ' ' };
                let target = if *check == all[0] { target.name() } else { "" };
                let result = self.result(check);
                let rule = rule.as_ref().map(|rule| format!("; a last resort, as {rule}"));
                writeln!(
                    f,
                    "{target:14}{mark} {strategy:18}{result:13}{detail}{}",
                    rule.unwrap_or_default()
                )?;
            }
        }
        self.ladders.iter().try_for_each(|ladder| ladder.fmt(f))?;
        writeln!(f, "\n* marks the strategy that a stream gets, and what the others get.")?;
        for (target, _) in self.selected().filter(|(_, row)| row.is_none()) {
            writeln!(
                f,
                "Nothing works for {target}: its streams use buffer-data, and may draw wrongly."
            )?;
        }
        let others = self.ladders.iter().filter_map(Ladder::advice_on_crashes);
        let mut advice = self.advice_on_crashes().into_iter().chain(others);
        advice.try_for_each(|advice| writeln!(f, "{advice}"))
    }
}
