//! Drivers on which a strategy is slow or unsafe in a way that no start-up test can see.
//!
//! Two reports of slowness have no rule, since neither is shown to apply to a fenced, write-only
//! ring: AMD without `CLIENT_STORAGE_BIT` (OpenTTD/OpenTTD#8876), and updates to immutable storage on
//! NVIDIA (CaffeineMC/sodium#3895). Chrome on Windows hides that it runs on ANGLE and D3D11, and the
//! browsers' rule keeps it off both of their copies.

use super::identity::{Identity, Maker, Platform};
use crate::Strategy::{self, MapRange, Persistent, PersistentFlush, SubData};
use crate::Target;
use crate::gl::Quirks;

struct Rule {
    applies: fn(&Identity, Target) -> bool,
    avoid: &'static [Strategy],
    report: &'static str,
}

const RULES: &[Rule] = &[
    Rule {
        // llvmpipe reads vertices inside the draw, so it never stalls on them. But it stores its
        // fragment state anew when a draw follows both an upload and a change of vertex buffer, as
        // each does under `buffer-data`. Indices are no exception to the rule: Firefox, the one
        // browser that names llvmpipe, scans a whole index buffer after each update.
        applies: |driver, target| {
            driver.platform == Platform::Web
                && !(driver.renderer.starts_with("llvmpipe") && target == Target::Vertex)
        },
        avoid: &[SubData],
        report: "browsers can stall when a buffer in use is updated: \
                 maplibre/maplibre-gl-js#8472",
    },
    Rule {
        applies: |driver, _| driver.is_angle_on_d3d11(),
        avoid: &[MapRange],
        report: "ANGLE on D3D11 copies the whole buffer after each map: its Buffer11.cpp",
    },
    Rule {
        // It keeps streamed geometry in system memory, and each draw takes only its own range.
        applies: |driver, target| {
            driver.is_angle_on_d3d11() && !matches!(target, Target::Vertex | Target::Index)
        },
        avoid: &[SubData],
        report: "ANGLE on D3D11 copies the whole buffer after each update: its Buffer11.cpp",
    },
    Rule {
        applies: |driver, _| driver.maker() == Some(Maker::Nvidia),
        avoid: &[MapRange],
        report: "each map waits for NVIDIA's driver thread: Dolphin's BUG_BROKEN_UNSYNC_MAPPING",
    },
    Rule {
        applies: |driver, _| {
            matches!(driver.maker(), Some(Maker::Arm | Maker::Imagination | Maker::Qualcomm))
        },
        avoid: &[MapRange, SubData],
        report: "updates stall on Mali, PowerVR and Adreno: Dolphin's BUG_BROKEN_BUFFER_STREAM",
    },
    Rule {
        applies: |driver, _| driver.maker() == Some(Maker::Qualcomm),
        avoid: &[PersistentFlush],
        report: "explicit flushes are very slow on Adreno: dolphin-emu/dolphin#3832",
    },
    Rule {
        // All of macOS, since a machine can switch to its AMD GPU while running.
        applies: |driver, target| {
            driver.platform == Platform::MacOs
                && !driver.is_angle()
                && target == Target::PixelUnpack
        },
        avoid: &[Persistent, PersistentFlush, MapRange, SubData],
        report: "some texture uploads from a non-zero offset fail on AMD Macs: Mozilla bug 1603783",
    },
];

/// The report, if there is one, that counts against `strategy`.
pub(super) fn against(
    driver: &Identity,
    target: Target,
    strategy: Strategy,
) -> Option<&'static str> {
    let applies = |rule: &&Rule| rule.avoid.contains(&strategy) && (rule.applies)(driver, target);
    RULES.iter().find(applies).map(|rule| rule.report)
}

