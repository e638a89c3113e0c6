//! What a model is shown of files: a line with the path of each, and as much of its content as suits the model, its
//! tools and its context. Whatever it can reach in no way, both the model and the user are told of.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use serde_json::Value;
use skillwire_common::threads::blocking;
use skillwire_documents::{self as documents, Kind};
use skillwire_files::readable_size;
use skillwire_models::{ChatRequest, Model};
use skillwire_protocol::{ContentPart, FileInfo, InlineFile};
use skillwire_tools::{Grant, Scope};

use super::handler::CallSite;
use super::transcript::{self, BYTES_PER_TOKEN, MOST_FILE_BYTES, MOST_FILES, Transcript, estimate};
use super::{Step, stream};
use crate::run::Halt;

/// A model that has `read_file` is shown a text only if that is cheaper than the round in which it would ask for it.
const SHORT_TEXT_BYTES: u64 = 4 << 10;
/// The longest text that is kept for `read_result`.
const LONGEST_TEXT_BYTES: usize = 16 << 20;
/// Enough to tell a file's format by.
const START_BYTES: u64 = 8 << 10;
/// Of the files of earlier turns, so many are shown again. The others are only named.
const EARLIER_FILES_SHOWN: usize = 10;
/// About what the line for one file takes.
const LINE_TOKENS: usize = 60;

/// Whether the model sees images, and whether it takes PDFs.
pub fn abilities(model: &Model) -> (bool, bool) {
    (model.sees_images(), model.reads_pdfs())
}

/// Where files come from.
#[derive(Clone, Copy, PartialEq)]
pub enum Source {
    Input,
    /// The user was told of any trouble with them in their own turn.
    EarlierTurn,
    /// A tool's result.
    Result,
}

pub struct Viewer<'a> {
    site: CallSite<'a>,
    step: &'a Step<'a>,
    model: &'a Model,
    grant: &'a mut Grant,
    /// The tokens that files may still fill.
    pub room: usize,
    /// How many more files may have their content shown, and how many bytes of images and PDFs.
    contents_left: usize,
    media_left: (usize, usize),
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

impl<'a> Viewer<'a> {
    pub fn new<'s: 'a>(site: CallSite<'s>, grant: &'a mut Grant) -> Result<Self, Halt> {
        let (step, setup) = site.model_step()?;
        let request = ChatRequest { tools: grant.specs(), ..setup.request(step) };
        let room = stream::room(&setup.model, &request).saturating_sub(estimate(step.input));
        // The last third is for the rounds of tool calls that follow.
        let room = room * 2 / 3;
        let media_left = (MOST_FILES, MOST_FILE_BYTES);
        Ok(Self { site, step, model: &setup.model, grant, room, contents_left: usize::MAX, media_left })
    }

    /// Adds the step's own files to its input, and those of earlier turns to their messages.
    pub async fn attach(mut self, transcript: &mut Transcript) -> Result<(), Halt> {
        transcript.attach(0, self.show(self.step.files, Source::Input).await?);
        self.contents_left = EARLIER_FILES_SHOWN;
        for (turns_back, turn) in (1..).zip(transcript::answered(self.step.history).rev()) {
            transcript.attach(turns_back, self.show(&turn.attachments, Source::EarlierTurn).await?);
        }
        Ok(())
    }

    pub async fn show(&mut self, files: &[FileInfo], source: Source) -> Result<Vec<ContentPart>, Halt> {
        let (listed, unlisted) = files.split_at(files.len().min((self.room / LINE_TOKENS).max(1)));
        self.room = self.room.saturating_sub(listed.len() * LINE_TOKENS);
        // Smallest first, so that what a small file does not need goes to the large ones.
        let mut by_size: Vec<usize> = (0..listed.len()).collect();
        by_size.sort_by_key(|place| listed[*place].size);
        let mut parts = vec![Vec::new(); listed.len()];
        for (done, place) in by_size.into_iter().enumerate() {
            let share = self.room / (listed.len() - done);
            parts[place] = self.parts_of(&listed[place], share, source).await?;
        }
        if !unlisted.is_empty() {
            let text = format!(
                "{} of the {} files do not fit the model's context, and are left out.",
                unlisted.len(),
                files.len()
            );
            parts.push(vec![self.tell(text, source)]);
        }
        Ok(parts.concat())
    }

