//! glow panics on an entry point that was not loaded, and on a string that is not text. It has no
//! way to ask first, so catching the panic is the only test there is. That is free until it fires.

use crate::Error;
use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

/// Makes one call of glow's, and nothing of ours, so that any panic is the driver's doing.
#[inline(always)]
pub(crate) fn guarded<T>(call: impl FnOnce() -> T) -> Result<T, Error> {
    catch_unwind(AssertUnwindSafe(call))
        .map_err(|panic| missing(&*panic).unwrap_or_else(|| Error::driver("it gave no answer")))
}

/// Runs a routine of many calls. Only glow's report of a missing function is caught.
pub(crate) fn needing_functions<T>(routine: impl FnOnce() -> T) -> Result<T, Error> {
    catch_unwind(AssertUnwindSafe(routine))
        .map_err(|panic| missing(&*panic).unwrap_or_else(|| resume_unwind(panic)))
}

#[cold]
fn missing(panic: &(dyn Any + Send)) -> Option<Error> {
    let message = panic.downcast_ref::<String>()?;
    let function = message.strip_prefix("called ")?.strip_suffix(" but it was not loaded.")?;
    Some(Error::driver(format!("{function} is advertised but missing")))
}

#[test]
#[should_panic(expected = "a bug of ours")]
fn a_panic_of_ours_is_not_blamed_on_the_driver() {
    let _ = needing_functions(|| panic!("a {} of ours", std::hint::black_box("bug")));
}
