//! The self-test: real draws through a real stream, read back as pixels.

mod stage;
mod state;
mod trial;

use super::{Check, Verdict};
use crate::gl::{Caps, Current, Quirks, guarded, needing_functions};
use crate::glow::{self, HasContext};
use crate::{Error, Strategy, Target};
use stage::Stage;
pub(crate) use stage::{CELLS, CORNERS, color};
pub(crate) use state::SavedState;
use trial::Failure;
pub(crate) use trial::test_stream;

/// One run of the self-test. It sets up when first needed, and cleans up when dropped.
pub(crate) struct SelfTest<'a> {
    gl: Current<'a>,
    caps: &'a Caps,
    quirks: Quirks,
    /// The caller's state, or why the test cannot run. `None` until the first check.
    saved: Option<Result<SavedState, String>>,
    stage: Stage,
    /// Fences are the same for every target, and each that never signals costs a long wait.
    fences_are_stuck: bool,
}

impl<'a> SelfTest<'a> {
    pub(crate) fn new(gl: Current<'a>, caps: &'a Caps) -> Self {
        let quirks = super::quirks(gl);
        Self { gl, caps, quirks, saved: None, stage: Stage::default(), fences_are_stuck: false }
    }

    /// Fills in the verdict on a strategy and a target that the context has.
    pub(super) fn run(&mut self, check: &mut Check) {
        let too_risky = self.could_hang(check);
        if let Err(reason) = self.prepare(check.target) {
            // What an earlier test found still stands.
            if check.verdict == Verdict::Skipped {
                check.detail = format!("cannot test: {reason}");
            }
            return;
        }
        let outcome = if self.fences_are_stuck && check.strategy.is_fenced() {
            Err(Failure::StuckFence)
        } else if too_risky {
            Err(Failure::TooRisky)
        } else {
            trial::run(self.gl, self.caps, &mut self.stage, check, self.quirks)
        };
        self.fences_are_stuck |= matches!(outcome, Err(Failure::StuckFence));
        (check.verdict, check.detail) = self.judge(outcome.map_err(|failure| failure.to_string()));
    }

    /// The verdict on `paint`, which has to give each cell its [`color`] with a vertex array of its
    /// own. The program reads a position in cells at location 0, and a colour at location 1.
    pub(crate) fn paint_row(
        &mut self,
        paint: impl FnOnce() -> Result<(), Error>,
    ) -> (Verdict, String) {
        let target = if self.caps.indirect { Target::Indirect } else { Target::Vertex };
        if let Err(reason) = self.prepare(target) {
            return (Verdict::Skipped, format!("cannot test: {reason}"));
        }
        let row = needing_functions(|| {
            self.stage.place(self.gl, 0);
            paint().map(|()| self.stage.read(self.gl))
        });
        let row = row.and_then(|row| row).map_err(|error| error.to_string());
        self.judge(row.and_then(|row| match stage::wrong_cells(&row, CELLS)[..] {
            [] => Ok(CELLS),
            ref wrong @ [first, ..] => {
                Err(format!("{} of {CELLS} pixels wrong, first in draw {first}", wrong.len()))
            }
        }))
    }

    /// The verdict on so many right pixels or on a failure, and on any GL error since.
    fn judge(&self, outcome: Result<usize, String>) -> (Verdict, String) {
        match (outcome, take_errors(self.gl)) {
            (Ok(draws), None) => (Verdict::Passed, format!("{draws} of {draws} pixels right")),
            (Ok(_), Some(code)) => (Verdict::Failed, format!("GL error {code:#06x}")),
            (Err(failure), None) => (Verdict::Failed, failure),
            (Err(failure), Some(code)) => {
                (Verdict::Failed, format!("{failure}; GL error {code:#06x}"))
            }
        }
    }

    /// A mapped range starts undefined, so if the driver loses what is written there, an indirect
    /// draw reads garbage and can hang the GPU. Other targets show such a driver harmlessly.
    fn could_hang(&mut self, check: &Check) -> bool {
        (check.target, check.strategy) == (Target::Indirect, Strategy::MapRange)
            && [Target::Index, Target::Vertex].into_iter().all(|target| {
                let mut rehearsal = Check { target, ..check.clone() };
                self.run(&mut rehearsal);
                rehearsal.verdict == Verdict::Failed
            })
    }

    /// Gets everything ready but the stream, so that what goes wrong later is the stream's fault.
    fn prepare(&mut self, target: Target) -> Result<(), String> {
        let (gl, caps) = (self.gl, self.caps);
        let saved = self.saved.get_or_insert_with(|| {
            needing_functions(|| check_obstacles(gl, caps))
                .map_err(|error| error.to_string())??;
            if let Some(code) = take_errors(gl) {
                log::warn!("GL error {code:#06x} was pending before the self-test, which took it");
            }
            Ok(SavedState::neutralise(gl, caps))
        });
        let saved = saved.as_mut().map_err(|reason| reason.clone())?;
        let ready = needing_functions(|| {
            saved.add_target(gl, target);
            self.stage.prepare(gl, caps, target)
        });
        let error = take_errors(gl);
        ready.map_err(|error| error.to_string())??;
        error.map_or(Ok(()), |code| Err(format!("GL error {code:#06x} while setting up")))
    }
}

impl Drop for SelfTest<'_> {
    fn drop(&mut self) {
        if let Some(Ok(saved)) = self.saved.take() {
            let _ = needing_functions(|| self.stage.delete(self.gl));
            saved.restore(self.gl);
            take_errors(self.gl);
        }
    }
}

/// Says why the test cannot run here, or could not leave things as it found them.
fn check_obstacles(gl: Current<'_>, caps: &Caps) -> Result<(), &'static str> {
    // SAFETY: the context is current, and has each parameter that is asked for.
    unsafe {
        let is_doomed = |program| gl.get_program_parameter_i32(program, glow::DELETE_STATUS) != 0;
        Err(if cfg!(web) {
            "reading pixels back would block the page"
        } else if !caps.framebuffers {
            "the context has no framebuffer objects or no GLSL 1.20"
        } else if !caps.vertex_arrays {
            "without vertex array objects, attribute pointers could not be put back"
        } else if caps.feedback_status && gl.get_parameter_i32(glow::TRANSFORM_FEEDBACK_ACTIVE) != 0
        {
            "transform feedback is active"
        } else if gl.get_parameter_program(glow::CURRENT_PROGRAM).is_some_and(is_doomed) {
            "the current program is deleted, and would not survive being unbound"
        } else {
            return Ok(());
        })
    }
}

/// Empties the error queue, and returns the first error. A lost context may never run dry.
pub(crate) fn take_errors(gl: Current<'_>) -> Option<u32> {
    // SAFETY: the context is current.
    let errors = std::iter::repeat_with(|| guarded(|| unsafe { gl.get_error() }));
    let errors = errors.take(32).map_while(|code| code.ok().filter(|&code| code != glow::NO_ERROR));
    errors.reduce(|first, _| first)
}
