//! Pixels that a worker writes into a lease.

use super::*;
use glow_stream::{Error, Lease};

/// A lease with room to spare, to which another thread has written `bytes`.
fn decoded(gl: &glow::Context, pixels: &mut TextureStream, bytes: &[u8]) -> Lease<u8> {
    // SAFETY: the only write is the one below.
    let mut lease = unsafe { pixels.lease(gl, 4000) }.unwrap();
    std::thread::scope(|scope| _ = scope.spawn(|| lease.write_all(bytes).unwrap()));
    lease
}

fn commit(
    gl: &glow::Context,
    pixels: &mut TextureStream,
    region: Region,
    lease: &mut Lease<u8>,
) -> Result<(), Error> {
    // SAFETY: the tests' regions name live textures of their own context.
    unsafe { pixels.commit(gl, region, lease) }
}

#[test]
fn leases_fill_odd_rectangles_frames_later() {
    let context = context();
    let gl = &shim::wrap(&context);
    shim::inject(lag::lagging(2));
    let (mut random, mut sheet) = (fastrand::Rng::with_seed(3), Sheet::new(gl, kinds(gl)[0]));
    each_route(gl, |pixels| {
        let mut out = std::collections::VecDeque::new();
        for _ in 0..9 {
            let origin = SIZE.map(|side| random.i32(0..side));
            let size = [0, 1].map(|axis| random.i32(1..=SIZE[axis] - origin[axis]));
            let bytes = noise(&mut random, (3 * size[0] * size[1]) as usize);
            out.push_back((decoded(gl, pixels, &bytes), origin, size, bytes));
            if out.len() == 3 {
                let (mut lease, origin, size, bytes) = out.pop_front().unwrap();
                commit(gl, pixels, sheet.region().rect(origin, size), &mut lease).unwrap();
                sheet.expect(origin, size, &bytes, 3 * size[0] as usize);
                sheet.look();
            }
            pixels.end_frame(gl).unwrap();
        }
        let stats = pixels.stats();
        assert!(stats.leases == 2 && stats.leased == 8192 && stats.held >= 8192, "{stats:?}");
        sheet.assert_right(pixels);
    });
}

#[test]
fn a_refused_lease_is_as_it_was_and_so_is_the_texture() {
    let context = context();
    let gl = context.gl();
    let (mut other, mut sheet) = (any_stream(gl), Sheet::new(gl, RGBA));
    let mut random = fastrand::Rng::with_seed(4);
    each_route(gl, |pixels| {
        let (bytes, region) = (noise(&mut random, 24), sheet.region().rect([1, 1], [3, 2]));
        let mut lease = decoded(gl, pixels, &bytes[..20]);
        let mut refusal = |pixels: &mut TextureStream, region| {
            commit(gl, pixels, region, &mut lease).unwrap_err().to_string()
        };
        assert!(refusal(pixels, region).contains("got 20 bytes"));
        assert!(refusal(pixels, region.stride(16)).contains("16 bytes apart, take 28"));
        assert!(refusal(&mut other, region).contains("another stream's"));
        sheet.look();

        lease.write_all(&bytes[20..]).unwrap();
        commit(gl, pixels, region, &mut lease).unwrap();
        sheet.expect([1, 1], [3, 2], &bytes, 12);
        let error = commit(gl, pixels, region, &mut lease).unwrap_err();
        assert!(error.to_string().contains("committed already"), "{error}");

        let mut late = decoded(gl, pixels, &[]);
        pixels.destroy(gl);
        assert_eq!(late.write(&[0; 5000]).unwrap(), 4000);
        assert_eq!(commit(gl, pixels, region, &mut late), Err(Error::Destroyed));
        drop(late);
        pixels.destroy(gl);
        assert_eq!(pixels.stats().held, 0);
        sheet.assert_right(pixels);
    });
    other.destroy(gl);
}

#[test]
fn a_lease_of_a_decoders_padded_rows_arrives() {
    let context = context();
    let (gl, mut random) = (context.gl(), fastrand::Rng::with_seed(5));
    for kind in kinds(gl) {
        let mut sheet = Sheet::new(gl, kind);
        each_route(gl, |pixels| {
            for (stride, left_out) in [(256, 0), (256, 100), (255, 0)] {
                let bytes = noise(&mut random, 9 * stride - left_out);
                let region = sheet.region().rect([2, 1], [35, 9]).stride(stride);
                let mut lease = decoded(gl, pixels, &bytes);
                commit(gl, pixels, region, &mut lease).unwrap();
                sheet.expect([2, 1], [35, 9], &bytes, stride);
                sheet.assert_right(&pixels);
            }
        });
    }
}

#[test]
fn one_lease_fills_many_regions() {
    let context = context();
    let gl = context.gl();
    let (mut random, mut sheet) = (fastrand::Rng::with_seed(5), Sheet::new(gl, kinds(gl)[0]));
    each_route(gl, |pixels| {
        for by_worker in [false, true] {
            // Packed, padded so that GL can step the rows, and padded so that it cannot.
            let parts = [
                ([0, 0], [17, 9], 51),
                ([20, 1], [8, 4], 36),
                ([3, 12], [4, 2], 13),
                ([30, 20], [1, 1], 3),
            ];
            let regions = parts
                .map(|(origin, size, stride)| sheet.region().rect(origin, size).stride(stride));
            let arrays =
                parts.map(|(_, size, stride)| noise(&mut random, stride * size[1] as usize));
            let (bytes, lessor) = (arrays.concat(), pixels.lessor());
            let mut lease = if by_worker {
                let take = move || {
                    lessor
                        .lease(bytes.len())
                        .map(|mut lease| lease.write_all(&bytes).map(|()| lease))
                };
                std::thread::spawn(take).join().unwrap().unwrap().unwrap()
            } else {
                decoded(gl, pixels, &bytes)
            };
            // SAFETY: the regions name a live texture of this context.
            let mut commit =
                |regions: &[Region]| unsafe { pixels.commit_all(gl, regions, &mut lease) };
            let too_many = commit(&[&regions[..], &regions[..1]].concat()).unwrap_err();
            assert!(too_many.to_string().contains("got 0 bytes"), "{too_many}");
            assert!(
                commit(&[])
                    .unwrap_err()
                    .to_string()
                    .contains("no region for the lease's 632 bytes")
            );
            commit(&regions).unwrap();
            for ((origin, size, stride), bytes) in parts.into_iter().zip(arrays) {
                sheet.expect(origin, size, &bytes, stride);
            }
            sheet.look();
            pixels.end_frame(gl).unwrap();
        }
        sheet.assert_right(pixels);
    });
}
