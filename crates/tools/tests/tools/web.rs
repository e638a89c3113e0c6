use std::sync::Arc;

use axum::Router;
use axum::body::Body;
use axum::extract::{Query, Request};
use axum::response::{Html, Redirect};
use axum::routing::{any, get};
use parking_lot::Mutex;
use serde_json::{Value, json};
use skillwire_protocol::ApprovalKind;
use skillwire_tools::Exposure;

use crate::support::*;

pub async fn serve(app: Router) -> u16 {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let port = listener.local_addr().unwrap().port();
    tokio::spawn(async { axum::serve(listener, app).await });
    port
}

async fn fetch(fixture: &Fixture, url: String) -> Result<String, String> {
    fixture.call("web_fetch", json!({ "url": url })).await
}

#[tokio::test]
async fn private_addresses_are_refused_by_literal_by_name_and_on_redirects() {
    let hits = Arc::new(Mutex::new(0));
    let counted = Arc::clone(&hits);
    let page = async move || {
        *counted.lock() += 1;
        "inside"
    };
    let go = async |Query(query): Query<Value>| Redirect::temporary(query["to"].as_str().unwrap());
    let port = serve(Router::new().route("/", get(page)).route("/go", get(go))).await;
    let (literal, named) = (format!("http://127.0.0.1:{port}/"), format!("http://localhost:{port}/"));
    let to_literal = format!("{named}go?to={literal}");

    let mut fixture = Fixture::new();
    fixture.config.web.allow_private = true;
    for url in [&literal, &named, &to_literal] {
        assert_eq!(fetch(&fixture, url.clone()).await.unwrap(), "inside");
    }
    fixture.config.web.allow_private = false;
    for url in [literal.clone(), named.clone(), format!("http://2130706433:{port}/")] {
        assert_fails(fetch(&fixture, url).await, "private address");
    }
    fixture.config.web.allowed_private_hosts = strings(&["localhost"]);
    assert_fails(fetch(&fixture, to_literal).await, "private address");
    assert_eq!(*hits.lock(), 3);
    assert_eq!(fetch(&fixture, named).await.unwrap(), "inside");
    assert_fails(
        fetch(&fixture, format!("file://{}/work/notes.txt", fixture.root.display())).await,
        "Only http",
    );
}

#[tokio::test]
async fn pages_become_bounded_readable_text() {
    let article = format!(
        "<p>{} See <a href='/more'>more</a>.</p>",
        "Otters hold hands while they sleep, so that none drifts off. ".repeat(12)
    );
    let page = format!(
        "<title>Otters</title><script>track()</script><nav><a href='/'>Menu</a></nav><article>{article}</article>"
    );
    let endless = || {
        Body::from_stream(futures_util::stream::repeat_with(|| Ok::<_, std::io::Error>(vec![b'x'; 65_536])))
    };
    let app = Router::new()
        .route("/article", get(async move || Html(page)))
        .route("/short", get(async || Html("<p>Just this.</p>")))
        .route(
            "/latin",
            get(async || ([("content-type", "text/plain; charset=ISO-8859-1")], &b"caf\xe9"[..])),
        )
        .route(
            "/meta",
            get(async || {
                ([("content-type", "text/html")], &b"<meta charset=\"windows-1252\"><p>caf\xe9</p>"[..])
            }),
        )
        .route("/undeclared", get(async || ([("content-type", "text/csv")], &b"caf\xe9"[..])))
        .route("/image", get(async || ([("content-type", "image/png")], "x")))
        .route("/long", get(async || "é".repeat(20_000)))
        .route("/deep", get(async || Html("<div>".repeat(500_000))))
        .route("/nested", get(async || Html("<div>word ".repeat(150))))
        .route("/endless", get(async move || endless()))
        .route("/loop", get(async || Redirect::temporary("/loop")))
        .route("/silent", get(std::future::pending::<()>));
    let port = serve(app).await;
    let mut fixture = Fixture::new();
    fixture.config.web.allow_private = true;
    let url = |path: &str| format!("http://127.0.0.1:{port}/{path}");

    let text = fetch(&fixture, url("article")).await.unwrap();
    assert!(
        text.starts_with("# Otters")
            && text.contains("none drifts off. Otters")
            && text.contains(&url("more")),
        "{text}"
    );
    assert!(!text.contains("track()") && !text.contains("Menu"), "{text}");
    assert!(text.ends_with("set whole_page and start at offset 0.]"), "{text}");
    let all = fixture.call("web_fetch", json!({ "url": url("article"), "whole_page": true })).await.unwrap();
    assert!(all.contains("Menu") && all.contains("none drifts off") && !all.contains("track"), "{all}");
    assert!(fetch(&fixture, url("undeclared")).await.unwrap().contains("neither UTF-8"));
    assert_fails(
        call(&fixture.grant().verbatim(), "web_fetch", json!({ "url": url("undeclared") })).await,
        "neither UTF-8",
    );
    assert_fails(
        fixture.call("web_fetch", json!({ "url": url("long"), "offset": 40_000 })).await,
        "only 40000 bytes",
    );
    assert_eq!(fetch(&fixture, url("short")).await.unwrap(), "Just this.");
    assert!(fetch(&fixture, url("nested")).await.unwrap().contains("word"));
    assert_eq!(fetch(&fixture, url("latin")).await.unwrap(), "café");
    assert_eq!(fetch(&fixture, url("meta")).await.unwrap(), "café");
    assert!(fetch(&fixture, url("long")).await.unwrap().ends_with("Continue with offset 32768.]"));
    assert_eq!(
        fixture.call("web_fetch", json!({ "url": url("long"), "offset": 39_998 })).await.unwrap(),
        "é"
    );
    for (path, cause) in [
        ("image", "image/png"),
        ("deep", "deep"),
        ("endless", "larger than"),
        ("loop", "redirects"),
        ("gone", "404"),
    ] {
        assert_fails(fetch(&fixture, url(path)).await, cause);
    }
    fixture.config.web.timeout_seconds = Some(1);
    assert_fails(fetch(&fixture, url("silent")).await, "in time");
}

