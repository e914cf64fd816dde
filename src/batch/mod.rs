//! Many small primitives in few draws. Start at [`PrimitiveBatch`].

mod builder;
mod gpu;
mod pass;
mod piece;
mod queue;
mod rules;
mod run;
pub(crate) mod shared;
mod sink;
mod topology;

pub use builder::Builder;
pub use gpu::PrimitiveBatch;
pub use pass::{Batcher, Mode, Pass};
pub use piece::Index;
pub use shared::{Breaks, Counts, Stats};
pub use sink::{Draw, Sink};
pub use topology::Topology;
