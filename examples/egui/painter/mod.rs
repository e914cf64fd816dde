//! An egui painter on streams. The tests and benchmarks compare it with `egui_glow`'s.

mod textures;

use egui::epaint::{ClippedPrimitive, PaintCallback, Primitive, Vertex, ViewportInPixels};
use egui::{FullOutput, PaintCallbackInfo, PlatformOutput, Rect, TexturesDelta};
use glow_stream::glow::{self, HasContext};
use glow_stream::texture::TextureStream;
use glow_stream::{Attribute, Builder, Part, Slice, StreamBuffer, Target, VertexArray};
use std::mem::offset_of;
use support::glsl::{self, shader};
use textures::Textures;

pub type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

/// What a [`PaintCallback`] has to hold. It runs with the viewport and the scissor box set, and
/// may change any state but the framebuffer.
pub type Callback = Box<dyn Fn(&glow::Context, &PaintCallbackInfo) -> Result + Send + Sync>;

/// One frame of egui's output, tessellated.
pub struct Picture {
    pub size: [u32; 2],
    pub pixels_per_point: f32,
    pub primitives: Vec<ClippedPrimitive>,
    pub textures: TexturesDelta,
}

impl Picture {
    /// Splits a frame of `size` pixels into what is to be painted, and what is for the window.
    pub fn of(
        context: &egui::Context,
        output: FullOutput,
        size: [u32; 2],
    ) -> (Self, PlatformOutput) {
        let FullOutput { pixels_per_point, textures_delta: textures, .. } = output;
        let primitives = context.tessellate(output.shapes, pixels_per_point);
        (Self { size, pixels_per_point, primitives, textures }, output.platform_output)
    }
}

impl Drop for Picture {
    fn drop(&mut self) {
        // Painting only borrows the changes, and egui asserts that none is dropped unseen.
        self.textures.clear();
    }
}

const ATTRIBUTES: [Attribute; 3] = [
    Attribute::new(0, 2, glow::FLOAT, offset_of!(Vertex, pos)),
    Attribute::new(1, 2, glow::FLOAT, offset_of!(Vertex, uv)),
    Attribute::new(2, 4, glow::UNSIGNED_BYTE, offset_of!(Vertex, color)),
];

pub struct Painter {
    pub vertices: StreamBuffer,
    pub indices: StreamBuffer,
    pub textures: Textures,
    layout: VertexArray,
    program: glow::Program,
    centre: Option<glow::UniformLocation>,
    /// Where each primitive's vertices and indices lie in this frame's two uploads.
    parts: [Vec<Part>; 2],
}

impl Painter {
    /// `builder` gives the settings of each stream.
    ///
    /// # Safety
    ///
    /// `gl` is current, and every later call gets this same context, current.
    pub unsafe fn new(gl: &glow::Context, builder: impl Fn(Target) -> Builder) -> Result<Self> {
        let stages = glsl::stages(shader!("examples/egui.vert"), shader!("examples/egui.frag"));
        // SAFETY: the caller's promise is the one that the streams ask for.
        unsafe {
            let program = glsl::program(gl, &stages, &["position", "uv", "tint"])?;
            let pixels = builder(Target::PixelUnpack).label("egui pixels");
            // The painter promises nothing about the unpack settings, so it need not ask for them.
            let pixels = TextureStream::builder().stream(pixels).restore_unpack(false);
            // An index stream binds its buffers to whichever vertex array is bound.
            let mut layout = VertexArray::new(gl, &ATTRIBUTES)?.own_attributes(false);
            layout.bind(gl);
            let indices = builder(Target::Index).label("egui indices").build(gl)?;
            layout.unbind(gl);
            Ok(Self {
                vertices: builder(Target::Vertex).label("egui vertices").build(gl)?,
                indices,
                textures: Textures::new(pixels.build(gl)?),
                layout,
                program,
                centre: gl.get_uniform_location(program, "centre"),
                parts: Default::default(),
            })
        }
    }

    /// Paints over the bound framebuffer. Leaves the scissor test off and no vertex array bound.
    pub fn paint(&mut self, gl: &glow::Context, picture: &Picture) -> Result {
        // SAFETY: the context is current, as promised to `new`.
        unsafe {
            self.take_state(gl, picture);
            let drawn = self.draw(gl, picture);
            // A frame that failed has to end too, or the next would be added to it.
            let ended = [self.vertices.end_frame(gl), self.indices.end_frame(gl)];
            let freed = self.textures.end_frame(gl, &picture.textures);
            self.layout.unbind(gl);
            gl.disable(glow::SCISSOR_TEST);
            drawn?;
            Ok(ended.into_iter().chain([freed]).collect::<std::result::Result<(), _>>()?)
        }
    }

