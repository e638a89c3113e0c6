//! What a model is shown of files: a line with the path of each, and as much of its content as suits the model, its
//! tools and its context. Whatever it can reach in no way, both the model and the user are told of.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use serde_json::Value;
use skillwire_common::threads::blocking;
use skillwire_documents::{self as documents, Kind};
use skillwire_files::readable_size;
use skillwire_models::Model;
use skillwire_protocol::{FileInfo, InlineFile, RunEvent, to_json};
use skillwire_tools::{Grant, Scope};

use super::handler::CallSite;
use super::{Step, catch_up, stream};
use crate::run::Halt;
use crate::tokens::{BYTES_PER_TOKEN, estimate};
use crate::transcript::{self, Abilities, MOST_FILE_BYTES, MOST_FILES, Shown, ShownFile, Transcript};

/// A model that has `read_file` is shown a text only if that is cheaper than the round in which it would ask for it.
const SHORT_TEXT_BYTES: u64 = 4 << 10;
/// The longest text that is kept for `read_result`.
const LONGEST_TEXT_BYTES: usize = 16 << 20;
/// Enough to tell a file's format by.
const START_BYTES: u64 = 8 << 10;
/// Of the files of earlier turns that have to be shown anew, so many are. The others are only named.
const EARLIER_FILES_SHOWN: usize = 10;
/// About what the line for one file takes.
const LINE_TOKENS: usize = 60;

pub fn abilities(model: &Model, grant: &Grant) -> Abilities {
    Abilities { images: model.sees_images(), pdfs: model.reads_pdfs(), read_file: grant.has_read_file() }
}

/// Records a view of the files that have none, or one that was made for other abilities or before the home was moved or
/// restored. All others are shown as they were before.
pub async fn show_files(site: CallSite<'_>, grant: &Grant, transcript: &mut Transcript) -> Result<(), Halt> {
    let (run, (step, setup)) = (site.run, site.model_step()?);
    let made_for = abilities(&setup.model, grant);
    let mut unshown = transcript.files();
    let folder = run.resources.files.attachments_of(&run.info.conversation);
    let holds = |view: &transcript::View| {
        let mut paths = view.files.iter().flat_map(|file| &file.laid_out_at);
        view.made_for == made_for && paths.all(|path| path.starts_with(&folder) && path.exists())
    };
    unshown.retain(|(.., files)| !files.view.as_ref().is_some_and(|(view, _)| holds(view)));
    let mut viewer = Viewer {
        site,
        step,
        model: &setup.model,
        grant,
        // The last third is for the rounds of tool calls that follow.
        room: setup.room(step, grant) * 2 / 3,
        earlier_left: EARLIER_FILES_SHOWN,
        media_left: (MOST_FILES, MOST_FILE_BYTES),
        media: Vec::new(),
    };
    let mut own_left = unshown.iter().filter(|(_, _, is_own, _)| *is_own).count();
    let mut views = Vec::new();
    for (with, call, is_own, files) in unshown {
        let mut list = files.list.clone();
        for id in &files.ids {
            list.push(run.resources.files.get(id).await?.info);
        }
        let source = match (is_own, &call) {
            (false, _) => Source::EarlierTurn,
            (true, None) => Source::Input,
            (true, Some(_)) => Source::Result,
        };
        let for_others = viewer.room - viewer.room / own_left.max(1);
        own_left = own_left.saturating_sub(1);
        viewer.room -= for_others;
        let view = transcript::View { made_for, files: viewer.show(&list, source).await? };
        viewer.room += for_others;
        let json = run.snapshot.redactor.text(to_json(&view));
        let view = stream::keep_prompt(run, &json);
        run.log.record(RunEvent::FilesShown { step: site.path.clone(), with, call, view: view.clone() });
        views.push((view, json));
    }
    views.into_iter().for_each(|(hash, json)| transcript.know(hash, json.into()));
    transcript.media.extend(viewer.media);
    catch_up(run, site.path, transcript).await?;
    load_media(site, transcript).await
}

/// The images and PDFs of views that an earlier turn or process has made.
async fn load_media(site: CallSite<'_>, transcript: &mut Transcript) -> Result<(), Halt> {
    let contents =
        transcript.files().into_iter().flat_map(|(.., files)| files.shown()).flat_map(|file| &file.content);
    let ids =
        contents.filter_map(|content| if let Shown::Media { id, .. } = content { Some(id) } else { None });
    let missing: Vec<String> = ids.filter(|id| !transcript.media.contains_key(*id)).cloned().collect();
    let files = &site.run.resources.files;
    for id in missing {
        let row = files.get(&id).await?;
        let stored = files.path(&row).await?;
        let wants =
            Wants { images: true, pdf_tokens: Some(usize::MAX), text_bytes: Some(0), model: String::new() };
        let name = Value::from(row.info.name.as_str());
        let View::Media(media) = blocking(move || wants.view_or_cause(&row.info, &stored)).await else {
            return Err(Halt::unavailable(format!(
                "{name}, which the model was shown before, can no longer be read."
            )));
        };
        transcript.media.insert(id, media);
    }
    Ok(())
}

