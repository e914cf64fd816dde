//! A source of video frames, and the textures that show them.

mod clip;
mod player;

pub use clip::Clip;
pub use player::Player;
