//! A glTF file's bytes: its document, buffers, accessors and images, each checked before it is used.

use crate::model::Array;
use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, general_purpose::PAD};
use gltf::accessor::{Accessor, DataType};
use gltf::json::validation::Checked;
use gltf::{Document, Gltf, buffer};
use std::borrow::Cow;
use std::cell::Cell;
use std::path::Path;
use support::Result;

/// The most bytes that a model may unpack to. A small file can name the same data many times.
const BUDGET: usize = 1 << 30;

pub struct File<'a> {
    pub document: Document,
    folder: &'a Path,
    buffers: Vec<Vec<u8>>,
    left: Cell<usize>,
}

impl<'a> File<'a> {
    pub fn open(path: &'a Path) -> Result<Self> {
        let (document, mut blob) = parse(&read(path)?)?;
        let folder = path.parent().unwrap_or(path);
        let mut file = Self { document, folder, buffers: Vec::new(), left: BUDGET.into() };
        for buffer in file.document.buffers() {
            let bytes = match buffer.source() {
                buffer::Source::Bin => blob.take().ok_or("a buffer has no URI and no chunk")?,
                buffer::Source::Uri(uri) => file.fetch(uri)?,
            };
            file.buffers.push(bytes);
        }
        Ok(file)
    }

    /// Books memory that is about to be taken.
    pub fn spend(&self, count: usize, size: usize) -> Result {
        let left = self.left.get().checked_sub(count.saturating_mul(size));
        self.left.set(left.ok_or("it unpacks to more than 1 GiB")?);
        Ok(())
    }

    /// The elements of an accessor, which have one of the numbers of `components`, and are finite.
    pub fn array(&self, accessor: &Accessor<'_>, components: &[usize]) -> Result<Array> {
        let array = self.unchecked(accessor).and_then(|array| match array.components {
            found if !components.contains(&found) => {
                Err(format!("it has {found} components, and needs {}", components[0]).into())
            }
            _ if !array.values().all(f64::is_finite) => Err("a number is not finite".into()),
            _ => Ok(array),
        });
        array.map_err(|error| format!("accessor {}: {error}", accessor.index()).into())
    }

    /// The encoded bytes of an image. `gltf::Image::source` would panic if a field is missing.
    pub fn image(&self, index: usize) -> Result<Cow<'_, [u8]>> {
        let image = &self.document.as_json().images[index];
        let view = image.buffer_view.and_then(|view| self.document.views().nth(view.value()));
        match (view, &image.uri) {
            (Some(view), _) => Ok(self.bytes(&view, 0, view.length())?.into()),
            (_, Some(uri)) => Ok(self.fetch(uri)?.into()),
            _ => Err("it has no URI and no view".into()),
        }
    }

    fn unchecked(&self, accessor: &Accessor<'_>) -> Result<Array> {
        let (count, size, view) = (accessor.count(), accessor.size(), accessor.view());
        let stride = view.as_ref().and_then(buffer::View::stride).unwrap_or(size);
        // One with no view stands beside one that has, so it too has fewer elements than there are bytes.
        if count == 0 || count > self.buffers.iter().map(Vec::len).sum() {
            return Err(format!("its count of {count} does not suit the buffers").into());
        } else if stride < size {
            return Err(format!("its elements of {size} bytes lie {stride} apart").into());
        }
        let len = (count - 1).saturating_mul(stride).saturating_add(size);
        self.spend(len, 1)?;
        let mut bytes = match &view {
            Some(view) => self.bytes(view, accessor.offset(), len)?.to_vec(),
            None => vec![0; len],
        };
        if let Some(sparse) = accessor.sparse() {
            let (indices, values) = (sparse.indices(), sparse.values());
            let width = indices.index_type().size();
            let all = |size| sparse.count().saturating_mul(size);
            let indices = self.bytes(&indices.view(), indices.offset(), all(width))?;
            let values = self.bytes(&values.view(), values.offset(), all(size))?;
            for (index, value) in indices.chunks(width).zip(values.chunks(size)) {
                let index = index.iter().rfold(0, |high, &low| high << 8 | usize::from(low));
                let at = (index < count).then(|| index * stride);
                bytes[at.ok_or("a sparse index is past its end")?..][..size].copy_from_slice(value);
            }
        }
        Ok(Array {
            bytes,
            stride,
            components: accessor.dimensions().multiplicity(),
            data_type: accessor.data_type().as_gl_enum(),
            is_normalized: accessor.normalized() && accessor.data_type() != DataType::F32,
        })
    }

    fn bytes(&self, view: &buffer::View<'_>, offset: usize, len: usize) -> Result<&[u8]> {
        let part = |start: usize, len| start..start.saturating_add(len);
        let whole = self.buffers[view.buffer().index()].get(part(view.offset(), view.length()));
        let whole = whole.ok_or_else(|| format!("view {} ends after its buffer", view.index()))?;
        Ok(whole.get(part(offset, len)).ok_or("it ends after its view")?)
    }

    fn fetch(&self, uri: &str) -> Result<Vec<u8>> {
        let bytes = if uri.starts_with("data:") {
            let lenient = PAD.with_decode_padding_mode(DecodePaddingMode::Indifferent);
            let (_, text) = uri.split_once(";base64,").ok_or("a data URI is not in base64")?;
            let bytes = GeneralPurpose::new(&base64::alphabet::STANDARD, lenient).decode(text);
            bytes.map_err(|error| format!("a data URI: {error}"))?
        } else {
            let name = percent_encoding::percent_decode_str(uri).decode_utf8()?;
            read(&self.folder.join(&*name)).map_err(|error| format!("{name}: {error}"))?
        };
        self.spend(bytes.len(), 1).map(|()| bytes)
    }
}

/// A device or a pipe might never end.
fn read(path: &Path) -> Result<Vec<u8>> {
    match path.metadata()? {
        facts if facts.is_file() && facts.len() <= BUDGET as u64 => Ok(std::fs::read(path)?),
        _ => Err("it is not a file of at most 1 GiB".into()),
    }
}

/// The document and the binary chunk. It first checks what would make the `gltf` crate panic.
fn parse(bytes: &[u8]) -> Result<(Document, Option<Vec<u8>>)> {
    if let [b'g', b'l', b'T', b'F', _, _, _, _, ..12, 0, 0, 0, ..] = bytes {
        return Err("its header gives a length that is too short".into());
    }
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    let Gltf { document, blob } = Gltf::from_slice_without_validation(bytes)
        .map_err(|error| format!("it is not glTF 2.0: {error}"))?;
    let root = document.into_json();
    if let Some(extension) = root.extensions_required.first() {
        return Err(format!("it needs {extension}, which this example lacks").into());
    }
    let mut arrays = root.meshes.iter().flat_map(|it| &it.primitives).flat_map(|it| &it.attributes);
    if arrays.any(|(_, index)| index.value() >= root.accessors.len()) {
        return Err("a mesh names an accessor that is not there".into());
    }
    let mut targets = root.animations.iter().flat_map(|it| &it.channels).map(|it| &it.target);
    if targets.any(|it| it.node.value() >= root.nodes.len() || it.path == Checked::Invalid) {
        return Err("an animation names a node or a property that is not there".into());
    }
    Ok((Document::from_json(root)?, blob))
}
