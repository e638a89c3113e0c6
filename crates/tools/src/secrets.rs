//! Picks the credentials out of free-form settings, so that they can be redacted.

use skillwire_plumbing::keys::is_secret;
use url::Url;

const TELLING_NAMES: &[&str] = &["key", "token", "secret", "pass", "auth", "credential", "cookie"];
/// Words that only happen to hold one of those. `GIT_AUTHOR_NAME` is no key.
const INNOCENT_WORDS: &[&str] = &["author", "bypass", "keyboard", "keyword", "passthrough", "tokeniz"];

/// The values with a telling name, and the passwords and keys inside URLs.
pub fn among(settings: impl IntoIterator<Item = (String, String)>) -> Vec<String> {
    let telling = |name: &str| {
        let name = name.to_ascii_lowercase().replace("authoriz", "auth").replace("authoris", "auth");
        let name = INNOCENT_WORDS.iter().fold(name, |name, word| name.replace(word, " "));
        name.ends_with("_pat") || TELLING_NAMES.iter().any(|word| name.contains(word))
    };
    let mut found = Vec::new();
    for (name, value) in settings {
        if let Ok(url) = Url::parse(&value) {
            found.extend(url.password().map(str::to_owned));
            found.extend(
                url.query_pairs().filter(|(name, _)| telling(name)).map(|(_, value)| value.into_owned()),
            );
        }
        if telling(&name) {
            let value = value.trim();
            found.push(
                value.strip_prefix("Bearer ").or(value.strip_prefix("Basic ")).unwrap_or(value).to_owned(),
            );
        }
    }
    found.retain(|secret| is_secret(secret));
    found.sort();
    found.dedup();
    found
}
