//! Which driver this is, from its strings.

use crate::gl::{Current, guarded};
use crate::glow::{self, HasContext};

/// Where the program runs, as far as the rules care.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Platform {
    Web,
    MacOs,
    Other,
}

/// The maker of a proprietary driver. Mesa and ANGLE on the same hardware share none of its code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Maker {
    Amd,
    Arm,
    Imagination,
    Nvidia,
    Qualcomm,
}

#[derive(Clone, Debug)]
pub(super) struct Identity {
    pub(super) vendor: String,
    pub(super) renderer: String,
    pub(super) version: String,
    pub(super) platform: Platform,
}

impl Identity {
    pub(super) fn of(gl: Current<'_>) -> Self {
        // glow panics on a string that is null or not UTF-8.
        // SAFETY: the context is current, and every GL has these three strings.
        let string =
            |name| guarded(|| unsafe { gl.get_parameter_string(name) }).unwrap_or_default();
        let platform = if cfg!(web) {
            Platform::Web
        } else if cfg!(target_os = "macos") {
            Platform::MacOs
        } else {
            Platform::Other
        };
        Self {
            vendor: string(glow::VENDOR),
            renderer: string(glow::RENDERER),
            version: string(glow::VERSION),
            platform,
        }
    }

    pub(super) fn is_angle(&self) -> bool {
        self.renderer.starts_with("ANGLE") || self.version.contains("ANGLE")
    }

    /// Natively, or in Firefox. Other browsers hide the renderer.
    pub(super) fn is_angle_on_d3d11(&self) -> bool {
        self.is_angle() && self.renderer.contains("Direct3D11")
    }

    /// Mesa's major version, if this is Mesa.
    pub(super) fn mesa(&self) -> Option<u32> {
        self.version.split_once("Mesa ")?.1.split('.').next()?.parse().ok()
    }

    pub(super) fn maker(&self) -> Option<Maker> {
        if self.is_angle() || self.version.contains("Mesa") {
            return None;
        }
        let first_word = self.vendor.trim().split(|c: char| !c.is_alphanumeric()).next()?;
        match first_word.to_ascii_lowercase().as_str() {
            "ati" | "amd" | "advanced" => Some(Maker::Amd),
            "arm" => Some(Maker::Arm),
            "imagination" => Some(Maker::Imagination),
            "nvidia" => Some(Maker::Nvidia),
            "qualcomm" => Some(Maker::Qualcomm),
            _ => None,
        }
    }
}
