//! One input of a vertex shader. GL skips a pointer call that it refuses and then draws from the
//! old pointer, so all that it could refuse is checked here.

use crate::gl::{Caps, Current};
use crate::glow::{self, HasContext};
use crate::{Error, Slice};

/// The least that GL allows of a stride, and so one more than the largest offset.
const LARGEST_ELEMENT: usize = 2048;
/// The largest stride that every context of this platform takes.
pub(crate) const LARGEST_STRIDE: usize = if cfg!(web) { 255 } else { LARGEST_ELEMENT };

/// Where one shader input lies within a vertex or an instance.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Attribute {
    pub(crate) location: u32,
    pub(super) components: i32,
    pub(super) data_type: u32,
    pub(crate) offset: usize,
    pub(super) reading: Reading,
    pub(super) is_bgra: bool,
    columns: u32,
    pub(crate) per_instance: bool,
    pub(crate) source: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Reading {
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
            is_bgra: false,
            columns: 1,
            per_instance: false,
            source: 0,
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

    /// Four normalized values that lie as blue, green, red and alpha, which the shader reads as RGBA.
    /// They are `UNSIGNED_BYTE`s or a `2_10_10_10` type. Needs GL 3.2: on ES and the web, read them
    /// as they lie and write `.bgra` in the shader.
    #[must_use]
    pub const fn bgra(self) -> Self {
        Self { is_bgra: true, ..self }
    }

    /// A matrix of 1 to 4 such columns. They follow one another with no gap, and each takes the
    /// next location. A `mat4` is `Attribute::new(location, 4, glow::FLOAT, offset).columns(4)`.
    #[must_use]
    pub const fn columns(self, columns: u32) -> Self {
        Self { columns, ..self }
    }

    /// Reads from the slice that [`set_source`](super::VertexArray::set_source) is given under this
    /// number, or that a [mesh has](crate::draws::Mesh::with_sources) under it. The default, 0, is the draw's own vertices or instances.
    #[must_use]
    pub const fn source(self, source: u32) -> Self {
        Self { source, ..self }
    }

    /// Reads from the instances of a [draw](super::VertexArray::draw_instanced), once for each.
    /// Needs GL 3.3, ES 3.0, or WebGL 1 with `ANGLE_instanced_arrays`.
    #[must_use]
    pub const fn per_instance(self) -> Self {
        Self { per_instance: true, ..self }
    }

    pub(crate) const fn per_vertex(self) -> Self {
        Self { per_instance: false, ..self }
    }

    /// Checks `attributes` against a context, and gives one for each location that they take.
    pub(crate) fn checked(
        attributes: &[Self],
        caps: &Caps,
        locations: u32,
    ) -> Result<Vec<Self>, Error> {
        let columns = Self::columns_of(attributes, locations)?;
        columns.iter().try_for_each(|column| column.check_offered(caps))?;
        Ok(columns)
    }

    /// The same with only the checks that hold for every context.
    pub(crate) fn columns_of(attributes: &[Self], locations: u32) -> Result<Vec<Self>, Error> {
        let mut columns = Vec::<Self>::new();
        for attribute in attributes {
            let Self { location, offset, columns: count, .. } = *attribute;
            if !(1..=4).contains(&count) {
                return Err(attribute.invalid(format!("has {count} columns, and takes 1 to 4")));
            }
            // The first column is checked before any sum that could overflow.
            for index in 0..count {
                let offset = offset + index as usize * attribute.column_size()?;
                let column = Self { location: location + index, offset, ..*attribute };
                column.check(locations)?;
                columns.iter().try_for_each(|earlier| column.check_beside(earlier))?;
                columns.push(column);
            }
        }
        Ok(columns.into_iter().map(|one| Self { columns: 1, ..one }).collect())
    }

    fn check_beside(&self, other: &Self) -> Result<(), Error> {
        let source = self.source;
        if self.location == other.location && self.columns.max(other.columns) > 1 {
            Err(self.invalid("is given twice: a matrix takes a location for each column".into()))
        } else if source != 0 && source == other.source && self.per_instance != other.per_instance {
            Err(self.invalid(format!("makes source {source} both per vertex and per instance")))
        } else {
            Ok(())
        }
    }

    fn check(&self, locations: u32) -> Result<(), Error> {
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
        let can_swap = data_type == glow::UNSIGNED_BYTE || kind.is_packed();
        if self.is_bgra && !(can_swap && components == 4 && reading != Reading::Integer) {
            return Err(self.invalid(format!(
                "is BGRA, which takes 4 normalized components of UNSIGNED_BYTE or a 2_10_10_10 \
                 type, and has {components} of {data_type:#06x}"
            )));
        }
        Ok(())
    }

    fn check_offered(&self, caps: &Caps) -> Result<(), Error> {
        let Self { location, data_type, reading, .. } = *self;
        let lack = if self.is_bgra && !caps.bgra_attributes {
            "is BGRA, which needs GL 3.2 (or `.bgra` in the shader instead)".to_owned()
        } else if self.per_instance && !caps.instancing {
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
        Err(self.invalid(if self.per_instance {
            "is per instance, and a batch has only vertices".to_owned()
        } else if self.source != 0 {
            format!("reads source {}, and a batch has only its vertices", self.source)
        } else {
            return self.check_within("vertex", size, 0);
        }))
    }

    /// Checks that it can be read from each `element` of a run, which have `size` bytes and begin at
    /// byte `start` of their buffer.
    pub(crate) fn check_within(
        &self,
        element: &str,
        size: usize,
        start: usize,
    ) -> Result<(), Error> {
        let unit = self.kind()?.bytes;
        let end = self.end()?;
        Err(self.invalid(if end > size {
            format!("ends at byte {end}, and a {element} has {size}")
        } else if size > LARGEST_STRIDE || !size.is_multiple_of(unit) {
            format!(
                "is in a {element} of {size} bytes, and needs a multiple of {unit} up to \
                 {LARGEST_STRIDE}"
            )
        } else if !start.is_multiple_of(unit) {
            format!("is in a {element} at byte {start}, and needs a multiple of {unit}")
        } else {
            return Ok(());
        }))
    }

    /// The byte of an element at which its last column ends.
    pub(crate) fn end(&self) -> Result<usize, Error> {
        Ok(self.offset.saturating_add(self.columns.min(4) as usize * self.column_size()?))
    }

    /// Checks that it can be read from each `element` of `slice`.
    pub(crate) fn check_slice(&self, element: &str, slice: Slice) -> Result<(), Error> {
        self.check_within(element, slice.stride() as usize, slice.offset() as usize)?;
        match (slice.short_element(), self.end()?) {
            (Some(size), end) if size < end => {
                Err(self.invalid(format!("ends at byte {end}, and the last {element} has {size}")))
            }
            _ => Ok(()),
        }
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
                let scaled = self.is_scaled();
                let components = if self.is_bgra { glow::BGRA as i32 } else { components };
                gl.vertex_attrib_pointer_f32(
                    location, components, data_type, scaled, stride, offset,
                );
            }
        }
    }

    /// Makes it read from whatever is on the vertex buffer `binding`. The context has those.
    pub(super) fn follow(&self, gl: Current<'_>, binding: u32) {
        let Self { location, components, data_type, reading, .. } = *self;
        // SAFETY: the context is current, and the vertex array checked the attribute against it.
        unsafe {
            if reading == Reading::Integer {
                gl.vertex_attrib_format_i32(location, components, data_type, self.offset as u32);
            } else {
                let components = if self.is_bgra { glow::BGRA as i32 } else { components };
                gl.vertex_attrib_format_f32(
                    location,
                    components,
                    data_type,
                    self.is_scaled(),
                    self.offset as u32,
                );
            }
            gl.vertex_attrib_binding(location, binding);
        }
    }

    pub(super) fn is_scaled(&self) -> bool {
        self.reading == Reading::Normalized || self.is_bgra
    }

    pub(super) fn column_size(&self) -> Result<usize, Error> {
        let kind = self.kind()?;
        Ok(kind.bytes * if kind.is_packed() { 1 } else { self.components.clamp(0, 4) as usize })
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

    pub(crate) fn invalid(&self, problem: String) -> Error {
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

impl Kind {
    fn is_packed(&self) -> bool {
        *self.components.start() > 1
    }
}
