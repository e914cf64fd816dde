//! What a context advertises. Nothing is called that is not listed here.

use crate::Target;
use crate::glow::{self, HasContext};

/// A context's version and the features that follow from it and from its extensions.
///
/// Extensions whose functions carry a suffix count only where glow loads that suffix.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Caps {
    pub(crate) embedded: bool,
    pub(crate) version: (u32, u32),
    pub(crate) buffer_storage: bool,
    pub(crate) map_range: bool,
    pub(crate) fences: bool,
    pub(crate) copy_buffer: bool,
    pub(crate) pixel_buffers: bool,
    /// Whether the caller may have one bound, which on ES 2 an extension allows.
    pub(crate) pixel_bindings: bool,
    /// `UNPACK_ROW_LENGTH` and the two skips.
    pub(crate) unpack_rows: bool,
    pub(crate) uniform_buffers: bool,
    pub(crate) storage_buffers: bool,
    pub(crate) indirect: bool,
    pub(crate) vertex_arrays: bool,
    pub(crate) base_vertex: bool,
    pub(crate) instancing: bool,
    pub(crate) integer_attributes: bool,
    pub(crate) framebuffers: bool,
    pub(crate) labels: bool,
    pub(crate) timestamps: bool,
}

/// In [`Caps::since`], a feature that this API never gained.
pub(crate) const NEVER: (u32, u32) = (u32::MAX, 0);

impl Caps {
    /// Makes no GL call: glow read the version and the extensions when it was created.
    pub(crate) fn of(gl: &glow::Context) -> Self {
        let embedded = gl.version().is_embedded;
        let version = (gl.version().major, gl.version().minor);
        let has = |name: &str| gl.supported_extensions().contains(name);
        let since = |desktop, es| version >= if embedded { es } else { desktop };
        let feature = |desktop, es, arb: &str| since(desktop, es) || (!embedded && has(arb));
        // WebGL 2 calls itself ES 3.0, but cannot map, and its fences never signal within a call.
        let native = !cfg!(web);
        // ANGLE loads every core function, so glow calls those, and raises an error on each that
        // the context's version lacks.
        let rejects_unsuffixed = gl.version().vendor_info.contains("ANGLE");
        let pixel_buffers = feature((2, 1), (3, 0), "GL_ARB_pixel_buffer_object");
        Self {
            embedded,
            version,
            buffer_storage: native
                && (feature((4, 4), NEVER, "GL_ARB_buffer_storage")
                    || (since(NEVER, (3, 1)) && has("GL_EXT_buffer_storage"))),
            map_range: native && feature((3, 0), (3, 0), "GL_ARB_map_buffer_range"),
            fences: native && feature((3, 2), (3, 0), "GL_ARB_sync"),
            copy_buffer: feature((3, 1), (3, 0), "GL_ARB_copy_buffer"),
            pixel_buffers,
            pixel_bindings: pixel_buffers || has("GL_NV_pixel_buffer_object"),
            unpack_rows: since((1, 0), (3, 0)) || has("GL_EXT_unpack_subimage"),
            uniform_buffers: feature((3, 1), (3, 0), "GL_ARB_uniform_buffer_object"),
            storage_buffers: feature((4, 3), (3, 1), "GL_ARB_shader_storage_buffer_object"),
            indirect: feature((4, 0), (3, 1), "GL_ARB_draw_indirect"),
            vertex_arrays: feature((3, 0), (3, 0), "GL_ARB_vertex_array_object")
                || (has("GL_OES_vertex_array_object") && !rejects_unsuffixed)
                || has("OES_vertex_array_object"),
            base_vertex: feature((3, 2), (3, 2), "GL_ARB_draw_elements_base_vertex"),
            instancing: since((3, 3), (3, 0)) || has("ANGLE_instanced_arrays"),
            integer_attributes: since((3, 0), (3, 0)),
            framebuffers: feature((3, 0), (2, 0), "GL_ARB_framebuffer_object"),
            // Used only on Mesa, where the extension's functions answer to their core names too.
            timestamps: feature((3, 3), NEVER, "GL_ARB_timer_query")
                || has("GL_EXT_disjoint_timer_query"),
            // Before ES 3.2 the function has a suffix, and glow prefers the one without.
            labels: native && feature((4, 3), (3, 2), "GL_KHR_debug"),
        }
    }

    /// Whether the context is at least desktop GL `desktop`, or GLES `es`.
    pub(crate) fn since(&self, desktop: (u32, u32), es: (u32, u32)) -> bool {
        self.version >= if self.embedded { es } else { desktop }
    }

    /// Says what is missing, if the context has no such target.
    pub(crate) fn lacks(&self, target: Target) -> Option<String> {
        let (present, needs) = match target {
            Target::Vertex | Target::Index => (self.since((1, 5), (1, 1)), "GL 1.5"),
            Target::Uniform => (self.uniform_buffers, "GL 3.1 or ES 3.0"),
            Target::Storage => (self.storage_buffers, "GL 4.3 or ES 3.1"),
            Target::Indirect => (self.indirect, "GL 4.0 or ES 3.1"),
            Target::PixelUnpack => (self.pixel_buffers, "GL 2.1 or ES 3.0"),
        };
        (!present).then(|| format!("{target} buffers need {needs}, and this is {self}"))
    }
}

impl std::fmt::Display for Caps {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let api = if self.embedded { "ES" } else { "GL" };
        write!(f, "{api} {}.{}", self.version.0, self.version.1)
    }
}
