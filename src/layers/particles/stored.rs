//! How an [`Effect`] is stored. Some formats know a field only by its place, so the list of fields
//! never changes.

use super::{
    Attractor, Burst, Collision, Curl, Effect, Facing, Filter, Flipbook, Mode, Order, Shape,
};
use crate::Blend;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use std::ops::RangeInclusive;

/// Declares the format from the fields that an effect stores as they are: those before its
/// `filter`.
macro_rules! stored {
    ($($field:ident: $type:ty,)*) => {
        #[derive(Serialize, Deserialize)]
        #[serde(rename = "Effect", default, deny_unknown_fields)]
        struct Stored {
            $($field: $type,)*
            filter: Option<Filter>,
            #[serde(alias = "inherits_style")]
            styled: bool,
            softness: f32,
            blend: Blend,
            sorted: bool,
            order: Order,
        }

        impl Stored {
            fn of(effect: Effect) -> Self {
                let Effect { $($field,)* filter, inherits_style: styled, softness, blend, .. } = effect;
                let filter = (!effect.had_no_filter || filter != Filter::Own).then_some(filter);
                let (sorted, order) = effect.order.parts();
                Self { $($field,)* filter, styled, softness, blend, sorted, order }
            }

            fn into_effect(self) -> Effect {
                let Self { $($field,)* filter, styled, softness, blend, sorted, order } = self;
                let order = match (sorted, order) {
                    (true, Order::Any) => Order::BackToFront,
                    (true, Order::OldestFirst) => Order::BackToFrontThenOldest,
                    (true, Order::NewestFirst) => Order::BackToFrontThenNewest,
                    _ => order,
                };
                let (had_no_filter, filter) = (filter.is_none(), filter.unwrap_or(Filter::Own));
                let (parent, texture, inherits_style) = (None, None, styled);
                Effect {
                    $($field,)* parent, inherits_style, texture, filter, had_no_filter, softness, blend, order
                }
            }
        }
    };
}

stored! {
    capacity: u32,
    mode: Option<Mode>,
    seed: u32,
    rate: f32,
    bursts: Vec<Burst>,
    death_burst: u32,
    shape: Shape,
    plane: Option<[f32; 3]>,
    outwards: bool,
    lifetime: RangeInclusive<f32>,
    speed: RangeInclusive<f32>,
    spread: f32,
    inheritance: f32,
    gravity: [f32; 3],
    drag: f32,
    curl: Option<Curl>,
    attractors: Vec<Attractor>,
    collision: Option<Collision>,
    colors: Vec<(f32, [f32; 4])>,
    sizes: Vec<(f32, f32)>,
    scale: RangeInclusive<f32>,
    angle: RangeInclusive<f32>,
    spin: RangeInclusive<f32>,
    facing: Facing,
    flipbook: Option<Flipbook>,
}

/// Where serde takes a missing field from. These values are part of the format.
impl Default for Stored {
    fn default() -> Self {
        Self { filter: None, ..Self::of(Effect::new(1000)) }
    }
}

impl Serialize for Effect {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Stored::of(self.clone()).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Effect {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Stored::deserialize(deserializer).map(Stored::into_effect)
    }
}
