//! Sprites and text: [`SpriteBatch`] for what changes, and [`StaticBatch`] for what does not.

mod builder;
mod order;
mod painter;
mod pass;
mod quad;
mod runs;
mod shader;
mod slots;
mod sprite_batch;
mod state;
mod static_batch;
mod texture;
mod vertex;

pub use super::filter::Filter;
pub use crate::layers::shared::{Breaks, Counts, Stats};
pub use builder::Builder;
pub use order::Order;
pub use pass::Pass;
pub use quad::Sprite;
pub use shader::Shader;
pub use sprite_batch::SpriteBatch;
pub use state::State;
pub use static_batch::StaticBatch;
pub use texture::Texture;
