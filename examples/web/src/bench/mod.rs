//! Times streams and batches against plain `bufferData`, and draw lists against a draw for each object, on
//! WebGL 2. The ways take turns, and a ratio is the median of those within a round.

mod objects;
mod scene;
mod ways;

use crate::{checks, context};
use glow_stream::glow::{self, HasContext};
use glow_stream::{Driver, Error, Strategy, Target};
use scene::{SCENES, Scene};
use std::rc::Rc;
use wasm_bindgen::prelude::*;

/// The frames in a sample. Only the last is waited for, so buffers are reused while in flight.
const FRAMES: usize = 4;

/// Draws the frame of this number, which is below [`FRAMES`].
type Painter = Box<dyn FnMut(&glow::Context, usize) -> Result<(), Error>>;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_namespace = performance)]
    fn now() -> f64;
}

#[wasm_bindgen]
pub struct Bench {
    gl: glow::Context,
    side: i32,
    races: Vec<Race>,
    rounds: usize,
}

/// A scene, and every way of drawing it.
struct Race {
    scene: &'static str,
    /// The share of the canvas that it paints.
    coverage: f64,
    ways: Vec<(&'static str, Painter)>,
    /// For each way, its milliseconds a frame in each round.
    times: Vec<Vec<f64>>,
    /// The same for the calling thread alone.
    submits: Vec<Vec<f64>>,
}

#[wasm_bindgen]
impl Bench {
    /// Sets up on a canvas of `side` by `side` pixels, a multiple of 128.
    #[wasm_bindgen(constructor)]
    pub fn new(context: JsValue, side: i32) -> Result<Bench, JsError> {
        let gl = context::load(context.clone())?;
        // SAFETY: a new context has no pixel unpack buffer bound.
        let (program, _) = unsafe { context::tile_pipeline(&gl, 1) }?;
        checks::zero_green(&gl)?;
        let textures = [60, 120, 180, 240].map(|blue| texture(&gl, blue));
        let textures = textures.into_iter().collect::<Result<Vec<_>, _>>()?;
        let race = |scene, coverage, ways: Vec<_>| Race {
            scene,
            coverage,
            times: vec![Vec::new(); ways.len()],
            submits: vec![Vec::new(); ways.len()],
            ways,
        };
        let mut races = Vec::new();
        for scene in &SCENES {
            let ways = painters(&gl, scene, program, &textures)?;
            races.push(race(scene.name, scene.coverage(), ways));
        }
        races.push(race(objects::NAME, objects::COVERAGE, objects::all(&gl)?));
        races.push(race(
            objects::KEPT,
            objects::COVERAGE,
            objects::kept(&gl, context.unchecked_ref())?,
        ));
        Ok(Self { gl, side, races, rounds: 0 })
    }

    /// Draws `frames` frames in every way, and fails unless each ends on the baseline's picture.
    /// This is also the warm-up.
    pub fn check(&mut self, frames: usize) -> Result<(), JsError> {
        for Race { scene, coverage, ways, .. } in &mut self.races {
            let mut baseline = None;
            for (name, way) in ways {
                let (picture, _) = draw(&self.gl, way, frames, self.side)?;
                let lit = picture.iter().filter(|[red, ..]| *red != 0).count();
                let covered = lit as f64 / picture.len() as f64 == *coverage;
                if !covered || *baseline.get_or_insert_with(|| picture.clone()) != picture {
                    return Err(JsError::new(&format!("{name} draws {scene} wrongly")));
                }
            }
        }
        Ok(())
    }

    /// Takes one sample of every way. Each round starts with another.
    pub fn round(&mut self) -> Result<(), JsError> {
        for race in &mut self.races {
            for turn in 0..race.ways.len() {
                let index = (turn + self.rounds) % race.ways.len();
                let start = now();
                let (_, submit) = draw(&self.gl, &mut race.ways[index].1, FRAMES, 1)?;
                race.submits[index].push(submit / FRAMES as f64);
                race.times[index].push((now() - start) / FRAMES as f64);
            }
        }
        self.rounds += 1;
        Ok(())
    }

