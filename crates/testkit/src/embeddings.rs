//! A stand-in for a sentence encoder, which knows a few synonyms and nothing else.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use serde_json::{Value, json};

use crate::{Answer, Recorded};

const SYNONYMS: [&str; 4] = [
    "weather forecast rain umbrella",
    "invoices bills payments debts",
    "recipes cooking dinner hungry",
    "flights travel airport abroad",
];
const DIMENSIONS: usize = 383;

/// Synonyms share a strong dimension. Every other word adds a little to one of the rest.
pub fn toy_vector(text: &str) -> Vec<f32> {
    let mut vector = vec![0.0; DIMENSIONS];
    for word in
        text.to_lowercase().split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty())
    {
        let hash = BuildHasherDefault::<DefaultHasher>::new().hash_one(word) as usize;
        match SYNONYMS.iter().position(|synonyms| synonyms.split(' ').any(|synonym| synonym == word)) {
            Some(concept) => vector[concept] += 5.0,
            None => vector[SYNONYMS.len() + hash % (DIMENSIONS - SYNONYMS.len())] += 1.0,
        }
    }
    vector
}

impl Recorded {
    /// The texts of a request to `/embeddings`. Any other request has none.
    pub fn inputs(&self) -> Vec<&str> {
        self.body["input"].as_array().into_iter().flatten().filter_map(Value::as_str).collect()
    }
}

impl Answer {
    /// The toy vectors of a request to `/embeddings`, last first, as their `index` allows.
    pub fn embeddings(request: &Recorded) -> Self {
        let item =
            |(index, text)| json!({ "object": "embedding", "index": index, "embedding": toy_vector(text) });
        let data: Vec<Value> = request.inputs().into_iter().enumerate().rev().map(item).collect();
        Self::status(200, &json!({ "object": "list", "data": data }).to_string())
    }
}
