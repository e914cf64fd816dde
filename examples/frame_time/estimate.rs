//! A median, and how sure it is.

use std::f64::consts::LN_2;
use std::fmt;

pub struct Estimate {
    pub median: f64,
    /// It holds the true median at least 95 times in 100, whatever the distribution, if the values
    /// are independent. Fewer than six are too few for that.
    pub interval: Option<[f64; 2]>,
    pub count: usize,
}

impl Estimate {
    pub fn of(mut values: Vec<f64>) -> Option<Self> {
        let (median, count) = (median(&mut values)?, values.len());
        let interval = outside(count).map(|skip| [values[skip], values[count - 1 - skip]]);
        Some(Self { median, interval, count })
    }
}

/// Sorts `values` too.
pub fn median(values: &mut [f64]) -> Option<f64> {
    values.sort_by(f64::total_cmp);
    Some(values.get(values.len() / 2)?.midpoint(values[(values.len() - 1) / 2]))
}

/// How many of `count` values the interval leaves out at each end. Each falls below the true median
/// as a coin falls heads, so it is the most heads that `count` tosses stay within one time in 40.
fn outside(count: usize) -> Option<usize> {
    // A logarithm, since a long run's chance of no heads is too small for an `f64`.
    let (mut exactly, mut at_most) = (-LN_2 * count as f64, 0.0);
    let is_rare = |&heads: &usize| {
        at_most += exactly.exp();
        exactly += ((count - heads) as f64 / (heads + 1) as f64).ln();
        at_most <= 0.025
    };
    (0..count).take_while(is_rare).last()
}

impl fmt::Display for Estimate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let digits = usize::from(self.median < 10.0) + usize::from(self.median < 100.0);
        match self.interval {
            Some([low, high]) => {
                write!(f, "{:.digits$} ({low:.digits$}-{high:.digits$})", self.median)
            }
            None => write!(f, "{:.digits$} (?)", self.median),
        }
    }
}

#[test]
fn the_interval_is_that_of_the_sign_test() {
    let of = |count: u32| Estimate::of((1..=count).rev().map(f64::from).collect());
    assert!(of(0).is_none());
    for (count, text) in [
        (5, "3.00 (?)"),
        (6, "3.50 (1.00-6.00)"),
        (10, "5.50 (2.00-9.00)"),
        (100, "50.5 (40.0-61.0)"),
        (10_001, "5001 (4902-5100)"),
    ] {
        assert_eq!(of(count).unwrap().to_string(), text);
    }
}
