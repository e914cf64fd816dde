//! What a stream says in the log when it is used in a way that is slow.

use crate::support::*;
use glow_stream::{Strategy, Target};
use log::Level;

#[test]
fn many_pooled_slices_get_advice_once_and_following_it_gets_none() {
    let context = context();
    let gl = context.gl();
    let mut stream = build(gl, forced(Target::Vertex, Strategy::BufferData));
    let mut frame = |uploads: usize, blocks: usize| {
        logs::logged(Level::Warn, || {
            for _ in 0..uploads {
                let mut writer = stream.reserve::<u8>(gl, 4 * blocks).unwrap();
                (0..blocks).for_each(|_| _ = writer.block(&[1.0f32]));
                writer.commit().unwrap();
            }
            stream.end_frame(gl).unwrap();
        })
    };
    assert_eq!([frame(999, 1), frame(999, 1), frame(1, 2000)].concat(), [""; 0]);
    let advice = frame(1000, 1);
    assert!(advice.len() == 1 && advice[0].contains("Writer::block"), "{advice:?}");
    assert_eq!([frame(1, 1), frame(2000, 1)].concat(), [""; 0]);
    stream.destroy(gl);
}
