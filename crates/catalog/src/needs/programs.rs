//! Programs as people name them in prose.

use std::sync::LazyLock;

use regex::Regex;

use super::pattern;

/// What people write, and the commands of which one must exist.
#[rustfmt::skip]
const KNOWN: &[(&str, &[&str])] = &[
    ("aws cli", &["aws"]), ("azure cli", &["az"]), ("bash", &["bash"]), ("bun", &["bun"]), ("cargo", &["cargo"]),
    ("curl", &["curl"]), ("deno", &["deno"]), ("docker", &["docker"]), ("ffmpeg", &["ffmpeg"]), ("gh", &["gh"]),
    ("git", &["git"]), ("github cli", &["gh"]), ("graphviz", &["dot"]), ("helm", &["helm"]),
    ("imagemagick", &["magick", "convert"]), ("java", &["java"]), ("jq", &["jq"]), ("kubectl", &["kubectl"]),
    ("libreoffice", &["soffice"]), ("node", &["node"]), ("node.js", &["node"]), ("nodejs", &["node"]),
    ("npm", &["npm"]), ("npx", &["npx"]), ("pandoc", &["pandoc"]), ("pnpm", &["pnpm"]), ("poppler", &["pdftoppm"]),
    ("poppler-utils", &["pdftoppm"]), ("python", &["python3"]), ("python3", &["python3"]), ("qpdf", &["qpdf"]),
    ("ripgrep", &["rg"]), ("ruby", &["ruby"]), ("sqlite3", &["sqlite3"]), ("terraform", &["terraform"]),
    ("tesseract", &["tesseract"]), ("uv", &["uv"]), ("wget", &["wget"]),
];

/// Versions, and words that say nothing of which program is meant.
static FILLER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)^(the|and|a|installed|runtime|available|on|in|path|or|newer|later|higher|[<>=≥]*v?[0-9.x]*\+?)$",
    )
});
/// Words that make what follows a choice, a condition or a denial.
static HEDGE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)\b(option\w*|alternativ\w*|recommended|fallback|either|or|if|when|unless|only|no|not|without)\b",
    )
});
static OPEN_VERSION: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)\bor (newer|later|higher|above)\b"));

pub(super) fn is_hedged(text: &str) -> bool {
    HEDGE.is_match(&OPEN_VERSION.replace_all(text, ""))
}

/// The commands that a phrase such as `Python 3.10+` or `the gh CLI` means, if it says no more than that.
pub(super) fn named(phrase: &str) -> Option<Vec<String>> {
    let bare = phrase.replace(['`', '*'], "");
    let words: Vec<&str> = bare.split_whitespace().filter(|word| !FILLER.is_match(word)).collect();
    let lower = words.join(" ").to_lowercase();
    let known = KNOWN.iter().find(|(name, _)| *name == lower || lower.strip_suffix(" cli") == Some(name));
    let is_command = |word: &str| {
        word.starts_with(|c: char| c.is_ascii_lowercase())
            && word.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-')
    };
    match (known, &words[..]) {
        (Some((_, commands)), _) => Some(commands.iter().map(|&command| command.into()).collect()),
        // A product's name has a capital, and may differ from its command's.
        (None, &[command, "CLI"]) if is_command(command) => Some(vec![command.into()]),
        _ => None,
    }
}
