//! Records that stay: their bits, their order in time, and what they cost.

use super::stage::*;
use crate::hostile_state::{make_hostile, snapshot};
use crate::support::canvas::Canvas;
use crate::support::glsl::{self, shader};
use crate::support::*;
use bytemuck::Pod;
use fastrand::Rng;
use glow_stream::Error;
use glow_stream::glow::{self, HasContext};
use glow_stream::scene::{Builder, RowId, Table, Upload};

/// The rows that one draw shows.
const SHOWN: usize = 64;
const ROUNDS: usize = 12;

fn tables<T: Pod>(gl: &glow::Context) -> impl Iterator<Item = Table<T>> {
    Upload::ALL.iter().filter_map(|&upload| {
        // SAFETY: the context is current, and outlives the table.
        match unsafe { Builder::new().upload(upload).table(gl) } {
            Err(Error::Unsupported { .. }) => {
                lacking(upload.name());
                None
            }
            table => Some(table.unwrap()),
        }
    })
}

/// Changes a table at random between draws that show it, and reads them all back at the end.
fn follow_a_model<const BYTES: usize>(gl: &glow::Context, runs: usize)
where
    [u8; BYTES]: Pod,
{
    let words = BYTES.div_ceil(4);
    for mut table in tables::<[u8; BYTES]>(gl) {
        let canvas = Canvas::new(gl, [words as i32, (SHOWN * ROUNDS) as i32]).unwrap();
        let fragment = table.glsl("rows").unwrap() + shader!("tests/words.frag");
        // SAFETY: the context is current.
        let (program, uniform) = unsafe {
            let program =
                glsl::program(gl, &glsl::stages(shader!("tests/cover.vert"), &fragment), &[])
                    .unwrap();
            gl.use_program(Some(program));
            gl.bind_vertex_array(gl.create_vertex_array().ok());
            (program, |program, name| gl.get_uniform_location(program, name))
        };
        let mut random = Rng::with_seed(BYTES as u64);
        let value = |random: &mut Rng| {
            let mut bytes = [0; BYTES];
            random.fill(&mut bytes);
            // Only a float that is a normal number is promised to pass through a shader.
            bytes.iter_mut().skip(7).step_by(8).for_each(|top| *top = *top & 0x9f | 0x20);
            bytes
        };
        let (mut model, mut wanted) = (Vec::<(RowId, Vec<[u8; BYTES]>)>::new(), Vec::new());
        for round in 0..ROUNDS {
            let [added, changed, removed] = match round % 6 {
                0 => [runs, 0, 0],
                1 => [0, 1, 0],
                2 => [3, 40, 3],
                3 => [0, model.len(), 0],
                4 => [0, 9, model.len() - 20],
                _ => [runs / 8, 9, 0],
            };
            for _ in 0..removed {
                table.remove(model.swap_remove(random.usize(..model.len())).0).unwrap();
            }
            for _ in 0..added {
                let rows = Vec::from_iter((0..random.usize(1..5)).map(|_| value(&mut random)));
                model.push((table.insert_run(&rows).unwrap(), rows));
            }
            let mut last = model[0].0;
            for _ in 0..changed {
                let (id, rows) = random.choice(&mut model).unwrap();
                *random.choice(&mut *rows).unwrap() = value(&mut random);
                table.set_run(*id, rows).unwrap();
                last = *id;
            }
            table.bind(gl, 5).unwrap();
            let first = last.number().saturating_sub(SHOWN as u32 - 4);
            // SAFETY: the context is current, and the program is in use.
            unsafe {
                gl.uniform_1_i32(uniform(program, "rows").as_ref(), 5);
                gl.uniform_1_u32(uniform(program, "first").as_ref(), first);
                gl.uniform_1_i32(uniform(program, "bottom").as_ref(), (round * SHOWN) as i32);
                gl.viewport(0, (round * SHOWN) as i32, words as i32, SHOWN as i32);
                gl.draw_arrays(glow::TRIANGLES, 0, 3);
            }
            let rows = model.iter().flat_map(|(id, rows)| (id.number()..).zip(rows.clone()));
            let shown = rows.filter(|row| (first..first + SHOWN as u32).contains(&row.0));
            wanted.extend(
                shown.map(|(number, row)| (round * SHOWN + (number - first) as usize, row)),
            );
        }
        let pixels = canvas.read();
        assert!(wanted.len() > 4 * ROUNDS);
        for (line, row) in wanted {
            let got = &pixels[line * words..][..words].as_flattened()[..BYTES];
            assert!(got == row, "{table:?} of {BYTES} bytes: line {line} is {got:x?} for {row:x?}");
        }
        table.destroy(gl);
        assert_no_gl_error(gl);
    }
}

