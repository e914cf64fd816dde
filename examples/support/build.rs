//! Writes a table of this crate's shaders and the library's, as the library's build expands them.

#[expect(dead_code, reason = "its `main` is the library's")]
#[path = "../../build.rs"]
mod library;

use std::path::PathBuf;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR"));
    let mut table = Vec::new();
    for name in library::expand_shaders(&["../../shaders", "shaders"])? {
        let text = fs::read_to_string(out.join("shaders").join(&name))?;
        table.push((name, text));
    }
    fs::write(out.join("shaders.rs"), format!("{table:?}"))
}
