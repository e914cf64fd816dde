//! Prepares the shaders and the manual in `$OUT_DIR` for `include_str!`, and names the platform
//! conditions that the source uses.

mod manual;
mod shaders;

use std::path::PathBuf;
use std::{env, io};

fn main() -> io::Result<()> {
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR"));
    shaders::write(&out)?;
    manual::write(&out)?;

    let target = |key: &str| env::var(format!("CARGO_CFG_TARGET_{key}")).unwrap_or_default();
    let web = target("FAMILY").contains("wasm");
    println!("cargo::rustc-check-cfg=cfg(web, egl)");
    if web {
        println!("cargo::rustc-cfg=web");
    } else if matches!(&*target("FAMILY"), "unix" | "windows") && target("VENDOR") != "apple" {
        println!("cargo::rustc-cfg=egl");
    }
    Ok(())
}
