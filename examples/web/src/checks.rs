//! For the test alone: the parts of the API that the tiles do not reach. A panic here is a trap,
//! which fails the test as an error does.

use crate::context;
use glow_stream::glow::{self, HasContext};
use glow_stream::texture::{Region, TextureStream};
use glow_stream::{
    Attribute, Driver, Error, Slice, Strategy, StreamBuffer, Target, VertexArray, WhenFull,
};
use wasm_bindgen::prelude::*;

/// Covers the canvas: a position and a texture coordinate for each corner.
const TRIANGLE: [[f32; 4]; 3] = [[0.0; 4], [2.0, 0.0, 0.0, 0.0], [0.0, 2.0, 0.0, 0.0]];

/// Tries every target, strategy, policy and mode. Lists the pairs that were not refused.
#[wasm_bindgen]
pub fn offered(context: JsValue) -> Result<Vec<String>, JsError> {
    let gl = context::load(context)?;
    // SAFETY: a WebGL context is always current, and outlives the streams.
    let driver = unsafe { Driver::probe(&gl) };
    let mut offered = Vec::new();
    for (&target, &strategy) in
        Target::ALL.iter().flat_map(|t| Strategy::ALL.iter().map(move |s| (t, s)))
    {
        let builder = StreamBuffer::builder(target).driver(&driver).strategy(strategy).label("web");
        let ran =
            [WhenFull::Grow, WhenFull::Wait, WhenFull::Fail].into_iter().try_for_each(|policy| {
                let builder = builder.clone().capacity(1024).when_full(policy);
                // SAFETY: as above.
                let mut stream = unsafe { builder.build(&gl) }?;
                // More than the ring holds, without a return to the event loop.
                for _ in 0..6 {
                    stream.push(&gl, &[0u8; 700])?;
                    stream.end_frame(&gl)?;
                }
                stream.destroy(&gl);
                Ok(())
            });
        match ran {
            Ok(()) => offered.push(format!("{target}/{strategy}")),
            Err(Error::Unsupported { .. }) => {}
            Err(error) => return Err(error.into()),
        }
    }
    Ok(offered)
}

/// Fills the canvas with red from the last of three instances, and with blue from a packed pixel at
/// an odd address.
#[wasm_bindgen]
pub fn draw_instances(context: JsValue) -> Result<(), JsError> {
    let gl = context::load(context)?;
    let red = Attribute::new(2, 1, glow::UNSIGNED_BYTE, 0).normalized().per_instance();
    // SAFETY: a WebGL context is always current, and each slice is drawn in its frame.
    unsafe {
        let (_, texture) = context::tile_pipeline(&gl, 1)?;
        let (rgb, packed) = (glow::RGB, glow::UNSIGNED_SHORT_5_6_5);
        let none = glow::PixelUnpackData::Slice(None);
        gl.tex_image_2d(glow::TEXTURE_2D, 0, rgb as i32, 1, 1, 0, rgb, packed, none);
        let mut pixels = TextureStream::new(&gl)?;
        let words = [0u16, 0x00f8];
        let odd = &bytemuck::cast_slice::<_, u8>(&words)[1..3];
        pixels.upload(&gl, Region::new(texture, [1, 1], rgb, packed), odd)?;
        pixels.destroy(&gl);

        zero_green(&gl)?;
        let mut layout = VertexArray::new(&gl, &[Attribute::new(0, 2, glow::FLOAT, 0), red])?;
        let mut stream = StreamBuffer::new(&gl, Target::Vertex)?;
        layout.bind(&gl);
        layout.set_vertices(&gl, stream.push(&gl, &TRIANGLE)?);
        layout.set_instances(&gl, stream.push(&gl, &[10u8, 20, 30])?);
        gl.draw_arrays_instanced(glow::TRIANGLES, 0, 3, 3);
        layout.unbind(&gl);
        stream.destroy(&gl);
    }
    Ok(())
}

/// Fills the canvas with red from vertices and indices that were copied out of dead streams.
#[wasm_bindgen]
pub fn draw_copies(context: JsValue) -> Result<(), JsError> {
    let gl = context::load(context)?;
    let data = [(Target::Vertex, bytemuck::bytes_of(&TRIANGLE)), (Target::Index, &[0, 1, 2])];
    // SAFETY: a WebGL context is always current, and each slice is copied in its frame.
    unsafe {
        context::tile_pipeline(&gl, 1)?;
        zero_green(&gl)?;
        for (target, bytes) in data {
            let kept = gl.create_buffer().map_err(|reason| JsError::new(&reason))?;
            gl.bind_buffer(target.binding(), Some(kept));
            gl.buffer_data_size(target.binding(), 64, glow::STATIC_DRAW);
            let mut stream = StreamBuffer::new(&gl, target)?;
            let room = Slice::of_buffer(kept, 8..64, 1)?;
            let copied = stream.push(&gl, bytes)?.copy_into(&gl, room);
            stream.destroy(&gl);
            copied?;
            gl.bind_buffer(target.binding(), Some(kept));
        }
        gl.enable_vertex_attrib_array(0);
        gl.vertex_attrib_pointer_f32(0, 2, glow::FLOAT, false, 16, 8);
        gl.vertex_attrib_1_f32(2, 1.0);
        gl.draw_elements(glow::TRIANGLES, 3, glow::UNSIGNED_BYTE, 8);
    }
    Ok(())
}

/// WebGL 2 refuses a draw whose uniform block has no buffer.
pub fn zero_green(gl: &glow::Context) -> Result<(), JsError> {
    // SAFETY: a WebGL context is always current, and WebGL 2 has these calls.
    unsafe {
        if gl.version().major >= 3 {
            let zeros = gl.create_buffer().map_err(|reason| JsError::new(&reason))?;
            gl.bind_buffer_base(glow::UNIFORM_BUFFER, 0, Some(zeros));
            gl.buffer_data_size(glow::UNIFORM_BUFFER, 16, glow::STATIC_DRAW);
        }
    }
    Ok(())
}

/// Runs every self-test, and gives what they found.
#[wasm_bindgen]
pub fn all_verdicts(context: JsValue) -> Result<String, JsError> {
    let gl = context::load(context)?;
    // SAFETY: a WebGL context is always current.
    Ok(format!("{:?}", unsafe { glow_stream::Driver::probe_all(&gl) }))
}