    /// # Safety
    ///
    /// The context is current, with the state of `take_state`.
    unsafe fn draw(&mut self, gl: &glow::Context, picture: &Picture) -> Result {
        // SAFETY: the caller vouches for the context.
        unsafe { self.textures.update(gl, &picture.textures) }?;
        let meshes = picture.primitives.iter().filter_map(|clipped| match &clipped.primitive {
            Primitive::Mesh(mesh) => Some(mesh),
            _ => None,
        });
        let [vertex_parts, index_parts] = &mut self.parts;
        let vertices = meshes.clone().map(|mesh| &mesh.vertices[..]);
        let vertices = gather(gl, &mut self.vertices, vertices, vertex_parts)?;
        let indices = meshes.map(|mesh| &mesh.indices[..]);
        let indices = gather(gl, &mut self.indices, indices, index_parts)?;

        let mut next_mesh = 0;
        for ClippedPrimitive { clip_rect, primitive } in &picture.primitives {
            // SAFETY: the context is current and the layout bound. Both slices are of this frame,
            // and egui keeps a mesh's indices within its vertices.
            unsafe {
                match primitive {
                    Primitive::Mesh(mesh) => {
                        let [v, i] = self.parts.each_ref().map(|parts| parts[next_mesh]);
                        next_mesh += 1;
                        clip(gl, picture, *clip_rect);
                        self.textures.bind(gl, mesh.texture_id)?;
                        let (vertices, indices) = (vertices.part(v), indices.part(i));
                        self.layout.draw_indexed(gl, glow::TRIANGLES, vertices, indices)?;
                    }
                    Primitive::Clear(rect) => {
                        clip(gl, picture, clip_rect.intersect(*rect));
                        gl.clear_color(0.0, 0.0, 0.0, 0.0);
                        gl.clear(glow::COLOR_BUFFER_BIT);
                    }
                    Primitive::Callback(callback) if callback.rect.is_positive() => {
                        self.layout.unbind(gl);
                        let called = call(gl, picture, *clip_rect, callback);
                        self.take_state(gl, picture);
                        called?;
                    }
                    Primitive::Callback(_) => {}
                }
            }
        }
        Ok(())
    }

    /// Sets all that the meshes rely on, whatever the application or a callback left behind.
    ///
    /// # Safety
    ///
    /// The context is current.
    unsafe fn take_state(&mut self, gl: &glow::Context, picture: &Picture) {
        use glow::{ONE, ONE_MINUS_DST_ALPHA, ONE_MINUS_SRC_ALPHA};
        let [width, height] = picture.size;
        let [x, y] = picture.size.map(|side| side as f32 / picture.pixels_per_point / 2.0);
        // SAFETY: the context is current, and made the program and the layout.
        unsafe {
            self.layout.bind(gl);
            gl.use_program(Some(self.program));
            gl.uniform_2_f32(self.centre.as_ref(), x, y);
            gl.active_texture(glow::TEXTURE0);
            gl.viewport(0, 0, width as i32, height as i32);
            gl.color_mask(true, true, true, true);
            gl.blend_equation(glow::FUNC_ADD);
            gl.blend_func_separate(ONE, ONE_MINUS_SRC_ALPHA, ONE_MINUS_DST_ALPHA, ONE);
            [glow::BLEND, glow::SCISSOR_TEST].into_iter().for_each(|on| gl.enable(on));
            [glow::DEPTH_TEST, glow::CULL_FACE].into_iter().for_each(|off| gl.disable(off));
            if !gl.version().is_embedded && gl.version().major >= 3 {
                gl.disable(glow::FRAMEBUFFER_SRGB);
            }
        }
    }

    pub fn destroy(mut self, gl: &glow::Context) {
        self.vertices.destroy(gl);
        self.indices.destroy(gl);
        // SAFETY: the context is current, as promised to `new`.
        unsafe {
            self.textures.destroy(gl);
            self.layout.destroy(gl);
            gl.delete_program(self.program);
        }
    }
}

/// Sends `blocks` as one upload, which is one GL call where a push for each would be many.
fn gather<'a, T: bytemuck::NoUninit>(
    gl: &glow::Context,
    stream: &mut StreamBuffer,
    blocks: impl Iterator<Item = &'a [T]> + Clone,
    parts: &mut Vec<Part>,
) -> Result<Slice> {
    let bytes = blocks.clone().map(|block| stream.block_size::<T>(block.len())).sum();
    let mut writer = stream.reserve::<u8>(gl, bytes)?;
    parts.clear();
    parts.extend(blocks.map(|block| writer.block(block)));
    Ok(writer.commit()?)
}

/// # Safety
///
/// The context is current.
unsafe fn clip(gl: &glow::Context, picture: &Picture, rect: Rect) {
    let area = ViewportInPixels::from_points(&rect, picture.pixels_per_point, picture.size);
    // SAFETY: the caller vouches for the context.
    unsafe { gl.scissor(area.left_px, area.from_bottom_px, area.width_px, area.height_px) };
}

/// # Safety
///
/// The context is current.
unsafe fn call(
    gl: &glow::Context,
    picture: &Picture,
    clip_rect: Rect,
    PaintCallback { rect, callback }: &PaintCallback,
) -> Result {
    let callback: &Callback = callback.downcast_ref().ok_or("a callback is for another painter")?;
    let Picture { size: screen_size_px, pixels_per_point, .. } = *picture;
    let info = PaintCallbackInfo { viewport: *rect, clip_rect, pixels_per_point, screen_size_px };
    let area = info.viewport_in_pixels();
    // SAFETY: the caller vouches for the context.
    unsafe {
        clip(gl, picture, clip_rect);
        gl.viewport(area.left_px, area.from_bottom_px, area.width_px, area.height_px);
    }
    callback(gl, &info)
}
