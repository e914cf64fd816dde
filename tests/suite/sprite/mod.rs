//! Tests of sprite.
