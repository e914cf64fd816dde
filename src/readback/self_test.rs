//! The ladder of routes, and its trial: known pixels and bytes, brought back through a real queue.

use super::queue::{Limits, Queue};
use super::{Region, Route};
use crate::driver::self_test::WAIT;
use crate::driver::{Driver, Failure, Ladder, Outcome, SelfTest};
use crate::gl::{Buffer, Current, needing_functions};
use crate::glow::{self, HasContext, RGBA, TEXTURE_2D, UNSIGNED_BYTE};

/// The side of the texture. All but its first row and column are read, which is an odd width and
/// reaches past 64 KiB.
const SIDE: usize = 132;
const BYTES: usize = SIDE * SIDE * 4;
/// Each round has other bytes and the same slots, which shows a mapping that goes stale.
const ROUNDS: usize = 3;

pub(crate) struct Routes;

impl Routes {
    pub(crate) const LADDER: &'static dyn Ladder<Route> = &Self;
}

impl Ladder<Route> for Routes {
    fn name(&self) -> &'static str {
        "readback"
    }

    fn variable(&self) -> &'static str {
        "GLOW_STREAM_READBACK"
    }

    fn missing(&self, driver: &Driver, route: Route) -> Option<String> {
        route.missing_from(driver.caps())
    }

    fn trial(&self, test: &mut SelfTest<'_>, route: Route) -> Outcome {
        if route != Route::Direct {
            test.needs_fences()?;
        }
        let buffer = test.set_up(|test| {
            test.canvas([SIDE; 2])?;
            let copies = test.driver.caps().copy_buffer;
            Ok(copies.then(|| test.buffer(glow::COPY_WRITE_BUFFER, &[0u8; 4])).transpose()?)
        })?;
        let mut queue = Queue::new(Self::LADDER.choose(test, Some(route))?, Limits::DEFAULT);
        let outcome = needing_functions(|| read(test, buffer, &mut queue));
        queue.end(Some(test.gl));
        outcome?
    }
}

fn read(test: &SelfTest<'_>, buffer: Option<Buffer>, queue: &mut Queue) -> Outcome {
    let gl = test.gl;
    // The period is a prime, so no shift by rows, pixels or rounds goes unseen.
    let pattern = (1..=251).collect::<Vec<u8>>().repeat(BYTES / 251 + 2);
    let inner =
        Region::new([SIDE as i32; 2], RGBA, UNSIGNED_BYTE).rect([1; 2], [SIDE as i32 - 1; 2]);
    let range = 5..BYTES - 2;
    let mut results = 0;
    fill(gl, buffer, &pattern[..BYTES]);
    for round in 0..ROUNDS {
        let pixels = queue.request_pixels(gl, inner)?;
        let bytes = buffer.map(|buffer| queue.request_buffer(gl, buffer.name, range.clone()));
        // A result has to be of the moment of its request.
        fill(gl, buffer, &pattern[round + 1..][..BYTES]);

        let before = &pattern[round..][..BYTES];
        let rows: Vec<_> = before.chunks(SIDE * 4).skip(1).map(|row| &row[4..]).collect();
        let wanted = [
            (Some(pixels), "pixels", &rows.concat()[..]),
            (bytes.transpose()?, "bytes", &before[range.clone()]),
        ];
        for (ticket, what, wanted) in wanted {
            let Some(ticket) = ticket else { continue };
            if !test.patiently(|| queue.wait(gl, ticket, WAIT).map(|bytes| bytes == wanted))? {
                return Err(Failure::Wrong(format!("wrong {what} came back in round {round}")));
            }
            results += 1;
        }
    }
    Ok(format!("{results} of {results} results right"))
}

/// Fills the canvas and any buffer, which are bound.
fn fill(gl: Current<'_>, buffer: Option<Buffer>, bytes: &[u8]) {
    assert_eq!(bytes.len(), BYTES);
    let (side, pixels) = (SIDE as i32, glow::PixelUnpackData::Slice(Some(bytes)));
    // SAFETY: the context is current. The unpack state is neutral and the rows suit any alignment,
    // so GL reads exactly `bytes`.
    unsafe {
        gl.tex_sub_image_2d(TEXTURE_2D, 0, 0, 0, side, side, RGBA, UNSIGNED_BYTE, pixels);
        if buffer.is_some() {
            gl.buffer_data_u8_slice(glow::COPY_WRITE_BUFFER, bytes, glow::DYNAMIC_DRAW);
        }
    }
}
