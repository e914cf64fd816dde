//! Whether GL will read a region from the bound framebuffer.
//!
//! A refused `read_pixels` leaves an error in the caller's queue, so this asks first.

use super::region::Layout;
use crate::gl::{Caps, Current, HALF_FLOAT_OES, Pixel};
use crate::glow::{self, *};
use crate::{Driver, Error};

/// Names that not every glow has.
const DEPTH_BITS: u32 = 0x0d56;
const ATTACHMENT_TEXTURE_SAMPLES_EXT: u32 = 0x8d6c;

/// The framebuffer that is bound for reading.
struct Bound<'a> {
    gl: Current<'a>,
    caps: &'a Caps,
    target: u32,
}

pub(super) fn check(gl: Current<'_>, driver: &Driver, layout: &Layout) -> Result<(), Error> {
    let (caps, Layout { read: pixel, wanted, .. }) = (driver.caps(), *layout);
    let target = if caps.read_framebuffer { READ_FRAMEBUFFER } else { FRAMEBUFFER };
    let bound = Bound { gl, caps, target };
    let refused = |problem: &str| {
        Error::invalid(format!("{wanted} cannot be read: the bound framebuffer {problem}"))
    };
    // A browser answers only after a round trip. Where this is not asked, the job's mark tells.
    let asks = caps.framebuffers && !cfg!(web) && !driver.quirks().harmful_status_checks;
    // SAFETY: the context is current, and has framebuffer objects if it is asked.
    match asks.then(|| unsafe { gl.check_framebuffer_status(target) }) {
        None | Some(FRAMEBUFFER_COMPLETE) => {}
        Some(status) => return Err(refused(&format!("is incomplete, with status {status:#06x}"))),
    }
    let object = bound.object();
    let depth = || bound.ancillary(object, true).ok_or_else(|| refused("has no depth buffer"));
    let stencil = || bound.ancillary(object, false).ok_or_else(|| refused("has no stencil buffer"));
    let (attachment, stored) = match pixel.format {
        DEPTH_COMPONENT => depth()?,
        STENCIL_INDEX => stencil()?,
        DEPTH_STENCIL => stencil().and_then(|_| depth())?,
        _ => bound.color(object).ok_or_else(|| refused("has no colour buffer to read"))?,
    };
    if object.is_some_and(|object| bound.is_multisampled(object, attachment)) {
        return Err(refused("is multisampled; resolve it into another with blit_framebuffer"));
    }
    match (matches!(stored, INT | UNSIGNED_INT), pixel.is_integer()) {
        _ if !pixel.is_color() => {}
        (true, false) => return Err(refused("holds integers; use a format like RGBA_INTEGER")),
        (false, true) => return Err(refused("does not hold integers")),
        _ => {}
    }
    let advice = match caps.embedded {
        true => bound.es_advice(pixel, attachment, stored),
        false => (!bound.desktop_reads(pixel)).then(String::new),
    };
    if let Some(advice) = advice {
        return Err(Error::unsupported(format!(
            "this {caps} context does not read {wanted}{advice}"
        )));
    }
    // A framebuffer is no larger than any of its attachments.
    let size = |place| gl.attached_size(caps, target, place);
    let size = object.and_then(|_| size(attachment).or_else(|| size(DEPTH_ATTACHMENT)));
    size.map_or(Ok(()), |size| layout.check_fit(size))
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

    /// The attachment of the depth buffer or else the stencil buffer, and its component type.
    fn ancillary(&self, object: Option<glow::Framebuffer>, is_depth: bool) -> Option<(u32, u32)> {
        let (attached, own, bits) = match is_depth {
            true => (DEPTH_ATTACHMENT, DEPTH, DEPTH_BITS),
            false => (STENCIL_ATTACHMENT, STENCIL, STENCIL_BITS),
        };
        let attachment = if object.is_some() { attached } else { own };
        let (present, is_typed) = match (object, self.caps.gl_3_0) {
            // The web reads neither, which is the error to give.
            _ if cfg!(web) => (true, false),
            (None, false) => (self.get(bits) > 0, false),
            (_, is_typed) => (self.has(attachment), is_typed && is_depth),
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
    fn desktop_reads(&self, pixel @ Pixel { format, data_type, .. }: Pixel) -> bool {
        let (caps, integer) = (self.caps, pixel.is_integer());
        let knows_format = match format {
            SRGB | SRGB_ALPHA => false,
            ALPHA | LUMINANCE | LUMINANCE_ALPHA => caps.is_compatibility(self.gl),
            RG => caps.gl_3_0,
            DEPTH_STENCIL => caps.framebuffers,
            _ => true,
        };
        let knows_type = match data_type {
            BYTE | UNSIGNED_BYTE | SHORT | UNSIGNED_SHORT | INT | UNSIGNED_INT => true,
            FLOAT => !integer,
            HALF_FLOAT | FLOAT_32_UNSIGNED_INT_24_8_REV => caps.gl_3_0 && !integer,
            HALF_FLOAT_OES => false,
            UNSIGNED_INT_10F_11F_11F_REV | UNSIGNED_INT_5_9_9_9_REV => caps.gl_3_0 && format == RGB,
            _ => !matches!(format, BGR | BGR_INTEGER) && (caps.gl_3_3 || !integer),
        };
        knows_format && knows_type
    }

    /// ES reads one kind of pixel for each kind of buffer, and one of the driver's choosing. If
    /// `pixel` is neither, this says which they are.
    fn es_advice(&self, pixel: Pixel, attachment: u32, stored: u32) -> Option<String> {
        let (caps, wanted) = (self.caps, (pixel.format, pixel.data_type));
        if !pixel.is_color() {
            let types: &[_] = match stored {
                _ if pixel.format != DEPTH_COMPONENT => {
                    return Some(": stencil needs desktop GL".to_owned());
                }
                _ if !caps.reads_depth => return Some(": depth needs GL_NV_read_depth".to_owned()),
                FLOAT => &[FLOAT],
                // The extension promises only the first. The kind's trial tells of the second.
                _ => &[UNSIGNED_SHORT, UNSIGNED_INT],
            };
            let advice = || format!(" from this depth buffer; use data type {:#06x}", types[0]);
            return (!types.contains(&pixel.data_type)).then(advice);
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
        let [usual, other] = [usual, own]
            .map(|(format, data_type)| Pixel { format, data_type, ..pixel }.to_string());
        let other = if other == usual { String::new() } else { format!(", or {other}") };
        (wanted != own).then(|| format!(" from this framebuffer; use {usual}{other}"))
    }
}
