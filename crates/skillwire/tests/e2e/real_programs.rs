//! Real package managers in the sandbox under default settings, against their public registries.

use serde_json::json;
use skillwire_testkit::{App, Home, ScriptedModel};

use crate::sandboxed_code::{succeeded, write_program};
use crate::shell::{Shell, output_of, shell_home};
use crate::support::*;

/// Of this machine's variables, the server gets those that name its certificates and its Rust toolchain.
pub async fn online() -> (Home, ScriptedModel) {
    let (mut home, model) = shell_home("").await;
    for name in ["SSL_CERT_FILE", "PIP_CERT", "NODE_EXTRA_CA_CERTS", "RUSTUP_HOME", "RUSTUP_TOOLCHAIN"] {
        if let Ok(value) = std::env::var(name) {
            home = home.with_variable(name, &value);
        }
    }
    (home, model)
}

/// What the command printed. It must succeed. The hosts that it asks for are allowed, and must be one install's.
async fn printed(app: &App, skill: &str, command: &str) -> String {
    let shell = Shell { skill, ..Shell::new(app, skill) };
    let mut run = shell.run(&format!("exec 2>&1; set -e; {command}")).await;
    if run["status"] == "waiting" {
        assert_mentions(&app.approval().await["preview"]["title"], "Let this command reach");
        run = app.decide(json!({ "decision": "approve", "scope": "conversation" })).await;
    }
    let output = output_of(&run);
    assert!(succeeded(&run), "{command}: {output}");
    output
}

async fn last_line(app: &App, skill: &str, command: &str) -> String {
    printed(app, skill, command).await.lines().last().unwrap().to_owned()
}

async fn executed(app: &App, language: &str, code: &str) -> String {
    output_of(
        &Shell::new(app, "shell").call("execute_code", json!({ "language": language, "code": code })).await,
    )
}

#[tokio::test]
#[ignore = "needs Python's package index"]
async fn pip_installs_for_one_skill_and_a_projects_venv_stays_apart() {
    let (home, _model) = online().await;
    let app = home.start().await;
    last_line(&app, "shell", "pip install cowsay==6.1; python3 -m pip install --user roman==4.2").await;
    assert_eq!(home.path("workspace").read_dir().unwrap().count(), 0);

    assert_eq!(executed(&app, "python", "import roman; print(roman.toRoman(14))").await, "XIV");
    assert!(printed(&app, "shell", "cowsay -t moo").await.contains("| moo |"));
    assert_eq!(app.get("/api/environments").await["environments"][0]["packages"], json!(["cowsay", "roman"]));
    assert!(last_line(&app, "other", "python3 -c 'import roman' || true").await.contains("No module named"));

    let project = "python3 -m venv .venv; . .venv/bin/activate; pip install roman==4.1; pip freeze";
    assert_eq!(last_line(&app, "shell", project).await, "roman==4.1");
}

#[tokio::test]
#[ignore = "needs Python's package index, and /usr/bin/python3"]
async fn a_python_without_pip_gets_one() {
    let (home, _model) = online().await;
    // The system's Python, with its library and none of its packages.
    let bare = home.user().join("bare");
    let script = "import os, shutil, sys, sysconfig\n\
        library = sysconfig.get_path('stdlib')\n\
        shutil.copytree(library, f'{sys.argv[1]}/lib/{os.path.basename(library)}', ignore=shutil.ignore_patterns('*-packages', 'ensurepip', 'test', 'config-*'))\n\
        shutil.copy(sys.executable, f'{sys.argv[1]}/bin/python3')";
    write_program(&bare.join("bin/python3"), "");
    assert!(
        std::process::Command::new("/usr/bin/python3")
            .args(["-c", script])
            .arg(&bare)
            .status()
            .unwrap()
            .success()
    );
    let home = home.with_variable("PATH", &format!("{}/bin:/usr/bin:/bin", bare.display()));
    let app = home.start().await;
    assert!(last_line(&app, "shell", "python3 -c 'import pip' || true").await.contains("No module named"));
    assert_eq!(
        last_line(&app, "shell", "pip install roman==4.2; python -c 'import roman; print(roman.toRoman(4))'")
            .await,
        "IV"
    );
}

