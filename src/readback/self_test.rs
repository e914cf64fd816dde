//! The self-test: known pixels and bytes, brought back through a real queue.

use super::choice::Choice;
use super::queue::{Limits, Queue};
use super::transfer::Port;
use super::{Region, Route, Ticket};
use crate::Error;
use crate::driver::{SavedState, take_errors};
use crate::gl::{Buffer, Current, Kind, needing_functions};
use crate::glow::{self, HasContext, RGBA, TEXTURE_2D, UNSIGNED_BYTE};
use std::fmt;
use std::time::Duration;

/// The side of the texture. All but its first row and column are read, which is an odd width and
/// reaches past 64 KiB.
const SIDE: usize = 132;
const BYTES: usize = SIDE * SIDE * 4;
/// Each round has other bytes and the same slots, which shows a mapping that goes stale.
const ROUNDS: usize = 3;
/// How long a fence gets before `glFinish` is called on its behalf, and how long after that.
const WAIT: Duration = Duration::from_millis(100);
const WAIT_AFTER_FINISH: Duration = Duration::from_secs(1);

pub(super) enum Failure {
    /// The test cannot run, which is no fault of the route.
    Obstacle(String),
    Wrong {
        what: &'static str,
        round: usize,
    },
    Call(Error),
    GlError(u32),
    StuckFence,
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Obstacle(reason) => write!(f, "cannot test: {reason}"),
            Self::Wrong { what, round } => write!(f, "wrong {what} came back in round {round}"),
            Self::Call(error) => error.fmt(f),
            Self::GlError(code) => write!(f, "GL error {code:#06x}"),
            Self::StuckFence => f.write_str("a fence did not signal, even after glFinish"),
        }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        if let Error::Timeout { .. } = error { Self::StuckFence } else { Self::Call(error) }
    }
}

/// Tests a route that the context has, and says how many results it got right.
pub(super) fn run(gl: Current<'_>, port: &Port, route: Route) -> Result<usize, Failure> {
    if cfg!(web) {
        return Err(Failure::Obstacle("waiting for a result would block the page".to_owned()));
    } else if !port.caps.framebuffers {
        return Err(Failure::Obstacle("the context has no framebuffer objects".to_owned()));
    }
    if let Some(code) = take_errors(gl) {
        log::warn!("GL error {code:#06x} was pending before the self-test, which took it");
    }
    let saved = SavedState::for_transfers(gl, &port.caps);
    let mut stage = Stage::default();
    let mut queue = Queue::new(*port, Choice::forced(port, route), Limits::DEFAULT);
    let outcome = needing_functions(|| {
        stage.prepare(gl, port).map_err(Failure::Obstacle)?;
        trial(gl, &stage, &mut queue)
    });
    queue.end(Some(gl));
    let _ = needing_functions(|| stage.delete(gl));
    let error = take_errors(gl);
    saved.restore(gl);
    take_errors(gl);
    let results = outcome??;
    error.map_or(Ok(results), |code| Err(Failure::GlError(code)))
}

fn trial(gl: Current<'_>, stage: &Stage, queue: &mut Queue) -> Result<usize, Failure> {
    // The period is a prime, so no shift by rows, pixels or rounds goes unseen.
    let pattern = (1..=251).collect::<Vec<u8>>().repeat(BYTES / 251 + 2);
    let inner =
        Region::new([SIDE as i32; 2], RGBA, UNSIGNED_BYTE).rect([1; 2], [SIDE as i32 - 1; 2]);
    let range = 5..BYTES - 2;
    let mut results = 0;
    stage.fill(gl, &pattern[..BYTES]);
    for round in 0..ROUNDS {
        let pixels = queue.request_pixels(gl, inner)?;
        let bytes = stage.buffer.map(|buffer| queue.request_buffer(gl, buffer.name, range.clone()));
        // A result has to be of the moment of its request.
        stage.fill(gl, &pattern[round + 1..][..BYTES]);

        let before = &pattern[round..][..BYTES];
        let rows: Vec<_> = before.chunks(SIDE * 4).skip(1).map(|row| &row[4..]).collect();
        let wanted = [
            (Some(pixels), "pixels", &rows.concat()[..]),
            (bytes.transpose()?, "bytes", &before[range.clone()]),
        ];
        for (ticket, what, wanted) in wanted {
            match ticket.map(|ticket| is_equal(gl, queue, ticket, wanted)).transpose()? {
                Some(false) => return Err(Failure::Wrong { what, round }),
                compared => results += usize::from(compared.is_some()),
            }
        }
    }
    Ok(results)
}