#[test]
fn rows_of_any_size_arrive_bit_for_bit_and_earlier_draws_see_the_old_ones() {
    let Some(context) = able_context() else { return };
    follow_a_model::<1>(context.gl(), 3000);
    follow_a_model::<20>(context.gl(), 3000);
    follow_a_model::<48>(context.gl(), 10_000);
    follow_a_model::<4096>(context.gl(), 200);
}

#[test]
fn only_changes_go_up_and_steady_frames_neither_allocate_nor_wait() {
    let Some(context) = able_context() else { return };
    let gl = &shim::wrap(&context);
    for mut table in tables::<[f32; 16]>(gl) {
        let ids: Vec<_> = (0..60_000).map(|_| table.insert([0.0; 16]).unwrap()).collect();
        table.bind(gl, 0).unwrap();
        let mut time = 0.0;
        let mut frame = |table: &mut Table<_>, moves: f32| {
            time += moves;
            ids.iter().step_by(300).for_each(|&id| table.set(id, [time; 16]).unwrap());
            let before = table.stats().uploaded;
            table.bind(gl, 0).unwrap();
            table.stats().uploaded - before
        };
        let calls = shim::calls_in(|| assert_eq!(frame(&mut table, 1.0), 200 * 64));
        let wanted = if table.route() == Upload::Scatter {
            ("DispatchCompute", 1)
        } else {
            ("TexSubImage2D", 200)
        };
        assert_eq!(calls[wanted.0], wanted.1);
        let may_wait = untested(gl).version().contains("Mesa 25") && table.route() == Upload::Runs;
        assert!(
            !calls.contains_key("ClientWaitSync") && (may_wait || !calls.contains_key("Finish")),
            "{calls:?}"
        );
        let calls = shim::calls_in(|| assert_eq!(frame(&mut table, 0.0), 0));
        assert_eq!(Vec::from_iter(calls.into_keys()), ["GetIntegerv"]);
        // Neighbours are uploaded as they lie, unless an upload would wait.
        ids[..5120].iter().for_each(|&id| table.set(id, [-1.0; 16]).unwrap());
        let calls = shim::calls_in(|| table.bind(gl, 0).unwrap());
        let always_scatters = untested(gl).version().contains("Mesa 25");
        assert!(calls.contains_key("TexSubImage2D") || always_scatters, "{calls:?}");
        table.destroy(gl);
    }
    for mut table in tables::<u32>(context.gl()) {
        let ids: Vec<_> = (0..20_000).map(|_| table.insert(0).unwrap()).collect();
        let allocations = heap::steady_allocations_in(|| {
            ids.iter()
                .step_by(100)
                .for_each(|&id| table.set(id, table.get(id).unwrap() + 1).unwrap());
            table.bind(context.gl(), 0).unwrap();
        });
        assert_eq!(allocations, 0, "{table:?}");
        let full = table.stats();
        ids[10..].iter().for_each(|&id| table.remove(id).unwrap());
        table.bind(context.gl(), 0).unwrap();
        let stats = table.stats();
        assert!(stats.held < 1024 && stats.held_on_gpu == 32 << 10, "{stats:?} after {full:?}");
        table.destroy(context.gl());
    }
}

