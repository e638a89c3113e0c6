//! Trigger patterns: literal text with `*` and `{name}`, matched in one pass with no backtracking.

use std::ops::Range;

/// Text as triggers compare it: in lower case, with single spaces, and with `!name` and `/name@bot` as `/name`.
pub(super) struct Folded<'a> {
    original: &'a str,
    pub text: String,
    /// For each byte of `text`, and for its end, the place in the original.
    places: Vec<usize>,
}

impl<'a> Folded<'a> {
    pub fn new(message: &'a str) -> Self {
        let original = message.trim_start_matches('\u{feff}').trim();
        let bot = bot_suffix(original);
        let mut text = String::new();
        let mut places = Vec::new();
        for (place, letter) in original.char_indices().filter(|(place, _)| !bot.contains(place)) {
            match letter {
                '!' if place == 0 => text.push('/'),
                space if space.is_whitespace() => text.extend((!text.ends_with(' ')).then_some(' ')),
                _ => text.extend(letter.to_lowercase()),
            }
            places.resize(text.len(), place);
        }
        places.push(original.len());
        Self { original, text, places }
    }

    /// What the user typed for this part of `text`.
    pub fn typed(&self, range: Range<usize>) -> &'a str {
        self.original[self.places[range.start]..self.places[range.end]].trim()
    }

    pub fn typed_from(&self, start: usize) -> &'a str {
        self.typed(start..self.text.len())
    }

    /// The `name` of a leading `/name`, and what was typed after it.
    pub fn command(&self) -> Option<(&str, &'a str)> {
        let name = self.text.strip_prefix('/')?.split(' ').next()?;
        Some((name, self.typed_from(name.len() + 1)))
    }
}

/// Where the `@bot` is that chat apps add to a command in a group.
fn bot_suffix(message: &str) -> Range<usize> {
    let word = message.split(char::is_whitespace).next().filter(|word| word.starts_with(['/', '!']));
    match word.and_then(|word| word.split_once('@')) {
        Some((name, bot)) if bot.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_') => {
            name.len()..name.len() + 1 + bot.len()
        }
        _ => 0..0,
    }
}

#[derive(Debug)]
pub(super) struct Pattern {
    /// The literal text before the first gap.
    prefix: String,
    gaps: Vec<Gap>,
    /// Nothing may follow the pattern.
    exact: bool,
    has_wildcard: bool,
}

/// A wildcard and the literal text after it.
#[derive(Debug)]
struct Gap {
    /// A named gap needs some text; `*` can be empty.
    name: Option<String>,
    then: String,
}

pub(super) struct Match {
    /// All that follows the pattern's opening words.
    pub arguments: String,
    pub captures: Vec<(String, String)>,
}

impl Pattern {
    pub fn new(pattern: &str, exact: bool) -> Self {
        let folded = Folded::new(pattern);
        // A closing " *" only says that arguments may follow, so that `/plan *` also matches a bare `/plan`.
        let open = folded.text.strip_suffix(" *");
        let text = open.unwrap_or(&folded.text);
        let mut prefix = String::new();
        let mut gaps = Vec::<Gap>::new();
        let mut at = 0;
        while let Some(letter) = text[at..].chars().next() {
            let placeholder = placeholder_length(&text[at..]);
            if let Some(length) = placeholder {
                let name = folded.typed(at + 1..at + length - 1).to_owned();
                gaps.push(Gap { name: Some(name), then: String::new() });
            } else if letter == '*' {
                gaps.push(Gap { name: None, then: String::new() });
            } else {
                gaps.last_mut().map_or(&mut prefix, |gap| &mut gap.then).push(letter);
            }
            at += placeholder.unwrap_or(letter.len_utf8());
        }
        Self {
            prefix,
            exact: exact && open.is_none(),
            has_wildcard: open.is_some() || !gaps.is_empty(),
            gaps,
        }
    }

    pub fn prefix(&self) -> &str {
        &self.prefix
    }

    pub fn has_wildcard(&self) -> bool {
        self.has_wildcard
    }

    /// How many literal characters it has. The longer of two patterns is the more specific.
    pub fn literal_length(&self) -> usize {
        self.prefix.chars().count() + self.gaps.iter().map(|gap| gap.then.chars().count()).sum::<usize>()
    }

    /// Each gap takes as little as it can, which finds a match whenever there is one.
    pub fn matches(&self, message: &Folded) -> Option<Match> {
        let text = message.text.as_str();
        let rest = text.strip_prefix(&self.prefix)?;
        if self.gaps.is_empty() && !rest.is_empty() && (self.exact || !rest.starts_with(' ')) {
            return None;
        }
        let mut at = self.prefix.len();
        let mut captures = Vec::new();
        for (index, gap) in self.gaps.iter().enumerate() {
            let from = if gap.name.is_some() { at + text[at..].chars().next()?.len_utf8() } else { at };
            let last = index + 1 == self.gaps.len();
            let end = from
                + if last { self.closing(&text[from..], &gap.then) } else { text[from..].find(&gap.then) }?;
            captures.extend(gap.name.clone().map(|name| (name, message.typed(at..end).to_owned())));
            at = end + gap.then.len();
        }
        Some(Match { arguments: message.typed_from(self.prefix.len()).to_owned(), captures })
    }

    /// Where the last literal begins. It must end the message or, unless the pattern is exact, a word.
    fn closing(&self, text: &str, literal: &str) -> Option<usize> {
        let at_end = text.strip_suffix(literal).map(str::len);
        if self.exact { at_end } else { at_end.or_else(|| text.find(&format!("{literal} "))) }
    }
}

/// The length of the `{name}` that `text` starts with. Any other brace is literal.
fn placeholder_length(text: &str) -> Option<usize> {
    let inner = text.strip_prefix('{')?;
    let end = inner.find(|letter: char| !letter.is_alphanumeric() && !matches!(letter, '_' | '-'))?;
    (end > 0 && inner[end..].starts_with('}')).then_some(end + 2)
}
