//! The draw calls that glow lacks: multi-draw anywhere, and base instance on ES.

use super::Route;
use crate::gl::Caps;
use std::ffi::{CStr, c_void};
use std::mem::transmute;

type Address = *const c_void;
/// Mode, offset of the commands, their number and their stride.
type MultiArrays = unsafe extern "system" fn(u32, Address, i32, i32);
/// The same, with the index type after the mode.
type MultiElements = unsafe extern "system" fn(u32, u32, Address, i32, i32);
/// Mode, first, count, instances and base instance.
type BaseArrays = unsafe extern "system" fn(u32, i32, i32, i32, u32);
/// Mode, count, index type, offset, instances, base vertex and base instance.
type BaseElements = unsafe extern "system" fn(u32, i32, u32, Address, i32, i32, u32);

/// What a loader gave. It may answer for any name, so an address says nothing of what a context has.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct EntryPoints {
    has_loader: bool,
    /// Desktop GL's, then ES's.
    multi: [Option<(MultiArrays, MultiElements)>; 2],
    pub(super) base_on_es: Option<(BaseArrays, BaseElements)>,
}

impl EntryPoints {
    pub(crate) fn load(mut loader: impl FnMut(&CStr) -> Address) -> Self {
        let mut pair = |names: [&CStr; 2]| {
            let pair = names.map(&mut loader);
            // Some Windows drivers answer 1, 2, 3 or -1 for a function that they lack.
            pair.iter().all(|address| !matches!(address.addr() as isize, -1..=3)).then_some(pair)
        };
        let multi = [
            pair([c"glMultiDrawArraysIndirect", c"glMultiDrawElementsIndirect"]),
            pair([c"glMultiDrawArraysIndirectEXT", c"glMultiDrawElementsIndirectEXT"]),
        ];
        let base = pair([
            c"glDrawArraysInstancedBaseInstanceEXT",
            c"glDrawElementsInstancedBaseVertexBaseInstanceEXT",
        ]);
        // SAFETY: no address is null. None is called before `build`, whose caller vouches that they
        // are the context's functions, which have these signatures.
        unsafe {
            let as_multi = |[arrays, elements]: [Address; 2]| {
                (
                    transmute::<Address, MultiArrays>(arrays),
                    transmute::<Address, MultiElements>(elements),
                )
            };
            let as_base = |[arrays, elements]: [Address; 2]| {
                (
                    transmute::<Address, BaseArrays>(arrays),
                    transmute::<Address, BaseElements>(elements),
                )
            };
            let multi = multi.map(|pair| pair.map(as_multi));
            Self { has_loader: true, multi, base_on_es: base.map(as_base) }
        }
    }

    pub(super) fn multi(&self, caps: &Caps) -> Option<(MultiArrays, MultiElements)> {
        self.multi[usize::from(caps.embedded)]
    }

    /// Says what a route that the context advertises still needs.
    pub(super) fn missing_for(&self, route: Route, caps: &Caps) -> Option<&'static str> {
        let lacks_multi = route == Route::MultiDraw && self.multi(caps).is_none();
        let lacks_base = route.has_base_instance() && caps.embedded && self.base_on_es.is_none();
        (lacks_multi || lacks_base).then_some(match self.has_loader {
            true => "functions that the driver advertises, but the loader did not find",
            false => "functions that glow lacks; give the draw list's builder a loader",
        })
    }
}
