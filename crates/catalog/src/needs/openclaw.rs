//! OpenClaw's block under `metadata`.

use serde_json::Value;
use skillwire_protocol::NeedKind;

use super::{Machine, Package, Requirement, Requirements, npm, python, texts};

/// The product's name, and those that it had before.
const NAMES: [&str; 4] = ["openclaw", "moltbot", "clawdbot", "clawdis"];

pub(super) fn read(found: &mut Requirements, metadata: &Value, machine: Machine<'_>) {
    let metadata = unquoted(metadata);
    let Some((name, block)) = NAMES.iter().find_map(|name| Some((name, unquoted(metadata.get(name)?))))
    else {
        return;
    };
    let source = &format!("metadata.{name}");
    let fits = |part: &Value| {
        let systems = texts(&part["os"]);
        systems.is_empty() || systems.iter().any(|system| [machine.platform(), machine.os].contains(system))
    };
    if !fits(&block) {
        found.note(
            source,
            &format!("It is meant for {}, and this is {}.", texts(&block["os"]).join(" or "), machine.os),
        );
    }
    let installers: Vec<&Value> =
        block["install"].as_array().into_iter().flatten().filter(|it| fits(it)).collect();
    let requires = &block["requires"];

    let mut groups: Vec<Vec<&str>> = texts(&requires["bins"]).into_iter().map(|name| vec![name]).collect();
    groups.push(texts(&requires["anyBins"]));
    groups.retain(|group| !group.is_empty());
    for group in &groups {
        let Some(mut program) = named(found, NeedKind::Program, group, source) else { continue };
        let own = || installers.iter().filter(|installer| provides(installer, group));
        program.package = own().find_map(|installer| package(installer));
        program.advice = own().find_map(|installer| advice(installer));
        found.add(program);
    }
    let others = installers.iter().filter(|installer| !groups.iter().any(|group| provides(installer, group)));
    others.filter_map(|installer| package(installer)).for_each(|package| found.add_package(package, source));

    for name in texts(&requires["env"]).into_iter().chain(texts(&block["primaryEnv"])) {
        named(found, NeedKind::Key, &[name], source).into_iter().for_each(|key| found.add(key));
    }
    let settings = texts(&requires["config"]).join(", ");
    if !settings.is_empty() {
        found.note(
            source,
            &format!("It expects settings of OpenClaw's, which do not exist here: {settings}."),
        );
    }
}

/// The Agent Skills specification allows only text under `metadata`, so some authors put the JSON in quotes.
fn unquoted(value: &Value) -> Value {
    value.as_str().and_then(|text| serde_json::from_str(text).ok()).unwrap_or_else(|| value.clone())
}

/// The names go into commands that a person may copy, so only plain ones are taken.
fn named(found: &mut Requirements, kind: NeedKind, names: &[&str], source: &str) -> Option<Requirement> {
    let marks = if kind == NeedKind::Key { "_" } else { "_-.+" };
    let is_plain = |name: &str| {
        !name.starts_with(['-', '.']) && name.chars().all(|c| c.is_ascii_alphanumeric() || marks.contains(c))
    };
    let (plain, odd): (Vec<&str>, Vec<&str>) = names.iter().partition(|name| is_plain(name));
    odd.iter()
        .for_each(|name| found.note(source, &format!("`{name}` is not a plain name, and is not checked.")));
    (!plain.is_empty()).then(|| Requirement::new(kind, plain.into_iter().map(String::from).collect(), source))
}

/// An installer that lists no programs provides the one that its package is named after.
fn provides(installer: &Value, programs: &[&str]) -> bool {
    let own = installer["package"].as_str().or(installer["formula"].as_str());
    let own = own.and_then(|name| name.rsplit('/').next()?.split('@').next());
    texts(&installer["bins"]).into_iter().chain(own).any(|name| programs.contains(&name))
}

fn package(installer: &Value) -> Option<Package> {
    let written = installer["package"].as_str()?;
    match installer["kind"].as_str()? {
        "node" | "npm" => npm::package(written),
        "uv" | "pip" => python::package(written),
        _ => None,
    }
}

fn advice(installer: &Value) -> Option<String> {
    let (command, field) = match installer["kind"].as_str()? {
        "brew" => ("brew install", "formula"),
        "apt" => ("apt install", "package"),
        "go" => ("go install", "module"),
        "download" => ("download", "url"),
        _ => return None,
    };
    let is_plain = |what: &&str| what.chars().all(|c| c.is_ascii_alphanumeric() || "_-.+/@:".contains(c));
    Some(format!("{command} {}", installer[field].as_str().filter(is_plain)?))
}
