use std::fs;
use std::sync::atomic::Ordering::SeqCst;

use skillwire_protocol::IndexState;
use skillwire_router::{Notice, Query};
use tempfile::TempDir;

use crate::support::*;

#[test]
fn the_encoder_sleeps_while_the_catalogue_fits_and_nobody_asks() {
    let mut rig = Rig::new(None, everyday());
    rig.save(skill("poet", "Writes poems"));
    assert!(rig.router.whole(&catalog(everyday()).skills, &|_| true).is_some());
    assert_eq!((rig.router.state(), rig.toy.loads.load(SeqCst)), (IndexState::Lexical, 0));

    assert_eq!(first(&rig.router, "poems"), "poet");
    assert_ne!(rig.router.state(), IndexState::Lexical);
    rig.notice(|notice| (notice == Notice::Index(IndexState::Ready)).then_some(()));
    assert_eq!(rig.toy.loads.load(SeqCst), 1);
}

#[test]
fn a_large_catalogue_is_indexed_unasked_with_progress() {
    let rig = Rig::new(None, fillers(70));
    assert_ne!(rig.router.state(), IndexState::Lexical);
    let progress =
        || rig.notice(|notice| if let Notice::Progress(progress) = notice { Some(progress) } else { None });
    let start = progress();
    let end = std::iter::repeat_with(progress).find(|progress| progress.finished).unwrap();
    assert_eq!([start.done, start.total, end.done], [0, 70, 70]);
}

#[test]
fn an_edit_is_found_by_its_words_at_once_and_is_all_that_is_read() {
    let mut rig = Rig::indexed(None, everyday().into_iter().chain(fillers(30)));
    rig.take_read();
    let toy = rig.toy.clone();
    let stall = toy.read.lock();
    rig.save(skill("chef", "Plans dinner parties"));
    assert_eq!(rig.router.state(), IndexState::Building);
    assert_eq!([first(&rig.router, "parties"), first(&rig.router, "umbrella")], ["chef", "sky"]);
    drop(stall);

    rig.router.wait_until_indexed();
    assert_eq!(rig.router.state(), IndexState::Ready);
    let read = rig.take_read();
    assert!(
        !read.is_empty() && read.iter().all(|text| text.contains("chef") || text.contains("dinner")),
        "{read:?}"
    );
}

#[test]
fn a_restart_reads_nothing_and_a_damaged_cache_costs_only_what_was_damaged() {
    let cache = TempDir::new().unwrap();
    let start = || {
        let rig = Rig::indexed(Some(cache.path()), everyday());
        (rig.take_read().len(), rig.router.rank(&Query::new("umbrella and bills"), 4))
    };
    let (texts, ranking) = start();
    assert_eq!(start(), (0, ranking.clone()));

    let file = fs::read_dir(cache.path()).unwrap().next().unwrap().unwrap().path();
    let whole = fs::read(&file).unwrap();
    let mut flipped = whole.clone();
    flipped[whole.len() - 20] ^= 0x40;
    for (damaged, lost) in
        [(&whole[..whole.len() - 9], 1), (&flipped[..], 1), (&whole[..2], texts), (&[0xff; 99][..], texts)]
    {
        fs::write(&file, damaged).unwrap();
        assert_eq!(start(), (lost, ranking.clone()));
        assert_eq!(start().0, 0);
    }
}

#[test]
fn routers_that_share_a_cache_keep_each_others_vectors() {
    let cache = TempDir::new().unwrap();
    let both =
        [Rig::new(Some(cache.path()), fillers(200)), Rig::new(Some(cache.path()), fillers(400).skip(150))];
    both.iter().for_each(|rig| rig.router.wait_until_indexed());
    assert_eq!(Rig::indexed(Some(cache.path()), fillers(400)).take_read(), [""; 0]);
}

#[test]
fn a_cache_that_cannot_be_written_is_done_without() {
    let file = tempfile::NamedTempFile::new().unwrap();
    assert_eq!(first(&Rig::indexed(Some(file.path()), everyday()).router, "umbrella"), "sky");
}

#[test]
fn words_serve_while_the_encoder_is_down_and_it_is_tried_again() {
    let rig = Rig::indexed(None, everyday());
    rig.toy.broken.store(true, SeqCst);
    assert_eq!(first(&rig.router, "recipes"), "chef");
    assert_eq!(
        (rig.router.state(), rig.router.outage()),
        (IndexState::Lexical, Some("the toy is broken".into()))
    );
    rig.toy.broken.store(false, SeqCst);
    while rig.router.state() != IndexState::Ready {
        rig.notice(Some);
    }
    assert_eq!(first(&rig.router, "umbrella"), "sky");
}
