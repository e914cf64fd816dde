//! What is known of a context, and how anything with several ways of working chooses one.

mod copies;
mod entry_points;
mod identity;
mod known;
mod ladder;
mod offsets;
mod report;
mod rules;
pub(crate) mod self_test;
#[cfg(webgl)]
mod webgl;

pub(crate) use copies::Copies;
pub(crate) use entry_points::EntryPoints;
pub use known::Driver;
pub(crate) use ladder::{Choice, Ladder, from_variable};
pub(crate) use offsets::{Offset, Offsets};
pub use report::{Finding, Verdict};
pub(crate) use self_test::{Failure, Outcome, SelfTest};
#[cfg(webgl)]
pub(crate) use webgl::WebGl;
