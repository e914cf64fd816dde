//! `SpriteBatch` and `StaticBatch`, by the pixels that they draw.

mod atlases;
mod batching;
mod callers_state;
mod geometry;
mod lifetime;
mod looks;
mod pixel_art;
mod shaders;
mod snapshots;
mod stage;
