//! Systems on which the sandbox cannot work. A filter around the server makes this one such a system.

use serde_json::json;
use skillwire_testkit::{App, Home};

use crate::shell::*;
use crate::support::*;

/// Installs a seccomp filter and becomes the command. `listener` holds the one listener, as WSL2 does, and `old`
/// has no `close_range`, as a kernel before 5.9.
const WRAPPER: &str = r#"
import ctypes, os, platform, struct, sys
libc = ctypes.CDLL(None)
steps = [(0x20, 0, 0, 0), (0x15, 0, 1, 436), (6, 0, 0, 0x50026)] if sys.argv[1] == "old" else []
code = b"".join(struct.pack("HBBI", *step) for step in steps + [(6, 0, 0, 0x7FFF0000)])
buffer = ctypes.create_string_buffer(code)
libc.prctl(38, 1, 0, 0, 0)
listener = libc.syscall(317 if platform.machine() == "x86_64" else 277, 1, 0 if steps else 8,
                        struct.pack("HP", len(code) // 8, ctypes.addressof(buffer)))
assert listener >= 0
os.set_inheritable(listener, True)
os.execv(sys.argv[2], sys.argv[2:])
"#;

fn wrapped(home: &Home, system: &str, arguments: &[&str]) -> tokio::process::Command {
    let mut command = tokio::process::Command::new("python3");
    command.args(["-c", WRAPPER, system, env!("CARGO_BIN_EXE_skillwire")]).args(arguments);
    command.current_dir(home.user()).stdin(std::process::Stdio::null()).kill_on_drop(true);
    command.env_clear().env("HOME", home.user()).env("PATH", std::env::var_os("PATH").unwrap());
    command
}

#[tokio::test]
async fn each_command_is_offered_for_approval_in_every_tier() {
    for (system, cause) in
        [("listener", "already holds the one seccomp listener"), ("old", "Linux 5.14 or later")]
    {
        let (home, _model) = shell_home(AUTONOMOUS).await;
        let app = App::launch(wrapped(&home, system, &["serve", "--no-open", "--port", "0"]), || {
            home.read("token")
        })
        .await;
        let calls = [
            (
                "run_command",
                json!({ "command": "echo made > a.txt; cat a.txt; echo late >&2" }),
                "made\n[stderr]\nlate",
            ),
            (
                "execute_code",
                json!({ "language": "python", "code": "print(6 * 7); exit(3)" }),
                "42\n[Exit code 3]",
            ),
        ];
        for (tool, arguments, expected) in calls {
            assert_eq!(Shell::new(&app, "c").call(tool, arguments).await["status"], "waiting");
            let question = app.approval().await;
            assert_eq!(question["kind"], "single_call");
            assert_mentions(
                &question["preview"]["title"],
                "with all of your rights, since this system has no sandbox",
            );
            assert_eq!(output_of(&app.decide(json!({ "decision": "approve" })).await), expected);
        }
        assert_has(&Home::finish(wrapped(&home, system, &["doctor"])).await.stdout, cause);
    }
}
