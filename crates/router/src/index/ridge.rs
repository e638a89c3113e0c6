//! Ridge regression on a few vectors, small enough to solve for each message.

/// The Cholesky factor `L` of a kernel matrix with a ridge on its diagonal. Row `i` has `i + 1` entries.
#[derive(Debug, Clone)]
pub(super) struct Factor(Vec<f32>);

impl Factor {
    pub fn new(size: usize, ridge: f32, kernel: impl Fn(usize, usize) -> f32) -> Self {
        let mut factor = Self(Vec::with_capacity(size * (size + 1) / 2));
        for at in 0..size {
            let mut row = factor.forward((0..at).map(|other| kernel(at, other)));
            // Never below the ridge but for rounding.
            row.push((kernel(at, at) + ridge - dot(&row, &row)).max(ridge).sqrt());
            factor.0.extend(row);
        }
        factor
    }

    /// Solves `L y = b`.
    fn forward(&self, b: impl Iterator<Item = f32>) -> Vec<f32> {
        let mut y = Vec::with_capacity(b.size_hint().0 + 1);
        for (at, value) in b.enumerate() {
            let row = self.row(at);
            y.push((value - dot(&row[..at], &y)) / row[at]);
        }
        y
    }

    /// The length of a unit vector's projection on the span of the vectors, given its cosine with each.
    pub fn projection(&self, cosines: impl Iterator<Item = f32>) -> f32 {
        let y = self.forward(cosines);
        dot(&y, &y).sqrt()
    }

    /// The regression's coefficients for another vector, given the kernel between that one and each.
    pub fn weights(&self, kernels: impl Iterator<Item = f32>) -> Vec<f32> {
        let mut x = self.forward(kernels);
        for at in (0..x.len()).rev() {
            let row = self.row(at);
            let weight = x[at] / row[at];
            x[at] = weight;
            x[..at].iter_mut().zip(row).for_each(|(value, entry)| *value -= entry * weight);
        }
        x
    }

    fn row(&self, at: usize) -> &[f32] {
        &self.0[at * (at + 1) / 2..][..=at]
    }
}

fn dot(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}
