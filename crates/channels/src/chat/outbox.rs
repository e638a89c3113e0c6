//! Sends what is in the outbox, split into as many parts as the service needs.

use std::sync::Arc;
use std::time::Duration;

use skillwire_engine::EngineError;
use skillwire_protocol::{ApprovalKind, FileInfo};
use skillwire_store::{Body, OutboxMessage, Sending, now};

use super::buttons::{self, Button};
use super::{Backoff, Bot, Fault, Outgoing, Service, Text, Upload, pause};

/// The most parts of one message, so that a runaway answer does not flood a chat.
const MOST_PARTS: usize = 20;
/// More than those can hold.
const MOST_BYTES: usize = 400 << 10;
const CUT_SHORT: &str = "The rest is too long for a chat. It is on the Skillwire page.";
const IN_DOUBT: &str = "Sending was cut off here. If a message is missing, it is on the Skillwire page.";

/// What one request sends.
enum Piece<'a, Part> {
    Text(&'a Part),
    File(Box<Upload>),
}

impl<S: Service> Bot<S> {
    pub(super) async fn send_outgoing(self: Arc<Self>, chat: String) -> Result<(), EngineError> {
        let mut backoff = Backoff::new();
        while let Some((message, at)) = self.store().next_outgoing(&self.post.name, &chat).await? {
            if self.stop.run_until_cancelled(self.http.turn()).await.is_none() {
                break;
            }
            let wait = self.send_next_part(&message, at, &mut backoff).await?;
            if !pause(&self.stop, wait).await {
                break;
            }
        }
        Ok(())
    }

    /// Gives the time to wait before the next attempt.
    async fn send_next_part(
        &self,
        message: &OutboxMessage,
        at: Sending,
        backoff: &mut Backoff,
    ) -> Result<Duration, EngineError> {
        let store = self.store();
        let (parts, buttons) = compose::<S>(&message.body);
        let file = if let Body::File(file) = &message.body { Some(file) } else { None };
        let (asks, answered) = match &message.body {
            Body::Approval(approval) => (true, store.approval(&approval.id).await?.is_none()),
            _ => (false, false),
        };
        // The part may have arrived already. An answer must not come twice, but asking twice does no harm.
        let forgotten = |since| Duration::from_millis(now().saturating_sub(since)) >= S::REMEMBERS_NONCES;
        let notice = (!asks && at.since.is_some_and(forgotten)).then(|| S::parts(Text::Plain(IN_DOUBT)));
        let part = parts.get(at.sent as usize).filter(|_| !answered);
        let piece = match (notice.as_ref().and_then(|notice| notice.first()).or(part), file) {
            (Some(part), _) => Piece::Text(part),
            (None, Some(file)) => match self.upload(file).await {
                Ok(upload) => Piece::File(Box::new(upload)),
                Err(EngineError::Invalid(cause)) => return self.explain_instead(message, file, &cause).await,
                Err(error) => return Err(error),
            },
            (None, None) => {
                store.remove_outgoing(&message.id).await?;
                return Ok(Duration::ZERO);
            }
        };
        let begun = Sending { since: at.since.or(Some(now())), ..at };
        if !store.advance_outgoing(&message.id, at, begun).await? {
            return Ok(Duration::ZERO);
        }
        let is_last = at.sent as usize + 1 >= parts.len();
        let chat = &message.chat;
        // The end of an id is its random part.
        let nonce = &format!("{}{:02}", &message.id[message.id.len().saturating_sub(22)..], at.sent);
        let result = match piece {
            Piece::Text(part) => {
                self.service
                    .send(Outgoing { chat, part, buttons: if is_last { &buttons } else { &[] }, nonce })
                    .await
            }
            Piece::File(upload) => self.service.send_file(chat, *upload, nonce).await,
        };
        if let (Err(Fault::Refused(cause)), Some(file)) = (&result, file) {
            return self.explain_instead(message, file, cause).await;
        }
        let after = match &result {
            Ok(_) => (!is_last).then_some(Sending { sent: at.sent + 1, since: None }),
            Err(Fault::Refused(_)) => None,
            Err(Fault::Unanswered(_)) => Some(begun),
            Err(_) => Some(at),
        };
        match after {
            Some(after) => drop(store.advance_outgoing(&message.id, begun, after).await?),
            None => store.remove_outgoing(&message.id).await?,
        }
        Ok(match result {
            Ok(wait) => {
                *backoff = Backoff::new();
                self.post.status.set_sending(None);
                wait
            }
            Err(Fault::Limited(wait)) => wait,
            Err(fault) => {
                let fate = if after.is_some() { "is waiting" } else { "was dropped" };
                self.post
                    .status
                    .set_sending(Some(format!("A message to chat {} {fate}: {fault}", message.chat)));
                backoff.after(&fault)
            }
        })
    }

    /// Puts a sentence in the place of a file that cannot be sent.
    async fn explain_instead(
        &self,
        message: &OutboxMessage,
        file: &FileInfo,
        cause: &str,
    ) -> Result<Duration, EngineError> {
        let sentence = format!("{:?} was not sent: {cause}. Look for it on the Skillwire page.", file.name);
        self.store().replace_outgoing(&message.id, &Body::Plain(sentence)).await?;
        Ok(Duration::ZERO)
    }
}

/// The parts of a message's text, and the buttons under the last.
fn compose<S: Service>(body: &Body) -> (Vec<S::Part>, Vec<Button>) {
    let whole = match body {
        Body::Markdown(text) | Body::Plain(text) => text,
        Body::Approval(approval) => &approval.preview.text,
        Body::File(_) => return (Vec::new(), Vec::new()),
    };
    let text = &whole[..whole.floor_char_boundary(MOST_BYTES)];
    let mut parts = S::parts(match body {
        Body::Markdown(_) => Text::Markdown(text),
        Body::Plain(_) | Body::File(_) => Text::Plain(text),
        Body::Approval(approval) if approval.kind == ApprovalKind::Question => Text::Markdown(text),
        Body::Approval(approval) => Text::Verbatim { title: &approval.preview.title, text },
    });
    if parts.len() > MOST_PARTS || text.len() < whole.len() {
        parts.truncate(MOST_PARTS - 1);
        parts.extend(S::parts(Text::Plain(CUT_SHORT)));
        // Nobody may approve what they have not been shown.
        return (parts, Vec::new());
    }
    (parts, if let Body::Approval(approval) = body { buttons::of(approval) } else { Vec::new() })
}