/// Where files come from.
#[derive(Clone, Copy, PartialEq)]
enum Source {
    Input,
    /// The user was told of any trouble with them in their own turn.
    EarlierTurn,
    /// A tool's result.
    Result,
}

struct Viewer<'a> {
    site: CallSite<'a>,
    step: &'a Step<'a>,
    model: &'a Model,
    grant: &'a Grant,
    /// The tokens that files may still fill.
    room: usize,
    /// How many more files of earlier turns may have their content shown.
    earlier_left: usize,
    /// How many more images and PDFs, and how many bytes of them.
    media_left: (usize, usize),
    /// Those that are shown, with their files' ids.
    media: Vec<(String, InlineFile)>,
}

/// What there is to show of one file.
enum View {
    Media(InlineFile),
    Text(String),
    /// The step's tools can read it.
    PathOnly,
    /// Why this model cannot be shown it.
    Unseen(String),
    /// Why nothing can read it.
    Broken(String),
}

/// What decides the view of a file.
struct Wants {
    images: bool,
    /// The most tokens of a PDF that is sent as it is, if the model takes any.
    pdf_tokens: Option<usize>,
    /// The size of the largest file whose text is shown, if the step can read others by itself.
    text_bytes: Option<u64>,
    model: String,
}

impl Viewer<'_> {
    async fn show(&mut self, files: &[FileInfo], source: Source) -> Result<Vec<ShownFile>, Halt> {
        let (listed, unlisted) = files.split_at(files.len().min((self.room / LINE_TOKENS).max(1)));
        self.room = self.room.saturating_sub(listed.len() * LINE_TOKENS);
        // Smallest first, so that what a small file does not need goes to the large ones.
        let mut by_size: Vec<usize> = (0..listed.len()).collect();
        by_size.sort_by_key(|place| listed[*place].size);
        let mut parts = vec![ShownFile::default(); listed.len()];
        for (done, place) in by_size.into_iter().enumerate() {
            let share = self.room / (listed.len() - done);
            parts[place] = self.one(&listed[place], share, source).await?;
        }
        if !unlisted.is_empty() {
            let text = format!(
                "{} of the {} files do not fit the model's context, and are left out.",
                unlisted.len(),
                files.len()
            );
            parts.push(ShownFile { line: self.tell(text, source), ..ShownFile::default() });
        }
        Ok(parts)
    }

    async fn one(&mut self, file: &FileInfo, share: usize, source: Source) -> Result<ShownFile, Halt> {
        let name = Value::from(file.name.as_str());
        let path = self.site.run.path_of(file).await?;
        let laid_out_at = file.path.is_none().then(|| path.as_str().into());
        let path = Value::from(path);
        let line = format!(
            "\n[File {name} ({}, {}), at the path {path}]",
            file.media_type,
            readable_size(file.size)
        );
        let content = match self.view(file, share, source).await? {
            View::PathOnly => None,
            View::Media(media) => Some(self.media(file, media, source)),
            View::Text(text) => Some(self.text(file, text, share, source)),
            View::Unseen(cause) => {
                Some(Shown::Text(self.tell(format!("{name} is not shown: {cause}"), source)))
            }
            // The stage would answer about nothing, and later stages would build on that.
            View::Broken(cause) if self.is_blind_stage() && file.path.is_none() => {
                return Err(Halt::invalid_data(format!("{name} cannot be read: {cause}")));
            }
            View::Broken(cause) => {
                Some(Shown::Text(self.tell(format!("{name} cannot be read: {cause}"), source)))
            }
        };
        Ok(ShownFile { line, laid_out_at, content })
    }

    fn is_blind_stage(&self) -> bool {
        matches!(self.step.scope, Scope::Stage { .. }) && self.grant.specs().is_empty()
    }

    async fn view(&mut self, file: &FileInfo, share: usize, source: Source) -> Result<View, Halt> {
        if source == Source::EarlierTurn {
            let Some(left) = self.earlier_left.checked_sub(1) else { return Ok(View::PathOnly) };
            self.earlier_left = left;
        }
        let run = self.site.run;
        run.exposure.read_local_files();
        let short =
            if source == Source::Result { 0 } else { SHORT_TEXT_BYTES.min((share * BYTES_PER_TOKEN) as u64) };
        let wants = Wants {
            images: self.model.sees_images(),
            pdf_tokens: self.model.reads_pdfs().then_some(share),
            text_bytes: self.grant.has_read_file().then_some(short),
            model: self.model.name().to_owned(),
        };
        let stored = run.resources.files.path(&run.resources.files.get(&file.id).await?).await?;
        let file = file.clone();
        Ok(blocking(move || wants.view_or_cause(&file, &stored)).await)
    }

    fn media(&mut self, file: &FileInfo, media: InlineFile, source: Source) -> Shown {
        let (count, bytes) = self.media_left;
        match (
            self.room.checked_sub(media.tokens),
            count.checked_sub(1),
            bytes.checked_sub(media.bytes.len()),
        ) {
            (Some(room), Some(count), Some(bytes)) => {
                self.room = room;
                self.media_left = (count, bytes);
                let (id, name) = (file.id.clone(), media.name.clone());
                let shown = Shown::Media { id, name, tokens: media.tokens, bytes: media.bytes.len() };
                self.media.push((file.id.clone(), media));
                shown
            }
            _ => {
                let name = Value::from(media.name);
                Shown::Text(self.tell(
                    format!("{name} is not shown: there is no room for it in this request to the model."),
                    source,
                ))
            }
        }
    }

    fn text(&mut self, file: &FileInfo, mut text: String, share: usize, source: Source) -> Shown {
        let mut shown: fn(String) -> Shown = Shown::Text;
        if estimate(&text) > share {
            let name = Value::from(file.name.as_str());
            let mut notice = format!("Only the start of {name} fits the model's context.");
            let bytes = share * BYTES_PER_TOKEN;
            if self.model.calls_tools() && text.len() <= LONGEST_TEXT_BYTES {
                text = self.site.ends_of(&file.id, text, bytes, 0);
                shown = Shown::Start;
                notice += " The model can ask for the rest.";
            } else {
                text = self.site.run.snapshot.redactor.text(text);
                text.truncate(text.floor_char_boundary(bytes));
                text += "\n[The rest does not fit, and is left out.]";
            }
            self.tell(notice, source);
        }
        self.room = self.room.saturating_sub(estimate(&text));
        shown(self.site.run.snapshot.redactor.text(format!("{}\n[End of the file]", text.trim_end())))
    }

    /// The same words go to the user and to the model.
    fn tell(&self, text: String, source: Source) -> String {
        let part = format!("[{text}]");
        if source != Source::EarlierTurn {
            self.site.run.notice(self.site.path, text);
        }
        part
    }
}

