//! Several servers on one PostgreSQL database: who is alive, and telling each other what happens.
//!
//! A server is alive while it renews its lease, by the database's clock. Notes are only hints that make the
//! others quick: everything that must not be lost is in the tables.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use skillwire_protocol::StateEvent;
use sqlx::postgres::{PgListener, PgPool, PgPoolOptions};
use tokio::sync::mpsc;

use crate::StoreError;

const CHANNEL: &str = "skillwire";
const LEASE_MS: i64 = 6000;
const RENEW_EVERY: Duration = Duration::from_millis(1500);
/// PostgreSQL refuses a payload of 8,000 bytes.
const LARGEST_PAYLOAD: usize = 7800;
/// Escaping can make a text six times as long.
pub const LARGEST_NOTE_TEXT: usize = 1000;
const NOTES_QUEUED: usize = 16_384;

macro_rules! now_ms {
    () => {
        "(extract(epoch FROM clock_timestamp()) * 1000)::bigint"
    };
}

pub const LIVING_SERVERS: &str = concat!("SELECT id FROM servers WHERE alive_until > ", now_ms!());

#[derive(Debug, Serialize, Deserialize)]
pub enum Note {
    /// The run's event number `n` is stored.
    Stored {
        run: String,
        n: u32,
    },
    Token {
        run: String,
        n: u32,
        step: String,
        text: String,
    },
    Cancel {
        run: String,
    },
    /// One of the run's approvals has an answer.
    Answered {
        run: String,
    },
    State(Box<StateEvent>),
}

#[derive(Deserialize)]
struct Envelope {
    from: String,
    notes: Vec<Note>,
}

pub struct Cluster {
    id: String,
    pool: PgPool,
    outgoing: mpsc::Sender<Note>,
    renewing: tokio::task::AbortHandle,
    renewed: Arc<AtomicBool>,
}

impl Cluster {
    pub async fn join(url: &str, id: &str) -> Result<Self, StoreError> {
        let options = PgPoolOptions::new().max_connections(4).acquire_timeout(Duration::from_secs(5));
        let pool = options.connect(url).await.map_err(StoreError::Open)?;
        renew(&pool, id).await?;
        sqlx::query(concat!("DELETE FROM servers WHERE alive_until < ", now_ms!())).execute(&pool).await?;
        let (outgoing, queue) = mpsc::channel(NOTES_QUEUED);
        tokio::spawn(send(pool.clone(), id.to_owned(), queue));
        let own_pool = pool.clone();
        let own_id = id.to_owned();
        let renewed = Arc::new(AtomicBool::new(true));
        let outcome = Arc::clone(&renewed);
        let renewing = tokio::spawn(async move {
            loop {
                tokio::time::sleep(RENEW_EVERY).await;
                // The writer reports an outage. A lapsed lease only lets another server take over.
                outcome.store(renew(&own_pool, &own_id).await.is_ok(), Ordering::Relaxed);
            }
        });
        Ok(Self { id: id.to_owned(), pool, outgoing, renewing: renewing.abort_handle(), renewed })
    }

    /// Whether the latest attempt to renew the lease worked.
    pub fn is_renewing(&self) -> bool {
        self.renewed.load(Ordering::Relaxed)
    }

    /// Gives up the lease, so that the others need not wait for it to lapse.
    pub async fn leave(&self) {
        self.renewing.abort();
        let _ = sqlx::query("DELETE FROM servers WHERE id = $1").bind(&self.id).execute(&self.pool).await;
    }

    pub async fn is_alive(&self, server: &str) -> Result<bool, sqlx::Error> {
        let select =
            sqlx::query(concat!("SELECT 1 FROM servers WHERE id = $1 AND alive_until > ", now_ms!()));
        Ok(select.bind(server).fetch_optional(&self.pool).await?.is_some())
    }

    /// Servers that look at the same moment share the dead one's runs, and none waits for another.
    pub async fn adopt_from(&self, dead: &str) -> Result<Vec<String>, sqlx::Error> {
        let update = sqlx::query_scalar(
            "UPDATE runs SET owner = $1 WHERE id IN \
             (SELECT id FROM runs WHERE status = 'running' AND owner = $2 FOR UPDATE SKIP LOCKED) RETURNING id",
        );
        update.bind(&self.id).bind(dead).fetch_all(&self.pool).await
    }

    pub fn tell(&self, note: Note) {
        let _dropped_in_an_outage = self.outgoing.try_send(note);
    }

    pub async fn listen(&self) -> Result<Peers, StoreError> {
        let mut listener = PgListener::connect_with(&self.pool).await?;
        listener.listen(CHANNEL).await?;
        Ok(Peers { listener, own_id: self.id.clone() })
    }
}

/// What the other servers say.
pub struct Peers {
    listener: PgListener,
    own_id: String,
}

impl Peers {
    /// The next notes, in the order in which their sender gave them. It connects again by itself.
    pub async fn next(&mut self) -> Vec<Note> {
        loop {
            match self.listener.recv().await.map(|heard| serde_json::from_str::<Envelope>(heard.payload())) {
                Ok(Ok(envelope)) if envelope.from != self.own_id => return envelope.notes,
                Ok(_) => {}
                Err(_) => tokio::time::sleep(RENEW_EVERY).await,
            }
        }
    }
}

async fn renew(pool: &PgPool, id: &str) -> Result<(), sqlx::Error> {
    let upsert = sqlx::query(concat!(
        "INSERT INTO servers (id, alive_until) VALUES ($1, ",
        now_ms!(),
        " + $2) ON CONFLICT (id) DO UPDATE SET alive_until = excluded.alive_until"
    ));
    upsert.bind(id).bind(LEASE_MS).execute(pool).await.map(drop)
}

async fn send(pool: PgPool, id: String, mut queue: mpsc::Receiver<Note>) {
    let mut notes = Vec::new();
    while queue.recv_many(&mut notes, NOTES_QUEUED).await > 0 {
        let mut lists: Vec<String> = Vec::new();
        for json in notes.drain(..).filter_map(|note| serde_json::to_string(&note).ok()) {
            match lists.last_mut() {
                _ if json.len() > LARGEST_PAYLOAD => {}
                Some(list) if list.len() + json.len() < LARGEST_PAYLOAD => list.extend([",", &json]),
                _ => lists.push(json),
            }
        }
        // Numbered, because PostgreSQL drops a payload that equals another in the same transaction.
        let envelope =
            |(part, list): (usize, &String)| format!(r#"{{"from":"{id}","part":{part},"notes":[{list}]}}"#);
        let payloads: Vec<String> = lists.iter().enumerate().map(envelope).collect();
        let notify = sqlx::query("SELECT pg_notify($1, payload) FROM unnest($2::text[]) AS payload");
        let _ = notify.bind(CHANNEL).bind(payloads).execute(&pool).await;
    }
}
