//! Tests of particles.
