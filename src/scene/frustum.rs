//! Telling which spheres cannot be seen. Every rounding errs towards drawing.

use super::Row;
use crate::Error;

/// Far more than the relative error of a shader's arithmetic, or of ours.
const SLACK: f32 = 1.0 / 65_536.0;

/// An entry of a static list, as both the CPU and the GPU cull it.
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Item {
    /// It is [`widened`], and while the entry is hidden its radius is negated.
    pub(super) sphere: [f32; 4],
    pub(super) row: u32,
    /// The place of its id.
    pub(super) slot: u32,
    pub(super) padding: [u32; 2],
}

// SAFETY: its fields are numbers of 4 bytes, so it has no gaps, and any bits are valid.
unsafe impl bytemuck::Zeroable for Item {}
// SAFETY: as above.
unsafe impl bytemuck::Pod for Item {}

/// Six planes that face inwards, with normals of length 1. One of zeros culls nothing.
#[derive(Clone, Copy, Default)]
pub(super) struct Frustum(pub(super) [[f32; 4]; 6]);

impl Frustum {
    /// That of a matrix from the world to clip space, column by column. It holds what GL draws under
    /// either range of depths, and has no near or far plane unless it `clips_depth`.
    pub(super) fn new(matrix: &[f32; 16], clips_depth: bool) -> Result<Self, Error> {
        if !matrix.iter().all(|number| number.is_finite()) {
            return Err(Error::invalid(format!("the view's matrix is not finite: {matrix:?}")));
        }
        let row = |row: usize| [0, 4, 8, 12].map(|column| f64::from(matrix[column + row]));
        let plane = |side: usize| {
            let (w, other, sign) = (row(3), row(side / 2), if side & 1 == 0 { 1.0 } else { -1.0 });
            let [x, y, z, d] =
                [0, 1, 2, 3].map(|at| w[at] * f64::from(1.0 + SLACK) + sign * other[at]);
            let d = d + f64::from(SLACK / 8.0) * (w[3].abs() + other[3].abs());
            let plane = [x, y, z, d].map(|number| (number / x.hypot(y).hypot(z)) as f32);
            let counts = plane.iter().all(|number| number.is_finite()) && (side < 4 || clips_depth);
            if counts { plane } else { [0.0; 4] }
        };
        Ok(Self(std::array::from_fn(plane)))
    }

    /// Puts the rows of the items that may be seen at the start of `rows`, and says how many they are.
    pub(super) fn cull(&self, items: &[Item], rows: &mut [Row]) -> usize {
        const LANES: usize = 8;
        let (mut count, (blocks, rest)) = (0, items.as_chunks::<LANES>());
        let mut keep = |item: &Item, nearest: f32| {
            let radius = item.sphere[3];
            rows[count] = Row(item.row);
            count += usize::from((radius > 0.0) & (nearest >= -radius));
        };
        for block in blocks {
            block.iter().zip(self.nearest(block)).for_each(|(item, nearest)| keep(item, nearest));
        }
        rest.iter().for_each(|item| keep(item, self.nearest(&[*item])[0]));
        count
    }

    /// How far each centre is inside the plane that it is least inside of, but at most 0. It is laid out
    /// so that the compiler works on several at once.
    #[inline(always)]
    fn nearest<const N: usize>(&self, items: &[Item; N]) -> [f32; N] {
        let [x, y, z]: [[f32; N]; 3] =
            std::array::from_fn(|axis| std::array::from_fn(|at| items[at].sphere[axis]));
        let mut nearest = [0.0; N];
        for [a, b, c, d] in self.0 {
            for at in 0..N {
                let distance = a * x[at] + b * y[at] + c * z[at] + d;
                nearest[at] = if distance < nearest[at] { distance } else { nearest[at] };
            }
        }
        nearest
    }
}

/// A sphere of the caller's, made a little larger so that its radius is above 0 and covers any rounding.
#[inline(always)]
pub(super) fn widened(sphere @ [x, y, z, radius]: [f32; 4]) -> Result<[f32; 4], Error> {
    let is_sphere = sphere.iter().fold(radius >= 0.0, |all, number| all & number.is_finite());
    let spare = SLACK / 8.0 * (x.abs() + y.abs() + z.abs() + radius) + 1e-30;
    if is_sphere { Ok([x, y, z, (radius + spare).min(f32::MAX)]) } else { Err(no_sphere(sphere)) }
}

#[cold]
fn no_sphere(sphere: [f32; 4]) -> Error {
    Error::invalid(format!("{sphere:?} is not a finite centre and a radius of 0 or more"))
}
