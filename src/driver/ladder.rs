//! The one way to choose: by override, or else by capabilities, rules and trials.

use super::known::Driver;
use super::report::{Finding, Verdict};
use super::self_test::{Failure, Outcome, SelfTest};
use crate::Error;
use crate::gl::Current;
use crate::named::Named;
use std::panic::RefUnwindSafe;

/// The ways of doing one job. Its rungs are the values of `R`, from the best to the simplest.
pub(crate) trait Ladder<R: Named>: Sync + RefUnwindSafe {
    /// What the job is called in errors and reports.
    fn name(&self) -> &'static str;

    /// The environment variable that forces a rung.
    fn variable(&self) -> &'static str;

    /// Says what is missing, if the context cannot take `rung`.
    fn missing(&self, driver: &Driver, rung: R) -> Option<String>;

    /// A report about this driver that moves `rung` to the end of the order. It does not forbid it:
    /// slow and right beats fast and wrong, if everything else fails its trial.
    fn rule(&self, _: &Driver, _: R) -> Option<&'static str> {
        None
    }

    /// Uses a rung that the context has, and checks the results.
    fn trial(&self, test: &mut SelfTest<'_>, rung: R) -> Outcome;
}

impl<R: Named> dyn Ladder<R> {
    /// What is known of each rung, in order of preference. It runs no trial.
    pub(crate) fn findings(&self, driver: &Driver) -> Vec<(R, Finding)> {
        let mut all: Vec<_> =
            R::ALL.iter().map(|&rung| (rung, self.finding(driver, rung))).collect();
        all.sort_by_key(|(_, finding)| finding.rule.is_some());
        all
    }

    fn finding(&self, driver: &Driver, rung: R) -> Finding {
        let (ladder, rule) = (self.name(), self.rule(driver, rung));
        let new = |verdict, detail, is_final| Finding {
            ladder,
            rung: rung.name(),
            verdict,
            detail,
            rule,
            is_final,
        };
        match self.missing(driver, rung) {
            Some(lack) => new(Verdict::Unsupported, lack, true),
            None => (driver.finding(ladder, rung.name()))
                .unwrap_or_else(|| new(Verdict::Skipped, "not tested".to_owned(), false)),
        }
    }

    /// Runs the trial of `rung`, whatever came before. If it cannot run, an earlier verdict stands.
    pub(crate) fn retry(&self, test: &mut SelfTest<'_>, rung: R) -> Finding {
        let known = self.finding(test.driver, rung);
        if known.verdict == Verdict::Unsupported {
            return known;
        }
        let (verdict, detail, is_final) = match test.run(|test| self.trial(test, rung)) {
            Ok(detail) => (Verdict::Passed, detail, true),
            Err(Failure::Obstacle(_)) if known.verdict != Verdict::Skipped => return known,
            Err(obstacle @ Failure::Obstacle(_)) => {
                // Any other obstacle may pass.
                let caps = test.driver.caps();
                let is_lasting = !(cfg!(web) || (caps.vertex_arrays && caps.framebuffers));
                (Verdict::Skipped, obstacle.to_string(), is_lasting)
            }
            Err(failure) => {
                let may_pass = matches!(failure, Failure::Call(Error::OutOfMemory { .. }));
                (Verdict::Failed, failure.to_string(), !may_pass)
            }
        };
        let finding = Finding { verdict, detail, is_final, ..known };
        test.driver.record(finding.clone());
        finding
    }

    /// Whether `rung` passes its trial, or that cannot run. The trial runs once for a context.
    pub(crate) fn works(&self, test: &mut SelfTest<'_>, rung: R) -> bool {
        let known = self.finding(test.driver, rung);
        if known.is_final { known } else { self.retry(test, rung) }.is_usable()
    }

    /// The rung that a builder has `forced`, else the variable's, else the first that works.
    pub(crate) fn choose(
        &'static self,
        test: &mut SelfTest<'_>,
        forced: Option<R>,
    ) -> Result<Choice<R>, Error> {
        let (driver, variable) = (test.driver, self.variable());
        if let Some(lack) = forced.and_then(|rung| self.missing(driver, rung)) {
            return Err(Error::unsupported(lack));
        }
        let named = || from_variable(variable, |rung| self.missing(driver, rung));
        let (rung, forced_by) = match forced.map(|rung| (rung, BUILDER)) {
            Some((rung, by)) => (rung, Some(by)),
            None => match named() {
                Some(rung) => (rung, Some(variable)),
                None => (self.first_that_works(test)?, None),
            },
        };
        Ok(Choice { rung, forced_by, ladder: self, driver: driver.clone(), left: Vec::new() })
    }

    /// The first rung that works, whatever the variable says.
    pub(crate) fn first_that_works(&self, test: &mut SelfTest<'_>) -> Result<R, Error> {
        let all: Vec<_> = self.findings(test.driver).iter().map(|found| found.0).collect();
        self.first_of(test, &all)
    }

