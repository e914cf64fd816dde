//! Faults that make a driver pass for another.

use super::shim::{Call, Real, Word};
use glow_stream::Strategy;
use glow_stream::glow::{self, HasContext};
use std::ffi::CStr;

/// A fault that answers `glGetString` from `strings` where it can.
pub fn with_strings(
    strings: &'static [(u32, &'static CStr)],
) -> impl FnMut(&mut Real, Call) -> Word {
    move |real, call| {
        let asked =
            |entry: &&(u32, &CStr)| matches!(call, Call::GetString { name } if name == entry.0);
        strings.iter().find(asked).map_or_else(|| real.pass(call), |entry| entry.1.as_ptr() as Word)
    }
}

/// A maker's own driver, of the same API as `real` and old enough for any that has every strategy.
pub fn as_maker(
    real: &glow::Context,
    vendor: &'static CStr,
) -> impl FnMut(&mut Real, Call) -> Word + use<> {
    let version = if real.version().is_embedded { c"OpenGL ES 3.1" } else { c"3.3.0" };
    let strings = vec![(glow::VENDOR, vendor), (glow::RENDERER, vendor), (glow::VERSION, version)];
    with_strings(Vec::leak(strings))
}

/// ES 2.0 with no extensions.
pub fn as_es2() -> impl FnMut(&mut Real, Call) -> Word {
    with_strings(&[(glow::VERSION, c"OpenGL ES 2.0"), (glow::EXTENSIONS, c"")])
}

/// What a stream falls to from persistent mapping. On NVIDIA's driver, or one that passes for it, a
/// rule puts `map-range` last.
pub fn below_persistence(gl: &glow::Context) -> Strategy {
    let is_nvidia = super::untested(gl).vendor().starts_with("NVIDIA");
    if is_nvidia { Strategy::SubData } else { Strategy::MapRange }
}

/// Whether llvmpipe is the driver, under its own name or in `scripts/on-driver`'s disguise.
pub fn is_llvmpipe(gl: &glow::Context) -> bool {
    let driver = super::untested(gl);
    driver.renderer().starts_with("llvmpipe") || driver.renderer().ends_with("played by llvmpipe")
}
