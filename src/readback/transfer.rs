//! The copies themselves, shielded from the caller's settings and bindings.

use super::Route;
use super::region::{Layout, Region};
use super::slot::{self, Slot};
use crate::Error;
use crate::gl::{Buffer, Caps, Current, Quirks, guarded, with_slice};
use crate::glow::{self, HasContext, PixelPackData};
use crate::timeline::{self, Fence, Timeline};
use std::ops::Range;

const PACK_INVERT_MESA: u32 = 0x8758;
const PACK_REVERSE_ROW_ORDER_ANGLE: u32 = 0x93a4;

/// A buffer binding, and the parameter that says what is on it.
#[derive(Clone, Copy)]
pub(super) struct Binding {
    pub(super) target: u32,
    query: u32,
}

/// Slots are made, filled and read through this one.
pub(super) const PACK: Binding =
    Binding { target: glow::PIXEL_PACK_BUFFER, query: glow::PIXEL_PACK_BUFFER_BINDING };

/// Puts the caller's buffer back on a binding when dropped.
pub(super) struct Borrowed<'a> {
    gl: Current<'a>,
    target: u32,
    before: Option<glow::Buffer>,
}

impl Drop for Borrowed<'_> {
    fn drop(&mut self) {
        // SAFETY: the context is current, and this is what was bound before.
        unsafe { self.gl.bind_buffer(self.target, self.before) }
    }
}

/// What a request reads. It has been checked.
#[derive(Clone, Copy)]
pub(super) enum Source {
    Pixels(Layout),
    Buffer { name: glow::Buffer, offset: i32, len: usize },
}

impl Source {
    pub(super) fn len(&self) -> usize {
        match *self {
            Self::Pixels(Layout { len, .. }) | Self::Buffer { len, .. } => len,
        }
    }
}

/// How copies are made on one context.
#[derive(Clone, Copy)]
pub(super) struct Port {
    pub(super) caps: Caps,
    pub(super) quirks: Quirks,
}

