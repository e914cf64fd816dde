//! Pools, tables and static lists.

mod culling;
mod faults;
mod lists;
mod pools;
mod stage;
mod tables;

pub use stage::Stage;
