//! Parents and their descendants, among effects that are in the order of their ids.

use super::running::Running;
use super::shared::Shared;
use super::{EffectId, gpu};
use crate::Error;
use crate::gl::Current;

pub(super) fn position(effects: &[Running], id: EffectId) -> Option<usize> {
    effects.binary_search_by_key(&id, |running| running.id).ok()
}

fn parent_of(effects: &[Running], index: usize) -> Option<usize> {
    position(effects, effects[index].effect.parent?)
}

/// The first ancestor, whose pace the whole family keeps.
pub(super) fn root(effects: &[Running], index: usize) -> usize {
    parent_of(effects, index).map_or(index, |parent| root(effects, parent))
}

/// Tells each effect how long its descendants can outlive it.
pub(super) fn settle_legacies(effects: &mut [Running]) {
    effects.iter_mut().for_each(|running| running.legacy = 0.0);
    for index in (0..effects.len()).rev() {
        if let Some(parent) = parent_of(effects, index) {
            effects[parent].legacy = effects[parent].legacy.max(effects[index].horizon());
        }
    }
}

/// Widens each effect whose next births may have a tint or a scale, their own or a parent's.
pub(super) fn make_room_for_styles(
    gl: Current<'_>,
    shared: &mut Shared,
    effects: &mut [Running],
) -> Result<(), Error> {
    for index in 0..effects.len() {
        let is_heir = effects[index].effect.inherits_style
            && parent_of(effects, index).is_some_and(|parent| effects[parent].is_wide);
        let running = &mut effects[index];
        if !running.is_wide && (is_heir || running.has_styles()) {
            running.configure(gl, shared, &running.effect.clone(), true)?;
        }
    }
    Ok(())
}

/// Takes the CPU's part of a step, parents first. `seconds` gives a root's share of it, if any.
pub(super) fn advance(
    effects: &mut [Running],
    device: Option<&gpu::Device>,
    seconds: impl Fn(&Running) -> Option<f32>,
) {
    for index in 0..effects.len() {
        let parent = parent_of(effects, index);
        let (earlier, rest) = effects.split_at_mut(index);
        let (parent, running) = (parent.map(|parent| &earlier[parent]), &mut rest[0]);
        (running.pace, running.seconds) = match parent {
            Some(parent) => (parent.pace, parent.seconds),
            None => (running.pace, seconds(running)),
        };
        match running.seconds {
            Some(seconds) => running.advance(seconds, parent, device),
            None if running.pace.paused => running.emitters.values_mut().for_each(|it| it.skip()),
            None => {}
        }
    }
}
