//! Running trials, and judging them.

use super::state::{SavedState, Undo};
use crate::driver::known::Driver;
use crate::gl::{Buffer, Current, Kind, glsl, guarded, needing_functions};
use crate::glow::{self, HasContext};
use crate::timeline::Timeline;
use crate::{Error, Target};
use std::fmt;
use std::time::Duration;

/// How long a trial waits for a fence at a time. See [`SelfTest::patiently`].
pub(crate) const WAIT: Duration = Duration::from_millis(100);
const WAITS_AFTER_FINISH: u32 = 10;

/// What a trial found right, for people to read, or how it went wrong.
pub(crate) type Outcome = Result<String, Failure>;

pub(crate) enum Failure {
    /// The trial cannot run, which is no fault of what it tries.
    Obstacle(String),
    /// It gave these wrong results.
    Wrong(String),
    Call(Error),
    StuckFence,
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        if let Error::Timeout { .. } = error { Self::StuckFence } else { Self::Call(error) }
    }
}

/// glow's report that an object could not be made.
impl From<String> for Failure {
    fn from(reason: String) -> Self {
        Self::Obstacle(reason)
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Obstacle(reason) => write!(f, "cannot test: {reason}"),
            Self::Wrong(what) => f.write_str(what),
            Self::Call(error) => error.fmt(f),
            Self::StuckFence => f.write_str("a fence did not signal, even after glFinish"),
        }
    }
}

/// A series of trials. It touches nothing until the first runs, and puts all back when dropped.
pub(crate) struct SelfTest<'a> {
    pub(crate) gl: Current<'a>,
    pub(crate) driver: &'a Driver,
    /// Whether the caller lets its objects be left unbound, where they could not be put back.
    pub(crate) may_unbind: bool,
    /// The browser's context, if a builder was given it.
    #[cfg(webgl)]
    pub(crate) webgl: Option<crate::driver::WebGl>,
    /// The caller's state. `None` until the first trial.
    saved: Option<SavedState>,
    /// By their sources. Compiling is most of a trial's cost.
    programs: Vec<([String; 2], glow::Program)>,
    /// What to do when the running trial ends, last first.
    litter: Vec<Undo>,
    /// Fences are the same for every trial, and each that never signals costs a long wait.
    fences_are_stuck: bool,
}

impl<'a> SelfTest<'a> {
    pub(crate) fn new(gl: Current<'a>, driver: &'a Driver) -> Self {
        let (programs, litter) = Default::default();
        Self {
            gl,
            driver,
            may_unbind: false,
            #[cfg(webgl)]
            webgl: None,
            saved: None,
            programs,
            litter,
            fences_are_stuck: false,
        }
    }

    /// Runs a trial with no buffer bound and neutral pixel-store settings. It may change the
    /// framebuffer, the renderbuffer, the active unit's 2D texture, and the array, copy and pixel
    /// bindings. Before it sets anything up, it may ask for the verdicts of other trials.
    pub(in crate::driver) fn run(&mut self, trial: impl FnOnce(&mut Self) -> Outcome) -> Outcome {
        let (gl, caps) = (self.gl, self.driver.caps());
        if cfg!(web) && !self.may_unbind {
            return Err(obstacle("on the web only Driver::probe_all runs tests"));
        } else if !caps.framebuffers {
            return Err(obstacle("the context has no framebuffer objects or no GLSL 1.20"));
        }
        let saved = self.saved.get_or_insert_with(|| {
            if let Some(code) = take_errors(gl) {
                log::warn!("GL error {code:#06x} was pending before the self-test, which took it");
            }
            SavedState::new(gl, caps)
        });
        saved.unbind_buffers(gl);
        let outer = std::mem::take(&mut self.litter);
        let outcome = needing_functions(|| trial(self)).unwrap_or_else(|error| Err(error.into()));
        for clear in std::mem::replace(&mut self.litter, outer).into_iter().rev() {
            let _ = needing_functions(|| clear(gl));
        }
        self.fences_are_stuck |= matches!(outcome, Err(Failure::StuckFence));
        match (outcome, take_errors(gl)) {
            (Ok(_), Some(code)) => Err(Failure::Wrong(format!("GL error {code:#06x}"))),
            (Err(Failure::Wrong(what)), Some(code)) => {
                Err(Failure::Wrong(format!("{what}; GL error {code:#06x}")))
            }
            (outcome, _) => outcome,
        }
    }

