//! The landscape: an endless valley of lakes and woods between mountains. It makes no GL call.

use fastnoise_lite::{FastNoiseLite, FractalType};
use fastrand::Rng;
use glam::{IVec2, IVec3, Vec3, ivec2, vec3};

/// A chunk is this many blocks along x and z,
pub const SIDE: i32 = 32;
/// and as tall as the world: a column of blocks is the bits of one integer.
pub const HEIGHT: i32 = u128::BITS as i32;
pub const SEA_LEVEL: f32 = 11.7;
/// The sun stands towards -x, and this many blocks higher for each block along.
pub const SUN_SLOPE: f32 = 0.7;
/// How far towards the sun a chunk looks for what shades it.
const LONGEST_SHADOW: i32 = 80;
/// At most one tree grows in each square of this side.
const PLOT: i32 = 6;

const SAND: Vec3 = vec3(0.91, 0.83, 0.62);
const SOIL: Vec3 = vec3(0.52, 0.39, 0.26);
const ROCK: Vec3 = vec3(0.53, 0.51, 0.51);
const SNOW: Vec3 = vec3(0.96, 0.97, 1.0);
const BARK: Vec3 = vec3(0.40, 0.28, 0.18);
const GRASS: [Vec3; 2] = [vec3(0.60, 0.70, 0.28), vec3(0.33, 0.56, 0.24)];
const NEEDLES: [Vec3; 2] = [vec3(0.13, 0.36, 0.24), vec3(0.22, 0.46, 0.25)];
const SUMMER: [Vec3; 2] = [vec3(0.25, 0.50, 0.18), vec3(0.46, 0.63, 0.20)];
const AUTUMN: [Vec3; 2] = [vec3(0.82, 0.38, 0.14), vec3(0.92, 0.70, 0.20)];

/// The x of the valley's middle.
pub fn valley(z: f32) -> f32 {
    -0.55 * z + 70.0 * (z / 130.0).sin()
}

pub struct World {
    hills: FastNoiseLite,
    peaks: FastNoiseLite,
    woods: FastNoiseLite,
}

impl World {
    pub fn new() -> Self {
        let noise = |seed, wavelength: f32, octaves, fractal| {
            let mut noise = FastNoiseLite::with_seed(seed);
            noise.set_frequency(Some(wavelength.recip()));
            noise.set_fractal_type(Some(fractal));
            noise.set_fractal_octaves(Some(octaves));
            noise
        };
        Self {
            hills: noise(1, 150.0, 4, FractalType::FBm),
            peaks: noise(2, 260.0, 4, FractalType::Ridged),
            woods: noise(3, 70.0, 2, FractalType::FBm),
        }
    }

    /// Makes the blocks of a chunk, and those that light or hide them.
    pub fn generate(&self, chunk: IVec2) -> Blocks {
        let (first, last) = (chunk * SIDE + Blocks::FIRST, chunk * SIDE + SIDE);
        let mut blocks = Blocks { origin: chunk * SIDE, columns: Vec::new() };
        blocks.columns.extend(square(first, last).map(|at| self.column(at)));
        let plots = [first - PLOT, last + PLOT].map(|at| at.div_euclid(IVec2::splat(PLOT)));
        square(plots[0], plots[1]).for_each(|plot| self.plant(plot, &mut blocks));
        for row in blocks.columns.chunks_mut(Blocks::SIZE.x as usize) {
            let mut shadow = 0.0;
            for column in row {
                column.shadow = shadow;
                shadow = shadow.max(column.solid.ilog2() as f32 + 1.0) - SUN_SLOPE;
            }
        }
        blocks
    }

    fn column(&self, at: IVec2) -> Column {
        let (x, z) = (at.x as f32, at.y as f32);
        let hills = self.hills.get_noise_2d(x, z);
        let peaks = self.peaks.get_noise_2d(x, z) * 0.5 + 0.5;
        let aside = (((x - valley(z)).abs() - 25.0) / 150.0).clamp(0.0, 1.0);
        let mountains = aside * aside * (3.0 - 2.0 * aside) * (14.0 + 76.0 * peaks * peaks);
        // Flat near the water's level, which makes beaches and shallows.
        let height = SEA_LEVEL + hills * (9.0 + 16.0 * hills.abs()) + mountains;
        let height = height.clamp(2.0, HEIGHT as f32 - 2.0);
        let lushness = self.woods.get_noise_2d(x, z) * 0.5 + 0.5;
        Column { solid: bits(0, height as i32), height, lushness, ..Column::default() }
    }

