//! Writes an environment's `support` folder: the scripts that stand before package managers, and their settings.

use std::collections::BTreeMap;
use std::fmt::Write as _;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::super::machine::{Python, python_user_base};
use super::SkillEnvironment;
use super::launch::{BROWSERS, NODE};

/// It is first on the PATH.
pub const FOLDER: &str = "bin";
pub const IMPORTS: &str = "imports.cjs";
pub const LINK_BROWSERS: &str = "link-browsers";

const HELPERS: &[(&str, &str)] = &[
    ("make_venv.py", include_str!("support/make_venv.py")),
    ("get_pip.py", include_str!("support/get_pip.py")),
    (IMPORTS, include_str!("support/imports.cjs")),
];
const NEED_VENV: &str = include_str!("support/venv.sh");

pub fn write(environment: &SkillEnvironment, python: Option<&Python>) -> io::Result<()> {
    let (files, support, machine) = (environment.files(), environment.support(), environment.all.machine());
    let workspace = ("workspace", skillwire_common::paths::real_path(&environment.all.workspace));
    let mut wanted = BTreeMap::<PathBuf, String>::new();
    let mut shim = |name: &str, values: &[(&str, PathBuf)], parts: &[&str]| {
        wanted.insert(Path::new(FOLDER).join(name), script(name, values, parts));
    };

    if let Some(python) = python {
        let mut values = vec![
            workspace.clone(),
            ("support", support.clone()),
            ("base", python.program.clone()),
            ("venv", files.join(environment.venv(python))),
            ("user_base", python_user_base().unwrap_or_default()),
        ];
        for name in ["python", "python3", "pip", "pip3"] {
            shim(name, &values, &[NEED_VENV, include_str!("support/python.sh")]);
        }
        values.push(("certificates", machine.settings.pip_certificates.clone().unwrap_or_default()));
        for name in ["uv", "uvx"] {
            let Some(real) = environment.find_program(name) else { continue };
            shim(
                name,
                &[&values[..], &[("real", real)]].concat(),
                &[NEED_VENV, include_str!("support/uv.sh")],
            );
        }
    }
    for name in ["npm", "npx"] {
        let Some(real) = environment.find_program(name) else { continue };
        let values = [workspace.clone(), ("packages", files.join(NODE)), ("real", real)];
        shim(name, &values, &[include_str!("support/npm.sh")]);
    }
    // A person approves what git will do to a repository, so nothing that code has installed may pass for it.
    if let Some(real) = machine.program("git") {
        shim("git", &[("real", real)], &["exec \"$real\" \"$@\"\n"]);
    }
    let link =
        script(LINK_BROWSERS, &[("browsers", files.join(BROWSERS))], &[include_str!("support/browsers.sh")]);
    wanted.insert(LINK_BROWSERS.into(), link);
    wanted.extend(HELPERS.iter().map(|(name, text)| (name.into(), (*text).to_owned())));
    wanted.extend(machine.settings.files.iter().map(|file| (file.name.into(), file.text.clone())));

    // A shim whose program is gone would make it seem installed.
    for entry in support.join(FOLDER).read_dir().into_iter().flatten().flatten() {
        if !wanted.contains_key(&Path::new(FOLDER).join(entry.file_name())) {
            let _gone_already = fs::remove_file(entry.path());
        }
    }
    wanted.iter().try_for_each(|(name, text)| replace(&support, name, text))
}

/// The values are written into it, since a program may start it with no variables.
fn script(name: &str, values: &[(&str, PathBuf)], parts: &[&str]) -> String {
    let mut text = format!("#!/bin/sh\nname={name}\n");
    for (name, value) in values {
        let _ = writeln!(text, "{name}='{}'", value.to_string_lossy().replace('\'', r"'\''"));
    }
    text + &parts.concat()
}

/// In one step, since another call may be running the file.
fn replace(support: &Path, name: &Path, text: &str) -> io::Result<()> {
    let path = support.join(name);
    if fs::read(&path).is_ok_and(|present| present == text.as_bytes()) {
        return Ok(());
    }
    fs::create_dir_all(path.parent().unwrap_or(support))?;
    let mut draft = tempfile::NamedTempFile::new_in(support)?;
    draft.write_all(text.as_bytes())?;
    #[cfg(unix)]
    draft.as_file().set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
    Ok(draft.into_temp_path().persist(path)?)
}
