//! Whether copies between buffers can be trusted. Drivers have rounded their offsets, and PowerVR
//! has let a copy change what an earlier draw reads.

use super::known::Driver;
use super::ladder::Ladder;
use super::self_test::{COLORED, CORNERS, Outcome, Row, SelfTest, color};
use crate::Target;
use crate::glow::{self, COPY_READ_BUFFER, COPY_WRITE_BUFFER, HasContext};
use crate::named::named;

/// How bytes get from one buffer to another. There is no second way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Copying {
    Gpu,
}

named!(pub(crate) Copying, "way of copying": Gpu "gpu");

pub(crate) struct Copies;

impl Copies {
    pub(crate) const LADDER: &'static dyn Ladder<Copying> = &Self;
}

/// The bytes of a cell's three colours, and of each buffer.
const TINTS: usize = 12;
const BYTES: usize = 300 << 10;
/// For each cell: where its colours lie in the source, and in the destination; and how many bytes
/// before and after them are copied too. So offsets and sizes are odd, and pass 16 bits.
const COPIES: [[usize; 4]; 6] = [
    [0, 0, 0, 0],
    [17, 32, 0, 0],
    [48, 64, 3, 0],
    [83, 96, 1, 1],
    [140_002, 70_004, 69_001, 0],
    [290_001, 280_000, 131_072, 2],
];

impl Ladder<Copying> for Copies {
    fn name(&self) -> &'static str {
        "copies"
    }

    fn variable(&self) -> &'static str {
        "GLOW_STREAM_COPIES"
    }

    fn missing(&self, driver: &Driver, _: Copying) -> Option<String> {
        let caps = driver.caps();
        caps.needs("a copy between buffers", caps.copy_buffer, "GL 3.1 or ES 3.0")
    }

    fn trial(&self, test: &mut SelfTest<'_>, _: Copying) -> Outcome {
        let (gl, row) = (test.gl, Row::new(test, Target::Vertex, COLORED)?);
        // The last cell is drawn before a copy overwrites its colours.
        let (last, overwritten) = (COPIES.len(), 128);
        let (mut source, mut destination) = (vec![0; BYTES], vec![0; BYTES]);
        for (cell, [from, ..]) in COPIES.into_iter().enumerate() {
            source[from..][..TINTS].copy_from_slice([color(cell); 3].as_flattened());
        }
        destination[overwritten..][..TINTS].copy_from_slice([color(last); 3].as_flattened());
        let destination = test.set_up(|test| {
            test.buffer(glow::ARRAY_BUFFER, &CORNERS)?;
            // SAFETY: the context is current, and the buffer holds three corners.
            unsafe {
                (0..2).for_each(|location| gl.enable_vertex_attrib_array(location));
                gl.vertex_attrib_pointer_f32(0, 2, glow::FLOAT, false, 0, 0);
            }
            test.buffer(COPY_READ_BUFFER, &source)?;
            Ok(test.buffer(glow::ARRAY_BUFFER, &destination)?)
        })?;
        destination.bind(gl, COPY_WRITE_BUFFER);
        // SAFETY: the context is current and copies buffers, which hold every range that is used.
        unsafe {
            let copy = |[from, to, len]: [usize; 3]| {
                let [from, to, len] = [from, to, len].map(|bytes| bytes as i32);
                gl.copy_buffer_sub_data(COPY_READ_BUFFER, COPY_WRITE_BUFFER, from, to, len);
            };
            let paint = |cell: usize, at: usize| {
                row.place(cell);
                gl.vertex_attrib_pointer_f32(1, 4, glow::UNSIGNED_BYTE, true, 0, at as i32);
                gl.draw_arrays(glow::TRIANGLES, 0, 3);
            };
            paint(last, overwritten);
            copy([0, overwritten, TINTS]);
            for (cell, [from, to, before, after]) in COPIES.into_iter().enumerate() {
                copy([from - before, to - before, before + TINTS + after]);
                paint(cell, to);
            }
        }
        row.check(test, last + 1, |cell| match COPIES.get(cell) {
            Some([from, to, ..]) => format!("the copy from byte {from} to {to}"),
            None => "a draw that came before a copy".to_owned(),
        })
    }
}
