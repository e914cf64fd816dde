//! Collects what the library logs, for each thread.

use log::{Level, Log, Metadata, Record};
use std::cell::RefCell;

thread_local! {
    static LINES: RefCell<Option<Vec<(Level, String)>>> = const { RefCell::new(None) };
}

struct Collector;

impl Log for Collector {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        metadata.target().starts_with("glow_stream")
    }

    fn log(&self, record: &Record<'_>) {
        LINES.with_borrow_mut(|lines| {
            if let Some(lines) = lines.as_mut().filter(|_| self.enabled(record.metadata())) {
                lines.push((record.level(), record.args().to_string()));
            }
        });
    }

    fn flush(&self) {}
}

/// The lines of exactly this level that `action` logs.
pub fn logged(level: Level, action: impl FnOnce()) -> Vec<String> {
    // Only the first call in the process installs it.
    let _ = log::set_logger(&Collector);
    log::set_max_level(log::LevelFilter::Debug);
    LINES.set(Some(Vec::new()));
    action();
    let lines = LINES.take().unwrap_or_default();
    lines.into_iter().filter(|line| line.0 == level).map(|line| line.1).collect()
}
