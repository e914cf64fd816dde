//! The published `egui_glow`, fed the same pictures. Only the tests and benchmarks use it.

use super::painter::{Callback, Picture};
use egui::epaint::{ClippedPrimitive, Primitive};
use glow_stream::glow;
use std::ffi::{CStr, c_void};
use std::sync::Arc;

pub struct Reference {
    painter: egui_glow::Painter,
    /// For the callbacks, since `egui_glow` may have another version of glow.
    gl: Arc<glow::Context>,
}

impl Reference {
    /// # Safety
    ///
    /// `loader` belongs to the context that is current for as long as this lives.
    pub unsafe fn new(loader: impl Fn(&CStr) -> *const c_void) -> Self {
        // SAFETY: the caller vouches for the context.
        let (theirs, ours) = unsafe {
            let theirs = egui_glow::glow::Context::from_loader_function_cstr(&loader);
            (theirs, glow::Context::from_loader_function_cstr(&loader))
        };
        let dithering = false;
        let painter = egui_glow::Painter::new(Arc::new(theirs), "", None, dithering);
        Self { painter: painter.expect("egui_glow starts"), gl: Arc::new(ours) }
    }

    /// The picture's primitives, with each callback wrapped as `egui_glow` wants it.
    pub fn translate(&self, picture: &Picture) -> Vec<ClippedPrimitive> {
        let mut primitives = picture.primitives.clone();
        for clipped in &mut primitives {
            if let Primitive::Callback(callback) = &mut clipped.primitive {
                let inner = Arc::clone(&callback.callback).downcast::<Callback>();
                let (inner, gl) = (inner.expect("it is our callback"), Arc::clone(&self.gl));
                callback.callback = Arc::new(egui_glow::CallbackFn::new(move |info, _| {
                    inner(&gl, &info).expect("the callback draws");
                }));
            }
        }
        primitives
    }

    /// Paints `picture`, whose primitives were [translated](Self::translate).
    pub fn paint(&mut self, picture: &Picture, primitives: &[ClippedPrimitive]) {
        for (&id, deltas) in &picture.textures.set {
            deltas.iter().for_each(|delta| self.painter.set_texture(id, delta));
        }
        self.painter.paint_primitives(picture.size, picture.pixels_per_point, primitives);
        picture.textures.free.iter().for_each(|&id| self.painter.free_texture(id));
    }
}

impl Drop for Reference {
    fn drop(&mut self) {
        self.painter.destroy();
    }
}
