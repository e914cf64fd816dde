//! One input of a vertex shader. GL skips a pointer call that it refuses and then draws from the
//! old pointer, so all that it could refuse is checked here.

use crate::Error;
use crate::gl::{Caps, Current};
use crate::glow::{self, HasContext};

/// The least that GL allows of a stride, and so one more than the largest offset.
const LARGEST_ELEMENT: usize = 2048;

/// Where one shader input lies within a vertex or an instance.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Attribute {
    pub(super) location: u32,
    components: i32,
    data_type: u32,
    offset: usize,
    reading: Reading,
    pub(super) per_instance: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Reading {
    Float,
    Normalized,
    Integer,
}

impl Attribute {
    /// `components` values of `data_type`, such as [`glow::FLOAT`], that start `offset` bytes into
    /// each element. The shader reads them as floats at `location`.
    ///
    /// The offset is a multiple of the size of one value, which WebGL insists on. Nothing is checked
    /// until the attribute is used.
    pub const fn new(location: u32, components: i32, data_type: u32, offset: usize) -> Self {
        Self {
            location,
            components,
            data_type,
            offset,
            reading: Reading::Float,
            per_instance: false,
        }
    }

    /// Scales integer data to the range 0 to 1, or -1 to 1 if it is signed.
    #[must_use]
    pub const fn normalized(self) -> Self {
        Self { reading: Reading::Normalized, ..self }
    }

    /// The shader reads integers. Needs GL 3.0 or ES 3.0.
    #[must_use]
    pub const fn integer(self) -> Self {
        Self { reading: Reading::Integer, ..self }
    }

    /// Reads from the slice given to [`set_instances`](super::VertexArray::set_instances), once for
    /// each instance. Needs GL 3.3, ES 3.0, or WebGL 1 with `ANGLE_instanced_arrays`.
    #[must_use]
    pub const fn per_instance(self) -> Self {
        Self { per_instance: true, ..self }
    }

    pub(super) fn check(&self, caps: &Caps, locations: u32) -> Result<(), Error> {
        let Self { location, components, data_type, offset, reading, .. } = *self;
        let kind = self.kind()?;
        if !kind.components.contains(&components) {
            let (least, most) = kind.components.into_inner();
            return Err(self.invalid(format!(
                "has {components} components, and data type {data_type:#06x} takes {least} to {most}"
            )));
        }
        if location >= locations {
            return Err(self.invalid(format!("needs a location below {locations}")));
        }
        if offset >= LARGEST_ELEMENT || !offset.is_multiple_of(kind.bytes) {
            return Err(self.invalid(format!(
                "is at offset {offset}, and needs a multiple of {} below {LARGEST_ELEMENT}",
                kind.bytes
            )));
        }
        if reading == Reading::Integer && !kind.is_integer {
            return Err(
                self.invalid(format!("is an integer, and data type {data_type:#06x} is not"))
            );
        }
        let lack = if self.per_instance && !caps.instancing {
            "is per instance, which needs GL 3.3 or ES 3.0".to_owned()
        } else if reading == Reading::Integer && !caps.gl_3_0 {
            "is an integer, which needs GL 3.0 or ES 3.0".to_owned()
        } else if !caps.has_attribute_type(data_type) {
            format!("has data type {data_type:#06x}, which not every GL has")
        } else {
            return Ok(());
        };
        Err(Error::unsupported(format!("attribute {location} {lack}; this is {caps}")))
    }

    /// Checks that it can be read from each of a run of vertices of `size` bytes.
    #[cfg(feature = "batch")]
    pub(crate) fn check_vertex(&self, size: usize) -> Result<(), Error> {
        let kind = self.kind()?;
        let values = if *kind.components.start() > 1 { 1 } else { self.components.clamp(0, 4) };
        let end = self.offset.saturating_add(values as usize * kind.bytes);
        let largest = if cfg!(web) { 255 } else { LARGEST_ELEMENT };
        Err(self.invalid(if self.per_instance {
            "is per instance, and a batch has only vertices".to_owned()
        } else if end > size {
            format!("ends at byte {end}, and a vertex has {size}")
        } else if size > largest || !size.is_multiple_of(kind.bytes) {
            format!(
                "is in a vertex of {size} bytes, and needs a multiple of {} up to {largest}",
                kind.bytes
            )
        } else {
            return Ok(());
        }))
    }

    /// Points it at elements that start `base` bytes into the buffer on `ARRAY_BUFFER`.
    pub(super) fn point(&self, gl: Current<'_>, stride: i32, base: i32) {
        let Self { location, components, data_type, reading, .. } = *self;
        let offset = base.saturating_add(self.offset as i32);
        // SAFETY: the context is current, and the vertex array checked the attribute against it.
        unsafe {
            if reading == Reading::Integer {
                gl.vertex_attrib_pointer_i32(location, components, data_type, stride, offset);
            } else {
                let scaled = reading == Reading::Normalized;
                gl.vertex_attrib_pointer_f32(
                    location, components, data_type, scaled, stride, offset,
                );
            }
        }
    }

    fn kind(&self) -> Result<Kind, Error> {
        use glow::*;
        let (bytes, components, is_integer) = match self.data_type {
            BYTE | UNSIGNED_BYTE => (1, 1..=4, true),
            SHORT | UNSIGNED_SHORT => (2, 1..=4, true),
            INT | UNSIGNED_INT => (4, 1..=4, true),
            HALF_FLOAT => (2, 1..=4, false),
            FLOAT | FIXED => (4, 1..=4, false),
            DOUBLE => (8, 1..=4, false),
            INT_2_10_10_10_REV | UNSIGNED_INT_2_10_10_10_REV => (4, 4..=4, false),
            UNSIGNED_INT_10F_11F_11F_REV => (4, 3..=3, false),
            other => {
                let problem = format!("has data type {other:#06x}, which is not one like FLOAT");
                return Err(self.invalid(problem));
            }
        };
        Ok(Kind { bytes, components, is_integer })
    }

    fn invalid(&self, problem: String) -> Error {
        Error::invalid(format!("attribute {} {problem}", self.location))
    }
}

/// What GL says of a data type.
struct Kind {
    /// The size of one value.
    bytes: usize,
    /// A packed type has only one number of components, and holds them in one value.
    components: std::ops::RangeInclusive<i32>,
    is_integer: bool,
}
