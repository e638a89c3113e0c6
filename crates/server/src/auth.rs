//! The token, one-time login codes, and the cookie that a code is traded for.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use cookie::{Cookie, SameSite};
use hmac::{Hmac, KeyInit, Mac};
use parking_lot::Mutex;
use sha2::{Digest, Sha256};
use skillwire_common::keys::random_secret;
use subtle::ConstantTimeEq;

const CODE_LIFETIME: Duration = Duration::from_secs(24 * 3600);
const MOST_CODES: usize = 32;
const COOKIE_DAYS: u64 = 30;
const FAILED_LOGINS: usize = 20;
const LOGIN_WINDOW: Duration = Duration::from_secs(60);
/// Tells a named token from the home's own, for this server and for secret scanners.
pub(crate) const NAMED_PREFIX: &str = "skillwire_";

pub(crate) fn token_hash(token: &str) -> String {
    hex::encode(Sha256::digest(token))
}

pub struct Auth {
    /// The token's digest: comparing digests hides the token's length too.
    key: [u8; 32],
    /// Browsers share cookies between the ports of one host, so each token's cookie has a name of its own.
    cookie_name: String,
    codes: Mutex<VecDeque<(String, Instant)>>,
    /// The latest failed logins, newest first.
    failures: Mutex<VecDeque<Instant>>,
    /// Changes when a named token is revoked.
    pub(crate) revocations: tokio::sync::watch::Sender<()>,
}

impl Auth {
    pub fn new(token: &str) -> Self {
        let key = Sha256::digest(token).into();
        Self {
            cookie_name: format!("skillwire_{}", &sign(&key, "name")[..8]),
            key,
            codes: Mutex::default(),
            failures: Mutex::default(),
            revocations: Default::default(),
        }
    }

    pub(crate) fn accepts_token(&self, token: &str) -> bool {
        Sha256::digest(token).as_slice().ct_eq(&self.key).into()
    }

    pub(crate) fn new_code(&self) -> String {
        let code = random_secret();
        let mut codes = self.codes.lock();
        codes.truncate(MOST_CODES - 1);
        codes.push_front((code.clone(), Instant::now()));
        code
    }

    pub(crate) fn is_locked(&self) -> bool {
        self.failures.lock().get(FAILED_LOGINS - 1).is_some_and(|oldest| oldest.elapsed() < LOGIN_WINDOW)
    }

    /// Spends a code, and gives the `Set-Cookie` header for it.
    pub(crate) fn trade(&self, code: &str, secure: bool) -> Option<String> {
        let mut codes = self.codes.lock();
        let place = codes.iter().position(|(known, _)| known.as_bytes().ct_eq(code.as_bytes()).into());
        if place.and_then(|place| codes.remove(place)).is_none_or(|(_, made)| made.elapsed() > CODE_LIFETIME)
        {
            let mut failures = self.failures.lock();
            failures.push_front(Instant::now());
            failures.truncate(FAILED_LOGINS);
            return None;
        }
        // Signed, not stored: it outlives a restart, and changing the token ends it.
        let claim =
            format!("{}.{}", skillwire_store::now() + COOKIE_DAYS * 86_400_000, &random_secret()[..16]);
        let cookie =
            Cookie::build((self.cookie_name.as_str(), format!("{claim}.{}", sign(&self.key, &claim))))
                .path("/")
                .http_only(true)
                .same_site(SameSite::Strict)
                .secure(secure)
                .max_age(cookie::time::Duration::days(COOKIE_DAYS as i64));
        Some(cookie.to_string())
    }

    pub(crate) fn accepts_cookies(&self, header: &str) -> bool {
        let mut cookies = Cookie::split_parse(header).flatten();
        cookies.any(|cookie| {
            cookie.name() == self.cookie_name && self.is_current(cookie.value()).unwrap_or(false)
        })
    }

    fn is_current(&self, value: &str) -> Option<bool> {
        let (claim, signature) = value.rsplit_once('.')?;
        let expiry: u64 = claim.split_once('.')?.0.parse().ok()?;
        Some(
            bool::from(sign(&self.key, claim).as_bytes().ct_eq(signature.as_bytes()))
                && expiry > skillwire_store::now(),
        )
    }
}

fn sign(key: &[u8; 32], text: &str) -> String {
    let mac = Hmac::<Sha256>::new_from_slice(key).expect("HMAC takes a key of any length");
    hex::encode(mac.chain_update(text).finalize().into_bytes())
}
