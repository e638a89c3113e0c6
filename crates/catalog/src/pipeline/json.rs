//! JSON that keeps its original text. Parsed into numbers, `1.10` and a 21-digit id would come out changed.

use std::cell::OnceCell;
use std::collections::HashMap;

use serde_json::Value;
use serde_json::value::RawValue;

use super::ValueError;

const FENCE: &str = "```";
/// serde_json's own limit.
const MAX_DEPTH: usize = 128;

/// The text of one valid value. Its members are found when first asked for.
pub struct Json<'a> {
    text: &'a str,
    members: OnceCell<Members<'a>>,
}

enum Members<'a> {
    Items(Vec<Json<'a>>),
    Fields(HashMap<String, Json<'a>>),
    None,
}

impl<'a> Json<'a> {
    fn of(raw: &'a RawValue) -> Self {
        Self { text: raw.get(), members: OnceCell::new() }
    }

    /// The whole text, apart from space around it.
    pub fn parse(text: &'a str) -> Result<Self, ValueError> {
        // A file that a tool stage has read may begin with a byte order mark.
        serde_json::from_str(text.trim_start_matches('\u{feff}')).map(Self::of).map_err(not_json)
    }

    /// A model's JSON: the whole text, or else the one value that stands in a code fence.
    pub fn find(text: &'a str) -> Result<Self, ValueError> {
        let mut error = match Self::parse(text) {
            Ok(whole) => return Ok(whole),
            Err(error) => error,
        };
        let mut found: Option<Self> = None;
        let mut rest = text;
        while let Some((_, block)) = rest.split_once(FENCE) {
            let code = block.trim_start_matches(char::is_alphabetic);
            let is_marked = block[..block.len() - code.len()].eq_ignore_ascii_case("json");
            rest = match Self::up_to_fence(code) {
                Ok((value, _)) if found.as_ref().is_some_and(|first| first.compact() != value.compact()) => {
                    return Err(ValueError::SeveralValues);
                }
                Ok((value, after)) => {
                    found = Some(value);
                    after
                }
                // The other block could be a draft or an example, and this one the real value.
                Err(cause) if is_marked => return Err(cause),
                Err(cause) => {
                    error = cause;
                    code.split_once(FENCE).map_or("", |(_, after)| after)
                }
            };
        }
        found.ok_or(error)
    }

    /// The value ends where JSON says, since a string in it may hold backticks too.
    fn up_to_fence(code: &'a str) -> Result<(Self, &'a str), ValueError> {
        let mut values = serde_json::Deserializer::from_str(code).into_iter();
        let value = values.next().transpose().map_err(not_json)?;
        let after = code[values.byte_offset()..].trim_start().strip_prefix(FENCE);
        let unclosed = || ValueError::NotJson("a code fence holds more or less than one value".into());
        value.map(Self::of).zip(after).ok_or_else(unclosed)
    }

    fn members(&self) -> &Members<'a> {
        self.members.get_or_init(|| {
            if let Ok(items) = serde_json::from_str::<Vec<&RawValue>>(self.text) {
                Members::Items(items.into_iter().map(Self::of).collect())
            } else if let Ok(fields) = serde_json::from_str::<HashMap<String, &RawValue>>(self.text) {
                Members::Fields(fields.into_iter().map(|(key, raw)| (key, Self::of(raw))).collect())
            } else {
                Members::None
            }
        })
    }

    /// Follows a path such as `issues.0.title`.
    pub fn field(&self, path: &str) -> Option<&Self> {
        path.split('.').enumerate().try_fold(self, |value, (depth, step)| match value.members() {
            _ if depth >= MAX_DEPTH => None,
            Members::Items(items) => items.get(step.parse::<usize>().ok()?),
            Members::Fields(fields) => fields.get(step),
            Members::None => None,
        })
    }

    pub fn items(&self) -> Option<&[Self]> {
        if let Members::Items(items) = self.members() { Some(items) } else { None }
    }

    pub fn is_list_or_object(&self) -> bool {
        self.text.starts_with(['[', '{'])
    }

    /// A string without its quotes, and anything else as JSON.
    pub fn as_text(&self) -> String {
        serde_json::from_str(self.text).unwrap_or_else(|_| self.compact())
    }

    /// On one line, with every number as it was written.
    pub fn compact(&self) -> String {
        let mut compact = String::with_capacity(self.text.len());
        for token in self.tokens() {
            // Letters that were written as `\u00e9` are easier for a model to read as themselves.
            match token.contains("\\u").then(|| serde_json::from_str::<Value>(token)) {
                Some(Ok(string)) => compact.push_str(&string.to_string()),
                _ => compact.push_str(token),
            }
        }
        compact
    }

    /// For checking against a schema. Numbers may be rounded.
    pub fn rounded(&self) -> Result<Value, ValueError> {
        serde_json::from_str(self.text).map_err(not_json)
    }

    /// The first whole number that needs more than 64 bits, and so would be rounded on its way to a tool.
    pub fn overlong_integer(&self) -> Option<&'a str> {
        let is_integer =
            |token: &str| token.trim_start_matches('-').bytes().all(|byte| byte.is_ascii_digit());
        self.tokens()
            .find(|token| is_integer(token) && token.parse::<i64>().is_err() && token.parse::<u64>().is_err())
    }

    /// Its strings, numbers, words and marks, without the space between them.
    fn tokens(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let mut rest = self.text;
        std::iter::from_fn(move || {
            rest = rest.trim_start();
            let length = if rest.starts_with('"') {
                let mut strings = serde_json::Deserializer::from_str(rest).into_iter::<&RawValue>();
                strings.next()?.ok()?.get().len()
            } else {
                rest.find(|c: char| c.is_whitespace() || "[]{},:".contains(c)).unwrap_or(rest.len()).max(1)
            };
            let (token, after) = rest.split_at_checked(length)?;
            rest = after;
            Some(token)
        })
    }
}

fn not_json(error: serde_json::Error) -> ValueError {
    ValueError::NotJson(error.to_string())
}

/// A stage's output as a member of a JSON list or object: the list or object that it is, or else a string.
pub fn as_member(output: &str) -> String {
    match Json::parse(output) {
        Ok(json) if json.is_list_or_object() => json.compact(),
        _ => Value::from(output).to_string(),
    }
}