impl Port {
    /// Puts `buffer` on `binding`, which the context has, until the result is dropped.
    pub(super) fn borrow<'a>(
        &self,
        gl: Current<'a>,
        Binding { target, query }: Binding,
        buffer: Option<glow::Buffer>,
    ) -> Borrowed<'a> {
        // SAFETY: the context is current, has the binding, and owns the buffer.
        unsafe {
            // On the web glow panics if nothing is bound.
            let before = if cfg!(web) { None } else { gl.get_parameter_buffer(query) };
            gl.bind_buffer(target, buffer);
            Borrowed { gl, target, before }
        }
    }

    /// The binding that the caller's buffers are read through.
    fn source_binding(&self) -> Binding {
        match self.caps.copy_buffer {
            true => {
                Binding { target: glow::COPY_READ_BUFFER, query: glow::COPY_READ_BUFFER_BINDING }
            }
            false => Binding { target: glow::ARRAY_BUFFER, query: glow::ARRAY_BUFFER_BINDING },
        }
    }

    /// What GL says a buffer's size is: 0 once the context is lost.
    pub(super) fn size_of(&self, gl: Current<'_>, buffer: glow::Buffer) -> usize {
        let binding = self.borrow(gl, self.source_binding(), Some(buffer));
        // SAFETY: the context is current, and a buffer is bound there.
        unsafe { gl.get_buffer_parameter_i32(binding.target, glow::BUFFER_SIZE) }.max(0) as usize
    }

    pub(super) fn check_buffer(
        &self,
        gl: Current<'_>,
        name: glow::Buffer,
        Range { start, end }: Range<usize>,
    ) -> Result<Source, Error> {
        let caps = &self.caps;
        if !(caps.get_sub_data || caps.copy_buffer) {
            let reason = format!("reading a buffer needs ES 3.0 or WebGL 2, and this is {caps}");
            return Err(Error::unsupported(reason));
        }
        let size = self.size_of(gl, name);
        if start > end || end > size {
            let reason = format!("bytes {start}..{end} are not a range of a buffer of {size}");
            return Err(Error::invalid(reason));
        }
        Ok(Source::Buffer { name, offset: start as i32, len: end - start })
    }

    /// Copies `source` into `slot`, which is large enough. A buffer has it once the fence signals.
    pub(super) fn start(
        &self,
        gl: Current<'_>,
        source: Source,
        slot: &mut Slot,
    ) -> Result<Option<Fence>, Error> {
        let Slot::Gpu { buffer, .. } = *slot else {
            return self.read_now(gl, source, slot.cpu_mut(source.len())).map(|()| None);
        };
        self.enqueue(gl, source, buffer, slot)?;
        let fence = Timeline::new(&self.caps, self.quirks).fence(gl)?;
        timeline::flush(gl);
        Ok(Some(fence))
    }

    /// `buffer` is the slot's.
    fn enqueue(
        &self,
        gl: Current<'_>,
        source: Source,
        buffer: Buffer,
        slot: &mut Slot,
    ) -> Result<(), Error> {
        let _binding = self.borrow(gl, PACK, Some(buffer.name));
        slot.close(gl)?;
        match source {
            Source::Pixels(layout) => self.read_pixels(gl, &layout, None),
            Source::Buffer { name, offset, len } => {
                let from = self.borrow(gl, self.source_binding(), Some(name));
                self.after_shaders(gl)?;
                // SAFETY: the context is current and copies buffers, and both hold the range.
                guarded(|| unsafe {
                    gl.copy_buffer_sub_data(from.target, PACK.target, offset, 0, len as i32);
                })?;
            }
        }
        Ok(())
    }

    fn read_now(&self, gl: Current<'_>, source: Source, into: &mut [u8]) -> Result<(), Error> {
        match source {
            _ if into.is_empty() => Ok(()),
            Source::Pixels(layout) => {
                let _binding = self.caps.pixel_bindings.then(|| self.borrow(gl, PACK, None));
                self.read_pixels(gl, &layout, Some(into));
                Ok(())
            }
            Source::Buffer { name, offset, .. } if self.caps.get_sub_data => {
                self.after_shaders(gl)?;
                self.get_sub_data(gl, name, offset, into)
            }
            // ES can only map, and the caller's buffer may not allow that.
            Source::Buffer { len, .. } => {
                let mut copy = Slot::new(gl, self, Route::MapRange, slot::size_for(len))?;
                let Slot::Gpu { buffer, .. } = copy else { unreachable!("it is to be mapped") };
                let opened =
                    self.enqueue(gl, source, buffer, &mut copy).and_then(|()| copy.open(gl, self));
                // SAFETY: a map for reading waits for the GPU, and the borrow ends here.
                if let Some(bytes) = unsafe { copy.view(len) } {
                    into.copy_from_slice(bytes);
                }
                copy.delete(gl);
                opened
            }
        }
    }

    /// The context has the function, and `buffer` has the bytes.
    pub(super) fn get_sub_data(
        &self,
        gl: Current<'_>,
        buffer: glow::Buffer,
        offset: i32,
        into: &mut [u8],
    ) -> Result<(), Error> {
        let from = self.borrow(gl, self.source_binding(), Some(buffer));
        // SAFETY: the context is current, and GL writes no more than `into` holds.
        guarded(|| with_slice(|| unsafe { gl.get_buffer_sub_data(from.target, offset, into) }))
    }

    /// Makes what shaders have stored in buffers visible to a copy.
    fn after_shaders(&self, gl: Current<'_>) -> Result<(), Error> {
        // SAFETY: the context is current, and has barriers if one is made.
        let barrier = || unsafe { gl.memory_barrier(glow::BUFFER_UPDATE_BARRIER_BIT) };
        if self.caps.barriers { guarded(barrier) } else { Ok(()) }
    }

    /// Reads into `client`, with no pack buffer bound, or else into the one that is.
    fn read_pixels(&self, gl: Current<'_>, layout: &Layout, mut client: Option<&mut [u8]>) {
        assert!(client.as_ref().is_none_or(|bytes| bytes.len() == layout.len));
        let Region { origin: [x, y], size: [width, height], format, data_type, .. } = layout.region;
        let caps = &self.caps;
        // GL's default alignment where it is true, which saves two calls.
        let alignment = if layout.row.is_multiple_of(4) { 4 } else { 1 };
        let settings = [
            (glow::PACK_ALIGNMENT, alignment, true),
            (glow::PACK_ROW_LENGTH, 0, caps.pack_rows),
            (glow::PACK_SKIP_ROWS, 0, caps.pack_rows),
            (glow::PACK_SKIP_PIXELS, 0, caps.pack_rows),
            (glow::PACK_SWAP_BYTES, 0, !caps.embedded),
            (PACK_INVERT_MESA, 0, caps.pack_invert),
            (PACK_REVERSE_ROW_ORDER_ANGLE, 0, caps.pack_reverse && !caps.pack_invert),
        ];
        // SAFETY: the context is current and has each setting that is touched. With them set, GL
        // writes exactly `layout.len` bytes, to memory that is aligned for any data type.
        unsafe {
            let changed = settings.map(|(setting, wanted, is_present)| {
                let before = is_present.then(|| gl.get_parameter_i32(setting));
                let before = before.filter(|&before| before != wanted)?;
                gl.pixel_store_i32(setting, wanted);
                Some((setting, before))
            });
            let read = |into: PixelPackData<'_>| {
                gl.read_pixels(x, y, width, height, format, data_type, into);
            };
            match &mut client {
                Some(bytes) => with_slice(|| read(PixelPackData::Slice(Some(bytes)))),
                None => read(PixelPackData::BufferOffset(0)),
            }
            for (setting, before) in changed.into_iter().flatten() {
                gl.pixel_store_i32(setting, before);
            }
        }
    }
}
