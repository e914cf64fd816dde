//! Writes a table of this crate's shaders and the library's, with every `#include` resolved.

use std::collections::BTreeMap;
use std::path::Path;
use std::{env, fs, io};

/// Texts by their paths from a `shaders/` folder.
type Files = BTreeMap<String, String>;

fn main() -> io::Result<()> {
    let mut files = Files::new();
    for root in ["../../shaders", "shaders"] {
        println!("cargo::rerun-if-changed={root}");
        read(Path::new(root), "", &mut files)?;
    }
    let table: Vec<_> =
        files.keys().map(|name| (name, expand(name, &files, &mut vec![]))).collect();
    let out = env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR");
    fs::write(Path::new(&out).join("shaders.rs"), format!("{table:?}"))
}

fn read(directory: &Path, prefix: &str, files: &mut Files) -> io::Result<()> {
    for entry in fs::read_dir(directory)? {
        let path = entry?.path();
        let name = format!("{prefix}{}", path.file_name().unwrap_or_default().display());
        if path.is_dir() {
            read(&path, &(name + "/"), files)?;
        } else if matches!(name.rsplit('.').next(), Some("vert" | "frag" | "comp" | "glsl")) {
            files.insert(name, fs::read_to_string(path)?);
        }
    }
    Ok(())
}

/// A file is included once, as in the library.
fn expand<'a>(name: &'a str, files: &'a Files, seen: &mut Vec<&'a str>) -> String {
    if seen.contains(&name) {
        return String::new();
    }
    seen.push(name);
    let text = files.get(name).unwrap_or_else(|| panic!("{} includes a missing {name}", seen[0]));
    let resolve = |line: &'a str| match line.trim().strip_prefix("#include") {
        Some(included) => expand(included.trim().trim_matches('"'), files, seen),
        None => format!("{line}\n"),
    };
    text.lines().map(resolve).collect()
}
