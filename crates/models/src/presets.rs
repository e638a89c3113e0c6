//! The providers that are known by name.

use url::Url;

use crate::config::{Env, ProviderKind, variable};

pub(crate) struct Preset {
    /// The first is its id.
    pub names: &'static [&'static str],
    pub label: &'static str,
    pub kind: ProviderKind,
    base_url: &'static str,
    /// None for a server on the user's own machine.
    pub key_env: Option<&'static str>,
    context_window: u32,
    /// Suggestions. The first is the default.
    pub models: &'static [&'static str],
    /// Whether the model can still call tools when the reply's format is enforced.
    pub format_with_tools: bool,
    /// Whether its models take a PDF as it is.
    pub pdfs: bool,
}

pub(crate) const GEMINI: &str = "gemini";
pub(crate) const OLLAMA: &str = "ollama";
pub(crate) const OPENAI: &str = "openai";
pub(crate) const OPENROUTER: &str = "openrouter";
const LLAMA_CPP: &str = "llama.cpp";

pub(crate) static PRESETS: [Preset; 6] = [
    Preset {
        names: &[OLLAMA],
        label: "Ollama",
        kind: ProviderKind::Openai,
        base_url: "http://127.0.0.1:11434/v1",
        key_env: None,
        // Ollama's smallest default. It drops the start of a longer prompt without an error.
        context_window: 4096,
        models: &[],
        format_with_tools: false,
        pdfs: false,
    },
    Preset {
        names: &[LLAMA_CPP, "llamacpp", "llama-cpp", "llama_cpp"],
        label: "llama.cpp",
        kind: ProviderKind::Openai,
        base_url: "http://127.0.0.1:8080/v1",
        key_env: None,
        // A smaller window is learnt from the server's first overflow error.
        context_window: 32_768,
        models: &[],
        format_with_tools: false,
        pdfs: false,
    },
    Preset {
        names: &["anthropic"],
        label: "Anthropic",
        kind: ProviderKind::Anthropic,
        base_url: "https://api.anthropic.com/v1",
        key_env: Some("ANTHROPIC_API_KEY"),
        context_window: 200_000,
        models: &["claude-sonnet-5-6", "claude-opus-5-6", "claude-haiku-5-5"],
        format_with_tools: true,
        pdfs: true,
    },
    Preset {
        names: &[OPENAI],
        label: "OpenAI",
        kind: ProviderKind::Openai,
        base_url: "https://api.openai.com/v1",
        key_env: Some("OPENAI_API_KEY"),
        context_window: 128_000,
        models: &["gpt-5.6", "gpt-5-mini"],
        format_with_tools: true,
        pdfs: true,
    },
    Preset {
        names: &[GEMINI, "google"],
        label: "Gemini",
        kind: ProviderKind::Openai,
        base_url: "https://generativelanguage.googleapis.com/v1beta/openai",
        key_env: Some("GEMINI_API_KEY"),
        context_window: 1_000_000,
        models: &["gemini-flash-latest", "gemini-pro-latest"],
        format_with_tools: false,
        pdfs: true,
    },
    Preset {
        names: &[OPENROUTER],
        label: "OpenRouter",
        kind: ProviderKind::Openai,
        base_url: "https://openrouter.ai/api/v1",
        key_env: Some("OPENROUTER_API_KEY"),
        context_window: 128_000,
        models: &["openrouter/auto"],
        format_with_tools: false,
        pdfs: true,
    },
];

impl Preset {
    pub fn named(name: &str) -> Option<&'static Self> {
        PRESETS.iter().find(|preset| preset.names.iter().any(|known| known.eq_ignore_ascii_case(name)))
    }

    /// The preset whose usual address this is.
    pub fn at(url: &Url) -> Option<&'static Self> {
        let origin = url.origin().ascii_serialization().replace("//localhost:", "//127.0.0.1:") + "/";
        PRESETS.iter().find(|preset| preset.base_url.starts_with(&origin))
    }

    pub fn id(&self) -> &'static str {
        self.names[0]
    }

    pub fn context_window(&self, env: Env) -> u32 {
        let raised = || variable(env, "OLLAMA_CONTEXT_LENGTH")?.parse().ok().filter(|size| *size > 0);
        (self.id() == OLLAMA).then(raised).flatten().unwrap_or(self.context_window)
    }

    /// A local server is looked for where its own variable puts it.
    pub fn base_url(&self, env: Env) -> String {
        let moved = match self.id() {
            OLLAMA => variable(env, "OLLAMA_HOST").map(|host| ollama_url(&host)),
            LLAMA_CPP => variable(env, "LLAMA_ARG_PORT").map(|port| format!("http://127.0.0.1:{port}/v1")),
            _ => None,
        };
        moved.unwrap_or_else(|| self.base_url.to_owned())
    }
}

/// OLLAMA_HOST is a URL, `host`, `host:port` or `:port`, and often the address that the server listens on.
fn ollama_url(host: &str) -> String {
    let host = host.trim_end_matches('/');
    let url = match host.rsplit_once(':') {
        _ if host.contains("://") => host.to_owned(),
        Some(("", port)) => format!("http://127.0.0.1:{port}"),
        Some((_, port)) if !port.ends_with(']') => format!("http://{host}"),
        _ => format!("http://{host}:11434"),
    };
    url.replace("//0.0.0.0", "//127.0.0.1").replace("//[::]", "//[::1]") + "/v1"
}

#[cfg(test)]
mod tests {
    #[test]
    fn ollama_host_takes_every_usual_form() {
        for (host, url) in [
            ("0.0.0.0", "http://127.0.0.1:11434/v1"),
            (":9000", "http://127.0.0.1:9000/v1"),
            ("box:9000", "http://box:9000/v1"),
            ("[::]", "http://[::1]:11434/v1"),
            ("https://box.example/", "https://box.example/v1"),
        ] {
            assert_eq!(super::ollama_url(host), url);
        }
    }
}
