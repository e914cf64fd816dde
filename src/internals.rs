//! What the doctor and this repository's examples and tests share with the library. It is no part
//! of the API, and may change in any release.

pub use crate::driver::best;
pub use crate::gl::glsl::{header, program, stages};
pub use crate::helpers::draws::choice::test_route;
pub use crate::readback::choice::test_readback;
use crate::{Check, Strategy, Target, Verdict};
use glutin::context::{ContextApi, ContextAttributesBuilder, GlProfile, Version};

/// Whether a context is GLES, and its major and minor version.
pub type Request = (bool, u8, u8);

/// The contexts to ask a driver for, best first, of the APIs that are wanted.
///
/// Mesa gives its newest version whatever it is asked, but NVIDIA's driver and AMD's on Windows
/// give exactly the one that was named.
pub fn newest_first(gl: bool, gles: bool) -> impl Iterator<Item = Request> {
    let minors = |embedded, major, minors: std::ops::RangeInclusive<u8>| {
        minors.rev().map(move |minor| (embedded, major, minor))
    };
    let modern = minors(false, 4, 0..=6).chain(minors(false, 3, 2..=3));
    let old = minors(false, 3, 0..=1).chain([(false, 2, 1), (true, 2, 0)]);
    let all = modern.chain(minors(true, 3, 0..=2)).chain(old);
    all.filter(move |&(embedded, ..)| if embedded { gles } else { gl })
}

/// Asks for the core profile where there is one, since macOS has nothing newer than GL 2.1 without.
pub fn attributes((embedded, major, minor): Request) -> ContextAttributesBuilder {
    let (builder, version) = (ContextAttributesBuilder::new(), Some(Version::new(major, minor)));
    if embedded {
        return builder.with_context_api(ContextApi::Gles(version));
    }
    let profile = if (major, minor) >= (3, 2) { GlProfile::Core } else { GlProfile::Compatibility };
    builder.with_context_api(ContextApi::OpenGl(version)).with_profile(profile)
}

/// A check that another process made, from the names of its target, strategy and verdict.
pub fn check(
    [target, strategy, verdict]: [&str; 3],
    detail: String,
    rule: Option<String>,
) -> Option<Check> {
    let verdicts = [Verdict::Passed, Verdict::Failed, Verdict::Skipped, Verdict::Unsupported];
    let target = *Target::ALL.iter().find(|known| known.name() == target)?;
    let verdict = verdicts.into_iter().find(|known| known.name() == verdict)?;
    Some(Check { target, strategy: strategy.parse::<Strategy>().ok()?, verdict, detail, rule })
}
