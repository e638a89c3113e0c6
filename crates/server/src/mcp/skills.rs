//! MCP's skills extension: each skill as a `SKILL.md` and its files, served as resources.

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD as BASE64;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use rmcp::model::*;
use serde_json::Value;
use skillwire_catalog::{Entry, from_yaml, hash};
use skillwire_state::StateSnapshot;

use super::{Answer, page};

const SCHEME: &str = "skill://";
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'/');
/// Listing a skill reads and hashes all its files.
const SKILLS_A_PAGE: usize = 100;
const RESOURCES_A_PAGE: usize = 1000;
/// A skill with more than this has no manifest, and is listed as dynamic.
const MOST_FILES: usize = 512;
const MOST_BYTES: u64 = 16 << 20;

/// The extension's names have only letters, digits and hyphens, and at most 64.
fn name(entry: &Entry) -> String {
    let name: String = entry.skill.id.replace(['_', '.'], "-").chars().take(64).collect();
    name.trim_end_matches('-').to_owned()
}

/// The segment before `SKILL.md` must be the name. An id that differs from it goes in front.
fn folder(entry: &Entry) -> String {
    let id = &entry.skill.id;
    let name = name(entry);
    if name == *id { format!("{id}/") } else { format!("{id}/{name}/") }
}

fn uri(entry: &Entry, file: &str) -> String {
    format!("{SCHEME}{}", utf8_percent_encode(&(folder(entry) + file), ESCAPED))
}

/// The skill that a URI belongs to, and the file in it.
fn locate<'w>(snapshot: &'w StateSnapshot, uri: &str) -> Option<(&'w Entry, String)> {
    let path = percent_decode_str(uri.strip_prefix(SCHEME)?).decode_utf8().ok()?;
    let entry = snapshot.usable_skill(path.split('/').next()?).ok()?;
    Some((entry, path.strip_prefix(&folder(entry))?.to_owned()))
}

/// The skill's own file if that is a standard `SKILL.md`, and else one that is written from the skill.
fn document(snapshot: &StateSnapshot, entry: &Entry) -> (SkillFrontmatter, String) {
    let skill = &entry.skill;
    let name = name(entry);
    let source = skill.source.text();
    let own = source.strip_prefix("---").and_then(|rest| rest.split_once("\n---"));
    let own = own.and_then(|(keys, _)| from_yaml::<Value>(&skill.path, keys).ok());
    let own = own.and_then(|keys| serde_json::from_value::<SkillFrontmatter>(keys).ok());
    if let Some(own) =
        own.filter(|own| own.name == name && skill.dir.is_some() && !snapshot.holds_secret(&source))
    {
        return (own, source.to_string());
    }
    let description = if skill.description.is_empty() { &skill.name } else { &skill.description };
    // JSON's strings are YAML too.
    let mut keys = format!("name: {}\ndescription: {}\n", Value::from(&*name), Value::from(&**description));
    let mut frontmatter = SkillFrontmatter::new(name, description);
    if !skill.auto {
        keys += "disable-model-invocation: true\n";
        frontmatter = frontmatter.with_field("disable-model-invocation", true);
    }
    (frontmatter, format!("---\n{keys}---\n\n{}\n", snapshot.instructions(entry).trim_end()))
}

fn bundled(snapshot: &StateSnapshot, entry: &Entry, file: &str) -> Option<Vec<u8>> {
    let bytes = snapshot.tools.bundle(entry.skill.dir.as_ref()?).read(file, MOST_BYTES).ok()?;
    (!snapshot.holds_secret(&String::from_utf8_lossy(&bytes))).then_some(bytes)
}

fn manifest(snapshot: &StateSnapshot, entry: &Entry, document: &str) -> Option<Vec<SkillResource>> {
    let resource = |file: &str, bytes: &[u8]| {
        SkillResource::new(uri(entry, file), format!("sha256:{}", hash(bytes)), bytes.len() as u64)
    };
    let mut resources = vec![resource(SKILL_MD, document.as_bytes())];
    let mut total = 0;
    let Some(directory) = entry.skill.dir.as_ref().filter(|_| entry.bundles_files) else {
        return Some(resources);
    };
    for file in snapshot
        .tools
        .bundle(directory)
        .files(MOST_FILES)?
        .iter()
        .filter(|file| !file.eq_ignore_ascii_case(SKILL_MD))
    {
        let Some(bytes) = bundled(snapshot, entry, file) else { continue };
        total += bytes.len() as u64;
        if total > MOST_BYTES {
            return None;
        }
        resources.push(resource(file, &bytes));
    }
    Some(resources)
}

/// `None` for a skill whose name the extension cannot express.
fn describe(snapshot: &StateSnapshot, entry: &Entry) -> Option<Skill> {
    let (frontmatter, text) = document(snapshot, entry);
    let resources = manifest(snapshot, entry, &text).map_or(SkillResources::Dynamic, SkillResources::Files);
    Some(Skill::new(uri(entry, SKILL_MD), frontmatter, resources)).filter(|skill| skill.validate().is_ok())
}

pub fn list(snapshot: &StateSnapshot, cursor: Option<String>) -> ListSkillsResult {
    let (skills, next_cursor) = page(snapshot, cursor, SKILLS_A_PAGE);
    let mut result = ListSkillsResult::with_all_items(
        skills.into_iter().filter_map(|entry| describe(snapshot, entry)).collect(),
    );
    result.next_cursor = next_cursor;
    result
}

pub fn get(snapshot: &StateSnapshot, uri: &str) -> Answer<GetSkillResult> {
    let found = locate(snapshot, uri)
        .and_then(|(entry, _)| describe(snapshot, entry))
        .filter(|skill| skill.uri == uri);
    found
        .map(GetSkillResult::new)
        .ok_or_else(|| ErrorData::invalid_params(format!("there is no skill at {uri}"), None))
}

pub fn resources(snapshot: &StateSnapshot, cursor: Option<String>) -> ListResourcesResult {
    let resource = |entry: &Entry| {
        Resource::new(uri(entry, SKILL_MD), name(entry))
            .with_description(&entry.skill.description)
            .with_mime_type("text/markdown")
    };
    let (skills, next_cursor) = page(snapshot, cursor, RESOURCES_A_PAGE);
    let mut result = ListResourcesResult::with_all_items(skills.into_iter().map(resource).collect());
    result.next_cursor = next_cursor;
    result
}

pub fn read(snapshot: &StateSnapshot, uri: &str) -> Answer<ReadResourceResult> {
    let missing =
        || ErrorData::resource_not_found(format!("there is no file that may be read at {uri}"), None);
    let (entry, file) = locate(snapshot, uri).ok_or_else(missing)?;
    let contents = if file == SKILL_MD {
        ResourceContents::text(document(snapshot, entry).1, uri).with_mime_type("text/markdown")
    } else {
        match String::from_utf8(bundled(snapshot, entry, &file).ok_or_else(missing)?) {
            Ok(text) => ResourceContents::text(text, uri),
            Err(binary) => ResourceContents::blob(BASE64.encode(binary.as_bytes()), uri),
        }
    };
    Ok(ReadResourceResult::new(vec![contents]))
}
