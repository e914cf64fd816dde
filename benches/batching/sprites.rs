//! Sprites of two by two pixels, from four textures in no order.

use crate::Clock;
use crate::by_hand::{Fields, Mapped};
use common::{Contender, contender, race};
use criterion::Criterion;
use glow_stream::sprite::{Filter, Order, Sprite, SpriteBatch, State, StaticBatch, Texture};
use glow_stream::{Strategy, StreamBuffer, Target, glow};
use std::hint::black_box;
use support::SIZE;

const SCREEN: [f32; 2] = [SIZE[0] as f32, SIZE[1] as f32];
/// The lines and columns of a page of text.
const PAGE: (usize, usize) = (50, 80);

fn plain() -> State<'static> {
    State::pixels(SCREEN)
}

fn texture(gl: &glow::Context) -> Texture {
    support::texture::paint(gl, [128; 2], |_, _| [200; 4])
}

fn scattered(gl: &glow::Context, count: usize) -> Vec<Sprite> {
    let (textures, mut random) = ([(); 4].map(|()| texture(gl)), fastrand::Rng::with_seed(2));
    let sprite = |_| {
        let source = [random.u8(..100).into(), random.u8(..100).into(), 2.0, 2.0];
        let sprite = Sprite::region(textures[random.usize(..4)], source).centered();
        sprite.at(SCREEN.map(|side| side * random.f32())).at_depth(random.f32())
    };
    (0..count).map(sprite).collect()
}

fn page(atlas: Texture) -> impl Iterator<Item = Sprite> {
    (0..PAGE.0 * PAGE.1).map(move |n| {
        let glyph = Sprite::region(atlas, [(n % 16 * 8) as f32, (n % 7 * 16) as f32, 6.0, 10.0]);
        glyph.at([(n % PAGE.1 * 6) as f32, (n / PAGE.1 * 10) as f32])
    })
}

fn batch(gl: &glow::Context) -> SpriteBatch {
    // SAFETY: a benchmark's context is current throughout, and no texture is deleted.
    unsafe { SpriteBatch::new(gl) }.unwrap()
}

/// A contender whose round is `frames` frames of `sprites`.
fn dynamic<'a>(
    gl: &'a glow::Context,
    name: &str,
    (clock, order, state): (Clock, Order, State<'a>),
    sprites: Vec<Sprite>,
    frames: usize,
) -> Contender<'a> {
    let mut batch = batch(gl);
    let submit = move |batch: &mut SpriteBatch| {
        let mut pass = batch.begin(gl, black_box(order), black_box(&state)).unwrap();
        sprites.iter().for_each(|sprite| pass.draw(sprite).unwrap());
        pass.end().unwrap();
    };
    let mut frame = move || clock.frame(gl, &mut batch, &submit, |b| b.end_frame(gl).unwrap());
    // The stream grows, and its pages are touched, before anything is counted.
    (0..6).for_each(|_| _ = frame());
    contender(name, move || (0..frames).map(|_| frame()).sum())
}

/// The vertex that a `SpriteBatch` writes: position, slot, texture coordinates and tint.
#[repr(C)]
struct Vertex([f32; 6], [u8; 4]);

const FIELDS: &Fields = &[
    (3, glow::FLOAT, 0),
    (2, glow::FLOAT, 16),
    (4, glow::UNSIGNED_BYTE, 24),
    (1, glow::FLOAT, 12),
];

/// The arithmetic that a sprite needs. The slot is known, as names count up from `first_name`.
#[inline(always)]
fn corners(sprite: &Sprite, first_name: u32) -> [Vertex; 4] {
    let Sprite { position, size, origin, source, flip, rotation, .. } = *sprite;
    let (sin, cos) = if rotation == 0.0 { (0.0, 1.0) } else { rotation.sin_cos() };
    let (slot, texels) = ((sprite.texture.raw().0.get() - first_name) as f32, 1.0 / 128.0);
    let corner = |i: bool, j: bool| {
        let (x, y) = ((f32::from(i) - origin[0]) * size[0], (f32::from(j) - origin[1]) * size[1]);
        let u = if i != flip[0] { source[0] + source[2] } else { source[0] } * texels;
        let v = if j != flip[1] { source[1] + source[3] } else { source[1] } * texels;
        let (x, y) = (position[0] + x * cos - y * sin, position[1] + x * sin + y * cos);
        Vertex([x, y, sprite.depth, slot, u, v], sprite.tint)
    };
    [corner(false, false), corner(false, true), corner(true, false), corner(true, true)]
}

