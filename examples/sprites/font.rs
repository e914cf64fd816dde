//! Text as sprites: an atlas of glyphs, and a line laid out from it.

use ab_glyph::{Font as _, FontRef, PxScaleFont, ScaleFont};
use glow_stream::glow;
use glow_stream::sprite::{Sprite, Texture};
use support::Result;

/// The atlas is a grid of these, one for each ASCII code. The first is solid.
const CELL: u32 = 32;
const COLUMNS: u32 = 16;
/// Where a glyph's origin lies in its cell.
const ORIGIN: [f32; 2] = [6.0, 22.0];

pub struct Font {
    face: PxScaleFont<FontRef<'static>>,
    atlas: Texture,
    /// By ASCII code: the inked rectangle of the atlas, and its corner from the glyph's origin.
    glyphs: Vec<Option<([f32; 4], [f32; 2])>>,
}

impl Font {
    pub fn new(gl: &glow::Context) -> Result<Self> {
        let face = FontRef::try_from_slice(epaint_default_fonts::UBUNTU_LIGHT)?.into_scaled(17.0);
        let size = [COLUMNS * CELL, 128 / COLUMNS * CELL];
        let mut coverage = vec![0.0; (size[0] * size[1]) as usize];
        let mut rasterize = |code: u8| {
            let outline = face.outline_glyph(face.scaled_glyph(code.into()));
            let outline = outline.filter(|_| code.is_ascii_graphic())?;
            let (bounds, code) = (outline.px_bounds(), u32::from(code));
            let left = (code % COLUMNS * CELL) as f32 + ORIGIN[0] + bounds.min.x;
            let top = (code / COLUMNS * CELL) as f32 + ORIGIN[1] + bounds.min.y;
            outline.draw(|x, y, ink| {
                coverage[((top as u32 + y) * size[0] + left as u32 + x) as usize] = ink
            });
            Some(([left, top, bounds.width(), bounds.height()], [bounds.min.x, bounds.min.y]))
        };
        let glyphs = (0..128).map(&mut rasterize).collect();
        let atlas = support::texture::paint(gl, size, |x, y| {
            let ink: f32 = if x.max(y) < CELL { 1.0 } else { coverage[(y * size[0] + x) as usize] };
            [255, 255, 255, (255.0 * ink.powf(0.7)) as u8]
        });
        Ok(Self { face, atlas, glyphs })
    }

    /// A dark backing for text.
    pub fn panel(&self, position: [f32; 2], size: [f32; 2]) -> Sprite {
        Sprite::region(self.atlas, [8.0; 4]).at(position).sized(size).tinted([6, 14, 30, 232])
    }

    /// The sprites of `text`, whose baseline starts at `[x, y]`.
    pub fn line(
        &self,
        text: &str,
        [mut x, y]: [f32; 2],
        tint: [u8; 4],
    ) -> impl Iterator<Item = Sprite> {
        text.chars().filter_map(move |letter| {
            let pen = x.round();
            x += self.face.h_advance(self.face.glyph_id(letter));
            let (source, [dx, dy]) = (*self.glyphs.get(letter as usize)?)?;
            Some(Sprite::region(self.atlas, source).at([pen + dx, y + dy]).tinted(tint))
        })
    }
}
