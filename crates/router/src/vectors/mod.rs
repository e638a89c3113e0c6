//! Sentence vectors, and an encoder that keeps them on disk.

mod cached;
mod file;

pub use cached::{CachedEncoder, Meaning, VectorError};

/// A unit vector, quantised to one byte for each dimension. That changes a cosine by about a thousandth.
#[derive(Debug, Clone, PartialEq)]
pub struct Vector {
    values: Box<[i8]>,
    /// Makes the length 1.
    scale: f32,
}

impl Vector {
    pub fn new(values: &[f32]) -> Self {
        let largest = values.iter().fold(f32::MIN_POSITIVE, |largest, value| largest.max(value.abs()));
        Self::of_bytes(values.iter().map(|value| (value / largest * 127.0).round() as i8).collect())
    }

    fn of_bytes(values: Box<[i8]>) -> Self {
        Self { scale: 1.0 / (dot(&values, &values).max(1) as f32).sqrt(), values }
    }

    /// The direction of a weighted mean, and its length: 1 when all point the same way, less as they spread.
    pub fn mean<'a>(vectors: impl IntoIterator<Item = (&'a Vector, f32)>) -> (Self, f32) {
        let mut sum = Vec::new();
        let mut weights = f32::MIN_POSITIVE;
        for (vector, weight) in vectors {
            sum.resize(vector.dimensions(), 0.0);
            let factor = weight * vector.scale;
            sum.iter_mut().zip(&vector.values).for_each(|(sum, value)| *sum += factor * f32::from(*value));
            weights += weight;
        }
        (Self::new(&sum), sum.iter().map(|value| value * value).sum::<f32>().sqrt() / weights)
    }

    pub fn dimensions(&self) -> usize {
        self.values.len()
    }

    pub fn cosine(&self, other: &Self) -> f32 {
        dot(&self.values, &other.values) as f32 * self.scale * other.scale
    }
}

fn dot(a: &[i8], b: &[i8]) -> i32 {
    a.iter().zip(b).fold(0, |sum, (a, b)| sum.wrapping_add(i32::from(*a) * i32::from(*b)))
}
