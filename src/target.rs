//! What a stream's data is used as.

use crate::glow;
use std::fmt;

/// What a stream's data is used as.
///
/// It fixes the alignment of slices, and the self-test verdict that applies: drivers break one
/// target at a time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Target {
    /// Vertex and instance attributes: `ARRAY_BUFFER`.
    Vertex,
    /// Indices: `ELEMENT_ARRAY_BUFFER`.
    Index,
    /// Uniform blocks: `UNIFORM_BUFFER`. Needs GL 3.1, ES 3.0 or WebGL 2.
    Uniform,
    /// Shader storage blocks: `SHADER_STORAGE_BUFFER`. Needs GL 4.3 or ES 3.1.
    Storage,
    /// Indirect draw commands: `DRAW_INDIRECT_BUFFER`. Needs GL 4.0 or ES 3.1.
    Indirect,
    /// Pixels on their way to a texture: `PIXEL_UNPACK_BUFFER`. Needs GL 2.1, ES 3.0 or WebGL 2.
    PixelUnpack,
}

impl Target {
    /// Every target.
    pub const ALL: &'static [Self] = &[
        Self::Vertex,
        Self::Index,
        Self::Uniform,
        Self::Storage,
        Self::Indirect,
        Self::PixelUnpack,
    ];

    /// The name in logs and reports, such as `pixel-unpack`.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Vertex => "vertex",
            Self::Index => "index",
            Self::Uniform => "uniform",
            Self::Storage => "storage",
            Self::Indirect => "indirect",
            Self::PixelUnpack => "pixel-unpack",
        }
    }

    /// The GL binding point, such as [`glow::ARRAY_BUFFER`].
    pub const fn binding(self) -> u32 {
        match self {
            Self::Vertex => glow::ARRAY_BUFFER,
            Self::Index => glow::ELEMENT_ARRAY_BUFFER,
            Self::Uniform => glow::UNIFORM_BUFFER,
            Self::Storage => glow::SHADER_STORAGE_BUFFER,
            Self::Indirect => glow::DRAW_INDIRECT_BUFFER,
            Self::PixelUnpack => glow::PIXEL_UNPACK_BUFFER,
        }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
