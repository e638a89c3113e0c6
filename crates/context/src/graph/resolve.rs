//! Resolves an import to the file that it means, by each language's usual layout.

use std::collections::HashMap;

use super::package_path;
use crate::index::{File, Language, folders, join, name, parent};

const SCRIPT_ENDINGS: [&str; 9] = [".ts", ".tsx", ".js", ".jsx", ".mts", ".mjs", ".cts", ".cjs", ".d.ts"];

pub enum Target<'a> {
    Module(usize),
    External(&'a str),
}

pub struct Resolver<'a> {
    numbers: HashMap<&'a str, usize>,
    /// Rust's modules by their path without `.rs` or `/mod.rs`. A crate's root has its folder's path.
    rust_modules: HashMap<&'a str, usize>,
    /// The folder of each crate and Go module, by its name.
    packages: HashMap<&'a str, &'a str>,
}

fn rust_module(path: &str) -> &str {
    match name(path) {
        "mod.rs" | "lib.rs" | "main.rs" => parent(path),
        _ => path.trim_end_matches(".rs"),
    }
}

impl<'a> Resolver<'a> {
    /// Takes the modules' paths in order.
    pub fn new<'f: 'a>(
        modules: impl Iterator<Item = &'a str> + Clone,
        files: impl Iterator<Item = &'f File>,
    ) -> Self {
        let mut rust_modules = HashMap::new();
        for (path, number) in modules.clone().zip(0..).filter(|(path, _)| path.ends_with(".rs")) {
            // The first one stays, so `lib.rs` beats `main.rs`.
            rust_modules.entry(rust_module(path)).or_insert(number);
        }
        let packages =
            files.filter_map(|file| Some((file.package.as_deref()?, parent(&file.path)))).collect();
        Self { numbers: modules.zip(0..).collect(), rust_modules, packages }
    }

    pub fn targets<'f>(&self, file: &'f File) -> Vec<Target<'f>> {
        let path = &*file.path;
        let imports = file.outline.imports.iter();
        match Language::of(path) {
            Some(Language::Rust) => {
                let is_root = |folder: &&str| {
                    ["lib.rs", "main.rs"].iter().any(|root| self.number(&join(folder, root)).is_some())
                };
                let root = folders(path).find(is_root).unwrap_or(parent(path));
                imports.filter_map(|import| self.rust(path, root, import)).collect()
            }
            Some(Language::Python) => imports.filter_map(|import| self.python(path, import)).collect(),
            Some(Language::Go) => imports.map(|import| self.go(import)).collect(),
            _ => imports.filter_map(|import| self.script(path, import)).collect(),
        }
    }

    fn number(&self, path: &str) -> Option<usize> {
        self.numbers.get(path).copied()
    }

    fn rust<'i>(&self, from: &str, root: &str, import: &'i str) -> Option<Target<'i>> {
        let own = rust_module(from);
        let mut parts = import.split("::").map(|part| part.trim().trim_start_matches("r#")).peekable();
        let first = parts.next()?;
        let child = |folder: &str, name: &str| {
            Some(join(folder, name)).filter(|path| self.rust_modules.contains_key(&**path))
        };
        let mut module = match first {
            "crate" => root.to_owned(),
            "super" => parent(own).to_owned(),
            // A test or an example is a root too, and its modules lie beside it.
            "self" => parts.next().and_then(|name| {
                child(own, name)
                    .or_else(|| child(root, name).filter(|_| !self.rust_modules.contains_key(root)))
            })?,
            "std" | "core" | "alloc" => return None,
            // The variants of an enum.
            _ if first.starts_with(char::is_uppercase) => return None,
            _ => match child(own, first).or_else(|| Some(join(self.packages.get(first)?, "src"))) {
                Some(module) => module,
                None => return Some(Target::External(first)),
            },
        };
        for part in parts {
            let Some(next) =
                (if part == "super" { Some(parent(&module).to_owned()) } else { child(&module, part) })
            else {
                break;
            };
            module = next;
        }
        self.rust_modules.get(&*module).copied().map(Target::Module)
    }

    fn python<'i>(&self, from: &str, import: &'i str) -> Option<Target<'i>> {
        let dotted = import.trim_start_matches('.');
        let module = |path: &str| {
            self.number(&format!("{path}.py")).or_else(|| self.number(&join(path, "__init__.py")))
        };
        let slashed = dotted.replace('.', "/");
        // The last name may be one that a module defines, and no module itself.
        let under = |base: &str| {
            [&*slashed, parent(&slashed)]
                .iter()
                .filter(|path| !path.is_empty())
                .find_map(|path| module(&join(base, path)))
        };
        if let Some(levels) = (import.len() - dotted.len()).checked_sub(1) {
            let base = folders(from).nth(levels)?;
            return under(base).or_else(|| self.number(&join(base, "__init__.py"))).map(Target::Module);
        }
        let mut bases = folders(from).filter(|folder| self.number(&join(folder, "__init__.py")).is_none());
        let found = bases.find_map(|base| under(base).or_else(|| under(&join(base, "src"))));
        Some(found.map_or(Target::External(dotted.split('.').next()?), Target::Module))
    }

    fn go<'i>(&self, import: &'i str) -> Target<'i> {
        let found = std::iter::once(import).chain(folders(import)).find_map(|module| {
            let folder = join(self.packages.get(module)?, import[module.len()..].trim_start_matches('/'));
            self.number(&package_path(folder.trim_end_matches('/')))
        });
        found.map_or(Target::External(import), Target::Module)
    }

    fn script<'i>(&self, from: &str, import: &'i str) -> Option<Target<'i>> {
        let file = |path: &str| {
            // TypeScript imports `a.ts` as `a.js`.
            let bare =
                [".js", ".jsx", ".mjs", ".cjs"].iter().find_map(|end| path.strip_suffix(end)).unwrap_or(path);
            let with_ending =
                |stem: &str| SCRIPT_ENDINGS.iter().find_map(|end| self.number(&[stem, end].concat()));
            self.number(path).or_else(|| with_ending(bare)).or_else(|| with_ending(&join(path, "index")))
        };
        if let Some(rest) = import.strip_prefix("@/").or(import.strip_prefix("~/")) {
            let in_folder =
                |folder| file(&join(&join(folder, "src"), rest)).or_else(|| file(&join(folder, rest)));
            return folders(from).find_map(in_folder).map(Target::Module);
        }
        if !import.starts_with('.') {
            let end = import.match_indices('/').nth(usize::from(import.starts_with('@')));
            return Some(Target::External(end.map_or(import, |(at, _)| &import[..at])));
        }
        let mut parts = Vec::new();
        for part in parent(from).split('/').chain(import.split('/')) {
            match part {
                "" | "." => {}
                ".." => drop(parts.pop()?),
                _ => parts.push(part),
            }
        }
        file(&parts.join("/")).map(Target::Module)
    }
}