#[tokio::test]
#[ignore = "needs Python's package index, and uv beside SKILLWIRE_TEST_PYTHON"]
async fn uv_installs_and_runs_scripts_with_inline_metadata() {
    let (home, _model) = online().await;
    let python =
        std::path::PathBuf::from(std::env::var("SKILLWIRE_TEST_PYTHON").expect("SKILLWIRE_TEST_PYTHON"));
    std::fs::create_dir_all(home.user().join(".local/bin")).unwrap();
    std::fs::copy(python.with_file_name("uv"), home.user().join(".local/bin/uv")).expect("uv");
    home.write(
        "workspace/year.py",
        "# /// script\n# dependencies = ['roman==4.2']\n# ///\nimport roman\nprint(roman.toRoman(2000))\n",
    );
    let app = home.start().await;
    assert_eq!(last_line(&app, "shell", "uv run year.py").await, "MM");
    assert_eq!(last_line(&app, "shell", "uv run --offline year.py").await, "MM");

    last_line(&app, "shell", "uv pip install roman==4.2; uv pip install --system cowsay==6.1").await;
    assert_eq!(last_line(&app, "shell", "python3 -c 'import cowsay, year'").await, "MM");
    assert_eq!(last_line(&app, "shell", "uv run python -c 'import cowsay, year'").await, "MM");
    let project = "uv venv; uv pip install roman==4.1; ls .venv/lib/*/site-packages | grep dist-info";
    assert_eq!(last_line(&app, "shell", project).await, "roman-4.1.dist-info");
}

#[tokio::test]
#[ignore = "needs npm and its registry"]
async fn npm_installs_for_the_skill_unless_there_is_a_project() {
    let (home, _model) = online().await;
    home.write("skills/kit/SKILL.md", "---\nname: kit\ndescription: Has packages\n---\nRun it.");
    home.write("skills/kit/package.json", r#"{ "dependencies": { "escape-string-regexp": "^5.0.0" } }"#);
    home.write(
        "skills/kit/main.mjs",
        "import escape from 'escape-string-regexp'; console.log(escape('a.b'))",
    );
    let app = home.start().await;
    last_line(&app, "shell", "npm install ms@2.1.3 semver@7.6.0; npm install -g is-number@7.0.0").await;
    for code in [
        "console.log(require('ms')('1s'), require('is-number')(1))",
        "import ms from 'ms'; import is from 'is-number'; console.log(ms('1s'), is(1))",
    ] {
        assert_eq!(executed(&app, "javascript", code).await, "1000 true");
    }
    assert_eq!(last_line(&app, "shell", "npx --offline semver -i minor 1.0.0").await, "1.1.0");
    assert_eq!(last_line(&app, "shell", "npx -y mime@3.0.0 a.pdf").await, "application/pdf");
    assert_eq!(last_line(&app, "shell", "npx --offline mime@3.0.0 a.png").await, "image/png");
    assert_eq!(
        app.get("/api/environments").await["environments"][0]["packages"],
        json!(["is-number", "ms", "semver"])
    );
    assert_eq!(last_line(&app, "kit", "cd $SKILL_DIR; npm install; node main.mjs").await, r"a\.b");
    assert_eq!(home.path("workspace").read_dir().unwrap().count(), 0);

    let project =
        "echo {} > package.json; npm install ms@2.0.0; node -p 'require(`ms/package.json`).version'";
    assert_eq!(last_line(&app, "shell", project).await, "2.0.0");
    assert!(home.read("workspace/package.json").contains("ms"));
}

#[tokio::test]
#[ignore = "needs rustup, and Cargo's registry"]
async fn cargo_builds_with_a_crate_and_no_configuration() {
    let (home, _model) = online().await;
    std::fs::create_dir_all(home.user().join(".cargo/bin")).unwrap();
    std::fs::copy(crate::sandboxed_code::on_path("rustup"), home.user().join(".cargo/bin/rustup")).unwrap();
    for name in ["cargo", "rustc"] {
        std::os::unix::fs::symlink("rustup", home.user().join(".cargo/bin").join(name)).unwrap();
    }
    // Cargo finds this above the workspace, and gives up if it cannot read it.
    crate::environments::write_for_user(&home, ".cargo/config.toml", "[registry]\ntoken = 'classified'\n");
    home.write(
        "workspace/Cargo.toml",
        "[package]\nname = 'demo'\nedition = '2021'\n[dependencies]\nitoa = '1'\n",
    );
    home.write("workspace/src/main.rs", "fn main() { println!(\"{}\", itoa::Buffer::new().format(42)) }");
    let home = home.with_variable("PATH", "/usr/bin:/bin");
    let app = home.start().await;
    assert_eq!(last_line(&app, "shell", "cargo run").await, "42");
    assert_eq!(last_line(&app, "shell", "cargo run --offline").await, "42");
}
