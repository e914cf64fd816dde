//! A texture, what it should hold, and a way to see what it does hold.

use crate::support::canvas::Canvas;
use crate::support::glsl::{self, shader};
use crate::support::{assert_no_gl_error, since};
use glow_stream::glow::{self, HasContext, TEXTURE_2D};
use glow_stream::texture::Region;
use glow_stream::{Attribute, VertexArray};

/// Odd, so that rows of one to three channels are not aligned.
pub const SIZE: [i32; 2] = [37, 21];

/// An internal format, a format, a data type, bytes in a pixel, and a pixel's colour when drawn.
#[derive(Clone, Copy)]
pub struct Kind(pub u32, pub u32, pub u32, pub usize, pub fn(&[u8]) -> [u8; 4]);

pub const RGBA: Kind =
    Kind(glow::RGBA, glow::RGBA, glow::UNSIGNED_BYTE, 4, |p| [p[0], p[1], p[2], p[3]]);

/// One to four channels, and a packed type.
pub fn kinds(gl: &glow::Context) -> Vec<Kind> {
    use glow::{LUMINANCE, LUMINANCE_ALPHA, R8, RED, RG, RG8, RGB, UNSIGNED_BYTE as BYTES};
    let nibbles = |p: &[u8]| {
        let value = u16::from_ne_bytes([p[0], p[1]]);
        [12, 8, 4, 0].map(|shift| (value >> shift & 15) as u8 * 17)
    };
    let mut kinds = vec![
        Kind(RGB, RGB, BYTES, 3, |p| [p[0], p[1], p[2], 255]),
        RGBA,
        Kind(glow::RGBA, glow::RGBA, glow::UNSIGNED_SHORT_4_4_4_4, 2, nibbles),
    ];
    kinds.extend(if since(gl, (3, 0), (3, 0)) {
        [
            Kind(R8, RED, BYTES, 1, |p| [p[0], 0, 0, 255]),
            Kind(RG8, RG, BYTES, 2, |p| [p[0], p[1], 0, 255]),
        ]
    } else {
        [
            Kind(LUMINANCE, LUMINANCE, BYTES, 1, |p| [p[0], p[0], p[0], 255]),
            Kind(LUMINANCE_ALPHA, LUMINANCE_ALPHA, BYTES, 2, |p| [p[0], p[0], p[0], p[1]]),
        ]
    });
    kinds
}

/// Makes the texture on `target` complete with one level, whatever its size.
pub fn set_nearest(gl: &glow::Context, target: u32) {
    for (parameter, value) in [
        (glow::TEXTURE_MIN_FILTER, glow::NEAREST),
        (glow::TEXTURE_MAG_FILTER, glow::NEAREST),
        (glow::TEXTURE_WRAP_S, glow::CLAMP_TO_EDGE),
        (glow::TEXTURE_WRAP_T, glow::CLAMP_TO_EDGE),
    ] {
        // SAFETY: a test's context is current on its thread.
        unsafe { gl.tex_parameter_i32(target, parameter, value as i32) };
    }
}

pub struct Sheet<'a> {
    gl: &'a glow::Context,
    pub texture: glow::Texture,
    pub kind: Kind,
    expected: Vec<[u8; 4]>,
    /// Each look at the texture, and what it should have shown.
    looks: Vec<(Canvas<'a>, Vec<[u8; 4]>)>,
    program: glow::Program,
    layout: VertexArray,
    triangle: glow::Buffer,
}

