//! Writing other people's text to a terminal.

use std::borrow::Cow;
use std::io::Write;

use indicatif::{ProgressBar, ProgressStyle};
use skillwire_protocol::Progress;

fn is_harmful(c: char) -> bool {
    (c.is_control() && !matches!(c, '\n' | '\t'))
        || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// The text with its control characters spelt out, so that it cannot move the cursor or hide what follows.
pub fn harmless(text: &str) -> Cow<'_, str> {
    if !text.contains(is_harmful) {
        return text.into();
    }
    let mut safe = String::with_capacity(text.len());
    for c in text.replace("\r\n", "\n").chars() {
        if is_harmful(c) { safe.extend(c.escape_default()) } else { safe.push(c) }
    }
    safe.into()
}

/// Writes to standard output. A reader that has left, as `head` does, is no error.
pub fn print(text: &str) {
    let mut output = std::io::stdout().lock();
    let _ = output.write_all(harmless(text).as_bytes()).and_then(|()| output.flush());
}

/// JSON need only escape the first 32 characters, and a terminal obeys others too. The value is unchanged.
pub fn print_json(value: &impl serde::Serialize) -> serde_json::Result<()> {
    let mut json = String::new();
    for c in serde_json::to_string_pretty(value)?.chars() {
        if is_harmful(c) { json.push_str(&format!("\\u{:04x}", u32::from(c))) } else { json.push(c) }
    }
    print(&(json + "\n"));
    Ok(())
}

/// A bar on standard error for the download or indexing job of the moment.
#[derive(Default)]
pub struct ProgressDisplay {
    bar: Option<ProgressBar>,
}

impl ProgressDisplay {
    pub fn show(&mut self, progress: &Progress) {
        let label = harmless(&progress.label).into_owned();
        if progress.finished {
            self.bar.take_if(|bar| bar.message() == label).inspect(ProgressBar::finish_and_clear);
            return;
        }
        let bar = self.bar.get_or_insert_with(|| {
            let amount = if progress.bytes { "{bytes}/{total_bytes}" } else { "{pos}/{len}" };
            let style = ProgressStyle::with_template(&format!("{{msg}} {{wide_bar}} {amount}"));
            let bar =
                ProgressBar::no_length().with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
            if bar.is_hidden() {
                eprintln!("{label}");
            }
            bar.with_message(label.clone())
        });
        if bar.message() == label {
            bar.set_length(progress.total);
            bar.set_position(progress.done);
        }
    }
}
