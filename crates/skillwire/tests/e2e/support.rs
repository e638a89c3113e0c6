//! What most tests begin with.

use serde_json::Value;
use skillwire_testkit::{Answer, Home, Recorded, ScriptedModel};

pub const AUTONOMOUS: &str = "permissions: autonomous";

/// This is how the same tests are run on PostgreSQL.
pub fn on_postgres() -> bool {
    std::env::var_os("SKILLWIRE_TEST_ALL_ON_POSTGRES").is_some()
}

pub fn home() -> Home {
    let home = Home::new(env!("CARGO_BIN_EXE_skillwire"));
    if on_postgres() { home.with_database(&new_database()) } else { home }
}

/// The URL of a new, empty database on the PostgreSQL server that `SKILLWIRE_TEST_POSTGRES` names.
pub fn new_database() -> String {
    let server = std::env::var("SKILLWIRE_TEST_POSTGRES").expect("SKILLWIRE_TEST_POSTGRES");
    let name = format!("test_{}", rand::random::<u64>());
    psql(&server, &format!("CREATE DATABASE {name}"));
    format!("{}/{name}", server.rsplit_once('/').unwrap().0)
}

pub fn psql(url: &str, statement: &str) {
    let output = std::process::Command::new("psql")
        .args([url, "-v", "ON_ERROR_STOP=1", "-c", statement])
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

/// A home whose default model follows the script, with these further lines of configuration.
pub async fn scripted(
    config: &str,
    script: impl Fn(&Recorded) -> Answer + Send + Sync + 'static,
) -> (Home, ScriptedModel) {
    let model = ScriptedModel::start(script).await;
    (home().with_model(&model, config), model)
}

/// Writes a YAML skill with these further lines.
pub fn skill(home: &Home, name: &str, more: &str) {
    let text = format!("name: {name}\ndescription: Does {name} work\npersonality: You are {name}.\n{more}\n");
    home.write(&format!("skills/{name}.yaml"), text);
}

/// The name of the active skill in a request, or an empty string.
pub fn speaker(request: &Recorded) -> String {
    request
        .system()
        .lines()
        .rev()
        .find_map(|line| line.strip_prefix("# Skill: "))
        .unwrap_or_default()
        .to_owned()
}

/// Answers `skill(input)`, so that an output shows the path that it took.
pub fn wrap(request: &Recorded) -> Answer {
    Answer::text(format!("{}({})", speaker(request), request.last_user()))
}

/// Makes one call, and then answers with its result.
pub fn call_then_report(request: &Recorded, tool: &str, arguments: Value) -> Answer {
    request.new_results().last().map_or_else(|| Answer::call(tool, arguments), Answer::text)
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("{value} is not text"))
}

#[track_caller]
pub fn assert_mentions(value: &Value, part: &str) {
    assert!(text(value).contains(part), "{value} does not mention {part:?}");
}

/// The home's database, as another program would open it.
pub async fn sqlite(home: &Home) -> sqlx::SqliteConnection {
    let options = sqlx::sqlite::SqliteConnectOptions::new().filename(home.path("db/skillwire.db"));
    sqlx::ConnectOptions::connect(&options).await.unwrap()
}
