//! An effect's own space.

use super::check::{self, Rule};
use super::math::{Matrix, Vector, flattened, length, scaled, unit};
use crate::Error;

/// A space is flat where it is thinner than this share of its longest axis.
const FLAT: f32 = 1e-6;

/// An affine map from an effect's space to the world.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Transform {
    pub(super) to_world: Matrix,
    /// The same with any flat axis filled out, so that it has an inverse.
    pub(super) solid: Matrix,
    from_world: Matrix,
}

impl Transform {
    pub(super) const IDENTITY: Self =
        Self { to_world: Matrix::IDENTITY, solid: Matrix::IDENTITY, from_world: Matrix::IDENTITY };

    pub(super) fn new(columns: &[f32; 16]) -> Result<Self, Error> {
        check::numbers("the transform", columns, Rule::Any)?;
        let (mut to_world, weight) = (Matrix::new(columns), f64::from(columns[15]));
        // The inverse of an affine matrix has a little rounding there.
        if to_world.row(3).iter().any(|part| part.abs() > 1e-4) {
            return Err(Error::invalid(format!(
                "the transform is {columns:?}, which is not affine; its columns have to come one \
                 after another"
            )));
        }
        for (column, last) in to_world.0.iter_mut().zip([0.0, 0.0, 0.0, 1.0]) {
            *column = column.map(|part| if weight == 0.0 { part } else { part / weight });
            column[3] = last;
        }
        let solid = filled_out(to_world);
        Ok(Self { to_world, solid, from_world: solid.inverse().unwrap_or(Matrix::IDENTITY) })
    }

    /// `gravity` in the effect's space: as strong there, and pointing the same way in the world.
    pub(super) fn gravity(&self, gravity: Vector) -> Vector {
        let turned = self.from_world.apply(gravity, 0.0);
        if turned == gravity { gravity } else { scaled(unit(turned), length(gravity)) }
    }

    /// The map from `other`'s space to this one, unless they are the same.
    pub(super) fn seeing(&self, other: &Self) -> Option<Matrix> {
        (self != other).then(|| self.from_world.times(other.to_world))
    }

    /// World units in one of the effect's, along its X axis.
    pub(super) fn zoom(&self) -> f32 {
        length(self.to_world.apply([1.0, 0.0, 0.0], 0.0))
    }
}

/// Has each direction that `matrix` squashes to nothing go to one that it does not reach.
fn filled_out(mut matrix: Matrix) -> Matrix {
    let columns = [0, 1, 2].map(|axis| [0, 1, 2].map(|row| matrix.0[axis][row] as f32));
    let least = FLAT * length(longest(columns));
    let [squashed, unreached] =
        [[0, 1, 2].map(|row| matrix.row(row)), columns].map(|axes| missing(axes, least));
    // As far as it takes the others, on average.
    let others = (3 - squashed.len()) as f32;
    let reach = if others > 0.0 { length(columns.map(length)) / others.sqrt() } else { 1.0 };
    for (from, to) in squashed.into_iter().zip(unreached) {
        for (column, row) in (0..9).map(|cell| (cell / 3, cell % 3)) {
            matrix.0[column][row] += f64::from(from[column] * to[row] * reach);
        }
    }
    matrix
}

/// Directions, square to each other, along which `vectors` reach no further than `least`.
fn missing(mut vectors: [Vector; 3], least: f32) -> Vec<Vector> {
    let (mut free, mut missing) = ([0, 1, 2].map(|row| Matrix::IDENTITY.row(row)), Vec::new());
    for _ in 0..3 {
        let is_reached = length(longest(vectors)) > least;
        let taken = unit(longest(if is_reached { vectors } else { free }));
        missing.extend((!is_reached).then_some(taken));
        [vectors, free] = [vectors, free].map(|all| all.map(|one| flattened(one, taken)));
    }
    missing
}

fn longest(vectors: [Vector; 3]) -> Vector {
    vectors.into_iter().max_by(|&a, &b| length(a).total_cmp(&length(b))).unwrap_or_default()
}
