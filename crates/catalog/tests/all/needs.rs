//! What skills say that they need.

use std::collections::BTreeMap;

use proptest::prelude::*;
use proptest::sample::select;
use skillwire_catalog::{Machine, Requirements, requirements};

use crate::support::*;

const LINUX: Machine = Machine { os: "linux", python: Some("3.11") };

fn read(keys: &str, body: &str, files: &[(&str, &[u8])]) -> Requirements {
    let skill = value(parse(MARKDOWN, &format!("---\ndescription: Works\n{keys}\n---\n{body}\nDo it.\n")));
    requirements(&skill, &files.iter().copied().collect::<BTreeMap<_, _>>(), LINUX)
}

/// Each need as what would be installed for it, or else as its names.
fn listed(found: &Requirements) -> Vec<String> {
    found
        .all
        .iter()
        .map(|it| it.package.as_ref().map_or_else(|| it.names.join("|"), |it| it.spec.clone()))
        .collect()
}

#[test]
fn a_requirements_file_gives_the_same_packages_however_it_was_saved() {
    let text = "# Café\nPillow >= 10.0, <12  # images\n\nmarkitdown[pptx, pdf]\npillow\nsix==1.16 \\\n  --hash=sha256:ab\n\
                pywin32; sys_platform == 'win32'\ntomli ; python_version < \"3.11\"\nrich; python_version >= '3.9'\n-r ../more.txt";
    let utf16: Vec<u8> = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let latin1: Vec<u8> = text.chars().map(|c| c as u8).collect();
    for bytes in [
        text.into(),
        format!("\u{feff}{}", text.replace('\n', "\r\n")).into(),
        text.replace('\n', "\r").into(),
        utf16,
        latin1,
    ] {
        let more = &b"numpy\n-r scripts/requirements.txt"[..];
        let found = read(
            "",
            "",
            &[
                ("scripts/requirements.txt", &bytes),
                ("more.txt", more),
                ("assets/requirements.txt", b"flask"),
            ],
        );
        assert_eq!(
            listed(&found),
            [
                "Pillow>=10.0,<12",
                "markitdown[pptx,pdf]",
                "six==1.16",
                "rich; python_version >= '3.9'",
                "numpy"
            ]
        );
        assert_eq!(
            found.notes,
            ["scripts/requirements.txt: Its hashes are not checked when the skill is set up."]
        );
    }
}

#[test]
fn options_paths_addresses_and_shell_syntax_are_reported_and_never_installed() {
    let lines = [
        "--index-url http://localhost/simple",
        "-e .",
        "./local",
        "wheel.whl",
        "a @ git+file:///a",
        "six; touch x",
        "$(touch x)",
        "six `id`",
        "six --user",
        "-r ../../outside.txt",
        "-r /absolute.txt",
    ];
    let manifest =
        br#"{"dependencies": {"--prefix": "1", "a": "file:..", "b": "user/repo", "c": "npm:d", "e": "x.tgz",
        "@scope/f": ">=1 <3", "g": ""}, "devDependencies": {"h": "1"}}"#;
    let found =
        read("", "", &[("requirements.txt", lines.join("\n").as_bytes()), ("package.json", manifest)]);
    assert_eq!(listed(&found), ["@scope/f@>=1 <3", "g"]);
    assert_eq!(found.notes.len(), lines.len() + 5, "{:#?}", found.notes);
    assert!(read("", "", &[("package.json", b"{,}")]).notes[0].contains("not valid JSON"));
}

#[test]
fn a_script_names_its_packages_in_a_closed_block() {
    let script = b"#!/usr/bin/env python\r\n# /// script\r\n# dependencies = [\r\n#   \"httpx<1\", # web\r\n#\r\n# ]\r\n# ///\r\n# Usage\r\n";
    let open = b"# /// script\n# dependencies = ['rich']\nimport rich\n";
    let found = read(
        "",
        "",
        &[("scripts/tools/a.py", script), ("b.py", open), ("c.py", b"# /// script\n# [\n# ///")],
    );
    assert_eq!((listed(&found), &*found.all[0].source), (vec!["httpx<1".into()], "scripts/tools/a.py"));
    assert_eq!(found.notes, ["c.py: Its `# /// script` block is not valid TOML."]);
}

