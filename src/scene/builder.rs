//! The settings of pools, tables and static lists.

use super::culler::Culler;
use super::data::Format;
use super::mirror::Mirror;
use super::trial::{Cullings, Uploads};
use super::{Culling, MeshPool, StaticList, Table, Upload};
use crate::draws::StateKey;
use crate::driver::{Copies, Offsets, SelfTest};
use crate::gl::Current;
use crate::readback::Readback;
use crate::{Attribute, Driver, Error, glow};
use bytemuck::Pod;

/// Makes a [`MeshPool`], a [`Table`] or a [`StaticList`] with settings. Each has a `new` for the defaults.
///
/// A context's first of each runs a self-test, which treats GL state as [`Driver::probe`] does. The
/// choice of route, and the reason for it, go to the log.
///
/// # Safety
///
/// `gl` is current on this thread. Every later call on what is made that takes a context gets this same
/// one, current and not destroyed. Once you learn that it is lost, the only call left is `abandon`.
/// Nothing else changes its buffers or textures, and a shader reads only rows that the table has.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Builder {
    driver: Option<Driver>,
    upload: Option<Upload>,
    culling: Option<Culling>,
}

impl Builder {
    /// The default settings.
    pub fn new() -> Self {
        Self::default()
    }

    /// As [`crate::Builder::driver`].
    pub fn driver(self, driver: &Driver) -> Self {
        Self { driver: Some(driver.clone()), ..self }
    }

    /// Forces the way in which rows and entries are uploaded, with no self-test.
    pub fn upload(self, upload: Upload) -> Self {
        Self { upload: Some(upload), ..self }
    }

    /// Forces the place of culling, with no self-test and no fallback.
    pub fn culling(self, culling: Culling) -> Self {
        Self { culling: Some(culling), ..self }
    }

    /// Makes a pool. Each vertex has the attributes `vertex` at their offsets, and ends at the next
    /// multiple of 4 bytes after the last.
    ///
    /// # Errors
    ///
    /// - [`Error::Invalid`] if there are no attributes, or two overlap or share a location, or one is per
    ///   instance or has a further source.
    /// - [`Error::Unsupported`] before GL 3.3, ES 3.0 or WebGL 2, or for an attribute that the context lacks.
    /// - [`Error::Driver`] if the driver's copies fail the self-test, and [`Error::OutOfMemory`].
    ///
    /// # Safety
    ///
    /// See [the type](Self#safety).
    pub unsafe fn pool(&self, gl: &glow::Context, vertex: &[Attribute]) -> Result<MeshPool, Error> {
        // SAFETY: the contracts are the same.
        let ((gl, driver), format) = (unsafe { self.start(gl) }?, Format::new(vertex)?);
        Attribute::checked(vertex, driver.caps(), gl.attribute_locations())?;
        let mut test = SelfTest::new(gl, &driver);
        Copies::LADDER.choose(&mut test, None)?;
        let is_rebased = !Offsets::LADDER.choose(&mut test, None)?.rung.shifts(true);
        drop(test);
        MeshPool::on(gl, driver, format, is_rebased)
    }

    /// Makes a table.
    ///
    /// # Errors
    ///
    /// - [`Error::Invalid`] if `T` has no size.
    /// - [`Error::Unsupported`] before GL 3.3, ES 3.0 or WebGL 2, or if the forced route cannot be taken.
    /// - [`Error::Driver`] if every route fails the self-test.
    ///
    /// # Safety
    ///
    /// See [the type](Self#safety).
    pub unsafe fn table<T: Pod>(&self, gl: &glow::Context) -> Result<Table<T>, Error> {
        if size_of::<T>() == 0 {
            let name = std::any::type_name::<T>();
            return Err(Error::invalid(format!("{name} has no size, so it cannot be a row")));
        }
        // SAFETY: the contracts are the same.
        let (gl, driver) = unsafe { self.start(gl) }?;
        let choice = Uploads::LADDER.choose(&mut SelfTest::new(gl, &driver), self.upload)?;
        choice.log("table");
        Ok(Table::on(gl, Mirror::new(gl, choice)))
    }

    /// Makes an empty list of meshes from `pool` and rows from `table`.
    ///
    /// # Errors
    ///
    /// [`Error::Unsupported`] if a forced route cannot be taken, and [`Error::Driver`] if the driver
    /// refuses its shader.
    ///
    /// # Safety
    ///
    /// See [the type](Self#safety).
    pub unsafe fn static_list<K: StateKey, T: Pod>(
        &self,
        gl: &glow::Context,
        pool: &MeshPool,
        table: &Table<T>,
    ) -> Result<StaticList<K>, Error> {
        // SAFETY: the contracts are the same.
        let (gl, driver) = unsafe { self.start(gl) }?;
        let mut test = SelfTest::new(gl, &driver);
        let upload = Uploads::LADDER.choose(&mut test, self.upload)?;
        let mut choice = Cullings::LADDER.choose(&mut test, self.culling)?;
        drop(test);
        choice.log("static list");
        let mirrors = [upload.clone(), upload].map(|choice| Mirror::new(gl, choice));
        let texels = mirrors[0].most_texels();
        let culler = || {
            // SAFETY: the contracts are the same.
            let mut readback = unsafe { Readback::builder().driver(&driver).build(&gl) };
            readback.iter_mut().for_each(|readback| readback.expect_buffers(gl));
            Culler::new(gl, mirrors, readback)
        };
        let culler = match (choice.rung == Culling::Gpu).then(culler).transpose() {
            Err(ref error @ Error::Driver { .. })
                if !choice.is_fixed()
                    && choice.move_to(gl, "a static list", Culling::Cpu, error) =>
            {
                None
            }
            culler => culler?,
        };
        Ok(StaticList::on([&pool.users, &table.users], choice, culler, texels))
    }

    /// # Safety
    ///
    /// See [the type](Self#safety).
    unsafe fn start<'a>(&self, gl: &'a glow::Context) -> Result<(Current<'a>, Driver), Error> {
        // SAFETY: the caller vouches for the context.
        let gl = unsafe { Current::new(gl) };
        let driver = Driver::on(gl, self.driver.as_ref());
        let lack = driver.caps().needs("a scene", driver.caps().gl_3_3, "GL 3.3 or ES 3.0");
        lack.map_or(Ok((gl, driver)), |lack| Err(Error::unsupported(lack)))
    }
}
