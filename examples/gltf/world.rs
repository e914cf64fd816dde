//! The objects, where they stand and how they move. It makes no GL call.

use crate::animation::Pose;
use crate::builtin;
use crate::loader::Assets;
use crate::model::{Bounds, Model, Piece};
use glam::{Mat4, Quat, Vec3, Vec4, vec3};
use glow_stream::glow;
use support::Result;

/// The most parts, and the most nodes, in all.
const MOST: usize = 1 << 21;

/// The GL state that a part needs. The rest of its material is in a table, and breaks no call.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key {
    pub maps: [u16; 4],
    pub is_two_sided: bool,
    /// Its matrix turns it inside out, so its front faces wind the other way.
    pub is_mirrored: bool,
}

/// A copy of a model.
pub struct Object {
    pub model: usize,
    pub pose: Pose,
    place: Mat4,
    /// How many seconds its animation is ahead.
    lead: f32,
}

/// A piece of an object, which is one thing to draw.
#[derive(Clone, Copy)]
pub struct Part {
    pub object: usize,
    pub model: usize,
    pub piece: Piece,
    pub key: Key,
    pub matrix: Mat4,
    pub sphere: Vec4,
    pub is_blended: bool,
}

#[derive(Default)]
pub struct World {
    pub models: Vec<Model>,
    pub textures: Vec<glow::Texture>,
    /// The last is the ground.
    pub objects: Vec<Object>,
    pub parts: Vec<Part>,
    /// Everything stands on a disc of this radius, and is about this high.
    pub radius: f32,
    pub height: f32,
    /// The objects whose pose has changed in this frame, and the parts whose matrix, sphere or key has.
    pub posed: Vec<usize>,
    pub moved: Vec<usize>,
    /// Those of the moved parts that have a new key.
    pub rekeyed: Vec<usize>,
    /// The blended parts, from the furthest.
    pub blended: Vec<usize>,
}

impl World {
    pub fn new(
        Assets { models, textures, are_builtin }: Assets,
        count: Option<usize>,
    ) -> Result<Self> {
        let kinds = models.len();
        let count = count.unwrap_or(if are_builtin { 63 } else { kinds });
        let spacing = if are_builtin { 0.5 } else { 0.8 };
        let radius = spacing * (count as f32 - 1.0).sqrt() + 0.75;
        let mut world = Self { models, textures, radius, ..Self::default() };
        let fits = world.models.iter().map(fit).collect::<Result<Vec<_>>>()?;
        let size = |model: &Model| model.pieces.len().max(model.nodes.len());
        if world.models.iter().cycle().take(count).map(size).sum::<usize>() > MOST {
            let largest = world.models.iter().max_by_key(|model| size(model));
            let name = largest.map_or("", |model| &model.name);
            return Err(
                format!("{name}: {count} objects have more than {MOST} parts or nodes").into()
            );
        }
        let mut random = fastrand::Rng::with_seed(7);
        // A model's copies are neighbours, so the rows that move are too, and go up in few calls.
        for index in (0..kinds).flat_map(|model| (model..count).step_by(kinds)) {
            // As the seeds of a sunflower lie.
            let out = Vec3::Z * -spacing * (index as f32 + f32::from(count > 1) / 2.0).sqrt();
            let spot = Quat::from_rotation_y(2.399_963 * index as f32) * out;
            let (model, copy) = (index % kinds, index / kinds);
            let [turn, lead, shrink] = [(); 3].map(|()| random.f32() * f32::from(copy != 0));
            let scale =
                vec3(if copy % 2 == 0 { 1.0 } else { -1.0 }, 1.0, 1.0) * (1.0 - shrink / 5.0);
            let place = Mat4::from_scale_rotation_translation(
                scale,
                Quat::from_rotation_y(6.0 * turn),
                spot,
            );
            world.add(model, place * fits[model], 10.0 * lead)?;
        }
        world.models.push(builtin::ground(radius)?);
        world.add(kinds, Mat4::IDENTITY, 0.0)?;
        world.blended = (0..world.parts.len()).filter(|&at| world.parts[at].is_blended).collect();
        Ok(world)
    }

    fn add(&mut self, number: usize, place: Mat4, lead: f32) -> Result {
        let (model, object) = (&self.models[number], self.objects.len());
        let pose = Pose::new(model, lead);
        for &piece in &model.pieces {
            let material = model.materials[model.primitives[piece.primitive].material];
            let (matrix, bounds) = pose.locate(model, piece, &place);
            let is_mirrored = matrix.determinant() < 0.0;
            let key = Key { maps: material.maps, is_two_sided: material.is_two_sided, is_mirrored };
            let (sphere, is_blended) = (sphere(model, bounds)?, material.is_blended);
            self.parts.push(Part { object, model: number, piece, key, matrix, sphere, is_blended });
            self.height = self.height.max(bounds.1.y);
        }
        self.objects.push(Object { model: number, pose, place, lead });
        Ok(())
    }

    /// Plays the animations to `time`, if there is one, and sorts what is blended as `eye` sees it.
    pub fn advance(&mut self, time: Option<f32>, eye: Vec3) -> Result {
        [&mut self.posed, &mut self.moved, &mut self.rekeyed].into_iter().for_each(Vec::clear);
        let mut end = 0;
        for (index, object) in self.objects.iter_mut().enumerate() {
            let (model, start) = (&self.models[object.model], end);
            end += model.pieces.len();
            let Some(time) = time.filter(|_| !model.channels.is_empty()) else { continue };
            object.pose.set(model, time + object.lead);
            self.posed.push(index);
            for (at, part) in (start..).zip(&mut self.parts[start..end]) {
                let (matrix, bounds) = object.pose.locate(model, part.piece, &object.place);
                let (sphere, is_mirrored) = (sphere(model, bounds)?, matrix.determinant() < 0.0);
                self.moved.extend(((matrix, sphere) != (part.matrix, part.sphere)).then_some(at));
                self.rekeyed.extend((is_mirrored != part.key.is_mirrored).then_some(at));
                (part.matrix, part.sphere, part.key.is_mirrored) = (matrix, sphere, is_mirrored);
            }
        }
        let distance = |at: usize| self.parts[at].sphere.truncate().distance_squared(eye);
        self.blended.sort_by(|&a, &b| distance(b).total_cmp(&distance(a)).then(a.cmp(&b)));
        Ok(())
    }

    pub fn name(&self, object: usize) -> Option<String> {
        Some(format!("object {object}, {}", self.models[self.objects.get(object)?.model].name))
    }
}

fn sphere(model: &Model, bounds: Bounds) -> Result<Vec4> {
    let sphere = Some(bounds.sphere()).filter(|sphere| sphere.is_finite());
    sphere.ok_or_else(|| format!("{}: a mesh has no finite place", model.name).into())
}

/// Stands a model just above the ground, with a longest side of 1.
fn fit(model: &Model) -> Result<Mat4> {
    let pose = Pose::new(model, 0.0);
    let each = model.pieces.iter().map(|&piece| pose.locate(model, piece, &Mat4::IDENTITY).1);
    let bounds @ Bounds(least, most) = each.fold(Bounds::EMPTY, Bounds::and);
    let foot = sphere(model, bounds)?.truncate().with_y(least.y);
    let scale =
        Some((most - least).max_element().recip()).filter(|it| it.is_finite()).unwrap_or(1.0);
    let fit = Mat4::from_translation(Vec3::Y / 500.0 - foot * scale)
        * Mat4::from_scale(Vec3::splat(scale));
    Ok(if model.needs_fitting { fit } else { Mat4::IDENTITY })
}
