//! Whether GL will read a format from the bound framebuffer.
//!
//! A refused `read_pixels` leaves old bytes and an error in the caller's queue, so this asks first.

use super::region::{self, Region};
use crate::Error;
use crate::gl::{Caps, Current, HALF_FLOAT_OES};
use crate::glow::{self, *};

/// Names that not every glow has.
const DEPTH_BITS: u32 = 0x0d56;
const ATTACHMENT_TEXTURE_SAMPLES_EXT: u32 = 0x8d6c;

/// The framebuffer that is bound for reading.
struct Bound<'a> {
    gl: Current<'a>,
    caps: &'a Caps,
    target: u32,
}

/// The region's format and type make a kind of pixel.
pub(super) fn check(gl: Current<'_>, caps: &Caps, region: &Region) -> Result<(), Error> {
    let target = if caps.read_framebuffer { READ_FRAMEBUFFER } else { FRAMEBUFFER };
    let bound = Bound { gl, caps, target };
    let refused = |problem: &str| {
        let kind = region.kind();
        Error::invalid(format!("{kind} cannot be read: the bound framebuffer {problem}"))
    };
    // SAFETY: the context is current, and has framebuffer objects if it is asked.
    match caps.framebuffers.then(|| unsafe { gl.check_framebuffer_status(target) }) {
        None | Some(FRAMEBUFFER_COMPLETE) => {}
        Some(status) => return Err(refused(&format!("is incomplete, with status {status:#06x}"))),
    }
    let object = bound.object();
    let (attachment, stored) = match region.format {
        DEPTH_COMPONENT => bound.depth(object).ok_or_else(|| refused("has no depth buffer"))?,
        _ => bound.color(object).ok_or_else(|| refused("has no colour buffer to read"))?,
    };
    if object.is_some_and(|object| bound.is_multisampled(object, attachment)) {
        return Err(refused("is multisampled; resolve it into another with blit_framebuffer"));
    }
    match (matches!(stored, INT | UNSIGNED_INT), is_integer(region.format)) {
        _ if region.format == DEPTH_COMPONENT => {}
        (true, false) => return Err(refused("holds integers; use a format like RGBA_INTEGER")),
        (false, true) => return Err(refused("does not hold integers")),
        _ => {}
    }
    let advice = match caps.embedded {
        true => bound.es_advice(region, attachment, stored),
        false => (!bound.desktop_reads(region)).then(String::new),
    };
    advice.map_or(Ok(()), |advice| {
        let kind = region.kind();
        Err(Error::unsupported(format!("this {caps} context does not read {kind}{advice}")))
    })
}

fn is_integer(format: u32) -> bool {
    matches!(
        format,
        RED_INTEGER | RG_INTEGER | RGB_INTEGER | BGR_INTEGER | RGBA_INTEGER | BGRA_INTEGER
    )
}

