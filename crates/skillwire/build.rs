//! Lays out a Linux release binary so that an idle server has little of it in memory.

use std::path::Path;
use std::process::Command;
use std::{env, fs, io};

/// The functions that a server runs as it starts. `scripts/list-startup-code.py` writes it.
const LIST: &str = "startup-code.txt";

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed={LIST}");
    // Another linker may not read scripts, and another machine may have an older C library.
    let is_plain_build = variable("TARGET") == variable("HOST")
        && variable("RUSTC_LINKER").is_empty()
        && !variable("CARGO_ENCODED_RUSTFLAGS").contains("link");
    if variable("PROFILE") != "release" || !variable("TARGET").ends_with("-linux-gnu") || !is_plain_build {
        return Ok(());
    }
    let script = Path::new(&variable("OUT_DIR")).join("startup.ld");
    fs::write(&script, linker_script(&fs::read_to_string(LIST)?))?;
    println!("cargo::rustc-link-arg-bins=-T{}", script.display());
    // The loader reads the whole table of relocations, which this makes fifty times smaller.
    if glibc_version().is_some_and(|version| version >= (2, 36)) {
        println!("cargo::rustc-link-arg-bins=-Wl,-z,pack-relative-relocs");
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

fn glibc_version() -> Option<(u32, u32)> {
    let printed =
        String::from_utf8(Command::new("getconf").arg("GNU_LIBC_VERSION").output().ok()?.stdout).ok()?;
    let mut numbers = printed.trim().strip_prefix("glibc ")?.split('.').map(str::parse);
    Some((numbers.next()?.ok()?, numbers.next()?.ok()?))
}

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_default()
}
