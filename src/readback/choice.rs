//! Which route to use, at the start and after a failure.

use super::self_test::{self, Failure};
use super::transfer::{Port, Source};
use super::{Check, Route};
use crate::gl::{Caps, Current};
use crate::{Error, Verdict};

const VARIABLE: &str = "GLOW_STREAM_READBACK";

/// What a route needs, to be moved to.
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
    pub(super) route: Route,
    /// Best first.
    pub(super) checks: Vec<Check>,
    policy: Policy,
    /// Whether the builder or the player named a route, which outranks a driver's quirk.
    is_imposed: bool,
}

impl Choice {
    /// The context has `route`.
    pub(super) fn forced(port: &Port, route: Route) -> Self {
        let mut choice = Self::offered(&port.caps, Route::ALL, Policy::Forced);
        choice.impose(route, "the builder");
        choice
    }

    /// By the player's override, else by capabilities and the self-test.
    pub(super) fn tested(gl: Current<'_>, port: &Port) -> Self {
        Self::offered(&port.caps, Route::ALL, Policy::Tested).decided(gl, port)
    }

    /// With no self-test, and so with no persistent mapping, which some tools leave stale.
    pub(super) fn untested(gl: Current<'_>, port: &Port) -> Self {
        Self::offered(&port.caps, &Route::ALL[1..], Policy::Trusting).decided(gl, port)
    }

    fn offered(caps: &Caps, order: &[Route], policy: Policy) -> Self {
        let check = |&route: &Route| match route.missing_from(caps) {
            Some(detail) => Check { route, verdict: Verdict::Unsupported, detail },
            None => Check { route, verdict: Verdict::Skipped, detail: "not tested".to_owned() },
        };
        Self {
            route: Route::Direct,
            checks: order.iter().map(check).collect(),
            policy,
            is_imposed: false,
        }
    }

    fn decided(mut self, gl: Current<'_>, port: &Port) -> Self {
        match from_environment(&port.caps) {
            Some(route) => self.impose(route, VARIABLE),
            None => self.settle(gl, port),
        }
        self
    }

    fn impose(&mut self, route: Route, by: &str) {
        (self.route, self.is_imposed) = (route, true);
        self.record(route, Verdict::Skipped, format!("forced by {by}"));
    }

    fn record(&mut self, route: Route, verdict: Verdict, detail: String) {
        if let Some(check) = self.checks.iter_mut().find(|check| check.route == route) {
            *check = Check { route, verdict, detail };
        }
    }

    /// Takes the first route that works. `Direct` is what there is when all else fails, so it is
    /// not tested.
    fn settle(&mut self, gl: Current<'_>, port: &Port) {
        // Fences are the same for all, and each that never signals costs a long wait.
        let mut fences_are_stuck = false;
        let mut works = |check: &mut Check| {
            let is_open = check.verdict == Verdict::Skipped && check.route != Route::Direct;
            if is_open && self.policy == Policy::Tested {
                let outcome = match fences_are_stuck {
                    true => Err(Failure::StuckFence),
                    false => self_test::run(gl, port, check.route),
                };
                fences_are_stuck = matches!(outcome, Err(Failure::StuckFence));
                *check = judge(check.route, outcome);
            }
            matches!(check.verdict, Verdict::Passed | Verdict::Skipped).then_some(check.route)
        };
        self.route = self.checks.iter_mut().find_map(&mut works).unwrap_or(Route::Direct);
    }

    /// The route in use, or `Direct` where that cannot serve `source` or would gain nothing.
    pub(super) fn for_source(&self, port: &Port, source: Source) -> Route {
        let suits = match source {
            Source::Pixels(_) => self.is_imposed || !port.quirks.blocking_pack_buffers,
            Source::Buffer { .. } => port.caps.copy_buffer,
        };
        if suits && source.len() > 0 { self.route } else { Route::Direct }
    }

    /// Gives up on `failed` for good, or gives `error` back if there is nowhere to go.
    pub(super) fn fall_back(
        &mut self,
        gl: Current<'_>,
        port: &Port,
        failed: Route,
        error: Error,
    ) -> Result<(), Error> {
        if self.policy == Policy::Forced || failed == Route::Direct {
            return Err(error);
        }
        if failed == self.route {
            self.record(failed, Verdict::Failed, error.to_string());
            self.settle(gl, port);
            log::warn!("read-back falls from {failed} to {}: {error}", self.route);
        }
        Ok(())
    }

    pub(super) fn log(&self) {
        let chosen = self.checks.iter().position(|check| check.route == self.route);
        let tried = self.checks.iter().take(chosen.map_or(0, |index| index + 1));
        let reasons: Vec<_> = tried.map(Check::to_string).collect();
        log::info!("read-back uses {}: {}", self.route, reasons.join("; "));
    }
}

fn judge(route: Route, outcome: Result<usize, Failure>) -> Check {
    let (verdict, detail) = match outcome {
        Ok(results) => (Verdict::Passed, format!("{results} of {results} results right")),
        Err(obstacle @ Failure::Obstacle(_)) => (Verdict::Skipped, obstacle.to_string()),
        Err(failure) => (Verdict::Failed, failure.to_string()),
    };
    Check { route, verdict, detail }
}

/// The self-test's verdict on one route, for the doctor.
///
/// # Safety
///
/// `gl` is current on this thread.
#[cfg(all(feature = "headless", not(web)))]
pub unsafe fn test_readback(gl: &crate::glow::Context, route: Route) -> Check {
    // SAFETY: the caller vouches for the context.
    let gl = unsafe { Current::new(gl) };
    let port = Port::new(gl);
    match route.missing_from(&port.caps) {
        Some(detail) => Check { route, verdict: Verdict::Unsupported, detail },
        None => judge(route, self_test::run(gl, &port, route)),
    }
}

/// The player's override, if it names a route that the context has. Anything else is logged.
fn from_environment(caps: &Caps) -> Option<Route> {
    crate::driver::from_variable(VARIABLE, |named: Route| named.missing_from(caps))
}