impl Bound<'_> {
    /// The caller has seen that the context has `parameter`.
    fn get(&self, parameter: u32) -> u32 {
        // SAFETY: the context is current, and each parameter that is asked for has one value.
        unsafe { self.gl.get_parameter_i32(parameter) as u32 }
    }

    fn get_of(&self, attachment: u32, parameter: u32) -> u32 {
        // SAFETY: as for `get`.
        unsafe {
            self.gl.get_framebuffer_attachment_parameter_i32(self.target, attachment, parameter)
                as u32
        }
    }

    fn has(&self, attachment: u32) -> bool {
        self.get_of(attachment, FRAMEBUFFER_ATTACHMENT_OBJECT_TYPE) != NONE
    }

    fn component_type(&self, attachment: u32) -> u32 {
        self.get_of(attachment, FRAMEBUFFER_ATTACHMENT_COMPONENT_TYPE)
    }

    /// `None` for a window, and on the web, where glow panics if it is asked and there is none.
    fn object(&self) -> Option<glow::Framebuffer> {
        let apart = self.caps.read_framebuffer;
        let binding = if apart { READ_FRAMEBUFFER_BINDING } else { FRAMEBUFFER_BINDING };
        // SAFETY: the context is current, and has the binding if it is asked.
        let ask = || unsafe { self.gl.get_parameter_framebuffer(binding) };
        (self.caps.framebuffers && !cfg!(web)).then(ask)?
    }

    /// The depth buffer's attachment and component type.
    fn depth(&self, object: Option<glow::Framebuffer>) -> Option<(u32, u32)> {
        let attachment = if object.is_some() { DEPTH_ATTACHMENT } else { DEPTH };
        let (present, is_typed) = match (object, self.caps.gl_3_0) {
            // The web reads no depth, which is the error to give.
            _ if cfg!(web) => (true, false),
            (None, false) => (self.get(DEPTH_BITS) > 0, false),
            (_, is_typed) => (self.has(attachment), is_typed),
        };
        let stored =
            || if is_typed { self.component_type(attachment) } else { UNSIGNED_NORMALIZED };
        present.then(|| (attachment, stored()))
    }

    /// The same for the colour buffer that is selected for reading.
    fn color(&self, object: Option<glow::Framebuffer>) -> Option<(u32, u32)> {
        let is_es_2 = self.caps.embedded && !self.caps.gl_3_0;
        let attachment = match object {
            _ if !is_es_2 => self.get(READ_BUFFER),
            Some(_) => COLOR_ATTACHMENT0,
            None => BACK,
        };
        let is_attached = matches!(attachment, COLOR_ATTACHMENT0..=COLOR_ATTACHMENT31);
        if attachment == NONE || (is_attached && !self.has(attachment)) {
            return None;
        }
        // ES 2 does not tell what a buffer holds, but it offers to read floats only from floats.
        let offers_floats = || {
            matches!(self.get(IMPLEMENTATION_COLOR_READ_TYPE), FLOAT | HALF_FLOAT | HALF_FLOAT_OES)
        };
        let stored = match self.caps.gl_3_0 {
            true if is_attached => self.component_type(attachment),
            false if is_es_2 && offers_floats() => FLOAT,
            _ => UNSIGNED_NORMALIZED,
        };
        Some((attachment, stored))
    }

    /// A multisampled window is resolved as it is read, and so is a texture that ES renders to with
    /// several samples. GL tells only of the framebuffer that is bound for drawing.
    fn is_multisampled(&self, object: glow::Framebuffer, attachment: u32) -> bool {
        // SAFETY: the context is current. The two bindings differ only where it has both, and the
        // one for drawing is put back.
        let has_samples = unsafe {
            let drawn = self.gl.get_parameter_framebuffer(FRAMEBUFFER_BINDING);
            let bind = |framebuffer| {
                if drawn != Some(object) {
                    self.gl.bind_framebuffer(DRAW_FRAMEBUFFER, framebuffer);
                }
            };
            bind(Some(object));
            let has_samples = self.get(SAMPLE_BUFFERS) > 0;
            bind(drawn);
            has_samples
        };
        has_samples
            && !(self.caps.implicit_resolve
                && self.get_of(attachment, FRAMEBUFFER_ATTACHMENT_OBJECT_TYPE) == TEXTURE
                && self.get_of(attachment, ATTACHMENT_TEXTURE_SAMPLES_EXT) > 0)
    }

    /// Desktop GL converts to any kind of pixel that it knows.
    fn desktop_reads(&self, &Region { format, data_type, .. }: &Region) -> bool {
        let (caps, integer) = (self.caps, is_integer(format));
        let knows_format = match format {
            SRGB | SRGB_ALPHA => false,
            ALPHA | LUMINANCE | LUMINANCE_ALPHA => caps.is_compatibility(self.gl),
            RG => caps.gl_3_0,
            _ => true,
        };
        let knows_type = match data_type {
            BYTE | UNSIGNED_BYTE | SHORT | UNSIGNED_SHORT | INT | UNSIGNED_INT => true,
            FLOAT => !integer,
            HALF_FLOAT => caps.gl_3_0 && !integer,
            HALF_FLOAT_OES => false,
            UNSIGNED_INT_10F_11F_11F_REV | UNSIGNED_INT_5_9_9_9_REV => caps.gl_3_0 && format == RGB,
            _ => !matches!(format, BGR | BGR_INTEGER) && (caps.gl_3_3 || !integer),
        };
        knows_format && knows_type
    }

    /// ES reads one kind of pixel for each kind of buffer, and one of the driver's choosing. If the
    /// region's is neither, this says which they are.
    fn es_advice(&self, region: &Region, attachment: u32, stored: u32) -> Option<String> {
        let (caps, wanted) = (self.caps, (region.format, region.data_type));
        if region.format == DEPTH_COMPONENT {
            let types: &[_] = match stored {
                _ if !caps.reads_depth => return Some(": depth needs GL_NV_read_depth".to_owned()),
                FLOAT => &[FLOAT],
                _ => &[UNSIGNED_SHORT, UNSIGNED_INT],
            };
            let advice = || format!(" from this depth buffer; use data type {:#06x}", types[0]);
            return (!types.contains(&region.data_type)).then(advice);
        }
        let usual = match stored {
            INT | UNSIGNED_INT => (RGBA_INTEGER, stored),
            FLOAT => (RGBA, FLOAT),
            SIGNED_NORMALIZED => (RGBA, BYTE),
            _ => (RGBA, UNSIGNED_BYTE),
        };
        let is_ten_bits = || self.get_of(attachment, FRAMEBUFFER_ATTACHMENT_RED_SIZE) == 10;
        let is_granted = match wanted {
            _ if wanted == usual => true,
            (BGRA, UNSIGNED_BYTE) => caps.reads_bgra && stored == UNSIGNED_NORMALIZED,
            (RGBA, UNSIGNED_INT_2_10_10_10_REV) => {
                caps.gl_3_0 && stored == UNSIGNED_NORMALIZED && is_ten_bits()
            }
            _ => false,
        };
        if is_granted {
            return None;
        }
        let own =
            (self.get(IMPLEMENTATION_COLOR_READ_FORMAT), self.get(IMPLEMENTATION_COLOR_READ_TYPE));
        let [usual, other] =
            [usual, own].map(|(format, data_type)| region::kind(format, data_type));
        let other = if other == usual { String::new() } else { format!(", or {other}") };
        (wanted != own).then(|| format!(" from this framebuffer; use {usual}{other}"))
    }
}
