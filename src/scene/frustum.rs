//! Telling which spheres cannot be seen. Every rounding errs towards drawing.

use super::Row;
use crate::Error;

/// Far more than the relative error of a shader's arithmetic, or of ours.
const SLACK: f32 = 1.0 / 65_536.0;

/// A centre and a radius. It is [`widened`], and while its entry is hidden the radius is negated.
pub(super) type Sphere = [f32; 4];
/// The rest of an entry: its row, and the place of its id.
pub(super) type Tag = [u32; 2];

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

    /// Puts the rows of the entries that may be seen at the start of `rows`, and says how many they are.
    pub(super) fn cull(&self, spheres: &[Sphere], tags: &[Tag], rows: &mut [Row]) -> usize {
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx2") {
            #[target_feature(enable = "avx2")]
            fn mark_widely(frustum: &Frustum, spheres: &[Sphere], marks: &mut [Row]) {
                frustum.mark(spheres, marks);
            }
            // SAFETY: the processor has AVX2.
            unsafe { mark_widely(self, spheres, rows) };
            return keep_marked(tags, rows);
        }
        self.mark(spheres, rows);
        keep_marked(tags, rows)
    }

    /// Writes 1 for each sphere that may be seen, and 0 for the others. It has no branch, so that the
    /// compiler works on several at once.
    #[inline(always)]
    fn mark(&self, spheres: &[Sphere], marks: &mut [Row]) {
        let planes = self.0;
        for (mark, &[x, y, z, radius]) in marks.iter_mut().zip(spheres) {
            let mut nearest = 0.0;
            for [a, b, c, d] in planes {
                let distance = a * x + b * y + c * z + d;
                nearest = if distance < nearest { distance } else { nearest };
            }
            *mark = Row(u32::from((radius > 0.0) & (nearest >= -radius)));
        }
    }
}

/// Replaces the marks with the rows of the tags that are marked, and counts those.
fn keep_marked(tags: &[Tag], rows: &mut [Row]) -> usize {
    let (mut count, rows) = (0, &mut rows[..tags.len()]);
    for (at, &[row, _]) in tags.iter().enumerate() {
        let Row(mark) = rows[at];
        rows[count] = Row(row);
        count += mark as usize;
    }
    count
}

/// A sphere of the caller's, made a little larger so that its radius is above 0 and covers any rounding.
#[inline(always)]
pub(super) fn widened(sphere @ [x, y, z, radius]: [f32; 4]) -> Result<[f32; 4], Error> {
    let is_sphere = sphere.iter().fold(radius >= 0.0, |all, number| all & number.is_finite());
    let spare = SLACK / 8.0 * (x.abs() + y.abs() + z.abs() + radius) + 1e-30;
    if is_sphere { Ok([x, y, z, (radius + spare).min(f32::MAX)]) } else { Err(no_sphere(sphere)) }
}

#[inline(always)]
pub(super) fn signed([x, y, z, radius]: Sphere, is_visible: bool) -> Sphere {
    [x, y, z, radius.copysign(if is_visible { 1.0 } else { -1.0 })]
}

#[cold]
fn no_sphere(sphere: [f32; 4]) -> Error {
    Error::invalid(format!("{sphere:?} is not a finite centre and a radius of 0 or more"))
}
