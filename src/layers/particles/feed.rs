//! How particles reach the vertex shader.

use crate::driver::{Driver, Offset};
use crate::gl::Current;
use crate::{Attribute, Error, VertexArray, glow};

/// The most instances in one draw. PowerVR Rogue has crashed on a little over 16,384.
/// `shaders/particles/plan.comp` has the same.
pub(super) const MOST_INSTANCES: u32 = 8192;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Feed {
    /// It looks them up in a storage block. Instances as small as a quad leave most GPUs half idle.
    Pulled,
    /// Each is an instance of a strip of four vertices.
    Instances,
    /// Each is repeated in six vertices, before GL 3.3 and ES 3.0.
    Vertices,
}

impl Feed {
    /// The location, size, type and offset of each attribute: the particle, then any corner, then any
    /// style. Integers are normalized.
    pub(super) fn attributes(self, is_wide: bool) -> impl Iterator<Item = (u32, i32, u32, u64)> {
        let (fed, corners) = (self != Self::Pulled, self == Self::Vertices);
        let style = if corners { 40 } else { 32 };
        let all = [
            // Nothing reads it, but a compatibility context may draw nothing without array 0.
            (!fed, (0, 4, glow::UNSIGNED_BYTE, 0)),
            (fed, (0, 4, glow::FLOAT, 0)),
            (fed, (1, 4, glow::FLOAT, 16)),
            (corners, (2, 2, glow::FLOAT, 32)),
            (fed && is_wide, (3, 4, glow::UNSIGNED_BYTE, style)),
            (fed && is_wide, (4, 1, glow::FLOAT, style + 4)),
        ];
        all.into_iter().filter_map(|(present, attribute)| present.then_some(attribute))
    }
}

/// The vertex arrays of one feed, for plain pools and for wide ones.
pub(super) struct Layouts([VertexArray; 2]);

impl Layouts {
    pub(super) fn new(gl: Current<'_>, driver: &Driver, feed: Feed) -> Result<Self, Error> {
        let attribute = |(location, size, kind, offset)| {
            let plain = Attribute::new(location, size, kind, offset as usize);
            let scaled = if kind == glow::FLOAT { plain } else { plain.normalized() };
            if feed == Feed::Instances { scaled.per_instance() } else { scaled }
        };
        let layout = |is_wide| {
            let attributes: Vec<_> = feed.attributes(is_wide).map(attribute).collect();
            // An effect takes few draws, so each can start at vertex 0, which no driver gets wrong.
            let layout = VertexArray::on(gl, driver, Offset::Pointers, &attributes);
            layout.map(|new| new.own_attributes(false))
        };
        let mut plain = layout(false)?;
        let wide = layout(true).inspect_err(|_| plain.destroy(&gl))?;
        Ok(Self([plain, wide]))
    }

    pub(super) fn of(&mut self, is_wide: bool) -> &mut VertexArray {
        &mut self.0[usize::from(is_wide)]
    }

    pub(super) fn destroy(&mut self, gl: Current<'_>) {
        self.0.iter_mut().for_each(|layout| layout.destroy(&gl));
    }
}