    /// The results of the rounds so far, of which there is at least one.
    pub fn report(&self) -> String {
        // SAFETY: a WebGL context is always current.
        let driver = unsafe { Driver::untested(&self.gl) };
        let [vertices, indices] = [Target::Vertex, Target::Index]
            .map(|target| driver.strategy(target).map_or("none", Strategy::name));
        let renderer = driver.renderer();
        let mut lines = vec![format!("{renderer}: {vertices} for vertices, {indices} for indices")];
        for Race { scene, ways, times, submits, .. } in &self.races {
            lines.push(format!("{scene:27} ms a frame  times faster (quartiles)  ms to submit"));
            for (((name, _), own), submits) in ways.iter().zip(times).zip(submits) {
                let submit = submits.iter().sum::<f64>() / submits.len() as f64;
                let [_, ms, _] = quartiles(own.clone());
                let [low, ratio, high] =
                    quartiles(own.iter().zip(&times[0]).map(|(own, plain)| plain / own).collect());
                lines.push(format!(
                    "  {name:25} {ms:10.2}  {ratio:12.2} ({low:.2} to {high:.2}) {submit:10.2}"
                ));
            }
        }
        lines.join("\n")
    }
}

/// A texture of one texel, which the tiles' program shows as blue.
fn texture(gl: &glow::Context, blue: u8) -> Result<glow::Texture, JsError> {
    let (flat, grey, texel) = (glow::TEXTURE_2D, glow::LUMINANCE, [blue]);
    // SAFETY: a WebGL context is always current, and no pixel unpack buffer is bound.
    unsafe {
        let texture = gl.create_texture().map_err(|reason| JsError::new(&reason))?;
        let texel = glow::PixelUnpackData::Slice(Some(&texel));
        gl.bind_texture(flat, Some(texture));
        gl.tex_image_2d(flat, 0, grey as i32, 1, 1, 0, grey, glow::UNSIGNED_BYTE, texel);
        Ok(texture)
    }
}

/// Every way of drawing a scene of streamed meshes with `program`.
fn painters(
    gl: &glow::Context,
    scene: &Scene,
    program: glow::Program,
    textures: &[glow::Texture],
) -> Result<Vec<(&'static str, Painter)>, JsError> {
    let frames: Rc<[_]> = (0..FRAMES).map(|frame| scene.meshes(frame, textures)).collect();
    let painter = |mut way: ways::Way| -> Painter {
        let frames = frames.clone();
        Box::new(move |gl, frame| {
            // SAFETY: a WebGL context is always current, and this one made the program.
            unsafe { gl.use_program(Some(program)) };
            way(gl, &frames[frame])
        })
    };
    Ok(ways::all(gl)?.into_iter().map(|(name, way)| (name, painter(way))).collect())
}

/// Draws `frames`, and waits for them by reading `side` by `side` pixels. `finish` does not wait
/// in every browser. It also gives the milliseconds before that wait.
fn draw(
    gl: &glow::Context,
    way: &mut Painter,
    frames: usize,
    side: i32,
) -> Result<(Vec<[u8; 4]>, f64), JsError> {
    let (mut pixels, start) = (vec![[0; 4]; (side * side) as usize], now());
    // SAFETY: a WebGL context is always current, and `pixels` holds the rectangle.
    unsafe {
        for frame in 0..frames {
            gl.clear(glow::COLOR_BUFFER_BIT);
            way(gl, frame % FRAMES)?;
            gl.flush();
        }
        let submit = now() - start;
        let into = glow::PixelPackData::Slice(Some(pixels.as_flattened_mut()));
        gl.read_pixels(0, 0, side, side, glow::RGBA, glow::UNSIGNED_BYTE, into);
        Ok((pixels, submit))
    }
}

fn quartiles(mut values: Vec<f64>) -> [f64; 3] {
    values.sort_by(f64::total_cmp);
    [1, 2, 3].map(|quarter| values[(values.len() - 1) * quarter / 4])
}
