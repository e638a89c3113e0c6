//! The keys that a configuration holds, and keeping them out of what the process itself writes.

use std::collections::BTreeSet;
use std::sync::{Arc, LazyLock};

use parking_lot::RwLock;
use skillwire_common::http::proxy_for;
use skillwire_common::keys::{Redactor, in_header, in_setting, in_url};
use skillwire_models::Models;

use crate::environment::Environment;
use crate::skill_keys::OwnKeys;

/// Every key since the start: a server that a reload has replaced can still quote its old one.
static HELD: LazyLock<RwLock<Held>> = LazyLock::new(RwLock::default);

#[derive(Default)]
struct Held {
    keys: BTreeSet<String>,
    declared: BTreeSet<String>,
    redactor: Redactor,
}

/// The keys in the configuration and in the variables that it names.
pub fn of(environment: &Environment) -> Vec<String> {
    let config = &environment.config;
    let mut keys = [environment.tools_config().secrets(), config.channels().secrets()].concat();
    if let Ok(models) = Models::new(environment.models_config(), Arc::new(drop)) {
        keys.extend(models.secrets());
    }
    if let Some(traces) = &config.traces {
        keys.extend(in_url(&traces.endpoint));
        keys.extend(traces.headers.iter().flat_map(|(name, value)| in_header(name, value)));
    }
    // A skill's key may be an address or a document with a secret inside, which a program can print by itself.
    let of_skills = config.skill_keys.values().flat_map(OwnKeys::iter);
    keys.extend(of_skills.flat_map(|(name, value)| in_setting(name, &value)));
    let addresses = [config.database_url.clone(), proxy_for("HTTP"), proxy_for("HTTPS")];
    let addresses = addresses.into_iter().flatten().filter(|address| !address.starts_with("sqlite:"));
    keys.extend(addresses.flat_map(|address| in_setting("", &address)));
    // Models have to name these folders, and every client is told of them.
    let folders = [&environment.workspace, &environment.home].map(|folder| folder.to_string_lossy());
    keys.retain(|key| !folders.iter().any(|folder| folder.contains(key)));
    keys
}

/// From now on, [`hide`] hides these too.
pub fn hold(keys: &[String], declared: &[String]) {
    let mut held = HELD.write();
    held.keys.extend(keys.iter().cloned());
    held.declared.extend(declared.iter().cloned());
    held.redactor = Redactor::with_declared(&held.keys, &held.declared);
}

/// For the log, the terminal and an encoder, whose text comes from libraries and files and not from a run.
pub fn hide(text: String) -> String {
    HELD.read().redactor.text(text)
}
