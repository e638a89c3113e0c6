//! npm's packages, and `package.json`.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;
use skillwire_protocol::NeedKind;

use super::{Package, Requirements, SkillFiles, is_archive, pattern};

/// A name, and perhaps a range or a tag. With no `:` and no other `/`, it is no alias, path or repository.
static SPECIFIER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x) ^ ( (?: @ [A-Za-z0-9] [A-Za-z0-9._-]* / )? [A-Za-z0-9] [A-Za-z0-9._-]* )
          (?: @ [A-Za-z0-9^~<>=*] [A-Za-z0-9^~<>=*.+|\x20-]* )? $",
    )
});

/// From `name` or `name@range`.
pub(super) fn package(written: &str) -> Option<Package> {
    let name = SPECIFIER.captures(written)?[1].to_owned();
    (!is_archive(written)).then(|| Package { kind: NeedKind::Npm, name, spec: written.into() })
}

/// Only `dependencies`: the other lists are for the skill's author.
pub(super) fn read_manifest(found: &mut Requirements, files: &dyn SkillFiles, file: &str) {
    let Some(text) = found.text_of(files, file) else { return };
    let manifest: Value = match serde_json::from_str(&text) {
        Ok(manifest) => manifest,
        Err(error) => return found.note(file, &format!("It is not valid JSON: {error}.")),
    };
    for (name, range) in manifest["dependencies"].as_object().into_iter().flatten() {
        let range = range.as_str().map_or_else(|| range.to_string(), |range| range.trim().into());
        let written = if range.is_empty() { name.clone() } else { format!("{name}@{range}") };
        match package(&written) {
            Some(package) => found.add_package(package, file),
            None => found.pass_over(file, &written),
        }
    }
}
