//! `SpriteBatch` and `StaticBatch`, by the pixels that they draw.

mod batching;
mod lifetime;
mod looks;
mod shaders;
mod snapshots;
mod stage;
