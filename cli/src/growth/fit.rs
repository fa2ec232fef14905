//! The exponent of a figure against the input's size.

/// A figure at one size.
#[derive(Clone, Copy)]
pub struct Point {
    pub size: f64,
    pub value: f64,
    /// The standard error, as a part of the value.
    pub error: f64,
}

/// An exponent that is less sure than this says nothing.
const MAX_UNCERTAINTY: f64 = 0.8;

#[derive(Clone, Copy)]
pub struct Fit {
    pub exponent: f64,
    /// Twice the standard error.
    pub uncertainty: f64,
    /// The figure at the largest size.
    pub largest: f64,
}

impl Fit {
    /// A straight line through the logarithms, by weighted least squares. `points` rise by size.
    pub fn of(points: &[Point]) -> Option<Self> {
        let largest = points.last().filter(|point| point.value > 0.0)?.value;
        let seen = points.iter().filter(|point| point.value > 0.0);
        let logs = Vec::from_iter(seen.map(|p| (p.size.ln(), p.value.ln(), p.error.powi(-2))));
        let sum = |term: &dyn Fn(f64, f64) -> f64| {
            logs.iter().map(|&(x, y, weight)| weight * term(x, y)).sum::<f64>()
        };
        let (mean_x, mean_y) =
            (sum(&|x, _| x) / sum(&|_, _| 1.0), sum(&|_, y| y) / sum(&|_, _| 1.0));
        let spread = sum(&|x, _| (x - mean_x).powi(2));
        let exponent = sum(&|x, y| (x - mean_x) * (y - mean_y)) / spread;
        // Points that lie off the line by more than their errors make it less sure.
        let misfit = sum(&|x, y| (y - mean_y - exponent * (x - mean_x)).powi(2))
            / (logs.len().max(3) - 2) as f64;
        let uncertainty = 2.0 * (misfit.max(1.0) / spread).sqrt();
        (uncertainty <= MAX_UNCERTAINTY).then_some(Self { exponent, uncertainty, largest })
    }

    pub fn exceeds(&self, exponent: f64) -> bool {
        self.exponent - self.uncertainty > exponent
    }

    pub fn at_ten_times(&self) -> f64 {
        self.largest * 10f64.powf(self.exponent)
    }
}
