//! The GLSL through which a shader finds its row and reads tables, and the attributes that feed it.

use crate::draws::{DrawList, Route};
use crate::gl::glsl::shader;
use crate::{Attribute, Error, glow};

/// The record of a draw that reads a [`Table`](super::Table): the number of a row that has been
/// [checked](super::Table::row).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Row(pub(super) u32);

// SAFETY: it is an integer.
unsafe impl bytemuck::NoUninit for Row {}

impl Row {
    /// The attributes of the record, for a [`DrawList`]. They take location 15.
    pub const RECORD: &[Attribute] = &[Attribute::new(15, 1, glow::UNSIGNED_INT, 0).integer()];
}

/// An attribute that a [pool](super::MeshPool) fills with each vertex's number within its mesh, as
/// morph targets need. It takes 4 bytes at `offset`, and location 14.
///
/// The shader reads it by calling [`vertex_number()`](DrawList::glsl). Unlike `gl_VertexID`, it is the
/// same on every route.
pub const fn vertex_number(offset: usize) -> Attribute {
    Attribute::new(14, 1, glow::UNSIGNED_INT, offset).integer()
}

pub(super) fn is_vertex_number(attribute: &Attribute) -> bool {
    *attribute == vertex_number(attribute.offset)
}

impl DrawList<Row> {
    /// GLSL for the vertex shader, to go straight after its `#version` line. That is 330, 300 es or later.
    ///
    /// It defines `uint draw_row()`. If the vertex has a [`vertex_number`], it also defines
    /// `uint vertex_number()`. On the web the text depends on the route, so draw such a shader only through
    /// lists that were built alike.
    pub fn glsl(&self) -> String {
        draw_glsl(self.route() == Route::DrawId, self.vertex().iter().any(is_vertex_number))
    }
}

#[cfg(webgl)]
impl crate::draws::Builder<Row> {
    /// Lets the list use `WEBGL_multi_draw`, where the browser has it. `context` is the one that you gave glow.
    ///
    /// The list then keeps a texture of its own on the context's last texture unit, with no sampler object. Its self-test runs
    /// when it is built, and leaves your state as it was.
    pub fn webgl(mut self, context: &web_sys::WebGl2RenderingContext) -> Self {
        self.webgl = crate::driver::WebGl::of(context);
        self
    }
}

pub(super) fn draw_glsl(has_draw_ids: bool, has_numbers: bool) -> String {
    let number = if has_numbers { shader!("scene/vertex_number.glsl") } else { "" };
    let row = if has_draw_ids { shader!("webgl/row.glsl") } else { shader!("scene/row.glsl") };
    [row, number].concat()
}

/// For a table whose rows have so many `parts`.
pub(super) fn table_glsl(name: &str, parts: usize) -> Result<String, Error> {
    let is_name = name.starts_with(|first: char| first.is_ascii_alphabetic())
        && name.chars().all(|next| next.is_ascii_alphanumeric() || next == '_')
        && !(name.starts_with("gl_") || name.contains("__") || name.ends_with('_'));
    if !is_name {
        return Err(Error::invalid(format!("{name:?} cannot be the start of names in GLSL")));
    }
    let functions = shader!("scene/table.glsl").replace("TABLE", name);
    Ok(format!("const highp uint {name}_parts = {parts}u;\n{functions}"))
}
