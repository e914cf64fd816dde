//! Running the contenders in turns, and timing their frames.

use crate::contenders::{Contender, Remark};
use crate::scenes::Scene;
use glow_stream::glow::{self, HasContext};
use std::io::{IsTerminal, Write};
use std::time::{Duration, Instant};
use support::{Frames, Result, Screen};

/// A turn lasts this long, within these numbers of frames. Its first frame finds the GPU idle, and
/// is not counted.
const TURN: Duration = Duration::from_millis(150);
const TURN_FRAMES: std::ops::RangeInclusive<u32> = 3..=30;
/// In a timed run, each contender first draws this many frames uncounted. Drivers take short cuts on
/// a ring's first lap, where nothing can be in use.
const WARM_UP_FRAMES: u32 = 6;
/// In a brief run, a turn that has lasted this long ends as soon as it has a frame to count.
const SLOW_TURN: Duration = Duration::from_millis(700);

#[derive(Clone, Copy)]
pub enum Length {
    /// This many frames for each contender.
    Frames(u32),
    Time(Duration),
}

/// One frame, in milliseconds.
#[derive(Clone, Copy)]
pub struct Sample {
    /// In a round, every contender has one turn.
    pub round: u32,
    /// Uploads, draws and `end_frame`, on the calling thread.
    pub submit: f64,
    /// From the start of the frame until it is presented and the one before it has finished.
    pub frame: f64,
    pub gpu: Option<f64>,
}

pub struct Measured {
    pub name: &'static str,
    pub is_baseline: bool,
    pub samples: Vec<Sample>,
    pub waits: Option<u64>,
    /// How it drew, if it is a list.
    pub remark: Option<Remark>,
}

struct Run<'a, S> {
    screen: &'a Screen,
    frames: Frames<'a>,
    scene: &'a mut S,
    length: Length,
    is_brief: bool,
    start: Instant,
    timers: Vec<glow::Query>,
    round: u32,
}

/// A run that `is_brief` cuts slow turns short, and shows its progress only on a terminal.
pub fn interleaved<S: Scene>(
    screen: &Screen,
    scene: &mut S,
    contenders: &mut [Contender<'_, S>],
    length: Length,
    is_brief: bool,
) -> Result<Vec<Measured>> {
    let frames = screen.frames(matches!(length, Length::Frames(_)))?;
    let mut run = Run {
        screen,
        frames,
        scene,
        length,
        is_brief,
        start: Instant::now(),
        timers: timers(screen.gl()),
        round: 0,
    };
    // For each contender, its frames drawn and its samples.
    let mut tallies = vec![(0, Vec::new()); contenders.len()];
    let mut shown = if is_brief { u32::MAX } else { 0 };
    'run: loop {
        for (index, contender) in contenders.iter_mut().enumerate() {
            let done = match length {
                Length::Frames(frames) => {
                    let drawn: u32 = tallies.iter().map(|tally| tally.0).sum();
                    f64::from(drawn) / (f64::from(frames) * tallies.len() as f64)
                }
                Length::Time(time) => run.start.elapsed().div_duration_f64(time),
            };
            let (drawn, samples) = &mut tallies[index];
            if done >= 1.0 && !samples.is_empty() {
                break 'run;
            }
            show_progress(done, contender.name, &mut shown);
            if !run.turn(contender, drawn, samples)? {
                break 'run;
            }
        }
        run.round += 1;
    }
    if std::io::stderr().is_terminal() {
        eprint!("\r\x1b[K");
    }
    run.frames.finish()?;
    let results = contenders.iter_mut().zip(tallies).map(|(contender, (_, samples))| Measured {
        name: contender.name,
        is_baseline: contender.is_baseline,
        samples,
        waits: contender.streams.waits(),
        remark: contender.streams.remark(),
    });
    Ok(results.filter(|result| !result.samples.is_empty()).collect())
}

impl<S: Scene> Run<'_, S> {
    /// Gives `contender` a turn. Says whether the window is still open.
    fn turn(
        &mut self,
        contender: &mut Contender<'_, S>,
        drawn: &mut u32,
        samples: &mut Vec<Sample>,
    ) -> Result<bool> {
        let (gl, began) = (self.screen.gl(), Instant::now());
        let warms_up = matches!(self.length, Length::Time(_)) && *drawn == 0;
        let left = match self.length {
            Length::Frames(frames) => frames - *drawn,
            Length::Time(_) if warms_up => WARM_UP_FRAMES,
            Length::Time(_) => u32::MAX,
        };
        let mut turn = Vec::new();
        for index in 0..left.min(*TURN_FRAMES.end()) {
            let is_slow =
                self.is_brief && index > u32::from(!warms_up) && began.elapsed() > SLOW_TURN;
            if is_slow || (!warms_up && index >= *TURN_FRAMES.start() && began.elapsed() > TURN) {
                break;
            }
            let start = Instant::now();
            let Some(mut frame) = self.frames.begin()? else { return Ok(false) };
            if matches!(self.length, Length::Frames(_)) {
                frame.time = *drawn as f32 / 60.0;
            }
            self.scene.resize(gl, frame.size)?;
            self.scene.animate(&frame);
            let timer = self.timers.get(index as usize);
            // SAFETY: the context is current, and there are timers only if it has them.
            timer.inspect(|&&timer| unsafe { gl.begin_query(glow::TIME_ELAPSED, timer) });
            let submitting = Instant::now();
            contender.streams.submit(gl, self.scene, &frame);
            let submit = milliseconds(submitting);
            // SAFETY: as above.
            timer.inspect(|_| unsafe { gl.end_query(glow::TIME_ELAPSED) });
            self.frames.present()?;
            *drawn += 1;
            turn.push(Sample { round: self.round, submit, frame: milliseconds(start), gpu: None });
        }
        support::finish(gl);
        // SAFETY: the context is current, and each timer that is read was used in this turn.
        unsafe {
            for (sample, &timer) in turn.iter_mut().zip(&self.timers) {
                sample.gpu =
                    Some(f64::from(gl.get_query_parameter_u32(timer, glow::QUERY_RESULT)) / 1e6);
            }
        }
        if let Some(last) = turn.last() {
            self.screen
                .set_title(&format!("glow-stream: {}, {:.2} ms", contender.name, last.frame));
        }
        // A run of one frame has nothing better to show.
        let skipped = usize::from(turn.len() > 1 || !samples.is_empty());
        samples.extend(turn.into_iter().skip(skipped).filter(|_| !warms_up));
        Ok(true)
    }
}

fn milliseconds(since: Instant) -> f64 {
    since.elapsed().as_secs_f64() * 1e3
}

/// A timer query for each frame of a turn, if the context has them.
fn timers(gl: &glow::Context) -> Vec<glow::Query> {
    let version = gl.version();
    let has_timers = !version.is_embedded && (version.major, version.minor) >= (3, 3);
    let count = if has_timers { *TURN_FRAMES.end() } else { 0 };
    // SAFETY: the context is current, and has queries.
    (0..count).map_while(|_| unsafe { gl.create_query() }.ok()).collect()
}

/// One line that is rewritten on a terminal; elsewhere a line for each fifth of the run.
fn show_progress(done: f64, name: &str, shown: &mut u32) {
    let percent = (done.min(1.0) * 100.0) as u32;
    if std::io::stderr().is_terminal() {
        eprint!("\r\x1b[Kmeasuring {percent:3}%  {name}");
        let _ = std::io::stderr().flush();
    } else if percent >= *shown {
        eprintln!("measuring {percent:3}%");
        *shown = percent / 20 * 20 + 20;
    }
}