impl Wants {
    fn view_or_cause(&self, file: &FileInfo, stored: &Path) -> View {
        self.view(file, stored).unwrap_or_else(|cause| View::Broken(cause.to_string()))
    }

    /// It reads the whole file only if its content may be shown.
    fn view(&self, file: &FileInfo, stored: &Path) -> Result<View, Box<dyn std::error::Error>> {
        let mut bytes = Vec::new();
        let mut opened = File::open(stored)?;
        (&mut opened).take(START_BYTES).read_to_end(&mut bytes)?;
        let kind = documents::kind(&file.name, &bytes);
        let tools_will_do = self.text_bytes.is_some_and(|most| file.size > most || kind != Kind::Text);
        let as_pdf = self.pdf_tokens.filter(|_| kind == Kind::Pdf && file.size <= MOST_FILE_BYTES as u64);
        match kind {
            Kind::Image if !self.images => {
                return Ok(View::Unseen(format!("{} cannot see images.", self.model)));
            }
            Kind::Image => {}
            _ if tools_will_do && as_pdf.is_none() => return Ok(View::PathOnly),
            Kind::Other => return Ok(View::Unseen("it is no text, image or document.".into())),
            _ => {}
        }
        let most = if kind == Kind::Text { LONGEST_TEXT_BYTES as u64 } else { documents::MAX_BYTES };
        if file.size > most {
            return Ok(View::Unseen(format!("it is larger than {}. Code can read it.", readable_size(most))));
        }
        opened.read_to_end(&mut bytes)?;
        if kind == Kind::Image {
            return Ok(View::Media(documents::image_for_model(&file.name, &bytes)?));
        }
        if let Some(room) = as_pdf
            && let Some(pdf) = documents::pdf_for_model(&file.name, &bytes)?.filter(|pdf| pdf.tokens <= room)
        {
            return Ok(View::Media(pdf));
        }
        Ok(if tools_will_do { View::PathOnly } else { View::Text(documents::text(&file.name, &bytes)?) })
    }
}
