//! Making a home from a backup. All that can fail is done on the side, before the home is touched.

use std::fs::{self, File};
use std::io::{self, BufReader};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::{Context as _, Result, anyhow, ensure};
use flate2::read::GzDecoder;
use serde_json::{Map, Value};
use skillwire_common::HomeLayout;
use skillwire_store::{Loading, Stopped, StoreError};

use super::{DATABASE, FILES, FORMAT, MANIFEST, Manifest};
use crate::terminal;
use skillwire_app::config::{self, Config};
use skillwire_app::environment::{self, Environment, Flags};
use skillwire_app::home::{self, Advert, STOP_PATIENCE};
use skillwire_app::home_swap::Restoring;
use skillwire_app::home_swap::stays;

#[derive(clap::Args)]
pub struct Args {
    /// A file that `skillwire backup` wrote
    file: PathBuf,
    /// Keep the history in this database [default: the one that the home uses now]
    #[arg(long, value_name = "URL")]
    database_url: Option<String>,
    /// Replace a home or a database that holds data. A server that runs on the home starts again
    #[arg(long)]
    force: bool,
}

pub async fn execute(flags: &Flags, args: Args) -> Result<ExitCode> {
    let backup = File::open(&args.file).with_context(|| format!("cannot read {}", args.file.display()))?;
    let home = Environment::locate_home(flags)?;
    home::create_folder(&home).with_context(|| format!("cannot create the home {}", home.display()))?;
    let home = home.canonicalize()?;
    let mut restoring = Restoring::begin(&home)?;
    check_replaceable(&home, args.force)?;

    // Never the backup's own database, which another home may still be using.
    let configured = match args.database_url {
        Some(ref url) => Some(url.clone()),
        None => {
            Config::load(&home.join(HomeLayout::CONFIG))
                .map_err(|problem| anyhow!("{}. Mend or delete the file first", config::sentence(&problem)))?
                .database_url
        }
    };
    let url = args.database_url.or_else(environment::database_variable).or(configured.clone());

    let unpacked = restoring.scratch()?;
    let manifest = unpack(backup, unpacked.path())
        .with_context(|| format!("cannot restore {}, and nothing was changed", args.file.display()))?;
    let files = unpacked.path().join(FILES);
    set_database_url(&files.join(HomeLayout::CONFIG), configured)?;

    if args.force {
        restoring.ask_servers_to_wait()?;
    }
    wait_until_unused(&home, url.as_deref(), if args.force { STOP_PATIENCE } else { Duration::ZERO }).await?;
    home::create_folder(&files.join(HomeLayout::DATABASE))?;
    let revocations = skillwire_store::revocations(&home.join(HomeLayout::DATABASE), url.as_deref()).await;
    let load = async |replace: bool| {
        let dump = BufReader::new(File::open(unpacked.path().join(DATABASE)).map_err(StoreError::Dump)?);
        let loading = Loading {
            replace,
            old_home: &manifest.home,
            new_home: &home.to_string_lossy(),
            revocations: &revocations,
        };
        skillwire_store::load(&files.join(HomeLayout::DATABASE), url.as_deref(), dump, &loading).await
    };
    let loaded = match load(false).await {
        Err(StoreError::HasData) if args.force => {
            keep_database(&home, url.as_deref()).await?;
            load(true).await
        }
        other => other,
    };
    let stopped = loaded.context("nothing was changed")?;

    let replaced = restoring.commit(&files).context("cannot move the restored files into place")?;
    terminal::print(&format!("Restored {} from {}\n", home.display(), args.file.display()));
    if let Some(folder) = replaced {
        terminal::print(&format!(
            "What it held before is in {}. Delete that when you are sure.\n",
            folder.display()
        ));
    }
    report(&stopped);
    Ok(ExitCode::SUCCESS)
}

