//! Sprites and text: [`SpriteBatch`] for what changes, and [`StaticBatch`] for what does not.

mod batch;
mod builder;
mod filter;
mod order;
mod painter;
mod pass;
mod quad;
mod runs;
mod shader;
#[cfg(not(feature = "batch"))]
#[path = "../batch/shared/mod.rs"]
mod shared;
mod slots;
mod state;
mod static_batch;
mod texture;
mod vertex;

#[cfg(feature = "batch")]
use crate::batch::shared;

pub use batch::SpriteBatch;
pub use builder::Builder;
pub use filter::Filter;
pub use order::Order;
pub use pass::Pass;
pub use quad::Sprite;
pub use shader::Shader;
pub use shared::{Breaks, Counts, Stats};
pub use state::State;
pub use static_batch::StaticBatch;
pub use texture::Texture;
