//! Files as people have them. Nothing is left out or changed without a word, and every cut has a way on.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};
use skillwire_tools::Grant;

use crate::support::*;

/// Follows the notes as a model would, and gives each page without its notes.
async fn pages(grant: &Grant, tool: &str, mut arguments: Value) -> Vec<String> {
    let mut pages = Vec::new();
    loop {
        let page = call(grant, tool, arguments.clone()).await.unwrap();
        pages.push(page.split("\n[").next().unwrap().to_owned());
        let Some((_, way_on)) = page.split_once("Continue with offset ") else { return pages };
        let mut numbers = way_on
            .trim_end_matches(".]")
            .split(" and column ")
            .map(|number| number.parse::<usize>().unwrap());
        arguments["offset"] = numbers.next().into();
        if tool.starts_with("read") {
            arguments["column"] = numbers.next().into();
        }
    }
}

async fn edited(
    fixture: &Fixture,
    before: &[u8],
    old: &str,
    new: &str,
    all: bool,
) -> Result<Vec<u8>, String> {
    let path = fixture.write("work/file", before);
    fixture
        .call("edit_file", json!({ "path": "file", "old_text": old, "new_text": new, "replace_all": all }))
        .await?;
    Ok(std::fs::read(path).unwrap())
}

fn utf16(text: &str) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
}

fn block_on<T>(work: impl Future<Output = T>) -> T {
    tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(work)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 96, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..Default::default() })]

    #[test]
    fn the_pages_of_any_text_add_up_to_it(text in "([aé語😀 \r]{0,30}(\n|\r\n)?){1,6}x?", bytes in 4..40usize) {
        prop_assume!(!text.is_empty());
        let fixture = Fixture::new();
        fixture.write("work/file", &text);
        let mut grant = fixture.grant_for(&fixture.bundling(&[("file", &text)]));
        grant.set_page_bytes(bytes);
        for tool in ["read_file", "read_skill_file"] {
            let pages = block_on(pages(&grant, tool, json!({ "path": "file" })));
            prop_assert!(pages.iter().all(|page| page.len() <= bytes));
            prop_assert_eq!(&pages.concat(), &text);
        }
    }

    #[test]
    fn an_edit_changes_its_words_and_no_line_end(
        ends in prop::collection::vec(prop::sample::select(&["\n", "\r\n"][..]), 2..8),
        picks in (any::<prop::sample::Index>(), any::<prop::sample::Index>()),
    ) {
        let before: String = ends.iter().enumerate().map(|(number, end)| format!("é{number}{end}")).collect();
        let (one, other) = (picks.0.index(ends.len()), picks.1.index(ends.len()));
        let old: String = (one.min(other)..=one.max(other)).map(|number| format!("é{number}\n")).collect();
        let change = |text: &str| text.replace(&format!("é{one}"), "ü");
        let after = block_on(edited(&Fixture::new(), before.as_bytes(), &old, &change(&old), false));
        prop_assert_eq!(String::from_utf8(after.unwrap()).unwrap(), change(&before));
    }
}

#[tokio::test]
async fn an_edit_touches_only_what_it_names() {
    let fixture = Fixture::new();
    let cases = [
        ("a\r\nb\nc\n", "b", "b\nnew", false, "a\r\nb\nnew\nc\n"),
        ("a\nb\r\nc", "c", "c\nd", false, "a\nb\r\nc\r\nd"),
        ("x\r\ny\r\nx\ny\n", "x\ny", "x\nz\ny", true, "x\r\nz\r\ny\r\nx\nz\ny\n"),
        ("a\r\nb\r\n", "a\r\nb", "a\nc\nb", false, "a\r\nc\r\nb\r\n"),
        ("a\nb\n", "a\r\nb", "c\r\nb", false, "c\nb\n"),
        ("a\r\nb\nc\r\n", "\r\n", "\n", true, "a\nb\nc\n"),
        ("a\r\nb\n", "\n", "\r\n", true, "a\r\nb\r\n"),
        ("a\rb\r", "a\rb", "c\rb", false, "c\rb\r"),
    ];
    for (before, old, new, all, after) in cases {
        let bytes = edited(&fixture, before.as_bytes(), old, new, all).await.unwrap();
        assert_eq!(String::from_utf8(bytes).unwrap(), after, "{before:?}");
    }
    assert_eq!(edited(&fixture, &utf16("é\r\nb"), "é\nb", "😀\nc", false).await.unwrap(), utf16("😀\r\nc"));
    for twice in ["x\r\nx\nx", "x\nx\nx"] {
        let result = edited(&fixture, twice.as_bytes(), "x\nx", "y", false).await;
        assert!(result.unwrap_err().contains("occurs 2 times"));
    }
}

