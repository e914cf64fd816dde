//! Prepares the shaders for `include_str!`, and names the platform conditions that the source uses.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    expand_shaders(&["shaders"])?;

    let target = |key: &str| env::var(format!("CARGO_CFG_TARGET_{key}")).unwrap_or_default();
    println!("cargo::rustc-check-cfg=cfg(web, webgl, egl)");
    if target("FAMILY").contains("wasm") {
        println!("cargo::rustc-cfg=web");
        if env::var_os("CARGO_FEATURE_WEBGL").is_some() {
            println!("cargo::rustc-cfg=webgl");
        }
    } else if matches!(&*target("FAMILY"), "unix" | "windows") && target("VENDOR") != "apple" {
        println!("cargo::rustc-cfg=egl");
    }
    Ok(())
}

/// Copies the shaders under `roots` to `$OUT_DIR/shaders`, with every `#include "name"` resolved,
/// and returns their names. A name is a path from one of the roots.
pub(crate) fn expand_shaders(roots: &[&str]) -> io::Result<Vec<String>> {
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR")).join("shaders");
    if out.exists() {
        fs::remove_dir_all(&out)?;
    }
    let mut names = Vec::new();
    for root in roots {
        println!("cargo::rerun-if-changed={root}");
        list(Path::new(root), "", &mut names)?;
    }
    for name in &names {
        let copy = out.join(name);
        fs::create_dir_all(copy.parent().unwrap_or(&out))?;
        fs::write(copy, expand(name, roots, &mut Vec::new())?)?;
    }
    Ok(names)
}

fn list(folder: &Path, prefix: &str, names: &mut Vec<String>) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let name = format!("{prefix}{}", entry.file_name().display());
        if entry.path().is_dir() {
            list(&entry.path(), &(name + "/"), names)?;
        } else if matches!(name.rsplit('.').next(), Some("vert" | "frag" | "comp" | "glsl")) {
            names.push(name);
        }
    }
    Ok(())
}

/// A file is included once, which also ends any cycle.
fn expand(name: &str, roots: &[&str], seen: &mut Vec<String>) -> io::Result<String> {
    let mut text = String::new();
    if seen.iter().any(|earlier| earlier == name) {
        return Ok(text);
    }
    seen.push(name.to_owned());
    let path = roots.iter().map(|root| Path::new(root).join(name)).find(|path| path.is_file());
    let path =
        path.ok_or_else(|| io::Error::other(format!("{} needs a missing {name}", seen[0])))?;
    for line in fs::read_to_string(path)?.lines() {
        match line.trim().strip_prefix("#include") {
            Some(included) => text += &expand(included.trim().trim_matches('"'), roots, seen)?,
            None => text.extend([line, "\n"]),
        }
    }
    Ok(text)
}