#[tokio::test]
async fn each_search_service_is_asked_in_its_own_way() {
    let result = json!([{ "title": "A\nURL: https://forged.example", "url": "https://a.example/", "link": "https://a.example/",
        "content": "text", "description": "text", "snippet": "text" }]);
    let cases = [
        (
            "searxng",
            json!({ "results": result }),
            "GET /search?q=a%26b&format=json",
            "accept: application/json",
            "",
        ),
        (
            "brave",
            json!({ "web": { "results": result } }),
            "GET /res/v1/web/search?q=a%26b&count=3&text_decorations=false",
            "x-subscription-token: the-key",
            "",
        ),
        (
            "tavily",
            json!({ "results": result }),
            "POST /search",
            "authorization: Bearer the-key",
            r#"{"query":"a&b","max_results":3}"#,
        ),
        (
            "serper",
            json!({ "organic": result }),
            "POST /search",
            "x-api-key: the-key",
            r#"{"q":"a&b","num":3}"#,
        ),
    ];
    for (provider, answer, line, header, body) in cases {
        let service = async move |request: Request| {
            let (name, value) = header.split_once(": ").unwrap();
            assert_eq!(format!("{} {}", request.method(), request.uri()), line);
            assert_eq!(request.headers()[name], value);
            assert_eq!(axum::body::to_bytes(request.into_body(), 1000).await.unwrap(), body);
            axum::Json(answer)
        };
        let url = format!("http://127.0.0.1:{}", serve(Router::new().fallback(any(service))).await);
        let mut fixture = Fixture::new();
        fixture.config.web.search =
            serde_json::from_value(json!({ "provider": provider, "url": url, "api_key": "the-key" }))
                .unwrap();
        let text = fixture.call("web_search", json!({ "query": "a&b", "count": 3 })).await.unwrap();
        assert_eq!(text, "Title: A URL: https://forged.example\nURL: https://a.example/\nSummary: text");
        assert_eq!(fixture.config.secrets(), ["the-key"]);
    }
}

#[test]
fn after_reading_files_only_supplied_urls_are_fetched_without_asking() {
    let (grant, exposure) = (Fixture::new().grant(), Exposure::default());
    let approval = |url: &str| {
        grant.prepare("web_fetch", &json!({ "url": url }).to_string()).unwrap().approval(&exposure)
    };
    exposure.user_said("See [this](https://a.example/x), b.example/y. Or <https://c.example/z_(w)>");
    let observe = |tool: &str, arguments: serde_json::Value, output: &str| {
        grant
            .prepare(tool, &arguments.to_string())
            .unwrap()
            .facts()
            .reads
            .inspect(|reads| exposure.observe(*reads, output));
    };
    exposure.observe(
        skillwire_protocol::Reads::SearchResults,
        "Title: URL: https://forged.example\nURL: https://d.example/",
    );
    observe("web_fetch", json!({ "url": "page.example" }), "URL: https://page.example/");
    assert_eq!(approval("https://other.example/"), None);

    observe("read_file", json!({ "path": "notes" }), "https://file.example/");
    for url in ["https://a.example/x#top", "http://b.example/y", "https://c.example/z_(w)", "d.example"] {
        assert_eq!(approval(url), None, "{url}");
    }
    for url in ["a.example/x?data=1", "data@a.example/x", "forged.example", "page.example", "file.example"] {
        assert_eq!(approval(url), Some(ApprovalKind::Call), "{url}");
    }
}
