//! Benchmarks.

mod common;

fn main() {
    common::main(|_, _| {});
}
