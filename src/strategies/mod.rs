//! The ladder of strategies that each target has, and what a [`Driver`] says of them.

mod stage;
mod trial;

pub(crate) use trial::test_stream;

use crate::driver::self_test::take_errors;
use crate::driver::{Driver, Failure, Finding, Ladder, Outcome, SelfTest, from_variable};
use crate::gl::Current;
use crate::{Strategy, Target, Verdict, glow};
use std::fmt;

const VARIABLE: &str = "GLOW_STREAM_STRATEGY";

impl Target {
    pub(crate) fn ladder(self) -> &'static dyn Ladder<Strategy> {
        &Self::ALL[self as usize]
    }
}

impl Ladder<Strategy> for Target {
    fn name(&self) -> &'static str {
        Target::name(*self)
    }

    fn variable(&self) -> &'static str {
        VARIABLE
    }

    fn missing(&self, driver: &Driver, strategy: Strategy) -> Option<String> {
        driver.caps().lacks(*self).or_else(|| strategy.missing_from(driver.caps()))
    }

    fn rule(&self, driver: &Driver, strategy: Strategy) -> Option<&'static str> {
        driver.rule_against(*self, strategy)
    }

    fn trial(&self, test: &mut SelfTest<'_>, strategy: Strategy) -> Outcome {
        // A mapped range starts undefined, so if the driver loses what is written there, an indirect
        // draw reads garbage and can hang the GPU. Other targets show such a driver harmlessly.
        let mut fails_for = |other: Self| !other.ladder().works(test, strategy);
        if (*self, strategy) == (Self::Indirect, Strategy::MapRange)
            && fails_for(Self::Index)
            && fails_for(Self::Vertex)
        {
            let reason = "it fails for vertices and indices, so it was not risked";
            return Err(Failure::Wrong(reason.to_owned()));
        }
        // Under the last strategy each push starts a buffer, so a driver that mishandles the offset
        // of a range or of pixels still has a use.
        let has_offsets = matches!(self, Self::Uniform | Self::Storage | Self::PixelUnpack);
        match trial::run(test, *self, strategy, true) {
            Err(Failure::Wrong(how)) if has_offsets && strategy == Strategy::BufferData => {
                take_errors(test.gl);
                let right = trial::run(test, *self, strategy, false)?;
                test.driver.distrust_offsets(*self);
                Ok(format!("{right} from the start of a buffer; from further on, {how}"))
            }
            outcome => outcome,
        }
    }
}

impl Driver {
    /// Runs the self-test now for every target that the context has, whatever was found before. The
    /// result is the context's driver from then on.
    ///
    /// A self-test restores the state that it touches and leaves no GL error; an error that was
    /// pending is taken and logged. Run it outside queries, which would count its draws.
    ///
    /// On ES 3.0 and 3.1, blend switches and colour masks that an extension set for single draw
    /// buffers come back as those of buffer 0. A missing entry point is known by glow's panic, so
    /// its message is printed, and under `panic = "abort"` it ends the program.
    ///
    /// If `GLOW_STREAM_STRATEGY` names a strategy that the context has, nothing is tested. Nor is
    /// anything [on the web](Self::probe_all), without framebuffer or vertex array objects, during transform feedback,
    /// or while the current program is flagged for deletion.
    ///
    /// # Safety
    ///
    /// `gl` is current on this thread.
    pub unsafe fn probe(gl: &glow::Context) -> Self {
        // SAFETY: the caller vouches for the context.
        let gl = unsafe { Current::new(gl) };
        let driver = Self::afresh(gl);
        if from_variable(VARIABLE, |named: Strategy| named.missing_from(driver.caps())).is_none() {
            let mut test = SelfTest::new(gl, &driver);
            Target::ALL.iter().for_each(|target| _ = target.ladder().first_that_works(&mut test));
        }
        driver
    }

    /// Runs the self-test for one strategy on one target, whatever came before, and records the
    /// result. If the test cannot run, an earlier result stands. It treats GL state as
    /// [`probe`](Self::probe) does.
    ///
    /// # Safety
    ///
    /// `gl` is current on this thread, and is the context that this driver is of.
    pub unsafe fn test(&self, gl: &glow::Context, target: Target, strategy: Strategy) -> Check {
        // SAFETY: the caller vouches for the context.
        let mut test = SelfTest::new(unsafe { Current::new(gl) }, self);
        Check::new(target, (strategy, target.ladder().retry(&mut test, strategy)))
    }

    /// The best strategy for `target` that is not known to be missing or broken, if there is one.
    pub fn strategy(&self, target: Target) -> Option<Strategy> {
        let all = target.ladder().findings(self);
        all.into_iter().find(|(_, finding)| finding.is_usable()).map(|(strategy, _)| strategy)
    }

    /// What is known of every strategy for every target, each target's in order of preference.
    pub fn checks(&self) -> Vec<Check> {
        let of = |&target: &Target| {
            target.ladder().findings(self).into_iter().map(move |one| Check::new(target, one))
        };
        Target::ALL.iter().flat_map(of).collect()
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
    fn new(target: Target, (strategy, found): (Strategy, Finding)) -> Self {
        let Finding { verdict, detail, rule, .. } = found;
        Self { target, strategy, verdict, detail, rule: rule.map(str::to_owned) }
    }
}

impl fmt::Display for Check {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {} ({})", self.strategy, self.verdict, self.detail)?;
        self.rule.as_ref().map_or(Ok(()), |rule| write!(f, ", and is a last resort ({rule})"))
    }
}
