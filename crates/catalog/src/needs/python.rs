//! Python's requirements: one line, a `requirements.txt`, and the metadata inside a script.

use std::cmp::Ordering;
use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;
use skillwire_protocol::NeedKind;

use super::{Machine, Package, Requirements, SkillFiles, is_archive, pattern};

const MOST_INCLUDED: usize = 16;

/// A dependency specifier without a URL. The marker is checked by itself.
static SPECIFIER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x-u) ^ ( [A-Za-z0-9] (?: [A-Za-z0-9._-]* [A-Za-z0-9] )? ) \s*
          ( \[ [A-Za-z0-9._,\x20-]* \] )? \s*
          \(? ( (?: \s* (?: [<>] =? | [~!] = | ===? ) \s* [A-Za-z0-9.*+!_-]+ \s* ,? )* ) \)? $",
    )
});
static COMPARISON: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"^[\s(]*([a-z_]+)\s*([<>=!]=?)\s*["']([^"']*)["'][\s)]*$"#));

/// A Python package's name as PEP 503 compares it.
pub fn python_name(name: &str) -> String {
    let parts: Vec<&str> = name.split(['-', '_', '.']).filter(|part| !part.is_empty()).collect();
    parts.join("-").to_lowercase()
}

/// A name with its extras and versions.
pub(super) fn package(written: &str) -> Option<Package> {
    let parts = SPECIFIER.captures(written.trim())?;
    let spec: String =
        parts.iter().skip(1).flatten().flat_map(|part| part.as_str().split_whitespace()).collect();
    let (name, spec) = (parts[1].to_owned(), spec.trim_end_matches(',').to_owned());
    (!is_archive(&name) && !is_archive(&spec)).then_some(Package { kind: NeedKind::Python, name, spec })
}

fn add_line(found: &mut Requirements, line: &str, source: &str, machine: Machine<'_>) {
    let (specifier, marker) = line.split_once(';').unwrap_or((line, ""));
    let is_marker = |c: char| c.is_ascii_alphanumeric() || " \t_.*<>=!~'\"()-".contains(c);
    let marker = marker.trim();
    let is_sound = marker.is_empty() || (marker.chars().all(is_marker) && marker.contains(['"', '\'']));
    let Some(mut package) = package(specifier).filter(|_| is_sound) else {
        return found.pass_over(source, line);
    };
    if !marker.is_empty() {
        package.spec += &format!("; {marker}");
    }
    if may_hold(marker, machine) {
        found.add_package(package, source);
    }
}

/// False only if the marker is known not to hold here. The installer has the last word on the others.
fn may_hold(marker: &str, machine: Machine<'_>) -> bool {
    // Read without its brackets, a marker may hold more often than it does, but never less often.
    let may_be_true = |test: &str| compare(test, machine) != Some(false);
    marker.split(" or ").any(|tests| tests.split(" and ").all(may_be_true))
}

fn compare(test: &str, machine: Machine<'_>) -> Option<bool> {
    let (_, [variable, operator, wanted]) = COMPARISON.captures(test)?.extract();
    let numbers =
        |version: &str| version.split('.').map(|part| part.parse().ok()).collect::<Option<Vec<u32>>>();
    let order = match variable {
        "sys_platform" => machine.platform().cmp(wanted),
        "platform_system" => machine.platform().replace("win32", "windows").cmp(&wanted.to_lowercase()),
        "os_name" => if machine.os == "windows" { "nt" } else { "posix" }.cmp(wanted),
        "python_version" | "python_full_version" => {
            let (here, wanted) = (numbers(machine.python?)?, numbers(wanted)?);
            match here.iter().zip(&wanted).map(|(here, wanted)| here.cmp(wanted)).find(|order| order.is_ne())
            {
                Some(order) => order,
                None if variable == "python_version" && here.len() == wanted.len() => Ordering::Equal,
                None => return None,
            }
        }
        _ => return None,
    };
    let holds = match operator {
        "==" => Ordering::is_eq,
        "!=" => Ordering::is_ne,
        "<" => Ordering::is_lt,
        "<=" => Ordering::is_le,
        ">" => Ordering::is_gt,
        ">=" => Ordering::is_ge,
        _ => return None,
    };
    Some(holds(order))
}

/// Also reads the files of the skill that it includes with `-r`.
pub(super) fn read_requirements(
    found: &mut Requirements,
    files: &dyn SkillFiles,
    name: &str,
    machine: Machine<'_>,
) {
    let mut waiting = vec![name.to_owned()];
    let mut read = HashSet::new();
    while let Some(name) = waiting.pop() {
        if !read.insert(name.clone()) {
            continue;
        }
        let text = found.text_of(files, &name).unwrap_or_default();
        let lines: Vec<&str> = text.lines().map(without_comment).collect();
        if lines.iter().any(|line| line.contains("--hash")) {
            found.note(&name, "Its hashes are not checked when the skill is set up.");
        }
        for line in lines.join("\n").replace("\\\n", " ").lines() {
            let line = line.split("--hash").next().unwrap_or_default().trim();
            let included = line.strip_prefix("--requirement").or_else(|| line.strip_prefix("-r"));
            match included.and_then(|other| beside(&name, other.trim_start_matches([' ', '=']))) {
                Some(other) if read.len() + waiting.len() < MOST_INCLUDED => waiting.push(other),
                _ if line.is_empty() => {}
                _ => add_line(found, line, &name, machine),
            }
        }
    }
}

fn without_comment(line: &str) -> &str {
    let starts_one = |(at, _): &(usize, &str)| line[..*at].chars().last().is_none_or(char::is_whitespace);
    line[..line.match_indices('#').find(starts_one).map_or(line.len(), |(at, _)| at)].trim()
}

/// The path of a file that `file` names, unless that is outside the skill.
fn beside(file: &str, named: &str) -> Option<String> {
    let mut parts: Vec<&str> = file.split('/').collect();
    parts.pop();
    for part in named.split('/').filter(|part| *part != ".") {
        match part {
            "" => return None,
            ".." => drop(parts.pop()?),
            _ => parts.push(part),
        }
    }
    Some(parts.join("/"))
}

pub(super) fn read_script(
    found: &mut Requirements,
    files: &dyn SkillFiles,
    name: &str,
    machine: Machine<'_>,
) {
    let Some(block) = found.text_of(files, name).as_deref().and_then(script_block) else { return };
    let Ok(metadata) = block.parse::<toml_edit::DocumentMut>() else {
        return found.note(name, "Its `# /// script` block is not valid TOML.");
    };
    let lines = metadata.get("dependencies").and_then(|item| item.as_array()).into_iter().flatten();
    for line in lines {
        add_line(found, &line.as_str().map_or_else(|| line.to_string(), String::from), name, machine);
    }
}

/// The TOML between `# /// script` and the last `# ///` of the comments that follow it.
fn script_block(text: &str) -> Option<String> {
    let lines = text.lines().map(str::trim_end).skip_while(|line| *line != "# /// script").skip(1);
    let comments: Vec<&str> = lines.map_while(|line| line.strip_prefix('#')).map(str::trim_start).collect();
    Some(comments[..comments.iter().rposition(|line| *line == "///")?].join("\n"))
}
