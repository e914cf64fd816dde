//! How vertices make primitives.

use crate::glow;

/// How a list of vertices or indices makes primitives, as in GL.
///
/// Strips, loops and fans are drawn as lists, so they share a draw with each other and with lists
/// of the same kind: points, lines or triangles.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Topology {
    /// Each vertex is a point.
    Points,
    /// Each two vertices are a line.
    Lines,
    /// Each vertex after the first ends a line from the one before.
    LineStrip,
    /// A line strip, and a line from its last vertex to its first.
    LineLoop,
    /// Each three vertices are a triangle.
    Triangles,
    /// Each vertex after the second makes a triangle with the two before. A strip of four is the
    /// fastest way to give a quad: a draw made only of those uploads no indices.
    TriangleStrip,
    /// Each vertex after the second makes a triangle with the first and the one before.
    TriangleFan,
}

impl Topology {
    /// The mode that GL's draw calls take, such as [`glow::TRIANGLES`].
    pub const fn to_gl(self) -> u32 {
        match self {
            Self::Points => glow::POINTS,
            Self::Lines => glow::LINES,
            Self::LineStrip => glow::LINE_STRIP,
            Self::LineLoop => glow::LINE_LOOP,
            Self::Triangles => glow::TRIANGLES,
            Self::TriangleStrip => glow::TRIANGLE_STRIP,
            Self::TriangleFan => glow::TRIANGLE_FAN,
        }
    }

    /// The list of the same kind of primitive.
    #[inline(always)]
    pub(super) fn list(self) -> Self {
        match self {
            Self::Points => Self::Points,
            Self::Lines | Self::LineStrip | Self::LineLoop => Self::Lines,
            Self::Triangles | Self::TriangleStrip | Self::TriangleFan => Self::Triangles,
        }
    }

    #[inline(always)]
    pub(super) fn is_list(self) -> bool {
        self == self.list()
    }

    /// The corners of one primitive.
    #[inline(always)]
    pub(super) fn corners(self) -> usize {
        match self.list() {
            Self::Points => 1,
            Self::Lines => 2,
            _ => 3,
        }
    }

    /// Whether `count` elements, which is not 0, leave none over.
    #[inline(always)]
    pub(super) fn is_whole(self, count: usize) -> bool {
        if self.is_list() { count.is_multiple_of(self.corners()) } else { count >= self.corners() }
    }

    /// The primitives that a [whole](Self::is_whole) number of elements make.
    #[inline(always)]
    pub(super) fn primitives(self, count: usize) -> usize {
        match self {
            Self::Points | Self::Lines | Self::Triangles => count / self.corners(),
            Self::LineLoop => count,
            Self::LineStrip | Self::TriangleStrip | Self::TriangleFan => count + 1 - self.corners(),
        }
    }

    /// Which of `count` elements are the corners of primitive `n`. They wind as GL winds them, and
    /// the provoking vertex is last, or first if `first_provokes`.
    #[inline(always)]
    pub(super) fn primitive(self, n: usize, count: usize, first_provokes: bool) -> [usize; 3] {
        let odd = n % 2;
        match self {
            Self::Points => [n, 0, 0],
            Self::Lines => [2 * n, 2 * n + 1, 0],
            Self::LineStrip => [n, n + 1, 0],
            Self::LineLoop => [n, if n + 1 == count { 0 } else { n + 1 }, 0],
            Self::Triangles => [3 * n, 3 * n + 1, 3 * n + 2],
            Self::TriangleStrip if first_provokes => [n, n + 1 + odd, n + 2 - odd],
            Self::TriangleStrip => [n + odd, n + 1 - odd, n + 2],
            Self::TriangleFan if first_provokes => [n + 1, n + 2, 0],
            Self::TriangleFan => [0, n + 1, n + 2],
        }
    }
}