/// The faults that no choice of strategy avoids.
pub(super) fn quirks(driver: &Identity) -> Quirks {
    let zink = driver.renderer.starts_with("zink");
    Quirks {
        // Citra's gl_stream_buffer.cpp reports a crash on indexed draws near the end of a vertex
        // buffer. Rings always have a spare tail; pooled buffers pay a copy for theirs.
        over_reads: driver.maker() == Some(Maker::Amd),
        // Measured in three browsers, and on ANGLE over SwiftShader.
        slow_updates: driver.platform == Platform::Web || driver.is_angle(),
        // Measured in Firefox and WebKit. Chromium answers that query only after a round trip.
        slow_pointers: driver.platform == Platform::Web && !driver.version.contains("Chromium"),
        reads_in_draws: driver.renderer.starts_with("llvmpipe"),
        // Reported of Adreno 3xx.
        keeps_old_storage: driver.maker() == Some(Maker::Qualcomm),
        // Seen on Mesa 26.2.3 once the GPU has gone idle, and not on 25.0.7.
        reuses_busy_storage: zink && driver.mesa().is_none_or(|major| major >= 26),
        // Seen in a mesh pool on Mesa 25.0.7 and 26.2.3, and not on 22.3.6.
        hoists_copies: zink && driver.mesa().is_none_or(|major| major > 22),
        // Skia's fMaxInstancesPerDrawWithoutCrashing. ANGLE and browsers pass the draw on.
        fragile_instances: driver.renderer.contains("PowerVR"),
        // Reproduced with virglrenderer 0.10.4: after the update the host's next indirect draw
        // fails, and it drops the guest's context.
        loses_indirect_binding: driver.renderer.starts_with("virgl"),
        // On D3D11 ANGLE lets row padding overwrite texels and divides offsets by the pixel's size
        // (its PixelTransfer11.cpp), and most browsers hide that they run on it. macOS and Adreno need
        // particular row strides (WebRender's gl.rs). PowerVR gets full uploads wrong (ANGLE's
        // splitLevel0PboFullSubImage2D). zink 26.2 crashes on compressed arrays, and leaks with
        // uploads of differing sizes.
        faulty_pixel_buffers: zink
            || driver.is_angle()
            || driver.platform != Platform::Other
            || matches!(driver.maker(), Some(Maker::Imagination | Maker::Qualcomm)),
        // ANGLE's uploadTextureDataInChunks, on Apple's own GL.
        fragile_uploads: !driver.is_angle()
            && (driver.platform == Platform::MacOs || driver.vendor.starts_with("Apple")),
        // Skia's fRebindColorAttachmentAfterCheckFramebufferStatus.
        harmful_status_checks: driver.maker() == Some(Maker::Arm)
            && driver.renderer.starts_with("Mali-T"),
        // Measured on Mesa 22.3.6 by benches/readback.rs.
        blocking_pack_buffers: driver.renderer.starts_with("virgl"),
        // Mesa 25.0.7 does, unless its thread is off, and neither 22.3.6 nor 26.2.3.
        reorders_uploads: zink && driver.mesa().is_some_and(|major| (23..26).contains(&major)),
        // Seen on Mesa 26.2.3 in a texture that a pixel buffer had filled, unless ZINK_DEBUG=noreorder.
        hoists_uploads: zink && driver.mesa().is_none_or(|major| major >= 26),
        // Seen on Mesa 22.3.6 and 25.0.7, unless ZINK_INLINE_UNIFORMS=0.
        // Any version compiles anew for each value, so all get the remedy.
        stale_kernels: zink,
        // Mesa 22.3.6 has only the first of these, 25.0.7 neither, and 26.2.3 only the second. Other
        // versions have not been tried, and the race is rare, so all after 22 get its remedy.
        hasty_fences: zink && driver.mesa().is_none_or(|major| major < 25),
        racy_fences: zink && driver.mesa().is_none_or(|major| major > 22),
        // Valgrind shows it on Mesa 22.3.6. The remedy costs memory, so no later version gets it.
        dangling_contexts: zink && driver.mesa().is_some_and(|major| major <= 22),
    }
}

#[cfg(test)]
mod tests;
