//! Picking a route: by override, else by capabilities and the self-test.

use super::Route;
use super::entry_points::EntryPoints;
use super::self_test::{self, Strategies};
use crate::driver::{SelfTest, from_variable};
use crate::gl::{Caps, Current};
use crate::{Error, Verdict};
use log::Level;

const VARIABLE: &str = "GLOW_STREAM_DRAWS";

/// The route that is forced, and by whom. A bad value of the variable is logged and ignored.
pub(super) fn overridden(
    forced: Option<Route>,
    caps: &Caps,
    entry_points: &EntryPoints,
) -> Result<Option<(Route, &'static str)>, Error> {
    let missing = |route: Route| route.missing_from(caps, entry_points);
    match forced {
        Some(route) => missing(route)
            .map_or(Ok(Some((route, "the builder"))), |lack| Err(Error::unsupported(lack))),
        None => Ok(from_variable(VARIABLE, missing).map(|route| (route, VARIABLE))),
    }
}

/// The first route that passes the self-test or cannot be tested, with streams of these strategies.
pub(super) fn tested(
    gl: Current<'_>,
    caps: &Caps,
    entry_points: &EntryPoints,
    strategies: Strategies<'_>,
) -> Route {
    let mut test = SelfTest::new(gl, caps);
    let (mut reasons, mut level) = (Vec::new(), Level::Info);
    // The last route needs nothing that could be avoided, so it is not tested.
    let found =
        Route::ALL.iter().copied().filter(|&route| route != Route::Constants).find(|&route| {
            let (verdict, detail) = self_test::run(gl, &mut test, entry_points, route, strategies);
            level = if verdict == Verdict::Failed { Level::Warn } else { Level::Info };
            reasons.push(format!("{route} {verdict} ({detail})"));
            matches!(verdict, Verdict::Passed | Verdict::Skipped)
        });
    let route = found.unwrap_or(Route::Constants);
    log::log!(level, "draw list uses {route}: {}", reasons.join("; "));
    route
}

/// The self-test's verdict on one route, for the doctor.
///
/// # Safety
///
/// `gl` is current on this thread, and `loader` is its own.
#[cfg(all(feature = "headless", not(web)))]
pub unsafe fn test_route(
    gl: &crate::glow::Context,
    loader: impl FnMut(&std::ffi::CStr) -> *const std::ffi::c_void,
    route: Route,
) -> (Verdict, String) {
    // SAFETY: the caller vouches for the context.
    let (gl, caps) = (unsafe { Current::new(gl) }, Caps::of(gl));
    // A strategy that crashes the driver has a row of its own, and must not spoil this one.
    let strategies = &|_| crate::Strategy::BufferData;
    self_test::run(gl, &mut SelfTest::new(gl, &caps), &EntryPoints::load(loader), route, strategies)
}
