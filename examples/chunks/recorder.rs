//! Writes every frame to a file, each when the GPU has got round to it.

use glow_stream::glow;
use glow_stream::readback::{Readback, Region, Ticket};
use std::collections::VecDeque;
use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::time::Duration;
use support::Result;

/// Its context stays current for as long as it is used.
pub struct Recorder<'a> {
    gl: &'a glow::Context,
    file: File,
    readback: Readback,
    /// The frames on their way, oldest first, and their sizes.
    pending: VecDeque<(Ticket, [i32; 2])>,
}

impl<'a> Recorder<'a> {
    pub fn new(gl: &'a glow::Context, path: &Path) -> Result<Self> {
        let file = File::create(path).map_err(|error| format!("{}: {error}", path.display()))?;
        // SAFETY: the context is current, here and in the read-back's later calls.
        Ok(Self { gl, file, readback: unsafe { Readback::new(gl) }?, pending: VecDeque::new() })
    }

    /// Asks for the bound framebuffer, and writes the earlier frames that have arrived.
    pub fn capture(&mut self, size: [i32; 2]) -> Result {
        let region = Region::new(size, glow::RGBA, glow::UNSIGNED_BYTE).flip_rows();
        self.pending.push_back((self.readback.request_pixels(self.gl, region)?, size));
        while let Some(&(ticket, size)) = self.pending.front()
            && let Some(pixels) = self.readback.poll(self.gl, ticket)?
        {
            write(&mut self.file, size, pixels)?;
            self.pending.pop_front();
        }
        Ok(())
    }

    /// Waits for the last frames.
    pub fn finish(mut self) -> Result {
        for (ticket, size) in self.pending {
            write(
                &mut self.file,
                size,
                self.readback.wait(self.gl, ticket, Duration::from_secs(60))?,
            )?;
        }
        self.readback.destroy(self.gl);
        Ok(())
    }
}

/// Appends a Netpbm picture, which needs no encoding.
fn write(file: &mut File, [width, height]: [i32; 2], pixels: &[u8]) -> Result {
    let header = format!(
        "P7\nWIDTH {width}\nHEIGHT {height}\nDEPTH 4\nMAXVAL 255\nTUPLTYPE RGB_ALPHA\nENDHDR\n"
    );
    let written = file.write_all(header.as_bytes()).and_then(|()| file.write_all(pixels));
    Ok(written.map_err(|error| format!("cannot record a frame: {error}"))?)
}
