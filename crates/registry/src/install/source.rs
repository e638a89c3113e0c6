//! Where a skill comes from, as typed or as locked.

use std::path::{Path, PathBuf};

use super::InstallError;
use crate::real_path;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Location {
    Local(PathBuf),
    Git {
        url: String,
        /// A branch, tag or commit. `None` is the default branch.
        reference: Option<String>,
    },
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Source {
    pub location: Location,
    /// A folder or file inside it, with `/` between the parts. Empty for all of it.
    pub path: String,
}

impl Source {
    /// Reads a path, a git URL, the address of a folder on GitHub, or `owner/repo[/folder][@ref]`. A URL takes
    /// its ref after `#`. `reference` and `path` replace what the text says.
    pub fn parse(text: &str, reference: Option<&str>, path: Option<&str>) -> Result<Self, InstallError> {
        let local = Path::new(text);
        let is_bare_repository = local.join("HEAD").is_file() && local.join("objects").is_dir();
        let (url, found_reference, found_path) = if !local.exists() {
            remote(text).ok_or_else(|| InstallError::UnknownSource(without_credentials(text)))?
        } else if is_bare_repository || reference.is_some() {
            (real_path(local).to_string_lossy().into_owned(), None, String::new())
        } else {
            return Ok(Self {
                location: Location::Local(real_path(local)),
                path: path.unwrap_or_default().into(),
            });
        };
        let reference = reference.or(found_reference).map(String::from);
        Ok(Self { location: Location::Git { url, reference }, path: path.map_or(found_path, String::from) })
    }
}

impl Location {
    /// Without credentials, so that it can be shown and stored.
    pub fn address(&self) -> String {
        match self {
            Self::Local(path) => path.to_string_lossy().into_owned(),
            Self::Git { url, .. } => without_credentials(url),
        }
    }
}

/// The URL, the ref and the path.
fn remote(text: &str) -> Option<(String, Option<&str>, String)> {
    let (text, reference) = split(text, '#');
    let on_github =
        ["https://github.com/", "github.com/"].iter().find_map(|prefix| text.strip_prefix(prefix));
    if on_github.is_none() && is_url(text) {
        return Some((text.to_owned(), reference, String::new()));
    }
    let (text, at) = split(on_github.unwrap_or(text), '@');
    let parts: Vec<_> = text.trim_end_matches('/').split('/').collect();
    let (owner, repository, page, path) = match &parts[..] {
        [owner, repository, "tree" | "blob", page, path @ ..] if on_github.is_some() => {
            (owner, repository, Some(*page), path)
        }
        [owner, repository, path @ ..] => (owner, repository, None, path),
        _ => return None,
    };
    let is_name = |name: &str, marks: &str| {
        !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || marks.contains(c))
    };
    (is_name(owner, "-_") && is_name(repository, "-_.")).then(|| {
        let url = format!("https://github.com/{owner}/{}.git", repository.trim_end_matches(".git"));
        (url, reference.or(at).or(page), path.join("/"))
    })
}

fn split(text: &str, mark: char) -> (&str, Option<&str>) {
    text.split_once(mark).map_or((text, None), |(before, after)| (before, Some(after)))
}

/// `scheme://...`, or ssh's short form `user@host:path`.
pub(super) fn is_url(text: &str) -> bool {
    let Some((before, after)) = text.split_once(':') else { return false };
    !before.starts_with('-') && !before.contains('/') && (after.starts_with("//") || before.contains('@'))
}

/// In an HTTP address even the user name is often a token.
fn without_credentials(url: &str) -> String {
    match url.split_once("://") {
        Some((scheme @ ("http" | "https"), rest)) => {
            let authority = rest.split('/').next().unwrap_or_default();
            format!("{scheme}://{}", &rest[authority.rfind('@').map_or(0, |at| at + 1)..])
        }
        _ => url.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_every_form_of_remote() {
        let github = "https://github.com/acme/kit.git";
        for (text, url, reference, path) in [
            ("acme/kit", github, None, ""),
            ("acme/kit@v1", github, Some("v1"), ""),
            ("acme/kit/skills/pdf#next/one", github, Some("next/one"), "skills/pdf"),
            ("github.com/acme/kit/", github, None, ""),
            (github, github, None, ""),
            ("https://github.com/acme/kit/tree/main/skills/pdf", github, Some("main"), "skills/pdf"),
            ("https://github.com/acme/kit/blob/v2/pdf/SKILL.md", github, Some("v2"), "pdf/SKILL.md"),
            ("https://example.com/a/b/kit.git#v1", "https://example.com/a/b/kit.git", Some("v1"), ""),
            ("git@example.com:acme/kit.git", "git@example.com:acme/kit.git", None, ""),
        ] {
            let location = Location::Git { url: url.into(), reference: reference.map(String::from) };
            assert_eq!(
                Source::parse(text, None, None).unwrap(),
                Source { location, path: path.into() },
                "{text}"
            );
        }
    }

    #[test]
    fn a_mistyped_path_or_an_option_is_not_taken_for_a_remote() {
        for text in
            ["./missing", "../missing/x", "/missing/x", "~/x", "missing", "", "ext::sh -c id", "-u@x:y"]
        {
            assert!(matches!(Source::parse(text, None, None), Err(InstallError::UnknownSource(_))), "{text}");
        }
    }

    #[test]
    fn an_address_holds_no_credentials() {
        let source = Source::parse("https://me:p@ss@example.com/a@b.git", None, None).unwrap();
        assert_eq!(source.location.address(), "https://example.com/a@b.git");
    }
}
