//! Tokens and secrets, from the configuration or the environment.

use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Secret(String);

impl std::fmt::Debug for Secret {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("[redacted]")
    }
}

/// A secret under the key `key`, or in the variable that `KEY_env` names.
pub struct Source<'a> {
    pub key: &'static str,
    pub written: Option<&'a Secret>,
    pub variable: Option<&'a str>,
}

impl Source<'_> {
    /// What is wrong with the keys themselves.
    pub fn check(&self) -> Result<(), String> {
        let key = self.key;
        let is_name = |c: char| c.is_ascii_alphanumeric() || c == '_';
        match (self.written, self.variable) {
            (Some(_), None) => Ok(()),
            (None, Some(name)) if name.chars().all(is_name) => Ok(()),
            (None, Some(_)) => {
                Err(format!("`{key}_env` is the name of a variable. The {key} itself goes in `{key}`"))
            }
            _ => Err(format!("give either `{key}` or `{key}_env`")),
        }
    }

    pub fn read(&self) -> Result<String, String> {
        let value = match self.variable {
            Some(name) => std::env::var(name).map_err(|_| format!("the variable {name} is not set"))?,
            None => self.written.map(|secret| secret.0.clone()).unwrap_or_default(),
        };
        Ok(value.trim().to_owned())
    }
}
