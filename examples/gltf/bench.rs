//! `--bench`: each round draws one frame in each of four ways, in shuffled order. A frame has the shadow,
//! opaque and blended passes. Animating and sorting are the same for all, and are not timed.

use crate::baselines::{ByHand, Grouped};
use crate::camera::Camera;
use crate::renderer::Renderer;
use crate::stage::{Stage, Way};
use crate::world::World;
use glow_stream::glow::{self, HasContext};
use std::time::Instant;
use support::canvas::Canvas;
use support::{Frame, Result, SIZE, Screen};

/// Rounds that are not counted, since they compile shaders and fill tables.
const WARM_UP: u32 = 2;

/// Draws a frame, and says how many bytes that uploaded.
type Draw<'a> = Box<dyn FnMut(&World, &Camera, &Frame) -> Result<u64> + 'a>;

struct Contender<'a> {
    name: &'static str,
    canvas: Canvas<'a>,
    draw: Draw<'a>,
    /// For each round: the milliseconds to submit it, those until the GPU was idle, and the bytes.
    rounds: Vec<[f64; 3]>,
}

fn contender<'a>(
    gl: &'a glow::Context,
    name: &'static str,
    mut way: impl Way + 'a,
) -> Result<Contender<'a>> {
    let mut stage = Stage::new(gl, &way)?;
    let draw = Box::new(move |world: &World, camera: &Camera, frame: &Frame| {
        let before = way.uploaded();
        way.update(world)?;
        stage.draw(&mut way, world, camera, frame, None)?;
        way.end_frame().map(|()| way.uploaded() - before)
    });
    Ok(Contender { name, canvas: Canvas::new(gl, SIZE)?, draw, rounds: Vec::new() })
}

pub fn run(screen: &Screen, mut world: World, rounds: u32, is_still: bool) -> Result {
    let gl = screen.gl();
    let renderer = Renderer::new(gl, &world)?;
    let routes = (renderer.list.route(), renderer.records.route(), renderer.opaque.route());
    let mut all = [
        contender(gl, "plain", ByHand::plain(gl, &world)?)?,
        contender(gl, "instanced", ByHand::new(gl, &world, true)?)?,
        contender(gl, "draw-list", Grouped::new(gl, &world)?)?,
        contender(gl, "static-list", renderer)?,
    ];
    let (mut order, mut random) = ([0, 1, 2, 3], fastrand::Rng::with_seed(1));
    for index in 0..rounds.saturating_add(WARM_UP) {
        let time = index as f32 / 60.0;
        let camera = Camera::at(time, SIZE, &world);
        world.advance((!is_still).then_some(time), camera.eye)?;
        random.shuffle(&mut order);
        for at in order {
            let Contender { canvas, draw, rounds, .. } = &mut all[at];
            let frame = Frame {
                index,
                time,
                size: SIZE,
                framebuffer: canvas.framebuffer,
                events: Vec::new(),
            };
            let start = Instant::now();
            let bytes = draw(&world, &camera, &frame)?;
            let submit = start.elapsed();
            support::finish(gl);
            let [submit, whole] = [submit, start.elapsed()].map(|time| 1e3 * time.as_secs_f64());
            rounds.extend((index >= WARM_UP).then_some([submit, whole, bytes as f64]));
        }
    }

    // SAFETY: the screen's context is current.
    let [name, version] =
        [glow::RENDERER, glow::VERSION].map(|it| unsafe { gl.get_parameter_string(it) });
    println!("{name}, {version}\nroutes: {}, {}, {}", routes.0, routes.1, routes.2);
    let [objects, parts, blended, moved] =
        [world.objects.len() - 1, world.parts.len(), world.blended.len(), world.moved.len()];
    println!("{objects} objects in {parts} parts, of which {blended} are blended and {moved} move");
    println!(
        "Medians of {rounds} rounds. A gain is plain's time over this one's, with its quartiles."
    );
    println!(
        "{:<12}{:>10}{:>22}{:>10}{:>22}{:>10}{:>15}",
        "", "submit ms", "gain", "frame ms", "gain", "bytes up", "pixels unlike"
    );
    let (plain, picture) = (&all[0].rounds, all[0].canvas.read());
    for Contender { name, canvas, rounds, .. } in &all {
        let [submit, whole, bytes] =
            [0, 1, 2].map(|at| quartiles(rounds.iter().map(|it| it[at]))[1]);
        let [sooner, faster] = [0, 1].map(|at| {
            let [low, median, high] =
                quartiles(plain.iter().zip(rounds).map(|(a, b)| a[at] / b[at]));
            format!("{median:.2} ({low:.2}-{high:.2})")
        });
        let unlike = canvas.read().iter().zip(&picture).filter(|(a, b)| a != b).count();
        println!(
            "{name:<12}{submit:>10.3}{sooner:>22}{whole:>10.3}{faster:>22}{bytes:>10}{unlike:>15}"
        );
    }
    // SAFETY: the screen's context is current.
    match unsafe { gl.get_error() } {
        glow::NO_ERROR => Ok(()),
        code => Err(format!("GL error {code:#06x}").into()),
    }
}

fn quartiles(values: impl Iterator<Item = f64>) -> [f64; 3] {
    let mut values = Vec::from_iter(values);
    values.sort_by(f64::total_cmp);
    [1, 2, 3].map(|quarter| values[values.len() * quarter / 4])
}
