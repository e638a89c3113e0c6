//! Large programs that skills rely on, in the sandbox under default settings.

use serde_json::{Value, json};
use skillwire_testkit::{Home, ScriptedModel};

use crate::shell::*;

async fn home() -> (Home, ScriptedModel) {
    let (mut home, model) = shell_home("").await;
    for name in ["SSL_CERT_FILE", "PIP_CERT", "NODE_EXTRA_CA_CERTS"] {
        if let Ok(value) = std::env::var(name) {
            home = home.with_variable(name, &value);
        }
    }
    (home, model)
}

/// Runs an install, whose hosts take one approval.
async fn install(shell: &Shell<'_>, command: &str) {
    assert_eq!(shell.run(command).await["status"], "waiting");
    let output = output_of(&shell.app.decide(json!({ "decision": "approve" })).await);
    assert!(!output.contains("[Exit code"), "{output}");
}

fn made(run: &Value) -> Vec<&str> {
    let mut names: Vec<_> =
        run["files"].as_array().unwrap().iter().map(|file| file["name"].as_str().unwrap()).collect();
    names.sort();
    names
}

#[tokio::test]
#[ignore = "needs the Python package registry"]
async fn pytest_runs_a_server_of_its_own() {
    let (home, _model) = home().await;
    let test = "import http.server, threading, urllib.request\n\
        def test_it():\n \
        server = http.server.HTTPServer(('127.0.0.1', 0), http.server.SimpleHTTPRequestHandler)\n \
        threading.Thread(target=server.serve_forever, daemon=True).start()\n \
        assert b'test_it' in urllib.request.urlopen(f'http://localhost:{server.server_port}/test_server.py').read()\n";
    home.write("workspace/test_server.py", test);
    let app = home.start().await;
    let shell = Shell::new(&app, "c");
    install(&shell, "pip install -q --ignore-installed pytest").await;
    assert_has(&shell.output("pytest -q").await, "1 passed");
}

#[tokio::test]
#[ignore = "needs Chromium and the npm registry"]
async fn playwright_drives_chromium_to_a_background_server() {
    let (home, _model) = home().await;
    home.write("workspace/index.html", "<button onclick=\"this.textContent = 'Clicked'\">Go</button>");
    home.write(
        "workspace/drive.cjs",
        "require('playwright-core').chromium.launch({ executablePath: process.argv[2] }).then(async (browser) => {
           const page = await browser.newPage();
           await page.goto('http://localhost:18766/');
           await page.click('button');
           await page.screenshot({ path: 'page.png' });
           console.log(await page.innerText('button'));
           await browser.close();
         });",
    );
    let app = home.start().await;
    let shell = Shell::new(&app, "c");
    install(&shell, "npm install playwright-core").await;
    shell.call("run_command", json!({ "command": "python3 -m http.server 18766", "background": true })).await;
    let run = shell.run("until curl -so /dev/null localhost:18766; do sleep .1; done; node drive.cjs $(command -v chromium)").await;
    assert_eq!((output_of(&run).as_str(), made(&run)), ("Clicked", vec!["page.png"]));
}

#[tokio::test]
#[ignore = "needs LibreOffice Calc"]
async fn libreoffice_converts_a_workbook() {
    let (home, _model) = home().await;
    home.write("workspace/sums.csv", "2,3,=A1*B1\n");
    let app = home.start().await;
    let convert = "soffice --headless --convert-to xlsx sums.csv && soffice --headless --convert-to csv --outdir out sums.xlsx";
    let run = Shell::new(&app, "c").run(convert).await;
    assert_eq!(made(&run), ["sums.csv", "sums.xlsx"], "{}", output_of(&run));
    assert_eq!(home.read("workspace/out/sums.csv"), "2,3,6\n");
}

#[tokio::test]
#[ignore = "needs ffmpeg"]
async fn ffmpeg_makes_a_video() {
    let (home, _model) = home().await;
    let app = home.start().await;
    let command = "ffmpeg -v error -f lavfi -i testsrc=duration=1:size=64x48 clip.mp4 && ffprobe -v error -show_entries stream=width -of csv=p=0 clip.mp4";
    let run = Shell::new(&app, "c").run(command).await;
    assert_eq!((output_of(&run).as_str(), made(&run)), ("64", vec!["clip.mp4"]));
}
