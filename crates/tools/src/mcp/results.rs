//! What an MCP tool gave, as text and files.

use base64::Engine;
use base64::engine::general_purpose::STANDARD_PAD_INDIFFERENT;
use rmcp::model::CallToolResult;
use serde_json::Value;
use skillwire_protocol::{Content, ContentPart, InlineFile};

use crate::call::ToolOutput;
use crate::content::name_in;
use crate::text::whole;

/// For a model. Anything but text has a short note in its place.
pub fn render(result: &CallToolResult) -> ToolOutput {
    let mut parts = Vec::new();
    for block in blocks(result) {
        parts.push(ContentPart::Text(text_of(&block)));
        parts.extend(file_of(&block).map(|file| file.map_or_else(ContentPart::Text, ContentPart::File)));
    }
    if parts.is_empty() {
        let structured = result.structured_content.as_ref();
        parts.push(ContentPart::Text(structured.map_or_else(|| "[No output]".into(), Value::to_string)));
    }
    if result.is_error == Some(true) {
        ToolOutput::failure(Content(parts))
    } else {
        ToolOutput::success(Content(parts))
    }
}

/// For a tool stage, which gets no notes. A link counts as its address.
pub fn data(result: &CallToolResult) -> Result<Content, String> {
    let lost = |cause: String| format!("The call was made, but a stage cannot pass on its result. {cause}");
    let (mut texts, mut files) = (Vec::new(), Vec::new());
    for block in blocks(result) {
        match (file_of(&block), inner(&block)["text"].as_str().or(block["uri"].as_str())) {
            (Some(file), _) => files.push(ContentPart::File(file.map_err(lost)?)),
            (None, Some(text)) => texts.push(text.to_owned()),
            (None, None) => return Err(lost(format!("{} is neither text nor a file.", text_of(&block)))),
        }
    }
    if texts.is_empty() {
        texts.extend(result.structured_content.as_ref().map(Value::to_string));
    }
    Ok(Content([ContentPart::Text(whole(texts.join("\n"))?)].into_iter().chain(files).collect()))
}

fn blocks(result: &CallToolResult) -> impl Iterator<Item = Value> {
    result.content.iter().filter_map(|block| serde_json::to_value(block).ok())
}

fn inner(block: &Value) -> &Value {
    block.get("resource").unwrap_or(block)
}

fn text_of(block: &Value) -> String {
    let inner = inner(block);
    inner["text"].as_str().map(str::to_owned).unwrap_or_else(|| {
        let facts = [&block["type"], &inner["mimeType"], &inner["uri"]];
        format!("[{}]", facts.iter().filter_map(|fact| fact.as_str()).collect::<Vec<_>>().join(" "))
    })
}

/// An image, a sound, or a resource's bytes.
fn file_of(block: &Value) -> Option<Result<InlineFile, String>> {
    let inner = inner(block);
    let encoded = inner["data"].as_str().or(inner["blob"].as_str())?;
    let media_type = inner["mimeType"].as_str().unwrap_or("application/octet-stream");
    let name = inner["uri"].as_str().and_then(name_in).unwrap_or_else(|| {
        let subtype = media_type.split(['/', '+', ';']).nth(1).unwrap_or_default().trim_start_matches("x-");
        let is_extension =
            (1..=4).contains(&subtype.len()) && subtype.bytes().all(|byte| byte.is_ascii_alphanumeric());
        let extension = if media_type == "audio/mpeg" {
            "mp3"
        } else if is_extension {
            subtype
        } else {
            "bin"
        };
        format!("{}.{extension}", block["type"].as_str().unwrap_or("file"))
    });
    // Some encoders break their lines.
    let bytes = STANDARD_PAD_INDIFFERENT.decode(encoded.replace(['\r', '\n'], ""));
    Some(match bytes {
        Ok(bytes) => {
            Ok(InlineFile { name, media_type: media_type.to_owned(), bytes: bytes.into(), tokens: 0 })
        }
        Err(_) => Err(format!("The server sent {name} with data that is not Base64.")),
    })
}
