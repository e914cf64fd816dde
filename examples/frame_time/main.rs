//! Draws one scene with every strategy and the usual baselines, interleaved, and compares them.

mod contenders;
mod estimate;
mod lists;
mod measure;
mod overview;
mod report;
mod scenes;

use clap::Parser;
use contenders::Selection;
use glow_stream::Driver;
use glow_stream::draws::Route;
use scenes::{Crowd, Large, Objects, Quads, Scene, World};
use std::path::PathBuf;
use support::{Flags, Result, Screen};

/// How many things the scenes have by default, and the percentage of the world's that move.
const QUADS: usize = 5000;
const OBJECTS: usize = 10_000;
const WORLD: usize = 100_000;
const MOVING: f64 = 1.0;

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum SceneName {
    /// Many small quads, each uploaded and drawn on its own
    Quads,
    /// Skinned models under shadow-casting lights, with a uniform block for each draw
    Crowd,
    /// One large upload and one draw a frame
    Large,
    /// Many small objects from 64 meshes, with a uniform block for each draw
    Objects,
    /// A land of objects of which few move, in two shadow passes and a picture
    World,
}

/// Draws one scene with every strategy and the usual baselines, interleaved, and compares them.
/// With no arguments, it compares only the defaults with the usual way, in three scenes.
#[derive(Parser)]
struct Options {
    #[arg(long, value_enum, default_value = "quads")]
    scene: SceneName,
    /// `all` for the side-by-side table, `auto` for the stream's own choice, or one strategy or
    /// baseline; several can be joined with commas. The scenes `objects` and `crowd` also have
    /// `draw-list` and `draw-list-grouped`; `objects` has a hand-written `multi-draw`
    /// and `uniforms`. `world` has only `static-list`, the two draw lists and `uniforms`
    #[arg(long, value_name = "NAME", default_value = "all", value_delimiter = ',')]
    strategy: Vec<Selection>,
    /// Force the route of the draw lists
    #[arg(long, value_name = "NAME")]
    route: Option<Route>,
    /// Quads in the scenes `quads` [default: 5000] and `large` [default: 100000], or objects in
    /// `objects` [default: 10000] and `world` [default: 100000]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    count: Option<u32>,
    /// The share of the objects in `world` that move
    #[arg(long, value_name = "PERCENT", default_value_t = MOVING, value_parser = percentage)]
    moving: f64,
    /// Give the draw lists of `world` only what may be seen, as `uniforms` draws only that
    #[arg(long)]
    cull: bool,
    /// Models in the scene `crowd`
    #[arg(long, value_name = "N", default_value_t = 54, value_parser = clap::value_parser!(u32).range(1..=400))]
    models: u32,
    /// Lights in the scene `crowd`
    #[arg(long, value_name = "N", default_value_t = 100, value_parser = clap::value_parser!(u32).range(1..=1000))]
    lights: u32,
    /// How long to measure for, unless --frames is given
    #[arg(long, value_name = "S", default_value_t = 15, value_parser = clap::value_parser!(u64).range(1..))]
    seconds: u64,
    /// Print the results as JSON
    #[arg(long)]
    json: bool,
    /// Plot the spread of frame times
    #[arg(long, value_name = "FILE.svg", value_parser = svg_path)]
    plot: Option<PathBuf>,
    #[command(flatten)]
    flags: Flags,
}

fn svg_path(text: &str) -> std::result::Result<PathBuf, &'static str> {
    text.to_ascii_lowercase().ends_with(".svg").then(|| text.into()).ok_or("it has to end in .svg")
}

fn percentage(text: &str) -> std::result::Result<f64, &'static str> {
    text.parse().ok().filter(|share| (0.0..=100.0).contains(share)).ok_or("it has to be 0 to 100")
}

fn main() -> std::process::ExitCode {
    support::main(|| {
        let options = Options::parse();
        let screen = Screen::open("glow-stream", &options.flags)?;
        let (gl, count) = (screen.gl(), options.count.map(|count| count as usize));
        if std::env::args_os().len() == 1 {
            // SAFETY: the screen's context is current.
            overview::show(&screen, &unsafe { Driver::probe(gl) });
            return Ok(());
        }
        match options.scene {
            SceneName::Quads => run(&screen, &options, Quads::new(gl, count.unwrap_or(QUADS))?),
            SceneName::Large => run(&screen, &options, Large::new(gl, count.unwrap_or(100_000))?),
            SceneName::Objects => {
                run(&screen, &options, Objects::new(gl, count.unwrap_or(OBJECTS))?)
            }
            SceneName::World => {
                let world = World::new(gl, count.unwrap_or(WORLD), options.moving, options.cull)?;
                run(&screen, &options, world)
            }
            SceneName::Crowd => run(
                &screen,
                &options,
                Crowd::new(gl, options.models as usize, options.lights as usize)?,
            ),
        }
    })
}

fn run<S: Scene>(screen: &Screen, options: &Options, mut scene: S) -> Result {
    // SAFETY: the screen's context is current.
    let driver = unsafe { Driver::probe(screen.gl()) };
    let mut contenders =
        contenders::make(screen, &driver, &scene, &options.strategy, options.route)?;
    let length = match options.flags.frames {
        Some(frames) => measure::Length::Frames(frames),
        None => measure::Length::Time(std::time::Duration::from_secs(options.seconds)),
    };
    let results = measure::interleaved(screen, &mut scene, &mut contenders, length, false)?;
    let report =
        report::Report { driver: &driver, scene: S::NAME, work: scene.describe(), results };
    if options.json {
        println!("{:#}", report.json());
    } else {
        print!("{report}");
    }
    options.plot.as_deref().map_or(Ok(()), |path| report.plot(path))
}
