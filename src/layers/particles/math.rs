//! The little vector and matrix arithmetic that particles need.

use std::array::from_fn;
use std::ops::RangeInclusive;

pub(super) type Vector = [f32; 3];

#[inline(always)]
pub(super) fn scaled([x, y, z]: Vector, factor: f32) -> Vector {
    [x * factor, y * factor, z * factor]
}

/// `a + b * factor`.
#[inline(always)]
pub(super) fn add_scaled(a: Vector, b: Vector, factor: f32) -> Vector {
    [a[0] + b[0] * factor, a[1] + b[1] * factor, a[2] + b[2] * factor]
}

#[inline(always)]
pub(super) fn dot(a: Vector, b: Vector) -> f32 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

#[inline(always)]
pub(super) fn cross(a: Vector, b: Vector) -> Vector {
    [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]]
}

/// `vector` at a length of 1, or +Y if it has no direction.
pub(super) fn unit(vector: Vector) -> Vector {
    let wide = vector.map(f64::from);
    match wide.iter().map(|part| part * part).sum::<f64>().sqrt() {
        length if length.is_normal() => wide.map(|part| (part / length) as f32),
        _ => [0.0, 1.0, 0.0],
    }
}

pub(super) fn length(vector: Vector) -> f32 {
    vector[0].hypot(vector[1]).hypot(vector[2])
}

/// `vector` at a length of 1, unless it is next to nothing.
pub(super) fn unit_or(vector: Vector, otherwise: Vector) -> Vector {
    if dot(vector, vector) > 1e-12 { unit(vector) } else { otherwise }
}

/// `vector` less its part along the unit vector `normal`.
pub(super) fn flattened(vector: Vector, normal: Vector) -> Vector {
    add_scaled(vector, normal, -dot(vector, normal))
}

pub(super) fn extended([x, y, z]: Vector, w: f32) -> [f32; 4] {
    [x, y, z, w]
}

/// A range as its start and its width, which is how shaders take it.
#[derive(Clone, Copy)]
pub(super) struct Span(f32, f32);

impl Span {
    pub(super) fn of(range: &RangeInclusive<f32>) -> Self {
        Self(*range.start(), range.end() - range.start())
    }

    #[inline(always)]
    pub(super) fn at(self, fraction: f32) -> f32 {
        self.0 + self.1 * fraction
    }

    pub(super) fn scaled(self, factor: f32) -> Self {
        Self(self.0 * factor, self.1 * factor)
    }

    /// Two spans in one `vec4`.
    pub(super) fn and(self, other: Self) -> [f32; 4] {
        [self.0, self.1, other.0, other.1]
    }
}

/// Four columns, in double precision so that a projection survives being inverted.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Matrix(pub(super) [[f64; 4]; 4]);

impl Matrix {
    pub(super) const IDENTITY: Self = Self([
        [1.0, 0.0, 0.0, 0.0],
        [0.0, 1.0, 0.0, 0.0],
        [0.0, 0.0, 1.0, 0.0],
        [0.0, 0.0, 0.0, 1.0],
    ]);

    pub(super) fn new(columns: &[f32; 16]) -> Self {
        Self(from_fn(|column| from_fn(|row| columns[column * 4 + row].into())))
    }

    pub(super) fn columns(self) -> [[f32; 4]; 4] {
        self.0.map(|column| column.map(|value| value as f32))
    }

    /// A row, but for its last column.
    pub(super) fn row(&self, row: usize) -> Vector {
        from_fn(|column| self.0[column][row] as f32)
    }

    /// The affine map that takes `origin` to 0, and has these rows.
    pub(super) fn frame(rows: [Vector; 3], origin: [f64; 4]) -> Self {
        let mut frame = Self::IDENTITY;
        for (row, column) in (0..9).map(|cell| (cell / 3, cell % 3)) {
            frame.0[column][row] = rows[row][column].into();
            frame.0[3][row] -= frame.0[column][row] * origin[column];
        }
        frame
    }

    /// How fast it has changed, if it was `earlier` so many seconds ago.
    pub(super) fn rate_since(self, earlier: Self, seconds: f64) -> Self {
        Self(from_fn(|column| {
            from_fn(|row| (self.0[column][row] - earlier.0[column][row]) / seconds)
        }))
    }

    pub(super) fn times(self, right: Self) -> Self {
        Self(right.0.map(|column| from_fn(|row| (0..4).map(|k| self.0[k][row] * column[k]).sum())))
    }

    /// Maps a point if `w` is 1, and a direction if it is 0. The matrix is affine.
    pub(super) fn apply(&self, vector: Vector, w: f32) -> Vector {
        let wide = extended(vector, w).map(f64::from);
        from_fn(|row| (0..4).map(|k| self.0[k][row] * wide[k]).sum::<f64>() as f32)
    }

    /// By Gauss-Jordan elimination on the columns.
    pub(super) fn inverse(self) -> Option<Self> {
        let (mut left, mut right) = (self.0, Self::IDENTITY.0);
        for row in 0..4 {
            let best =
                (row..4).max_by(|&a, &b| left[a][row].abs().total_cmp(&left[b][row].abs()))?;
            left.swap(row, best);
            right.swap(row, best);
            let (pivot, factors) = (left[row][row], left.map(|column| column[row]));
            if !pivot.is_normal() {
                return None;
            }
            for side in [&mut left, &mut right] {
                let lead = side[row].map(|value| value / pivot);
                *side = from_fn(|column| from_fn(|k| side[column][k] - factors[column] * lead[k]));
                side[row] = lead;
            }
        }
        Some(Self(right))
    }
}
