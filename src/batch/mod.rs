//! Many small primitives in few draws. Start at [`PrimitiveBatch`].

mod builder;
mod gpu;
mod pass;
mod piece;
mod queue;
mod rules;
mod run;
mod sink;
mod topology;

pub use crate::batching::{Breaks, Counts, Stats};
pub use builder::Builder;
pub use gpu::{GlSink, PrimitiveBatch};
pub use pass::{Batcher, Order, Pass};
pub use piece::Index;
pub use sink::{Draw, Sink};
pub use topology::Topology;
