//! The egui example's painter and interface, which the tests and benchmarks use too.

pub mod interface;
pub mod painter;
pub mod reference;
