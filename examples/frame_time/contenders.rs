//! The strategies and baselines that take part.

use crate::scenes::{Load, Scene};
use glow_stream::{Driver, Strategy, StreamBuffer, Verdict, glow};
use std::str::FromStr;
use support::upload::{BufferData, ClassicRing, ClassicSmall, Floor, Memory, Ours, Upload};
use support::{Frame, Result};

/// A hand-written way to stream.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Baseline {
    Floor,
    ClassicRing,
    ClassicHinted,
    ClassicSmall,
    BufferData,
}

impl Baseline {
    pub const ALL: [Self; 5] =
        [Self::Floor, Self::ClassicRing, Self::ClassicHinted, Self::ClassicSmall, Self::BufferData];

    pub fn name(self) -> &'static str {
        match self {
            Self::Floor => "floor",
            Self::ClassicRing => "classic-map",
            Self::ClassicHinted => "classic-map-hinted",
            Self::ClassicSmall => "classic-map-small",
            Self::BufferData => "plain-buffer-data",
        }
    }

    /// The strategy that needs the same of a context.
    fn needs(self) -> Strategy {
        match self {
            Self::Floor => Strategy::Persistent,
            Self::ClassicRing | Self::ClassicHinted | Self::ClassicSmall => Strategy::MapRange,
            Self::BufferData => Strategy::BufferData,
        }
    }
}

/// One value of `--strategy`.
#[derive(Clone, Copy, Debug)]
pub enum Selection {
    All,
    Auto,
    Strategy(Strategy),
    Baseline(Baseline),
}

impl FromStr for Selection {
    type Err = String;

    fn from_str(text: &str) -> std::result::Result<Self, String> {
        let name = text.trim().to_ascii_lowercase().replace('_', "-");
        match (name.as_str(), Baseline::ALL.into_iter().find(|baseline| baseline.name() == name)) {
            ("all", _) => Ok(Self::All),
            ("auto", _) => Ok(Self::Auto),
            (_, Some(baseline)) => Ok(Self::Baseline(baseline)),
            _ => text.parse().map(Self::Strategy).map_err(|error| {
                format!("{error}; or all, auto, {}", Baseline::ALL.map(Baseline::name).join(", "))
            }),
        }
    }
}

/// The streams of one contender, one for each of the scene's loads. The indirection is paid once a
/// frame, and the scene's loop is compiled for each kind of stream.
pub trait Streams<S> {
    fn submit(&mut self, gl: &glow::Context, scene: &mut S, frame: &Frame);
    fn waits(&self) -> Option<u64>;
}

impl<S: Scene, U: Upload> Streams<S> for Vec<U> {
    fn submit(&mut self, gl: &glow::Context, scene: &mut S, frame: &Frame) {
        scene.draw(gl, self, frame);
        self.iter_mut().for_each(|stream| stream.end_frame(gl));
    }

    fn waits(&self) -> Option<u64> {
        self.iter().map(Upload::waits).sum()
    }
}

pub struct Contender<'a, S> {
    pub name: &'static str,
    pub is_baseline: bool,
    pub streams: Box<dyn Streams<S> + 'a>,
}

pub fn make<'a, S: Scene>(
    gl: &'a glow::Context,
    driver: &Driver,
    scene: &S,
    selections: &[Selection],
) -> Result<Vec<Contender<'a, S>>> {
    let loads = scene.loads();
    let missing = |strategy| {
        let mut checks = driver.checks().iter().filter(|check| check.strategy == strategy);
        let wanted = |target| loads.iter().any(|load| load.target == target);
        checks.find(|check| wanted(check.target) && check.verdict == Verdict::Unsupported)
    };
    let ours = |strategy: Option<Strategy>| -> Result<Contender<'a, S>> {
        let mut streams = Vec::new();
        for load in &loads {
            let builder = StreamBuffer::builder(load.target).driver(driver).max_capacity(1 << 30);
            let builder = strategy.into_iter().fold(builder, |builder, one| builder.strategy(one));
            // SAFETY: the screen's context is current, and `Ours` borrows it.
            streams.push(Ours(unsafe { builder.build(gl)? }, gl));
        }
        Ok(Contender {
            name: streams[0].0.strategy().name(),
            is_baseline: false,
            streams: Box::new(streams),
        })
    };

    let mut contenders = Vec::new();
    for &selection in selections {
        match selection {
            Selection::Auto => contenders.push(ours(None)?),
            Selection::Strategy(strategy) => contenders.push(ours(Some(strategy))?),
            Selection::Baseline(one) => match missing(one.needs()) {
                Some(check) => return Err(format!("{}: {}", one.name(), check.detail).into()),
                None => contenders.push(baseline(gl, one, &loads)),
            },
            Selection::All => {
                for &strategy in Strategy::ALL {
                    match missing(strategy) {
                        Some(check) => eprintln!("left out: {}", check.detail),
                        None => contenders.push(ours(Some(strategy))?),
                    }
                }
                let runnable =
                    Baseline::ALL.into_iter().filter(|one| missing(one.needs()).is_none());
                contenders.extend(runnable.map(|one| baseline(gl, one, &loads)));
            }
        }
    }
    Ok(contenders)
}

fn baseline<'a, S: Scene>(
    gl: &'a glow::Context,
    baseline: Baseline,
    loads: &[Load],
) -> Contender<'a, S> {
    fn each<'a, S: Scene, U: Upload + 'a>(
        loads: &[Load],
        make: impl Fn(&Load) -> U,
    ) -> Box<dyn Streams<S> + 'a> {
        Box::new(loads.iter().map(make).collect::<Vec<_>>())
    }
    let ring = |load: &Load| 3 * load.frame_bytes(gl);
    let classic =
        |load: &Load, hints| ClassicRing(Memory::new(gl, load.target, ring(load), None), hints);
    let streams = match baseline {
        Baseline::Floor => each(loads, |load| Floor::new(gl, load.target, ring(load))),
        Baseline::ClassicRing => each(loads, |load| classic(load, 0)),
        Baseline::ClassicHinted => {
            each(loads, |load| classic(load, glow::MAP_INVALIDATE_RANGE_BIT))
        }
        Baseline::ClassicSmall => {
            each(loads, |load| ClassicSmall(Memory::new(gl, load.target, load.bytes, None)))
        }
        Baseline::BufferData => each(loads, |load| BufferData::new(gl, load.target, 1)),
    };
    Contender { name: baseline.name(), is_baseline: true, streams }
}
