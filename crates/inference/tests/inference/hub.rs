use std::{
    fs,
    sync::{Arc, atomic::Ordering},
    time::Duration,
};

use parking_lot::Mutex;
use skillwire_inference::hub::{Hub, HubError, ProgressSink};
use tempfile::TempDir;

use crate::mirror::Mirror;

const MODEL: &str = "owner/model";

pub fn silent() -> ProgressSink {
    Arc::new(|_| {})
}

async fn mirror() -> (TempDir, Mirror) {
    let folder = TempDir::new().unwrap();
    fs::create_dir(folder.path().join("sub")).unwrap();
    fs::write(folder.path().join("a.json"), "{}").unwrap();
    fs::write(folder.path().join("sub/b.bin"), vec![7; 100_000]).unwrap();
    let mirror = Mirror::start(folder.path()).await;
    (folder, mirror)
}

#[tokio::test]
async fn downloads_once_into_the_standard_layout_with_progress() {
    let (_folder, mirror) = mirror().await;
    let reports = Arc::new(Mutex::new(Vec::new()));
    let sink = reports.clone();
    let progress: ProgressSink = Arc::new(move |progress| sink.lock().push(progress));
    let fetch = || mirror.hub.fetch(MODEL, &["a.json", "sub/b.bin"], &["absent.json"], &progress);

    let folder = fetch().await.unwrap();
    assert!(folder.ends_with("models--owner--model/snapshots/c0ffee"));
    assert_eq!(fs::read(folder.join("sub/b.bin")).unwrap(), vec![7; 100_000]);
    let last = reports.lock().pop().unwrap();
    assert_eq!((last.done, last.total, last.finished), (100_002, 100_002, true));
    assert!(reports.lock().drain(..).all(|report| !report.finished && report.label == last.label));

    let requests = mirror.requests();
    assert_eq!(fetch().await.unwrap(), folder);
    assert_eq!((mirror.requests(), reports.lock().len()), (requests, 0));
}

#[tokio::test]
async fn offline_uses_folders_and_the_cache_and_never_the_network() {
    let (folder, mirror) = mirror().await;
    let offline = Hub { offline: true, ..mirror.hub.clone() };
    let fetch = async |hub: &Hub, model: &str| hub.fetch(model, &["a.json"], &[], &silent()).await;
    assert!(matches!(fetch(&offline, MODEL).await, Err(HubError::Offline(_))));
    assert_eq!(fetch(&offline, folder.path().to_str().unwrap()).await.unwrap(), folder.path());
    assert_eq!(mirror.requests(), 0);
    assert_eq!(fetch(&mirror.hub, MODEL).await.unwrap(), fetch(&offline, MODEL).await.unwrap());
}

async fn fetch_large(hub: &Hub) -> Result<Vec<u8>, String> {
    let folder = hub.fetch(MODEL, &["sub/b.bin"], &[], &silent()).await.map_err(|error| error.to_string())?;
    Ok(fs::read(folder.join("sub/b.bin")).unwrap())
}

#[tokio::test]
async fn a_stalled_download_times_out_and_is_resumed() {
    let (_folder, mirror) = mirror().await;
    mirror.state.stalls.store(true, Ordering::SeqCst);
    let impatient = Hub { stall: Duration::from_millis(300), ..mirror.hub.clone() };
    // On a busy machine the limit can pass before the first half has arrived.
    while mirror.state.resumed_at.load(Ordering::SeqCst) == 0 {
        let error = fetch_large(&impatient).await.unwrap_err();
        assert!(error.contains("nothing arrived for 300ms"), "{error}");
        assert!(mirror.requests() < 50, "no download was resumed");
    }
    mirror.state.stalls.store(false, Ordering::SeqCst);
    assert_eq!(fetch_large(&mirror.hub).await, Ok(vec![7; 100_000]));
}

#[tokio::test]
async fn a_damaged_file_is_not_kept() {
    let (_folder, mirror) = mirror().await;
    mirror.state.damages.store(true, Ordering::SeqCst);
    assert!(fetch_large(&mirror.hub).await.unwrap_err().contains("arrived damaged"));
    mirror.state.damages.store(false, Ordering::SeqCst);
    assert_eq!(fetch_large(&mirror.hub).await, Ok(vec![7; 100_000]));
}

#[tokio::test]
async fn downloads_at_the_same_time_share_the_cache() {
    let (_folder, mirror) = mirror().await;
    for fetched in futures_util::future::join_all([&mirror.hub; 4].map(fetch_large)).await {
        assert_eq!(fetched, Ok(vec![7; 100_000]));
    }
}

#[tokio::test]
async fn wrong_names_and_files_are_told_apart() {
    let (_folder, mirror) = mirror().await;
    for (model, file, phrase) in [
        ("./no/such/folder", "a.json", "neither a folder nor"),
        ("owner/../model", "a.json", "neither a folder nor"),
        (MODEL, "../a.json", "has no file"),
        (MODEL, "absent.json", "has no file absent.json"),
    ] {
        let error = mirror.hub.fetch(model, &[file], &[], &silent()).await.unwrap_err();
        assert!(error.to_string().contains(phrase), "{error}");
    }
    assert_eq!(mirror.requests(), 1);
}
