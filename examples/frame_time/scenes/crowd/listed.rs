//! The crowd through a draw list. What was a model's uniform block is its record, and the skeletons
//! are bound many at a time. The lights are drawn as before.

use super::gpu::SKELETON;
use super::{Crowd, Pass};
use crate::lists::{List, Listed};
use bytemuck::{Pod, Zeroable};
use glam::Mat4;
use glow_stream::Attribute;
use glow_stream::glow::{self, FLOAT, HasContext};
use support::upload::Upload;
use support::{Frame, Result};

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Record {
    to_clip: [f32; 16],
    to_world: [f32; 16],
    color: [f32; 4],
    /// Where its skeleton starts among those that are bound.
    first_row: f32,
}

impl Listed for Crowd {
    type Record = Record;
    const VERTEX: &[Attribute] = &[Attribute::new(0, 3, FLOAT, 0).columns(3)];
    const RECORD: &[Attribute] = &[
        Attribute::new(3, 4, FLOAT, 0).columns(4),
        Attribute::new(7, 4, FLOAT, 64).columns(4),
        Attribute::new(11, 4, FLOAT, 128),
        Attribute::new(12, 1, FLOAT, 144),
    ];
    const STREAMS: usize = 2;

    fn draw_listed(&mut self, with: &mut List<'_, Record>, frame: &Frame) -> Result {
        let (gl, page, stride) = (with.gl, self.page, self.skeleton_stride);
        let skeletons = with.streams[1].upload(gl, &self.skeletons);
        let (mut draws, mut bound) = (with.list.begin(gl, with.order)?, None);
        let mut result = Ok(());
        let mut draw_models = |pass: &Pass, view_projection: Mat4| -> Result {
            let last = self.walkers.len() - 1;
            for (start, walkers) in (0..).step_by(page).zip(self.walkers.chunks(page)) {
                // The last page overlaps the one before, so that it is whole.
                let first = start.min(last + 1 - page);
                if bound.replace(first) != bound {
                    let [skipped, size] = [first, page].map(|count| (16 * stride * count) as i32);
                    let (buffer, offset) = (Some(skeletons.buffer), skeletons.offset + skipped);
                    // SAFETY: the screen's context is current, and the range is of this frame.
                    unsafe {
                        gl.bind_buffer_range(glow::UNIFORM_BUFFER, SKELETON, buffer, offset, size)
                    };
                }
                for (index, walker) in (start..).zip(walkers) {
                    let model = if index == last { &pass.ground } else { &pass.figure };
                    let record = Record {
                        to_clip: (view_projection * walker.placement).to_cols_array(),
                        to_world: walker.placement.to_cols_array(),
                        color: walker.color.into(),
                        first_row: ((index - first) * stride) as i32 as f32,
                    };
                    draws.draw(&model.mesh, &record)?;
                }
                draws.flush()?;
            }
            Ok(())
        };
        let programs = [self.shadow_pass.listed, self.surface_pass.listed];
        self.draw_frame(gl, &mut with.streams[0], programs, frame, |_, pass, view_projection| {
            if result.is_ok() {
                result = draw_models(pass, view_projection);
            }
        });
        draws.end()?;
        result
    }
}
