//! Which values are keys. A setting's name says how likely that is, and the value's shape decides the rest.

use std::path::Path;

use percent_encoding::percent_decode_str;
use serde_json::Value;
use url::Url;

/// Hiding anything shorter would garble ordinary text.
pub const SHORTEST_SECRET: usize = 8;
/// Such as `elasticsearch`. More letters in a row are a passphrase.
const LONGEST_WORD: usize = 14;
/// The longer stand-ins for a key that local servers' manuals suggest.
const PLACEHOLDERS: &[&str] =
    &["dummy-key", "lm-studio", "no-key-required", "not-needed", "sk-dummy", "sk-no-key-required"];
/// How well-known services begin their keys.
const PREFIXES: &[&str] = &["sk-", "sk_", "ghp_", "github_pat_", "glpat-", "xoxb-", "xoxp-"];
const FILE_ENDINGS: &[&str] = &[".json", ".pem", ".key", ".p12", ".txt", ".yaml", ".yml", ".toml", ".env"];

/// A word of a name that is one of these, or ends in one as `PGPASSWORD` and `apikey` do, tells of a key.
const KEY_ENDINGS: &[&str] = &["key", "token", "secret", "password", "passwd", "passphrase", "cookie"];
const KEY_WORDS: &[&str] = &["authorization", "credential", "credentials", "pass", "pat", "pwd", "sig"];
/// These may hold a key, but as often say how to log in.
const VAGUE_WORDS: &[&str] = &["auth", "bearer", "keys", "secrets", "signature", "tokens"];
/// Before `key`, they name one that opens nothing.
const OPEN_KEYS: &[&str] = &["cache", "foreign", "partition", "primary", "project", "public", "sort"];
/// A name that ends in one of these describes a key and holds none, as `TOKEN_FILE` and `AUTH_MODE` do.
const DESCRIBING: &[&str] = &[
    "account", "agent", "dataset", "dir", "domain", "email", "endpoint", "env", "file", "host", "id",
    "method", "mode", "name", "path", "project", "provider", "region", "scope", "scopes", "sock", "type",
    "uri", "url", "user", "username", "version",
];

/// What a name says of its value.
#[derive(Clone, Copy, PartialEq)]
enum Hint {
    /// `API_KEY`
    Certain,
    /// `AUTH`, `API_KEY_PROD`
    Possible,
    /// `REGION_LIST`
    Nothing,
    /// `TOKEN_FILE`
    NoKey,
}

/// False for a placeholder such as `not-needed` or a name such as `postgres` or `shop_dev`, though it is given as
/// a key. Hiding those would garble ordinary text, and protect nothing.
pub fn is_secret(value: &str) -> bool {
    value.len() >= SHORTEST_SECRET && !PLACEHOLDERS.contains(&value) && !is_name(value)
}

/// The keys in a variable, a flag or a parameter.
pub fn in_setting(name: &str, value: &str) -> Vec<String> {
    find(hint(name), value)
}

/// The keys in an HTTP header. Services name theirs freely, as in `x-honeycomb-team`.
pub fn in_header(name: &str, value: &str) -> Vec<String> {
    match hint(name) {
        Hint::Nothing => find(Hint::Possible, value),
        hint => find(hint, value),
    }
}

/// The keys in a URL's login, path and query, each as it is written there and decoded.
pub fn in_url(url: &Url) -> Vec<String> {
    let decoded = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
    let mut parts = match url.password() {
        Some(password) => vec![(Hint::Certain, password)],
        None => vec![(Hint::Possible, url.username())],
    };
    let mut name = "";
    for segment in url.path_segments().into_iter().flatten() {
        // In `/key/VALUE/mcp`, a segment names the next one.
        parts.push((if hint(name) == Hint::Certain { Hint::Possible } else { Hint::Nothing }, segment));
        name = segment;
    }
    let pairs =
        url.query().unwrap_or_default().split('&').map(|pair| pair.split_once('=').unwrap_or(("", pair)));
    parts.extend(pairs.map(|(name, value)| (hint(&decoded(name)), value)));

    let mut found = Vec::new();
    for (hint, written) in parts {
        let value = decoded(written);
        if is_key(hint, &value) || (hint == Hint::Nothing && is_generated(&value) && is_secret(&value)) {
            found.extend([written.to_owned(), value]);
        }
    }
    found
}

/// Hides whatever looks like a key, for a message that quotes settings which could not be read.
pub fn hide_likely(text: &str) -> String {
    let is_gap = |c: char| !c.is_ascii_alphanumeric() && !"-_".contains(c);
    let hidden = text.split_inclusive(is_gap).flat_map(|piece| {
        let word = piece.trim_end_matches(is_gap);
        [if is_generated(word) { super::MARK } else { word }, &piece[word.len()..]]
    });
    hidden.collect()
}

