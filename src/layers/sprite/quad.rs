//! [`Sprite`]: the description of one textured quad.

use super::Texture;

/// A rectangle of a texture, placed, turned and tinted. A glyph of an atlas is one too.
///
/// Set the fields, or chain the methods:
///
/// ```
/// # use glow_stream::sprite::{Sprite, Texture};
/// # fn f(sheet: Texture) -> Sprite {
/// Sprite::region(sheet, [32.0, 0.0, 16.0, 16.0]).at([200.0, 120.0]).centered().rotated(0.5)
/// # }
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Sprite {
    /// What it shows.
    pub texture: Texture,
    /// The part that it shows: x, y, width and height in texels. Row 0 is the first one uploaded,
    /// and lies at the sprite's least y.
    pub source: [f32; 4],
    /// Where its origin lies.
    pub position: [f32; 2],
    /// Its width and height, in the units of `position`. A negative one mirrors it about its
    /// origin.
    pub size: [f32; 2],
    /// The point that it is placed by and turns about, as a fraction of its size.
    pub origin: [f32; 2],
    /// Radians from the x axis towards the y axis: clockwise, where y points down.
    pub rotation: f32,
    /// How far it leans along x for each unit of y from its origin, before it is turned.
    pub shear: f32,
    /// What [`Order`](super::Order) sorts by; greater is further back. It is also the z that the
    /// camera sees, or 0 if it is not finite.
    pub depth: f32,
    /// Red, green, blue and alpha, which multiply the texels. The colour does not include the
    /// alpha, so alpha alone fades a sprite, under [`Premultiplied`](crate::Blend::Premultiplied) too.
    pub tint: [u8; 4],
    /// Whether the picture is mirrored along x, and along y. The rectangle stays where it is.
    pub flip: [bool; 2],
}

impl Sprite {
    /// All of `texture`, a unit for each texel, with its corner at 0.
    #[inline]
    pub fn new(texture: Texture) -> Self {
        let [width, height] = texture.size();
        Self::region(texture, [0.0, 0.0, width, height])
    }

    /// The [`source`](Self::source) rectangle of `texture`, a unit for each texel, with its corner
    /// at 0.
    #[inline]
    pub fn region(texture: Texture, source: [f32; 4]) -> Self {
        Self {
            texture,
            source,
            position: [0.0; 2],
            size: [source[2], source[3]],
            origin: [0.0; 2],
            rotation: 0.0,
            shear: 0.0,
            depth: 0.0,
            tint: [255; 4],
            flip: [false; 2],
        }
    }

    /// Sets [`position`](Self::position).
    #[inline]
    #[must_use]
    pub fn at(self, position: [f32; 2]) -> Self {
        Self { position, ..self }
    }

    /// Sets [`size`](Self::size).
    #[inline]
    #[must_use]
    pub fn sized(self, size: [f32; 2]) -> Self {
        Self { size, ..self }
    }

    /// Sets [`origin`](Self::origin).
    #[inline]
    #[must_use]
    pub fn about(self, origin: [f32; 2]) -> Self {
        Self { origin, ..self }
    }

    /// Sets [`origin`](Self::origin) to the middle.
    #[inline]
    #[must_use]
    pub fn centered(self) -> Self {
        self.about([0.5; 2])
    }

    /// Sets [`rotation`](Self::rotation).
    #[inline]
    #[must_use]
    pub fn rotated(self, rotation: f32) -> Self {
        Self { rotation, ..self }
    }

    /// Sets [`shear`](Self::shear).
    #[inline]
    #[must_use]
    pub fn sheared(self, shear: f32) -> Self {
        Self { shear, ..self }
    }

    /// Moves every point (x, y) of the sprite, as it lies now, to (ax + cy + e, bx + dy + f). That
    /// is the order of SVG's `matrix` and of glam's `Affine2::to_cols_array`.
    ///
    /// The result is in `position`, `size`, `rotation` and `shear`, so set those first.
    #[inline]
    #[must_use]
    pub fn transformed(self, [a, b, c, d, e, f]: [f32; 6]) -> Self {
        let linear = |[x, y]: [f32; 2]| [a * x + c * y, b * x + d * y];
        let ([x, y], [across, down]) = (linear(self.position), self.axes().map(linear));
        // A mirror goes into the size and not into half a turn, so a plain scale stays exact.
        let stretch = across[0].hypot(across[1]).copysign(across[0]);
        let [cos, sin] = if stretch == 0.0 { [1.0, 0.0] } else { across.map(|n| n / stretch) };
        let (lean, rise) = (cos * down[0] + sin * down[1], cos * down[1] - sin * down[0]);
        Self {
            position: [x + e, y + f],
            size: [self.size[0] * stretch, self.size[1] * rise],
            rotation: sin.atan2(cos),
            shear: if rise == 0.0 { 0.0 } else { lean / rise },
            ..self
        }
    }

    /// Where a unit of its width points, and a unit of its height.
    #[inline(always)]
    pub(super) fn axes(&self) -> [[f32; 2]; 2] {
        if self.rotation == 0.0 {
            return [[1.0, 0.0], [self.shear, 1.0]];
        }
        let (sin, cos) = self.rotation.sin_cos();
        [[cos, sin], [self.shear * cos - sin, self.shear * sin + cos]]
    }

    /// Sets [`depth`](Self::depth).
    #[inline]
    #[must_use]
    pub fn at_depth(self, depth: f32) -> Self {
        Self { depth, ..self }
    }

    /// Sets [`tint`](Self::tint).
    #[inline]
    #[must_use]
    pub fn tinted(self, tint: [u8; 4]) -> Self {
        Self { tint, ..self }
    }

    /// Sets [`flip`](Self::flip).
    #[inline]
    #[must_use]
    pub fn flipped(self, flip: [bool; 2]) -> Self {
        Self { flip, ..self }
    }
}
