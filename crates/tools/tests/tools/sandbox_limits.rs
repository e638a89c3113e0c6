//! Limits on time, memory, processes and output, and the end of the process tree.

use serde_json::json;

use crate::support::*;

/// Leaves three processes behind: a child, one in a session of its own, and an orphan in another.
const SCATTER: &str = r#"sleep 300 & echo $! >> ids
    setsid sh -c 'echo $$ >> ids; exec sleep 300' &
    (setsid sh -c 'trap "" TERM HUP; echo $$ >> ids; exec sleep 300' &)
    until [ "$(wc -l < ids)" = 3 ]; do sleep 0.01; done"#;

#[tokio::test]
async fn the_whole_tree_ends_on_cancel_inside_and_outside_the_sandbox() {
    for outside in [false, true] {
        let fixture = Fixture::new();
        let arguments = json!({ "command": format!("{SCATTER}; wait"), "outside_sandbox": outside });
        let running = tokio::spawn(prepare(&fixture.grant(), "run_command", arguments).unwrap().run());
        let ids = process_ids(&fixture, "work/ids", 3).await;
        assert!(ids.iter().all(|id| is_running(id)));
        running.abort();
        eventually(|| !ids.iter().any(|id| is_running(id))).await;
    }
}

#[tokio::test]
async fn nothing_outlives_a_command_that_ends_or_times_out() {
    for (ending, timeout, expected) in [("exit 7", 120, "[Exit code 7]"), ("wait", 3, "longer than 3 s")] {
        let mut fixture = Fixture::new();
        fixture.config.sandbox.timeout_seconds = Some(timeout);
        assert_fails(fixture.shell(&format!("{SCATTER}; {ending}")).await, expected);
        assert!(!process_ids(&fixture, "work/ids", 1).await.iter().any(|id| is_running(id)));
    }
}

#[tokio::test]
async fn processes_are_limited_by_how_many_run_at_once() {
    let mut fixture = Fixture::new();
    let twenty = "exec sh -ec 'for i in 1 2 3 4 5 6 7 8 9 10; do sleep 60 & sleep 60 & done'";
    fixture.shell(twenty).await.unwrap();
    fixture.config.sandbox.max_processes = Some(8);
    assert_fails(fixture.shell(twenty).await, "sandbox.max_processes");
    fixture.shell("for i in {1..30}; do /bin/true; done").await.unwrap();
}

#[tokio::test]
async fn memory_is_limited_for_one_process_and_for_their_sum() {
    let mut fixture = Fixture::new();
    let one = "dd if=/dev/zero of=/dev/null bs=100M count=1";
    let several = |seconds| {
        format!("for i in 1 2 3 4; do dd if=/dev/zero bs=30M count=1 | sleep {seconds} & done; wait")
    };
    fixture.shell(&format!("{one} && {}", several(1))).await.unwrap();
    fixture.config.sandbox.memory_mb = Some(64);
    assert_fails(fixture.shell(one).await, "memory exhausted");
    assert_fails(fixture.shell(&several(100)).await, "sandbox.memory_mb");
}

#[tokio::test]
async fn long_output_is_whole_and_endless_output_is_stopped() {
    let fixture = Fixture::new();
    assert!(
        fixture.shell("seq 100000").await.unwrap().lines().eq((1..=100_000).map(|number| number.to_string()))
    );
    let stage =
        async |command| call(&fixture.grant().verbatim(), "run_command", json!({ "command": command })).await;
    let error = stage("seq 100000; false").await.unwrap_err();
    assert!(error.len() < 40_000 && error.contains("left out") && error.ends_with("\n100000\n[Exit code 1]"));
    assert_eq!(stage(r"printf 'value\r\n'").await.unwrap(), "value");
    assert!(fixture.shell(r"printf 'caf\351'").await.unwrap().starts_with("caf\u{fffd}\n[This is not UTF-8"));
    assert_fails(fixture.shell("yes").await, "printed more than");
}
