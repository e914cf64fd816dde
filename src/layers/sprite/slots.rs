//! The textures of one draw.
#![forbid(unsafe_code)]

use super::Texture;
pub(super) use crate::layers::filter::MOST_TEXTURES;

/// Which texture is on which unit. GL reuses names, so a texture is told by its size too.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Slots([Option<Texture>; MOST_TEXTURES]);

impl Slots {
    #[inline(always)]
    pub(super) fn holds(&self, slot: u8, texture: &Texture) -> bool {
        self.0[usize::from(slot) % MOST_TEXTURES].as_ref().is_some_and(|held| held.is(texture))
    }

    /// The slot of `texture`. A new one gets the first that is free below `limit`, if any is.
    pub(super) fn assign(&mut self, texture: Texture, limit: usize) -> Option<u8> {
        let find = |wanted| self.0[..limit].iter().position(|held| *held == wanted);
        let slot = find(Some(texture)).or_else(|| find(None))?;
        self.0[slot] = Some(texture);
        Some(slot as u8)
    }

    pub(super) fn free(&mut self, slot: usize) {
        self.0[slot] = None;
    }

    /// The slots up to the last one in use.
    pub(super) fn used(&self) -> &[Option<Texture>] {
        &self.0[..self.0.iter().rposition(Option::is_some).map_or(0, |last| last + 1)]
    }
}
