//! What a real renderer needs beyond the core: egui, textures, lasting data and every target.

mod blocks;
mod copies;
mod egui_painter;
mod meshes;
mod other_bindings;
mod targets;
mod textures;
mod video;
