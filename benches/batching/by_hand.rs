//! The baselines: quads drawn with plain GL.

use glow_stream::glow::{self, HasContext};

/// The components, type and offset of each attribute, in order of location. Bytes are normalized.
pub type Fields = [(i32, u32, i32)];

/// A vertex array with a buffer of vertices, and one that holds the indices of strips of four.
pub struct Quads<'a> {
    gl: &'a glow::Context,
    array: glow::VertexArray,
    vertices: glow::Buffer,
}

impl<'a> Quads<'a> {
    /// For up to `count` quads of `V`s. Its objects are left bound, and last as long as the context.
    pub fn new<V>(gl: &'a glow::Context, fields: &Fields, count: u16) -> Self {
        let quad = |n: u16| [0, 1, 2, 2, 1, 3].map(|corner| 4 * n + corner);
        let indices: Vec<_> = (0..count).map(quad).collect();
        let (indices, stride) = (bytemuck::cast_slice(&indices), size_of::<V>() as i32);
        // SAFETY: a benchmark's context is current throughout.
        unsafe {
            let (array, vertices) =
                (gl.create_vertex_array().unwrap(), gl.create_buffer().unwrap());
            gl.bind_vertex_array(Some(array));
            gl.bind_buffer(glow::ELEMENT_ARRAY_BUFFER, gl.create_buffer().ok());
            gl.buffer_data_u8_slice(glow::ELEMENT_ARRAY_BUFFER, indices, glow::STATIC_DRAW);
            gl.bind_buffer(glow::ARRAY_BUFFER, Some(vertices));
            for (location, &(size, kind, offset)) in (0..).zip(fields) {
                gl.enable_vertex_attrib_array(location);
                gl.vertex_attrib_pointer_f32(
                    location,
                    size,
                    kind,
                    kind != glow::FLOAT,
                    stride,
                    offset,
                );
            }
            Self { gl, array, vertices }
        }
    }

    pub fn bind(&self) {
        // SAFETY: a benchmark's context is current throughout.
        unsafe {
            self.gl.bind_vertex_array(Some(self.array));
            self.gl.bind_buffer(glow::ARRAY_BUFFER, Some(self.vertices));
        }
    }

    /// One `glBufferData` and one draw. This is bound.
    pub fn upload_and_draw<V: bytemuck::Pod>(&self, quads: &[[V; 4]]) {
        let (gl, bytes) = (self.gl, bytemuck::cast_slice(quads));
        // SAFETY: the context is current, and the indices lie within the vertices.
        unsafe {
            gl.buffer_data_u8_slice(glow::ARRAY_BUFFER, bytes, glow::STREAM_DRAW);
            match quads.len() as i32 {
                1 => gl.draw_arrays(glow::TRIANGLE_STRIP, 0, 4),
                count => gl.draw_elements(glow::TRIANGLES, 6 * count, glow::UNSIGNED_SHORT, 0),
            }
        }
    }
}

/// Quads written through a bare pointer into a persistent mapping, with no check and no fence.
pub struct Mapped<'a, V> {
    quads: Quads<'a>,
    vertices: *mut [V; 4],
    /// If indices are written too.
    indices: Option<*mut [u16; 6]>,
    count: usize,
    /// Like a stream, it goes round several frames' worth of memory.
    frame: usize,
}

const FRAMES: usize = 3;

impl<'a, V> Mapped<'a, V> {
    pub fn new(gl: &'a glow::Context, fields: &Fields, count: usize, indexed: bool) -> Self {
        let quads = Quads::new::<V>(gl, fields, count as u16);
        let map = |target, quad_size: usize| {
            let size = (FRAMES * count * quad_size) as i32;
            let flags = glow::MAP_WRITE_BIT | glow::MAP_PERSISTENT_BIT | glow::MAP_COHERENT_BIT;
            // SAFETY: the context is current, and a buffer is bound to the target.
            let mapping = unsafe {
                gl.buffer_storage(target, size, None, flags);
                gl.map_buffer_range(target, 0, size, flags)
            };
            assert!(!mapping.is_null(), "this baseline needs persistent mapping");
            mapping
        };
        let vertices = map(glow::ARRAY_BUFFER, size_of::<[V; 4]>()).cast();
        let indices = indexed.then(|| map(glow::ELEMENT_ARRAY_BUFFER, 12).cast());
        Self { quads, vertices, indices, count, frame: 0 }
    }

    /// Writes a quad for each item, and draws them. The GPU is idle.
    #[inline(always)]
    pub fn fill_and_draw<T>(&mut self, items: &[T], quad: impl Fn(&T) -> [V; 4]) {
        assert_eq!(items.len(), self.count);
        self.frame = (self.frame + 1) % FRAMES;
        let first = self.frame * self.count;
        self.quads.bind();
        // SAFETY: the mappings hold `FRAMES` times `count` quads, and the GPU is not reading them.
        unsafe {
            let vertices = self.vertices.add(first);
            match self.indices.map(|indices| indices.add(first)) {
                None => {
                    items.iter().enumerate().for_each(|(n, item)| vertices.add(n).write(quad(item)))
                }
                Some(indices) => items.iter().enumerate().for_each(|(n, item)| {
                    vertices.add(n).write(quad(item));
                    indices.add(n).write([0, 1, 2, 2, 1, 3].map(|corner| 4 * n as u16 + corner));
                }),
            }
            let offset = if self.indices.is_some() { 12 * first as i32 } else { 0 };
            let (gl, count, base) = (self.quads.gl, 6 * self.count as i32, 4 * first as i32);
            gl.draw_elements_base_vertex(
                glow::TRIANGLES,
                count,
                glow::UNSIGNED_SHORT,
                offset,
                base,
            );
        }
    }
}
