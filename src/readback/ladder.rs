//! The ladder of routes, and its trial: known pixels or bytes, brought back through real slots.

use super::framebuffer;
use super::job::{Job, Source};
use super::region::Layout;
use super::route::Route;
use super::slot::Slot;
use super::transfer::Port;
use crate::driver::self_test::{Scale, Swatch, WAIT, is_like, pattern, usual};
use crate::driver::{Driver, Failure, Ladder, Outcome, SelfTest};
use crate::gl::Pixel;
use crate::glow::{self, HasContext};
use crate::named::lasting;
use crate::timeline::Fence;
use std::ops::Range;
use std::time::Instant;

/// The routes for one kind of read. Each kind has its own verdicts.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Routes {
    /// `None` for the bytes of a buffer.
    pub(super) pixel: Option<Pixel>,
    scale: Scale,
}

impl Routes {
    const USUAL: Self = Self { pixel: Some(Pixel::RGBA8), scale: Scale::Small };
    pub(crate) const LADDER: &'static dyn Ladder<Route> = &Self::USUAL;

    pub(super) const BUFFERS: Self = Self { pixel: None, ..Self::USUAL };

    pub(super) fn of(source: Source) -> Self {
        let pixel = if let Source::Pixels(layout) = source { Some(layout.read) } else { None };
        Self { pixel, scale: Scale::of(source.len()) }
    }
}

impl Ladder<Route> for Routes {
    fn name(&self) -> &'static str {
        let what = self.pixel.map_or("buffers".to_owned(), |pixel| pixel.to_string());
        let large = if self.scale == Scale::Large { "large " } else { "" };
        if *self == Self::USUAL {
            "readback"
        } else {
            lasting(format!("{large}readback of {what}"))
        }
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
        let Some(pixel) = self.pixel else { return bytes(test, route, self.scale as usize) };
        // A driver takes one path to pixels as they are stored, and another to convert them.
        let other = Some(usual(pixel)).filter(|usual| *usual != pixel);
        let first = pixels(test, route, (pixel, pixel), self.scale);
        match (first, other) {
            (first @ (Ok(_) | Err(Failure::Obstacle(_))), Some(stored)) => {
                match pixels(test, route, (pixel, stored), self.scale) {
                    Err(Failure::Obstacle(_)) => first,
                    second => second,
                }
            }
            (first, _) => first,
        }
    }
}

fn pixels(
    test: &mut SelfTest<'_>,
    route: Route,
    kinds @ (pixel, stored): (Pixel, Pixel),
    scale: Scale,
) -> Outcome {
    if pixel.data_type == glow::UNSIGNED_INT_5_9_9_9_REV {
        return Err(Failure::Obstacle("a shared exponent has many right values".to_owned()));
    }
    let count = scale as usize / pixel.size.max(stored.size);
    let swatch = Swatch::new(test, kinds, (glow::TEXTURE_2D, 0), count)?;
    let layout = |[[x, y, _], [w, h, _]]: [[i32; 3]; 2]| Layout::new([[x, y], [w, h]], pixel);
    test.set_up(|test| Ok(framebuffer::check(test.gl, test.driver, &layout(swatch.boxes()[0]))?))?;
    let cases = swatch
        .boxes()
        .map(|part| (Source::Pixels(layout(part)), swatch.rows(part, pixel.size).collect()));
    let change = || swatch.fill(&pattern(pixel, stored, swatch.count() + 1)[stored.size..]);
    rounds(test, route, cases, (&pattern(pixel, pixel, swatch.count() + 1), pixel), change)
}

fn bytes(test: &mut SelfTest<'_>, route: Route, len: usize) -> Outcome {
    let (gl, target, kind) = (test.gl, glow::ARRAY_BUFFER, Pixel::RGBA8);
    let (pattern, len) = (pattern(kind, kind, len / kind.size + 5), len + 16);
    let name = test.set_up(|test| Ok(test.buffer(target, &pattern[..len])?))?.name;
    let cases = [5..len - 2, len - 5..len - 2]
        .map(|range| (Source::Buffer { name, offset: range.start, len: range.len() }, vec![range]));
    // SAFETY: the context is current, and the buffer is still bound.
    let change = || unsafe {
        gl.buffer_data_u8_slice(target, &pattern[kind.size..][..len], glow::STATIC_DRAW);
    };
    rounds(test, route, cases, (&pattern, kind), change)
}

/// Reads a large source and a small one, which hold those rows of `pattern`. Before the results are
/// collected, `change` moves the pattern on by a pixel: a result is of the moment of its request.
/// Then the small one is read into its slot again, which shows a mapping that goes stale.
fn rounds(
    test: &mut SelfTest<'_>,
    route: Route,
    cases: [(Source, Vec<Range<usize>>); 2],
    (pattern, kind): (&[u8], Pixel),
    change: impl FnOnce(),
) -> Outcome {
    let (gl, port) = (test.gl, Port::new(test.driver));
    let mut started = Vec::new();
    for (number, (source, rows)) in (1..).zip(cases) {
        let job = Job::new(source, number);
        // A driver that pads the rows stays within it.
        let slot = Slot::new(gl, port.memory_for(route, source), job.room() + 8 * rows.len())?;
        slot.buffer.into_iter().for_each(|buffer| test.at_end(move |gl| buffer.delete(gl)));
        started.push((job, slot, rows));
    }
    let mut change = Some(change);
    for round in 0..2 {
        let mut last = None;
        for (job, slot, _) in &mut started[round..] {
            // The last fence covers them all.
            last.take().into_iter().for_each(|fence: Fence| fence.delete(gl));
            last = slot.start(gl, &port, route, job)?;
        }
        change.take().into_iter().for_each(|change| change());
        if let Some(fence) = last {
            // A browser's fence cannot signal within a call, and `getBufferSubData` waits.
            let wait = || if cfg!(web) { Ok(()) } else { fence.wait(gl, Instant::now(), WAIT) };
            let waited = test.patiently(wait);
            fence.delete(gl);
            waited?;
        }
        for (job, slot, rows) in &mut started[round..] {
            let mut copy = Vec::new();
            slot.open(gl)?;
            if let Some(buffer) = slot.buffer.filter(|_| route == Route::SubData) {
                copy.resize(job.room(), 0);
                port.get_sub_data(gl, buffer.name, 0, &mut copy)?;
            }
            // SAFETY: the fence has signalled, and the borrow ends in this trial.
            let got = unsafe { slot.view(job.room()) }.unwrap_or(&copy);
            let pattern = &pattern[round * kind.size..];
            let rows = got.chunks(rows[0].len()).zip(rows.iter().map(|row| &pattern[row.clone()]));
            let again = job.witness().map(|spot| (&got[spot], &got[job.marked()]));
            let mut wrong =
                rows.chain(again).filter(|(got, wanted)| !is_like(kind, kind, got, wanted));
            if let Some((got, wanted)) = wrong.next() {
                let [got, wanted] = [got, wanted].map(|row| &row[..row.len().min(12)]);
                let len = job.source.len();
                return Err(Failure::Wrong(format!(
                    "a read of {len} bytes has a wrong row, which starts {got:x?} for {wanted:x?}"
                )));
            }
        }
    }
    Ok("3 of 3 results right".to_owned())
}
