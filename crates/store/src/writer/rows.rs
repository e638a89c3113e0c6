//! The statements that store what runs have written.

use std::collections::HashSet;

use skillwire_protocol::{RunStatus, to_nanos};

use super::RunWrite;
use crate::RunRow;
use crate::dialect::Batch;
use crate::sql::{integer, list, status_name, text};

/// Few enough that every size of statement stays in the connection's cache.
const ROWS_PER_STATEMENT: usize = 32;

/// Leaves out the texts whose hashes are `known`, and gives the hashes of the others.
pub fn add(
    batch: &mut Batch,
    writes: &[&RunWrite],
    owner: &str,
    known: &HashSet<String>,
) -> Result<HashSet<String>, sqlx::Error> {
    insert_events(batch, writes);
    upsert_runs(batch, writes, owner);
    crate::spending::add(batch, writes.iter().flat_map(|write| &write.spent));
    let mut new_texts = HashSet::new();
    for write in writes {
        for (hash, content) in &write.texts {
            if !known.contains(hash) && new_texts.insert(hash.clone()) {
                let insert = batch.add("INSERT INTO texts (hash, content) VALUES (");
                insert.bind(hash).and(&*text(content)).sql(") ON CONFLICT DO NOTHING");
            }
        }
        if let Some(conversation) = &write.conversation {
            crate::conversations::touch(batch.add(""), conversation);
        }
        if let Some(row) = &write.row {
            crate::memory::keep(batch, row, &write.keepsakes);
        }
        crate::approvals::apply(batch, &write.opened, &write.closed)?;
        for message in &write.outbox {
            crate::outbox::insert(batch.add(""), message)?;
        }
    }
    Ok(new_texts)
}

fn insert_events(batch: &mut Batch, writes: &[&RunWrite]) {
    for chunk in writes.chunks(ROWS_PER_STATEMENT) {
        let insert = batch.add("INSERT INTO run_events (run, first, version, events) VALUES ");
        for (index, write) in chunk.iter().enumerate() {
            insert.sql(if index == 0 { "(" } else { ",(" });
            insert
                .bind(&write.run)
                .and(i64::from(write.first))
                .and(crate::events::VERSION)
                .and(&write.events)
                .sql(")");
        }
    }
}

fn upsert_runs(batch: &mut Batch, writes: &[&RunWrite], owner: &str) {
    // One statement may touch a row only once, so only each run's last state is written.
    let mut seen = HashSet::new();
    let rows: Vec<&RunRow> = writes
        .iter()
        .rev()
        .filter_map(|write| write.row.as_ref())
        .filter(|row| seen.insert(&row.run.id))
        .collect();
    for chunk in rows.chunks(ROWS_PER_STATEMENT) {
        let upsert = batch.add(
            "INSERT INTO runs (id, status, owner, idempotency_key, conversation, agent, channel, pipeline, skills, builtin, message, \
             output, error, input_tokens, output_tokens, created_at, updated_at, remembered_in, remembered_for, \
             started_by, error_code, cached_input_tokens, cache_write_tokens, attachments, files, cost) VALUES ",
        );
        for (index, RunRow { run, key, skills, builtin, workspace, person }) in chunk.iter().enumerate() {
            upsert.sql(if index == 0 { "(" } else { ",(" });
            upsert
                .bind(&run.id)
                .and(status_name(run.status))
                .and(owner)
                .and(key.as_deref())
                .and(&run.conversation)
                .and(&run.agent);
            upsert
                .and(run.channel.as_str())
                .and(run.pipeline.as_deref())
                .and(format!(" {} ", skills.join(" ")));
            upsert.and(i64::from(*builtin)).and(&*text(&run.message));
            upsert
                .and(run.output.as_deref().map(text).as_deref())
                .and(run.error.as_deref().map(text).as_deref());
            upsert.and(integer(run.usage.input_tokens)).and(integer(run.usage.output_tokens));
            upsert.and(integer(run.created_at)).and(integer(run.updated_at));
            upsert.and(workspace).and(person).and(run.started_by.to_string());
            upsert.and(
                run.error_code.map(|code| serde_json::json!(code)).as_ref().and_then(|code| code.as_str()),
            );
            upsert
                .and(integer(run.usage.cached_input_tokens))
                .and(integer(run.usage.cache_write_tokens))
                .and(list(&run.attachments))
                .and(list(&run.files))
                .and(run.usage.cost_usd.map(|usd| integer(to_nanos(usd))))
                .sql(")");
        }
        upsert.sql(
            " ON CONFLICT (id) DO UPDATE SET status = excluded.status, pipeline = excluded.pipeline, \
             skills = excluded.skills, builtin = excluded.builtin, output = excluded.output, error = excluded.error, \
             input_tokens = excluded.input_tokens, output_tokens = excluded.output_tokens, \
             cached_input_tokens = excluded.cached_input_tokens, cache_write_tokens = excluded.cache_write_tokens, \
             error_code = excluded.error_code, files = excluded.files, cost = excluded.cost, updated_at = excluded.updated_at",
        );
    }
    upsert_skills(batch, &rows);
}

fn upsert_skills(batch: &mut Batch, rows: &[&RunRow]) {
    let uses: Vec<_> = rows.iter().flat_map(|row| row.skills.iter().map(|skill| (&row.run, skill))).collect();
    for chunk in uses.chunks(ROWS_PER_STATEMENT) {
        let upsert = batch.add("INSERT INTO run_skills (run, skill, failed, tokens) VALUES ");
        for (index, (run, skill)) in chunk.iter().enumerate() {
            upsert.sql(if index == 0 { "(" } else { ",(" });
            upsert.bind(&run.id).and(*skill).and(i64::from(run.status == RunStatus::Failed));
            upsert.and(integer(run.usage.total())).sql(")");
        }
        upsert.sql(
            " ON CONFLICT (run, skill) DO UPDATE SET failed = excluded.failed, tokens = excluded.tokens",
        );
    }
}
