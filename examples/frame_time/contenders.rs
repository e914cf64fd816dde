//! The strategies and baselines that take part.

use crate::lists::Settings;
use crate::scenes::{Load, Scene};
use glow_stream::draws::{DrawList, Order, Route};
use glow_stream::{Driver, Strategy, StreamBuffer, Verdict, glow};
use std::fmt;
use std::str::FromStr;
use support::upload::{BufferData, ClassicRing, ClassicSmall, Floor, Memory, Ours, Upload};
use support::{Frame, Result, Screen};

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

/// The contenders that only some scenes have: a static list, a draw list in either order,
/// hand-written multi-draw, and a uniform and a draw for each object.
const MERGERS: [(&str, Option<Order>); 5] = [
    ("static-list", None),
    ("draw-list", Some(Order::Submission)),
    ("draw-list-grouped", Some(Order::Grouped)),
    ("multi-draw", None),
    ("uniforms", None),
];

/// One value of `--strategy`.
#[derive(Clone, Copy, Debug)]
pub enum Selection {
    All,
    Auto,
    Strategy(Strategy),
    Baseline(Baseline),
    Merger((&'static str, Option<Order>)),
}

impl FromStr for Selection {
    type Err = String;

    fn from_str(text: &str) -> std::result::Result<Self, String> {
        let name = text.trim().to_ascii_lowercase().replace('_', "-");
        if let Some(merger) = MERGERS.into_iter().find(|merger| merger.0 == name) {
            return Ok(Self::Merger(merger));
        }
        match (name.as_str(), Baseline::ALL.into_iter().find(|baseline| baseline.name() == name)) {
            ("all", _) => Ok(Self::All),
            ("auto", _) => Ok(Self::Auto),
            (_, Some(baseline)) => Ok(Self::Baseline(baseline)),
            _ => text.parse().map(Self::Strategy).map_err(|error| {
                let names = [&Baseline::ALL.map(Baseline::name)[..], &MERGERS.map(|one| one.0)];
                format!("{error}; or all, auto, {}", names.concat().join(", "))
            }),
        }
    }
}

/// The streams of one contender, one for each of the scene's loads. The indirection is paid once a
/// frame, and the scene's loop is compiled for each kind of stream.
pub trait Streams<S> {
    fn submit(&mut self, gl: &glow::Context, scene: &mut S, frame: &Frame);
    fn waits(&self) -> Option<u64>;

    /// How a list drew. Nothing else has a remark.
    fn remark(&mut self) -> Option<Remark> {
        None
    }
}

pub struct Remark {
    pub route: String,
    pub detail: String,
}

impl Remark {
    pub fn of<R: bytemuck::NoUninit>(list: &DrawList<R>) -> Self {
        let counts = list.stats().last_frame;
        let detail = format!("{} draw calls and {} others a frame", counts.draws, counts.calls);
        Self { route: list.route().to_string(), detail }
    }
}

impl fmt::Display for Remark {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, with {}", self.route, self.detail)
    }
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
    screen: &'a Screen,
    driver: &'a Driver,
    scene: &S,
    selections: &[Selection],
    route: Option<Route>,
) -> Result<Vec<Contender<'a, S>>> {
    let (gl, loads) = (screen.gl(), scene.loads());
    let missing = |strategy| {
        let mut checks = driver.checks().into_iter().filter(|check| check.strategy == strategy);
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
    let merger = |(name, order): (&'static str, Option<Order>)| {
        let settings = Settings { screen, driver, route, order: order.unwrap_or_default() };
        let streams =
            if order.is_some() { scene.list(settings) } else { scene.own(settings, name) };
        let is_baseline = !name.contains("-list");
        Some(streams?.map(|streams| Contender { name, is_baseline, streams }))
    };

    let mut contenders = Vec::new();
    for &selection in selections {
        let selection = match selection {
            Selection::Auto if loads.is_empty() => Selection::Merger(MERGERS[0]),
            Selection::Strategy(_) | Selection::Baseline(_) if loads.is_empty() => {
                return Err(format!("the scene `{}` has only lists and uniforms", S::NAME).into());
            }
            other => other,
        };
        match selection {
            Selection::Auto => contenders.push(ours(None)?),
            Selection::Strategy(strategy) => contenders.push(ours(Some(strategy))?),
            Selection::Baseline(one) => match missing(one.needs()) {
                Some(check) => return Err(format!("{}: {}", one.name(), check.detail).into()),
                None => contenders.push(baseline(gl, one, &loads)),
            },
            Selection::Merger(one) => match merger(one) {
                Some(contender) => contenders.push(contender?),
                None => return Err(format!("the scene `{}` has no {}", S::NAME, one.0).into()),
            },
            Selection::All => {
                for &strategy in Strategy::ALL.iter().filter(|_| !loads.is_empty()) {
                    match missing(strategy) {
                        Some(check) => eprintln!("left out: {}", check.detail),
                        None => contenders.push(ours(Some(strategy))?),
                    }
                }
                for contender in MERGERS.into_iter().filter_map(merger) {
                    contenders
                        .extend(contender.inspect_err(|error| eprintln!("left out: {error}")));
                }
                let runnable = (Baseline::ALL.into_iter())
                    .filter(|one| !loads.is_empty() && missing(one.needs()).is_none());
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
