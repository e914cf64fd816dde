//! Many small primitives in few draws. Start at [`PrimitiveBatch`].

mod builder;
mod joiner;
mod pass;
mod piece;
mod primitive_batch;
mod queue;
mod rules;
mod sink;
mod topology;

pub use crate::layers::shared::{Breaks, Counts, Stats};
pub use builder::Builder;
pub use pass::{Batcher, Order, Pass};
pub use piece::Index;
pub use primitive_batch::{GlSink, PrimitiveBatch};
pub use sink::{Draw, Sink};
pub use topology::Topology;
