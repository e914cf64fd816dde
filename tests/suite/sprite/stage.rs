//! A canvas and a batch, and a painter on the CPU to check them against.

use crate::support::canvas::Canvas;
use crate::support::{self, assert_no_gl_error};
use glow_stream::glow::{self, HasContext};
use glow_stream::sprite::{Builder, Counts, Filter, Order, Sprite, SpriteBatch, State, Texture};
use glow_stream::{StreamBuffer, Target};

pub const SIDE: usize = 136;
pub const ORDERS: [Order; 4] =
    [Order::Submission, Order::Texture, Order::BackToFront, Order::FrontToBack];

/// Top row first.
#[derive(PartialEq)]
pub struct Picture(pub Vec<[u8; 4]>);

impl Picture {
    pub fn at(&self, x: usize, y: usize) -> [u8; 4] {
        self.0[y * SIDE + x]
    }

    #[track_caller]
    pub fn assert_is(&self, expected: &Self, case: impl std::fmt::Debug) {
        assert!(expected.0.iter().any(|pixel| *pixel != [0; 4]), "nothing is expected");
        if let Some(n) = (0..SIDE * SIDE).find(|&n| self.0[n] != expected.0[n]) {
            let (x, y) = (n % SIDE, n / SIDE);
            panic!("{case:?}: pixel {x}, {y} is {:?}, not {:?}", self.0[n], expected.0[n]);
        }
    }
}

#[track_caller]
pub fn assert_near(actual: [u8; 4], expected: [u8; 4]) {
    assert!((0..4).all(|n| actual[n].abs_diff(expected[n]) <= 2), "{actual:?} is not {expected:?}");
}

/// A unit is a pixel, and a texel is not blurred.
pub fn crisp() -> State<'static> {
    State::pixels([SIDE as f32; 2]).with_filter(Filter::Nearest)
}

/// The colour of a texel of a [`Stage::textures`] texture.
pub fn texel(texture: glow::Texture, x: usize, y: usize) -> [u8; 4] {
    let name = texture.0.get() as usize;
    [name * 13, 40 + x * 50, 90 + y * 100 + name / 256, 255].map(|channel| channel as u8)
}

/// What opaque `sprites` look like, in that order, when their edges lie between pixels.
pub fn paint(sprites: &[Sprite]) -> Picture {
    let mut pixels = vec![[0; 4]; SIDE * SIDE];
    for sprite in sprites {
        let reach = sprite.size[0].abs() + sprite.size[1].abs();
        let [xs, ys] =
            sprite.position.map(|at| (at - reach) as usize..SIDE.min((at + reach) as usize));
        let (sin, cos) = sprite.rotation.sin_cos();
        for (x, y) in ys.flat_map(|y| xs.clone().map(move |x| (x, y))) {
            let (dx, dy) =
                (x as f32 + 0.5 - sprite.position[0], y as f32 + 0.5 - sprite.position[1]);
            let local = [dx * cos + dy * sin, dy * cos - dx * sin];
            let [Some(u), Some(v)] = [0, 1].map(|axis| {
                let along = local[axis] / sprite.size[axis] + sprite.origin[axis];
                let along = if sprite.flip[axis] { 1.0 - along } else { along };
                let texel = sprite.source[axis] + along * sprite.source[axis + 2];
                (0.0..1.0).contains(&along).then_some(texel as usize)
            }) else {
                continue;
            };
            let color = texel(sprite.texture.raw(), u, v);
            pixels[y * SIDE + x] = [0, 1, 2, 3].map(|n| color[n] & sprite.tint[n]);
        }
    }
    Picture(pixels)
}

/// Overlapping sprites that use every field, and that [`paint`] can draw. Depths often tie.
pub fn random_sprites(seed: u64, count: usize, textures: &[Texture]) -> Vec<Sprite> {
    let mut random = fastrand::Rng::with_seed(seed);
    let depths = [-3.0, -0.0, 0.0, 0.5, 700.0, f32::INFINITY, f32::NAN];
    let sprite = |_| {
        let texture = textures[random.usize(..textures.len()).min(random.usize(..=textures.len()))];
        let sources = [[0.0, 0.0, 4.0, 2.0], [1.0, 0.0, 2.0, 2.0], [2.0, 1.0, 2.0, 1.0]];
        Sprite::region(texture, sources[random.usize(..3)])
            .at([(); 2].map(|()| random.usize(..SIDE) as f32))
            .sized([(); 2].map(|()| f32::from(4 * random.u8(1..5))))
            .about([(); 2].map(|()| f32::from(random.u8(..5)) / 4.0))
            .rotated(f32::from(random.i8(-1..3)) * std::f32::consts::FRAC_PI_2)
            .flipped([random.bool(), random.bool()])
            .tinted([[255; 4], [255, 0, 255, 255], [255, 255, 0, 255]][random.usize(..3)])
            .at_depth(depths[random.usize(..depths.len())])
    };
    (0..count).map(sprite).collect()
}

