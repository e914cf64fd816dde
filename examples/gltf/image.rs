//! Decoding PNG and JPEG, and making mip levels.

use std::io::Cursor;
use support::Result;
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::{colorspace::ColorSpace, options::DecoderOptions};

/// The longest side.
const MOST: usize = 4096;

pub struct Image {
    pub size: [usize; 2],
    pub pixels: Vec<[u8; 4]>,
}

impl Image {
    pub fn paint(
        size @ [width, height]: [usize; 2],
        color: impl Fn(usize, usize) -> [u8; 4],
    ) -> Self {
        Self { size, pixels: (0..width * height).map(|at| color(at % width, at / width)).collect() }
    }

    pub fn decode(bytes: &[u8]) -> Result<Self> {
        let (size, samples) = match bytes {
            [0x89, b'P', b'N', b'G', ..] => png(bytes)?,
            [0xff, 0xd8, ..] => jpeg(bytes)?,
            _ => return Err("it is neither PNG nor JPEG".into()),
        };
        let channels = samples.len().checked_div(size[0] * size[1]).filter(|&count| count != 0);
        let pixels = samples.chunks_exact(channels.ok_or("it is empty")?).map(|it| match *it {
            [r, g, b, a] => [r, g, b, a],
            [r, g, b] => [r, g, b, 255],
            [grey, a] => [grey, grey, grey, a],
            _ => [it[0], it[0], it[0], 255],
        });
        Ok(Self { size, pixels: pixels.collect() })
    }

    /// The next mip level, if there is one. Colours are averaged as they are stored.
    pub fn halved(&self) -> Option<Self> {
        let [width, height] = self.size;
        let at = |x: usize, y: usize| self.pixels[y.min(height - 1) * width + x.min(width - 1)];
        let mean = |x, y| {
            let (x, y) = (2 * x, 2 * y);
            let [a, b, c, d] = [at(x, y), at(x + 1, y), at(x, y + 1), at(x + 1, y + 1)];
            std::array::from_fn(|n| {
                ((a[n] as u16 + b[n] as u16 + c[n] as u16 + d[n] as u16 + 2) / 4) as u8
            })
        };
        (self.size != [1, 1]).then(|| Self::paint(self.size.map(|side| (side / 2).max(1)), mean))
    }
}

fn png(bytes: &[u8]) -> Result<([usize; 2], Vec<u8>)> {
    let mut decoder = png::Decoder::new(Cursor::new(bytes));
    decoder.set_transformations(png::Transformations::normalize_to_color8());
    let mut reader = decoder.read_info()?;
    let size = [reader.info().width as usize, reader.info().height as usize];
    let len = reader.output_buffer_size().filter(|_| size[0].max(size[1]) <= MOST);
    let mut samples = vec![0; len.ok_or_else(|| format!("a side has more than {MOST} pixels"))?];
    reader.next_frame(&mut samples)?;
    Ok((size, samples))
}

fn jpeg(bytes: &[u8]) -> Result<([usize; 2], Vec<u8>)> {
    let options = DecoderOptions::default().set_max_width(MOST).set_max_height(MOST);
    let options = options.set_strict_mode(true).jpeg_set_out_colorspace(ColorSpace::RGB);
    let mut decoder = JpegDecoder::new_with_options(Cursor::new(bytes), options);
    let samples = decoder.decode()?;
    Ok((decoder.output_dimensions().unwrap_or_default().into(), samples))
}
