//! The ladders of tables and of culling. Their trials draw real ones, and look at the pixels.

use super::culler::Culler;
use super::data::Format;
use super::glsl::{draw_glsl, table_glsl};
use super::mirror::Mirror;
use super::{Culling, MeshData, MeshPool, Row, StaticList, Table, Upload, vertex_number};
use crate::draws::{DrawList, Route, ladder::Routes};
use crate::driver::self_test::{self, COLORED, CORNERS, color};
use crate::driver::{Copies, Driver, Failure, Ladder, Outcome, SelfTest};
use crate::gl::glsl::shader;
use crate::gl::{Current, needing_functions};
use crate::glow::{self, HasContext};
use crate::{Attribute, Error, Target};

pub(crate) struct Uploads;
pub(crate) struct Cullings;

impl Uploads {
    pub(crate) const LADDER: &'static dyn Ladder<Upload> = &Self;
}

impl Cullings {
    pub(crate) const LADDER: &'static dyn Ladder<Culling> = &Self;
}

/// What `shaders/self_test/table.vert` reads. Three parts make rows cross the ends of a texture's lines.
type Cell = [[u32; 4]; 3];

/// A row that paints `cell`, in its own colour or a wrong one.
fn painting(cell: usize, is_right: bool) -> Cell {
    let color = if is_right { color(cell) } else { [0; 4] };
    [[0, 0, 0, (cell as f32).to_bits()], color.map(|byte| 0xffc1_2300 + u32::from(byte)), [!0; 4]]
}

const VERTEX: [Attribute; 2] = [Attribute::new(0, 2, glow::FLOAT, 0), vertex_number(8)];

/// Readies a row of cells, and gives the texture unit that its program reads a table from.
fn stage<'a>(
    test: &mut SelfTest<'a>,
    target: Target,
) -> Result<(self_test::Row<'a>, u32), Failure> {
    let vertex =
        draw_glsl(false, true) + &table_glsl("TABLE", 3)? + shader!("self_test/table.vert");
    let (gl, row) = (test.gl, self_test::Row::with_shaders(test, target, [&vertex, COLORED])?);
    // SAFETY: the context is current and has sampler objects, and the program is in use.
    unsafe {
        let unit = gl.get_parameter_i32(glow::ACTIVE_TEXTURE) as u32 - glow::TEXTURE0;
        let sampler = gl.bound(|| gl.get_parameter_sampler(glow::SAMPLER_BINDING));
        test.at_end(move |gl| gl.bind_sampler(unit, sampler));
        let location = row.program.and_then(|program| gl.get_uniform_location(program, "TABLE"));
        gl.uniform_1_i32(location.as_ref(), unit as i32);
        Ok((row, unit))
    }
}

/// The rows that are read: at the start, across the end of a line, and past 16 bits of texels.
const READ: [usize; 8] = [0, 1, 682, 1365, 5000, 21_845, 21_900, 22_000];
const ROUNDS: [&str; 4] =
    ["a first upload", "scattered rows", "a run of rows", "a table that has grown"];

impl Ladder<Upload> for Uploads {
    fn name(&self) -> &'static str {
        "tables"
    }

    fn variable(&self) -> &'static str {
        "GLOW_STREAM_TABLES"
    }

    fn missing(&self, driver: &Driver, upload: Upload) -> Option<String> {
        let caps = driver.caps();
        match upload {
            Upload::Scatter => caps.needs(upload, caps.compute, "GL 4.3 or ES 3.1"),
            Upload::Runs => caps.needs("a table", caps.gl_3_3, "GL 3.3 or ES 3.0"),
        }
    }

    /// Each round changes the rows that the one before has just drawn, while those draws may be queued.
    fn trial(&self, test: &mut SelfTest<'_>, upload: Upload) -> Outcome {
        let (gl, choice) = (test.gl, Self::LADDER.choose(test, Some(upload))?);
        let (row, unit) = stage(test, Target::Vertex)?;
        let corners = |row: usize| {
            (0..)
                .zip(CORNERS)
                .map(move |(number, [x, y])| [x.to_bits(), y.to_bits(), number, row as u32])
        };
        test.buffer(glow::ARRAY_BUFFER, &Vec::from_iter(READ.into_iter().flat_map(corners)))?;
        // SAFETY: the context is current, and the attributes lie within the buffer.
        unsafe {
            [0, 14, 15].into_iter().for_each(|location| gl.enable_vertex_attrib_array(location));
            gl.vertex_attrib_pointer_f32(0, 2, glow::FLOAT, false, 16, 0);
            gl.vertex_attrib_pointer_i32(14, 1, glow::UNSIGNED_INT, 16, 8);
            gl.vertex_attrib_pointer_i32(15, 1, glow::UNSIGNED_INT, 16, 12);
        }
        let mut table = Table::<Cell>::on(gl, Mirror::new(gl, choice));
        let painted = needing_functions(|| paint_rounds(gl, &mut table, unit));
        let route = table.route();
        table.destroy(&gl);
        painted??;
        if route != upload {
            return Err(Failure::Wrong("the driver refuses its kernel".to_owned()));
        }
        row.check(test, ROUNDS.len() * READ.len(), |cell| {
            format!("row {} of {}", READ[cell % READ.len()], ROUNDS[cell / READ.len()])
        })
    }
}