    /// Runs the steps that come before what is on trial. Whatever goes wrong in them is an obstacle.
    pub(crate) fn set_up<T>(
        &mut self,
        steps: impl FnOnce(&mut Self) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        let made = needing_functions(|| steps(self)).unwrap_or_else(|error| Err(error.into()));
        match (made, take_errors(self.gl)) {
            (Err(Failure::Call(error)), _) => Err(obstacle(&error.to_string())),
            (Ok(_), Some(code)) => Err(obstacle(&format!("GL error {code:#06x} while setting up"))),
            (made, _) => made,
        }
    }

    /// Has `clear` run when the trial ends, however it ends.
    pub(crate) fn at_end(&mut self, clear: impl FnOnce(Current<'_>) + 'static) {
        self.litter.push(Box::new(clear));
    }

    /// A buffer of `data` that lasts for the trial. It is left on `binding`.
    pub(crate) fn buffer<T: bytemuck::NoUninit>(
        &mut self,
        binding: u32,
        data: &[T],
    ) -> Result<Buffer, Error> {
        let (bytes, kind) = (bytemuck::cast_slice(data), Kind::Mutable(glow::STATIC_DRAW));
        let buffer = Buffer::new(self.gl, binding, bytes.len() as u64, Some(bytes), kind)?;
        self.at_end(move |gl| buffer.delete(gl));
        Ok(buffer)
    }

    /// Binds a framebuffer that lasts for the trial.
    pub(crate) fn framebuffer(&mut self) -> Result<glow::Framebuffer, Failure> {
        // SAFETY: the context is current, and no trial runs without framebuffer objects.
        unsafe {
            let framebuffer = self.gl.create_framebuffer()?;
            self.at_end(move |gl| gl.delete_framebuffer(framebuffer));
            self.gl.bind_framebuffer(glow::FRAMEBUFFER, Some(framebuffer));
            Ok(framebuffer)
        }
    }

    /// Binds a clear RGBA8 texture, and a framebuffer of it. Both last for the trial.
    pub(crate) fn canvas(
        &mut self,
        [width, height]: [usize; 2],
    ) -> Result<glow::Framebuffer, Failure> {
        let (gl, flat, color) = (self.gl, glow::TEXTURE_2D, glow::COLOR_ATTACHMENT0);
        let format = if self.driver.caps().sized_formats { glow::RGBA8 } else { glow::RGBA } as i32;
        let zeros = vec![0; width * height * 4];
        let framebuffer = self.framebuffer()?;
        // SAFETY: the context is current. The pixel-store state is neutral and no unpack buffer is
        // bound, so the upload reads exactly `zeros`.
        let status = unsafe {
            let texture = gl.create_texture()?;
            self.at_end(move |gl| gl.delete_texture(texture));
            gl.bind_texture(flat, Some(texture));
            gl.tex_parameter_i32(flat, glow::TEXTURE_MIN_FILTER, glow::NEAREST as i32);
            let (width, height, bytes) = (width as i32, height as i32, glow::UNSIGNED_BYTE);
            let zeros = glow::PixelUnpackData::Slice(Some(&zeros));
            gl.tex_image_2d(flat, 0, format, width, height, 0, glow::RGBA, bytes, zeros);
            gl.framebuffer_texture_2d(glow::FRAMEBUFFER, color, flat, Some(texture), 0);
            let status = gl.check_framebuffer_status(glow::FRAMEBUFFER);
            if self.driver.quirks().harmful_status_checks {
                gl.framebuffer_texture_2d(glow::FRAMEBUFFER, color, flat, None, 0);
                gl.framebuffer_texture_2d(glow::FRAMEBUFFER, color, flat, Some(texture), 0);
            }
            status
        };
        match status {
            glow::FRAMEBUFFER_COMPLETE => Ok(framebuffer),
            _ => Err(obstacle(&format!("an RGBA8 framebuffer has status {status:#06x}"))),
        }
    }

    /// Sets aside all that bears on a draw, and the bindings of `target`. The trial may then change
    /// those, the program and the vertex array. It draws into a viewport of `size`.
    pub(crate) fn will_draw(&mut self, target: Target, size: [usize; 2]) -> Result<(), Failure> {
        let (gl, caps) = (self.gl, self.driver.caps());
        self.saved().add_drawing(gl, caps, size).map_err(obstacle)?;
        self.saved().add_target(gl, target);
        Ok(())
    }

    /// The caller's state, for a trial that changes more of it than the harness expects.
    pub(crate) fn saved(&mut self) -> &mut SavedState {
        self.saved.as_mut().expect("a trial is running")
    }

    /// The program of these shaders.
    pub(super) fn program(
        &mut self,
        vertex: &str,
        fragment: &str,
    ) -> Result<glow::Program, Failure> {
        let texts = [vertex, fragment];
        if let Some(known) = self.programs.iter().find(|known| known.0 == texts) {
            return Ok(known.1);
        }
        let stages = glsl::stages(vertex, fragment);
        // SAFETY: the context is current.
        let program = unsafe { glsl::program(&self.gl, &stages, &["corner", "color"]) };
        let program =
            program.map_err(|log| format!("its shader does not compile: {}", log.trim()))?;
        self.programs.push((texts.map(str::to_owned), program));
        Ok(program)
    }

    /// Fails at once if an earlier trial found that fences never signal.
    pub(crate) fn needs_fences(&self) -> Result<(), Failure> {
        if self.fences_are_stuck { Err(Failure::StuckFence) } else { Ok(()) }
    }

    pub(crate) fn finish(&self) {
        Timeline::new(self.driver.caps(), self.driver.quirks()).finish(self.gl);
    }

    /// Repeats a `request` that times out after [`WAIT`]. On a loaded machine a sound driver can be
    /// slow, but once `glFinish` has returned its fences must say so.
    pub(crate) fn patiently<T>(
        &self,
        mut request: impl FnMut() -> Result<T, Error>,
    ) -> Result<T, Failure> {
        for attempt in 0..=WAITS_AFTER_FINISH {
            match request() {
                Err(Error::Timeout { .. }) if attempt == 0 => self.finish(),
                Err(Error::Timeout { .. }) => {}
                result => return Ok(result?),
            }
        }
        Err(Failure::StuckFence)
    }
}

impl Drop for SelfTest<'_> {
    fn drop(&mut self) {
        if let Some(saved) = self.saved.take() {
            for (_, program) in self.programs.drain(..) {
                // SAFETY: the context is current, and made the program.
                let _ = guarded(|| unsafe { self.gl.delete_program(program) });
            }
            saved.restore(self.gl);
            take_errors(self.gl);
        }
    }
}

fn obstacle(reason: &str) -> Failure {
    Failure::Obstacle(reason.to_owned())
}

/// Empties the error queue, and returns the first error. A lost context may never run dry.
pub(crate) fn take_errors(gl: Current<'_>) -> Option<u32> {
    // SAFETY: the context is current.
    let errors = std::iter::repeat_with(|| guarded(|| unsafe { gl.get_error() }));
    let errors = errors.take(32).map_while(|code| code.ok().filter(|&code| code != glow::NO_ERROR));
    errors.reduce(|first, _| first)
}
