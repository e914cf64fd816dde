//! Threads that make the chunks' meshes, ready for a pool. They make no GL call.

use crate::mesher;
use crate::world::World;
use glam::IVec2;
use glow_stream::Error;
use glow_stream::scene::MeshData;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex};

pub type Reply = Result<MeshData, Error>;

/// It sends a chunk, and where its mesh goes. The threads end once this is dropped.
pub struct Workers(Sender<(IVec2, Sender<Reply>)>);

impl Workers {
    pub fn spawn(threads: u8) -> Self {
        let (jobs, queue) = channel::<(IVec2, Sender<Reply>)>();
        let queue = Arc::new(Mutex::new(queue));
        for queue in std::iter::repeat_n(queue, threads.into()) {
            std::thread::spawn(move || {
                let world = World::new();
                let next = || queue.lock().ok()?.recv().ok();
                while let Some((chunk, reply)) = next() {
                    reply.send(mesher::mesh(&world.generate(chunk))).ok();
                }
            });
        }
        Self(jobs)
    }

    /// The mesh comes, unless its thread panics.
    pub fn mesh(&self, chunk: IVec2) -> Receiver<Reply> {
        let (reply, mesh) = channel();
        self.0.send((chunk, reply)).ok();
        mesh
    }
}