    /// Grows the plot's tree, if it has one.
    fn plant(&self, plot: IVec2, blocks: &mut Blocks) {
        let mut random = Rng::with_seed(seed(plot.extend(0)));
        let root = plot * PLOT + ivec2(random.i32(1..PLOT), random.i32(1..PLOT));
        let Column { height, lushness, .. } = self.column(root);
        let fertile = SEA_LEVEL + 2.5..30.0 + 28.0 * lushness;
        if !fertile.contains(&height) || random.f32() > lushness * 2.2 - 0.6 {
            return;
        }
        let is_fir = height + 14.0 * random.f32() > 29.0;
        let broad = if random.f32() < 0.25 { AUTUMN } else { SUMMER };
        let [dark, light] = if is_fir { NEEDLES } else { broad };
        let (leaves, ground) = (dark.lerp(light, random.f32()), height as i32);
        let size = 2.3 + 1.2 * random.f32();
        for offset in square(IVec2::splat(-3), IVec2::splat(3)) {
            let Some(column) = blocks.get_mut(root + offset) else { continue };
            let out = offset.as_vec2().length();
            let [bottom, top] = if is_fir {
                [2.0, 3.0 + (size - 0.3 - out) * 3.2]
            } else {
                let half = (size * size - out * out).max(0.0).sqrt();
                [size + 2.5 - half * 0.7, size + 2.5 + half]
            };
            if out < size - 0.3 {
                column.solid |= bits(ground + bottom as i32, ground + top as i32);
                column.leaves = leaves;
            }
            if offset == IVec2::ZERO {
                column.trunk = ground + bottom as i32;
                column.solid |= bits(ground, column.trunk);
            }
        }
    }
}

#[derive(Default)]
pub struct Column {
    /// A bit for each block, from the bottom up.
    pub solid: u128,
    /// The sun reaches what is above this.
    pub shadow: f32,
    /// Of the ground, before it is rounded down to a block.
    height: f32,
    lushness: f32,
    /// Above the ground there is bark below this level, and leaves from it on.
    trunk: i32,
    leaves: Vec3,
}

/// A chunk with a border of one block, or more on the sun's side.
pub struct Blocks {
    origin: IVec2,
    columns: Vec<Column>,
}

impl Blocks {
    const FIRST: IVec2 = ivec2(-LONGEST_SHADOW, -1);
    const SIZE: IVec2 = ivec2(LONGEST_SHADOW + SIDE + 1, SIDE + 2);

    /// Coordinates count from the chunk's corner.
    pub fn column(&self, x: i32, z: i32) -> &Column {
        &self.columns[((z - Self::FIRST.y) * Self::SIZE.x + x - Self::FIRST.x) as usize]
    }

    /// The sRGB colour of a solid block.
    pub fn color(&self, IVec3 { x, y, z }: IVec3) -> Vec3 {
        let &Column { height, lushness, trunk, leaves, .. } = self.column(x, z);
        let rise = |x1, z1| self.column(x + x1, z + z1).height - self.column(x - x1, z - z1).height;
        let slope = rise(1, 0).hypot(rise(0, 1)) / 2.0;
        let mut random = Rng::with_seed(seed((self.origin + ivec2(x, z)).extend(y)));
        let rough = height + 4.0 * random.f32() - 16.0 * lushness;
        let color = match height as i32 - y {
            ..=0 if y < trunk => BARK,
            ..=0 => leaves,
            _ if height < SEA_LEVEL + 2.0 => SAND,
            1..=2 if rough - 9.0 * slope > 48.0 => SNOW,
            _ if rough + 22.0 * slope > 52.0 => ROCK,
            1 => GRASS[0].lerp(GRASS[1], lushness),
            _ => SOIL,
        };
        color * (0.94 + 0.06 * random.f32())
    }

    /// Coordinates are the world's.
    fn get_mut(&mut self, at: IVec2) -> Option<&mut Column> {
        let at = at - self.origin - Self::FIRST;
        let inside = at.min_element() >= 0 && at.cmplt(Self::SIZE).all();
        inside.then(|| &mut self.columns[(at.y * Self::SIZE.x + at.x) as usize])
    }
}

/// The points from one corner to the other, both included, row by row.
pub fn square(first: IVec2, last: IVec2) -> impl Iterator<Item = IVec2> {
    (first.y..=last.y).flat_map(move |y| (first.x..=last.x).map(move |x| ivec2(x, y)))
}

fn bits(from: i32, below: i32) -> u128 {
    (u128::MAX << from) & !(u128::MAX << below)
}

fn seed(at: IVec3) -> u64 {
    (at.x as u64) << 36 ^ (at.y as u32 as u64) << 8 ^ at.z as u64
}
