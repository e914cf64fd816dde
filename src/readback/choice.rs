//! Which mechanism to use, at the start and after a failure.

use super::self_test::{self, Failure};
use super::transfer::{Port, Source};
use super::{Check, Mechanism};
use crate::gl::{Caps, Current};
use crate::{Error, Verdict};

const VARIABLE: &str = "GLOW_STREAM_READBACK";

/// What a mechanism needs, to be moved to.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Policy {
    /// There is no moving.
    Forced,
    /// It passes the self-test, or that cannot run.
    Tested,
    /// The context has it.
    Trusting,
}

pub(super) struct Choice {
    pub(super) mechanism: Mechanism,
    /// Best first.
    pub(super) checks: Vec<Check>,
    policy: Policy,
    /// Whether the builder or the player named a mechanism, which outranks a driver's quirk.
    is_imposed: bool,
}

impl Choice {
    /// The context has `mechanism`.
    pub(super) fn forced(port: &Port, mechanism: Mechanism) -> Self {
        let mut choice = Self::offered(&port.caps, Mechanism::ALL, Policy::Forced);
        choice.impose(mechanism, "the builder");
        choice
    }

    /// By the player's override, else by capabilities and the self-test.
    pub(super) fn tested(gl: Current<'_>, port: &Port) -> Self {
        Self::offered(&port.caps, Mechanism::ALL, Policy::Tested).decided(gl, port)
    }

    /// With no self-test, and so with no persistent mapping, which some tools leave stale.
    pub(super) fn untested(gl: Current<'_>, port: &Port) -> Self {
        Self::offered(&port.caps, &Mechanism::ALL[1..], Policy::Trusting).decided(gl, port)
    }

    fn offered(caps: &Caps, order: &[Mechanism], policy: Policy) -> Self {
        let check = |&mechanism: &Mechanism| match mechanism.missing_from(caps) {
            Some(detail) => Check { mechanism, verdict: Verdict::Unsupported, detail },
            None => Check { mechanism, verdict: Verdict::Skipped, detail: "not tested".to_owned() },
        };
        Self {
            mechanism: Mechanism::Direct,
            checks: order.iter().map(check).collect(),
            policy,
            is_imposed: false,
        }
    }

    fn decided(mut self, gl: Current<'_>, port: &Port) -> Self {
        match from_environment(&port.caps) {
            Some(mechanism) => self.impose(mechanism, VARIABLE),
            None => self.settle(gl, port),
        }
        self
    }

    fn impose(&mut self, mechanism: Mechanism, by: &str) {
        (self.mechanism, self.is_imposed) = (mechanism, true);
        self.record(mechanism, Verdict::Skipped, format!("forced by {by}"));
    }

    fn record(&mut self, mechanism: Mechanism, verdict: Verdict, detail: String) {
        if let Some(check) = self.checks.iter_mut().find(|check| check.mechanism == mechanism) {
            *check = Check { mechanism, verdict, detail };
        }
    }

    /// Takes the first mechanism that works. `Direct` is what there is when all else fails, so it is
    /// not tested.
    fn settle(&mut self, gl: Current<'_>, port: &Port) {
        // Fences are the same for all, and each that never signals costs a long wait.
        let mut fences_are_stuck = false;
        let mut works = |check: &mut Check| {
            let is_open = check.verdict == Verdict::Skipped && check.mechanism != Mechanism::Direct;
            if is_open && self.policy == Policy::Tested {
                let outcome = match fences_are_stuck {
                    true => Err(Failure::StuckFence),
                    false => self_test::run(gl, port, check.mechanism),
                };
                fences_are_stuck = matches!(outcome, Err(Failure::StuckFence));
                *check = judge(check.mechanism, outcome);
            }
            matches!(check.verdict, Verdict::Passed | Verdict::Skipped).then_some(check.mechanism)
        };
        self.mechanism = self.checks.iter_mut().find_map(&mut works).unwrap_or(Mechanism::Direct);
    }

    /// The mechanism in use, or `Direct` where that cannot serve `source` or would gain nothing.
    pub(super) fn for_source(&self, port: &Port, source: Source) -> Mechanism {
        let suits = match source {
            Source::Pixels(_) => self.is_imposed || !port.quirks.blocking_pack_buffers,
            Source::Buffer { .. } => port.caps.copy_buffer,
        };
        if suits && source.len() > 0 { self.mechanism } else { Mechanism::Direct }
    }

    /// Gives up on `failed` for good, or gives `error` back if there is nowhere to go.
    pub(super) fn fall_back(
        &mut self,
        gl: Current<'_>,
        port: &Port,
        failed: Mechanism,
        error: Error,
    ) -> Result<(), Error> {
        if self.policy == Policy::Forced || failed == Mechanism::Direct {
            return Err(error);
        }
        if failed == self.mechanism {
            self.record(failed, Verdict::Failed, error.to_string());
            self.settle(gl, port);
            log::warn!("read-back falls from {failed} to {}: {error}", self.mechanism);
        }
        Ok(())
    }

    pub(super) fn log(&self) {
        let chosen = self.checks.iter().position(|check| check.mechanism == self.mechanism);
        let tried = self.checks.iter().take(chosen.map_or(0, |index| index + 1));
        let reasons: Vec<_> = tried.map(Check::to_string).collect();
        log::info!("read-back uses {}: {}", self.mechanism, reasons.join("; "));
    }
}

fn judge(mechanism: Mechanism, outcome: Result<usize, Failure>) -> Check {
    let (verdict, detail) = match outcome {
        Ok(results) => (Verdict::Passed, format!("{results} of {results} results right")),
        Err(obstacle @ Failure::Obstacle(_)) => (Verdict::Skipped, obstacle.to_string()),
        Err(failure) => (Verdict::Failed, failure.to_string()),
    };
    Check { mechanism, verdict, detail }
}

/// The self-test's verdict on one mechanism, for the doctor.
///
/// # Safety
///
/// `gl` is current on this thread.
#[cfg(all(feature = "headless", not(web)))]
pub unsafe fn test_readback(gl: &crate::glow::Context, mechanism: Mechanism) -> Check {
    // SAFETY: the caller vouches for the context.
    let gl = unsafe { Current::new(gl) };
    let port = Port::new(gl);
    match mechanism.missing_from(&port.caps) {
        Some(detail) => Check { mechanism, verdict: Verdict::Unsupported, detail },
        None => judge(mechanism, self_test::run(gl, &port, mechanism)),
    }
}

/// The player's override, if it names a mechanism that the context has. Anything else is logged.
fn from_environment(caps: &Caps) -> Option<Mechanism> {
    crate::driver::from_variable(VARIABLE, |named: Mechanism| named.missing_from(caps))
}
