//! Imitations of reported driver bugs. Each models a mechanism, and knows nothing of the self-test.

use super::shim::{Buffer, Call, Fault, Real, Word, names_at};
use glow_stream::Target;
use glow_stream::glow;
use std::collections::{BTreeMap, BTreeSet};

/// The buffers that a command reads, and as what.
pub fn reads(real: &Real, call: Call) -> Vec<(Target, u32)> {
    let bound = |target: Target| (target, real.bound(target.binding()));
    let mut reads = match call {
        Call::TexSubImage2D { .. } => return vec![bound(Target::PixelUnpack)],
        Call::DrawArrays { .. } | Call::DrawArraysInstanced { .. } => vec![],
        Call::DrawElements { .. } | Call::DrawElementsBaseVertex { .. } => {
            vec![bound(Target::Index)]
        }
        Call::DrawArraysIndirect { .. } => vec![bound(Target::Indirect)],
        _ => return vec![],
    };
    reads.extend([Target::Uniform, Target::Storage].map(bound));
    reads.extend(real.attributes.values().map(|&buffer| (Target::Vertex, buffer)));
    reads.retain(|read| read.1 != 0);
    reads
}

/// Skips every command that reads a buffer for which `spoiled` holds, raising `error` if given.
pub fn drop_reads(error: Option<u32>, spoiled: impl Fn(Target, Buffer) -> bool + 'static) -> Fault {
    Box::new(move |real, call| {
        let is_spoiled =
            |(target, name)| real.buffers.get(&name).is_some_and(|&buffer| spoiled(target, buffer));
        if !reads(real, call).into_iter().any(is_spoiled) {
            return real.pass(call);
        }
        real.error = real.error.or(error);
        0
    })
}

/// Changes calls on their way to the driver.
pub fn rewrite(change: impl Fn(&Real, Call) -> Call + 'static) -> Fault {
    Box::new(move |real, call| {
        let call = change(real, call);
        real.pass(call)
    })
}

/// Answers `reply` in place of each call for which `fails` holds, raising `error` if given.
pub fn refuse(
    reply: Word,
    error: Option<u32>,
    mut fails: impl FnMut(Call) -> bool + 'static,
) -> Fault {
    Box::new(move |real, call| {
        if !fails(call) {
            return real.pass(call);
        }
        real.error = real.error.or(error);
        reply
    })
}

/// Refuses any allocation that would take all buffers together past `bytes`.
pub fn limited_memory(bytes: usize) -> Fault {
    Box::new(move |real, call| match call {
        Call::BufferStorage { target, size, .. } | Call::BufferData { target, size, .. }
            if real.buffers.values().map(|buffer| buffer.size).sum::<usize>() + size
                > bytes + real.buffer_on(target).size =>
        {
            real.error = Some(glow::OUT_OF_MEMORY);
            0
        }
        _ => real.pass(call),
    })
}

/// True for the calls of function `name` whose numbers, counting from 1, are in `which`.
pub fn nth(name: &'static str, which: impl std::ops::RangeBounds<u32>) -> impl FnMut(Call) -> bool {
    let mut count = 0;
    move |call| {
        count += u32::from(call.name() == name);
        call.name() == name && which.contains(&count)
    }
}

/// When what is written to a shadow mapping reaches the real buffer.
#[derive(Clone, Copy, PartialEq)]
pub enum Arrives {
    Never,
    /// On an explicit flush or an unmap.
    WhenFlushed,
    /// The same, but the flush's offset is taken to count from the start of the buffer.
    WhenFlushedFromZero,
    /// On a flush, but only in the blocks of so many bytes that it covers whole.
    InWholeBlocks(usize),
    /// Just after each command that reads buffers.
    OneDrawLate,
    /// Just before each such command, as under a tracer.
    AtEachDraw,
    /// The same, but only for the first so many commands.
    Until(u32),
    /// Before each such command, but only within the first so many bytes of the mapping.
    Below(usize),
}

struct Shadow {
    memory: Vec<u8>,
    /// What has been delivered. Only changes are, so that live data is not written over.
    delivered: Vec<u8>,
    real: *mut u8,
    start: usize,
}

