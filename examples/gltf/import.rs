//! From a glTF document to a [`Model`]: its default scene, and its first animation.

use crate::animation::{Channel, Node};
use crate::file::File;
use crate::image::Image;
use crate::loader::Outbox;
use crate::model::*;
use glam::{Mat4, Quat, Vec4};
use gltf::Semantic;
use gltf::accessor::DataType::{U8, U16};
use gltf::animation::{Interpolation, Property};
use gltf::material::AlphaMode;
use gltf::scene::Transform;
use gltf::texture::MagFilter;
use std::collections::{HashMap, HashSet};
use std::path::Path;
use support::Result;

pub fn import(path: &Path, outbox: &Outbox<'_>) -> Result<Model> {
    let file = File::open(path)?;
    let document = &file.document;
    let (name, needs_fitting) = (path.display().to_string(), true);
    let mut model = Model { name, needs_fitting, ..Model::default() };

    let scene = document.default_scene().or_else(|| document.scenes().next());
    let roots = scene.iter().flat_map(gltf::Scene::nodes);
    let mut waiting: Vec<_> = roots.map(|node| (node, None)).collect();
    // From the file's numbers to the model's.
    let (mut nodes, mut meshes) = (HashMap::new(), HashMap::new());
    let (mut materials, mut textures) = (HashMap::new(), HashMap::new());
    while let Some((source, parent)) = waiting.pop() {
        let node = model.nodes.len();
        if nodes.insert(source.index(), node).is_some() {
            return Err(format!("node {} has two parents, or is its own", source.index()).into());
        }
        waiting.extend(source.children().map(|child| (child, Some(node))));
        model.nodes.push(read_node(&source, parent));
        let Some(mesh) = source.mesh() else { continue };
        for part in mesh.primitives() {
            let name = (mesh.index(), part.index());
            if !meshes.contains_key(&name) {
                let source = part.material();
                let material = *materials.entry(source.index()).or_insert(model.materials.len());
                if material == model.materials.len() {
                    model.materials.push(read_material(&file, &source, &mut textures, outbox)?);
                }
                let read = read_primitive(&file, &part, material);
                model.primitives.push(read.map_err(|error| format!("mesh {}: {error}", name.0))?);
            }
            let primitive = *meshes.entry(name).or_insert(model.primitives.len() - 1);
            let Primitive { joint_bounds, reaches, .. } = &model.primitives[primitive];
            let skin = source.skin().filter(|_| !joint_bounds.is_empty());
            if skin.as_ref().is_some_and(|skin| skin.joints().count() < joint_bounds.len()) {
                return Err(format!("mesh {} names a joint that its skin lacks", name.0).into());
            }
            file.spend(16 + reaches.len() + joint_bounds.len(), 24)?;
            model.pieces.push(Piece { node, primitive, skin: skin.map(|skin| skin.index()) });
            let weights = &mut model.nodes[node].weights;
            let given = source.weights().or(mesh.weights()).unwrap_or_default();
            weights.extend((weights.len()..reaches.len()).map(|at| given.get(at).unwrap_or(&0.0)));
        }
    }
    if model.pieces.is_empty() {
        return Err("it has no scene with a mesh".into());
    }

    let used: HashSet<_> = model.pieces.iter().filter_map(|piece| piece.skin).collect();
    for skin in document.skins() {
        let is_used = used.contains(&skin.index());
        model.skins.push(if is_used { read_skin(&file, &skin, &nodes)? } else { Vec::new() });
    }
    for channel in document.animations().take(1).flat_map(|animation| animation.channels()) {
        if let Some(&node) = nodes.get(&channel.target().node().index()) {
            let targets = model.nodes[node].weights.len();
            model.channels.push(read_channel(&file, &channel, node, targets)?);
        }
    }
    Ok(model)
}

fn read_node(source: &gltf::Node<'_>, parent: Option<usize>) -> Node {
    let plain = Node::at(parent, Default::default());
    match source.transform() {
        Transform::Matrix { matrix } => Node { matrix: Mat4::from_cols_array_2d(&matrix), ..plain },
        Transform::Decomposed { translation, rotation, scale } => {
            let rotation = Quat::from_vec4(Vec4::from(rotation).normalize_or(Vec4::W));
            Node { translation: translation.into(), rotation, scale: scale.into(), ..plain }
        }
    }
}

