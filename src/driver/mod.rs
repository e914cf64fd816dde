//! Which strategies a driver can be trusted with.

mod choice;
mod identity;
mod report;
mod rules;
mod self_test;

pub(crate) use choice::{choose, from_variable};
pub use report::{Check, Verdict};
pub(crate) use self_test::{CELLS, CORNERS, SavedState, SelfTest, color, take_errors, test_stream};

use crate::gl::{Caps, Current};
use crate::{Strategy, Target, glow};
use identity::Identity;

/// The faults that the context's driver has under any strategy.
pub(crate) fn quirks(gl: Current<'_>) -> crate::gl::Quirks {
    rules::quirks(&Identity::of(gl))
}

/// Whether a stream may fall back to `strategy`: it passes the self-test, or that cannot run.
pub(crate) fn vet(gl: Current<'_>, target: Target, strategy: Strategy) -> bool {
    // SAFETY: the context is current.
    unsafe { Driver::untested(&gl).test(&gl, target, strategy).is_usable() }
}

/// The first strategy for `target` in `checks` that is not known to be missing or broken.
pub fn best(checks: &[Check], target: Target) -> Option<&Check> {
    checks.iter().find(|check| check.target == target && check.is_usable())
}

/// A verdict on a context's driver: which strategy to use for each target, and why.
///
/// Pass it to [`Builder::driver`](crate::Builder::driver) to share one self-test among streams. Its
/// `Debug` output, or [`checks`](Self::checks), belongs in a bug report.
#[derive(Clone, Debug)]
pub struct Driver {
    identity: Identity,
    /// For each target in turn, its strategies in order of preference.
    checks: Vec<Check>,
}

impl Driver {
    /// Runs the self-test for every target that the context has.
    ///
    /// It draws through real streams and reads the pixels back, stopping for each target at the
    /// first strategy that passes. It restores the state that it touches and leaves no GL error; an
    /// error that was pending is taken and logged. Call it outside queries, which would count its
    /// draws, and outside conditional rendering, which could discard them.
    ///
    /// On ES 3.0 and 3.1, blend switches and colour masks that an extension set for single draw
    /// buffers come back as those of buffer 0. A missing entry point is known by glow's panic, so
    /// its message is printed, and under `panic = "abort"` it ends the program.
    ///
    /// If `GLOW_STREAM_STRATEGY` names a strategy that the context has, nothing is tested. Nor is
    /// anything on the web, without framebuffer or vertex array objects, during transform feedback,
    /// or while the current program is flagged for deletion. The spill buffer of
    /// [`Strategy::BufferData`] is never tested.
    ///
    /// # Safety
    ///
    /// `gl` is current on this thread.
    pub unsafe fn probe(gl: &glow::Context) -> Self {
        // SAFETY: the caller vouches for the context.
        let gl = unsafe { Current::new(gl) };
        let caps = Caps::of(&gl);
        let mut driver = Self::from_rules(gl, &caps);
        if choice::from_environment(&caps).is_none() {
            driver.test_until_passed(gl, &caps, Target::ALL);
        }
        driver
    }

    /// The verdict of capabilities and rules alone. Nothing is drawn, so it takes no time, and a
    /// driver that draws wrongly goes unnoticed.
    ///
    /// # Safety
    ///
    /// `gl` is current on this thread.
    pub unsafe fn untested(gl: &glow::Context) -> Self {
        // SAFETY: the caller vouches for the context.
        Self::from_rules(unsafe { Current::new(gl) }, &Caps::of(gl))
    }

    /// Runs the self-test for one strategy on one target, whatever came before, and records the
    /// result. If the test cannot run, an earlier result stands. It treats GL state as
    /// [`probe`](Self::probe) does.
    ///
    /// # Safety
    ///
    /// `gl` is current on this thread, and is the context that this verdict is about.
    #[expect(clippy::missing_panics_doc, reason = "every pair has a check")]
    pub unsafe fn test(
        &mut self,
        gl: &glow::Context,
        target: Target,
        strategy: Strategy,
    ) -> &Check {
        // SAFETY: the caller vouches for the context.
        let gl = unsafe { Current::new(gl) };
        let is_it = |check: &Check| (check.target, check.strategy) == (target, strategy);
        let index = self.checks.iter().position(is_it).expect("every pair has a check");
        let check = &mut self.checks[index];
        if check.verdict != Verdict::Unsupported {
            SelfTest::new(gl, &Caps::of(&gl)).run(check);
        }
        check
    }

    /// The strategy that a stream for `target` gets unless one is forced, or `None` if the context
    /// has no such target. If every strategy failed, it is [`Strategy::BufferData`].
    pub fn strategy(&self, target: Target) -> Option<Strategy> {
        let supported = self.checks_of(target).any(|check| check.verdict != Verdict::Unsupported);
        supported.then(|| best(&self.checks, target).map_or(Strategy::BufferData, |c| c.strategy))
    }

    /// The verdict on every strategy for every target, each target's in order of preference.
    pub fn checks(&self) -> &[Check] {
        &self.checks
    }

    /// `GL_VENDOR`.
    pub fn vendor(&self) -> &str {
        &self.identity.vendor
    }

    /// `GL_RENDERER`.
    pub fn renderer(&self) -> &str {
        &self.identity.renderer
    }

    /// `GL_VERSION`.
    pub fn version(&self) -> &str {
        &self.identity.version
    }

    fn from_rules(gl: Current<'_>, caps: &Caps) -> Self {
        let identity = Identity::of(gl);
        let checks = Target::ALL.iter().flat_map(|&target| {
            rules::preference(&identity, target).into_iter().map(move |(strategy, rule)| {
                let (verdict, detail) =
                    match caps.lacks(target).or_else(|| strategy.missing_from(caps)) {
                        Some(missing) => (Verdict::Unsupported, missing),
                        None => (Verdict::Skipped, "not tested".to_owned()),
                    };
                Check { target, strategy, verdict, detail, rule: rule.map(str::to_owned) }
            })
        });
        Self { checks: checks.collect(), identity }
    }

    fn test_until_passed(&mut self, gl: Current<'_>, caps: &Caps, targets: &[Target]) {
        let mut self_test = SelfTest::new(gl, caps);
        for &target in targets {
            let wanted =
                |check: &Check| check.target == target && check.verdict == Verdict::Skipped;
            for check in self.checks.iter_mut().filter(|check| wanted(check)) {
                self_test.run(check);
                if check.verdict != Verdict::Failed {
                    break;
                }
            }
        }
    }

    fn checks_of(&self, target: Target) -> impl Iterator<Item = &Check> {
        self.checks.iter().filter(move |check| check.target == target)
    }

    /// The strategies not known to be missing or broken, best first.
    fn usable(&self, target: Target) -> impl Iterator<Item = Strategy> {
        self.checks_of(target).filter(|check| check.is_usable()).map(|check| check.strategy)
    }
}
