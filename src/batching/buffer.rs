//! Buffers that are filled once.

use crate::Error;
use crate::current::{Current, with_slice};
use crate::glow::{self, HasContext};
use crate::strategy::confirm_size;

/// The two triangles that GL makes of a strip of four vertices.
pub(crate) const QUAD: [u32; 6] = [0, 1, 2, 2, 1, 3];

/// The indices of `quads`, each of four vertices that are joined as in `pattern`.
pub(crate) fn quad_indices<I>(quads: usize, pattern: [u32; 6], cast: impl Fn(u32) -> I) -> Vec<I> {
    let quad = |quad: u32| pattern.map(|corner| cast(4 * quad + corner));
    (0..quads as u32).map(quad).collect::<Vec<_>>().into_flattened()
}

/// Makes a buffer that holds `bytes`, and leaves it bound to `target`.
///
/// # Safety
///
/// `gl` is current. For an index buffer, a vertex array of ours is bound.
pub(crate) unsafe fn static_buffer(
    gl: &glow::Context,
    target: u32,
    bytes: &[u8],
) -> Result<glow::Buffer, Error> {
    let size = bytes.len() as u64;
    i32::try_from(size).map_err(|_| Error::OutOfMemory { requested: size })?;
    // SAFETY: the context is current, and GL copies the bytes before it returns.
    unsafe {
        let buffer = gl.create_buffer().map_err(Error::driver)?;
        gl.bind_buffer(target, Some(buffer));
        with_slice(|| gl.buffer_data_u8_slice(target, bytes, glow::STATIC_DRAW));
        confirm_size(Current::new(gl), target, size).inspect_err(|_| gl.delete_buffer(buffer))?;
        Ok(buffer)
    }
}
