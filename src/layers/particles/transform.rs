//! An effect's own space.

use super::Camera;
use super::check::{self, Rule};
use super::math::{Matrix, Vector, dot, scaled, unit};
use crate::Error;

/// An affine map between an effect's space and the world.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Transform {
    pub(super) to_world: Matrix,
    from_world: Matrix,
}

impl Transform {
    pub(super) const IDENTITY: Self =
        Self { to_world: Matrix::IDENTITY, from_world: Matrix::IDENTITY };

    pub(super) fn new(columns: &[f32; 16]) -> Result<Self, Error> {
        check::numbers("the transform", columns, Rule::Any)?;
        let refuse = |why| Error::invalid(format!("the transform is {columns:?}, which {why}"));
        let mut to_world = Matrix::new(columns);
        for (column, last) in to_world.0.iter_mut().zip([0.0, 0.0, 0.0, 1.0]) {
            // The inverse of an affine matrix has a little rounding there.
            if (std::mem::replace(&mut column[3], last) - last).abs() > 1e-4 {
                return Err(refuse("is not affine; its columns have to come one after another"));
            }
        }
        let from_world = to_world.inverse().ok_or_else(|| refuse("has no inverse"))?;
        Ok(Self { to_world, from_world })
    }

    /// `gravity` in the effect's space: as strong there, and pointing the same way in the world.
    pub(super) fn gravity(&self, gravity: Vector) -> Vector {
        let turned = self.from_world.apply(gravity, 0.0);
        if turned == gravity { gravity } else { scaled(unit(turned), dot(gravity, gravity).sqrt()) }
    }

    /// The map from `other`'s space to this one, unless they are the same.
    pub(super) fn seeing(&self, other: &Self) -> Option<Matrix> {
        (self != other).then(|| self.from_world.times(other.to_world))
    }

    /// `camera` as the effect's space has it. The product is taken in double precision, so the
    /// distance of both from the origin cancels exactly.
    pub(super) fn camera(&self, camera: &Camera) -> Camera {
        let view = Matrix::new(&camera.view).times(self.to_world).columns();
        Camera::new(bytemuck::cast(view), camera.projection)
    }

    /// World units in one of the effect's, along its X axis.
    pub(super) fn zoom(&self) -> f32 {
        let across = self.to_world.apply([1.0, 0.0, 0.0], 0.0);
        dot(across, across).sqrt()
    }
}
