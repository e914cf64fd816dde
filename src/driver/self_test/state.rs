//! Setting the caller's GL state aside, and putting it back.
//!
//! Only what could spoil the test, or what the test changes, is touched. Depth and stencil state
//! has no effect on a target without those buffers, and nothing is sampled. Where state is indexed,
//! only index 0 is changed, since the plain setter would overwrite the others.

use crate::Target;
use crate::gl::{Caps, Current, buffer_named, guarded, needing_functions};
use crate::glow::{self, HasContext};

/// Compatibility-profile switches that glow has no names for.
const ALPHA_TEST: u32 = 0x0BC0;
const POLYGON_STIPPLE: u32 = 0x0B42;

pub(super) type Undo = Box<dyn FnOnce(Current<'_>)>;

/// The steps that put the caller's state back.
pub(crate) struct SavedState {
    undo: Vec<Undo>,
    /// The targets and the bindings that have been saved.
    targets: Vec<Target>,
    bindings: Vec<u32>,
    is_drawing: bool,
}

impl SavedState {
    /// Saves the state that a trial of transfers disturbs, and makes it harmless.
    pub(super) fn new(gl: Current<'_>, caps: &Caps) -> Self {
        let (undo, targets, bindings) = Default::default();
        let mut saved = Self { undo, targets, bindings, is_drawing: false };
        saved.take(gl, caps, &[Self::objects, Self::pixel_store]);
        saved
    }

    /// The same for draws into a viewport of `size`. It fails if things could not be left as they
    /// were found.
    pub(super) fn add_drawing(
        &mut self,
        gl: Current<'_>,
        caps: &Caps,
        [width, height]: [usize; 2],
    ) -> Result<(), &'static str> {
        if !self.is_drawing {
            if !caps.vertex_arrays {
                return Err(
                    "without vertex array objects, attribute pointers could not be put back",
                );
            }
            caps.holds_program(gl).map_or(Ok(()), Err)?;
            self.is_drawing = true;
            self.take(gl, caps, &[Self::drawing, Self::switches, Self::rasterisation]);
        }
        set_viewport(gl, caps.viewport_arrays, [0.0, 0.0, width as f32, height as f32]);
        Ok(())
    }

    /// Whatever was done before a missing function stays on record, and is undone.
    fn take(&mut self, gl: Current<'_>, caps: &Caps, steps: &[fn(&mut Self, Current<'_>, &Caps)]) {
        steps.iter().for_each(|step| _ = needing_functions(|| step(self, gl, caps)));
    }

    pub(super) fn unbind_buffers(&self, gl: Current<'_>) {
        // SAFETY: the context is current, and has each binding that was saved.
        self.bindings.iter().for_each(|&binding| unsafe { gl.bind_buffer(binding, None) });
    }

    /// Saves the bindings that a check of `target` disturbs as well.
    pub(super) fn add_target(&mut self, gl: Current<'_>, target: Target) {
        if self.targets.contains(&target) {
            return;
        }
        self.targets.push(target);
        match target {
            Target::Uniform | Target::Storage => self.block(gl, target, 0),
            Target::Indirect => {
                self.buffer(gl, target.binding(), glow::DRAW_INDIRECT_BUFFER_BINDING)
            }
            Target::Vertex | Target::Index | Target::PixelUnpack => {}
        }
    }

    /// Saves what dispatches over four storage blocks disturb.
    #[cfg(feature = "particles")]
    pub(crate) fn add_compute(&mut self, gl: Current<'_>) {
        (0..4).for_each(|index| self.block(gl, Target::Storage, index));
        self.buffer(gl, glow::DISPATCH_INDIRECT_BUFFER, glow::DISPATCH_INDIRECT_BUFFER_BINDING);
    }

    /// Saves one binding of uniform or storage blocks, and the general one.
    fn block(&mut self, gl: Current<'_>, target: Target, index: u32) {
        let [binding, start, size] = match target {
            Target::Uniform => [
                glow::UNIFORM_BUFFER_BINDING,
                glow::UNIFORM_BUFFER_START,
                glow::UNIFORM_BUFFER_SIZE,
            ],
            _ => [
                glow::SHADER_STORAGE_BUFFER_BINDING,
                glow::SHADER_STORAGE_BUFFER_START,
                glow::SHADER_STORAGE_BUFFER_SIZE,
            ],
        };
        // Undone last, since binding a range sets the general binding too.
        self.buffer(gl, target.binding(), binding);
        // SAFETY: the context is current and has this target. What is bound was bound before.
        unsafe {
            let [name, start, size] =
                [binding, start, size].map(|p| gl.get_parameter_indexed_i32(p, index));
            self.later(move |gl| match size {
                _ if size == 0 || cfg!(web) => {
                    gl.bind_buffer_base(target.binding(), index, buffer_named(name))
                }
                _ => gl.bind_buffer_range(target.binding(), index, buffer_named(name), start, size),
            });
        }
    }

    pub(super) fn restore(self, gl: Current<'_>) {
        for undo in self.undo.into_iter().rev() {
            let _ = needing_functions(|| undo(gl));
        }
    }

    /// Has `undo` run when the caller's state is put back, last first.
    pub(crate) fn later(&mut self, undo: impl FnOnce(Current<'_>) + 'static) {
        self.undo.push(Box::new(undo));
    }

    /// Saves the buffer on `binding`, and unbinds it.
    fn buffer(&mut self, gl: Current<'_>, binding: u32, query: u32) {
        // SAFETY: the context is current and has this binding. What is bound was bound before.
        unsafe {
            let buffer = gl.bound(|| gl.get_parameter_buffer(query));
            self.later(move |gl| gl.bind_buffer(binding, buffer));
            gl.bind_buffer(binding, None);
        }
        self.bindings.push(binding);
    }

    fn objects(&mut self, gl: Current<'_>, caps: &Caps) {
        self.buffer(gl, glow::ARRAY_BUFFER, glow::ARRAY_BUFFER_BINDING);
        if caps.copy_buffer {
            self.buffer(gl, glow::COPY_READ_BUFFER, glow::COPY_READ_BUFFER_BINDING);
            self.buffer(gl, glow::COPY_WRITE_BUFFER, glow::COPY_WRITE_BUFFER_BINDING);
        }
        if caps.pixel_bindings {
            self.buffer(gl, glow::PIXEL_PACK_BUFFER, glow::PIXEL_PACK_BUFFER_BINDING);
            self.buffer(gl, glow::PIXEL_UNPACK_BUFFER, glow::PIXEL_UNPACK_BUFFER_BINDING);
        }
        // SAFETY: the context is current and has these bindings. What is bound was bound before.
        unsafe {
            let texture = gl.bound(|| gl.get_parameter_texture(glow::TEXTURE_BINDING_2D));
            self.later(move |gl| gl.bind_texture(glow::TEXTURE_2D, texture));
            let renderbuffer =
                gl.bound(|| gl.get_parameter_renderbuffer(glow::RENDERBUFFER_BINDING));
            self.later(move |gl| gl.bind_renderbuffer(glow::RENDERBUFFER, renderbuffer));
            if caps.read_framebuffer {
                let read =
                    gl.bound(|| gl.get_parameter_framebuffer(glow::READ_FRAMEBUFFER_BINDING));
                self.later(move |gl| gl.bind_framebuffer(glow::READ_FRAMEBUFFER, read));
            }
            let draw = gl.bound(|| gl.get_parameter_framebuffer(glow::FRAMEBUFFER_BINDING));
            self.later(move |gl| gl.bind_framebuffer(glow::FRAMEBUFFER, draw));
        }
    }

    fn drawing(&mut self, gl: Current<'_>, _: &Caps) {
        // SAFETY: the context is current and has these bindings. What is bound was bound before.
        unsafe {
            let program = gl.bound(|| gl.get_parameter_program(glow::CURRENT_PROGRAM));
            self.later(move |gl| gl.use_program(program));
            let vertex_array =
                gl.bound(|| gl.get_parameter_vertex_array(glow::VERTEX_ARRAY_BINDING));
            self.later(move |gl| gl.bind_vertex_array(vertex_array));
        }
    }

    fn switches(&mut self, gl: Current<'_>, caps: &Caps) {
        let desktop = !caps.embedded;
        // SAFETY: the context is current, and has each switch that is used.
        unsafe {
            let legacy = caps.is_compatibility(gl);
            let planes = if desktop { gl.get_parameter_i32(glow::MAX_CLIP_DISTANCES) } else { 0 };
            let switches = [
                (glow::CULL_FACE, true),
                (glow::DITHER, true),
                (glow::SAMPLE_ALPHA_TO_COVERAGE, true),
                (glow::SAMPLE_COVERAGE, true),
                (glow::RASTERIZER_DISCARD, caps.gl_3_0),
                (glow::SAMPLE_MASK, caps.sample_mask),
                (glow::PRIMITIVE_RESTART, caps.primitive_restart),
                (glow::COLOR_LOGIC_OP, desktop),
                (glow::POLYGON_SMOOTH, desktop),
                (ALPHA_TEST, legacy),
                (POLYGON_STIPPLE, legacy),
            ];
            let present = switches.into_iter().filter_map(|(switch, has)| has.then_some(switch));
            let planes = (0..planes.clamp(0, 32) as u32).map(|plane| glow::CLIP_DISTANCE0 + plane);
            for switch in present.chain(planes) {
                self.switch_off(gl, switch, false);
            }
        }
        self.switch_off(gl, glow::BLEND, caps.indexed_draw_buffers);
        self.switch_off(gl, glow::SCISSOR_TEST, caps.viewport_arrays);
    }

    fn switch_off(&mut self, gl: Current<'_>, switch: u32, indexed: bool) {
        // SAFETY: the context is current, and has the switch, indexed if the caller says so.
        unsafe {
            if !gl.is_enabled(switch) {
            } else if indexed {
                self.later(move |gl| gl.enable_draw_buffer(switch, 0));
                gl.disable_draw_buffer(switch, 0);
            } else {
                self.later(move |gl| gl.enable(switch));
                gl.disable(switch);
            }
        }
    }

    fn rasterisation(&mut self, gl: Current<'_>, caps: &Caps) {
        let (draw_buffers, viewports) = (caps.indexed_draw_buffers, caps.viewport_arrays);
        // SAFETY: the context is current, indexed calls are made only where it has them, and each
        // query gets room for every value that it writes.
        unsafe {
            let set_mask = move |gl: Current<'_>, [r, g, b, a]: [bool; 4]| match draw_buffers {
                true => gl.color_mask_draw_buffer(0, r, g, b, a),
                false => gl.color_mask(r, g, b, a),
            };
            let mask = gl.get_parameter_bool_array(glow::COLOR_WRITEMASK);
            if mask != [true; 4] {
                self.later(move |gl| set_mask(gl, mask));
                set_mask(gl, [true; 4]);
            }

            let mut viewport = [0.0; 4];
            gl.get_parameter_f32_slice(glow::VIEWPORT, &mut viewport);
            if cfg!(web) {
                // A browser gives whole numbers, which glow does not convert.
                let mut whole = [0; 4];
                gl.get_parameter_i32_slice(glow::VIEWPORT, &mut whole);
                viewport = whole.map(|number| number as f32);
            }
            self.later(move |gl| set_viewport(gl, viewports, viewport));

            // A core context may write one value for both faces.
            let mut modes = [0; 2];
            if !caps.embedded {
                gl.get_parameter_i32_slice(glow::POLYGON_MODE, &mut modes);
            }
            let [front, back] = modes.map(|mode| mode as u32);
            if [front, back].iter().any(|mode| matches!(*mode, glow::LINE | glow::POINT)) {
                self.later(move |gl| {
                    gl.polygon_mode(glow::FRONT_AND_BACK, front);
                    if back != front && back != 0 {
                        gl.polygon_mode(glow::BACK, back);
                    }
                });
                gl.polygon_mode(glow::FRONT_AND_BACK, glow::FILL);
            }
        }
    }

    /// With a single row of bytes, alignment and byte order cannot matter.
    fn pixel_store(&mut self, gl: Current<'_>, caps: &Caps) {
        let pack = [glow::PACK_ROW_LENGTH, glow::PACK_SKIP_ROWS, glow::PACK_SKIP_PIXELS];
        let unpack = [glow::UNPACK_ROW_LENGTH, glow::UNPACK_SKIP_ROWS, glow::UNPACK_SKIP_PIXELS];
        let groups = [(pack, caps.pack_rows), (unpack, caps.unpack_rows)];
        for parameter in groups.into_iter().filter(|group| group.1).flat_map(|group| group.0) {
            // SAFETY: the context is current and has the parameter.
            unsafe {
                let value = gl.get_parameter_i32(parameter);
                if value != 0 {
                    self.later(move |gl| gl.pixel_store_i32(parameter, value));
                    gl.pixel_store_i32(parameter, 0);
                }
            }
        }
    }
}

/// Sets viewport 0 alone if there `are_many`.
fn set_viewport(gl: Current<'_>, are_many: bool, to: [f32; 4]) {
    // SAFETY: the context is current, and has the indexed call if it is made.
    unsafe {
        // Mesa clamps the array in place, so it must not be a constant.
        let indexed = || gl.viewport_f32_slice(0, 1, &std::hint::black_box([to]));
        if !are_many || guarded(indexed).is_err() {
            gl.viewport(to[0] as i32, to[1] as i32, to[2] as i32, to[3] as i32);
        }
    }
}
