//! Keeps the start and the end of a program's output, since that is where the causes and the summaries are.

use std::collections::VecDeque;

use crate::call::Outcome;
use crate::text::{MAX_OUTPUT_BYTES, MAX_VERBATIM_BYTES, too_large};

const KEPT: usize = MAX_OUTPUT_BYTES / 4;

#[derive(Default)]
pub struct Capture {
    head: Vec<u8>,
    tail: VecDeque<u8>,
    pub total: usize,
    /// Every byte, for a tool stage.
    all: Option<Vec<u8>>,
}

impl Capture {
    pub fn new(keeps_all: bool) -> Self {
        Self { all: keeps_all.then(Vec::new), ..Self::default() }
    }

    /// The output as data, if all was kept. A single line is a value, and loses its line end.
    pub fn verbatim(&mut self) -> Option<Outcome> {
        let bytes = self.all.take()?;
        if self.total > MAX_VERBATIM_BYTES {
            return Some(Err(too_large()));
        }
        Some(match String::from_utf8(bytes) {
            Ok(text) => {
                Ok(text.strip_suffix('\n').filter(|line| !line.contains('\n')).unwrap_or(&text).to_owned())
            }
            Err(_) => Err("The program ran, but what it printed is not UTF-8 text.".into()),
        })
    }

    pub fn push(&mut self, bytes: &[u8]) {
        self.total += bytes.len();
        if let Some(all) = self.all.as_mut().filter(|_| self.total <= MAX_VERBATIM_BYTES) {
            all.extend_from_slice(bytes);
        }
        let (first, rest) = bytes.split_at(bytes.len().min(KEPT - self.head.len()));
        self.head.extend_from_slice(first);
        self.tail.extend(rest);
        self.tail.drain(..self.tail.len().saturating_sub(KEPT));
    }

    pub fn into_text(mut self) -> String {
        let left_out = self.total - self.head.len() - self.tail.len();
        if left_out > 0 {
            self.head.extend_from_slice(format!("\n[{left_out} bytes left out]\n").as_bytes());
        }
        self.head.extend(self.tail);
        String::from_utf8_lossy(&self.head).into_owned()
    }
}
