//! Telling when memory that was taken for a spike can be given back.

/// After this many frames a spike, or a refused allocation, is taken to be over.
pub(crate) const CALM_FRAMES: u32 = 300;
/// Memory for fewer items than this is not worth giving back.
const FEW: usize = 1024;

/// The use that frames make of some memory, in any unit.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Spike {
    used: usize,
    /// The most that a frame has used, and the frames in a row that used under half of that.
    height: usize,
    calm_frames: u32,
}

impl Spike {
    /// This frame uses `amount` at once.
    #[inline(always)]
    pub(crate) fn note(&mut self, amount: usize) {
        self.used = self.used.max(amount);
    }

    pub(super) fn used(&self) -> usize {
        self.used
    }

    /// The most that this frame or a recent one has used.
    pub(super) fn height(&self) -> usize {
        self.height.max(self.used)
    }

    /// Ends a frame, and says whether that ends a spike.
    pub(crate) fn end_frame(&mut self) -> bool {
        self.height = self.height();
        let is_calm = std::mem::take(&mut self.used) < self.height / 2 && self.height > FEW;
        self.calm_frames = if is_calm { self.calm_frames + 1 } else { 0 };
        let is_over = self.calm_frames == CALM_FRAMES;
        if is_over {
            *self = Self::default();
        }
        is_over
    }
}

/// Memory `T` that grows with use, and starts afresh once a spike is over.
#[derive(Debug, Default)]
pub(crate) struct Elastic<T> {
    memory: T,
    spike: Spike,
}

impl<T: Default> Elastic<T> {
    /// The memory, and where to note how much of it is used.
    pub(crate) fn lend(&mut self) -> (&mut T, &mut Spike) {
        (&mut self.memory, &mut self.spike)
    }

    /// Ends a frame. If that ends a spike, it gives the memory up.
    pub(crate) fn end_frame(&mut self) -> Option<T> {
        self.spike.end_frame().then(|| self.trim())
    }

    /// Gives the memory up now.
    pub(crate) fn trim(&mut self) -> T {
        std::mem::take(self).memory
    }
}
