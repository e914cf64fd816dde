//! Every ladder of this build.

use crate::driver::{Copies, Driver, Ladder, Offsets, SelfTest};
use crate::gl::Current;
use crate::named::Named;
use crate::{Target, draws, glow, readback, scene, texture};

/// Something to do with each ladder, whatever its rungs are.
pub(crate) trait Visitor {
    fn visit<R: Named>(&mut self, ladder: &'static dyn Ladder<R>);
}

pub(crate) fn visit_all(visitor: &mut impl Visitor) {
    Target::ALL.iter().for_each(|target| visitor.visit(target.ladder()));
    visitor.visit(Offsets::LADDER);
    visitor.visit(Copies::LADDER);
    visitor.visit(draws::ladder::Routes::LADDER);
    visitor.visit(scene::trial::Uploads::LADDER);
    visitor.visit(scene::trial::Cullings::LADDER);
    visitor.visit(readback::ladder::Routes::LADDER);
    visitor.visit(texture::ladder::Routes::LADDER);
    #[cfg(feature = "particles")]
    visitor.visit(crate::particles::ladder::Modes::LADDER);
}

impl Visitor for SelfTest<'_> {
    fn visit<R: Named>(&mut self, ladder: &'static dyn Ladder<R>) {
        // Whatever needs a job that nothing can do gets the error itself.
        let _ = ladder.choose(self, None);
    }
}

impl Driver {
    /// Runs now the self-test of every job that has no verdict yet, so that none of them runs when
    /// you make something later. It gives the context's driver.
    ///
    /// On the web this is the only way that tests run, because glow cannot say there what is bound.
    /// So there it leaves no program, vertex array, framebuffer, renderbuffer or buffer bound, and no
    /// 2D texture on the active unit: call it straight after you make the context. Otherwise it
    /// treats GL state as [`probe`](Self::probe) does.
    ///
    /// # Safety
    ///
    /// `gl` is current on this thread.
    pub unsafe fn probe_all(gl: &glow::Context) -> Self {
        // SAFETY: the caller vouches for the context.
        let gl = unsafe { Current::new(gl) };
        let driver = Self::on(gl, None);
        let mut test = SelfTest::new(gl, &driver);
        test.may_unbind = true;
        visit_all(&mut test);
        drop(test);
        driver
    }
}
