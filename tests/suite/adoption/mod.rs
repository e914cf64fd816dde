//! What a real renderer needs beyond the core: egui, textures, lasting data and every target.

mod copies;
mod egui_painter;
mod targets;
mod textures;
mod video;
