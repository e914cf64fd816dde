//! Batching of primitives.
