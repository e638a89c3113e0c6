//! Whatever a run does to files, it lists what it left, and undo gives back the tree exactly.

use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

use super::*;

const CASES: u64 = 24;
const NAMES: &[&str] = &["a", "b", "c", "a/a", "a/b", "b/a", "a/a/a", "c/x", "$'\\xff'", "'b/語 \"q\"'"];
const START: &str =
    "mkdir -p a/a c; echo 1 > a/b; echo 2 > a/a/a; echo 3 > b; chmod 750 b a/a; ln b c/x; ln -s a $'\\xff'";

/// It may fail, as most do in a tree that chance has made.
fn operation(random: &mut StdRng) -> String {
    let [one, other] = [(); 2].map(|()| NAMES.choose(random).unwrap());
    let number: u16 = random.random();
    match random.random_range(0..14) {
        0 | 1 => format!("echo {number} > {one}"),
        2 => format!("echo {number} >> {one}"),
        3 => format!("truncate -s 1 {one}"),
        4 => format!("rm -r {one}"),
        5 => format!("mkdir -p {one}"),
        6 | 7 => format!("mv -T {one} {other}"),
        8 => format!("ln -fT {one} {other}"),
        9 => format!("ln -sfT {one} {other}"),
        10 => format!("chmod {} {one}", ["700", "755", "711"].choose(random).unwrap()),
        11 => format!("cp -aT {one} {other}"),
        12 => format!("rm -rf $TMPDIR/t; mv {one} $TMPDIR/t && mv -T $TMPDIR/t {other}"),
        _ => format!("sed -i s/^/{number}/ {one}"),
    }
}

#[tokio::test]
async fn any_file_operations_are_listed_and_undone() {
    let (home, _model) = worker("").await;
    let app = home.start().await;
    let mut listed = 0;
    for seed in 0..CASES {
        let mut random = StdRng::seed_from_u64(seed);
        by_hand(&home, &format!("rm -rf ./*; {START}"));
        let before = workspace(&home);
        let mut calls = Vec::new();
        for _ in 0..3 {
            let operations: Vec<_> = (0..6).map(|_| operation(&mut random)).collect();
            calls.push(shell(&operations.join("; ")));
            let path = NAMES[..8].choose(&mut random).unwrap();
            calls.push(
                [write(path, "by a tool"), json!(["delete_file", { "path": path }])][seed as usize % 2]
                    .clone(),
            );
        }
        let run = app.run(request(&calls)).await;
        assert_eq!(run["status"], "done", "seed {seed}: {run:#}");

        let (after, all) = (workspace(&home), changes(&app, &run).await);
        let is_result =
            |(path, now): &(&PathBuf, &String)| now.contains(" file ") && before.get(*path) != Some(now);
        let files = run["files"].as_array().unwrap();
        assert_eq!(files.len(), after.iter().filter(is_result).count(), "seed {seed}: {calls:?} {files:#?}");
        for file in files.iter().filter(|file| !text(&file["path"]).contains('\u{fffd}')) {
            assert_eq!(download(&app, file).await, home.read(&format!("workspace/{}", text(&file["path"]))));
        }
        assert_eq!(all["lasting"], json!([]), "seed {seed}: {calls:?}");
        listed += summary(&all).len();

        undo(&app, &run).await;
        assert_eq!(workspace(&home), before, "seed {seed}: {calls:?}");
    }
    assert!(listed as u64 > 3 * CASES, "the operations did little: {listed}");
}
