//! What a Discord message holds and quotes, and downloading its files.

use reqwest::{Method, Response};
use serde::Deserialize;
use skillwire_store::{Quote, RemoteFile};
use url::Url;

use super::Api;
use crate::chat::Fault;

const FILE_HOSTS: [&str; 2] = ["cdn.discordapp.com", "media.discordapp.net"];
/// Without the Message Content intent, Discord blanks the messages on a server that do not mention the bot.
const UNREADABLE: &str = "(Discord shows the bot no text and no file of this message.)";

/// A part of Discord's message object.
#[derive(Deserialize)]
pub struct Contents {
    #[serde(default)]
    pub content: String,
    #[serde(default)]
    attachments: Vec<Attachment>,
    referenced_message: Option<Box<Referenced>>,
    /// The message that this one forwards.
    message_snapshots: Option<Vec<Snapshot>>,
}

#[derive(Deserialize)]
struct Referenced {
    author: Option<Author>,
    #[serde(flatten)]
    contents: Contents,
}

#[derive(Deserialize)]
struct Author {
    username: String,
}

#[derive(Deserialize)]
struct Snapshot {
    message: Contents,
}

#[derive(Deserialize)]
pub struct Attachment {
    filename: String,
    /// The name that the file had, without its extension, if Discord has taken letters out of `filename`.
    title: Option<String>,
    size: Option<u64>,
    url: String,
}

impl Attachment {
    pub fn file(&self) -> RemoteFile {
        let extension = self.filename.rfind('.').map_or("", |dot| &self.filename[dot..]);
        let titled =
            |title: &String| format!("{}{extension}", title.strip_suffix(extension).unwrap_or(title));
        let name = self.title.as_ref().map_or_else(|| self.filename.clone(), titled);
        RemoteFile { name, size: self.size, source: self.url.clone() }
    }
}

impl Contents {
    pub fn files(&self) -> Vec<RemoteFile> {
        self.attachments.iter().map(Attachment::file).collect()
    }

    fn forwarded(&self) -> Option<&Contents> {
        Some(&self.message_snapshots.as_ref()?.first()?.message)
    }

    pub fn quoted(&self) -> Option<Quote> {
        let earlier = self.referenced_message.as_deref();
        let (author, quoted) = match self.forwarded().or_else(|| earlier?.contents.forwarded()) {
            Some(forwarded) => (None, forwarded),
            None => (earlier?.author.as_ref(), &earlier?.contents),
        };
        let is_blank = quoted.content.is_empty() && quoted.attachments.is_empty();
        Some(Quote {
            author: author.map(|author| author.username.clone()),
            text: if is_blank { UNREADABLE.into() } else { quoted.content.clone() },
            files: quoted.files(),
        })
    }
}

/// An address is signed, and expires. If it is refused, the message is read again for a fresh one.
pub(super) async fn download(api: &Api, chat: &str, message: &str, url: &str) -> Result<Response, Fault> {
    let refusal = match api.http.download(own_address(api, url)?).await {
        Err(refusal @ Fault::Refused(_)) => refusal,
        other => return other,
    };
    let message = api.call(Method::GET, &format!("/channels/{chat}/messages/{message}"), None).await?.body;
    let Ok(contents) = Contents::deserialize(message) else { return Err(refusal) };
    let mut files =
        contents.files().into_iter().chain(contents.quoted().into_iter().flat_map(|quote| quote.files));
    let fresh = files.find(|file| file.source.split('?').next() == url.split('?').next()).ok_or(refusal)?;
    api.http.download(own_address(api, &fresh.source)?).await
}

/// The address, if it is Discord's or that of the configured API.
fn own_address<'a>(api: &Api, address: &'a str) -> Result<&'a str, Fault> {
    let is_own = Url::parse(address).is_ok_and(|url| {
        (url.scheme() == "https" && url.host_str().is_some_and(|host| FILE_HOSTS.contains(&host)))
            || Url::parse(&api.base).is_ok_and(|base| base.origin() == url.origin())
    });
    if is_own { Ok(address) } else { Err(Fault::Refused("its address is not Discord's".into())) }
}
