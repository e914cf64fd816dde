//! Interleaved comparisons on top of Criterion.
//!
//! Criterion times one function after another, which on a busy machine makes ratios drift. So one
//! of its iterations here is one round of every contender, in shuffled order. Criterion gets the
//! first contender's time, to track from commit to commit; the ratios come from the same rounds.

use criterion::{Criterion, SamplingMode};
use glow_stream::glow::{self, HasContext};
use std::time::{Duration, Instant};
pub use support::finish;
use support::{Flags, Screen};

/// A name, and a function that does one round and returns the time that counts.
pub type Contender<'a> = (String, Box<dyn FnMut() -> Duration + 'a>);

pub fn contender<'a>(name: impl ToString, round: impl FnMut() -> Duration + 'a) -> Contender<'a> {
    (name.to_string(), Box::new(round))
}

/// How long `work` takes.
#[inline(always)]
pub fn timed(work: impl FnOnce()) -> Duration {
    let start = Instant::now();
    work();
    start.elapsed()
}

/// Runs `benchmarks` on a headless context, with Criterion's command line.
pub fn main(benchmarks: impl FnOnce(&mut Criterion, &Screen)) {
    let screen = Screen::open("", &Flags { headless: true, ..Flags::default() });
    let screen = screen.unwrap_or_else(|error| panic!("the benchmarks need a GL driver: {error}"));
    // SAFETY: the screen's context is current.
    let string = |name| unsafe { screen.gl().get_parameter_string(name) };
    println!("= {}, {}", string(glow::RENDERER), string(glow::VERSION));
    let mut criterion = Criterion::default()
        .sample_size(10)
        .nresamples(2000)
        .warm_up_time(Duration::from_millis(300))
        .measurement_time(Duration::from_millis(1200))
        .configure_from_args();
    benchmarks(&mut criterion, &screen);
}

/// Compares contenders whose rounds each do `count` of `unit`, and prints a table whose lines begin
/// with `=`. Returns each one's median time for one unit in nanoseconds, or nothing if the command
/// line filters this race out.
pub fn race<'a>(
    criterion: &mut Criterion,
    name: &str,
    (count, unit): (usize, &str),
    set_up: impl FnOnce() -> Vec<Contender<'a>>,
) -> Vec<(String, f64)> {
    let (mut set_up, mut contenders) = (Some(set_up), Vec::new());
    let mut rounds: Vec<Vec<f64>> = Vec::new();
    let mut group = criterion.benchmark_group(name);
    group.sampling_mode(SamplingMode::Flat).bench_function("round", |bencher| {
        if let Some(set_up) = set_up.take() {
            contenders = set_up();
        }
        bencher.iter_custom(|iterations| {
            let mut first = Duration::ZERO;
            for _ in 0..iterations {
                let mut times = vec![Duration::ZERO; contenders.len()];
                let mut order: Vec<_> = (0..times.len()).collect();
                fastrand::Rng::with_seed(rounds.len() as u64).shuffle(&mut order);
                for index in order {
                    times[index] = contenders[index].1();
                }
                first += times[0];
                rounds.push(times.iter().map(|time| time.as_nanos() as f64).collect());
            }
            first
        });
    });
    group.finish();

    // The first fifth is warm-up.
    let rounds = &rounds[rounds.len() / 5..];
    let median = |of: &dyn Fn(&[f64]) -> f64| {
        let mut values: Vec<_> = rounds.iter().map(|round| of(round)).collect();
        values.sort_by(f64::total_cmp);
        values[values.len() / 2]
    };
    let mut medians = Vec::new();
    for (index, (contender, _)) in contenders.iter().enumerate() {
        if index == 0 {
            println!("= {name}: ns per {unit}, and ratio to the first ({} rounds)", rounds.len());
        }
        let each = median(&|round| round[index]) / count as f64;
        println!(
            "=   {contender:<26}{each:>14.2}{:>10.3}",
            median(&|round| round[index] / round[0])
        );
        medians.push((contender.clone(), each));
    }
    medians
}
