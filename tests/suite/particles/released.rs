//! The files in `format-1` were written by the first release, which also drew `pictures.png` and
//! simulated `particles.json` from them, on llvmpipe. Change nothing there.

use super::rig::{Rig, assert_near, flat, in_each_mode};
use crate::support::{self, canvas::Canvas};
use ::support::texture::paint;
use glow_stream::glow::{self, HasContext};
use glow_stream::particles::{Effect, Emitter, Mode, Scene};

/// A name, an effect and its emitters. The first is the parent of those with a `death_burst`.
type Case = (String, Effect, Vec<Emitter>);
/// A count of particles, and the position and velocity of the four with the shortest lives.
type Sample = (usize, Vec<[[f32; 3]; 2]>);

const SIDE: usize = 40;
/// The minifying and magnifying filters that are set, and whether there are mipmaps.
const TEXTURES: [(Option<u32>, Option<u32>, bool); 6] = [
    (None, None, false),
    (None, Some(glow::NEAREST), false),
    (Some(glow::NEAREST), Some(glow::NEAREST), false),
    (Some(glow::LINEAR), None, false),
    (Some(glow::LINEAR_MIPMAP_LINEAR), None, true),
    (None, None, true),
];

fn texture(gl: &glow::Context, kind: usize) -> glow::Texture {
    let (min, mag, mipmaps) = TEXTURES[kind];
    // One with mipmaps is drawn small, and the others large.
    let color = |x, y| [[255, 0, 0, 255], [0, 0, 255, 255], [0, 255, 0, 255]][(x + y) as usize % 3];
    let texture = paint(gl, [if mipmaps { 256 } else { 4 }; 2], color).raw();
    // SAFETY: the context is current, and the texture is bound.
    unsafe {
        for (name, value) in [(glow::TEXTURE_MIN_FILTER, min), (glow::TEXTURE_MAG_FILTER, mag)] {
            value.inspect(|&value| gl.tex_parameter_i32(glow::TEXTURE_2D, name, value as i32));
        }
        if mipmaps {
            gl.generate_mipmap(glow::TEXTURE_2D);
        }
    }
    texture
}

/// Runs a case for a second. Gives a picture, or for a case of a filter one for each texture.
fn play(rig: &mut Rig<'_>, cases: &[Case], index: usize) -> (Sample, Vec<Vec<[u8; 4]>>) {
    let (gl, (name, effect, _)) = (rig.gl, &cases[index]);
    let canvas = Canvas::new(gl, [SIDE as i32; 2]).unwrap();
    // A wall at Z = 0.
    let scene = Scene::new(paint(gl, [1, 1], |_, _| [128; 4]).raw(), flat());
    let mut start = |effect: &Effect, index: usize| {
        let id = rig.add(effect);
        cases[index].2.iter().for_each(|&emitter| _ = rig.add_emitter(id, emitter).unwrap());
        id
    };
    let mut effect = effect.clone();
    effect.parent = (effect.death_burst > 0).then(|| start(&cases[0].1, 0));
    effect.texture = effect.flipbook.map(|_| paint(gl, [256, 192], atlas).raw());
    let id = start(&effect, index);
    rig.run_in(Some(&scene), 16, 0.0625);
    let living = rig.by_lifetime(id);
    let sample = living.iter().take(4).map(|it| [it.position, it.velocity]).collect();

    let is_a_filter = name.starts_with("filter");
    let picture = |kind| {
        if is_a_filter {
            effect.texture = Some(texture(gl, kind));
            rig.set(id, &effect);
        }
        canvas.clear([0.25, 0.25, 0.25, 1.0]);
        rig.draw(gl, id, &scene).unwrap();
        canvas.read()
    };
    let pictures = (0..if is_a_filter { TEXTURES.len() } else { 1 }).map(picture).collect();
    effect.parent.into_iter().chain([id]).for_each(|id| rig.remove(id));
    ((living.len(), sample), pictures)
}

fn atlas(x: u32, y: u32) -> [u8; 4] {
    [x as u8, y as u8, 200, 200]
}

fn cases() -> Vec<Case> {
    serde_json::from_str(include_str!("format-1/effects.json")).unwrap()
}

/// RON names its structs, and postcard knows fields and variants only by their order.
#[test]
fn every_format_gives_the_same_effects_and_gets_the_same_back() {
    let (json, bytes) =
        (include_str!("format-1/effects.json"), include_bytes!("format-1/effects.postcard"));
    assert_eq!(ron::from_str::<Vec<Case>>(include_str!("format-1/effects.ron")).unwrap(), cases());
    assert_eq!(postcard::from_bytes::<Vec<Case>>(bytes).unwrap(), cases());
    assert!(postcard::to_allocvec(&cases()).unwrap() == bytes);
    assert!(serde_json::to_string(&cases()).unwrap() == json.replace('\n', ""));
    // TOML has no null, and leaves such a field out.
    let without = json.replace(r#""filter":null,"#, "");
    assert!(without.len() < json.len());
    assert_eq!(serde_json::from_str::<Vec<Case>>(&without).unwrap(), cases());
}

#[test]
fn they_move_and_look_as_they_did() {
    let samples: Vec<Sample> =
        serde_json::from_str(include_str!("format-1/particles.json")).unwrap();
    let file = std::io::Cursor::new(include_bytes!("format-1/pictures.png"));
    let mut reader = png::Decoder::new(file).read_info().unwrap();
    let mut sheet = vec![0; reader.output_buffer_size().unwrap()];
    reader.next_frame(&mut sheet).unwrap();
    in_each_mode(|rig| {
        // A rasteriser that is coarser than llvmpipe moves the edges of sprites.
        // SAFETY: the context is current.
        let most =
            if unsafe { rig.gl.get_parameter_i32(glow::SUBPIXEL_BITS) } < 8 { 250 } else { 32 };
        let (cases, mut recorded) = (cases(), sheet.chunks(4 * SIDE * SIDE));
        for (index, (name, effect, _)) in cases.iter().enumerate() {
            if effect.mode == Some(Mode::Gpu) && rig.mode() == Mode::Cpu {
                recorded.next();
                continue;
            }
            println!("{name}");
            let ((count, first), pictures) = play(rig, &cases, index);
            assert_eq!(count, samples[index].0);
            for (&now, &then) in first.as_flattened().iter().zip(samples[index].1.as_flattened()) {
                assert_near(now, then, 2e-3);
            }
            for (kind, (now, then)) in pictures.iter().zip(&mut recorded).enumerate() {
                // Where GL cannot say that a texture has mipmaps, the release did without them.
                let can_ask = !cfg!(feature = "glow-016") && support::since(rig.gl, (2, 1), (3, 1));
                if (name.as_str(), kind, can_ask) == ("filter None", 5, false) {
                    support::not_run("for one texture, which needs glGetTexLevelParameteriv");
                    continue;
                }
                let pairs = now.as_flattened().iter().zip(then);
                let unlike = pairs.filter(|(now, then)| now.abs_diff(**then) > 8).count();
                assert!(unlike <= most, "{unlike} channels differ with texture {kind}");
            }
        }
        assert_eq!(recorded.len(), 0);
    });
}
