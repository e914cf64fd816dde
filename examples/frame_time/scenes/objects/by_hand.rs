//! The objects drawn with no help from the library.

use super::{Objects, Record, begin};
use crate::contenders::Streams;
use crate::lists::Listed;
use glow_stream::glow::{self, HasContext};
use glow_stream::{Slice, Target, VertexArray};
use std::ffi::c_void;
use support::glsl::{self, shader};
use support::upload::{Floor, Upload};
use support::{Frame, Result, Screen};

type Command = [i32; 5];
type MultiDrawElements = unsafe extern "system" fn(u32, u32, *const c_void, i32, i32);

/// One multi-draw with no checks, and a store into a mapping for each record and each command.
pub struct MultiDraw<'a> {
    records: Floor<'a>,
    commands: Floor<'a>,
    layout: VertexArray,
    /// The count and the first index of each mesh.
    spans: Vec<[i32; 2]>,
    call: MultiDrawElements,
}

impl<'a> MultiDraw<'a> {
    pub fn new(screen: &'a Screen, scene: &Objects) -> Result<Self> {
        let (gl, address) = (screen.gl(), screen.proc_address(c"glMultiDrawElementsIndirect"));
        let needs = ["GL_ARB_buffer_storage", "GL_ARB_multi_draw_indirect", "GL_ARB_base_instance"];
        if address.is_null() || !needs.iter().all(|&name| gl.supported_extensions().contains(name))
        {
            return Err(format!("multi-draw needs {}", needs.join(", ")).into());
        }
        let room = |size| 3 * scene.kinds.len() * size;
        let mut records = Floor::new(gl, Target::Vertex, room(size_of::<Record>()));
        let ring = records.upload::<Record>(gl, &[]).buffer;
        let ring = Slice::of_buffer(ring, 0..room(size_of::<Record>()), size_of::<Record>())?;
        // SAFETY: the screen's context is current, and made the buffers. The address is of a function
        // that it has, with that signature.
        let (layout, call) = unsafe {
            let mut layout =
                VertexArray::new(gl, &[Objects::VERTEX[0], Objects::RECORD[0].per_instance()])?;
            layout.bind(gl);
            layout.set_vertices(gl, scene.vertices);
            layout.set_instances(gl, ring);
            gl.bind_buffer(glow::ELEMENT_ARRAY_BUFFER, Some(scene.indices[0].buffer()));
            layout.unbind(gl);
            (layout, std::mem::transmute::<*const c_void, MultiDrawElements>(address))
        };
        let commands = Floor::new(gl, Target::Indirect, room(size_of::<Command>()));
        let spans =
            scene.indices.iter().map(|indices| [indices.count(), indices.first()]).collect();
        Ok(Self { records, commands, layout, spans, call })
    }
}

impl Streams<Objects> for MultiDraw<'_> {
    fn submit(&mut self, gl: &glow::Context, scene: &mut Objects, _: &Frame) {
        begin(gl, Some(scene.program));
        let start = self.commands.upload::<Command>(gl, &[]);
        for (kind, record) in scene.each() {
            let at = self.records.upload(gl, std::slice::from_ref(record)).offset as usize;
            let ([count, first], base) = (self.spans[kind], at / size_of::<Record>());
            self.commands.upload::<Command>(gl, &[[count, 1, first, 0, base as i32]]);
        }
        let (offset, count) = (start.offset as usize as *const c_void, scene.kinds.len() as i32);
        // SAFETY: the screen's context is current, and the commands and their records were written.
        unsafe {
            self.layout.bind(gl);
            gl.bind_buffer(glow::DRAW_INDIRECT_BUFFER, Some(start.buffer));
            (self.call)(glow::TRIANGLES, glow::UNSIGNED_SHORT, offset, count, 0);
        }
        self.records.end_frame(gl);
        self.commands.end_frame(gl);
    }

    fn waits(&self) -> Option<u64> {
        Some(self.records.waits()? + self.commands.waits()?)
    }
}

/// A `glUniformMatrix4fv` and a draw for each object, as most renderers start out.
pub struct Uniforms {
    program: glow::Program,
    record: Option<glow::UniformLocation>,
}

impl Uniforms {
    pub fn new(gl: &glow::Context) -> Result<Self> {
        let stages =
            glsl::stages(shader!("examples/objects/uniform.vert"), shader!("vertex_color.frag"));
        // SAFETY: the screen's context is current.
        unsafe {
            let program = glsl::program(gl, &stages, &["position"])?;
            Ok(Self { program, record: gl.get_uniform_location(program, "record") })
        }
    }
}

impl Streams<Objects> for Uniforms {
    fn submit(&mut self, gl: &glow::Context, scene: &mut Objects, _: &Frame) {
        begin(gl, Some(self.program));
        // SAFETY: the screen's context is current, and the indices lie within the vertices.
        unsafe {
            scene.layout.bind(gl);
            scene.layout.set_vertices(gl, scene.vertices);
            gl.bind_buffer(glow::ELEMENT_ARRAY_BUFFER, Some(scene.indices[0].buffer()));
            for (kind, record) in scene.each() {
                let (indices, record) =
                    (scene.indices[kind], bytemuck::cast_ref::<_, [f32; 16]>(record));
                gl.uniform_matrix_4_f32_slice(self.record.as_ref(), false, record);
                gl.draw_elements(
                    glow::TRIANGLES,
                    indices.count(),
                    glow::UNSIGNED_SHORT,
                    indices.offset(),
                );
            }
        }
    }

    fn waits(&self) -> Option<u64> {
        None
    }
}
