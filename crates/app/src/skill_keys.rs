//! `skill_keys` in the configuration.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;
use skillwire_common::keys::skills::{check_name, located};
use skillwire_tools::Scalar;

/// Far more than a key, and within what the system takes for one variable.
const LONGEST_VALUE: usize = 32 << 10;

/// One skill's keys, by the names of their variables.
// Untagged, because serde's usual error would quote a key that is out of place.
#[derive(Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected `NAME: value` lines, with each value in quotes")]
pub enum OwnKeys {
    Named(IndexMap<String, Scalar>),
}

impl OwnKeys {
    pub fn iter(&self) -> impl Iterator<Item = (&String, String)> {
        let Self::Named(keys) = self;
        keys.iter().map(|(name, value)| (name, value.to_string()))
    }
}

impl std::fmt::Debug for OwnKeys {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_set().entries(self.iter().map(|(name, _)| name)).finish()
    }
}

/// Why this cannot be a skill's key, if it cannot.
pub fn check(name: &str, value: &str) -> Result<(), String> {
    check_name(name).map_err(|fault| fault.to_string())?;
    let fault = if value.is_empty() {
        "is empty".into()
    } else if value.contains('\0') {
        "holds a NUL character".into()
    } else if value.len() > LONGEST_VALUE {
        format!("is over {} KiB", LONGEST_VALUE >> 10)
    } else {
        return Ok(());
    };
    Err(format!("the value of {name} {fault}"))
}

pub(crate) fn by_place(
    home: &Path,
    configured: &IndexMap<String, OwnKeys>,
) -> HashMap<PathBuf, BTreeMap<String, String>> {
    let mut all: HashMap<_, BTreeMap<_, _>> = HashMap::new();
    for (written, keys) in configured {
        let own = all.entry(located(home, written)).or_default();
        own.extend(keys.iter().map(|(name, value)| (name.clone(), value)));
    }
    all
}
