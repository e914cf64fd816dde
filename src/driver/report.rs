//! The verdict on one strategy for one target.

use crate::{Strategy, Target};
use std::fmt;

/// How a strategy fared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Verdict {
    /// It drew the right pixels.
    Passed,
    /// It drew a wrong pixel, or a GL call failed.
    Failed,
    /// It was not tested: a better one passed, or the self-test cannot run here.
    Skipped,
    /// The context lacks the target or the strategy.
    Unsupported,
}

impl Verdict {
    /// The name in logs and reports, such as `passed`.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Passed => "passed",
            Self::Failed => "failed",
            Self::Skipped => "skipped",
            Self::Unsupported => "unsupported",
        }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// What is known of one strategy on one target.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Check {
    /// The target.
    pub target: Target,
    /// The strategy.
    pub strategy: Strategy,
    /// How it fared.
    pub verdict: Verdict,
    /// The reason for the verdict, for people to read.
    pub detail: String,
    /// The report about this driver, if there is one, that makes the strategy a last resort.
    pub rule: Option<String>,
}

impl Check {
    pub(super) fn is_usable(&self) -> bool {
        matches!(self.verdict, Verdict::Passed | Verdict::Skipped)
    }
}

impl fmt::Display for Check {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {} ({})", self.strategy, self.verdict, self.detail)?;
        self.rule.as_ref().map_or(Ok(()), |rule| write!(f, ", and is a last resort ({rule})"))
    }
}
