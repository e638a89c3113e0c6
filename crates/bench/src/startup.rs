//! Start to healthy, idle memory and a quick command, with the bundled skills.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use skillwire_testkit::Home;

use crate::measure::{memory, millis, percentile, report};

const ROUNDS: usize = 21;
/// Pages that are mapped from the binary and its libraries do not count, since the system can drop them.
const MOST_PRIVATE_MB: f64 = 10.0;

pub async fn run(binary: &Path) -> Result<()> {
    let home = Home::new(binary);
    let mut starts = Vec::new();
    for _ in 0..=ROUNDS {
        let began = Instant::now();
        let app = home.start().await;
        ensure!(app.get("/api/health").await["status"] == "ok");
        starts.push(began.elapsed());
        app.stop().await;
    }
    report("first start on a new home, to healthy", millis(starts.remove(0)));
    report("start to healthy, median", millis(percentile(&mut starts, 0.5)));

    let app = home.start().await;
    app.get("/api/skills").await;
    tokio::time::sleep(Duration::from_secs(1)).await;
    let private = memory(app.pid(), "RssAnon")?;
    report("private memory at idle", format!("{private:.1} MB"));

    let mut lists = Vec::new();
    for _ in 0..ROUNDS {
        let began = Instant::now();
        ensure!(home.cli(&["skills", "list"]).await.stdout.contains("planner"));
        lists.push(began.elapsed());
    }
    report("skillwire skills list, median", millis(percentile(&mut lists, 0.5)));
    ensure!(private < MOST_PRIVATE_MB, "an idle server holds {MOST_PRIVATE_MB} MB or more of private memory");
    Ok(())
}