#[tokio::test]
async fn a_rewritten_file_is_saved_as_it_was_and_the_result_says_so() {
    let fixture = Fixture::new();
    let cases: [(&[u8], &[u8], &str); 6] = [
        (b"old\n", b"a\nb\n", "(4 bytes)."),
        (b"old\r\n", b"a\r\nb\r\n", "keeps its CRLF"),
        (b"old\r\nold\n", b"a\nb\n", "were mixed"),
        (b"\xef\xbb\xbfold", b"\xef\xbb\xbfa\nb\n", "keeps its byte order mark"),
        (&utf16("old"), &utf16("a\nb\n"), "stays UTF-16"),
        (b"caf\xe9", b"a\nb\n", "was not UTF-8"),
    ];
    let arguments = json!({ "path": "file", "content": "a\nb\n" });
    for (before, after, note) in cases {
        let path = fixture.write("work/file", before);
        let result = fixture.call("write_file", arguments.clone()).await.unwrap();
        assert!(result.contains(note), "{result}");
        assert_eq!(std::fs::read(path).unwrap(), after, "{note}");
    }
    fixture.write("work/file", "old\r\n");
    call(&fixture.grant().verbatim(), "write_file", arguments).await.unwrap();
    assert_eq!(fixture.read("work/file"), "a\nb\n");
    assert_fails(
        fixture.call("write_file", json!({ "path": "folder/", "content": "" })).await,
        "names a folder",
    );
}

#[tokio::test]
async fn links_and_attributes_are_kept_or_spoken_of() {
    let fixture = Fixture::new();
    let path = fixture.write("work/file", "old");
    std::fs::hard_link(&path, fixture.root.join("outside/twin")).unwrap();
    rustix::fs::setxattr(&path, "user.tag", b"red", rustix::fs::XattrFlags::empty()).unwrap();
    fixture.link("work/link", "file");
    let result = fixture.call("write_file", json!({ "path": "link", "content": "new" })).await.unwrap();
    assert!(
        result.starts_with("Wrote file ") && result.contains("other names keep the old text"),
        "{result}"
    );
    assert_eq!([fixture.read("work/file"), fixture.read("outside/twin")], ["new", "old"]);
    let mut tag = [0u8; 3];
    rustix::fs::getxattr(&path, "user.tag", &mut tag[..]).unwrap();
    assert_eq!(&tag, b"red");
    let result = fixture.call("delete_file", json!({ "path": "link" })).await.unwrap();
    assert!(result.starts_with("Deleted the link") && fixture.has("work/file"));
}

#[tokio::test]
async fn every_entry_of_a_large_folder_and_every_match_can_be_reached() {
    let fixture = Fixture::new();
    let names: Vec<String> = (0..1100).map(|number| format!("{number:04}")).collect();
    names.iter().for_each(|name| drop(fixture.write(&format!("work/many/{name}"), "")));
    fixture.write("work/lines", names.join("\n"));
    let grant = fixture.grant();
    assert_eq!(pages(&grant, "list_directory", json!({ "path": "many" })).await.join("\n"), names.join("\n"));
    let found = pages(&grant, "search_files", json!({ "path": "many" })).await.join("\n");
    assert_eq!(found.replace("many/", ""), names.join("\n"));
    let found = pages(&grant, "search_files", json!({ "path": "lines", "pattern": "." })).await.join("\n");
    assert!(found.lines().eq(names.iter().zip(1..).map(|(name, line)| format!("lines:{line}: {name}"))));
    assert_fails(
        fixture.call("list_directory", json!({ "path": "many", "offset": 1101 })).await,
        "only 1100",
    );
}