    async fn parts_of(
        &mut self,
        file: &FileInfo,
        share: usize,
        source: Source,
    ) -> Result<Vec<ContentPart>, Halt> {
        let name = Value::from(file.name.as_str());
        let path = Value::from(self.site.run.path_of(file).await?);
        let line = format!(
            "\n[File {name} ({}, {}), at the path {path}]",
            file.media_type,
            readable_size(file.size)
        );
        let content = match self.view(file, share, source).await? {
            View::PathOnly => None,
            View::Media(media) => Some(self.media(media, source)),
            View::Text(text) => Some(self.text(file, text, share, source)),
            View::Unseen(cause) => Some(self.tell(format!("{name} is not shown: {cause}"), source)),
            // The stage would answer about nothing, and later stages would build on that.
            View::Broken(cause) if self.is_blind_stage() && file.path.is_none() => {
                return Err(Halt::invalid_data(format!("{name} cannot be read: {cause}")));
            }
            View::Broken(cause) => Some(self.tell(format!("{name} cannot be read: {cause}"), source)),
        };
        Ok([ContentPart::Text(line)].into_iter().chain(content).collect())
    }

    fn is_blind_stage(&self) -> bool {
        matches!(self.step.scope, Scope::Stage { .. }) && self.grant.specs().is_empty()
    }

    async fn view(&mut self, file: &FileInfo, share: usize, source: Source) -> Result<View, Halt> {
        let Some(left) = self.contents_left.checked_sub(1) else { return Ok(View::PathOnly) };
        self.contents_left = left;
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
        Ok(blocking(move || {
            wants.view(&file, &stored).unwrap_or_else(|cause| View::Broken(cause.to_string()))
        })
        .await)
    }

    fn media(&mut self, media: InlineFile, source: Source) -> ContentPart {
        let (count, bytes) = self.media_left;
        match (
            self.room.checked_sub(media.tokens),
            count.checked_sub(1),
            bytes.checked_sub(media.bytes.len()),
        ) {
            (Some(room), Some(count), Some(bytes)) => {
                self.room = room;
                self.media_left = (count, bytes);
                ContentPart::File(media)
            }
            _ => {
                let name = Value::from(media.name);
                self.tell(
                    format!("{name} is not shown: there is no room for it in this request to the model."),
                    source,
                )
            }
        }
    }

    fn text(&mut self, file: &FileInfo, mut text: String, share: usize, source: Source) -> ContentPart {
        if estimate(&text) > share {
            let name = Value::from(file.name.as_str());
            let mut notice = format!("Only the start of {name} fits the model's context.");
            let bytes = share * BYTES_PER_TOKEN;
            if self.model.calls_tools() && text.len() <= LONGEST_TEXT_BYTES {
                text = self.site.ends_of(&file.id, text, bytes, 0);
                self.grant.offer_read_result();
                notice += " The model can ask for the rest.";
            } else {
                text = self.site.run.snapshot.redactor.text(text);
                text.truncate(text.floor_char_boundary(bytes));
                text += "\n[The rest does not fit, and is left out.]";
            }
            self.tell(notice, source);
        }
        self.room = self.room.saturating_sub(estimate(&text));
        ContentPart::Text(format!("{}\n[End of the file]", text.trim_end()))
    }

    /// The same words go to the user and to the model.
    fn tell(&self, text: String, source: Source) -> ContentPart {
        let part = ContentPart::Text(format!("[{text}]"));
        if source != Source::EarlierTurn {
            self.site.run.notice(self.site.path, text);
        }
        part
    }
}

impl Wants {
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
