//! Lists of host names, and the hosts that belong together.

use std::sync::Arc;

/// An install from the first of each goes on to the others.
const GROUPS: &[&[&str]] = &[
    &["pypi.org", "files.pythonhosted.org"],
    &["registry.npmjs.org", "registry.yarnpkg.com"],
    &["index.crates.io", "static.crates.io"],
    &["proxy.golang.org", "sum.golang.org"],
    &["rubygems.org", "index.rubygems.org"],
    &[
        "github.com",
        "codeload.github.com",
        "objects.githubusercontent.com",
        "release-assets.githubusercontent.com",
    ],
    &["cdn.playwright.dev", "playwright.download.prss.microsoft.com"],
];

/// Chromium calls these whenever it starts, even under Playwright. A question about each would stop every job with a
/// browser several times.
const BROWSER_UPKEEP: &[&str] = &[
    "accounts.google.com",
    "android.clients.google.com",
    "clients2.google.com",
    "clientservices.googleapis.com",
    "content-autofill.googleapis.com",
    "edgedl.me.gvt1.com",
    "mtalk.google.com",
    "optimizationguide-pa.googleapis.com",
    "redirector.gvt1.com",
    "safebrowsing.googleapis.com",
    "update.googleapis.com",
];

pub fn is_browser_upkeep(host: &str) -> bool {
    BROWSER_UPKEEP.contains(&host)
}

/// The hosts that are asked for together with this one, in a fixed order. `mirrors` are this machine's own groups.
pub fn group_of(host: &str, mirrors: &[Vec<String>]) -> Vec<String> {
    let known = GROUPS.iter().map(|group| group.iter().map(|name| name.to_string()).collect());
    let mut groups = known.chain(mirrors.iter().cloned());
    groups
        .find(|group: &Vec<String>| group.iter().any(|name| name == host))
        .unwrap_or_else(|| vec![host.to_owned()])
}

/// Names and IPv4 addresses. `*.example.org` stands for every name below that one.
#[derive(Debug, Clone, Default)]
pub struct HostList(Arc<[String]>);

impl HostList {
    /// The error is the entry that is no host.
    pub fn new(entries: &[String]) -> Result<Self, String> {
        let read = |entry: &String| {
            let name = entry.trim().trim_end_matches('.');
            let (wildcard, name) = name.strip_prefix("*.").map_or(("", name), |rest| (".", rest));
            let host = url::Host::parse(name).ok().filter(|_| !name.contains('*'));
            host.map(|host| format!("{wildcard}{host}")).ok_or_else(|| entry.clone())
        };
        entries.iter().map(read).collect::<Result<_, _>>().map(Self)
    }

    /// `host` is in lower case.
    pub fn has(&self, host: &str) -> bool {
        self.0.iter().any(|entry| if entry.starts_with('.') { host.ends_with(entry) } else { host == entry })
    }
}

#[cfg(test)]
mod tests {
    use super::HostList;

    #[test]
    fn a_list_has_its_names_and_what_lies_below_a_wildcard() {
        let list =
            HostList::new(&[" API.Example.org. ", "*.example.net", "bücher.example"].map(String::from))
                .unwrap();
        for host in ["api.example.org", "a.b.example.net", "xn--bcher-kva.example"] {
            assert!(list.has(host), "{host}");
        }
        for host in
            ["example.org", "x.api.example.org", "example.net", "badexample.net", "api.example.org.evil"]
        {
            assert!(!list.has(host), "{host}");
        }
        for entry in ["https://example.org", "example.org:443", "*", "a.*.org", "", "example.org/path"] {
            assert_eq!(HostList::new(&[entry.into()]).unwrap_err(), entry);
        }
    }
}