impl Shadow {
    fn deliver(&mut self, from: usize, to: usize) {
        const BLOCK: usize = 1024;
        let to = to.min(self.memory.len());
        for start in (from..to).step_by(BLOCK) {
            let range = start..to.min(start + BLOCK);
            if self.memory[range.clone()] != self.delivered[range.clone()] {
                let bytes = &self.memory[range.clone()];
                // SAFETY: the real mapping is as long as the shadow, and lives as long.
                unsafe {
                    self.real.add(start).copy_from_nonoverlapping(bytes.as_ptr(), bytes.len())
                };
                self.delivered[range].copy_from_slice(bytes);
            }
        }
    }
}

/// Hands out private memory in place of each mapping of a buffer for which `affected` holds.
pub fn shadow_maps(arrives: Arrives, affected: impl Fn(Buffer) -> bool + 'static) -> Fault {
    let mut shadows = BTreeMap::<u32, Shadow>::new();
    let mut draws = 0;
    Box::new(move |real, call| {
        let deliver_all = |shadows: &mut BTreeMap<u32, Shadow>| {
            let end = if let Arrives::Below(end) = arrives { end } else { usize::MAX };
            shadows.values_mut().for_each(|shadow| shadow.deliver(0, end));
        };
        match call {
            // Undefined contents would be drawn in place of lost writes, and could hang the driver.
            Call::BufferStorage { target, size, data: 0, flags } => {
                let zeros = vec![0u8; size];
                return real.pass(Call::BufferStorage {
                    target,
                    size,
                    data: zeros.as_ptr() as Word,
                    flags,
                });
            }
            Call::MapBufferRange { target, offset, size, access }
                if affected(real.buffer_on(target)) =>
            {
                let address = real.pass(Call::MapBufferRange { target, offset, size, access });
                let (memory, delivered) = (vec![0; size], vec![1; size]);
                let shadow = Shadow { memory, delivered, real: address as *mut u8, start: offset };
                return shadows
                    .entry(real.bound(target))
                    .insert_entry(shadow)
                    .get_mut()
                    .memory
                    .as_mut_ptr() as Word;
            }
            Call::FlushMappedBufferRange { target, offset, size } => {
                match (shadows.get_mut(&real.bound(target)), arrives) {
                    (Some(shadow), Arrives::WhenFlushed) => shadow.deliver(offset, offset + size),
                    (Some(shadow), Arrives::InWholeBlocks(block)) => {
                        shadow.deliver(
                            offset.next_multiple_of(block),
                            (offset + size) / block * block,
                        );
                    }
                    (Some(shadow), Arrives::WhenFlushedFromZero) => {
                        let offset = offset.saturating_sub(shadow.start);
                        shadow.deliver(offset, offset + size);
                    }
                    _ => {}
                }
            }
            Call::UnmapBuffer { target } => {
                if let Some(mut shadow) =
                    shadows.remove(&real.bound(target)).filter(|_| arrives != Arrives::Never)
                {
                    shadow.deliver(0, usize::MAX);
                }
            }
            Call::DeleteBuffers { count, names } => {
                shadows.retain(|name, _| !names_at(names, count).contains(name))
            }
            _ if !reads(real, call).is_empty() => {
                draws += 1;
                match arrives {
                    Arrives::Until(last) if draws > last => {}
                    Arrives::AtEachDraw | Arrives::Until(_) | Arrives::Below(_) => {
                        deliver_all(&mut shadows)
                    }
                    Arrives::OneDrawLate => {
                        real.pass(call);
                        real.pass(Call::Finish {});
                        deliver_all(&mut shadows);
                        return 0;
                    }
                    _ => {}
                }
            }
            _ => {}
        }
        real.pass(call)
    })
}

/// Nothing protects queued commands from `glBufferSubData`. Commands cannot be held back here, so
/// the fault shows as on a driver that defers them: the update goes through an unsynchronized map.
pub fn updates_overtake_draws() -> Fault {
    Box::new(move |real, call| {
        let Call::BufferSubData { target, offset, size, data } = call else {
            return real.pass(call);
        };
        let access = glow::MAP_WRITE_BIT | glow::MAP_UNSYNCHRONIZED_BIT;
        let address = real.pass(Call::MapBufferRange { target, offset, size, access }) as *mut u8;
        // SAFETY: both ranges hold `size` bytes: one by the map, and one by the call's contract.
        unsafe { address.copy_from_nonoverlapping(data as *const u8, size) };
        real.pass(Call::UnmapBuffer { target })
    })
}

