//! Threads that mesh chunks straight into leased memory. They make no GL call.

use crate::mesher::{self, Vertex};
use crate::world::World;
use glam::IVec2;
use glow_stream::Lease;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex};
use std::thread::Scope;

/// A chunk, the room for its mesh, and where to send that.
type Job = (IVec2, Lease<Vertex>, Sender<Lease<Vertex>>);

/// The threads end once this is dropped.
pub struct Workers(Sender<Job>);

impl Workers {
    pub fn spawn<'scope>(scope: &'scope Scope<'scope, '_>, threads: u8) -> Self {
        let (jobs, queue) = channel::<Job>();
        let queue = Arc::new(Mutex::new(queue));
        for queue in std::iter::repeat_n(queue, threads.into()) {
            scope.spawn(move || {
                let world = World::new();
                let next = || queue.lock().ok()?.recv().ok();
                while let Some((chunk, mut lease, reply)) = next() {
                    let blocks = world.generate(chunk);
                    mesher::quads(&blocks).for_each(|quad| lease.extend_from_slice(&quad));
                    // If nobody wants it any more, dropping it gives its memory back.
                    reply.send(lease).ok();
                }
            });
        }
        Self(jobs)
    }

    /// The lease comes back filled, unless its thread panics.
    pub fn mesh(&self, chunk: IVec2, lease: Lease<Vertex>) -> Receiver<Lease<Vertex>> {
        let (reply, filled) = channel();
        self.0.send((chunk, lease, reply)).ok();
        filled
    }
}
