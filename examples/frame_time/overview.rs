//! What a run with no arguments shows: the crate's defaults against the usual way, in three scenes.

use crate::measure::{self, Length, Measured};
use crate::report::{FRAME, SUBMIT};
use crate::scenes::{Objects, Quads, Scene, World};
use crate::{MOVING, OBJECTS, QUADS, WORLD, contenders};
use glow_stream::Driver;
use std::time::Duration;
use support::{Result, Screen};

/// How long each scene is measured for.
const TIME: Duration = Duration::from_secs(5);
/// What the names of renderers that draw on the CPU contain.
const SOFTWARE: [&str; 6] =
    ["llvmpipe", "softpipe", "swrast", "swiftshader", "software", "basic render"];

pub fn show(screen: &Screen, driver: &Driver) {
    let gl = screen.gl();
    let rows = [
        row(screen, driver, Quads::new(gl, QUADS), QUADS, ["auto", "plain-buffer-data"]),
        row(screen, driver, Objects::new(gl, OBJECTS), OBJECTS, ["draw-list", "uniforms"]),
        row(screen, driver, World::new(gl, WORLD, MOVING, false), WORLD, ["auto", "uniforms"]),
    ];
    println!("{}, {}\n", driver.renderer(), driver.version());
    println!("{:16}{:>24}{:>26}", "", "frame ms", "submit ms");
    println!("{:16}{}route", "", "   usual    ours    gain  ".repeat(2));
    rows.iter().for_each(|row| println!("{row}"));
    println!(
        "\nThe usual way is a glBufferData and a draw for each quad, and a uniform and a draw for each"
    );
    println!(
        "object, culled first in `world`. Submit time is the calling thread's. A gain below 1 is a loss."
    );
    if SOFTWARE.iter().any(|name| driver.renderer().to_lowercase().contains(name)) {
        println!("This renderer is software: the CPU also draws, which hides much of any gain.");
    }
    println!(
        "For the rest, add `-- --scene quads` (or objects, world, crowd, large), or `-- --help`."
    );
}

/// Measures our contender and the usual one, or says why it cannot.
fn row<S: Scene>(
    screen: &Screen,
    driver: &Driver,
    scene: Result<S>,
    count: usize,
    names: [&str; 2],
) -> String {
    let cells = scene.and_then(|mut scene| {
        let selections = [names[0].parse()?, names[1].parse()?];
        let mut both = contenders::make(screen, driver, &scene, &selections, None)?;
        let results =
            measure::interleaved(screen, &mut scene, &mut both, Length::Time(TIME), true)?;
        Ok(cells(&results).ok_or("the window was closed")?)
    });
    let cells = cells.unwrap_or_else(|error| format!("   not run: {error}"));
    format!("{:8}{count:>8}{cells}", S::NAME)
}

fn cells(results: &[Measured]) -> Option<String> {
    let [ours, usual] = results else { return None };
    let [frame, submit] = [FRAME, SUBMIT].map(|metric| {
        let gain = ours.paired_speedup(usual, metric)?.median;
        let [usual, ours] = [usual.percentile(metric, 50)?, ours.percentile(metric, 50)?];
        Some(format!("{usual:8.2}{ours:8.2}{gain:7.2}x  "))
    });
    Some(frame? + &submit? + ours.remark.as_ref().map_or(ours.name, |remark| &remark.route))
}