/// What the batch adds to working out the vertices, writing them and making one draw call.
pub fn cpu_time(criterion: &mut Criterion, gl: &glow::Context) {
    const COUNT: usize = 10_000;
    for order in [Order::Submission, Order::Texture, Order::BackToFront] {
        race(criterion, &format!("sprites/cpu/{order:?}"), (COUNT, "sprite"), || {
            let sprites = scattered(gl, COUNT);
            let first_name =
                sprites.iter().map(|sprite| sprite.texture.raw().0.get()).min().unwrap();
            let batch = dynamic(gl, "batch", (Clock::Submit, order, plain()), sprites.clone(), 1);
            // It draws with the program and textures that the batch left.
            let mut mapped = Mapped::new(gl, FIELDS, COUNT, false);
            let submit = move |mapped: &mut Mapped<'_, _>| {
                mapped.fill_and_draw(&sprites, |sprite| corners(sprite, first_name));
            };
            let by_hand = move || Clock::Submit.frame(gl, &mut mapped, &submit, |_| {});
            vec![contender("by hand, unsorted", by_hand), batch]
        });
    }
}

/// 100,000 sprites and a page of text. That shares their textures, so every draw has the same shader.
pub fn static_against_dynamic(criterion: &mut Criterion, gl: &glow::Context) {
    for (clock, clock_name) in Clock::BOTH {
        race(criterion, &format!("sprites/static/{clock_name}"), (1, "frame"), || {
            let mut sprites = scattered(gl, 100_000);
            sprites.extend(page(sprites[0].texture));
            let fixed = |name: &str, changes: usize| {
                let (mut batch, state) = (batch(gl), plain());
                let mut fixed = StaticBatch::new(gl, &mut batch, Order::Texture, &sprites).unwrap();
                let draws = fixed.draw(gl, &mut batch, &state).unwrap().draws;
                println!("= {name}: {draws} draw for 4 textures");
                contender(name, move || {
                    let submit = |batch: &mut SpriteBatch| {
                        for index in (0..changes).map(|n| n * 997) {
                            fixed.set_visible(index, !fixed.is_visible(index)).unwrap();
                        }
                        fixed.draw(gl, batch, &state).unwrap();
                    };
                    clock.frame(gl, &mut batch, submit, |batch| batch.end_frame(gl).unwrap())
                })
            };
            vec![
                fixed("static", 0),
                fixed("static, 100 changed", 100),
                dynamic(gl, "dynamic", (clock, Order::Submission, plain()), sprites.clone(), 1),
            ]
        });
    }
}

/// What each strategy adds where sprites take many draws, and so many uploads.
pub fn fallbacks(criterion: &mut Criterion, gl: &glow::Context) {
    use Strategy::{BufferData, MapRange, Persistent, SubData};
    const COUNT: usize = 2000;
    for textures in [16, 1] {
        race(criterion, &format!("sprites/fallbacks/by-{textures}"), (COUNT, "sprite"), || {
            let (many, mut sprites) = ([(); 32].map(|()| texture(gl)), scattered(gl, COUNT));
            sprites.iter_mut().zip(many.iter().cycle()).for_each(|(one, &to)| one.texture = to);
            let of = |strategy| {
                let stream = StreamBuffer::builder(Target::Vertex).strategy(strategy);
                let builder = SpriteBatch::builder().stream(stream).max_textures(textures);
                // SAFETY: a benchmark's context is current throughout, and no texture is deleted.
                let built = unsafe { builder.build(gl) };
                let mut batch = built.inspect_err(|error| println!("= left out: {error}")).ok()?;
                let sprites = sprites.clone();
                let submit = move |batch: &mut SpriteBatch| {
                    let mut pass = batch.begin(gl, Order::Submission, &plain()).unwrap();
                    sprites.iter().for_each(|sprite| pass.draw(sprite).unwrap());
                    pass.end().unwrap();
                };
                Some(contender(strategy, move || {
                    Clock::Frame.frame(gl, &mut batch, &submit, |b| b.end_frame(gl).unwrap())
                }))
            };
            [Persistent, MapRange, SubData, BufferData].into_iter().filter_map(of).collect()
        });
    }
}

/// What each filter's way of keeping samples inside a source costs.
pub fn clamping(criterion: &mut Criterion, gl: &glow::Context) {
    for (clock, clock_name) in Clock::BOTH {
        race(criterion, &format!("sprites/clamping/{clock_name}"), (10_000, "sprite"), || {
            let (plain, sprites) = (plain(), scattered(gl, 10_000));
            let states = [
                ("linear", plain),
                ("own", plain.with_filter(Filter::Own)),
                ("nearest", plain.with_filter(Filter::Nearest)),
            ];
            let of = |(name, state)| {
                dynamic(gl, name, (clock, Order::Submission, state), sprites.clone(), 1)
            };
            states.map(of).into()
        });
    }
}

/// A frame of 1,000,000 sprites against ten of 100,000.
pub fn scaling(criterion: &mut Criterion, gl: &glow::Context) {
    for order in [Order::Submission, Order::BackToFront] {
        for (clock, clock_name) in Clock::BOTH {
            let name = format!("sprites/scaling/{order:?}/{clock_name}");
            race(criterion, &name, (1_000_000, "sprite"), || {
                let of = |name, count| {
                    dynamic(
                        gl,
                        name,
                        (clock, order, plain()),
                        scattered(gl, count),
                        1_000_000 / count,
                    )
                };
                vec![of("100,000", 100_000), of("1,000,000", 1_000_000)]
            });
        }
    }
}
