//! Draw lists.

mod arguments;
mod arrays;
mod bad_input;
mod calls;
mod faults;
mod keys;
mod lifetime;
mod pixels;
mod rig;
