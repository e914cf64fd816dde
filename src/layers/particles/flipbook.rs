//! Showing a part of a texture, or frames of it in turn.

/// The part of an effect's texture that its sprites show: one region of an atlas, or a grid of
/// frames. A filter never reaches beyond a frame, but for mipmaps, so they need no padding.
///
/// A sprite's height follows from its width and a frame's proportions.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(default = "missing", deny_unknown_fields))]
#[non_exhaustive]
pub struct Flipbook {
    /// The whole texture's width and height, in texels.
    pub texture_size: [u32; 2],
    /// The first column and row, the width and the height of the part that holds the frames, in
    /// texels. The default, `None`, is the whole texture.
    pub region: Option<[u32; 4]>,
    /// Columns and rows of frames. They play as a page is read, from the picture's top left.
    pub grid: [u32; 2],
    /// How many cells of the grid hold a frame. The default, `None`, is all.
    pub frames: Option<u32>,
    /// Frames a second, in a loop. The default, `None`, plays them once over a particle's life.
    pub rate: Option<f32>,
    /// Whether each particle starts at a frame of its own. With a rate of 0 it keeps that one. The
    /// default is `false`.
    pub random_start: bool,
    /// Whether the texture's first row is the picture's top, as it is in image files. The default
    /// is `false`, as for a plain texture.
    pub top_first: bool,
}

impl Flipbook {
    /// A whole texture of this size, cut into columns and rows of frames.
    pub const fn grid(texture_size: [u32; 2], grid: [u32; 2]) -> Self {
        Self {
            texture_size,
            region: None,
            grid,
            frames: None,
            rate: None,
            random_start: false,
            top_first: false,
        }
    }

    /// One [`region`](field@Self::region) of an atlas of this size.
    pub const fn region(texture_size: [u32; 2], region: [u32; 4]) -> Self {
        Self { region: Some(region), ..Self::grid(texture_size, [1, 1]) }
    }

    pub(super) fn bounds(&self) -> [u32; 4] {
        self.region.unwrap_or([0, 0, self.texture_size[0], self.texture_size[1]])
    }

    /// The last settings of `shaders/particles/sprite.vert`.
    pub(super) fn settings(&self) -> [[f32; 4]; 3] {
        let [x, y, width, height] = self.bounds().map(|texels| texels as f32);
        let [[across, up], [columns, rows]] =
            [self.texture_size, self.grid].map(|pair| pair.map(|number| number as f32));
        let reach = [0.5 * width / columns, 0.5 * height / rows];
        let (top, rise) = if self.top_first { (y, -reach[1]) } else { (y + height, reach[1]) };
        let frames = self.frames.map_or(columns * rows, |frames| frames as f32);
        let [for_life, a_second] = self.rate.map_or([frames, 0.0], |rate| [0.0, rate]);
        [
            [(x + reach[0]) / across, (top - rise) / up, reach[0] / across, rise / up],
            [(reach[0] - 0.5) / across, (reach[1] - 0.5) / up, columns, frames],
            [for_life, a_second, frames * f32::from(self.random_start), reach[1] / reach[0]],
        ]
    }
}

/// Where serde takes a missing field from. No size could be right, so this has one that `add_effect`
/// refuses by name.
#[cfg(feature = "serde")]
fn missing() -> Flipbook {
    Flipbook::grid([0, 0], [1, 1])
}
