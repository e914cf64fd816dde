//! Whatever goes in comes out, for any mix of topologies, sizes and limits.

use super::capture::*;
use glow_stream::batch::Order;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

/// Up to 24 calls with up to `most` vertices, or 8 times as many indices. No two vertices are alike.
fn calls(most: u32) -> impl Strategy<Value = Vec<Call>> {
    let size = prop_oneof![3 => 0..=most.min(7), 1 => 0..=most];
    let indices = proptest::option::of((prop_oneof![0..=most, 0..=8 * most], any::<u64>()));
    let any_call = (0..3u8, select(&TOPOLOGIES[..]), size, indices).prop_map(
        |(state, topology, size, indices)| match indices {
            None => Call::new(state, topology, 0..whole(topology, size)),
            Some((count, seed)) => {
                let mut random = fastrand::Rng::with_seed(seed);
                let indices = (0..whole(topology, count)).map(|_| random.u32(..=size));
                Call::new(state, topology, 0..size + 1).indexed(indices)
            }
        },
    );
    let call = prop_oneof![2 => any_call, 1 => (0..2u8).prop_map(|state| Call::quad(state, 0))];
    vec(call, 0..24).prop_map(|mut calls| {
        (0..).zip(calls.iter_mut().flat_map(|call| &mut call.vertices)).for_each(|(n, v)| *v = n);
        calls
    })
}

proptest! {
    #![proptest_config(ProptestConfig { failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn the_oriented_primitives_that_come_out_are_those_that_went_in(
        passes in vec((select(&ORDERS[..]), calls(24)), 1..3),
        max_vertices in prop_oneof![8..14usize, 8..100usize],
        first_provokes: bool,
    ) {
        let mut batcher = batcher(max_vertices, first_provokes);
        for (order, calls) in passes {
            let (captured, counts) = capture(&mut batcher, order, &calls);
            let expected = primitives(&in_order(&calls, order), first_provokes);
            prop_assert_eq!(counts.primitives, expected.len() as u64);
            prop_assert_eq!(primitives(&captured.draws, first_provokes), expected);
            prop_assert!(captured.draws.iter().all(|draw| draw.vertices.len() <= max_vertices));
            prop_assert!(captured.applied.windows(2).all(|pair| pair[0] != pair[1]));
            let why = counts.breaks;
            prop_assert_eq!(counts.draws, captured.draws.len() as u64);
            prop_assert_eq!(counts.draws, why.state + why.kind + why.full + why.flush);
        }
    }

    #[test]
    fn only_a_change_of_state_or_kind_ends_a_draw_that_has_room(
        calls in calls(8),
        order in select(&ORDERS[1..]),
    ) {
        let mut runs = primitives(&in_order(&calls, order), false);
        runs.dedup_by_key(|(state, corners)| (*state, corners.len()));
        let changes = runs.windows(2).filter(|pair| pair[0].0 != pair[1].0).count();
        let (_, counts) = capture(&mut batcher(65_535, false), order, &calls);
        prop_assert_eq!((counts.draws, counts.breaks.state), (runs.len() as u64, changes as u64));
    }

    #[test]
    fn a_call_that_the_sink_fails_can_be_made_again(
        mut calls in calls(7),
        order in select(&ORDERS[..]),
        failures in vec(1..40usize, 0..12),
    ) {
        // A call that is split can be drawn in part.
        let whole = |call: &Call| call.indices.is_none() && call.vertices.len() <= 8;
        calls.retain(whole);
        let (mut batcher, mut captured) = (batcher(12, false), Capture::failing(failures));
        let mut pass = batcher.begin(order, &mut captured);
        for call in &calls {
            while call.make(&mut pass).is_err() {}
        }
        while pass.flush().is_err() {}
        drop(pass);
        let expected = primitives(&in_order(&calls, order), false);
        prop_assert_eq!(primitives(&captured.draws, false), expected);
    }

    #[test]
    fn a_grouped_flush_carries_on_within_a_split_call(
        calls in calls(40),
        failures in vec(1..60usize, 0..20),
    ) {
        let (mut batcher, mut captured) = (batcher(8, false), Capture::failing(failures));
        let mut pass = batcher.begin(Order::Grouped, &mut captured);
        calls.iter().for_each(|call| call.make(&mut pass).unwrap());
        while pass.flush().is_err() {}
        let counts = pass.end().unwrap();
        let expected = primitives(&in_order(&calls, Order::Grouped), false);
        prop_assert_eq!(counts.primitives, expected.len() as u64);
        prop_assert_eq!(primitives(&captured.draws, false), expected);
    }

    #[test]
    fn immediate_mode_makes_a_draw_of_each_call(calls in calls(8)) {
        let (captured, _) = capture(&mut batcher(65_535, false), Order::Immediate, &calls);
        prop_assert_eq!(captured.draws.len(), in_order(&calls, Order::Immediate).len());
    }
}
