//! Tokenises and stems text for searches. Scripts that are written without spaces give pairs of characters.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::LazyLock;

use rust_stemmers::{Algorithm, Stemmer};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// Equal for the forms of one word: `Invoices` and `invoice`, `café` and `cafe`. Valid in this process only.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Term(u64);

/// Longer runs are hashes or encoded data, which nobody searches for.
const MAX_WORD_BYTES: usize = 80;
const MAX_REMEMBERED_WORDS: usize = 50_000;
const STOP_WORDS: &str = "a about all also am an and any are as at be been but by can could d did do does for \
    from had has have he her him his how i if in into is it its just ll m me my no not of on or our please re s \
    she should so some t than that the their them then there these they this those to too us ve very was we \
    were what when where which who why will with would you your";

/// Calls `each` with every word as written and its term. Stop words, such as "the", are skipped.
pub fn for_each_word<'a>(text: &'a str, mut each: impl FnMut(&'a str, Term)) {
    let mut found = |word: &'a str| {
        if let Some(term) = term(word) {
            each(word, term);
        }
    };
    for mut rest in text.split(|letter| !in_word(letter)) {
        while let Some(first) = rest.chars().next() {
            let spaceless = is_spaceless(first);
            let end = rest.find(|letter| is_spaceless(letter) != spaceless).unwrap_or(rest.len());
            let (run, after) = rest.split_at(end);
            if spaceless {
                pairs(run, &mut found)
            } else {
                with_humps(run, &mut found)
            }
            rest = after;
        }
    }
}

/// The text's words in order, each term once.
pub fn distinct_words(text: &str) -> Vec<(&str, Term)> {
    let mut words = Vec::new();
    let mut seen = HashSet::new();
    for_each_word(text, |word, term| words.extend(seen.insert(term).then_some((word, term))));
    words
}

/// Calls `each` with every four letters in a row of every word. They find what stems miss: slips of the
/// keyboard, compounds, and the endings of other languages.
pub fn for_each_fragment(text: &str, mut each: impl FnMut(Term)) {
    let mut letters = Vec::new();
    for_each_word(text, |word, _| {
        if word.starts_with(is_spaceless) {
            return;
        }
        letters.clear();
        letters.extend([' '].into_iter().chain(word.chars().flat_map(char::to_lowercase)).chain([' ']));
        // A character takes 21 bits, so the product only blends the first with the last.
        let pack =
            |packed: u64, letter: &char| packed.wrapping_mul(0x20_0003).wrapping_add(u64::from(*letter));
        letters.windows(letters.len().min(4)).for_each(|four| each(Term(four.iter().fold(0, pack))));
    });
}

/// The phrases between punctuation and stop words: "hotel bookings", "travel plans".
pub fn phrases(text: &str) -> impl Iterator<Item = String> {
    const MOST_WORDS: usize = 8;
    let ends_phrase = |letter: char| !in_word(letter) && !matches!(letter, ' ' | '-' | '_' | '\'' | '’');
    text.split(ends_phrase).flat_map(|clause| {
        let words: Vec<&str> = clause.split(' ').filter(|word| !word.is_empty()).collect();
        let runs = words.split(|word| !word.contains(in_word) || is_stop_word(&word.to_lowercase()));
        runs.flat_map(|run| run.chunks(MOST_WORDS))
            .map(|run| run.join(" ").to_lowercase())
            .collect::<Vec<_>>()
    })
}

fn is_stop_word(lower_case: &str) -> bool {
    static SET: LazyLock<HashSet<&str>> = LazyLock::new(|| STOP_WORDS.split(' ').collect());
    SET.contains(lower_case)
}

fn in_word(letter: char) -> bool {
    letter.is_alphanumeric() || (!letter.is_ascii() && is_combining_mark(letter))
}

/// Korean has spaces, but joins particles to its words, so it is searched in the same way.
pub(crate) fn is_spaceless(letter: char) -> bool {
    let thai_lao_myanmar_khmer =
        matches!(letter, '\u{e00}'..='\u{eff}' | '\u{1000}'..='\u{109f}' | '\u{1780}'..='\u{17ff}');
    let kana_hangul =
        matches!(letter, '\u{3005}'..='\u{30ff}' | '\u{ff66}'..='\u{ff9f}' | '\u{ac00}'..='\u{d7af}');
    thai_lao_myanmar_khmer || kana_hangul || is_ideograph(letter)
}

fn is_ideograph(letter: char) -> bool {
    matches!(letter, '\u{3400}'..='\u{9fff}' | '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{323af}')
}

/// Each pair of neighbours, and each ideograph alone, since one can be a word.
fn pairs<'a>(run: &'a str, found: &mut impl FnMut(&'a str)) {
    let mut previous = None;
    for (start, letter) in run.char_indices() {
        let end = start + letter.len_utf8();
        if let Some(previous) = previous.replace(start) {
            found(&run[previous..end]);
        }
        if is_ideograph(letter) || letter.len_utf8() == run.len() {
            found(&run[start..end]);
        }
    }
}

/// The word, and the parts of one written in camelCase.
fn with_humps<'a>(word: &'a str, found: &mut impl FnMut(&'a str)) {
    found(word);
    let mut start = 0;
    for (at, pair) in word.as_bytes().windows(2).enumerate() {
        if pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase() {
            found(&word[start..=at]);
            start = at + 1;
        }
    }
    if start > 0 {
        found(&word[start..]);
    }
}

fn term(word: &str) -> Option<Term> {
    thread_local! {
        /// Caches stems, since stemming costs ten times as much as looking a word up.
        static KNOWN: RefCell<HashMap<Box<str>, Option<Term>>> = RefCell::default();
    }
    if word.len() > MAX_WORD_BYTES {
        return None;
    }
    KNOWN.with_borrow_mut(|known| {
        if let Some(term) = known.get(word) {
            return *term;
        }
        if known.len() >= MAX_REMEMBERED_WORDS {
            known.clear();
        }
        *known.entry(word.into()).or_insert_with(|| stem(word))
    })
}

fn stem(word: &str) -> Option<Term> {
    let is_accent = |letter: &char| matches!(letter, '\u{300}'..='\u{36f}');
    let plain: String =
        word.nfkd().flat_map(char::to_lowercase).filter(|letter| !is_accent(letter)).collect();
    if plain.is_empty() || is_stop_word(&plain) {
        return None;
    }
    let stem = Stemmer::create(Algorithm::English).stem(&plain);
    Some(Term(BuildHasherDefault::<DefaultHasher>::new().hash_one(stem)))
}
