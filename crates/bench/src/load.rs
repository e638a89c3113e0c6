//! Sends the three-stage pipeline's request over and over. It shares the machine with what it measures, so it
//! speaks HTTP as cheaply as it can.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use futures_util::future::try_join_all;
use serde::Deserialize;
use skillwire_testkit::{App, Home};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use crate::instant::{self, InstantModel};
use crate::measure::percentile;

const PIPELINE: &str = "stages:
  - { id: research, skill: researcher }
  - { id: plan, skill: planner, after: [research] }
  - { id: code, skill: coder, after: [plan] }
";
const BODY: &str = r#"{"message":"Add a search box","pipeline":"three","wait":true}"#;

/// A home with default settings and the pipeline.
pub fn home(binary: &Path, model: &InstantModel) -> Home {
    let home = Home::new(binary);
    home.configure(&model.base_url, "");
    home.write("pipelines/three.yaml", PIPELINE);
    home
}

/// Opens a socket that reads everything for as long as the server lives.
pub async fn watch(app: &App) {
    let mut socket = app.socket().await;
    tokio::spawn(async move { while socket.text().await.is_some() {} });
}

pub struct Load<'a> {
    pub url: &'a str,
    pub token: &'a str,
    pub model: &'a InstantModel,
    pub concurrency: usize,
}

#[derive(Clone, Copy)]
pub enum Until {
    Time(Duration),
    RunsEach(usize),
}

pub struct Figures {
    pub per_second: f64,
    pub median: Duration,
    pub longest: Duration,
}

#[derive(Deserialize)]
struct Answer {
    output: Option<String>,
}

impl Load<'_> {
    /// Checks every reply, and that each run called the model three times.
    pub async fn apply(&self, until: Until) -> Result<Figures> {
        let (began, before) = (Instant::now(), self.model.requests());
        let mut times =
            try_join_all((0..self.concurrency).map(|_| self.client(began, until))).await?.concat();
        let per_second = times.len() as f64 / began.elapsed().as_secs_f64();
        ensure!(
            self.model.requests() - before == 3 * times.len() as u64,
            "each run must call the model three times"
        );
        Ok(Figures { per_second, median: percentile(&mut times, 0.5), longest: percentile(&mut times, 1.0) })
    }

    async fn client(&self, began: Instant, until: Until) -> Result<Vec<Duration>> {
        let host = self.url.trim_start_matches("http://");
        let request = format!(
            "POST /api/runs HTTP/1.1\r\nhost: {host}\r\nauthorization: Bearer {}\r\n\
             content-type: application/json\r\ncontent-length: {}\r\n\r\n{BODY}",
            self.token,
            BODY.len()
        );
        let mut connection = TcpStream::connect(host).await?;
        connection.set_nodelay(true)?;
        let (expected, mut times, mut buffer) = (instant::reply(), Vec::new(), Vec::with_capacity(4096));
        while match until {
            Until::Time(length) => began.elapsed() < length,
            Until::RunsEach(runs) => times.len() < runs,
        } {
            let sent = Instant::now();
            connection.write_all(request.as_bytes()).await?;
            buffer.clear();
            let body = loop {
                ensure!(connection.read_buf(&mut buffer).await? > 0, "the server hung up");
                if let Some(body) = instant::first_body(&buffer)? {
                    break &buffer[body];
                }
            };
            times.push(sent.elapsed());
            let answer: Answer = serde_json::from_slice(body)?;
            ensure!(
                answer.output.as_ref() == Some(&expected),
                "a wrong reply: {}",
                String::from_utf8_lossy(body)
            );
        }
        Ok(times)
    }
}
