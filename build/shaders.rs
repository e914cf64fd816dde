//! Copies `shaders/` with every `#include "file"` resolved.

use std::path::{Path, PathBuf};
use std::{fs, io};

const SHADERS: &str = "shaders";

pub fn write(out: &Path) -> io::Result<()> {
    println!("cargo::rerun-if-changed={SHADERS}");
    expand_directory(Path::new(SHADERS), out)
}

fn expand_directory(directory: &Path, out: &Path) -> io::Result<()> {
    fs::create_dir_all(out.join(directory))?;
    for entry in fs::read_dir(directory)? {
        let path = entry?.path();
        let extension = path.extension().and_then(|extension| extension.to_str());
        if path.is_dir() {
            expand_directory(&path, out)?;
        } else if matches!(extension, Some("vert" | "frag" | "comp")) {
            fs::write(out.join(&path), expand(&path, &mut Vec::new())?)?;
        }
    }
    Ok(())
}

/// Include paths count from `shaders/`. A file is included once, which also ends any cycle.
fn expand(path: &Path, seen: &mut Vec<PathBuf>) -> io::Result<String> {
    let mut text = String::new();
    if seen.iter().any(|earlier| earlier == path) {
        return Ok(text);
    }
    seen.push(path.to_owned());
    let source = fs::read_to_string(path)
        .map_err(|error| io::Error::new(error.kind(), format!("{}: {error}", path.display())))?;
    for line in source.lines() {
        if let Some(name) = line.trim().strip_prefix("#include") {
            text += &expand(&Path::new(SHADERS).join(name.trim().trim_matches('"')), seen)?;
        } else {
            text += line;
            text.push('\n');
        }
    }
    Ok(text)
}
