//! Sorting sprites: stable, in linear time, and with no allocation once warm.
#![forbid(unsafe_code)]

use super::Sprite;
use crate::error::reserve;
use crate::helpers::groups::{Groups, Hashed};
use crate::{Error, glow};

/// The order in which sprites are drawn. Sprites that tie keep the order that they were given in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Order {
    /// As given. This is the fastest, since each sprite goes straight into the stream.
    #[default]
    Submission,
    /// Texture by texture, the most used first.
    Texture,
    /// From the greatest depth to the least. Every NaN ties, and is greater than any number.
    BackToFront,
    /// From the least depth to the greatest, and so NaN last.
    FrontToBack,
}

/// Below this many sprites, a comparison sort beats clearing the radix sort's counters.
const FEW: usize = 256;

#[derive(Default)]
pub(super) struct Sorter {
    /// Each sprite's key, above 32 bits of its index.
    items: Vec<u64>,
    spare: Vec<u64>,
    by_texture: Groups<glow::Texture, (), Hashed<glow::Texture>>,
}

impl Sorter {
    /// The indices of `sprites` in the order to draw them.
    pub(super) fn sort(
        &mut self,
        order: Order,
        sprites: &[Sprite],
    ) -> Result<impl ExactSizeIterator<Item = usize> + use<'_>, Error> {
        self.items.clear();
        reserve(&mut self.items, sprites.len())?;
        let depths = sprites.iter().map(|sprite| depth_key(sprite.depth));
        match order {
            Order::Submission => self.items.extend(0..sprites.len() as u64),
            Order::Texture => self.group(sprites)?,
            Order::BackToFront => self.items.extend(depths.map(|key| !key).enumerate().map(item)),
            Order::FrontToBack => self.items.extend(depths.enumerate().map(item)),
        }
        if self.items.len() < FEW {
            self.items.sort_unstable();
        } else if !self.items.is_sorted() {
            let more = sprites.len().saturating_sub(self.spare.len());
            reserve(&mut self.spare, more)?;
            self.radix_sort();
        }
        Ok(self.items.iter().map(|&item| item as u32 as usize))
    }

    /// Lists the sprites texture by texture. Their keys are their places, so they stay as they are.
    fn group(&mut self, sprites: &[Sprite]) -> Result<(), Error> {
        self.by_texture.clear();
        for texture in sprites.iter().map(|sprite| sprite.texture.raw()) {
            if !self.by_texture.try_push(&texture, &[()]) {
                self.by_texture.push(&texture, &[()])?;
            }
        }
        let indices = self.by_texture.sort(|_, sprites| std::cmp::Reverse(sprites))?.iter();
        self.items.extend(indices.map(|&index| index as usize).zip(0..).map(item));
        Ok(())
    }

    /// Sorts by key a byte at a time from the lowest, skipping bytes in which no keys differ.
    fn radix_sort(&mut self) {
        let first = self.items[0];
        let differing = self.items.iter().fold(0, |bits, item| bits | (item ^ first));
        self.spare.resize(self.items.len(), 0);
        for shift in [32, 40, 48, 56].into_iter().filter(|shift| (differing >> shift) as u8 != 0) {
            let digit = |item: u64| usize::from((item >> shift) as u8);
            let mut places = [0u32; 256];
            self.items.iter().for_each(|&item| places[digit(item)] += 1);
            places.iter_mut().fold(0, |start, place| start + std::mem::replace(place, start));
            for &item in &self.items {
                let place = &mut places[digit(item)];
                self.spare[*place as usize] = item;
                *place += 1;
            }
            std::mem::swap(&mut self.items, &mut self.spare);
        }
    }
}

fn item((index, key): (usize, u32)) -> u64 {
    u64::from(key) << 32 | index as u64
}

/// A key that sorts as `depth` does, with both zeros equal and every NaN last.
fn depth_key(depth: f32) -> u32 {
    // Adding 0 turns -0 into 0.
    let bits = (depth + 0.0).to_bits();
    let key = bits ^ ((bits as i32 >> 31) as u32 | 1 << 31);
    if depth.is_nan() { u32::MAX } else { key }
}

#[cfg(all(test, not(web)))]
mod tests {
    use super::*;
    use crate::sprite::Texture;
    use std::cmp::Ordering;
    use std::collections::HashMap;

    #[test]
    fn every_order_matches_a_stable_comparison_sort() {
        let odd = [0.0, -0.0, f32::NAN, -f32::NAN, f32::INFINITY, f32::NEG_INFINITY, 1e-45, -1.0];
        let (mut random, mut sorter) = (fastrand::Rng::with_seed(1), Sorter::default());
        for count in [0, 1, FEW - 1, FEW, 3000, 40] {
            let sprite = |_| {
                let name = (1 + random.u32(..400).min(random.u32(..400))).try_into().unwrap();
                let texture = Texture::new(glow::NativeTexture(name), [1, 1]).unwrap();
                let depths = [odd[random.usize(..odd.len())], f32::from_bits(random.u32(..))];
                Sprite::new(texture).at_depth(depths[random.usize(..2)])
            };
            let sprites: Vec<_> = (0..count).map(sprite).collect();
            let mut check = |order, compare: &dyn Fn(&Sprite, &Sprite) -> Ordering| {
                let mut expected: Vec<_> = (0..count).collect();
                expected.sort_by(|&a, &b| compare(&sprites[a], &sprites[b]));
                assert!(sorter.sort(order, &sprites).unwrap().eq(expected), "{count} by {order:?}");
            };
            let by_depth = |a: &Sprite, b: &Sprite| {
                a.depth.partial_cmp(&b.depth).unwrap_or(a.depth.is_nan().cmp(&b.depth.is_nan()))
            };
            let mut ranks = HashMap::new();
            for (index, sprite) in sprites.iter().enumerate() {
                ranks.entry(sprite.texture.raw()).or_insert((0, index)).0 -= 1;
            }
            check(Order::Submission, &|_, _| Ordering::Equal);
            check(Order::FrontToBack, &by_depth);
            check(Order::BackToFront, &|a, b| by_depth(b, a));
            check(Order::Texture, &|a, b| ranks[&a.texture.raw()].cmp(&ranks[&b.texture.raw()]));
        }
    }
}
