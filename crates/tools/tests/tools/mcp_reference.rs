//! The official reference servers. `.ci/mcp-servers.sh` installs them and prints the folder for `SKILLWIRE_MCP_SERVERS`.

use std::path::PathBuf;
use std::process::Stdio;

use serde_json::json;

use crate::mcp::when;
use crate::support::*;

fn program(name: &str) -> PathBuf {
    let folder = std::env::var_os("SKILLWIRE_MCP_SERVERS").expect("SKILLWIRE_MCP_SERVERS is set");
    PathBuf::from(folder).join(name)
}

#[tokio::test]
#[ignore = "needs the MCP reference servers"]
async fn everything_over_stdio() {
    let mut fixture = Fixture::new();
    fixture.add_server(
        "all",
        json!({ "command": program("mcp-server-everything") }),
        json!({ "env": { "MINE": "1" } }),
    );
    let toolbox = fixture.toolbox();
    let grant = grant_of(&*when(&toolbox, "mcp__all__echo", true).await, None);
    assert_eq!(call(&grant, "mcp__all__echo", json!({ "message": "hé" })).await.unwrap(), "Echo: hé");
    assert!(call(&grant, "mcp__all__echo", json!({ "message": 1 })).await.is_err());
    assert!(call(&grant, "mcp__all__get-tiny-image", json!({})).await.unwrap().contains("[image image/png]"));
    let env: serde_json::Map<_, _> =
        serde_json::from_str(&call(&grant, "mcp__all__get-env", json!({})).await.unwrap()).unwrap();
    assert_eq!(env.keys().collect::<Vec<_>>(), ["MINE", "PATH"]);
    toolbox.shutdown().await;
}

#[tokio::test]
#[ignore = "needs the MCP reference servers"]
async fn everything_over_http_through_a_restart() {
    let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let mut fixture = Fixture::new();
    fixture.add_server("all", json!({ "url": format!("http://127.0.0.1:{port}/mcp") }), json!({}));
    let toolbox = fixture.toolbox();
    for _ in 0..2 {
        let mut command = tokio::process::Command::new(program("mcp-server-everything"));
        command.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).env("PORT", port.to_string());
        command.arg("streamableHttp").stdout(Stdio::null()).stderr(Stdio::null()).kill_on_drop(true);
        let mut server = command.spawn().unwrap();
        let grant = grant_of(&*when(&toolbox, "mcp:all", true).await, None);
        assert!(call(&grant, "mcp__all__get-sum", json!({ "a": 40, "b": 2 })).await.unwrap().contains("42"));
        server.kill().await.unwrap();
        when(&toolbox, "mcp:all", false).await;
    }
}

#[tokio::test]
#[ignore = "needs the MCP reference servers"]
async fn filesystem_over_stdio() {
    let mut fixture = Fixture::new();
    let (folder, file) = (fixture.root.join("work"), fixture.root.join("work/made.txt"));
    fixture.add_server(
        "fs",
        json!({ "command": program("mcp-server-filesystem"), "args": [folder] }),
        json!({}),
    );
    let toolbox = fixture.toolbox();
    let grant = grant_of(&*when(&toolbox, "mcp:fs", true).await, None);
    call(&grant, "mcp__fs__write_file", json!({ "path": file, "content": "made" })).await.unwrap();
    assert_eq!(fixture.read("work/made.txt"), "made");
    assert_eq!(call(&grant, "mcp__fs__read_text_file", json!({ "path": file })).await.unwrap(), "made");
    toolbox.shutdown().await;
}
