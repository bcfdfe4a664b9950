//! A shrink's progress, in the coordinates of the page's charts.

use serde::Serialize;

use crate::engine::Progress;

/// Of the area within the axes.
const WIDTH: f64 = 440.0;
const HEIGHT: f64 = 150.0;
const LABEL_HEIGHT: f64 = 16.0;

#[derive(Serialize)]
pub struct Plot {
    title: &'static str,
    first: usize,
    last: usize,
    /// An SVG path, which steps down at each improvement.
    path: String,
    /// Values and where they lie.
    x_ticks: Vec<(u64, f64)>,
    y_ticks: Vec<(usize, f64)>,
}

impl Plot {
    /// The scale is logarithmic, since the last few matter as much as the first thousand.
    pub fn new(
        title: &'static str,
        history: &[Progress],
        runs: u64,
        size: fn(&Progress) -> usize,
    ) -> Option<Plot> {
        let (first, last) = (size(history.first()?), size(history.last()?));
        let (least, most) = (
            history.iter().map(size).min()?,
            history.iter().map(size).max()?,
        );
        let powers = || (0..10).map(|exponent| 10usize.pow(exponent));
        let (floor, ceiling) = (
            powers().rfind(|&it| it <= least).unwrap_or(0),
            most.max(least + 1),
        );
        let log = |value: usize| (value as f64).ln_1p();
        let y =
            |value| (HEIGHT * (log(ceiling) - log(value)) / (log(ceiling) - log(floor))).round();
        let x = |tests: u64| (WIDTH * tests.min(runs) as f64 / runs.max(1) as f64).round();

        let (mut path, mut tests) = (format!("M0 {}", y(first)), 0);
        for point in &history[1..] {
            // With several jobs, a result can be accepted after one that was found later.
            tests = point.tests.max(tests);
            path += &format!("H{}V{}", x(tests), y(size(point)));
        }
        path += &format!("H{WIDTH}");

        let rounds = powers().flat_map(|power| [1, 2, 5].map(|digit| digit * power as u64));
        let stride = rounds.into_iter().find(|stride| runs / stride <= 8)?;
        let x_ticks = (0..=runs / stride)
            .map(|count| (count * stride, x(count * stride)))
            .collect();
        let marks = [0]
            .into_iter()
            .chain(powers().flat_map(|power| [power, 2 * power, 5 * power]));
        let mut y_ticks: Vec<_> = marks
            .filter(|it| (floor..=ceiling).contains(it))
            .map(|it| (it, y(it)))
            .collect();
        y_ticks.dedup_by(|upper, lower| lower.1 - upper.1 < LABEL_HEIGHT);
        Some(Plot {
            title,
            first,
            last,
            path,
            x_ticks,
            y_ticks,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn path(points: &[(u64, usize)], runs: u64) -> String {
        let point = |&(tests, transformations)| Progress {
            phase: "",
            transformations,
            instructions: 0,
            tests,
        };
        Plot::new("", &Vec::from_iter(points.iter().map(point)), runs, |it| {
            it.transformations
        })
        .unwrap()
        .path
    }

    #[test]
    fn steps_down_within_the_axes() {
        assert_eq!(
            path(&[(1, 99), (5, 9), (4, 0)], 10),
            "M0 0H220V75H220V150H440"
        );
        assert_eq!(path(&[(1, 1)], 1), "M0 150H440");
    }
}
