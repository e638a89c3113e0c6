//! GitHub's way to sign a body: `sha256=` and its HMAC under the secret.

use std::time::Duration;

use bytes::Bytes;
use futures_util::{StreamExt, TryStreamExt};
use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;
use skillwire_engine::EngineError;
use skillwire_files::{FileError, Files};
use tokio::sync::Semaphore;
use tokio_util::io::ReaderStream;

use super::body::Body;
use super::{WebhookError, invalid};

/// A long body waits on the disk until its end shows who sent it. Strangers must not fill the disk that way.
static UNCHECKED: Semaphore = Semaphore::const_new(8);
const PATIENCE: Duration = Duration::from_secs(600);
const READ_BYTES: usize = 256 << 10;

/// The same body, if the signature fits it. Nothing of it is parsed before.
pub async fn check(
    body: Body,
    signature: &str,
    secret: &str,
    files: &Files,
    most: u64,
) -> Result<Body, WebhookError> {
    let offered = signature.strip_prefix("sha256=").and_then(|digits| hex::decode(digits).ok());
    let mac = Hmac::<Sha256>::new_from_slice(secret.as_bytes()).ok();
    let (mut mac, offered) = mac.zip(offered).ok_or(WebhookError::BadSignature)?;
    let verify = |mac: Hmac<Sha256>| mac.verify_slice(&offered).map_err(|_| WebhookError::BadSignature);
    if body.rest.is_none() {
        return verify(mac.chain_update(&body.start)).map(|()| body);
    }
    let busy = |_| EngineError::Busy("too many long bodies are arriving at once. Try again".into());
    let _place = UNCHECKED.try_acquire().map_err(busy)?;
    let gathering = files.gather("body", most, body.pieces().inspect_ok(|piece| mac.update(piece)));
    let late = |_| invalid(format!("the body took more than {} seconds", PATIENCE.as_secs()));
    let draft = tokio::time::timeout(PATIENCE, gathering).await.map_err(late)??;
    verify(mac)?;
    let opened = tokio::fs::File::open(draft.path()).await.map_err(FileError::from)?;
    // The draft must last for as long as it is read.
    let rest = ReaderStream::with_capacity(opened, READ_BYTES).inspect(move |_| _ = draft.size());
    Ok(Body { start: Bytes::new(), rest: Some(rest.boxed()) })
}