impl<'a> Sheet<'a> {
    /// A texture of zeros. The unpack settings have to be the default.
    pub fn new(gl: &'a glow::Context, kind: Kind) -> Self {
        let (Kind(internal, format, data_type, _, color), [width, height]) = (kind, SIZE);
        let zeros = vec![0; (4 * width * height) as usize];
        let stages = glsl::stages(shader!("examples/quads.vert"), shader!("tests/texels.frag"));
        // SAFETY: the context is current, and `zeros` is enough for any of the kinds.
        unsafe {
            let (texture, zeros) =
                (gl.create_texture().unwrap(), glow::PixelUnpackData::Slice(Some(&zeros)));
            gl.bind_texture(TEXTURE_2D, Some(texture));
            gl.tex_image_2d(
                TEXTURE_2D,
                0,
                internal as i32,
                width,
                height,
                0,
                format,
                data_type,
                zeros,
            );
            set_nearest(gl, TEXTURE_2D);
            gl.bind_texture(TEXTURE_2D, None);
            let triangle = gl.create_buffer().unwrap();
            let corners = [-1.0f32, -1.0, 3.0, -1.0, -1.0, 3.0];
            gl.bind_buffer(glow::ARRAY_BUFFER, Some(triangle));
            gl.buffer_data_u8_slice(
                glow::ARRAY_BUFFER,
                bytemuck::cast_slice(&corners),
                glow::STATIC_DRAW,
            );
            Self {
                gl,
                texture,
                kind,
                expected: vec![color(&[0; 4]); (width * height) as usize],
                looks: Vec::new(),
                program: glsl::program(gl, &stages, &["position"]).unwrap(),
                layout: VertexArray::new(gl, &[Attribute::new(0, 2, glow::FLOAT, 0)]).unwrap(),
                triangle,
            }
        }
    }

    pub fn region(&self) -> Region {
        Region::new(self.texture, SIZE, self.kind.1, self.kind.2)
    }

    /// Notes that a rectangle should now hold `source`, whose rows are `stride` bytes apart.
    pub fn expect(
        &mut self,
        [x, y]: [i32; 2],
        [width, height]: [i32; 2],
        source: &[u8],
        stride: usize,
    ) {
        let Kind(.., pixel, color) = self.kind;
        for (row, column) in (0..height).flat_map(|row| (0..width).map(move |column| (row, column)))
        {
            let from = row as usize * stride + column as usize * pixel;
            self.expected[((y + row) * SIZE[0] + x + column) as usize] = color(&source[from..]);
        }
    }

    /// Queues a draw of the texture as it is now.
    pub fn look(&mut self) {
        let (gl, canvas) = (self.gl, Canvas::new(self.gl, SIZE).unwrap());
        // SAFETY: the context is current and made these, and the buffer holds three corners.
        unsafe {
            gl.use_program(Some(self.program));
            let size = gl.get_uniform_location(self.program, "size");
            gl.uniform_2_f32(size.as_ref(), SIZE[0] as f32, SIZE[1] as f32);
            gl.bind_texture(TEXTURE_2D, Some(self.texture));
            self.layout.bind(gl);
            gl.bind_buffer(glow::ARRAY_BUFFER, Some(self.triangle));
            gl.vertex_attrib_pointer_f32(0, 2, glow::FLOAT, false, 0, 0);
            gl.draw_arrays(glow::TRIANGLES, 0, 3);
            self.layout.unbind(gl);
            gl.bind_texture(TEXTURE_2D, None);
        }
        self.looks.push((canvas, self.expected.clone()));
    }

    /// Fails unless the texture is right now, was at every look, and GL raised no error.
    #[track_caller]
    pub fn assert_right(&mut self, about: impl std::fmt::Debug) {
        self.look();
        for (look, (canvas, expected)) in self.looks.drain(..).enumerate() {
            let wrong = canvas.read().iter().zip(&expected).filter(|(a, b)| a != b).count();
            let format = self.kind.1;
            assert!(wrong == 0, "{wrong} wrong texels of {format:#x} at look {look}: {about:?}");
        }
        assert_no_gl_error(self.gl);
    }
}

impl Drop for Sheet<'_> {
    fn drop(&mut self) {
        // SAFETY: the context is current, and made these.
        unsafe {
            self.layout.destroy(self.gl);
            self.gl.use_program(None);
            self.gl.delete_program(self.program);
            self.gl.delete_texture(self.texture);
            self.gl.delete_buffer(self.triangle);
        }
    }
}
