//! The verdict on one way of doing something.

use crate::named::named;
use std::fmt;

/// How a strategy or a route fared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Verdict {
    /// It gave the right results.
    Passed,
    /// It gave a wrong result, or a GL call failed.
    Failed,
    /// It was not tested: a better one passed, or the self-test cannot run here.
    Skipped,
    /// The context lacks it.
    Unsupported,
}

named!(pub Verdict, "verdict":
    Passed "passed", Failed "failed", Skipped "skipped", Unsupported "unsupported");

/// What is known of one rung of a ladder.
#[derive(Clone, Debug)]
pub struct Finding {
    /// The ladder's name.
    pub ladder: &'static str,
    /// The rung's name.
    pub rung: &'static str,
    /// How it fared.
    pub verdict: Verdict,
    /// The reason for the verdict, for people to read.
    pub detail: String,
    /// The report about this driver, if there is one, that makes the rung a last resort.
    pub rule: Option<&'static str>,
    /// Whether another trial would say the same.
    pub(super) is_final: bool,
}

impl Finding {
    pub(crate) fn is_usable(&self) -> bool {
        matches!(self.verdict, Verdict::Passed | Verdict::Skipped)
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {} ({})", self.rung, self.verdict, self.detail)?;
        self.rule.map_or(Ok(()), |rule| write!(f, ", and is a last resort ({rule})"))
    }
}
