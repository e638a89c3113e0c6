//! Lays out a Linux release binary so that an idle server has little of it in memory.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

/// The functions that a server runs as it starts. `scripts/list-startup-code.py` writes it.
const LIST: &str = "startup-code.txt";

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed={LIST}");
    if variable("PROFILE") != "release"
        || !variable("TARGET").contains("linux")
        || variable("TARGET") != variable("HOST")
    {
        return Ok(());
    }
    let folder = PathBuf::from(variable("OUT_DIR"));
    let script = folder.join("startup.ld");
    fs::write(&script, linker_script(&fs::read_to_string(LIST)?))?;
    // The loader reads the whole table of relocations, and the second flag makes that fifty times smaller.
    for flag in [format!("-T{}", script.display()), "-Wl,-z,pack-relative-relocs".into()] {
        if works(&flag, &folder)? {
            println!("cargo::rustc-link-arg-bins={flag}");
        }
    }
    Ok(())
}

/// Linux maps 64 KB of a program around each page that is touched, so those functions go side by side.
///
/// The hash that ends a name changes with the compiler and the dependencies. All functions of the same names come
/// next, so that a list that has gone stale still does most of its good.
fn linker_script(names: &str) -> String {
    let exact: String = names.lines().map(|name| format!(" .text.{name}\n")).collect();
    let mut stems: Vec<&str> = names.lines().filter_map(|name| Some(name.rsplit_once("17h")?.0)).collect();
    stems.dedup();
    let alike: String = stems.iter().map(|stem| format!(" .text.{stem}17h*\n")).collect();
    format!(
        "SECTIONS {{ .startup : {{ *(.startup\n{exact}) *(.startup\n{alike}) }} }} INSERT BEFORE .text;\n"
    )
}

/// Tries the flag on an empty program. Some linkers read no scripts, and an old C library reads no packed table.
fn works(flag: &str, folder: &Path) -> io::Result<bool> {
    let (source, program) = (folder.join("probe.rs"), folder.join("probe"));
    fs::write(&source, "fn main() {}")?;
    let mut build = Command::new(variable("RUSTC"));
    build.arg(source).arg("-o").arg(&program).arg(format!("-Clink-arg={flag}"));
    build.args(variable("CARGO_ENCODED_RUSTFLAGS").split('\x1f').filter(|flag| !flag.is_empty()));
    build.args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    let succeeds = |command: &mut Command| command.output().is_ok_and(|output| output.status.success());
    Ok(succeeds(&mut build) && succeeds(&mut Command::new(program)))
}

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_default()
}
