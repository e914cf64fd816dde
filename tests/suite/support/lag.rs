//! A GPU that finishes as late as it may, over any real driver.

use super::shim::{Call, Real, Word};
use glow_stream::glow;
use std::cell::Cell;
use std::collections::HashMap;
use std::rc::Rc;

/// A fault under which a fence signals only once it has been flushed, and then only if someone
/// blocks on it or `lag` newer fences exist. The flush bit is ignored, as on some drivers.
pub fn lagging(lag: u64) -> impl FnMut(&mut Real, Call) -> Word {
    let mut numbers = HashMap::new();
    let (mut made, mut flushed, mut finished) = (0, 0, 0);
    move |real, call| {
        match call {
            Call::FenceSync { .. } => {
                let fence = real.pass(call);
                made += 1;
                numbers.insert(fence, made);
                return fence;
            }
            Call::Flush {} => flushed = made,
            Call::Finish {} | Call::ReadPixels { .. } => (flushed, finished) = (made, made),
            Call::ClientWaitSync { fence, timeout, .. } => {
                let number = numbers[&fence];
                let due = number <= finished || timeout > 0 || made - number >= lag;
                if number > flushed || !due {
                    return glow::TIMEOUT_EXPIRED as Word;
                }
                finished = finished.max(number);
                let flags = glow::SYNC_FLUSH_COMMANDS_BIT;
                return real.pass(Call::ClientWaitSync { fence, flags, timeout: 60_000_000_000 });
            }
            _ => {}
        }
        real.pass(call)
    }
}

/// A fault under which no fence signals while the flag that comes with it is set.
pub fn stalled() -> (Rc<Cell<bool>>, impl FnMut(&mut Real, Call) -> Word) {
    let flag = Rc::new(Cell::new(true));
    (flag.clone(), move |real: &mut Real, call| match call {
        Call::ClientWaitSync { .. } if flag.get() => glow::TIMEOUT_EXPIRED as Word,
        _ => real.pass(call),
    })
}

/// A GPU that has finished whenever it is asked. On zink a fence can lag even behind `glFinish`.
pub fn prompt() -> super::shim::Fault {
    super::faults::rewrite(|_, call| match call {
        Call::ClientWaitSync { fence, .. } => {
            let flags = glow::SYNC_FLUSH_COMMANDS_BIT;
            Call::ClientWaitSync { fence, flags, timeout: 60_000_000_000 }
        }
        _ => call,
    })
}