/// On a loaded machine a sound driver can be slow, but once it has finished it must say so.
fn is_equal(gl: Current<'_>, queue: &mut Queue, ticket: Ticket, to: &[u8]) -> Result<bool, Error> {
    match queue.wait(gl, ticket, WAIT).map(|bytes| bytes == to) {
        Err(Error::Timeout { .. }) => {
            // SAFETY: the context is current.
            unsafe { gl.finish() };
            queue.wait(gl, ticket, WAIT_AFTER_FINISH).map(|bytes| bytes == to)
        }
        result => result,
    }
}

/// What is read. All of it stays bound.
#[derive(Default)]
struct Stage {
    texture: Option<glow::Texture>,
    framebuffer: Option<glow::Framebuffer>,
    /// `None` if the context cannot copy buffers.
    buffer: Option<Buffer>,
}

impl Stage {
    fn prepare(&mut self, gl: Current<'_>, port: &Port) -> Result<(), String> {
        let (side, nothing) = (SIDE as i32, glow::PixelUnpackData::Slice(None));
        let (target, color) = (glow::FRAMEBUFFER, glow::COLOR_ATTACHMENT0);
        let format = if port.caps.sized_formats { glow::RGBA8 } else { RGBA } as i32;
        // SAFETY: the context is current and has framebuffer objects. No pixels are passed, and no
        // unpack buffer is bound.
        let status = unsafe {
            self.texture = Some(gl.create_texture()?);
            self.framebuffer = Some(gl.create_framebuffer()?);
            gl.bind_texture(TEXTURE_2D, self.texture);
            gl.tex_parameter_i32(TEXTURE_2D, glow::TEXTURE_MIN_FILTER, glow::NEAREST as i32);
            gl.tex_image_2d(TEXTURE_2D, 0, format, side, side, 0, RGBA, UNSIGNED_BYTE, nothing);
            gl.bind_framebuffer(target, self.framebuffer);
            gl.framebuffer_texture_2d(target, color, TEXTURE_2D, self.texture, 0);
            gl.check_framebuffer_status(target)
        };
        if port.caps.copy_buffer {
            let kind = Kind::Mutable(glow::DYNAMIC_DRAW);
            let buffer = Buffer::new(gl, glow::COPY_WRITE_BUFFER, BYTES as u64, None, kind);
            self.buffer = Some(buffer.map_err(|error| error.to_string())?);
        }
        match (status, take_errors(gl)) {
            (glow::FRAMEBUFFER_COMPLETE, None) => Ok(()),
            (_, Some(code)) => Err(format!("GL error {code:#06x} while setting up")),
            _ => Err(format!("an RGBA8 framebuffer has status {status:#06x}")),
        }
    }

    fn fill(&self, gl: Current<'_>, bytes: &[u8]) {
        assert_eq!(bytes.len(), BYTES);
        let (side, pixels) = (SIDE as i32, glow::PixelUnpackData::Slice(Some(bytes)));
        // SAFETY: the context is current. The unpack state is neutral and the rows suit any
        // alignment, so GL reads exactly `bytes`.
        unsafe {
            gl.tex_sub_image_2d(TEXTURE_2D, 0, 0, 0, side, side, RGBA, UNSIGNED_BYTE, pixels);
            if self.buffer.is_some() {
                gl.buffer_data_u8_slice(glow::COPY_WRITE_BUFFER, bytes, glow::DYNAMIC_DRAW);
            }
        }
    }

    fn delete(&mut self, gl: Current<'_>) {
        self.buffer.take().into_iter().for_each(|buffer| buffer.delete(gl));
        // SAFETY: the context is current, and made these objects.
        unsafe {
            self.texture.take().into_iter().for_each(|texture| gl.delete_texture(texture));
            self.framebuffer.take().into_iter().for_each(|target| gl.delete_framebuffer(target));
        }
    }
}