    /// The same among `rungs`, in their order.
    pub(crate) fn first_of(&self, test: &mut SelfTest<'_>, rungs: &[R]) -> Result<R, Error> {
        let driver = test.driver;
        let works = |&rung: &R| match driver.is_trusting() {
            true => self.finding(driver, rung).is_usable(),
            false => self.works(test, rung),
        };
        rungs.iter().copied().find(works).ok_or_else(|| {
            let all = self.findings(driver);
            if all.iter().all(|(_, known)| known.verdict == Verdict::Unsupported) {
                return Error::unsupported(&all[all.len() - 1].1.detail);
            }
            let (name, variable, reasons) = (self.name(), self.variable(), joined(&all));
            Error::driver(format!(
                "nothing passed the {name} self-test: {reasons}; set {variable} to use one anyway"
            ))
        })
    }
}

const BUILDER: &str = "the builder";

/// The rung that one object is on.
#[derive(Clone)]
pub(crate) struct Choice<R: Named> {
    pub(crate) rung: R,
    /// The builder or the variable, if either named the first rung.
    pub(crate) forced_by: Option<&'static str>,
    pub(crate) driver: Driver,
    ladder: &'static dyn Ladder<R>,
    /// The rungs that failed this object in mid-run, and how.
    left: Vec<(R, String)>,
}

impl<R: Named> Choice<R> {
    /// Whether the builder forced it, so that there is no falling back.
    pub(crate) fn is_fixed(&self) -> bool {
        self.forced_by == Some(BUILDER)
    }

    /// What is known of each rung, by trial or since, in order of preference.
    fn findings(&self) -> Vec<(R, Finding)> {
        let mut all = self.ladder.findings(&self.driver);
        for (rung, finding) in &mut all {
            if let Some((_, how)) = self.left.iter().find(|left| left.0 == *rung) {
                (finding.verdict, finding.detail) = (Verdict::Failed, how.clone());
            }
        }
        all
    }

    /// Logs that `who` uses the rung, and why: the verdicts down to it, and on any better rung that
    /// a rule moved out of its way.
    pub(crate) fn log(&self, who: &str) {
        let reason = self.forced_by.map(|by| format!("forced by {by}")).unwrap_or_else(|| {
            let (mut all, mut is_ahead) = (self.findings(), true);
            all.retain(|&(rung, _)| {
                let is_reached = std::mem::replace(&mut is_ahead, false);
                is_ahead = is_reached && rung != self.rung;
                is_reached || rank(rung) < rank(self.rung)
            });
            joined(&all)
        });
        log::info!("{who} uses {}: {reason}", self.rung);
    }

    /// The rungs that could get round a failure of this one, best first. Only simpler ones can,
    /// wherever a rule has put them.
    pub(crate) fn lower(&self) -> Vec<R> {
        let is_open = |(rung, known): &(R, Finding)| {
            !self.is_fixed()
                && rank(*rung) > rank(self.rung)
                && (known.is_usable() || !known.is_final)
        };
        self.findings().into_iter().filter(is_open).map(|(rung, _)| rung).collect()
    }

    /// Has `who` leave its rung for a [`lower`](Self::lower) one after `error`, if that one works.
    pub(crate) fn move_to(&mut self, gl: Current<'_>, who: &str, rung: R, error: &Error) -> bool {
        let works = self.ladder.works(&mut SelfTest::new(gl, &self.driver), rung);
        if works {
            log::warn!("{who} moves from {} to {rung}: {error}", self.rung);
            self.left.push((std::mem::replace(&mut self.rung, rung), error.to_string()));
        } else {
            log::warn!("{who} cannot move to {rung}, which fails the self-test");
        }
        works
    }
}

fn rank<R: Named>(rung: R) -> Option<usize> {
    R::ALL.iter().position(|other| *other == rung)
}

fn joined<R>(findings: &[(R, Finding)]) -> String {
    findings.iter().map(|(_, finding)| finding.to_string()).collect::<Vec<_>>().join("; ")
}

/// What an environment `variable` names, unless `missing` says why that cannot be had. A bad value
/// is logged.
pub(crate) fn from_variable<R: Named>(
    variable: &str,
    missing: impl Fn(R) -> Option<String>,
) -> Option<R> {
    let value = std::env::var_os(variable)?;
    let value = value.to_string_lossy();
    if matches!(value.trim().to_ascii_lowercase().as_str(), "" | "auto") {
        return None;
    }
    let named = value.parse::<R>().map_err(|error| error.to_string());
    let offered = named.and_then(|named| missing(named).map_or(Ok(named), Err));
    offered.inspect_err(|problem| log::warn!("{variable} is ignored: {problem}")).ok()
}
