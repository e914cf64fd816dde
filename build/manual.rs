//! Copies the README and the manual for rustdoc, where neither files nor pictures can be linked to.

use std::path::{Path, PathBuf};
use std::{fs, io};

pub fn write(out: &Path) -> io::Result<()> {
    println!("cargo::rerun-if-changed=README.md");
    println!("cargo::rerun-if-changed=docs");
    fs::create_dir_all(out.join("docs"))?;
    let mut pages = vec![PathBuf::from("README.md")];
    // Tools that vendor a crate often strip its docs, and only rustdoc needs them.
    pages.extend(fs::read_dir("docs").into_iter().flatten().flatten().map(|entry| entry.path()));
    for page in pages.iter().filter(|page| page.extension().is_some_and(|kind| kind == "md")) {
        fs::write(out.join(page), relink(&fs::read_to_string(page)?))?;
    }
    Ok(())
}

/// Points each link to a page at its module in `manual`, and gives each picture as its description.
fn relink(mut rest: &str) -> String {
    let mut text = String::new();
    while let Some((before, after)) = rest.split_once("](")
        && let Some((target, after)) = after.split_once(')')
    {
        let picture = before.rsplit_once("![").filter(|_| target.contains("images/"));
        let page = target.trim_start_matches("docs/").split_once(".md");
        text += &match (picture, page) {
            (Some((before, shows)), _) => {
                format!("{before}*(Pictured in the repository: {shows}.)*")
            }
            (None, Some((page, heading))) => format!("{before}](crate::manual::{page}{heading})"),
            (None, None) => format!("{before}]({target})"),
        };
        rest = after;
    }
    text + rest
}
