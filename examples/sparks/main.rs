//! Sparks, bullet trails and lightning in 3D: thousands of pieces a frame, in a few draws.
//!
//! Space switches between the batch's three orders, and the title shows what each costs.

mod brush;
mod effects;
mod stage;

use brush::{Brush, LAYOUT, Material};
use clap::Parser;
use glam::camera::rh::{proj::opengl::perspective, view::look_at_mat4};
use glam::{Mat4, Vec3, vec3};
use glow_stream::batch::{Order, PrimitiveBatch};
use glow_stream::glow::{self, HasContext};
use support::glsl::{self, shader};
use support::{Flags, Screen};
use winit::event::WindowEvent;
use winit::keyboard::NamedKey;

fn main() -> std::process::ExitCode {
    support::main(|| {
        let screen = Screen::open("glow-stream: sparks", &Flags::parse())?;
        let gl = screen.gl();
        let textures = Material::ALL.map(|material| material.texture(gl));
        let stages = glsl::stages(shader!("examples/sparks.vert"), shader!("examples/sparks.frag"));
        // SAFETY: the screen's context is current throughout, and the layout is the vertex's.
        let (mut batch, [camera, brightness]) = unsafe {
            let program = glsl::program(gl, &stages, &["position", "uv", "color"])?;
            gl.use_program(Some(program));
            gl.enable(glow::DEPTH_TEST);
            gl.blend_func(glow::ONE, glow::ONE);
            let uniforms = ["camera", "brightness"].map(|n| gl.get_uniform_location(program, n));
            (PrimitiveBatch::new(gl, &LAYOUT)?, uniforms)
        };
        // SAFETY: the context is current, and made the textures.
        let apply = |&material: &Material| unsafe {
            gl.bind_texture(glow::TEXTURE_2D, Some(textures[material as usize]));
            gl.depth_mask(material == Material::Solid);
            if material == Material::Solid {
                gl.disable(glow::BLEND)
            } else {
                gl.enable(glow::BLEND)
            }
        };
        let mut orders = [Order::Grouped, Order::Submission, Order::Immediate];

        screen.run(|frame| {
            for event in &frame.events {
                if let WindowEvent::KeyboardInput { event, .. } = event
                    && event.logical_key == NamedKey::Space
                    && event.state.is_pressed()
                {
                    orders.rotate_left(1);
                }
            }
            let (sin, cos) = (0.25 * (0.3 * frame.time).sin()).sin_cos();
            let eye = vec3(10.0 * sin, 3.1, 10.0 * cos);
            let lens = perspective(0.68, frame.size[0] as f32 / frame.size[1] as f32, 0.5, 80.0);
            let view = lens * look_at_mat4(eye, vec3(0.0, 1.25, 0.0), Vec3::Y);
            // SAFETY: the context is current.
            unsafe {
                gl.depth_mask(true);
                gl.clear_color(0.012, 0.014, 0.035, 1.0);
                gl.clear(glow::COLOR_BUFFER_BIT | glow::DEPTH_BUFFER_BIT);
            }
            // First the reflection in the floor, then the scene.
            for (mirror, light) in [(vec3(1.0, -1.0, 1.0), 0.22), (Vec3::ONE, 1.0)] {
                let matrix = (view * Mat4::from_scale(mirror)).to_cols_array();
                // SAFETY: the context is current, and the program is in use.
                unsafe {
                    gl.uniform_matrix_4_f32_slice(camera.as_ref(), false, &matrix);
                    gl.uniform_1_f32(brightness.as_ref(), light);
                }
                let mut brush =
                    Brush { pass: batch.begin(gl, orders[0], apply)?, eye: eye * mirror };
                // What is solid comes first, so its group is drawn first.
                stage::towers(&mut brush)?;
                stage::floor(&mut brush)?;
                effects::lightning(&mut brush, frame.time)?;
                effects::shower(&mut brush, frame.time)?;
                effects::gunfire(&mut brush, frame.time)?;
                brush.pass.end()?;
            }
            batch.end_frame(gl)?;
            let (order, counts) = (orders[0], batch.stats().last_frame);
            let (primitives, draws) = (counts.primitives, counts.draws);
            screen.set_title(&format!("sparks: {order:?}, {primitives} primitives, {draws} draws"));
            Ok(())
        })?;

        println!("{:?}", batch.stats().last_frame);
        batch.destroy(gl);
        Ok(())
    })
}