fn paint_rounds(gl: Current<'_>, table: &mut Table<Cell>, unit: u32) -> Result<(), Error> {
    let mut cells = vec![Cell::default(); READ[READ.len() - 1] + 1];
    let run = table.insert_run(&cells)?;
    for round in 0..ROUNDS.len() {
        match round {
            1 => cells.iter_mut().step_by(400).for_each(|cell| *cell = [[2; 4]; 3]),
            2 => cells.fill([[1; 4]; 3]),
            3 => drop(table.insert_run(&cells[..cells.len() / 3])?),
            _ => {}
        }
        (round * READ.len()..).zip(READ).for_each(|(cell, row)| cells[row] = painting(cell, true));
        table.set_run(run, &cells)?;
        table.bind(&gl, unit)?;
        // SAFETY: the context is current, and the buffer holds a triangle for each row that is read.
        unsafe { gl.draw_arrays(glow::TRIANGLES, 0, 3 * READ.len() as i32) };
    }
    Ok(())
}

/// The cells of each of the two passes.
const CELLS: usize = 12;

impl Ladder<Culling> for Cullings {
    fn name(&self) -> &'static str {
        "culling"
    }

    fn variable(&self) -> &'static str {
        "GLOW_STREAM_CULLING"
    }

    fn missing(&self, driver: &Driver, culling: Culling) -> Option<String> {
        match culling {
            Culling::Gpu => {
                (driver.caps().needs(culling, driver.caps().compute, "GL 4.3 or ES 3.1"))
                    .or_else(|| Routes::LADDER.missing(driver, Route::MultiDraw))
            }
            Culling::Cpu => Uploads.missing(driver, Upload::Runs),
        }
    }

    fn trial(&self, test: &mut SelfTest<'_>, culling: Culling) -> Outcome {
        if culling == Culling::Cpu {
            return Ok("it makes no call but a draw list's".to_owned());
        } else if !Routes::LADDER.works(test, Route::MultiDraw) {
            return Err(Failure::Wrong("it draws by multi-draw, which fails".to_owned()));
        }
        let (gl, driver) = (test.gl, test.driver);
        Copies::LADDER.choose(test, None)?;
        let (upload, choice) =
            (Uploads::LADDER.choose(test, None)?, Self::LADDER.choose(test, Some(culling))?);
        let mirror = || Mirror::new(gl, upload.clone());
        let (row, unit) = stage(test, Target::Indirect)?;

        let mut table = Table::<Cell>::on(gl, mirror());
        let mut pool = MeshPool::on(gl, driver.clone(), Format::new(&VERTEX)?, false)?;
        let builder = DrawList::builder().driver(driver).route(Route::MultiDraw);
        // SAFETY: the context is current, the harness has made drawing sound, and the list ends here.
        let painted = unsafe { builder.build(&gl, &VERTEX, Row::RECORD) }.and_then(|mut list| {
            let painted =
                Culler::new(gl, [mirror(), mirror()], Err(Error::Destroyed)).and_then(|culler| {
                    let (users, texels) = ([&pool.users, &table.users], mirror().most_texels());
                    let mut world = StaticList::on(users, choice, Some(culler), texels);
                    let painted = needing_functions(|| {
                        paint_passes(&gl, &mut world, &mut list, &mut pool, &mut table, unit)
                    });
                    world.destroy(&gl);
                    painted?
                });
            list.destroy(&gl);
            painted
        });
        pool.destroy(&gl);
        table.destroy(&gl);
        painted?;
        row.check(test, 2 * CELLS, |cell| {
            format!("entry {} of pass {}", cell % CELLS, cell / CELLS)
        })
    }
}

/// Each cell has an entry in its own colour, between a crowd that paints it wrongly and entries that would
/// if they were not hidden or culled. So a lost entry, a wrong order or a wrong verdict shows.
fn paint_passes(
    gl: &glow::Context,
    world: &mut StaticList<usize>,
    list: &mut DrawList<Row>,
    pool: &mut MeshPool,
    table: &mut Table<Cell>,
    unit: u32,
) -> Result<(), Error> {
    let data = MeshData::new(&VERTEX, glow::TRIANGLES)?.array(&VERTEX[..1], &CORNERS, 8)?;
    let meshes = [pool.insert(gl, &data)?, pool.insert(gl, &data)?, pool.insert(gl, &data)?];
    // Pass 0 sees around x = 0, and pass 1 around x = 10.
    for cell in 0..2 * CELLS {
        let [wrong, right] = [false, true].map(|is_right| table.insert(painting(cell, is_right)));
        let (wrong, x) = (wrong?, 10.0 * (cell / CELLS) as f32);
        let mut add = |row, [dx, y, z]: [f32; 3]| {
            world.insert(pool, table, cell % 2, meshes[cell % 3], row, [x + dx, y, z, 0.5])
        };
        let mut beyond = [0.0; 3];
        beyond[cell % 3] = if cell % 2 == 0 { 1.6 } else { -1.6 };
        (0..if cell % 6 == 0 { 300 } else { cell })
            .try_for_each(|_| add(wrong, [0.0; 3]).map(drop))?;
        add(right?, beyond.map(|far| 0.875 * far))?;
        add(wrong, beyond)?;
        let hidden = add(wrong, [0.0; 3])?;
        world.set_visible(hidden, false)?;
    }
    table.bind(gl, unit)?;
    for x in [0.0, -10.0] {
        let view = std::array::from_fn(|at| if at == 12 { x } else { f32::from(at % 5 == 0) });
        world.draw(gl, list, pool, table, Some(&view), |_| {})?;
    }
    Ok(())
}
