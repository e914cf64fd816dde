//! What the doctor and this repository's examples and tests share with the library. It is no part
//! of the API, and may change in any release.

pub use crate::driver::Finding;
use crate::driver::{Driver, Ladder, SelfTest};
use crate::gl::Current;
pub use crate::gl::glsl::{header, program, stages};
use crate::named::Named;
use crate::{glow, ladders};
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

/// One ladder, as the doctor sees it.
#[derive(Debug)]
pub struct Survey {
    /// The environment variable that forces a rung.
    pub variable: &'static str,
    /// Its rungs, in order of preference.
    pub findings: Vec<Finding>,
}

/// Every ladder of this build. If `tried` names a ladder and a rung, that rung's trial runs first.
///
/// # Safety
///
/// `gl` is current on this thread.
pub unsafe fn survey(gl: &glow::Context, tried: Option<(&str, &str)>) -> Vec<Survey> {
    // SAFETY: the caller vouches for the context.
    let gl = unsafe { Current::new(gl) };
    let driver = Driver::on(gl, None);
    let mut surveyor = Surveyor { test: SelfTest::new(gl, &driver), tried, all: Vec::new() };
    ladders::visit_all(&mut surveyor);
    surveyor.all
}

struct Surveyor<'a> {
    test: SelfTest<'a>,
    tried: Option<(&'a str, &'a str)>,
    all: Vec<Survey>,
}

impl ladders::Visitor for Surveyor<'_> {
    fn visit<R: Named>(&mut self, ladder: &'static dyn Ladder<R>) {
        for &rung in R::ALL.iter().filter(|rung| self.tried == Some((ladder.name(), rung.name()))) {
            ladder.retry(&mut self.test, rung);
        }
        let findings = ladder.findings(self.test.driver).into_iter().map(|(_, finding)| finding);
        self.all.push(Survey { variable: ladder.variable(), findings: findings.collect() });
    }
}
