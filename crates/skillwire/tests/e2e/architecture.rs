//! The directions in which the crates may depend on each other. docs/architecture.md says why.

use std::path::Path;

/// Each crate, and all the others that it may use.
const MAY_USE: &[(&str, &str)] = &[
    ("protocol", ""),
    ("plumbing", ""),
    ("catalog", "protocol"),
    ("registry", "catalog plumbing protocol"),
    ("inference", "plumbing protocol"),
    ("models", "inference plumbing protocol"),
    ("router", "catalog protocol"),
    ("tools", "catalog plumbing protocol"),
    ("context", "catalog plumbing protocol router tools"),
    ("store", "protocol"),
    ("engine", "catalog context models plumbing protocol router store tools"),
    ("authoring", "catalog engine protocol registry router store tools"),
    ("channels", "catalog engine plumbing protocol store"),
    ("server", "authoring catalog channels engine protocol store"),
    (
        "skillwire",
        "authoring catalog channels context engine models plumbing protocol registry router server store tools",
    ),
    ("testkit", ""),
    ("bench", "testkit"),
];

/// Libraries that only one crate of the product may use.
const KEPT_IN: &[(&str, &str)] = &[
    ("axum", "server"),
    ("sqlx", "store"),
    ("notify", "registry"),
    ("async-openai", "models"),
    ("rustls", "plumbing"),
    ("candle-core", "inference"),
];

#[test]
fn dependencies_point_one_way() {
    for folder in Path::new(env!("CARGO_MANIFEST_DIR")).join("..").read_dir().unwrap().map(Result::unwrap) {
        let name = folder.file_name().into_string().unwrap();
        let (_, allowed) = MAY_USE
            .iter()
            .find(|(known, _)| *known == name)
            .unwrap_or_else(|| panic!("{name} is not listed"));
        let manifest: toml_edit::DocumentMut =
            std::fs::read_to_string(folder.path().join("Cargo.toml")).unwrap().parse().unwrap();
        for (dependency, _) in manifest["dependencies"].as_table().unwrap() {
            if let Some(own) = dependency.strip_prefix("skillwire-") {
                assert!(allowed.split(' ').any(|allowed| allowed == own), "{name} may not use {own}");
            }
            if let Some((_, keeper)) = KEPT_IN.iter().find(|(library, _)| *library == dependency) {
                assert!(name == *keeper || name == "testkit", "{name} may not use {dependency}");
            }
        }
    }
}
