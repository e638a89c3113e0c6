//! The directions in which the crates, and the modules of the engine, may depend on each other. docs/architecture.md says why.

use std::path::Path;

/// Each crate, and all the others that it may use.
const MAY_USE: &[(&str, &str)] = &[
    ("protocol", ""),
    ("common", ""),
    ("catalog", "protocol"),
    ("registry", "catalog common protocol"),
    ("inference", "common protocol"),
    ("models", "inference common protocol"),
    ("router", "catalog protocol"),
    ("documents", "catalog protocol"),
    ("gateway", "common"),
    ("sandbox", "common"),
    ("tools", "catalog common documents gateway protocol sandbox"),
    ("context", "catalog common protocol router tools"),
    ("store", "protocol"),
    ("files", "common protocol store"),
    ("checkpoints", "common documents files protocol sandbox store"),
    ("state", "catalog common context models protocol router store tools"),
    ("engine", "catalog checkpoints common context documents files models protocol router state store tools"),
    ("authoring", "catalog common protocol registry router state store tools"),
    ("conversations", "engine files protocol state store"),
    ("channels", "catalog common engine files protocol state store"),
    ("server", "authoring catalog channels common conversations documents engine files protocol state store"),
    (
        "app",
        "authoring catalog channels common engine files models protocol registry router state store tools",
    ),
    (
        "skillwire",
        "app authoring catalog common conversations documents engine files gateway models protocol registry router server state store tools",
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
    ("rustls", "common"),
    ("landlock", "sandbox"),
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
        let systems = manifest.get("target").and_then(|target| target.as_table()).into_iter().flatten();
        let lists =
            systems.filter_map(|(_, system)| system.get("dependencies")).chain([&manifest["dependencies"]]);
        for (dependency, _) in lists.flat_map(|list| list.as_table().unwrap()) {
            if let Some(own) = dependency.strip_prefix("skillwire-") {
                assert!(allowed.split(' ').any(|allowed| allowed == own), "{name} may not use {own}");
            }
            if let Some((_, keeper)) = KEPT_IN.iter().find(|(library, _)| *library == dependency) {
                assert!(name == *keeper || name == "testkit", "{name} may not use {dependency}");
            }
        }
    }
}

/// The engine's modules. Each may import only those before it.
const ENGINE_LAYERS: [&str; 14] = [
    "error",
    "tokens",
    "budget",
    "client_history",
    "record",
    "run",
    "transcript",
    "step",
    "pipeline",
    "plan",
    "lifecycle",
    "explain",
    "export",
    "answer",
];

#[test]
fn the_engines_modules_import_one_way() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("../engine/src");
    let layer = |name: &str| ENGINE_LAYERS.iter().position(|known| *known == name);
    let mut imports = 0;
    for file in walkdir::WalkDir::new(&source).into_iter().map(Result::unwrap) {
        let path = file.path().strip_prefix(&source).unwrap();
        if !file.file_type().is_file() || path == Path::new("lib.rs") {
            continue;
        }
        let module = Path::new(path.iter().next().unwrap()).file_stem().unwrap().to_str().unwrap();
        let own = layer(module).unwrap_or_else(|| panic!("{module} is not listed"));
        let text = std::fs::read_to_string(file.path()).unwrap();
        for rest in text.split("crate::").skip(1) {
            // The crate's root offers everything, so an import names its module.
            let names = match rest.strip_prefix('{') {
                Some(group) => group.split('}').next().unwrap(),
                None => rest.split([':', ';', ')']).next().unwrap(),
            };
            for name in names.split(',').map(str::trim) {
                assert!(layer(name).is_some_and(|used| used <= own), "{} may not use {name}", path.display());
                imports += 1;
            }
        }
    }
    assert!(imports > 0);
}
