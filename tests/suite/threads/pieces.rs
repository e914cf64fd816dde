//! One reservation, filled by several threads.

use super::*;
use glow_stream::Writer;

/// A writer whose room held other triangles a moment ago, so that a gap left as it was shows.
fn dirty<'a>(
    gl: &'a glow::Context,
    stream: &'a mut StreamBuffer,
    count: usize,
) -> Writer<'a, Triangle> {
    stream.reserve(gl, count).unwrap().extend(vec![triangle(4000); count]);
    stream.reserve(gl, count).unwrap()
}

#[test]
fn pieces_adjoin_in_order_whichever_thread_fills_them() {
    each_strategy(
        |builder| builder.capacity(256),
        |gl, painter, stream| {
            for lengths in [&[5, 0, 1, 7][..], &[], &[40, 23]] {
                let count = 2 + lengths.iter().sum::<usize>();
                let numbers: Vec<_> = (0..count).map(|_| painter.number()).collect();
                let mut writer = dirty(gl, stream, count + 3);
                writer.push(triangle(numbers[0]));
                let mut rest = &numbers[1..];
                let written = writer.split(lengths.iter().copied(), |pieces| {
                    thread::scope(|scope| {
                        for mut piece in pieces {
                            let share = rest.split_off(..piece.remaining()).unwrap();
                            scope.spawn(move || piece.extend(share.iter().copied().map(triangle)));
                        }
                    })
                });
                assert!(written.into_iter().flatten().eq(1..count - 1));
                writer.push(triangle(rest[0]));
                let numbers: Vec<_> = numbers.into_iter().map(Some).collect();
                paint_each(painter, writer.commit().unwrap(), &numbers);
                stream.end_frame(gl).unwrap();
            }
        },
    );
}

#[test]
fn a_piece_that_is_half_filled_dropped_forgotten_or_unwound_leaves_zeros() {
    each_strategy(std::convert::identity, |gl, painter, stream| {
        let mut writer = dirty(gl, stream, 10);
        let written = writer.split([2; 5], |pieces| {
            let [mut half, dropped, mut forgotten, mut unwound, mut full] =
                pieces.try_into().unwrap();
            half.push(triangle(1));
            drop(dropped);
            forgotten.push(triangle(2));
            std::mem::forget(forgotten);
            full.extend_from_slice(&[triangle(4), triangle(5)]);
            thread::scope(|scope| {
                let overrun = scope.spawn(move || {
                    unwound.push(triangle(3));
                    unwound.extend_from_slice(&[triangle(6); 2]);
                });
                let message = overrun.join().unwrap_err().downcast::<String>().unwrap();
                assert!(message.contains("2 more elements: 1 of the 2"), "{message}");
            });
        });
        assert_eq!(written, [0..1, 2..2, 4..4, 6..7, 8..10]);
        let numbers = [1, 0, 0, 0, 0, 0, 3, 0, 4, 5].map(|number| (number != 0).then_some(number));
        paint_each(painter, writer.commit().unwrap(), &numbers);
    });
}

#[test]
fn a_split_that_panics_or_asks_too_much_leaves_the_writer_as_it_was() {
    each_strategy(std::convert::identity, |gl, painter, stream| {
        let mut writer = dirty(gl, stream, 4);
        writer.push(triangle(1));
        for lengths in [[2, 2], [usize::MAX, 2]] {
            let message = panic_message(|| writer.split(lengths, |_| unreachable!()));
            assert!(message.contains("1 of the 4 reserved"), "{message}");
        }
        let fail = || writer.split([1, 2], |mut pieces| pieces[0].extend([triangle(9); 2]));
        assert!(panic_message(fail).contains("1 of the 1 reserved"));
        writer.push(triangle(2));
        paint_each(painter, writer.commit().unwrap(), &[Some(1), Some(2)]);
    });
}