/// A sprite on each pixel, which is more than 16-bit indices reach.
pub fn mosaic(textures: &[Texture]) -> Vec<Sprite> {
    let tile = |n: usize| {
        let source = [(n % 3) as f32, (n / 3 % 2) as f32, 1.0, 1.0];
        let position = [(n % SIDE) as f32, (n / SIDE) as f32];
        Sprite::region(textures[n % textures.len()], source).at(position)
    };
    (0..SIDE * SIDE).map(tile).collect()
}

/// A builder whose stream is as `describe` says.
pub fn builder(
    gl: &glow::Context,
    describe: impl FnOnce(glow_stream::Builder) -> glow_stream::Builder,
) -> Builder {
    let stream = StreamBuffer::builder(Target::Vertex).driver(&support::untested(gl));
    SpriteBatch::builder().stream(describe(stream))
}

pub struct Stage<'a> {
    pub gl: &'a glow::Context,
    pub batch: SpriteBatch,
    pub canvas: Canvas<'a>,
}

impl<'a> Stage<'a> {
    /// Draws have up to 4 textures, which every GL allows and software drivers compile quickly.
    pub fn new(gl: &'a glow::Context) -> Self {
        Self::with(gl, builder(gl, |stream| stream).max_textures(4))
    }

    pub fn with(gl: &'a glow::Context, builder: Builder) -> Self {
        // SAFETY: a test's context is current and outlives the batch, and so do its textures.
        let batch = unsafe { builder.build(gl) }.unwrap();
        Self { gl, batch, canvas: Canvas::new(gl, [SIDE as i32; 2]).unwrap() }
    }

    /// Textures of 4 by 2 texels that are all different, with GL's default parameters.
    pub fn textures(&self, count: usize) -> Vec<Texture> {
        (0..count).map(|_| self.texture(texel)).collect()
    }

    pub fn texture(&self, color: impl Fn(glow::Texture, usize, usize) -> [u8; 4]) -> Texture {
        let (gl, flat, rgba) = (self.gl, glow::TEXTURE_2D, glow::RGBA);
        // SAFETY: a test's context is current, and there are 4 by 2 texels.
        unsafe {
            let raw = gl.create_texture().unwrap();
            let texels: [_; 8] = std::array::from_fn(|n| color(raw, n % 4, n / 4));
            let texels = glow::PixelUnpackData::Slice(Some(texels.as_flattened()));
            gl.bind_texture(flat, Some(raw));
            gl.tex_image_2d(flat, 0, rgba as i32, 4, 2, 0, rgba, glow::UNSIGNED_BYTE, texels);
            Texture::new(raw, [4, 2]).unwrap()
        }
    }

    /// Draws one pass as a frame.
    pub fn draw(&mut self, order: Order, state: &State<'_>, sprites: &[Sprite]) -> Counts {
        let mut pass = self.batch.begin(self.gl, order, state).unwrap();
        sprites.iter().try_for_each(|sprite| pass.draw(sprite)).unwrap();
        let counts = pass.end().unwrap();
        self.batch.end_frame(self.gl).unwrap();
        counts
    }

    /// What was drawn since the last call.
    pub fn take(&self) -> Picture {
        let rows: Vec<_> = self.canvas.read().rchunks(SIDE).flatten().copied().collect();
        self.canvas.clear([0.0; 4]);
        assert_no_gl_error(self.gl);
        Picture(rows)
    }

    pub fn picture(&mut self, order: Order, state: &State<'_>, sprites: &[Sprite]) -> Picture {
        self.draw(order, state, sprites);
        self.take()
    }
}

impl Drop for Stage<'_> {
    fn drop(&mut self) {
        self.batch.destroy(self.gl);
    }
}
