//! An Office file's archive, the links between its parts, and their XML.

use std::io::{Cursor, Read};

use roxmltree::{Document, Node};
use zip::ZipArchive;

use crate::Problem;

/// A sheet of a million rows has about 400 MiB of XML.
const MAX_UNPACKED_BYTES: u64 = 512 << 20;

pub(super) struct Package<'a>(ZipArchive<Cursor<&'a [u8]>>);

/// What one part refers to.
pub(super) struct Links(Vec<Link>);

struct Link {
    id: String,
    kind: String,
    /// A path in the archive, or an address outside it.
    target: String,
}

impl<'a> Package<'a> {
    pub fn open(bytes: &'a [u8]) -> Result<Self, Problem> {
        let archive = ZipArchive::new(Cursor::new(bytes)).map_err(Problem::damaged)?;
        match archive.decompressed_size().map(|size| u64::try_from(size).unwrap_or(u64::MAX)) {
            Some(size) if size > MAX_UNPACKED_BYTES => Err(Problem::UnpacksTooLarge(size)),
            _ => Ok(Self(archive)),
        }
    }

    pub fn has(&self, path: &str) -> bool {
        self.0.index_for_name(path).is_some()
    }

    pub fn text(&mut self, path: &str) -> Result<String, Problem> {
        let damaged = |cause: &dyn std::error::Error| Problem::damaged(format!("{path}: {cause}"));
        let mut bytes = Vec::new();
        let mut part = self.0.by_name(path).map_err(|error| damaged(&error))?;
        part.read_to_end(&mut bytes).map_err(|error| damaged(&error))?;
        Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
    }

    /// The text of the first part of this kind, or an empty element if there is none.
    pub fn linked(&mut self, links: &Links, kind: &str) -> Result<String, Problem> {
        match links.of_kind(kind).find(|path| self.has(path)) {
            Some(path) => self.text(path),
            None => Ok("<none/>".into()),
        }
    }

    /// An empty path means the package itself.
    pub fn links(&mut self, path: &str) -> Result<Links, Problem> {
        let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
        let list = resolve(folder, &format!("_rels/{name}.rels"));
        if !self.has(&list) {
            return Ok(Links(Vec::new()));
        }
        let text = self.text(&list)?;
        let link = |node: Node| {
            let target = attribute(node, "Target")?;
            let is_outside = attribute(node, "TargetMode") == Some("External");
            Some(Link {
                id: attribute(node, "Id")?.to_owned(),
                kind: attribute(node, "Type")?.rsplit('/').next()?.to_owned(),
                target: if is_outside { target.to_owned() } else { resolve(folder, target) },
            })
        };
        Ok(Links(parse(&text)?.root_element().children().filter_map(link).collect()))
    }
}

impl Links {
    pub fn of_kind(&self, kind: &str) -> impl Iterator<Item = &str> {
        self.0.iter().filter(move |link| link.kind == kind).map(|link| link.target.as_str())
    }

    /// Where an element's `r:id` leads. A slide has a plain `id` too.
    pub fn target(&self, node: Node) -> Option<&str> {
        let id = node.attributes().find(|id| id.name() == "id" && id.namespace().is_some())?.value();
        self.0.iter().find(|link| link.id == id).map(|link| link.target.as_str())
    }
}

fn resolve(folder: &str, target: &str) -> String {
    let mut parts = Vec::new();
    for part in folder.split('/').filter(|_| !target.starts_with('/')).chain(target.split('/')) {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()),
            part => parts.push(part),
        }
    }
    parts.join("/")
}

/// A document type declaration, with its entities, is refused.
pub(super) fn parse(text: &str) -> Result<Document<'_>, Problem> {
    Document::parse(text).map_err(|error| match error {
        roxmltree::Error::NodesLimitReached => Problem::TooComplex,
        error => Problem::damaged(error),
    })
}

// Names go without their namespaces, which differ between the strict and the usual form of the formats.

pub(super) fn tag<'a>(node: Node<'a, '_>) -> &'a str {
    node.tag_name().name()
}

pub(super) fn attribute<'a>(node: Node<'a, '_>, name: &str) -> Option<&'a str> {
    node.attributes().find(|attribute| attribute.name() == name).map(|attribute| attribute.value())
}

pub(super) fn children<'a, 'x>(node: Node<'a, 'x>, name: &'static str) -> impl Iterator<Item = Node<'a, 'x>> {
    node.children().filter(move |child| tag(*child) == name)
}

pub(super) fn descendants<'a, 'x>(
    node: Node<'a, 'x>,
    name: &'static str,
) -> impl Iterator<Item = Node<'a, 'x>> {
    node.descendants().filter(move |child| tag(*child) == name)
}

/// The `val` of the element at the end of a path of children.
pub(super) fn value<'a>(node: Node<'a, '_>, path: &[&'static str]) -> Option<&'a str> {
    attribute(path.iter().try_fold(node, |node, name| children(node, name).next())?, "val")
}
