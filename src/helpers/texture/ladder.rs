//! The ladder of routes, and its trial: known pixels, uploaded by the real calls and read back.

use super::region::{Layout, Region};
use super::route::Route;
use super::unpack::{Source, Unpack};
use crate::Target;
use crate::driver::self_test::{Scale, Swatch, is_like, pattern, take_errors, usual};
use crate::driver::{Driver, Failure, Ladder, Outcome, SelfTest};
use crate::gl::{Caps, Pixel};
use crate::glow::{self, PixelPackData};
use crate::named::lasting;

/// The routes for one kind of upload. Each kind has its own verdicts.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Routes {
    pixel: Pixel,
    target: u32,
    /// Level 1 stands for all above 0.
    level: i32,
    scale: Scale,
}

impl Ladder<Route> for Routes {
    fn name(&self) -> &'static str {
        let Self { pixel, target, level, scale } = *self;
        let large = if scale == Scale::Large { "large " } else { "" };
        let name = || format!("{large}upload of {pixel} to level {level} of target {target:#06x}");
        if *self == Self::USUAL { "textures" } else { lasting(name()) }
    }

    fn variable(&self) -> &'static str {
        "GLOW_STREAM_TEXTURES"
    }

    fn missing(&self, driver: &Driver, route: Route) -> Option<String> {
        driver.caps().lacks(Target::PixelUnpack).filter(|_| route != Route::Client)
    }

    fn rule(&self, driver: &Driver, route: Route) -> Option<&'static str> {
        let quirks = driver.quirks();
        if quirks.reorders_uploads {
            (route != Route::PixelBuffer).then_some("this zink reorders uploads from client memory")
        } else {
            (route != Route::Client && quirks.faulty_pixel_buffers)
                .then_some("uploads from pixel buffers can be wrong, crash or stall on this driver")
        }
    }

    fn trial(&self, test: &mut SelfTest<'_>, route: Route) -> Outcome {
        if route != Route::Mixed {
            return self.upload(test, route == Route::PixelBuffer);
        }
        let ways = [Route::Client, Route::PixelBuffer];
        match ways.into_iter().find(|&way| !Self::LADDER.works(test, way)) {
            Some(way) => Err(Failure::Wrong(format!("it uses {way}, which fails"))),
            None => Ok("it uses both of the others, and neither fails".to_owned()),
        }
    }
}

impl Routes {
    const USUAL: Self =
        Self { pixel: Pixel::RGBA8, target: glow::TEXTURE_2D, level: 0, scale: Scale::Small };
    pub(crate) const LADDER: &'static dyn Ladder<Route> = &Self::USUAL;

    /// `None` for compressed blocks, which no framebuffer can show. ES 2's shows only level 0.
    pub(super) fn of(caps: &Caps, region: &Region, layout: &Layout) -> Option<Self> {
        let (level, scale) =
            (region.level.min(caps.sized_formats.into()), Scale::of(layout.packed));
        Some(Self { pixel: layout.unit.pixel?, target: region.target, level, scale })
    }

    /// Uploads a large box and then a small one over it. In a buffer the small one has padded rows,
    /// and lies far from the start.
    fn upload(&self, test: &mut SelfTest<'_>, is_buffered: bool) -> Outcome {
        let (Self { pixel, target, level, scale }, gl) = (*self, test.gl);
        let (caps, unpack) = (test.driver.caps(), Unpack::new(test.driver, true));
        if !pixel.is_color() && caps.embedded {
            return Err(Failure::Obstacle("ES need not read depth back".to_owned()));
        }
        let seen = if pixel.is_color() { usual(pixel) } else { pixel };
        let count = scale as usize / pixel.size.max(seen.size);
        let swatch = Swatch::new(test, (pixel, pixel), (target, level), count)?;
        let [sent, shown] = [pixel, seen].map(|kind| pattern(pixel, kind, swatch.count() + 2));
        let mut wanted = shown[..swatch.count() * seen.size].to_vec();
        let Pixel { format, data_type, size, .. } = pixel;
        let whole = Region::new(swatch.texture, [swatch.side << level; 2], format, data_type);
        let whole = whole.target(target).level(level);
        let depth = swatch.layers << if target == glow::TEXTURE_3D { level } else { 0 };

        let (mut bytes, mut uploads) = (vec![0; size], Vec::new());
        for (shift, part @ [[x, y, z], [width, height, layers]]) in (1..).zip(swatch.boxes()) {
            let flat = whole.rect([x, y], [width, height]);
            let region = if depth == 1 { flat } else { flat.depth(depth).layers(z, layers) };
            let layout = region.layout(&gl, caps)?;
            // The least from 256 that GL can step.
            let stride = 256usize.next_multiple_of(if size == 3 { 4 } else { size });
            let stride = (is_buffered && shift == 2).then_some(stride);
            uploads.push((region, layout, bytes.len(), stride));
            for row in swatch.rows(part, size) {
                bytes.extend_from_slice(&sent[shift * size..][row]);
                bytes.resize(bytes.len() + stride.map_or(0, |stride| stride - layout.row), 0);
            }
            for row in swatch.rows(part, seen.size) {
                wanted[row.clone()].copy_from_slice(&shown[shift * seen.size..][row]);
            }
        }
        // A driver that aligns the rows stays within them.
        bytes.resize(bytes.len() + 8 * (swatch.side * swatch.layers) as usize, 0);
        let buffer = |test: &mut SelfTest<'_>| Ok(test.buffer(glow::ARRAY_BUFFER, &bytes)?.name);
        let buffer = is_buffered.then(|| test.set_up(buffer)).transpose()?;
        for (region, layout, at, stride) in uploads {
            let source = match buffer {
                Some(name) => Source::Buffer { name, offset: at as u32, stride },
                None => Source::Client(&bytes[at..][..layout.packed]),
            };
            // SAFETY: the swatch is bound, and the source holds every row.
            unsafe { unpack.transfer(gl, &region, &layout, source) };
        }

        let shows = |wanted: &[u8]| {
            let (mut got, all) = (vec![0; wanted.len()], [[0; 2], [swatch.side; 2]]);
            for (z, layer) in (0..).zip(got.chunks_mut(wanted.len() / swatch.layers as usize)) {
                swatch.attach(Some(z));
                gl.read_rows(caps, all, seen, PixelPackData::Slice(Some(layer)));
            }
            is_like(pixel, seen, &got, wanted)
        };
        if shows(&wanted) {
            return Ok("2 of 2 uploads right".to_owned());
        }
        take_errors(gl);
        swatch.fill(&sent);
        Err(match shows(&shown[..wanted.len()]) {
            true => Failure::Wrong("the texture holds wrong pixels".to_owned()),
            false => Failure::Obstacle("not even a new texture is read back right".to_owned()),
        })
    }
}
