//! The contenders that draw through a draw list.

use crate::contenders::{Remark, Streams};
use crate::scenes::Scene;
use bytemuck::{NoUninit, Pod};
use glow_stream::draws::{Builder, DrawList, Order, Route};
use glow_stream::{Attribute, Driver, StreamBuffer, Target, glow};
use support::upload::{Ours, Upload};
use support::{Frame, Result, Screen};

/// A scene that can also be drawn through a list, and looks the same then.
pub trait Listed: Scene + 'static {
    type Record: Pod;
    const VERTEX: &[Attribute];
    const RECORD: &[Attribute];
    /// How many uniform streams it needs beside the list.
    const STREAMS: usize;

    fn draw_listed(&mut self, with: &mut List<'_, Self::Record>, frame: &Frame) -> Result;
}

pub struct List<'a, R: Pod> {
    pub gl: &'a glow::Context,
    pub list: DrawList<R>,
    pub order: Order,
    pub streams: Vec<Ours<'a>>,
}

/// How to make a list.
#[derive(Clone, Copy)]
pub struct Settings<'a> {
    pub screen: &'a Screen,
    pub driver: &'a Driver,
    pub route: Option<Route>,
    pub order: Order,
}

impl<'a> Settings<'a> {
    pub fn builder<R: NoUninit>(self) -> Builder<R> {
        let builder = DrawList::builder().driver(self.driver);
        self.route.into_iter().fold(builder, |all, route| all.route(route))
    }

    pub fn build<S: Listed>(self) -> Result<Box<dyn Streams<S> + 'a>> {
        let (Self { driver, order, .. }, gl) = (self, self.screen.gl());
        // SAFETY: the screen's context is current, and the list borrows it. The scenes' meshes are
        // static, and their indices lie within their vertices.
        let list = unsafe { self.builder().build(gl, S::VERTEX, S::RECORD) }?;
        let mut made = List { gl, list, order, streams: Vec::new() };
        for _ in 0..S::STREAMS {
            let builder = StreamBuffer::builder(Target::Uniform).driver(driver);
            // SAFETY: as above.
            made.streams.push(Ours(unsafe { builder.build(gl)? }, gl));
        }
        Ok(Box::new(made))
    }
}

impl<S: Listed> Streams<S> for List<'_, S::Record> {
    fn submit(&mut self, gl: &glow::Context, scene: &mut S, frame: &Frame) {
        scene.draw_listed(self, frame).expect("the meshes are sound");
        self.list.end_frame(gl).expect("fences work");
        self.streams.iter_mut().for_each(|stream| stream.end_frame(gl));
    }

    fn waits(&self) -> Option<u64> {
        let streams = self.list.streams().chain(self.streams.iter().map(|ours| &ours.0));
        Some(streams.map(|stream| stream.stats().total.waits).sum())
    }

    fn remark(&mut self) -> Option<Remark> {
        Some(Remark::of(&self.list))
    }
}

impl<R: Pod> Drop for List<'_, R> {
    fn drop(&mut self) {
        self.list.destroy(self.gl);
    }
}
