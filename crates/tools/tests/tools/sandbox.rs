//! What code can and cannot reach. Each block is first shown to be the sandbox's doing.

use std::process::{Command, Stdio};

use serde_json::json;
use skillwire_protocol::{ApprovalKind, Tier};
use skillwire_tools::GrantRequest;

use crate::support::*;

fn project() -> Fixture {
    let fixture = Fixture::new();
    for path in [".git/config", "sub/.git/config", "sub/.env", ".claude/skills/a/SKILL.md", "AGENTS.md"] {
        fixture.write(&format!("work/{path}"), "original");
    }
    fixture.link("work/alias", ".env");
    fixture
}

/// Names, modes, times and contents of all that a command could have changed.
fn fingerprint(fixture: &Fixture) -> Vec<u8> {
    // The first command makes the environments' folder, and with that changes the home's time.
    let script = "find . -path ./home/environments -prune -o ! -path ./home -printf '%p %m %T@ %s\\n' -type f -exec cksum {} + | sort";
    Command::new("sh").args(["-c", script]).current_dir(&fixture.root).output().unwrap().stdout
}

async fn assert_blocked(commands: &[impl AsRef<str>]) {
    for command in commands.iter().map(AsRef::as_ref) {
        let free = project();
        let unconfined = Command::new("bash")
            .args(["-c", command])
            .env("TMPDIR", &free.root)
            .current_dir(&free.places.workspace)
            .output()
            .unwrap();
        assert!(unconfined.status.success(), "without the sandbox, `{command}` gave {unconfined:?}");

        let fixture = project();
        let before = fingerprint(&fixture);
        let result = fixture.shell(command).await;
        assert!(
            result.as_ref().is_err_and(|text| text.contains("[Exit code") && !text.contains("classified")),
            "`{command}` gave {result:?}"
        );
        assert_eq!(fingerprint(&fixture), before, "`{command}` changed something");
    }
}

#[tokio::test]
async fn ordinary_work_succeeds() {
    let fixture = project();
    let script = r#"set -eux
        echo hi > new.txt; echo again >> new.txt; mkdir -p "$PWD/a/b/"; cp -a new.txt a/b; mv a c; ln -s c/b link
        ln new.txt hard; sed -i s/hi/ho/ link/new.txt; touch -d 2020-01-01 new.txt; truncate -s 2 hard
        printf '#!/bin/sh\necho ran' > c/run; chmod +x c/run; c/run > /dev/stdout
        tar cf "$TMPDIR/c.tar" c; rm -r c; tar xf "$TMPDIR/c.tar"; cat <(cat link/new.txt) /dev/null .git/config
        sleep 60 & kill $!; timeout 0.01 sleep 60 || test $? = 124; grep -c . /proc/self/status > /dev/null; mktemp > scratch"#;
    let output = fixture.shell(script).await.unwrap();
    assert!(output.starts_with("ran\nho\nagain\noriginal\n[stderr]"), "{output}");
    assert_eq!(fixture.read("work/new.txt"), "hi");
    assert!(!std::path::Path::new(fixture.read("work/scratch").trim()).parent().unwrap().exists());
}

#[tokio::test]
async fn pipelines_in_sh_are_not_interrupted() {
    let script = "sh -ec 'for i in $(seq 150); do true | true | true > /dev/null; done; echo done'";
    assert_eq!(Fixture::new().shell(script).await.unwrap(), "done");
}

#[tokio::test]
async fn javascript_and_bash_run_and_report_failure() {
    let fixture = Fixture::new();
    fixture.write("work/lib.cjs", "exports.x = 41");
    let run = async |language, code| {
        fixture.call("execute_code", json!({ "language": language, "code": code })).await
    };
    let code = "console.log(require('./lib.cjs').x + Number(require('child_process').execSync('echo 1')))";
    assert_eq!(run("js", code).await.unwrap(), "42");
    assert_eq!(
        run("bash", "cat; echo out; echo err >&2; exit 3").await.unwrap_err(),
        "out\n[stderr]\nerr\n[Exit code 3]"
    );
    assert_fails(run("cobol", "").await, "installed: ");
}

