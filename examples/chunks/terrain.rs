//! Keeps the meshes of the chunks in view, all in one buffer.

use crate::camera::Camera;
use crate::mesher::Vertex;
use crate::workers::Workers;
use glam::IVec2;
use glow_stream::draws::Mesh;
use glow_stream::glow::{self, HasContext};
use glow_stream::{Lease, Slice, StreamBuffer, Target};
use offset_allocator::{Allocation, Allocator};
use std::collections::{HashMap, VecDeque};
use std::sync::mpsc::{Receiver, TryRecvError};
use support::Result;

/// The room in a lease. The most rugged chunks need about half.
const CHUNK_QUADS: usize = 1 << 14;
/// The room in the buffer.
const ALL_QUADS: usize = 1 << 21;
const MOST_LEASES: usize = 16;

/// Its context stays current for as long as it is used.
pub struct Terrain<'a> {
    gl: &'a glow::Context,
    vertices: Slice,
    /// Two triangles for each quad. Every mesh uses the start of these.
    indices: Slice,
    /// Places meshes among the vertices, counting in quads.
    allocator: Allocator,
    meshes: HashMap<IVec2, (Allocation, Mesh)>,
    staging: StreamBuffer,
    workers: Workers,
    /// The chunks that the workers have, oldest first.
    pending: VecDeque<(IVec2, Receiver<Lease<Vertex>>)>,
}

impl<'a> Terrain<'a> {
    /// # Safety
    ///
    /// The workers are joined before the context is destroyed.
    pub unsafe fn new(gl: &'a glow::Context, workers: Workers) -> Result<Self> {
        let corners = |quad| [0, 1, 2, 0, 2, 3].map(|corner| quad * 4 + corner);
        let indices: Vec<u16> = (0..CHUNK_QUADS as u16).flat_map(corners).collect();
        let indices = bytemuck::cast_slice(&indices);
        let size = ALL_QUADS * size_of::<[Vertex; 4]>();
        // SAFETY: the context is current, here and in the stream's later calls.
        unsafe {
            let [vertex_buffer, index_buffer] = [gl.create_buffer()?, gl.create_buffer()?];
            gl.bind_buffer(glow::ARRAY_BUFFER, Some(vertex_buffer));
            gl.buffer_data_size(glow::ARRAY_BUFFER, size as i32, glow::STATIC_DRAW);
            gl.bind_buffer(glow::COPY_WRITE_BUFFER, Some(index_buffer));
            gl.buffer_data_u8_slice(glow::COPY_WRITE_BUFFER, indices, glow::STATIC_DRAW);
            Ok(Self {
                gl,
                vertices: Slice::of_buffer(vertex_buffer, 0..size, size_of::<Vertex>())?,
                indices: Slice::of_buffer(index_buffer, 0..indices.len(), size_of::<u16>())?,
                allocator: Allocator::new(ALL_QUADS as u32),
                meshes: HashMap::new(),
                staging: StreamBuffer::new(gl, Target::Vertex)?,
                workers,
                pending: VecDeque::new(),
            })
        }
    }

    /// Frees the chunks that were left behind, and has those ahead meshed. With `complete` it
    /// waits for them, and without it they appear when they are ready.
    pub fn update(&mut self, camera: &Camera, complete: bool) -> Result {
        let kept = camera.chunks(48.0);
        // The room can be used again at once, since a copy is queued behind the earlier draws.
        for (_, (allocation, _)) in self.meshes.extract_if(|chunk, _| !kept.contains(chunk)) {
            self.allocator.free(allocation);
        }

        let mut missing = camera.chunks(16.0);
        missing.retain(|chunk| {
            !self.meshes.contains_key(chunk) && self.pending.iter().all(|job| job.0 != *chunk)
        });
        let mut missing = missing.into_iter();
        loop {
            for chunk in missing.by_ref().take(MOST_LEASES - self.pending.len()) {
                // SAFETY: no worker outlives the context.
                let lease = unsafe { self.staging.lease(self.gl, 4 * CHUNK_QUADS) }?;
                self.pending.push_back((chunk, self.workers.mesh(chunk, lease)));
            }
            while let Some((chunk, filled)) = self.pending.front() {
                let reply =
                    if complete { filled.recv().map_err(Into::into) } else { filled.try_recv() };
                let lease = match reply {
                    Ok(lease) => lease,
                    Err(TryRecvError::Empty) => break,
                    Err(TryRecvError::Disconnected) => return Err("a worker panicked".into()),
                };
                self.place(*chunk, lease)?;
                self.pending.pop_front();
            }
            // The committed leases' memory is used again once the GPU has made the copies.
            self.staging.end_frame(self.gl)?;
            if !complete || missing.len() == 0 {
                return Ok(());
            }
        }
    }

    fn place(&mut self, chunk: IVec2, mut lease: Lease<Vertex>) -> Result {
        let quads = lease.len() / 4;
        let allocation =
            self.allocator.allocate(quads as u32).ok_or("the terrain's buffer is full")?;
        let vertices = self.vertices.range(4 * allocation.offset as usize..).range(..4 * quads);
        // SAFETY: the slice is of this frame, and the buffer is ours.
        unsafe { self.staging.commit(self.gl, &mut lease)?.copy_into(self.gl, vertices) }?;
        let mesh = Mesh::indexed(glow::TRIANGLES, vertices, self.indices.range(..6 * quads))?;
        self.meshes.insert(chunk, (allocation, mesh));
        Ok(())
    }

    /// The chunks that the camera sees, nearest first.
    pub fn visible(&self, camera: &Camera) -> impl Iterator<Item = (IVec2, &Mesh)> {
        let chunks = camera.chunks(0.0).into_iter();
        chunks.filter_map(|chunk| Some((chunk, &self.meshes.get(&chunk)?.1)))
    }

    pub fn destroy(mut self) {
        // The workers may still have some leases, and the stream can free only those that are back.
        self.pending.iter().for_each(|(_, filled)| drop(filled.recv()));
        self.staging.destroy(self.gl);
        for slice in [self.vertices, self.indices] {
            // SAFETY: the context is current, and made it.
            unsafe { self.gl.delete_buffer(slice.buffer()) };
        }
    }
}