#[tokio::test]
async fn a_search_shows_the_match_in_a_long_line_and_names_what_it_passed_over() {
    let fixture = Fixture::new();
    fixture.write("work/in/long.json", format!("{}needle{}", "é".repeat(50_000), "x".repeat(50_000)));
    fixture.write("work/in/.hidden", "\tneedle ");
    fixture.write("work/in/wide.txt", utf16("a\r\nneedle\r\n"));
    fixture.write("work/in/latin.csv", b"needle caf\xe9");
    fixture.write("work/in/image.png", b"\x89PNG\0needle");
    fixture.write("work/in/huge.log", "needle\n".repeat(2_400_000));
    fixture.write("work/other/linked.txt", "needle");
    fixture.link("work/in/file-link", "../other/linked.txt");
    fixture.link("work/in/folder-link", "../other");
    let found = fixture.call("search_files", json!({ "pattern": "needle", "path": "in" })).await.unwrap();
    for part in [
        "in/.hidden:1: \tneedle \n",
        "in/file-link:1: needle\n",
        "éneedlex",
        "read_file has it at offset 1, column 49951]",
        "in/wide.txt:2: needle\n",
        "not UTF-8: in/latin.csv.",
        "over 16 MiB: in/huge.log.",
        "(give one as `path`): in/folder-link.",
        "binary: in/image.png.",
    ] {
        assert!(found.contains(part), "{part:?} is not in {found}");
    }
    let stage = async |arguments| call(&fixture.grant().verbatim(), "search_files", arguments).await;
    assert_fails(stage(json!({ "pattern": "needle" })).await, "in/latin.csv");
    assert_eq!(
        stage(json!({ "pattern": "needle", "glob": "{.hidden,*.png}" })).await.unwrap(),
        "in/.hidden:1: \tneedle "
    );
    let absolute = format!("{}/work/**/WIDE.*", fixture.root.display());
    assert_eq!(stage(json!({ "glob": absolute, "ignore_case": true })).await.unwrap(), "in/wide.txt");
}

#[tokio::test]
async fn odd_names_and_links_are_listed_so_that_they_can_be_told_apart() {
    let fixture = Fixture::new();
    for name in ["two\nlines", "space ", "-rf [1]*.txt", "~$lock.txt"] {
        fixture.write(&format!("work/odd/{name}"), "text");
        assert_eq!(
            fixture.call("read_file", json!({ "path": format!("odd/{name}") })).await.unwrap(),
            "text"
        );
    }
    std::fs::write(fixture.root.join("work/odd").join(OsStr::from_bytes(b"caf\xe9")), "").unwrap();
    fixture.link("work/odd/door", "../../outside");
    fixture.link("work/odd/gone", "missing");
    let expected = [
        "-rf [1]*.txt",
        "caf\u{fffd} (its name is not UTF-8, so only a command can open it)",
        "door (a link that leads outside the allowed folders)",
        "gone (a link to nothing)",
        r#""space ""#,
        r#""two\nlines""#,
        "~$lock.txt",
    ];
    assert_eq!(fixture.call("list_directory", json!({ "path": "odd" })).await.unwrap(), expected.join("\n"));
    assert_fails(
        call(&fixture.grant().verbatim(), "list_directory", json!({ "path": "odd" })).await,
        "Rename the file",
    );
}

#[tokio::test]
async fn the_task_list_keeps_what_a_person_wrote_around_it() {
    let fixture = Fixture::new();
    let path = "work/.skillwire/tasks/todo.md";
    fixture.write(path, "# Launch\r\nAsk first.\r\n- [ ] old\r\n  * [x] older\r\n\r\nNotes stay.");
    fixture.call("todo", json!({ "items": [{ "text": "new" }] })).await.unwrap();
    assert_eq!(fixture.read(path), "# Launch\r\nAsk first.\r\n- [ ] new\r\n\r\nNotes stay.");
}

#[tokio::test]
async fn a_write_clears_away_the_draft_that_a_killed_one_left() {
    let fixture = Fixture::new();
    let draft =
        fixture.places.workspace.join(format!(".skillwire-{:.12}-0.tmp", skillwire_catalog::hash(b"report")));
    std::fs::write(&draft, "half").unwrap();
    fixture.call("write_file", json!({ "path": "report", "content": "whole" })).await.unwrap();
    assert!(!draft.exists());
}
