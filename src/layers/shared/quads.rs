//! Buffers that are filled once.

use crate::gl::{Buffer, Current, Kind};
use crate::{Error, glow};

/// The two triangles that GL makes of a strip of four vertices.
pub(crate) const QUAD: [u32; 6] = [0, 1, 2, 2, 1, 3];

/// The indices of `quads`, each of four vertices that are joined as in `pattern`.
pub(crate) fn quad_indices<I>(
    quads: usize,
    pattern: [u32; 6],
    cast: impl Fn(u32) -> I,
) -> impl ExactSizeIterator<Item = [I; 6]> {
    (0..quads as u32).map(move |quad| pattern.map(|corner| cast(4 * quad + corner)))
}

/// Makes a buffer that holds `bytes`, and leaves it bound to `target`.
pub(crate) fn static_buffer(gl: Current<'_>, target: u32, bytes: &[u8]) -> Result<Buffer, Error> {
    Buffer::new(gl, target, bytes.len() as u64, Some(bytes), Kind::Mutable(glow::STATIC_DRAW))
}
