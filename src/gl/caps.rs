//! What a context advertises: every test of a version or an extension. Nothing is called that is
//! not listed here.

use crate::Target;
use crate::glow::{self, HasContext};
use std::fmt::Display;

/// A version that every context of an API has, and one that none has.
const ALWAYS: (u32, u32) = (0, 0);
const NEVER: (u32, u32) = (u32::MAX, 0);

/// Declares each feature next to the test for it.
macro_rules! features {
    ($since:ident, $has:ident, $arb:ident, $gl:ident; $($(#[$more:meta])* $name:ident: $test:expr,)*) => {
        /// A context's version and the features that follow from it and from its extensions.
        ///
        /// Extensions whose functions carry a suffix count only where glow loads that suffix.
        #[derive(Clone, Copy, Debug)]
        pub(crate) struct Caps {
            pub(crate) embedded: bool,
            version: (u32, u32),
            $($(#[$more])* pub(crate) $name: bool,)*
        }

        impl Caps {
            /// Makes no GL call: glow read the version and the extensions when it was created.
            pub(crate) fn of($gl: &glow::Context) -> Self {
                let embedded = $gl.version().is_embedded;
                let version = ($gl.version().major, $gl.version().minor);
                let $since = |desktop, es| version >= if embedded { es } else { desktop };
                let $has = |name: &str| $gl.supported_extensions().contains(name);
                let $arb = |name: &str| !embedded && $has(name);
                $(let $name = $test;)*
                Self { embedded, version, $($name),* }
            }
        }
    };
}

features! {
    since, has, arb, gl;
    // WebGL 2 calls itself ES 3.0, but cannot map, and its fences never signal within a call.
    buffer_storage: !cfg!(web)
        && (since((4, 4), NEVER)
            || arb("GL_ARB_buffer_storage")
            || (since(NEVER, (3, 1)) && has("GL_EXT_buffer_storage"))),
    map_range: !cfg!(web) && (since((3, 0), (3, 0)) || arb("GL_ARB_map_buffer_range")),
    fences: !cfg!(web) && (since((3, 2), (3, 0)) || arb("GL_ARB_sync")),
    copy_buffer: since((3, 1), (3, 0)) || arb("GL_ARB_copy_buffer"),
    pixel_buffers: since((2, 1), (3, 0)) || arb("GL_ARB_pixel_buffer_object"),
    /// Whether the caller may have one bound, which on ES 2 an extension allows.
    pixel_bindings: pixel_buffers || has("GL_NV_pixel_buffer_object"),
    /// `UNPACK_ROW_LENGTH` and the two skips.
    unpack_rows: since(ALWAYS, (3, 0)) || has("GL_EXT_unpack_subimage"),
    pack_rows: since(ALWAYS, (3, 0)) || has("GL_NV_pack_subimage"),
    /// `UNPACK_COMPRESSED_BLOCK_SIZE`, which makes the other settings bear on compressed rows.
    unpack_blocks: since((4, 2), NEVER) || arb("GL_ARB_compressed_texture_pixel_storage"),
    /// Two switches that turn rows over as they are read. On Mesa they are one.
    pack_invert: arb("GL_MESA_pack_invert"),
    pack_reverse: has("GL_ANGLE_pack_reverse_row_order"),
    get_sub_data: since(ALWAYS, if cfg!(web) { (3, 0) } else { NEVER }),
    reads_depth: since(ALWAYS, NEVER) || has("GL_NV_read_depth"),
    reads_bgra: since(ALWAYS, NEVER) || has("GL_EXT_read_format_bgra"),
    /// Whether it tells the size of a texture that is bound, and of one that is not.
    level_sizes: since(ALWAYS, (3, 1)),
    #[cfg_attr(any(web, feature = "glow-016"), expect(dead_code))]
    named_textures: since((4, 5), NEVER) || arb("GL_ARB_direct_state_access"),
    implicit_resolve: has("GL_EXT_multisampled_render_to_texture"),
    barriers: !cfg!(web) && (since((4, 2), (3, 1)) || arb("GL_ARB_shader_image_load_store")),
    sized_formats: since(ALWAYS, (3, 0)),
    uniform_buffers: since((3, 1), (3, 0)) || arb("GL_ARB_uniform_buffer_object"),
    storage_buffers: since((4, 3), (3, 1)) || arb("GL_ARB_shader_storage_buffer_object"),
    indirect: since((4, 0), (3, 1)) || arb("GL_ARB_draw_indirect"),
    // ANGLE loads every core function, so glow calls those, and raises an error on each that the
    // context's version lacks.
    vertex_arrays: since((3, 0), (3, 0))
        || arb("GL_ARB_vertex_array_object")
        || (has("GL_OES_vertex_array_object") && !gl.version().vendor_info.contains("ANGLE"))
        || has("OES_vertex_array_object"),
    base_vertex: since((3, 2), (3, 2)) || arb("GL_ARB_draw_elements_base_vertex"),
    /// Instances and `gl_VertexID`.
    gl_3_3: since((3, 3), (3, 0)),
    #[cfg_attr(not(any(feature = "sprite", feature = "particles")), expect(dead_code))]
    samplers: gl_3_3 || arb("GL_ARB_sampler_objects"),
    instancing: gl_3_3 || has("ANGLE_instanced_arrays"),
    // On ES these two have functions that glow lacks, so they take a loader.
    base_instance: !cfg!(web)
        && gl_3_3
        && (since((4, 2), NEVER)
            || arb("GL_ARB_base_instance")
            || (since(NEVER, (3, 0)) && has("GL_EXT_base_instance"))),
    multi_draw: base_instance
        && indirect
        && (since((4, 3), NEVER)
            || arb("GL_ARB_multi_draw_indirect")
            || (since(NEVER, (3, 1)) && has("GL_EXT_multi_draw_indirect"))),
    /// `glBindVertexBuffer`, and the formats that go with it.
    vertex_bindings: !cfg!(web) && since((4, 3), (3, 1)),
    texture_storage: since((4, 2), (3, 0)) || arb("GL_ARB_texture_storage"),
    depth_clamp: since((3, 2), NEVER) || has("GL_EXT_depth_clamp") || has("EXT_depth_clamp"),
    bgra_attributes: since((3, 2), NEVER) || arb("GL_ARB_vertex_array_bgra"),
    /// Integer attributes, and `RASTERIZER_DISCARD`.
    gl_3_0: since((3, 0), (3, 0)),
    wide_indices: since(ALWAYS, (3, 0))
        || has("GL_OES_element_index_uint")
        || has("OES_element_index_uint"),
    compute: !cfg!(web) && since((4, 3), (3, 1)),
    #[cfg_attr(not(feature = "particles"), expect(dead_code))]
    clip_control: since((4, 5), NEVER)
        || arb("GL_ARB_clip_control")
        || has("GL_EXT_clip_control"),
    /// Framebuffer objects, with GLSL 1.20 to draw into them.
    framebuffers: since((3, 0), (2, 0))
        || (since((2, 1), NEVER) && arb("GL_ARB_framebuffer_object")),
    read_framebuffer: since(ALWAYS, (3, 0))
        || has("GL_ANGLE_framebuffer_blit")
        || has("GL_NV_framebuffer_blit"),
    /// Multisampled renderbuffers, and resolving them.
    multisamples: gl_3_0,
    indexed_draw_buffers: since((3, 0), (3, 2)),
    viewport_arrays: since((4, 1), NEVER) || (since((3, 2), NEVER) && has("GL_ARB_viewport_array")),
    sample_mask: since((3, 2), (3, 1)),
    primitive_restart: since((3, 1), NEVER),
    #[cfg_attr(not(feature = "batch"), expect(dead_code))]
    provoking_vertex: since((3, 2), NEVER)
        || arb("GL_ARB_provoking_vertex")
        || arb("GL_EXT_provoking_vertex")
        || has("GL_ANGLE_provoking_vertex"),
    /// Whether it tells if transform feedback is active.
    feedback_status: since((4, 0), (3, 0)) || arb("GL_ARB_transform_feedback2"),
    // Used only on Mesa, where the extension's functions answer to their core names too.
    timestamps: since((3, 3), NEVER)
        || arb("GL_ARB_timer_query")
        || has("GL_EXT_disjoint_timer_query"),
    // Before ES 3.2 the function has a suffix, and glow prefers the one without.
    labels: !cfg!(web) && (since((4, 3), (3, 2)) || arb("GL_KHR_debug")),
}

/// A family of block-compressed texture formats.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Compression {
    S3tc,
    Rgtc,
    Bptc,
    Etc2,
    Astc,
}

impl Caps {
    fn since(&self, desktop: (u32, u32), es: (u32, u32)) -> bool {
        self.version >= if self.embedded { es } else { desktop }
    }

    /// Says that `what` needs something, unless that `is_present`.
    pub(crate) fn needs(&self, what: impl Display, is_present: bool, it: &str) -> Option<String> {
        (!is_present).then(|| format!("{what} needs {it}, which this {self} context lacks"))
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

    /// Says what is missing, if the context has no such kind of texture.
    pub(crate) fn lacks_texture(&self, gl: &glow::Context, target: u32) -> Option<String> {
        let has = |name: &str| gl.supported_extensions().contains(name);
        let (present, kind, needs) = match target {
            glow::TEXTURE_3D => (self.since(ALWAYS, (3, 0)), "3D", "ES 3.0"),
            glow::TEXTURE_2D_ARRAY => {
                (self.gl_3_0 || has("GL_EXT_texture_array"), "array", "GL 3.0 or ES 3.0")
            }
            glow::TEXTURE_CUBE_MAP_ARRAY => {
                let present = self.since((4, 0), (3, 2))
                    || has("GL_ARB_texture_cube_map_array")
                    || has("GL_EXT_texture_cube_map_array")
                    || has("GL_OES_texture_cube_map_array");
                (present, "cube map array", "GL 4.0 or ES 3.2")
            }
            _ => return None,
        };
        (!present).then(|| format!("{kind} textures need {needs}, and this is {self}"))
    }

    /// Says what is missing, if a texture of `target` cannot have a format of `family`.
    pub(crate) fn lacks_compression(
        &self,
        gl: &glow::Context,
        family: Compression,
        target: u32,
    ) -> Option<String> {
        let (is_core, extensions): (_, &[_]) = match family {
            Compression::S3tc => (
                false,
                &[
                    "GL_EXT_texture_compression_s3tc",
                    "WEBGL_compressed_texture_s3tc",
                    "GL_EXT_texture_compression_dxt1",
                    "GL_ANGLE_texture_compression_dxt5",
                ],
            ),
            Compression::Rgtc => (
                self.since((3, 0), NEVER),
                &[
                    "GL_EXT_texture_compression_rgtc",
                    "EXT_texture_compression_rgtc",
                    "GL_ARB_texture_compression_rgtc",
                ],
            ),
            Compression::Bptc => (
                self.since((4, 2), NEVER),
                &[
                    "GL_EXT_texture_compression_bptc",
                    "EXT_texture_compression_bptc",
                    "GL_ARB_texture_compression_bptc",
                ],
            ),
            Compression::Etc2 => (
                !cfg!(web) && self.since((4, 3), (3, 0)),
                &[
                    "WEBGL_compressed_texture_etc",
                    "GL_ARB_ES3_compatibility",
                    "GL_ANGLE_compressed_texture_etc",
                ],
            ),
            // WebGL has one extension for both of the profiles.
            Compression::Astc if target == glow::TEXTURE_3D => (
                false,
                &[
                    "GL_KHR_texture_compression_astc_sliced_3d",
                    "GL_KHR_texture_compression_astc_hdr",
                    "WEBGL_compressed_texture_astc",
                ],
            ),
            Compression::Astc => (
                self.since(NEVER, (3, 2)),
                &["GL_KHR_texture_compression_astc_ldr", "WEBGL_compressed_texture_astc"],
            ),
        };
        let has = |name: &&str| gl.supported_extensions().contains(*name);
        (!is_core && !extensions.iter().any(has))
            .then(|| format!("needs one of {}, and this {self} has none", extensions.join(", ")))
    }

    /// Whether an attribute can have `data_type`, which is one that some GL takes.
    pub(crate) fn has_attribute_type(&self, data_type: u32) -> bool {
        match data_type {
            glow::INT | glow::UNSIGNED_INT => self.since(ALWAYS, (3, 0)),
            glow::HALF_FLOAT => self.gl_3_0,
            glow::DOUBLE => !self.embedded,
            glow::FIXED => !cfg!(web) && self.since((4, 1), ALWAYS),
            glow::INT_2_10_10_10_REV | glow::UNSIGNED_INT_2_10_10_10_REV => self.gl_3_3,
            glow::UNSIGNED_INT_10F_11F_11F_REV => self.since((4, 4), NEVER),
            _ => true,
        }
    }

    /// Says why the program in use could not be set aside and put back, if so. It makes queries.
    pub(crate) fn holds_program(&self, gl: super::Current<'_>) -> Option<&'static str> {
        // SAFETY: the context is current, and has each parameter that is asked for.
        unsafe {
            let is_doomed =
                |program| gl.get_program_parameter_i32(program, glow::DELETE_STATUS) != 0;
            if self.feedback_status && gl.get_parameter_i32(glow::TRANSFORM_FEEDBACK_ACTIVE) != 0 {
                return Some("transform feedback is active");
            }
            let program = gl.bound(|| gl.get_parameter_program(glow::CURRENT_PROGRAM));
            let why = "the current program is deleted, and would not survive being unbound";
            program.is_some_and(is_doomed).then_some(why)
        }
    }

    /// Whether the context has the fixed-function switches. It may make a query.
    pub(crate) fn is_compatibility(&self, gl: super::Current<'_>) -> bool {
        // SAFETY: the context is current, and its version has the parameter.
        let has_bit = |parameter, bit| unsafe { gl.get_parameter_i32(parameter) } as u32 & bit != 0;
        match self.version {
            _ if self.embedded => false,
            (..=2, _) => true,
            (3, 0) => !has_bit(glow::CONTEXT_FLAGS, glow::CONTEXT_FLAG_FORWARD_COMPATIBLE_BIT),
            (3, 1) => gl.supported_extensions().contains("GL_ARB_compatibility"),
            _ => has_bit(glow::CONTEXT_PROFILE_MASK, glow::CONTEXT_COMPATIBILITY_PROFILE_BIT),
        }
    }
}

impl Display for Caps {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let api = if self.embedded { "ES" } else { "GL" };
        write!(f, "{api} {}.{}", self.version.0, self.version.1)
    }
}
