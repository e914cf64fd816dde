//! The one function that picks a stream's strategy.

use super::{Check, Driver};
use crate::gl::{Caps, Current};
use crate::{Error, Strategy, Target};
use log::Level;
use std::borrow::Cow;
use std::str::FromStr;

const VARIABLE: &str = "GLOW_STREAM_STRATEGY";

/// A strategy, why it was picked, and what to do if it fails.
pub(crate) struct Choice {
    pub(crate) strategy: Strategy,
    /// Best first.
    pub(crate) usable: Vec<Strategy>,
    pub(crate) reason: String,
    /// How loudly to log the reason.
    pub(crate) level: Level,
}

/// Picks by override, else by capabilities, rules and the self-test. The context has `target` and
/// the `forced` strategy.
pub(crate) fn choose(
    gl: Current<'_>,
    caps: &Caps,
    target: Target,
    forced: Option<Strategy>,
    shared: Option<&Driver>,
) -> Choice {
    let overridden = match forced {
        Some(strategy) => Some((strategy, "the builder")),
        None => from_environment(caps).map(|strategy| (strategy, VARIABLE)),
    };
    let driver = shared.map(Cow::Borrowed).unwrap_or_else(|| {
        let mut driver = Driver::from_rules(gl, caps);
        if overridden.is_none() {
            driver.test_until_passed(gl, caps, &[target]);
        }
        Cow::Owned(driver)
    });
    // A shared verdict may be about another context, so capabilities are asked again.
    let offered = |strategy: &Strategy| strategy.missing_from(caps).is_none();
    let usable: Vec<_> = driver.usable(target).filter(offered).collect();

    let (strategy, reason, level) = match (overridden, usable.first()) {
        (Some((strategy, by)), _) => (strategy, format!("forced by {by}"), Level::Info),
        (None, Some(&best)) => (best, explain(&driver, target, Some(best)), Level::Info),
        (None, None) => {
            let reason = format!("nothing passed: {}", explain(&driver, target, None));
            (Strategy::BufferData, reason, Level::Warn)
        }
    };
    Choice { strategy, usable, reason, level }
}

/// The verdicts down to `chosen`, and those of the strategies that a rule moved out of its way.
fn explain(driver: &Driver, target: Target, chosen: Option<Strategy>) -> String {
    let checks: Vec<_> = driver.checks_of(target).collect();
    let last = checks.iter().position(|check| Some(check.strategy) == chosen);
    let (tried, rest) = checks.split_at(last.map_or(checks.len(), |index| index + 1));
    let moved = |check: &&&Check| chosen.is_some_and(|chosen| check.strategy.outranks(chosen));
    let reasons: Vec<_> =
        tried.iter().chain(rest.iter().filter(moved)).map(|c| c.to_string()).collect();
    reasons.join("; ")
}

/// The player's override, if it names a strategy that the context has. Anything else is logged.
pub(super) fn from_environment(caps: &Caps) -> Option<Strategy> {
    from_variable(VARIABLE, |strategy: Strategy| strategy.missing_from(caps))
}

/// What an environment `variable` names, unless `missing` says why that cannot be had.
pub(crate) fn from_variable<T: Copy + FromStr<Err = Error>>(
    variable: &str,
    missing: impl Fn(T) -> Option<String>,
) -> Option<T> {
    let value = std::env::var_os(variable)?;
    let value = value.to_string_lossy();
    if matches!(value.trim().to_ascii_lowercase().as_str(), "" | "auto") {
        return None;
    }
    let named = value.parse::<T>().map_err(|error| error.to_string());
    let offered = named.and_then(|named| missing(named).map_or(Ok(named), Err));
    offered.inspect_err(|problem| log::warn!("{variable} is ignored: {problem}")).ok()
}
