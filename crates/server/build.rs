//! Builds the page, which the binary embeds. `SKILLWIRE_PAGE_DIR` names one that is built already.

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, fs};

const INPUTS: &[&str] =
    &["index.html", "package-lock.json", "public", "src", "tsconfig.json", "vite.config.ts"];

fn main() -> ExitCode {
    println!("cargo::rerun-if-env-changed=SKILLWIRE_PAGE_DIR");
    let page = match env::var_os("SKILLWIRE_PAGE_DIR") {
        Some(built) => {
            println!("cargo::rerun-if-changed={}", built.display());
            Ok(built.into())
        }
        None => build(),
    };
    match page {
        Ok(page) => println!("cargo::rustc-env=SKILLWIRE_PAGE={}", page.display()),
        Err(cause) => println!("cargo::error={cause}"),
    }
    ExitCode::SUCCESS
}

fn build() -> Result<PathBuf, String> {
    let variable =
        |name: &str| env::var_os(name).map(PathBuf::from).ok_or(format!("Cargo did not set {name}"));
    let (web, page) = (variable("CARGO_MANIFEST_DIR")?.join("../../web"), variable("OUT_DIR")?.join("page"));
    for input in INPUTS {
        println!("cargo::rerun-if-changed=../../web/{input}");
    }
    let changed = |file: &str| fs::metadata(web.join(file)).and_then(|metadata| metadata.modified()).ok();
    if changed("node_modules/.package-lock.json") < changed("package-lock.json") {
        npm(&web, &["ci", "--include=dev", "--no-audit", "--no-fund"])?;
    }
    npm(&web, &["run", "build", "--", "--emptyOutDir", "--outDir", &page.to_string_lossy()])?;
    Ok(page)
}

fn npm(web: &Path, arguments: &[&str]) -> Result<(), String> {
    let program = if cfg!(windows) { "npm.cmd" } else { "npm" };
    let output = Command::new(program).args(arguments).current_dir(web).output().map_err(|error| {
        format!("Building the page needs Node.js 20.19 or later, and npm did not start ({error}). Install it from nodejs.org.")
    })?;
    if output.status.success() {
        return Ok(());
    }
    for line in String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).lines() {
        println!("cargo::warning={line}");
    }
    Err(format!("`npm {}` failed in web/", arguments.join(" ")))
}
