//! Loading on workers. Each makes a model's meshes ready for the pool, and writes each texture's whole
//! mip chain into one lease that it takes for itself. Only the calling thread uses GL.

use crate::image::Image;
use crate::model::Model;
use crate::{builtin, import::import};
use glow_stream::glow::{self, HasContext, TEXTURE_2D};
use glow_stream::texture::{Region, TextureStream};
use glow_stream::{Error, Lease, Lessor};
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{Sender, channel};
use std::time::Duration;
use support::Result;

pub struct Assets {
    pub models: Vec<Model>,
    /// By the numbers that materials have. The first is white.
    pub textures: Vec<glow::Texture>,
    pub are_builtin: bool,
}

struct MipChain {
    /// The job that made it, and its place among that job's.
    name: (usize, u16),
    size: [i32; 2],
    is_srgb: bool,
    wrap: [u32; 2],
    filter: u32,
    lease: Lease<u8>,
}

/// Where a worker leaves the textures of one model.
pub struct Outbox<'a> {
    job: usize,
    sent: std::cell::Cell<u16>,
    lessor: &'a Lessor,
    sender: &'a Sender<MipChain>,
}

impl Outbox<'_> {
    /// Gives the texture's number within its model, from 1.
    pub fn texture(&self, image: Image, is_srgb: bool, wrap: [u32; 2], filter: u32) -> Result<u16> {
        let size = image.size.map(|side| side as i32);
        let levels = Vec::from_iter(std::iter::successors(Some(image), Image::halved));
        let mut lease = loop {
            match self.lessor.lease(levels.iter().map(|level| 4 * level.pixels.len()).sum()) {
                // The workers are far ahead of the thread that commits.
                Err(Error::LeaseLimit { .. }) => std::thread::sleep(Duration::from_millis(1)),
                result => break result?,
            }
        };
        levels.iter().for_each(|level| lease.extend_from_slice(level.pixels.as_flattened()));
        self.sent.set(self.sent.get().checked_add(1).ok_or("there are too many textures")?);
        let chain =
            MipChain { name: (self.job, self.sent.get()), size, is_srgb, wrap, filter, lease };
        self.sender.send(chain).map_err(|_| "loading has stopped")?;
        Ok(self.sent.get())
    }
}

/// The files' models, or with no file the example's own. `gl` is current.
pub fn load(gl: &glow::Context, files: &[PathBuf]) -> Result<Assets> {
    let version = gl.version();
    if (version.major, version.minor) < (3, if version.is_embedded { 0 } else { 3 }) {
        return Err("this example needs GL 3.3 or ES 3.0".into());
    }
    let jobs = if files.is_empty() { builtin::COUNT } else { files.len() };
    let make = |job: usize, outbox: &Outbox<'_>| match files.get(job) {
        Some(path) => import(path, outbox).map_err(|error| format!("{}: {error}", path.display())),
        None => builtin::model(job, outbox).map_err(|error| error.to_string()),
    };
    // SAFETY: the context is current until the stream is destroyed, below.
    let mut stream = unsafe { TextureStream::new(gl) }?;
    let (lessor, next) = (stream.lessor(), AtomicUsize::new(0));
    let white = support::texture::paint(gl, [1, 1], |_, _| [255; 4]).raw();
    let mut textures = vec![((0, 0), white)];
    let mut made = std::thread::scope(|scope| -> Result<Vec<_>> {
        let (sender, chains) = channel();
        let work = |sender: Sender<_>| {
            let taken = std::iter::repeat_with(|| next.fetch_add(1, Relaxed));
            let outbox = |job| Outbox { job, sent: 0.into(), lessor: &lessor, sender: &sender };
            Vec::from_iter(
                taken.take_while(|&job| job < jobs).map(|job| (job, make(job, &outbox(job)))),
            )
        };
        let senders = vec![sender; std::thread::available_parallelism()?.get().min(jobs)];
        let workers = Vec::from_iter(senders.into_iter().map(|it| scope.spawn(move || work(it))));
        let committed = chains.into_iter().try_for_each(|chain: MipChain| -> Result {
            textures.push((chain.name, commit(gl, &mut stream, chain)?));
            Ok(stream.end_frame(gl)?)
        });
        // After an error, this also stops any worker that waits for a lease.
        stream.destroy(gl);
        committed?;
        Ok(workers.into_iter().flat_map(|it| it.join().expect("no worker panics")).collect())
    })?;

    // Neither the order of the models nor that of their keys depends on which worker was quicker.
    made.sort_by_key(|&(job, _)| job);
    textures.sort_by_key(|&(name, _)| name);
    let (names, textures): (Vec<_>, _) = textures.into_iter().unzip();
    let mut models = Vec::new();
    for (job, model) in made {
        let mut model = model?;
        for map in model.materials.iter_mut().flat_map(|material| &mut material.maps) {
            *map = u16::try_from(names.binary_search(&(job, *map)).unwrap_or(0))
                .map_err(|_| format!("{}: there are too many textures", model.name))?;
        }
        models.push(model);
    }
    Ok(Assets { models, textures, are_builtin: files.is_empty() })
}

fn commit(
    gl: &glow::Context,
    stream: &mut TextureStream,
    mut chain: MipChain,
) -> Result<glow::Texture> {
    let MipChain { size: size @ [width, height], wrap, filter, .. } = chain;
    let levels = width.max(height).ilog2() as i32 + 1;
    let format = if chain.is_srgb { glow::SRGB8_ALPHA8 } else { glow::RGBA8 } as i32;
    let (rgba, bytes) = (glow::RGBA, glow::UNSIGNED_BYTE);
    // SAFETY: the context is current, and the texture is made here.
    unsafe {
        let texture = gl.create_texture()?;
        gl.bind_texture(TEXTURE_2D, Some(texture));
        for level in 0..levels {
            let [width, height] = size.map(|side| (side >> level).max(1));
            let nothing = glow::PixelUnpackData::Slice(None);
            gl.tex_image_2d(TEXTURE_2D, level, format, width, height, 0, rgba, bytes, nothing);
        }
        for (name, value) in [
            (glow::TEXTURE_MIN_FILTER, glow::LINEAR_MIPMAP_LINEAR),
            (glow::TEXTURE_MAG_FILTER, filter),
            (glow::TEXTURE_WRAP_S, wrap[0]),
            (glow::TEXTURE_WRAP_T, wrap[1]),
        ] {
            gl.tex_parameter_i32(TEXTURE_2D, name, value as i32);
        }
        let regions = (0..levels).map(|level| Region::new(texture, size, rgba, bytes).level(level));
        stream.commit_all(gl, &Vec::from_iter(regions), &mut chain.lease)?;
        Ok(texture)
    }
}
