//! The word, name and vector indexes of the workspace's files.

use std::collections::BTreeMap;
use std::sync::Arc;

use skillwire_router::bm25::Bm25;
use skillwire_router::vectors::Vector;

use super::file::{File, Parsed};
use crate::graph::Graph;
use crate::search::{Search, best};

struct Entry {
    file: Arc<File>,
    /// Its place in the two word indexes.
    number: usize,
    /// After an edit, the earlier text's vector stands in until the new one is made.
    vector: Option<Vector>,
}

#[derive(Default)]
pub struct Files {
    entries: BTreeMap<Arc<str>, Entry>,
    words: Bm25,
    names: Bm25,
    /// Numbers that no file has, though the word indexes still hold them. They are cleared out together.
    retired: Vec<usize>,
    free: Vec<usize>,
    /// Dropped when a file comes, goes or changes its imports.
    graph: Option<Arc<Graph>>,
}

impl Files {
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn paths(&self) -> impl Iterator<Item = &Arc<str>> {
        self.entries.keys()
    }

    pub fn get(&self, path: &str) -> Option<Arc<File>> {
        self.entries.get(path).map(|entry| Arc::clone(&entry.file))
    }

    /// Says whether the file needs a new vector.
    pub fn insert(&mut self, Parsed { file, words, names }: Parsed) -> bool {
        let number = self.free.pop().unwrap_or(self.entries.len() + self.retired.len());
        self.words.insert(number, &words);
        self.names.insert(number, &names);
        let before = self.take(&file.path);
        let earlier = before.as_ref().map(|entry| &entry.file);
        if earlier.is_none_or(|earlier| {
            earlier.outline.imports != file.outline.imports || earlier.package != file.package
        }) {
            self.graph = None;
        }
        let new_summary = earlier.is_none_or(|earlier| earlier.summary != file.summary);
        let entry = Entry { file: Arc::new(file), number, vector: before.and_then(|entry| entry.vector) };
        self.entries.insert(Arc::clone(&entry.file.path), entry);
        new_summary
    }

    pub fn remove(&mut self, path: &str) {
        if self.take(path).is_some() {
            self.graph = None;
        }
    }

    fn take(&mut self, path: &str) -> Option<Entry> {
        let entry = self.entries.remove(path)?;
        self.retired.push(entry.number);
        if self.retired.len() > self.entries.len() / 16 {
            self.words.remove_all(&self.retired);
            self.names.remove_all(&self.retired);
            self.free.append(&mut self.retired);
        }
        Some(entry)
    }

    pub fn set_vector(&mut self, path: &str, vector: Vector) {
        if let Some(entry) = self.entries.get_mut(path) {
            entry.vector = Some(vector);
        }
    }

    pub fn drop_vectors(&mut self) {
        self.entries.values_mut().for_each(|entry| entry.vector = None);
    }

    /// The best of the files that `wanted` picks, each with its score.
    pub fn search(
        &self,
        search: &Search<'_>,
        wanted: impl Fn(&str) -> bool,
        most: usize,
    ) -> Vec<(Arc<File>, f32)> {
        let words = search.by_words(&self.words);
        let names = search.by_names(&self.names);
        let scored = self.entries.iter().filter(|(path, _)| wanted(path)).map(|(_, entry)| {
            let meaning = entry.vector.as_ref().map_or(0.0, |vector| search.by_meaning(vector));
            (
                &entry.file,
                (words[entry.number] + names[entry.number] + meaning) * search.weight_of(entry.file.is_test),
            )
        });
        best(scored).into_iter().take(most).map(|(file, score)| (Arc::clone(file), score)).collect()
    }

    pub fn graph(&mut self) -> Arc<Graph> {
        let files = self.entries.values().map(|entry| &*entry.file);
        Arc::clone(self.graph.get_or_insert_with(|| Arc::new(Graph::new(files))))
    }
}
