//! The textures of one draw.
#![forbid(unsafe_code)]

use super::Texture;
use crate::glow;
pub(super) use crate::layers::filter::MOST_TEXTURES;

/// Which texture is on which unit.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Slots {
    textures: [Option<glow::Texture>; MOST_TEXTURES],
    /// In texels.
    pub(super) sizes: [[f32; 2]; MOST_TEXTURES],
}

impl Slots {
    #[inline(always)]
    pub(super) fn holds(&self, slot: u8, texture: glow::Texture) -> bool {
        self.textures[usize::from(slot) % MOST_TEXTURES] == Some(texture)
    }

    /// The slot of `texture`. A new one gets the first that is free below `limit`, if any is.
    pub(super) fn assign(&mut self, texture: Texture, limit: usize) -> Option<u8> {
        let find = |wanted| self.textures[..limit].iter().position(|held| *held == wanted);
        let slot = find(Some(texture.raw())).or_else(|| find(None))?;
        (self.textures[slot], self.sizes[slot]) = (Some(texture.raw()), texture.size());
        Some(slot as u8)
    }

    pub(super) fn free(&mut self, slot: usize) {
        self.textures[slot] = None;
    }

    /// The slots up to the last one in use.
    pub(super) fn used(&self) -> &[Option<glow::Texture>] {
        &self.textures[..self.textures.iter().rposition(Option::is_some).map_or(0, |last| last + 1)]
    }
}