#[test]
fn openclaws_block_is_read_under_each_of_its_names_and_spellings() {
    let block = r#"{"os": ["darwin"], "primaryEnv": "TIDE_KEY",
        "requires": {"bins": ["tide", "jq", "a;b"], "anyBins": ["curl", "wget"], "env": ["TIDE_KEY", "PORT_ID"]},
        "install": [{"kind": "node", "package": "@sea/tide-cli", "bins": ["tide"]}, {"kind": "brew", "formula": "jq"},
                    {"kind": "uv", "package": "charts"}, {"kind": "uv", "package": "objc", "os": ["darwin"]}]}"#
        .replace('\n', " ");
    for keys in [
        format!("metadata: {{\"openclaw\": {block}}}"),
        format!(
            "metadata:\n  {{\n    \"openclaw\":\n      {},\n  }}",
            block.replace("]}]}", "],\n    },\n    ],\n  }")
        ),
        format!("metadata:\n  clawdbot: {block}"),
        format!("metadata:\n  clawdis: '{block}'"),
    ] {
        let found = read(&keys, "", &[]);
        assert_eq!(
            listed(&found),
            ["@sea/tide-cli", "jq", "curl|wget", "charts", "TIDE_KEY", "PORT_ID"],
            "{keys}"
        );
        assert_eq!(found.all[1].advice.as_deref(), Some("brew install jq"));
        assert!(found.notes[0].contains("meant for darwin") && found.notes[1].contains("`a;b`"));
    }
}

#[test]
fn compatibility_gives_only_what_is_unambiguous_and_is_shown_whole() {
    for (text, expected) in [
        ("Requires git, Docker, jq, and a network", &["git", "docker", "jq"][..]),
        ("Any system. Needs Python 3.10 or newer and the tide CLI (v2). Optional: uv.", &["python3", "tide"]),
        ("Node.js 20+", &["node"]),
        ("Requires TIDE_API_KEY in the environment", &["TIDE_API_KEY"]),
        ("Requires docker or podman", &[]),
        ("Requires the Tide CLI. Works well with git", &[]),
    ] {
        let found = read(&format!("compatibility: \"{text}\""), "", &[]);
        assert_eq!(listed(&found), expected, "{text}");
        assert_eq!(found.notes, [format!("compatibility: {text}")]);
    }
}

#[test]
fn the_text_counts_where_it_states_prerequisites() {
    let body = "Start here. Install: `npm install -g slides`\n\
        ## Example\n```bash\npip install flask\n```\n\
        ## Dependencies\n- `pip install \"sheets[all]\" Pillow` - reading\n- LibreOffice (`soffice`) - converting\n\
        - Optional: `pip install fast`\n- `npm install react`\n\
        ```bash\npip install -U charts\n# For GPUs\npip install torch\n# Then\npip install -r requirements.txt\npip install your-package\n```\n";
    let found = read("", body, &[]);
    assert_eq!(listed(&found), ["soffice", "sheets[all]", "Pillow", "charts", "slides"]);
    assert_eq!(found.all[0].source, "the text of SKILL.md");
    assert_eq!(listed(&read("", body, &[("requirements.txt", b"six")])), ["soffice", "six", "slides"]);
}

#[rustfmt::skip]
const PIECES: &[&str] = &[
    "six", "a", "1.0", " ", " ", "\n", "\n", "\r", "-", "--", "-r ", "../", "/", "==", ">=", "@", "[", "]", "(", ")", ",", ";", "'", "\"",
    "`", "$", "#", " #", "\\\n", ":", ".whl", "é", "\u{a0}", "\0", "python_version", " or ", "pip install ", "npm i -g ",
    "Requires ", "```\n", "requirements.txt",
];

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn whatever_is_written_an_installer_gets_only_names_and_versions(pieces in prop::collection::vec(select(PIECES), 0..10)) {
        let noise = pieces.concat();
        let quoted = serde_json::Value::from(noise.replace('\0', ""));
        let keys = format!("compatibility: {quoted}\nmetadata: {{ openclaw: {{ requires: {{ bins: {quoted} }}, install: [{{ kind: uv, package: {quoted} }}] }} }}");
        let manifest = format!("{{\"dependencies\": {{{quoted}: \"1\", \"b\": {quoted}}}}}");
        let script = format!("# /// script\n# dependencies = [{quoted}]\n# ///\n{noise}");
        let files = [("requirements.txt", noise.as_bytes()), ("package.json", manifest.as_bytes()), ("a.py", script.as_bytes())];
        let body = format!("## Setup\n{}", noise.replace('\0', ""));
        for found in [read(&keys, "", &files), read("", &body, &[])] {
            for package in found.all.iter().filter_map(|it| it.package.as_ref()) {
                let spec = &package.spec;
                prop_assert!(spec.starts_with(&package.name) && spec.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '@'), "{spec}");
                prop_assert!(spec.is_ascii() && !spec.contains(['$', '`', '\\', '\n', '\0', ':']), "{spec}");
                prop_assert!(!spec.contains('/') || spec.starts_with('@'), "{spec}");
            }
        }
    }
}