fn read_primitive(
    file: &File<'_>,
    source: &gltf::Primitive<'_>,
    material: usize,
) -> Result<Primitive> {
    let mut arrays = Vec::new();
    for (location, semantic, components) in [
        (POSITION, Semantic::Positions, &[3][..]),
        (NORMAL, Semantic::Normals, &[3]),
        (UV, Semantic::TexCoords(0), &[2]),
        (COLOR, Semantic::Colors(0), &[3, 4]),
        (JOINTS, Semantic::Joints(0), &[4]),
        (WEIGHTS, Semantic::Weights(0), &[4]),
    ] {
        let Some(accessor) = source.get(&semantic) else { continue };
        if location == JOINTS && ![U8, U16].contains(&accessor.data_type()) {
            return Err("its joints are not unsigned bytes or shorts".into());
        }
        arrays.push((location, file.array(&accessor, components)?));
    }
    // A vertex in the pool, and then its deltas.
    file.spend(arrays[0].1.len(), 80 + 32 * source.morph_targets().len())?;
    let points = |accessor: Option<_>| match accessor {
        Some(accessor) => file.array(&accessor, &[3]).map(|array| array.points()),
        None => Ok(Vec::new()),
    };
    let targets =
        source.morph_targets().map(|it| Ok([points(it.positions())?, points(it.normals())?]));
    let targets = targets.collect::<Result<Vec<_>>>()?;
    if source
        .indices()
        .is_some_and(|it| it.view().and_then(|it| it.stride()).is_some_and(|n| n != it.size()))
    {
        return Err("its indices have gaps between them".into());
    }
    let indices = source.indices().map(|indices| file.array(&indices, &[1])).transpose()?;
    // A strip becomes three wide indices for each.
    file.spend(indices.as_ref().map_or(0, Array::len), 12)?;
    Primitive::new(source.mode().as_gl_enum(), arrays, indices, &targets, material)
}

/// `known` has the number of each texture that has been sent, by its index and whether it is sRGB.
fn read_material(
    file: &File<'_>,
    source: &gltf::Material<'_>,
    known: &mut HashMap<(usize, bool), u16>,
    outbox: &Outbox<'_>,
) -> Result<Material> {
    let (pbr, normals, alpha) =
        (source.pbr_metallic_roughness(), source.normal_texture(), source.alpha_mode());
    let mut map = |used: Option<(gltf::Texture<'_>, u32)>, is_srgb| -> Result<u16> {
        let Some((texture, set)) = used else { return Ok(0) };
        if set != 0 {
            return Err(format!("it needs TEXCOORD_{set}, and this example has only 0").into());
        } else if let Some(&number) = known.get(&(texture.index(), is_srgb)) {
            return Ok(number);
        }
        let (index, sampler) = (texture.source().index(), texture.sampler());
        let image = file.image(index).and_then(|bytes| Image::decode(&bytes));
        let image = image.map_err(|error| format!("image {index}: {error}"))?;
        file.spend(image.pixels.len(), 4)?;
        let (wrap, filter) = ([sampler.wrap_s(), sampler.wrap_t()], sampler.mag_filter());
        let filter = filter.unwrap_or(MagFilter::Linear).as_gl_enum();
        let number = outbox.texture(image, is_srgb, wrap.map(|it| it.as_gl_enum()), filter)?;
        known.insert((texture.index(), is_srgb), number);
        Ok(number)
    };
    let maps = [
        map(pbr.base_color_texture().map(|it| (it.texture(), it.tex_coord())), true)?,
        map(pbr.metallic_roughness_texture().map(|it| (it.texture(), it.tex_coord())), false)?,
        map(normals.as_ref().map(|it| (it.texture(), it.tex_coord())), false)?,
        map(source.emissive_texture().map(|it| (it.texture(), it.tex_coord())), true)?,
    ];
    let is_blended = alpha == AlphaMode::Blend;
    let factors = Factors {
        color: pbr.base_color_factor(),
        glow: source.emissive_factor(),
        cutoff: if alpha == AlphaMode::Mask { source.alpha_cutoff().unwrap_or(0.5) } else { 0.0 },
        metal: pbr.metallic_factor(),
        roughness: pbr.roughness_factor(),
        bumps: normals.map_or(0.0, |normals| normals.scale()),
        least_alpha: (!is_blended).into(),
    };
    Ok(Material { factors, maps, is_blended, is_two_sided: source.double_sided() })
}

fn read_skin(
    file: &File<'_>,
    skin: &gltf::Skin<'_>,
    nodes: &HashMap<usize, usize>,
) -> Result<Vec<(usize, Mat4)>> {
    let given = skin.inverse_bind_matrices().map(|it| file.array(&it, &[16])).transpose()?;
    let given = given.map(|array| array.floats());
    let joint = |(at, joint): (usize, gltf::Node<'_>)| {
        let node = *nodes.get(&joint.index()).ok_or("a joint is not in the scene")?;
        let Some(given) = &given else { return Ok((node, Mat4::IDENTITY)) };
        let matrix = given.chunks_exact(16).nth(at).ok_or("a skin has too few matrices")?;
        Ok((node, Mat4::from_cols_slice(matrix)))
    };
    skin.joints().enumerate().map(joint).collect()
}

/// The `node` has so many morph `targets`.
fn read_channel(
    file: &File<'_>,
    source: &gltf::animation::Channel<'_>,
    node: usize,
    targets: usize,
) -> Result<Channel> {
    let (sampler, property) = (source.sampler(), source.target().property());
    let (components, width) = match property {
        Property::Translation | Property::Scale => (3, 3),
        Property::Rotation => (4, 4),
        Property::MorphTargetWeights => (1, targets),
    };
    let interpolation = sampler.interpolation();
    let times = file.array(&sampler.input(), &[1])?.floats();
    let values = file.array(&sampler.output(), &[components])?.floats();
    let each = if interpolation == Interpolation::CubicSpline { 3 * width } else { width };
    if !times.is_sorted() || values.len() != times.len() * each {
        return Err("an animation's times are out of order, or do not match its values".into());
    }
    Ok(Channel { node, property, interpolation, times, values })
}
