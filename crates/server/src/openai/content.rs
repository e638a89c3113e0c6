//! The content of one message in a chat completion request: text, images and files.

use serde::Deserialize;
use skillwire_engine::EngineError;
use utoipa::ToSchema;

use crate::inline_files::{GivenFile, Name};

#[derive(Deserialize, ToSchema)]
#[serde(untagged, expecting = "a text, or a list of parts in OpenAI's format")]
pub enum Content {
    Text(String),
    Parts(Vec<ContentPart>),
}

#[derive(Deserialize, ToSchema)]
pub struct ContentPart {
    /// `text`, `refusal`, `image_url` or `file`.
    r#type: Option<String>,
    text: Option<String>,
    refusal: Option<String>,
    image_url: Option<ImageUrl>,
    file: Option<FilePart>,
}

#[derive(Deserialize, ToSchema)]
struct ImageUrl {
    /// A `data:` URL.
    url: String,
}

#[derive(Deserialize, ToSchema)]
struct FilePart {
    filename: Option<String>,
    /// A `data:` URL, or Base64.
    file_data: Option<String>,
    /// From `POST /api/files`.
    file_id: Option<String>,
}

#[derive(Default)]
pub struct Said {
    pub text: String,
    pub files: Vec<GivenFile>,
}

impl Content {
    pub fn read(self) -> Result<Said, EngineError> {
        let parts = match self {
            Self::Text(text) => return Ok(Said { text, files: Vec::new() }),
            Self::Parts(parts) => parts,
        };
        let (mut texts, mut files) = (Vec::new(), Vec::new());
        for mut part in parts {
            match part
                .text
                .take()
                .or(part.refusal.take())
                .filter(|_| part.image_url.is_none() && part.file.is_none())
            {
                Some(text) => texts.push(text),
                None => files.push(part.into_file(files.len() + 1).map_err(EngineError::Invalid)?),
            }
        }
        Ok(Said { text: texts.join("\n"), files })
    }
}

impl ContentPart {
    /// A file with no name is called by its number in the message, which is the same whenever that is sent again.
    fn into_file(self, number: usize) -> Result<GivenFile, String> {
        match (self.image_url, self.file) {
            (Some(ImageUrl { url }), _) if url.starts_with("data:") => {
                Ok(GivenFile::Encoded { name: Name::Stem(format!("image-{number}")), data: url })
            }
            (Some(_), _) => Err(
                "an `image_url` must be a `data:` URL, because Skillwire fetches no image from an address"
                    .into(),
            ),
            (_, Some(FilePart { filename, file_data: Some(data), file_id: None })) => {
                let name = filename.map_or_else(|| Name::Stem(format!("file-{number}")), Name::Given);
                Ok(GivenFile::Encoded { name, data })
            }
            (_, Some(FilePart { file_data: None, file_id: Some(id), .. })) => Ok(GivenFile::Stored(id)),
            (_, Some(_)) => Err("a `file` has either `file_data` or `file_id`".into()),
            (None, None) => Err(format!(
                "a part of the type {:?} cannot be read: it must have `text`, `image_url` or `file`",
                self.r#type.unwrap_or_default()
            )),
        }
    }
}
