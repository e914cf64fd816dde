//! The shaders of the examples, tests and benchmarks, and the library's way of compiling them.

pub use crate::shader;
pub use glow_stream::internals::{header, program, stages};

/// The text of a file under this crate's `shaders/` or the library's, with its includes resolved.
#[macro_export]
macro_rules! shader {
    ($path:literal) => {
        const { $crate::glsl::source($path) }
    };
}

/// What [`shader!`] evaluates while compiling.
pub const fn source(path: &str) -> &'static str {
    let mut rest: &[(&str, &str)] = &include!(concat!(env!("OUT_DIR"), "/shaders.rs"));
    while let [(name, text), others @ ..] = rest {
        // `==` is not `const`.
        if name.eq_ignore_ascii_case(path) {
            return text;
        }
        rest = others;
    }
    panic!("there is no such shader");
}