#[tokio::test]
#[ignore = "needs python3"]
async fn python_runs_with_local_modules_and_worker_processes() {
    let fixture = Fixture::new();
    fixture.write("work/helper.py", "X = -42");
    let code = "import asyncio, helper, multiprocessing, sqlite3, ssl\nsqlite3.connect('a.db').execute('create table t(x)')\n\
        asyncio.run(asyncio.sleep(0))\nprint(multiprocessing.get_context('fork').Pool(2).map(abs, [helper.X]))";
    assert_eq!(
        fixture.call("execute_code", json!({ "language": "python", "code": code })).await.unwrap(),
        "[42]"
    );
}

#[tokio::test]
async fn files_outside_and_denied_files_cannot_be_read() {
    assert_blocked(&[
        "cat ../outside/file.txt",
        "ls ../outside",
        "cat ../home/token",
        "cat .env",
        "cat sub/.env",
        "cat alias",
        "cd sub; cat ../.env",
        "cat /proc/self/cwd/.env",
        "cat /proc/self/root$PWD/.env",
        "ln .env copy",
        "mv .env copy",
        "ln -s $PWD/.env $TMPDIR/x; cat $TMPDIR/x",
        "mv sub other",
        // A handle that gives no access must not turn into one that does.
        r#"node -e "fs.readFileSync('/proc/self/fd/' + fs.openSync('.env', 0o10000000))""#,
    ])
    .await;
}

#[tokio::test]
async fn protected_places_cannot_be_changed_or_made() {
    assert_blocked(&[
        "echo x > ../outside/new",
        "echo x > .env",
        "rm .env",
        "echo x > .env.new",
        "echo x > ../home/config.yaml",
        "echo x >> .git/config",
        "mkdir .git/hooks",
        "echo x > sub/.git/config",
        "rm .git/config",
        "mv .git g",
        "echo x > .claude/skills/a/SKILL.md",
        "mv .claude c",
        "ln .claude/skills/a/SKILL.md copy",
        "ln -s sub .skillwire",
        "mkdir -p $TMPDIR/s/skills && mv $TMPDIR/s .skillwire",
        "mkdir .claude/skills/b",
        "echo x > AGENTS.md",
        "mv notes.txt AGENTS.md",
        "truncate -s 0 AGENTS.md",
        "exec 3< AGENTS.md; echo x > /dev/fd/3",
    ])
    .await;

    let fixture = Fixture::new();
    assert!(
        fixture
            .shell("mkdir .git || mkdir -p .skillwire/skills || mkdir -p .skillwire/pipelines")
            .await
            .is_err()
    );
    fixture.link("work/.claude", "shared");
    assert!(fixture.shell("rm .claude || mkdir -p shared/skills").await.is_err());
    assert!(
        !fixture.has("work/.git")
            && !fixture.has("work/.skillwire/skills")
            && !fixture.has("work/.skillwire/pipelines")
    );
}

#[tokio::test]
async fn modes_and_times_follow_the_same_rules() {
    assert_blocked(&[
        "chmod 777 ../outside/file.txt",
        "chmod 777 alias",
        "chmod +x .git/config",
        "touch ../outside/file.txt",
        r#"node -e "fs.fchmodSync(fs.openSync('.git/config'), 0o777)""#,
        r#"node -e "fs.futimesSync(fs.openSync('AGENTS.md'), 1, 1)""#,
    ])
    .await;
}

