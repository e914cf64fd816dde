//! How fast an effect's own space is seen to move, for the sake of its streaks.

use super::math::Matrix;

/// The places of a space over its last steps.
#[derive(Default)]
pub(super) struct Track {
    /// Its transform at the last step, and the seconds of that step.
    last: Option<(Matrix, f64)>,
    /// How fast that changed in the step before the last, and in the last.
    rates: [Matrix; 2],
    /// From it to clip space, at the first draw after each of those steps.
    seen: [Option<Matrix>; 2],
}

impl Track {
    pub(super) fn step(&mut self, to_world: Matrix, seconds: f64) {
        if seconds > 0.0 {
            let earlier = self.last.replace((to_world, seconds)).map_or(to_world, |last| last.0);
            self.rates = [self.rates[1], to_world.rate_since(earlier, seconds)];
            self.seen = [self.seen[1], None];
        }
    }

    /// From a point of the space to its velocity in clip space, which `to_clip` takes the world to.
    ///
    /// A jump shows in only one of two steps, and a camera that keeps up cancels the motion. So
    /// the least of those three counts.
    pub(super) fn rate(&mut self, to_clip: Matrix) -> Matrix {
        let Some((to_world, seconds)) = self.last else { return Matrix::default() };
        let now = to_clip.times(to_world);
        self.seen[1].get_or_insert(now);
        let on_screen = self.seen[0].map(|earlier| now.rate_since(earlier, seconds));
        let size =
            |rate: &Matrix| rate.0.as_flattened().iter().map(|part| part * part).sum::<f64>();
        let all = self.rates.map(|rate| to_clip.times(rate)).into_iter().chain(on_screen);
        all.min_by(|a, b| size(a).total_cmp(&size(b))).unwrap_or_default()
    }
}