/// A persistent buffer's memory is given away as it is deleted, whatever commands are queued. They
/// cannot be held back here, so this shows on a driver that defers them.
pub fn deletion_spoils_queued_draws() -> Fault {
    let mut mappings = BTreeMap::new();
    Box::new(move |real, call| {
        if let Call::DeleteBuffers { count, names } = call {
            for (start, size) in names_at(names, count).iter().filter_map(|n| mappings.remove(n)) {
                // SAFETY: the buffer is mapped at that address until the call below.
                unsafe { std::ptr::write_bytes(start as *mut u8, 0, size) };
            }
        }
        let result = real.pass(call);
        if let Call::MapBufferRange { target, size, access, .. } = call
            && access & glow::MAP_PERSISTENT_BIT != 0
        {
            mappings.insert(real.bound(target), (result, size));
        }
        result
    })
}

/// Once a command has read a buffer as `affected`, each update to it that is made while it is still
/// bound there is lost.
pub fn updates_after_a_draw_are_missed(affected: Target) -> Fault {
    let mut used = BTreeSet::new();
    Box::new(move |real, call| {
        used.retain(|&name| name == real.bound(affected.binding()));
        used.extend(
            reads(real, call).into_iter().filter(|read| read.0 == affected).map(|read| read.1),
        );
        match call {
            Call::BufferSubData { target, .. } if used.contains(&real.bound(target)) => 0,
            _ => real.pass(call),
        }
    })
}

/// A vertex buffer that is respecified at the same size keeps its old contents until a vertex array
/// is next bound.
pub fn vertex_array_keeps_orphaned_store() -> Fault {
    let mut held = Vec::<(u32, Vec<u8>)>::new();
    Box::new(move |real, call| {
        let vertices = glow::ARRAY_BUFFER;
        match call {
            Call::BufferData { target, size, data, .. }
                if target == vertices
                    && data != 0
                    && real.buffer_on(target).size == size
                    && real.attributes.values().any(|&name| name == real.bound(target)) =>
            {
                // SAFETY: `glBufferData` was given `size` bytes at that address.
                let bytes = unsafe { std::slice::from_raw_parts(data as *const u8, size) };
                held.push((real.bound(target), bytes.to_vec()));
                return 0;
            }
            Call::BindVertexArray { .. } => {
                let before = real.bound(vertices);
                for (buffer, bytes) in held
                    .drain(..)
                    .filter(|held| real.buffers.contains_key(&held.0))
                    .collect::<Vec<_>>()
                {
                    let (size, data) = (bytes.len(), bytes.as_ptr() as Word);
                    real.pass(Call::BindBuffer { target: vertices, buffer });
                    real.pass(Call::BufferData {
                        target: vertices,
                        size,
                        data,
                        usage: glow::STREAM_DRAW,
                    });
                }
                real.pass(Call::BindBuffer { target: vertices, buffer: before });
            }
            _ => {}
        }
        real.pass(call)
    })
}

/// No fault: gives the name of the last buffer deleted to the next, as Mesa 26 does.
pub fn reused_names() -> Fault {
    let (mut free, mut aliases) = (Vec::new(), BTreeMap::new());
    Box::new(move |real, call| match call {
        Call::GenBuffers { count: 1, names } => {
            real.pass(call);
            let made = names_at(names, 1)[0];
            let given = free.pop().unwrap_or(made);
            aliases.insert(given, made);
            // SAFETY: the call was given room for one name.
            unsafe { *(names as *mut u32) = given };
            0
        }
        Call::DeleteBuffers { count: 1, names } => {
            let given = names_at(names, 1)[0];
            free.push(given);
            let made = aliases.remove(&given).unwrap_or(given);
            real.pass(Call::DeleteBuffers { count: 1, names: &raw const made as Word })
        }
        Call::BindBuffer { target, buffer } => {
            real.pass(Call::BindBuffer { target, buffer: *aliases.get(&buffer).unwrap_or(&buffer) })
        }
        _ => real.pass(call),
    })
}
