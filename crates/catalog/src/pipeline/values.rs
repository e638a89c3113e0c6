//! Testing a stage's output against a condition.

use serde_json::Value;
use skillwire_protocol::Condition;

use super::{Json, MAX_ITEMS};

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum ValueError {
    #[error("the text is not JSON ({0}); give the stage that wrote it a `schema`")]
    NotJson(String),
    #[error(
        "the text holds different JSON values in several code fences, and it is not clear which is meant"
    )]
    SeveralValues,
    #[error("the JSON has no field `{0}`; give the stage that wrote it a `schema` that requires the field")]
    NoField(String),
    #[error("the JSON is not a list; set `for_each.field` to a field that holds one")]
    NotAList,
    #[error(
        "the text has both lines and a JSON list in a code fence, and it is not clear which are the items; \
         give the stage that wrote it a `schema`, or begin each item with `- `"
    )]
    LinesAndList,
    #[error("the list has {0} items, and a stage takes at most {MAX_ITEMS}; split it")]
    TooManyItems(usize),
    #[error("the schema cannot be used: {0}")]
    BadSchema(String),
    #[error("the output does not fit the schema: {0}")]
    Mismatch(String),
}

/// A condition on a field that is absent does not hold. One on text that is not JSON is an error.
pub fn holds(condition: &Condition, text: &str) -> Result<bool, ValueError> {
    let subject = match &condition.field {
        None => text.trim().to_lowercase(),
        Some(path) => match Json::find(text)?.field(path) {
            Some(value) => value.as_text().trim().to_lowercase(),
            None => return Ok(false),
        },
    };
    let equals = |expected: &Value| match expected {
        Value::String(expected) => subject == expected.trim().to_lowercase(),
        Value::Number(number) => Decimal::parse(&subject) == Decimal::parse(&number.to_string()),
        _ => {
            let value = |text: &str| Json::find(text).and_then(|json| json.rounded()).ok();
            value(&subject)
                .is_some_and(|subject| value(&expected.to_string().to_lowercase()) == Some(subject))
        }
    };
    let contains = |part: &String| subject.contains(&part.to_lowercase());
    Ok(condition.equals.as_ref().is_none_or(equals) && condition.contains.as_ref().is_none_or(contains))
}

/// A number of any length, in the one form that all its spellings share: `2.50` and `25e-1` are both 25 × 10⁻¹.
#[derive(Default, PartialEq)]
struct Decimal {
    negative: bool,
    digits: String,
    exponent: i64,
}

impl Decimal {
    fn parse(text: &str) -> Option<Self> {
        let (number, exponent) = text.split_once('e').unwrap_or((text, "0"));
        let unsigned = number.strip_prefix(['-', '+']).unwrap_or(number);
        let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
        let written = [whole, fraction].concat();
        if written.is_empty() || !written.bytes().all(|byte| byte.is_ascii_digit()) {
            return None;
        }
        let digits = written.trim_matches('0').to_owned();
        let zeros = written.len() - written.trim_end_matches('0').len();
        let exponent = i64::from(exponent.parse::<i32>().ok()?) + zeros as i64 - fraction.len() as i64;
        Some(if digits.is_empty() {
            Self::default()
        } else {
            Self { negative: number.starts_with('-'), digits, exponent }
        })
    }
}
