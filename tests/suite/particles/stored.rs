//! Effects in files. `effects.json` has been released: add to it, and change nothing in it.

use glow_stream::Blend;
use glow_stream::particles::{
    Attractor, Burst, Collision, Curl, Effect, Emitter, Facing, Filter, Flipbook, Mode, Order,
    Shape,
};
use serde_json::{Value, from_str, from_value, json};

fn file() -> Value {
    from_str(include_str!("effects.json")).unwrap()
}

fn everything() -> (Effect, Emitter) {
    let mut e = Effect::new(500);
    (e.mode, e.seed, e.rate, e.death_burst) = (Some(Mode::Gpu), 7, 40.0, 3);
    e.bursts = vec![Burst::at(0.5, 20).every(2.0)];
    (e.shape, e.plane, e.outwards) = (Shape::Ball(0.25), Some([0.0, 0.0, 1.0]), true);
    (e.lifetime, e.speed, e.spread, e.inheritance) = (1.0..=2.5, 3.0..=4.0, 0.5, 0.75);
    (e.gravity, e.drag) = ([0.0, -9.5, 0.0], 0.125);
    let curl = e.curl.insert(Curl::new(1.5, 2.0));
    (curl.churn, curl.octaves) = (0.5, 2);
    e.attractors = vec![Attractor::vortex([1.0, 2.0, 3.0], [0.0, 1.0, 0.0], 4.0, 5.0, 6.0)];
    let hit = e.collision.insert(Collision::kill());
    (hit.bounce, hit.friction, hit.thickness, hit.radius) = (0.5, 0.25, 1.0, 0.125);
    e.colors = vec![(0.0, [1.0, 0.5, 0.25, 1.0]), (1.0, [0.0; 4])];
    (e.sizes, e.scale) = (vec![(0.0, 0.25), (1.0, 1.0)], 0.5..=1.5);
    (e.angle, e.spin, e.facing) = (0.0..=6.0, -1.0..=1.0, Facing::Velocity(0.0625));
    let book = e.flipbook.insert(Flipbook::region([256, 128], [0, 64, 128, 64]));
    (book.grid, book.frames, book.rate) = ([4, 2], Some(7), Some(12.0));
    (book.random_start, book.top_first) = (true, true);
    (e.filter, e.inherits_style, e.softness) = (Filter::Nearest, true, 0.5);
    (e.blend, e.order) = (Blend::Premultiplied, Order::BackToFrontThenOldest);

    let mut emitter = Emitter::at([1.0, 2.0, 3.0]);
    (emitter.velocity, emitter.direction) = ([4.0, 5.0, 6.0], [0.0, 0.0, -1.0]);
    (emitter.tracked, emitter.rate_scale) = (true, 2.0);
    (emitter.tint, emitter.scale) = ([255, 128, 0, 200], 1.5);
    (e, emitter)
}

#[test]
fn every_field_and_variant_is_read_and_written_as_it_was_released() {
    macro_rules! assert_stored {
        ($($key:literal: $value:expr),*) => {$(
            let value = $value;
            assert_eq!(json!(value), file()[$key]);
            assert_eq!(Some(value), from_value(file()[$key].clone()).ok());
        )*};
    }
    assert_stored!(
        "everything": everything(),
        "modes": [Mode::Gpu, Mode::Cpu],
        "shapes": [Shape::Point, Shape::Ball(1.0), Shape::Sphere(2.0), Shape::Disc(3.0), Shape::Box([4.0; 3])],
        "facings": [Facing::Camera, Facing::Velocity(0.5)],
        "filters": [Filter::Linear, Filter::Nearest, Filter::Own],
        "blends": [Blend::Alpha, Blend::Premultiplied, Blend::Additive, Blend::Opaque, Blend::Multiply, Blend::Own],
        "orders": [Order::Any, Order::OldestFirst, Order::NewestFirst]
    );
}

#[test]
fn missing_fields_take_their_defaults() {
    let (mut effect, emitter) = from_str::<(Effect, Emitter)>("[{}, {}]").unwrap();
    assert_eq!((effect.filter, emitter), (Filter::Own, Emitter::at([0.0; 3])));
    effect.filter = Filter::Linear;
    assert_eq!(json!(effect), json!(Effect::new(1000)));
    let mut expected = from_str::<Effect>("{}").unwrap();
    (expected.bursts, expected.curl) = (vec![Burst::at(0.0, 1)], Some(Curl::new(1.0, 1.0)));
    expected.attractors = vec![Attractor::point([0.0; 3], 1.0, 0.0)];
    expected.collision = Some(Collision::bounce(0.0, 0.0));
    expected.flipbook = Some(Flipbook::grid([0, 0], [1, 1]));
    assert_eq!(from_value::<Effect>(file()["least"].clone()).unwrap(), expected);
}

#[test]
fn an_unknown_field_is_named_at_any_depth() {
    let places =
        ["", "/bursts/0", "/lifetime", "/curl", "/attractors/0", "/collision", "/flipbook"];
    for place in places.map(|place| format!("/0{place}")).into_iter().chain(["/1".into()]) {
        let mut pair = file()["everything"].take();
        pair.pointer_mut(&place).unwrap()["colour"] = json!(1);
        let message = from_value::<(Effect, Emitter)>(pair).unwrap_err().to_string();
        assert!(message.contains("unknown field `colour`"), "at {place}: {message}");
    }
}

#[test]
fn a_file_can_use_the_names_of_the_fields() {
    let effect: Effect = from_str(r#"{"order": "back_to_front", "inherits_style": true}"#).unwrap();
    assert_eq!((effect.order, effect.inherits_style), (Order::BackToFront, true));
    assert_eq!(from_value::<Effect>(json!(effect)).unwrap(), effect);
}
