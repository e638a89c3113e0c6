//! What a message, a tool's result or a step's output consists of.

use std::borrow::Cow;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum ContentPart {
    Text(String),
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Content(pub Vec<ContentPart>);

impl Content {
    /// All the parts as one text, each beginning on a new line. Templates and stored events use this form.
    pub fn text(&self) -> Cow<'_, str> {
        match self.0.as_slice() {
            [ContentPart::Text(only)] => only.into(),
            parts => parts
                .iter()
                .map(|ContentPart::Text(text)| text.as_str())
                .collect::<Vec<_>>()
                .join("\n")
                .into(),
        }
    }

    pub fn into_text(mut self) -> String {
        match self.0.as_mut_slice() {
            [ContentPart::Text(only)] => std::mem::take(only),
            _ => self.text().into_owned(),
        }
    }

    pub fn texts_mut(&mut self) -> impl Iterator<Item = &mut String> {
        self.0.iter_mut().map(|ContentPart::Text(text)| text)
    }
}

impl From<String> for Content {
    fn from(text: String) -> Self {
        Self(vec![ContentPart::Text(text)])
    }
}

impl From<&str> for Content {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}
