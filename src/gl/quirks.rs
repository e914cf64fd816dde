//! Driver faults that no choice of strategy avoids. The rules say which a driver has.

/// The faults that a stream has to work around.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Quirks {
    /// Draws read past the last vertex.
    pub(crate) over_reads: bool,
    /// Each update of a buffer costs more than new storage would, even just after it was orphaned.
    pub(crate) slow_updates: bool,
    /// Pointing an attribute costs more than setting it as a constant, and asking for a constant is quick.
    pub(crate) slow_pointers: bool,
    /// A draw reads its vertices and indices before it returns, so a buffer can be rewritten at once.
    pub(crate) reads_in_draws: bool,
    /// A vertex array keeps drawing from a buffer's old storage until it is bound again.
    pub(crate) keeps_old_storage: bool,
    /// A vertex buffer that has stayed bound is taken to be idle. Its memory is given out again when it
    /// is deleted, or specified anew at the same size, though draws may still be reading it.
    pub(crate) reuses_busy_storage: bool,
    /// A copy into a buffer can overtake earlier draws that read it, unless they have been flushed.
    pub(crate) hoists_copies: bool,
    /// A draw of about 16,384 instances can crash.
    pub(crate) fragile_instances: bool,
    /// A buffer that was allocated through `DRAW_INDIRECT_BUFFER` cannot be updated.
    pub(crate) loses_indirect_binding: bool,
    /// Texture uploads from a pixel buffer can be wrong, crash, leak or stall.
    pub(crate) faulty_pixel_buffers: bool,
    /// A texture upload from client memory can overtake a smaller one that came before it.
    pub(crate) reorders_uploads: bool,
    /// A texture upload from client memory can overtake a draw that has not been flushed.
    pub(crate) hoists_uploads: bool,
    /// A large texture upload from client memory can hang or crash.
    pub(crate) fragile_uploads: bool,
    /// `glCheckFramebufferStatus` spoils the colour attachment until that is attached again.
    pub(crate) harmful_status_checks: bool,
    /// A `glReadPixels` into a pixel buffer waits for the GPU, and takes longer than a plain one.
    pub(crate) blocking_pack_buffers: bool,
    /// A compute shader is compiled for the values of its uniforms, and an earlier version can run.
    pub(crate) stale_kernels: bool,
    /// A fence signals at once, and `glFinish` returns, if no command has been issued since the last flush.
    pub(crate) hasty_fences: bool,
    /// A fence reads as signalled for a moment while another thread submits its commands.
    pub(crate) racy_fences: bool,
    /// Once a context is destroyed, the others use memory that was freed with it.
    pub(crate) dangling_contexts: bool,
}
