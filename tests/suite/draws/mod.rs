//! Draw lists.

mod arguments;
mod bad_input;
mod calls;
mod faults;
mod lifetime;
mod pixels;
mod rig;
