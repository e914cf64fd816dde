//! Many small primitives in few draws. Start at [`PrimitiveBatch`].

mod builder;
mod gl_sink;
mod joiner;
mod pass;
mod piece;
mod primitive_batch;
mod queue;
mod rules;
mod sink;
mod topology;
mod waiting;

pub use crate::layers::shared::{Breaks, Counts, Stats};
pub use builder::Builder;
pub use gl_sink::GlSink;
pub use pass::{Batcher, Order, Pass};
pub use piece::Index;
pub use primitive_batch::PrimitiveBatch;
pub use sink::{Draw, Sink};
pub use topology::Topology;
