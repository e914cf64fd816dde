//! An application whose glow is `egui_glow`'s: it streams a texture's pixels inside a paint
//! callback, through the painter's own context, and reads back what egui then draws with it.

use egui::epaint::{ClippedPrimitive, Mesh, PaintCallback, Primitive};
use egui_glow::glow::{self, HasContext, RGBA, TEXTURE_2D, UNSIGNED_BYTE};
use glow_stream::headless;
use glow_stream::texture::{Region, TextureStream};
use std::error::Error;
use std::sync::{Arc, Mutex};

const COLOR: egui::Color32 = egui::Color32::from_rgb(200, 120, 40);

fn main() -> Result<(), Box<dyn Error>> {
    let context = headless::Context::new(headless::Api::Any)?;
    // SAFETY: the context is current on this thread until `main` ends.
    let gl = unsafe { glow::Context::from_loader_function_cstr(|name| context.proc_address(name)) };
    let mut painter = egui_glow::Painter::new(Arc::new(gl), "", None, false)?;
    let gl = Arc::clone(painter.gl());

    let ids @ [picture, _] = [0, 1].map(egui::TextureId::User);
    let black = egui::ColorImage::filled([1, 1], egui::Color32::BLACK);
    let [texture, screen] = ids.map(|id| {
        painter.set_texture(id, &egui::epaint::ImageDelta::full(black.clone(), Default::default()));
        painter.texture(id).expect("it was just set")
    });
    // SAFETY: as above, and the painter's context is the one that the callback gets.
    let pixels = unsafe {
        gl.bind_framebuffer(glow::FRAMEBUFFER, Some(gl.create_framebuffer()?));
        let (target, color) = (glow::FRAMEBUFFER, glow::COLOR_ATTACHMENT0);
        gl.framebuffer_texture_2d(target, color, TEXTURE_2D, Some(screen), 0);
        Arc::new(Mutex::new(TextureStream::new(&gl)?))
    };

    let shared = Arc::clone(&pixels);
    let callback = egui_glow::CallbackFn::new(move |_, painter| {
        let region = Region::new(texture, [1, 1], RGBA, UNSIGNED_BYTE);
        let mut pixels = shared.lock().unwrap();
        // SAFETY: the painter keeps the texture alive.
        unsafe { pixels.upload(painter.gl(), region, &COLOR.to_array()) }.unwrap();
        pixels.end_frame(painter.gl()).unwrap();
    });
    let rect = egui::Rect::from_min_size(egui::Pos2::ZERO, egui::Vec2::ONE);
    let mut mesh = Mesh::with_texture(picture);
    mesh.add_rect_with_uv(rect, rect, egui::Color32::WHITE);
    let primitives = [
        Primitive::Callback(PaintCallback { rect, callback: Arc::new(callback) }),
        Primitive::Mesh(mesh),
    ];
    let clipped = primitives.map(|primitive| ClippedPrimitive { clip_rect: rect, primitive });
    painter.paint_primitives([1, 1], 1.0, &clipped);
    assert_eq!(painter.read_screen_rgba([1, 1]).pixels(), [COLOR]);

    pixels.lock().unwrap().destroy(&gl);
    painter.destroy();
    println!("a stream works on egui_glow's context");
    Ok(())
}
