//! The video example shows the colours that its decoder gave.

use super::textures::each_stream;
use crate::support::canvas::Canvas;
use crate::support::{assert_no_gl_error, context};
use support::video::{Clip, Player};

#[test]
fn frames_of_an_odd_size_keep_their_luma_and_are_the_same_on_every_strategy() {
    const SIZE: [i32; 2] = [131, 75];
    const TIMES: [f32; 4] = [0.0, 1.0, 2.5, 4.0];
    let context = context();
    let (gl, clip) = (context.gl(), Clip::new(SIZE.map(|side| side as usize)));
    // SAFETY: the context is current, and outlives the player.
    let mut player = unsafe { Player::new(gl, clip.sizes) }.unwrap();
    let mut films = Vec::new();
    each_stream(gl, |pixels| {
        let canvases = TIMES.map(|time| {
            let canvas = Canvas::new(gl, SIZE).unwrap();
            for plane in 0..3 {
                // SAFETY: the player's textures are this context's, and outlive the writer.
                let mut writer = unsafe { pixels.reserve(gl, player.plane(plane)) }.unwrap();
                clip.decode(plane, time).for_each(|row| writer.extend_from_slice(row));
                writer.commit().unwrap();
            }
            pixels.end_frame(gl).unwrap();
            player.draw(gl, SIZE).unwrap();
            canvas
        });
        films.push(canvases.each_ref().map(Canvas::read));
    });

    assert!(films.iter().all(|film| film == &films[0]));
    for (picture, time) in films[0].iter().zip(TIMES) {
        let shown = picture.chunks(SIZE[0] as usize).rev().flatten();
        for (&[red, green, blue, _], &luma) in shown.zip(clip.decode(0, time).flatten()) {
            let got =
                0.2126 * f32::from(red) + 0.7152 * f32::from(green) + 0.0722 * f32::from(blue);
            let wanted = (f32::from(luma) - 16.0) * 255.0 / 219.0;
            let clipped = [red, green, blue].iter().any(|channel| matches!(channel, 0 | 255));
            assert!(clipped || (got - wanted).abs() < 2.0, "luma {got} should be {wanted}");
        }
        let [red, _, blue, _] = picture[picture.len() - 1];
        assert!(blue > 2 * red, "the top of the sky should be blue");
    }
    player.destroy(gl);
    assert_no_gl_error(gl);
}
