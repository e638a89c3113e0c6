//! Skills, catalogs and routers for the tests.

use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, mpsc};

use parking_lot::Mutex;
use proptest::test_runner::{Config, RngSeed};
use skillwire_catalog::{Catalog, Entry, Skill, hash};
use skillwire_router::{
    Encoder, EncoderError, EncoderSource, MessageVectors, Notice, Query, Router, RoutingConfig,
};
use skillwire_testkit::{PATIENCE, toy_vector};

pub fn skill(id: &str, description: &str) -> Skill {
    Skill { id: id.into(), name: id.into(), description: description.into(), auto: true, ..Skill::default() }
}

pub fn entry(mut skill: Skill) -> Entry {
    skill.hash = hash(format!("{skill:?}").as_bytes());
    Entry::new(skill)
}

pub fn catalog(skills: impl IntoIterator<Item = Skill>) -> Catalog {
    Catalog {
        skills: skills.into_iter().map(|skill| (skill.id.clone(), entry(skill))).collect(),
        ..Catalog::default()
    }
}

pub fn strings(texts: &[&str]) -> Vec<String> {
    texts.iter().map(|text| text.to_string()).collect()
}

pub fn seeded(cases: u32) -> Config {
    Config { rng_seed: RngSeed::Fixed(5), cases, ..Config::default() }
}

/// One skill for each subject that the toy encoder knows.
pub fn everyday() -> Vec<Skill> {
    vec![
        skill("sky", "Gives the weather forecast"),
        skill("ledger", "Chases unpaid invoices"),
        skill("chef", "Suggests recipes"),
        skill("agent", "Books flights"),
    ]
}

pub fn fillers(count: usize) -> impl Iterator<Item = Skill> {
    (0..count).map(|number| skill(&format!("filler-{number}"), &format!("Handles item{number}")))
}

pub fn by_words(config: RoutingConfig, skills: impl IntoIterator<Item = Skill>) -> Router {
    let router = Router::new(config, None, None, Arc::new(drop));
    router.update(Arc::new(catalog(skills)));
    router
}

pub fn lexical(skills: impl IntoIterator<Item = Skill>) -> Router {
    by_words(RoutingConfig::default(), skills)
}

pub fn ids(router: &Router, query: &Query) -> Vec<String> {
    router.rank(query, 10).into_iter().map(|candidate| candidate.id).collect()
}

pub fn first(router: &Router, message: &str) -> String {
    ids(router, &Query::new(message)).into_iter().next().unwrap_or_default()
}

/// The toy encoder, with a record of its use.
#[derive(Default)]
pub struct Toy {
    pub loads: AtomicUsize,
    /// Holding the lock stalls indexing.
    pub read: Mutex<Vec<String>>,
    pub broken: AtomicBool,
}

struct Source(Arc<Toy>);

impl EncoderSource for Source {
    fn load(&self) -> Result<Arc<dyn Encoder>, EncoderError> {
        self.0.loads.fetch_add(1, SeqCst);
        Ok(self.0.clone())
    }
}

impl Encoder for Toy {
    fn identity(&self) -> &str {
        "toy"
    }

    fn documents(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>, EncoderError> {
        self.read.lock().extend(strings(texts));
        texts.iter().map(|text| Ok(self.message(text)?.whole)).collect()
    }

    fn message(&self, text: &str) -> Result<MessageVectors, EncoderError> {
        if self.broken.load(SeqCst) {
            return Err("the toy is broken".into());
        }
        Ok(MessageVectors { whole: toy_vector(text), tokens: text.split(' ').map(toy_vector).collect() })
    }
}

pub struct Rig {
    pub router: Router,
    pub toy: Arc<Toy>,
    catalog: Catalog,
    notices: mpsc::Receiver<Notice>,
}

impl Rig {
    pub fn new(cache: Option<&Path>, skills: impl IntoIterator<Item = Skill>) -> Self {
        let (toy, (sender, notices)) = (Arc::new(Toy::default()), mpsc::channel());
        let (source, notify) =
            (Arc::new(Source(toy.clone())), Arc::new(move |notice| drop(sender.send(notice))));
        let router = Router::new(RoutingConfig::default(), Some(source), cache.map(Path::to_owned), notify);
        let catalog = catalog(skills);
        router.update(Arc::new(catalog.clone()));
        Self { router, toy, catalog, notices }
    }

    pub fn indexed(cache: Option<&Path>, skills: impl IntoIterator<Item = Skill>) -> Self {
        let rig = Self::new(cache, skills);
        rig.router.wait_until_indexed();
        rig
    }

    pub fn save(&mut self, skill: Skill) {
        self.catalog.skills.insert(skill.id.clone(), entry(skill));
        self.router.update(Arc::new(self.catalog.clone()));
    }

    /// The texts that reached the encoder since the last call.
    pub fn take_read(&self) -> Vec<String> {
        std::mem::take(&mut self.toy.read.lock())
    }

    pub fn notice<T>(&self, wanted: impl Fn(Notice) -> Option<T>) -> T {
        std::iter::repeat_with(|| self.notices.recv_timeout(PATIENCE).unwrap()).find_map(wanted).unwrap()
    }
}
