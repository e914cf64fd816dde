//! [`Driver`]: one for each context.

use super::entry_points::EntryPoints;
use super::identity::Identity;
use super::report::Finding;
use super::rules;
use crate::gl::{Caps, Current, Quirks};
use crate::glow::{self, HasContext};
use crate::{Strategy, Target};
use std::fmt;
use std::hash::BuildHasher;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// Nothing says when a context has gone, so only the drivers last asked for are kept.
const MOST_KEPT: usize = 64;
static KEPT: Mutex<Vec<Driver>> = Mutex::new(Vec::new());

/// All that is known about a context: what it has, its driver's known faults, and what the
/// [self-tests](crate::manual::drivers) have found.
///
/// Each `glow::Context` has one, which everything made on that context shares. So each test runs
/// once, when something first needs its verdict, and you need not handle a `Driver` at all. Ask for
/// it to run the streams' tests [at a time of your choosing](Self::probe), to
/// [skip all tests](Self::untested), or to put its `Debug` output in a bug report.
///
/// It holds no GL object, and its clones share all that any of them learns.
#[derive(Clone)]
pub struct Driver(Arc<Known>);

struct Known {
    context: u64,
    identity: Identity,
    caps: Caps,
    quirks: Quirks,
    is_trusting: bool,
    /// `None` until they are first needed.
    entry_points: Mutex<Option<EntryPoints>>,
    findings: Mutex<Vec<Finding>>,
    /// The targets whose buffers were found to be read right only from their start.
    without_offsets: Mutex<Vec<Target>>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Tells a `glow::Context` from every other. Its address would not, since it can move and another
/// can take its place. But it owns a `HashSet`, and no two of those get the same hash keys.
fn id(gl: Current<'_>) -> u64 {
    gl.supported_extensions().hasher().hash_one(0u8)
}

impl Driver {
    /// The context's driver, with what has been learnt so far. It runs no test.
    ///
    /// # Safety
    ///
    /// `gl` is current on this thread.
    pub unsafe fn of(gl: &glow::Context) -> Self {
        // SAFETY: the caller vouches for the context.
        Self::on(unsafe { Current::new(gl) }, None)
    }

    /// A driver that goes by capabilities and rules alone. What is built with it runs no test at the
    /// start, and does not notice a driver that draws wrongly.
    ///
    /// # Safety
    ///
    /// `gl` is current on this thread.
    pub unsafe fn untested(gl: &glow::Context) -> Self {
        // SAFETY: the caller vouches for the context.
        Self::new(unsafe { Current::new(gl) }, true)
    }

    /// `GL_VENDOR`.
    pub fn vendor(&self) -> &str {
        &self.0.identity.vendor
    }

    /// `GL_RENDERER`.
    pub fn renderer(&self) -> &str {
        &self.0.identity.renderer
    }

    /// `GL_VERSION`.
    pub fn version(&self) -> &str {
        &self.0.identity.version
    }

    /// The driver that a builder was `given`, or else the context's own. All that carries over from
    /// that of another context is the wish for no tests.
    pub(crate) fn on(gl: Current<'_>, given: Option<&Self>) -> Self {
        let context = id(gl);
        match given {
            Some(given) if given.0.context == context => given.clone(),
            Some(given) if given.0.is_trusting => Self::new(gl, true),
            _ => {
                let kept = lock(&KEPT).iter().rfind(|kept| kept.0.context == context).cloned();
                kept.map_or_else(|| Self::afresh(gl), Self::keep)
            }
        }
    }

    /// One that has learnt nothing, and is the context's own from now on.
    pub(crate) fn afresh(gl: Current<'_>) -> Self {
        Self::new(gl, false).keep()
    }

    fn keep(self) -> Self {
        let mut kept = lock(&KEPT);
        kept.retain(|other| other.0.context != self.0.context);
        if kept.len() == MOST_KEPT {
            kept.remove(0);
        }
        kept.push(self.clone());
        self
    }

    fn new(gl: Current<'_>, is_trusting: bool) -> Self {
        let (identity, caps) = (Identity::of(gl), Caps::of(&gl));
        let (context, quirks) = (id(gl), rules::quirks(&identity));
        let (entry_points, findings, without_offsets) = Default::default();
        Self(Arc::new(Known {
            context,
            identity,
            caps,
            quirks,
            is_trusting,
            entry_points,
            findings,
            without_offsets,
        }))
    }

    pub(crate) fn caps(&self) -> &Caps {
        &self.0.caps
    }

    pub(crate) fn quirks(&self) -> Quirks {
        self.0.quirks
    }

    pub(crate) fn is_trusting(&self) -> bool {
        self.0.is_trusting
    }

    /// The report, if there is one, that makes `strategy` a last resort for `target`.
    pub(crate) fn rule_against(&self, target: Target, strategy: Strategy) -> Option<&'static str> {
        rules::against(&self.0.identity, target, strategy)
    }

    /// The functions that glow lacks: those that a loader has `given`, or else the window system's.
    /// The context is current.
    pub(crate) fn entry_points(&self, given: Option<EntryPoints>) -> EntryPoints {
        let mut known = lock(&self.0.entry_points);
        let found = given.or(*known).unwrap_or_else(|| EntryPoints::of_system(self.version()));
        *known.insert(found)
    }

    pub(crate) fn takes_offsets(&self, target: Target) -> bool {
        !lock(&self.0.without_offsets).contains(&target)
    }

    pub(crate) fn distrust_offsets(&self, target: Target) {
        lock(&self.0.without_offsets).push(target);
    }

    pub(super) fn finding(&self, ladder: &str, rung: &str) -> Option<Finding> {
        let is_it = |one: &&Finding| (one.ladder, one.rung) == (ladder, rung);
        lock(&self.0.findings).iter().find(is_it).cloned()
    }

    pub(super) fn record(&self, finding: Finding) {
        let mut findings = lock(&self.0.findings);
        findings.retain(|one| (one.ladder, one.rung) != (finding.ladder, finding.rung));
        findings.push(finding);
    }
}

impl fmt::Debug for Driver {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Known { identity, quirks, findings, .. } = &*self.0;
        let findings: Vec<_> =
            lock(findings).iter().map(|one| format!("{}: {one}", one.ladder)).collect();
        let mut driver = f.debug_struct("Driver");
        driver.field("identity", identity).field("quirks", quirks).field("tested", &findings);
        driver.finish_non_exhaustive()
    }
}
