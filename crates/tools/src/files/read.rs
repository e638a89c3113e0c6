//! Reading files.

use std::io::{self, Read};
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;
use skillwire_catalog::DecodeError;
use skillwire_documents::{Kind, MAX_BYTES, Problem, START_BYTES};
use skillwire_protocol::Content;

use super::list::list;
use super::pages::{self, Part, Window};
use super::reading::Permit;
use super::target::Target;
use super::{GROUP, Jail, PathArguments, Reading, pdf};
use crate::call::{Outcome, ToolOutput};
use crate::content;
use crate::grant::Access;
use crate::names::READ_SKILL_FILE;
use crate::tool::Tool;

/// Each page of a text takes a pass through all of it, to count its lines.
const MAX_TEXT_FILE_BYTES: u64 = 1 << 30;
const PIECE_BYTES: u64 = 64 << 10;
/// A skill's author counts on a reference being read whole, so its pages are longer than others.
const SKILL_PAGE_BYTES: usize = 256 * 1024;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ReadArguments {
    path: String,
    /// First line to read, from 1.
    offset: Option<usize>,
    /// Most lines to read.
    limit: Option<usize>,
    /// First character to read in that line, from 1.
    column: Option<usize>,
    /// A PDF's pages, as in 2-5.
    #[schemars(with = "Option<String>")]
    pages: Option<Value>,
}

impl ReadArguments {
    fn read(&self, target: &Target, page: Option<usize>, permit: Permit) -> Result<Content, String> {
        let part = Part {
            line: self.offset.unwrap_or(1).max(1),
            column: self.column.unwrap_or(1).max(1),
            most_lines: self.limit.unwrap_or(usize::MAX).max(1),
        };
        let failed = target.failed("read");
        let (folder, _) = target.parent(false).map_err(&failed)?;
        let (mut file, metadata) = target.open_regular(&folder, MAX_TEXT_FILE_BYTES).map_err(&failed)?;
        let (mut bytes, size, shown) = (Vec::new(), metadata.len(), &target.shown);
        (&mut file).take(START_BYTES as u64).read_to_end(&mut bytes).map_err(&failed)?;
        let name = target.path.file_name().unwrap_or_default().to_string_lossy();
        let kind = skillwire_documents::kind(&name, &bytes);

        // Code cannot reach a file outside, so it comes with the result, and the engine keeps a copy.
        let is_first_page = (part.line, part.column) == (1, 1) && self.pages.is_none();
        let is_wanted = permit == Permit::Now || (permit == Permit::Earlier && is_first_page);
        let mut is_attached = is_wanted && size <= MAX_BYTES;
        if is_attached || !matches!(kind, Kind::Text | Kind::Other) {
            if size > MAX_BYTES {
                return Err(Problem::TooLarge.of(shown).to_string());
            }
            (&mut file).take(MAX_BYTES).read_to_end(&mut bytes).map_err(&failed)?;
        }
        let mut text = match kind {
            Kind::Image => return Ok(content::image(&name, bytes)),
            Kind::Text => stream(target, bytes.chain(file), Window::new(&part, page)).map_err(&failed)?,
            Kind::Office => skillwire_documents::text(shown, &bytes)
                .map_err(|error| error.to_string())
                .and_then(|text| pages::lines(&text, &part, page)),
            Kind::Pdf => {
                pdf::read(shown, &bytes, pdf::range(self.pages.as_ref())?, &part, page).map(|pages| {
                    is_attached |= pages.are_blank;
                    pages.text
                })
            }
            Kind::Other => Err(format!(
                "{shown} is binary data of {size} bytes, with no text to read. Code can process it."
            )),
        };
        if let (Ok(text), true) = (&mut text, is_wanted && !is_attached) {
            *text += &format!(
                "\n[It is larger than {} MiB, so there is no copy that code could use.]",
                MAX_BYTES >> 20
            );
        }
        match text {
            // Code may well read what this tool cannot.
            Ok(text) | Err(text) if is_attached => Ok(content::with_file(text, &name, bytes)),
            text => text.map(Into::into),
        }
    }
}

