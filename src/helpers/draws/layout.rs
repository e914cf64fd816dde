//! The attributes of a vertex and of a record, checked alike whatever the route.

use super::Route;
use crate::driver::{Driver, Offset};
use crate::gl::{Caps, Current};
use crate::{Attribute, Error, VertexArray};

pub(super) struct Layout {
    /// As given, but that none is per instance.
    pub(super) vertex: Vec<Attribute>,
    record: Vec<Attribute>,
    /// The record's, one for each location.
    pub(super) columns: Vec<Attribute>,
}

impl Layout {
    pub(super) fn new<R>(
        gl: Current<'_>,
        caps: &Caps,
        vertex: &[Attribute],
        record: &[Attribute],
    ) -> Result<Self, Error> {
        if size_of::<R>() == 0 {
            let name = std::any::type_name::<R>();
            return Err(Error::invalid(format!("{name} has no size, so it cannot be a record")));
        } else if let Some(one) = vertex.iter().find(|one| one.per_instance) {
            return Err(one.invalid("is per instance, so it belongs with the record's".into()));
        }
        let (vertex, record) =
            (vertex.to_vec(), Vec::from_iter(record.iter().map(|one| one.per_vertex())));
        let checked = |given| Attribute::checked(given, caps, gl.attribute_locations());
        let columns = checked(&record)?;
        let all = [&checked(&vertex)?[..], &columns].concat();
        for (index, one) in all.iter().enumerate() {
            if all[..index].iter().any(|earlier| earlier.location == one.location) {
                return Err(one.invalid("is given twice".into()));
            }
        }
        if let Some(one) = record.iter().find(|one| one.source != 0) {
            return Err(one.invalid("reads a further source, and a record has none".into()));
        }
        // Old GL draws nothing unless location 0 is an array, and WebGL 1 needs one with no divisor.
        if vertex.iter().all(|one| one.location != 0) {
            return Err(Error::invalid("location 0 has to be an attribute of the vertex"));
        }
        record.iter().try_for_each(|one| one.check_within("record", size_of::<R>(), 0))?;
        Ok(Self { vertex, record, columns })
    }

    /// The attributes that are arrays on `route`.
    pub(super) fn vertex_array(
        &self,
        gl: Current<'_>,
        driver: &Driver,
        route: Route,
    ) -> Result<VertexArray, Error> {
        let record = self.record.iter().filter(|_| route.streams_records());
        let all = [self.vertex.clone(), record.map(|one| one.per_instance()).collect()].concat();
        // The list works out where each draw starts.
        VertexArray::on(gl, driver, Offset::Pointers, &all).map(|array| array.own_attributes(false))
    }
}
