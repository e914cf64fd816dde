//! The results as a table, as JSON and as a plot.

use crate::contenders::Baseline;
use crate::estimate::{Estimate, median};
use crate::measure::{Measured, Sample};
use glow_stream::Driver;
use serde_json::{Map, Value, json};
use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;
use support::{Result, plot};

pub struct Report<'a> {
    pub driver: &'a Driver,
    pub scene: &'static str,
    /// What a frame does, in words.
    pub work: String,
    pub results: Vec<Measured>,
}

pub type Metric = fn(&Sample) -> Option<f64>;
pub const SUBMIT: Metric = |sample| Some(sample.submit);
pub const FRAME: Metric = |sample| Some(sample.frame);
const GPU: Metric = |sample| sample.gpu;

impl Measured {
    /// By nearest rank.
    pub fn percentile(&self, metric: Metric, percent: usize) -> Option<f64> {
        let mut values: Vec<_> = self.samples.iter().filter_map(metric).collect();
        values.sort_by(f64::total_cmp);
        values.get((values.len() * percent).div_ceil(100).saturating_sub(1)).copied()
    }

    /// The median of each turn, by its round.
    fn turns(&self, metric: Metric) -> BTreeMap<u32, f64> {
        let turns = self.samples.chunk_by(|one, next| one.round == next.round);
        let summary = |turn: &[Sample]| {
            Some((turn[0].round, median(&mut turn.iter().filter_map(metric).collect::<Vec<_>>())?))
        };
        turns.filter_map(summary).collect()
    }

    /// How many times faster than `other` this is within a round, where both met the same machine.
    pub fn paired_speedup(&self, other: &Self, metric: Metric) -> Option<Estimate> {
        let (ours, theirs) = (self.turns(metric), other.turns(metric));
        let ratios = ours.iter().filter_map(|(round, time)| Some(theirs.get(round)? / time));
        Estimate::of(ratios.collect())
    }
}

impl Report<'_> {
    /// The hand-written contenders. Beside a draw list, the first of the strategies is one too, and
    /// beside a static list, the draw lists are.
    fn baselines(&self) -> impl Iterator<Item = &Measured> {
        let has_list = self.results.iter().any(|result| result.remark.is_some());
        let is_strategy = |result: &&Measured| !result.is_baseline && result.remark.is_none();
        let strategy = self.results.iter().find(is_strategy).filter(|_| has_list);
        let has_static = self.results.iter().any(|result| result.name == "static-list");
        let is_baseline = move |result: &&Measured| {
            result.is_baseline || (has_static && result.name.starts_with("draw-list"))
        };
        strategy.into_iter().chain(self.results.iter().filter(is_baseline))
    }

    pub fn json(&self) -> Value {
        let results = self.results.iter().map(|result| {
            let times = |metric| {
                let median = result.percentile(metric, 50)?;
                Some(json!({ "median": median, "p99": result.percentile(metric, 99) }))
            };
            let paired = self.baselines().map(|baseline| {
                let [submit, frame] = [SUBMIT, FRAME].map(|metric| {
                    let Estimate { median, interval, count } =
                        result.paired_speedup(baseline, metric)?;
                    Some(json!({ "median": median, "interval_95": interval, "rounds": count }))
                });
                (baseline.name.to_owned(), json!({ "submit": submit, "frame": frame }))
            });
            json!({
                "name": result.name,
                "baseline": result.is_baseline,
                "samples": result.samples.len(),
                "submit_ms": times(SUBMIT),
                "frame_ms": times(FRAME),
                "gpu_ms": times(GPU),
                "waits": result.waits,
                "remark": result.remark.as_ref().map(ToString::to_string),
                "paired_speedup": paired.collect::<Map<_, _>>(),
            })
        });
        json!({
            "schema": 2,
            "vendor": self.driver.vendor(),
            "renderer": self.driver.renderer(),
            "version": self.driver.version(),
            "scene": self.scene,
            "work": self.work,
            "results": results.collect::<Vec<_>>(),
        })
    }

    pub fn plot(&self, path: &Path) -> Result {
        // Contenders get through very different numbers of frames, so each is ranked on its own.
        let ranked = |result: &Measured| {
            (1..=100)
                .filter_map(|percent| Some((percent as f64, result.percentile(FRAME, percent)?)))
                .collect()
        };
        let line = |result: &Measured| (result.name.to_owned(), ranked(result));
        let lines: Vec<_> = self.results.iter().map(line).collect();
        let title = format!("{} on {}", self.scene, self.driver.renderer());
        plot::save(path, &title, ["percentile of frames", "frame time, ms"], false, &lines)
            .map_err(|error| format!("{}: {error}", path.display()).into())
    }
}

impl fmt::Display for Report<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let number =
            |value: Option<f64>| value.map_or("-".to_owned(), |value| format!("{value:.2}"));
        writeln!(f, "{}, {}", self.driver.renderer(), self.driver.version())?;
        writeln!(f, "{}: {}\n", self.scene, self.work)?;
        writeln!(f, "{:18}{:>18}{:>18}{:>9}", "", "submit ms", "frame ms", "GPU ms")?;
        writeln!(f, "{:18}   median      p99   median      p99   median  waits  frames", "")?;
        for (index, result) in self.results.iter().enumerate() {
            if result.is_baseline && index > 0 && !self.results[index - 1].is_baseline {
                writeln!(f, "hand-written:")?;
            }
            write!(f, "{:18}", result.name)?;
            for (metric, percent) in
                [(SUBMIT, 50), (SUBMIT, 99), (FRAME, 50), (FRAME, 99), (GPU, 50)]
            {
                write!(f, "{:>9}", number(result.percentile(metric, percent)))?;
            }
            let waits = result.waits.map_or("-".to_owned(), |waits| waits.to_string());
            writeln!(f, "{waits:>7}{:>8}", result.samples.len())?;
        }
        for Measured { name, remark, .. } in &self.results {
            remark.iter().try_for_each(|remark| writeln!(f, "{name} took the route {remark}."))?;
        }

        if self.baselines().next().is_none() {
            return Ok(());
        }
        writeln!(
            f,
            "\nTimes faster than each baseline: the median of the rounds, and its 95% interval."
        )?;
        writeln!(f, "An interval takes six rounds; more --seconds make it narrower.")?;
        let width = Baseline::ClassicHinted.name().len() + 1;
        write!(f, "{:24}", "")?;
        self.baselines().try_for_each(|baseline| write!(f, "{:>width$}", baseline.name))?;
        for result in self.results.iter().filter(|result| !result.is_baseline) {
            for (name, label, metric) in [(result.name, "submit", SUBMIT), ("", "frame", FRAME)] {
                write!(f, "\n{name:18}{label:6}")?;
                for baseline in self.baselines() {
                    let ratio = result.paired_speedup(baseline, metric);
                    write!(f, "{:>width$}", ratio.map_or("-".into(), |ratio| ratio.to_string()))?;
                }
            }
        }
        writeln!(f)
    }
}
