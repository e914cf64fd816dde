//! Keeps the meshes of the chunks in view, all in one pool.

use crate::camera::Camera;
use crate::mesher::VERTEX;
use crate::workers::{Reply, Workers};
use glam::IVec2;
use glow_stream::glow;
use glow_stream::scene::{MeshId, MeshPool};
use std::collections::{HashMap, VecDeque};
use std::sync::mpsc::{Receiver, TryRecvError};
use support::Result;

/// The most chunks that the workers have at once, so that the nearest never wait long.
const MOST_PENDING: usize = 16;

/// Its context stays current for as long as it is used.
pub struct Terrain<'a> {
    gl: &'a glow::Context,
    pub pool: MeshPool,
    meshes: HashMap<IVec2, MeshId>,
    workers: Workers,
    /// The chunks that the workers have, oldest first.
    pending: VecDeque<(IVec2, Receiver<Reply>)>,
}

impl<'a> Terrain<'a> {
    pub fn new(gl: &'a glow::Context, workers: Workers) -> Result<Self> {
        // SAFETY: the context is current, here and in the pool's later calls.
        let pool = unsafe { MeshPool::new(gl, VERTEX) }?;
        Ok(Self { gl, pool, meshes: HashMap::new(), workers, pending: VecDeque::new() })
    }

    /// Frees the chunks that were left behind, and has those ahead meshed. With `complete` it
    /// waits for them, and without it they appear when they are ready.
    pub fn update(&mut self, camera: &Camera, complete: bool) -> Result {
        let kept = camera.chunks(48.0);
        for (_, mesh) in self.meshes.extract_if(|chunk, _| !kept.contains(chunk)) {
            self.pool.remove(self.gl, mesh)?;
        }

        let mut missing = camera.chunks(16.0);
        missing.retain(|chunk| {
            !self.meshes.contains_key(chunk) && self.pending.iter().all(|job| job.0 != *chunk)
        });
        let room = if complete { missing.len() } else { MOST_PENDING - self.pending.len() };
        let jobs = missing.into_iter().take(room).map(|chunk| (chunk, self.workers.mesh(chunk)));
        self.pending.extend(jobs);
        while let Some((chunk, mesh)) = self.pending.front() {
            let data =
                match if complete { mesh.recv().map_err(Into::into) } else { mesh.try_recv() } {
                    Ok(data) => data?,
                    Err(TryRecvError::Empty) => break,
                    Err(TryRecvError::Disconnected) => return Err("a worker panicked".into()),
                };
            self.meshes.insert(*chunk, self.pool.insert(self.gl, &data)?);
            self.pending.pop_front();
        }
        Ok(())
    }

    /// The chunks that the camera sees, nearest first.
    pub fn visible(&self, camera: &Camera) -> impl Iterator<Item = (IVec2, MeshId)> {
        let chunks = camera.chunks(0.0).into_iter();
        chunks.filter_map(|chunk| Some((chunk, *self.meshes.get(&chunk)?)))
    }

    pub fn destroy(mut self) {
        self.pool.destroy(self.gl);
    }
}
