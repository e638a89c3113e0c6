//! Taking and printing figures.

use std::fmt::Display;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

pub fn report(what: &str, figure: impl Display) {
    println!("  {what:<64} {figure}");
}

pub fn millis(time: Duration) -> String {
    format!("{:.2} ms", time.as_secs_f64() * 1000.0)
}

/// The time that this share of the samples stay within.
pub fn percentile(samples: &mut [Duration], share: f64) -> Duration {
    samples.sort();
    let rank = (samples.len() as f64 * share).ceil() as usize;
    samples.get(rank.saturating_sub(1)).copied().unwrap_or_default()
}

pub async fn median_of(rounds: usize, mut action: impl AsyncFnMut()) -> Duration {
    let mut times = Vec::new();
    for _ in 0..rounds {
        let began = Instant::now();
        action().await;
        times.push(began.elapsed());
    }
    percentile(&mut times, 0.5)
}

/// A process's memory in MB: `VmRSS` is what it holds now, and `VmHWM` the most that it has held.
pub fn memory(pid: u32, field: &str) -> Result<f64> {
    let status = std::fs::read_to_string(format!("/proc/{pid}/status"))
        .context("memory is read from Linux's /proc")?;
    let line = status.lines().find(|line| line.starts_with(field)).context("no such field")?;
    Ok(line.split_whitespace().nth(1).context("no figure")?.parse::<f64>()? / 1024.0)
}

/// User and system time, which Linux counts in hundredths of a second.
pub fn cpu_time(pid: u32) -> Result<Duration> {
    let stat = std::fs::read_to_string(format!("/proc/{pid}/stat"))
        .context("CPU time is read from Linux's /proc")?;
    let fields = stat.rsplit(") ").next().unwrap_or_default().split(' ');
    let ticks = fields.skip(11).take(2).map(str::parse::<u64>).sum::<Result<u64, _>>()?;
    Ok(Duration::from_millis(ticks * 10))
}