#[test]
fn an_upload_leaves_hostile_state_as_it_was() {
    on_each_route(|stage| {
        let (gl, model, mut random) = (stage.gl, Model::square(), Rng::with_seed(6));
        let (mesh, mut objects) = (stage.add(&model), vec![Object::default(); 4000]);
        let ids: Vec<_> =
            objects.iter().map(|&object| stage.table.insert(object).unwrap()).collect();
        // SAFETY: the context is current, and has each of these.
        let sampler = unsafe {
            gl.bind_buffer(glow::PIXEL_UNPACK_BUFFER, Some(fixed(gl, glow::ARRAY_BUFFER, &[0; 4])));
            gl.pixel_store_i32(glow::UNPACK_ROW_LENGTH, 7);
            gl.pixel_store_i32(glow::UNPACK_SKIP_ROWS, 2);
            gl.create_sampler().unwrap()
        };
        for _ in 0..2 {
            for at in (0..4000).step_by(400) {
                objects[at] = object(&mut random, 0.8, 0.0);
                stage.table.set(ids[at], objects[at]).unwrap();
            }
            // SAFETY: the context is current. This sampler would make an integer texture incomplete.
            unsafe { gl.bind_sampler(UNIT, Some(sampler)) };
            stage.start();
            stage.pass(
                glow_stream::draws::Order::Submission,
                ids.iter().step_by(400).map(|&id| (0, mesh, id)),
            );
            let got = stage.finish();
            assert_same(
                &got,
                &stage.plainly(objects.iter().step_by(400).map(|&it| (0, &model, it))),
                &stage.table,
            );
        }
        // SAFETY: as above.
        unsafe {
            gl.bind_buffer(glow::PIXEL_UNPACK_BUFFER, None);
            gl.pixel_store_i32(glow::UNPACK_ROW_LENGTH, 0);
            gl.pixel_store_i32(glow::UNPACK_SKIP_ROWS, 0);
        }
    });
    let Some(context) = able_context() else { return };
    let gl = context.gl();
    let canvases = [(); 2].map(|()| Canvas::new(gl, [4; 2]).unwrap());
    make_hostile(gl, &canvases);
    let before = snapshot(gl);
    for mut table in tables::<u32>(gl) {
        let ids: Vec<_> = (0..4000).map(|_| table.insert(0).unwrap()).collect();
        for value in 1..3 {
            ids.iter().step_by(400).for_each(|&id| table.set(id, value).unwrap());
            table.bind(gl, 9).unwrap();
        }
        table.destroy(gl);
    }
    assert!(snapshot(gl) == before);
}

#[test]
fn misuse_is_an_error_with_the_numbers() {
    let Some(context) = able_context() else { return };
    let gl = context.gl();
    // SAFETY: the context is current, and outlives the tables.
    let (mut table, mut other, empty) = unsafe {
        (Table::<u32>::new(gl).unwrap(), Table::<u32>::new(gl).unwrap(), Table::<()>::new(gl))
    };
    let (gone, foreign) = (table.insert(1).unwrap(), other.insert(1).unwrap());
    table.remove(gone).unwrap();
    let run = table.insert_run(&[5, 6, 7]).unwrap();
    let cases = [
        (table.get(gone).map(drop), "row 0 has been removed, or is another table's"),
        (table.set(foreign, 2), "row 0 has been removed"),
        (table.remove(gone), "row 0 has been removed"),
        (table.set(run, 2), "has 3 rows, and was given 1"),
        (table.row(run).map(drop), "3 rows of the table have changed; call its bind"),
        (table.insert_run(&[]).map(drop), "at least one row"),
        (table.insert_run(&vec![0; 40 << 20]).map(drop), "41943040 rows after 3 pass the"),
        (table.bind(gl, glow::TEXTURE1), "no texture unit 33985 among"),
        (table.glsl("rows; void main() {}").map(drop), "cannot be the start of names"),
        (empty.map(drop), "() has no size"),
    ];
    for (result, words) in cases {
        assert!(
            result.as_ref().is_err_and(|error| error.to_string().contains(words)),
            "{result:?}"
        );
    }
    assert_eq!((table.get(run), table.stats().rows), (Ok(5), 3));
    table.destroy(gl);
    assert_eq!(
        [table.bind(gl, 0), table.row(run).map(drop)],
        [Err(Error::Destroyed), Err(Error::Destroyed)]
    );
    other.bind(gl, 0).unwrap();
    assert!(logs::logged(log::Level::Warn, || drop(other))[0].contains("32768 bytes leak"));
}
