//! `SpriteBatch` and `StaticBatch`, by the pixels that they draw.

mod atlases;
mod batching;
mod geometry;
mod lifetime;
mod looks;
mod shaders;
mod snapshots;
mod stage;