/// Decodes as [`decode`] does, a piece at a time.
fn stream(target: &Target, mut source: impl Read, mut window: Window) -> io::Result<Outcome> {
    let mut decoder = encoding_rs::UTF_8.new_decoder();
    let (mut piece, mut text, mut is_first) = (Vec::new(), String::new(), true);
    loop {
        piece.clear();
        text.clear();
        let is_last = (&mut source).take(PIECE_BYTES).read_to_end(&mut piece)? < PIECE_BYTES as usize;
        text.reserve(decoder.max_utf8_buffer_length_without_replacement(piece.len()).unwrap_or_default());
        let (result, _) = decoder.decode_to_string_without_replacement(&piece, &mut text, is_last);
        // The start tells UTF-16 that has no mark.
        if std::mem::take(&mut is_first)
            && let Err(cause) = decode(target, text.as_bytes())
        {
            return Ok(Err(cause));
        }
        window.push(&text);
        if result != encoding_rs::DecoderResult::InputEmpty {
            return Ok(Err(not_text(target, &DecodeError::NotUtf8 { line: window.line() as u32 })));
        }
        if is_last {
            return Ok(window.finish());
        }
    }
}

pub fn read_file(jail: Arc<Jail>) -> Tool {
    let description = "Read a text, PDF, Office or image file. Relative paths start at the workspace.";
    Tool::built_in(GROUP, "read_file", description, move |arguments: ReadArguments, bounds| {
        let page = bounds.page();
        Reading::of_one_file(&jail, bounds, &arguments.path.clone(), move |_, target, permit| {
            content::output(arguments.read(target, page, permit))
        })
    })
}

pub fn text_of(target: &Target, limit: u64) -> Outcome {
    decode(target, &target.read(limit).map_err(target.failed("read"))?)
}

pub fn decode(target: &Target, bytes: &[u8]) -> Outcome {
    skillwire_catalog::decode(bytes).map_err(|error| match skillwire_documents::kind("", bytes) {
        Kind::Text => not_text(target, &error),
        _ => format!("Cannot read {} as text: it is a binary file.", target.shown),
    })
}

fn not_text(target: &Target, error: &DecodeError) -> String {
    format!("Cannot read {} as text: {error}", target.shown)
}

pub fn file_info(jail: Arc<Jail>) -> Tool {
    let description = "Get the kind, size and time of last change of a file or folder.";
    Tool::built_in(GROUP, "file_info", description, move |arguments: PathArguments, bounds| {
        Reading::of_one_file(&jail, bounds, &arguments.path, |rules, target, _| -> Outcome {
            let metadata = target.metadata().map_err(target.failed("inspect"))?;
            let modified =
                metadata.modified().ok().and_then(|time| jiff::Timestamp::try_from(time.into_std()).ok());
            let info = serde_json::json!({
                "path": target.shown,
                "kind": if metadata.is_dir() { "folder" } else if metadata.is_file() { "file" } else { "other" },
                "bytes": metadata.len(),
                "modified": modified.map(|time| format!("{time:.0}")),
                "writable": !metadata.permissions().readonly() && rules.check(&target.path, Access::Write).is_ok(),
            });
            Ok(info.to_string())
        })
    })
}

pub fn read_skill_file(jail: Arc<Jail>) -> Tool {
    let description = "Read a file, or list a folder, that comes with the active skill. Paths start at the skill's directory.";
    Tool::built_in("agent", READ_SKILL_FILE, description, move |arguments: ReadArguments, bounds| {
        let (jail, bundles) = (Arc::clone(&jail), bounds.bundles.clone());
        let page = bounds.page_up_to(SKILL_PAGE_BYTES);
        Ok(Reading::new(move || {
            let rules = jail.rules_for_bundles(&bundles);
            let mut targets = bundles
                .iter()
                .map(|bundle| Target::followed(&rules, &bundle.join(&arguments.path), Access::Read));
            let first = targets.next().and_then(Result::ok);
            let existing =
                first.clone().into_iter().chain(targets.flatten()).find(|target| target.metadata().is_ok());
            let Some(mut target) = existing.or(first) else {
                return ToolOutput::failure(format!(
                    "{} is outside the skill's directory, or is denied.",
                    arguments.path
                ));
            };
            target.shown.clone_from(&arguments.path);
            match target.open_dir() {
                Ok(_) => list(&rules, &target, arguments.offset, page).into(),
                Err(_) => content::output(arguments.read(&target, page, Permit::Rules)),
            }
        }))
    })
}
