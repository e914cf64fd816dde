//! `PrimitiveBatch`: first what reaches a sink, then what reaches the screen.

mod capture;
mod draws;
mod lifetime;
mod pixels;
mod properties;
mod scene;
mod sharing;
