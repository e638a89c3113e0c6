//! Fills placeholders in a tool stage's commands, code and URLs, so that the filled text cannot inject syntax.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;

use super::fill_args;
use super::shell::Shell;
use super::template::{Placeholder, TemplateError, fill_with, placeholders};

/// The prefix of the numbered environment variables that carry the placeholders' texts.
pub const TEXT_VARIABLE: &str = "SKILLWIRE_TEXT_";

const IN_QUERY: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
const IN_PATH: &AsciiSet = &IN_QUERY.remove(b'/');

/// Fills the `args` of a call. `tool` is the tool's own name, and no alias, and `schema` is for its arguments.
pub fn fill_call<'a>(
    tool: &str,
    schema: &Value,
    args: &Value,
    lookup: &dyn Fn(&str) -> Option<&'a str>,
) -> Result<Value, TemplateError> {
    let mut filled = fill_args(args, schema, lookup)?;
    if let Some(mut script) = Script::of(tool, args) {
        let mut variables = Vec::new();
        filled[script.key] = fill_with(script.text, lookup, &mut |placeholder, value| {
            let name = format!("{TEXT_VARIABLE}{}", variables.len() + 1);
            let reference = script.reference(placeholder, &name);
            variables.push((name, value.to_owned()));
            reference
        })?
        .into();
        for (name, value) in variables {
            // The tool refuses an `env` that is no map.
            if filled["env"].is_null() || filled["env"].is_object() {
                filled["env"][name] = value.into();
            }
        }
    } else if let Some(url) = args["url"].as_str().filter(|_| tool == "web_fetch") {
        filled["url"] = fill_url(url, lookup)?.into();
    }
    Ok(filled)
}

/// The first placeholder that `fill_call` would refuse, whatever its value.
pub(super) fn check_call(tool: &str, args: &Value) -> Result<(), TemplateError> {
    let Some(mut script) = Script::of(tool, args) else { return Ok(()) };
    let mut named = placeholders(script.text).filter(|placeholder| placeholder.parts().is_some());
    named.try_for_each(|placeholder| script.reference(&placeholder, "").map(drop))
}

/// The argument that holds the command or code which a tool executes.
struct Script<'a> {
    key: &'static str,
    text: &'a str,
    /// `None` for another language.
    shell: Option<Shell<'a>>,
}

impl<'a> Script<'a> {
    fn of(tool: &str, args: &'a Value) -> Option<Self> {
        let language = args["language"].as_str().unwrap_or_default().trim().to_ascii_lowercase();
        let (key, is_shell) = match tool {
            "run_command" => ("command", true),
            "execute_code" => ("code", matches!(&*language, "bash" | "sh" | "shell")),
            _ => return None,
        };
        let text = args[key].as_str()?;
        Some(Self { key, text, shell: is_shell.then(|| Shell::new(text)) })
    }

    fn reference(&mut self, placeholder: &Placeholder, variable: &str) -> Result<String, TemplateError> {
        let shell = self.shell.as_mut().ok_or("in a program");
        shell
            .and_then(|shell| shell.reference(placeholder.range.clone(), variable))
            .map_err(|place| TemplateError::InCode { placeholder: placeholder.written.to_owned(), place })
    }
}

/// Before the path, a placeholder is the address or a part of it, and stays as it is.
fn fill_url<'a>(url: &str, lookup: &dyn Fn(&str) -> Option<&'a str>) -> Result<String, TemplateError> {
    let host = url.find("://").map_or(0, |scheme| scheme + 3);
    let path = url[host..].find('/').map(|slash| host + slash);
    let query = url.find(['?', '#']);
    fill_with(url, lookup, &mut |placeholder, value| {
        let is_after = |start: Option<usize>| start.is_some_and(|start| start < placeholder.range.start);
        Ok(match (is_after(query), is_after(path)) {
            (true, _) => utf8_percent_encode(value, IN_QUERY).to_string(),
            (_, true) => utf8_percent_encode(value, IN_PATH).to_string(),
            _ => value.to_owned(),
        })
    })
}