fn find(hint: Hint, value: &str) -> Vec<String> {
    let value = value.trim();
    if let Some(url) = Url::parse(value).ok().filter(Url::has_host) {
        return in_url(&url);
    }
    if let Ok(Value::Object(fields)) = serde_json::from_str(value) {
        return in_json("", &fields.into());
    }
    let (hint, value) = match value.split_once(' ') {
        Some((scheme, key)) if ["bearer", "basic", "token"].contains(&&*scheme.to_ascii_lowercase()) => {
            (if hint == Hint::Possible { Hint::Certain } else { hint }, key.trim())
        }
        _ => (hint, value),
    };
    let mut found = Vec::from_iter(is_key(hint, value).then(|| value.to_owned()));
    // Cookies and connection strings hold settings of their own.
    for (name, inner) in value.split([';', ' ']).filter_map(|pair| pair.split_once('=')) {
        let hint = if hint == Hint::Certain { Hint::Possible } else { self::hint(name) };
        found.extend(is_key(hint, inner).then(|| inner.to_owned()));
    }
    found
}

/// Servers take their headers, or all their settings, as JSON in one variable or flag.
fn in_json(name: &str, value: &Value) -> Vec<String> {
    match value {
        Value::String(text) => in_setting(name, text),
        Value::Array(items) => items.iter().flat_map(|item| in_json(name, item)).collect(),
        Value::Object(fields) => fields.iter().flat_map(|(name, field)| in_json(name, field)).collect(),
        _ => Vec::new(),
    }
}

fn is_key(hint: Hint, value: &str) -> bool {
    let is_mixed = || {
        value.len() >= 16
            && value.contains(|c: char| c.is_ascii_digit())
            && value.contains(|c: char| c.is_ascii_alphabetic())
            && !value.contains(' ')
    };
    is_secret(value)
        && !is_path(value)
        && match hint {
            Hint::Certain => true,
            Hint::Possible => is_generated(value) || is_mixed(),
            Hint::Nothing => has_known_prefix(value) && is_mixed(),
            Hint::NoKey => false,
        }
}

fn hint(name: &str) -> Hint {
    let words = words(name);
    match &words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        [.., last] if DESCRIBING.contains(last) => Hint::NoKey,
        [.., kind, "key"] if OPEN_KEYS.contains(kind) => Hint::NoKey,
        [.., last] if tells_of_key(last) => Hint::Certain,
        all if all.iter().any(|word| tells_of_key(word) || VAGUE_WORDS.contains(word)) => Hint::Possible,
        _ => Hint::Nothing,
    }
}

/// The words of `API_KEY_2`, `--api-key` or `apiKey`, in lower case.
fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut after_lower = false;
    for c in name.chars() {
        if after_lower && c.is_ascii_uppercase() {
            spaced.push(' ');
        }
        spaced.push(if c.is_ascii_alphabetic() { c.to_ascii_lowercase() } else { ' ' });
        after_lower = c.is_ascii_lowercase();
    }
    spaced.split_whitespace().map(str::to_owned).collect()
}

/// One word, or two that are joined as in a project's name.
fn is_name(value: &str) -> bool {
    let joined = value.split_once(['-', '_']).filter(|_| value.len() <= LONGEST_WORD);
    joined.map_or_else(
        || is_word(value),
        |(first, second)| is_word(first) && is_word(second) && !tells_of_key(second),
    )
}

fn tells_of_key(word: &str) -> bool {
    KEY_WORDS.contains(&word) || KEY_ENDINGS.iter().any(|end| word.ends_with(end))
}

/// Letters that can be spoken, in one case or capitalised.
fn is_word(value: &str) -> bool {
    let is_cased_plainly =
        value.chars().all(char::is_uppercase) || value.chars().skip(1).all(char::is_lowercase);
    let can_be_spoken = value.split(|c| "aeiouyAEIOUY".contains(c)).all(|consonants| consonants.len() <= 5);
    value.len() <= LONGEST_WORD && value.chars().all(char::is_alphabetic) && is_cased_plainly && can_be_spoken
}

fn is_path(value: &str) -> bool {
    // One Base64 key in 64 begins with a slash.
    let could_be_base64 = || {
        value.chars().all(|c| c.is_ascii_alphanumeric() || "+/=".contains(c))
            && is_generated(value)
            && !Path::new(value).exists()
    };
    (value.starts_with('/') && !could_be_base64())
        || ["~/", "./", "../", r".\", r"\\"].iter().any(|start| value.starts_with(start))
        || value.get(1..).is_some_and(|rest| rest.starts_with(r":\"))
        || FILE_ENDINGS.iter().any(|ending| value.ends_with(ending))
}

fn has_known_prefix(value: &str) -> bool {
    value.len() >= 16 && PREFIXES.iter().any(|prefix| value.starts_with(prefix))
}

/// It has a long stretch that no person made up. Names such as `gpt-4o-mini-2024-07-18` have none.
fn is_generated(value: &str) -> bool {
    let is_random = |stretch: &str| {
        let changes = stretch.as_bytes().windows(2).filter(|pair| {
            pair[0].is_ascii_digit() != pair[1].is_ascii_digit()
                || (pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase())
        });
        match changes.count() {
            _ if stretch.len() < 12 => false,
            0 => false,
            1 | 2 => stretch.len() >= 20 || stretch.bytes().all(|byte| byte.is_ascii_hexdigit()),
            _ => true,
        }
    };
    let is_uuid = value.len() == 36 && value.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-');
    is_uuid || has_known_prefix(value) || value.split(|c: char| !c.is_ascii_alphanumeric()).any(is_random)
}