/// The home's own database moves aside with its files. Any other is replaced where it is, so it is backed up first.
async fn keep_database(home: &Path, url: Option<&str>) -> Result<()> {
    let copy = home.join(format!("{}.tar.gz", skillwire_app::home_swap::name_for_replaced()));
    let written = super::create::write(home, url, &copy).await;
    written.context("cannot keep a copy of the database, and nothing was changed")?;
    #[cfg(unix)]
    File::open(home)?.sync_all()?;
    terminal::print(&format!(
        "The database's contents are kept in {}, a backup like any other.\n",
        copy.display()
    ));
    Ok(())
}

fn report(&Stopped { runs, approvals, chats }: &Stopped) {
    for (count, what) in [
        (runs as u64, "Runs that were in progress, and wait on the page to be resumed"),
        (approvals, "Answers that were not yet acted on, and are asked for again"),
        (chats as u64, "Chats that had messages queued, and get a notice in their place"),
    ] {
        if count > 0 {
            terminal::print(&format!("{what}: {count}\n"));
        }
    }
}

fn check_replaceable(home: &Path, force: bool) -> Result<()> {
    if skillwire_app::home_swap::contents(home)?.is_empty() {
        return Ok(());
    }
    ensure!(
        super::is_home(home),
        "{} holds other files and is not a Skillwire home. Name another with --home",
        home.display()
    );
    ensure!(
        force,
        "{} holds data. Name an empty folder with --home, or replace it with --force",
        home.display()
    );
    Ok(())
}

fn unpack(backup: File, folder: &Path) -> Result<Manifest> {
    let mut archive = tar::Archive::new(GzDecoder::new(backup));
    // The checksum is at the very end, past all that tar reads.
    let unpacked = archive.unpack(folder).and_then(|()| io::copy(&mut archive.into_inner(), &mut io::sink()));
    unpacked.context("it is damaged or no backup, or the disk is full")?;
    let manifest = fs::read(folder.join(MANIFEST)).ok().and_then(|json| serde_json::from_slice(&json).ok());
    let manifest: Manifest = manifest.context("it was not written by `skillwire backup`")?;
    ensure!(manifest.format <= FORMAT, "it was written by Skillwire {}. Upgrade first", manifest.version);
    let files = folder.join(FILES);
    ensure!(files.symlink_metadata().is_ok_and(|files| files.is_dir()), "it holds no home");
    for entry in fs::read_dir(files)? {
        let (name, is_link) = entry.map(|entry| (entry.file_name(), entry.path().is_symlink()))?;
        let is_foreign =
            stays(&name) || name == HomeLayout::DATABASE || (is_link && name == HomeLayout::CONFIG);
        ensure!(!is_foreign, "it holds a {name:?}, which no backup does");
    }
    Ok(manifest)
}

fn set_database_url(path: &Path, url: Option<String>) -> Result<()> {
    let invalid = |problem: Box<_>| anyhow!(config::sentence(&problem));
    let text = Config::read_text(path).map_err(invalid)?;
    let mut keys: Map<String, Value> = skillwire_catalog::from_yaml(path, &text).map_err(invalid)?;
    if keys.get("database_url").and_then(Value::as_str) == url.as_deref() {
        return Ok(());
    }
    match url {
        Some(url) => keys.insert("database_url".into(), url.into()),
        None => keys.shift_remove("database_url"),
    };
    let edited = skillwire_catalog::edit_yaml(&text, &keys.into())?;
    // Written anew, so that it is private: the URL may hold a password.
    let _may_be_missing = fs::remove_file(path);
    Ok(home::create_private(path, &edited)?)
}

async fn wait_until_unused(home: &Path, url: Option<&str>, patience: Duration) -> Result<()> {
    let began = Instant::now();
    while Advert::find(home).is_some()
        || skillwire_store::is_in_use(&home.join(HomeLayout::DATABASE), url).await?
    {
        ensure!(
            began.elapsed() < patience,
            "another Skillwire is using the home or the database, and nothing was changed. Stop it first"
        );
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
    Ok(())
}
