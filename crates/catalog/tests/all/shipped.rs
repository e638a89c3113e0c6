//! The schemas and the bundled files. `UPDATE=1 cargo test -p skillwire-catalog` rewrites the schemas.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use skillwire_catalog::*;

fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

#[test]
fn the_published_schemas_are_current() {
    for (name, schema) in [("skill", skill_schema()), ("pipeline", pipeline_schema())] {
        let path = in_repository(&format!("schemas/{name}.schema.json"));
        if std::env::var_os("UPDATE").is_some() {
            std::fs::write(&path, format!("{schema:#}\n")).unwrap();
        }
        let published: Value = serde_json::from_slice(&std::fs::read(&path).unwrap()).unwrap();
        assert!(published == schema, "run `UPDATE=1 cargo test -p skillwire-catalog`");
    }
}

fn check_bundled(folder: &str, schema: &Value, count: usize, is_clean: impl Fn(&Path, &[u8]) -> bool) {
    let schema = OutputSchema::compile(schema).unwrap();
    let files = std::fs::read_dir(in_repository("crates/registry/bundled").join(folder)).unwrap();
    let paths: Vec<PathBuf> = files.map(|file| file.unwrap().path()).collect();
    assert!(paths.len() >= count);
    for path in paths {
        let bytes = std::fs::read(&path).unwrap();
        assert!(is_clean(&path, &bytes), "{}", path.display());
        assert_eq!(schema.check(&serde_yaml::from_slice(&bytes).unwrap()), Ok(()), "{}", path.display());
    }
    assert!(schema.check(&json!({ "name": [] })).is_err());
}

#[test]
fn the_bundled_files_load_cleanly_and_fit_the_schemas() {
    check_bundled("skills", &skill_schema(), 10, |path, bytes| {
        parse_skill(path, bytes).diagnostics.is_empty()
    });
    check_bundled("pipelines", &pipeline_schema(), 3, |path, bytes| {
        parse_pipeline(path, bytes).diagnostics.is_empty()
    });
}