#[tokio::test]
async fn there_is_no_network_unless_it_is_turned_on_and_never_a_unix_socket() {
    let mut fixture = Fixture::new();
    let tcp = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let udp = std::net::UdpSocket::bind("127.0.0.1:0").unwrap();
    let socket = fixture.root.join("work/socket");
    let _unix = std::os::unix::net::UnixListener::bind(&socket).unwrap();
    let commands = [
        format!("echo x > /dev/tcp/127.0.0.1/{}", tcp.local_addr().unwrap().port()),
        format!("echo x > /dev/udp/127.0.0.1/{}", udp.local_addr().unwrap().port()),
        format!(r#"node -e "net.connect('{}', () => process.exit())""#, socket.display()),
    ];
    assert_blocked(&commands).await;

    fixture.config.sandbox.network = true;
    fixture.shell(&commands[0]).await.unwrap();
    fixture.shell(&commands[1]).await.unwrap();
    assert_fails(fixture.shell(&commands[2]).await, "EACCES");
}

#[tokio::test]
async fn other_processes_cannot_be_read_or_signalled() {
    let mut bystander =
        Command::new("cat").env_clear().env("KEY", "classified").stdin(Stdio::piped()).spawn().unwrap();
    let (other, server) = (bystander.id(), std::process::id());
    assert_blocked(&[
        format!("cat /proc/{other}/environ"),
        format!("kill -CONT {other}"),
        format!("renice -n 19 -p {other}"),
        format!("cat /proc/{server}/cmdline"),
        format!("cd /proc/{server} && cat maps"),
        format!("kill -0 {server}"),
        "kill -0 $PPID".into(),
        "cat /proc/$PPID/maps".into(),
    ])
    .await;
    drop(bystander.stdin.take());
    assert!(bystander.wait().unwrap().success());
}

#[tokio::test]
async fn the_environment_holds_only_what_is_meant_for_code() {
    let mut fixture = Fixture::new();
    fixture.config.sandbox.env.insert("GREETING".into(), "hello".into());
    let known = "PATH HOME TMPDIR LANG TERM TZ PWD SHLVL _ GREETING CARGO_HOME RUSTUP_HOME RUSTUP_TOOLCHAIN PYENV_VERSION \
        PYTHONUNBUFFERED PYTHONDONTWRITEBYTECODE";
    let output = fixture.shell("env").await.unwrap();
    assert!(output.contains("GREETING=hello"));
    let for_packages =
        regex::Regex::new("(?i)^(PIP_|UV_|NPM_CONFIG_|COREPACK_|GOPROXY)|CERT|SSL|_CA").unwrap();
    let variables = output.lines().filter_map(|line| line.split_once('='));
    for (name, _) in variables.filter(|(_, value)| !value.contains("/home/environments/")) {
        assert!(known.split(' ').any(|known| known == name) || for_packages.is_match(name), "{name}");
    }
}

#[tokio::test]
async fn a_skills_scripts_run_and_its_directory_is_read_only() {
    let fixture = Fixture::new();
    let grant = fixture.grant_for(&fixture.bundling(&[("scripts/hello.sh", "echo hello")]));
    let run = async |command| call(&grant, "run_command", json!({ "command": command })).await;
    assert_eq!(run("sh $SKILL_DIR/scripts/hello.sh").await.unwrap(), "hello");
    assert_fails(run("touch $SKILL_DIR/new").await, "The sandbox refused");
    assert_fails(fixture.shell("sh ../home/skills/kit/scripts/hello.sh").await, "The sandbox refused");
}

#[tokio::test]
async fn code_gets_no_more_of_the_disk_than_the_steps_file_tools() {
    let fixture = Fixture::new();
    let cases = [
        ("tools: [Bash]", true, true),
        ("tools: [Read, Edit, Bash]", true, true),
        ("tools: [Read, Bash]", true, false),
        ("tool_policy: { denied: [Write] }", true, false),
        ("tool_policy: { denied: [filesystem] }", false, false),
    ];
    for (policy, reads, writes) in cases {
        let grant = fixture.grant().within(&fixture.grant_for(&skill(policy)));
        let works = async |verb| {
            let command = format!("{verb} {}/work/notes.txt", fixture.root.display());
            call(&grant, "run_command", json!({ "command": command })).await.is_ok()
        };
        assert_eq!((works("cat").await, works("touch").await), (reads, writes), "{policy}");
    }
}

#[tokio::test]
async fn a_command_under_a_pattern_meets_no_shell() {
    let grant = Fixture::new().grant_for(&skill("allowed-tools: Bash(echo:*), Bash(no-such-program:*)"));
    let run = async |command| call(&grant, "run_command", json!({ "command": command })).await;
    assert_eq!(run("echo $HOME * 'a; b'").await.unwrap(), "$HOME * a; b");
    assert_fails(run("no-such-program").await, "not installed");
}

#[tokio::test]
async fn widening_opens_what_it_names_and_never_the_secrets() {
    let mut fixture = project();
    fixture.config.sandbox.read = vec!["../outside".into()];
    assert!(
        fixture.shell("cat ../outside/file.txt").await.is_ok()
            && fixture.shell("touch ../outside/a").await.is_err()
    );
    fixture.config.sandbox.write =
        vec![fixture.root.clone(), "../home/token".into(), ".claude/skills".into()];
    fixture.shell("touch ../outside/a").await.unwrap();
    for command in ["cat ../home/token", "cat .env", "touch .git/config", "touch .claude/skills/b"] {
        assert_fails(fixture.shell(command).await, "The sandbox refused");
    }
    fixture.config.sandbox.write = vec![".git".into()];
    fixture.shell("touch .git/config").await.unwrap();
}

#[tokio::test]
async fn leaving_the_sandbox_needs_a_person_every_time_in_every_tier() {
    let fixture = Fixture::new();
    for tier in [Tier::Supervised, Tier::Autonomous] {
        let grant = fixture.toolset().grant(&GrantRequest { tier, ..Default::default() }).unwrap();
        let outside =
            |command| prepare(&grant, "run_command", json!({ "command": command, "outside_sandbox": true }));
        let call = outside("cat ../outside/file.txt").unwrap();
        assert_eq!(call.approval(&Default::default()), Some(ApprovalKind::SingleCall));
        let preview = call.preview().await;
        assert!(preview.title.contains("outside the sandbox") && preview.text == "cat ../outside/file.txt");
        assert_eq!(call.run().await.content.text(), "classified");
        assert!(outside("echo a \r# b").is_err());
    }
}

#[tokio::test]
async fn a_skills_directory_has_its_usual_names_with_a_shell_or_without() {
    let fixture = Fixture::new();
    let kit = fixture.bundling(&[("scripts/hello.sh", "echo hello")]);
    for limit in ["Bash", "Bash(sh:*)", "Bash(sh ${CLAUDE_SKILL_DIR}/scripts/*)"] {
        let grant = fixture.grant_for(&skill(&format!("allowed-tools: {limit}"))).narrow(&kit);
        for name in ["$SKILL_DIR", "\"${CLAUDE_SKILL_DIR}\"", "{baseDir}"] {
            let command = json!({ "command": format!("sh {name}/scripts/hello.sh") });
            assert_eq!(call(&grant, "run_command", command).await.unwrap(), "hello", "{limit} {name}");
        }
    }
    let path = json!({ "path": fixture.root.join("home/skills/kit/scripts/hello.sh") });
    assert_eq!(call(&fixture.grant_for(&kit), "read_file", path.clone()).await.unwrap(), "echo hello");
    assert_fails(fixture.call("read_file", path).await, "no tool can reach");
}

#[tokio::test]
async fn only_a_tool_stage_sets_variables_and_none_that_gets_around_a_pattern() {
    let (fixture, arguments) = (Fixture::new(), json!({ "command": "printenv A", "env": { "A": 1 } }));
    assert_eq!(call(&fixture.grant().verbatim(), "run_command", arguments.clone()).await.unwrap(), "1");
    assert_fails(fixture.call("run_command", arguments.clone()).await, "only a pipeline's tool stage");
    let limited = fixture.grant_for(&skill("allowed-tools: Bash(printenv:*)")).verbatim();
    assert_fails(call(&limited, "run_command", arguments).await, "limited to patterns");
}
