//! Finds the skills in a source, and makes each ready to install.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use skillwire_catalog::{Catalog, Skill, diagnostic, slug};
use skillwire_protocol::{Diagnostic, Severity};

use super::InstallError;
use super::contents::{Contents, LeftOut};
use super::git::Checkout;
use super::lock::{Locked, is_plain_name};
use super::source::Location;
use crate::load::names;
use crate::{Sources, real_path, scan};

const LFS_POINTER: &[u8] = b"version https://git-lfs.github.com/spec/v1\n";

/// One valid skill with all its files, and what `skills.lock` will say of it.
#[derive(Debug)]
pub struct Package {
    pub skill: Arc<Skill>,
    /// Other skills that lie inside its folder, and come with it.
    pub nested: Vec<Arc<Skill>>,
    /// Paths in these are relative to the source.
    pub warnings: Vec<Diagnostic>,
    pub locked: Locked,
    /// Its name in the skills folder.
    pub(super) name: String,
    pub(super) contents: Contents,
}

impl Package {
    pub fn file_count(&self) -> usize {
        self.contents.len()
    }

    /// Each file's name and bytes, and whether it is executable. A skill that is one file has the empty name.
    pub fn files(&self) -> impl Iterator<Item = (&str, &[u8], bool)> {
        self.contents.files()
    }

    pub fn left_out(&self) -> &[LeftOut] {
        &self.contents.left_out
    }
}

/// The skills at one path of a checkout.
pub(super) struct Shelf<'a> {
    checkout: &'a Checkout,
    location: &'a Location,
    top: PathBuf,
    catalog: Catalog,
}

impl<'a> Shelf<'a> {
    pub fn open(checkout: &'a Checkout, location: &'a Location, path: &str) -> Result<Self, InstallError> {
        let mut top = real_path(&checkout.folder.join(path));
        if !top.starts_with(&checkout.folder) || !top.exists() {
            return Err(InstallError::BadSubfolder { address: location.address(), path: path.to_owned() });
        }
        if top.is_file() && top.file_name().is_some_and(names::is_manifest) {
            top.pop();
        }
        let catalog = scan(&Sources { skills: vec![top.clone()], ..Sources::default() });
        Ok(Self { checkout, location, top, catalog })
    }

    fn skills(&self) -> impl Iterator<Item = &Arc<Skill>> {
        self.catalog.skills.values().map(|entry| &entry.skill)
    }

    /// The one skill that the path itself is, if it is one.
    pub fn own(&self) -> Result<Option<&Arc<Skill>>, InstallError> {
        if let Some(skill) = self.skills().find(|skill| extent(skill) == self.top) {
            return Ok(Some(skill));
        }
        let is_own = |path: &Path| {
            path == self.top
                || (path.parent() == Some(&self.top) && path.file_name().is_some_and(names::is_manifest))
        };
        let diagnostics = self.diagnostics(is_own);
        if diagnostics.iter().all(|diagnostic| diagnostic.severity != Severity::Error) {
            return Ok(None);
        }
        Err(InstallError::Invalid { address: self.location.address(), diagnostics })
    }

    /// What to install when no skill is named. Beside skill directories, a repository's loose YAML and
    /// Markdown files are seldom skills.
    pub fn defaults(&self) -> Result<Vec<&Arc<Skill>>, InstallError> {
        if let Some(skill) = self.own()? {
            return Ok(vec![skill]);
        }
        let has_directories = self.skills().any(|skill| skill.dir.is_some());
        let skills: Vec<_> = self.skills().filter(|skill| skill.dir.is_some() == has_directories).collect();
        match self.errors() {
            _ if !skills.is_empty() => Ok(skills),
            diagnostics if diagnostics.is_empty() => Err(InstallError::NoSkills(self.location.address())),
            diagnostics => Err(InstallError::Invalid { address: self.location.address(), diagnostics }),
        }
    }

    pub fn find(&self, name: &str) -> Result<&Arc<Skill>, InstallError> {
        let id = slug(name);
        let is_named = |path: &Path| path.file_stem().is_some_and(|stem| slug(&stem.to_string_lossy()) == id);
        let by_id = self.catalog.skills.get(&id).map(|entry| &entry.skill);
        by_id.or_else(|| self.skills().find(|skill| is_named(extent(skill)))).ok_or_else(|| {
            let address = self.location.address();
            let diagnostics = self.diagnostics(|path| path.ancestors().take(2).any(is_named));
            if !diagnostics.is_empty() {
                return InstallError::Invalid { address, diagnostics };
            }
            let available = self.skills().map(|skill| &*skill.id).collect::<Vec<_>>().join(", ");
            InstallError::NotInSource { address, id: id.clone(), available }
        })
    }

    /// The ids of the skills that are not among these, nor inside them.
    pub fn others(&self, packages: &[Package]) -> Vec<String> {
        let taken = packages.iter().flat_map(|package| package.nested.iter().chain([&package.skill]));
        let mut others = self.catalog.skills.clone();
        taken.for_each(|skill| drop(others.remove(&skill.id)));
        others.keys().cloned().collect()
    }

    pub fn errors(&self) -> Vec<Diagnostic> {
        let mut diagnostics = self.diagnostics(|_| true);
        diagnostics.retain(|diagnostic| diagnostic.severity == Severity::Error);
        diagnostics
    }

    fn diagnostics(&self, include: impl Fn(&Path) -> bool) -> Vec<Diagnostic> {
        self.shown(self.catalog.diagnostics.iter().filter(|(path, _)| include(path)))
    }

    /// Paths sort by component, so those below a folder are neighbours.
    fn diagnostics_below(&self, top: &Path) -> Vec<Diagnostic> {
        self.shown(
            self.catalog.diagnostics.range(top.to_owned()..).take_while(|(path, _)| path.starts_with(top)),
        )
    }

    fn shown<'d>(
        &self,
        included: impl Iterator<Item = (&'d PathBuf, &'d Vec<Diagnostic>)>,
    ) -> Vec<Diagnostic> {
        let all =
            included.flat_map(|(path, all)| all.iter().map(move |diagnostic| (path, diagnostic.clone())));
        // A clone's own path means nothing once it is deleted.
        let is_clone = self.checkout.commit.is_some();
        all.map(
            |(path, found)| if is_clone { Diagnostic { path: self.relative(path), ..found } } else { found },
        )
        .collect()
    }

    /// Fetching what they point to would mean running a filter.
    fn lfs_pointers(&self, top: &Path, contents: &Contents) -> Vec<Diagnostic> {
        let pointers = contents.files().filter(|(_, bytes, _)| bytes.starts_with(LFS_POINTER));
        let warning = |(name, ..): (&str, &[u8], bool)| {
            let path = self.relative(&top.join(name));
            let message = "this is a Git LFS pointer, and not the file that it stands for";
            let fix = "Clone the repository with Git LFS, and add the skill by its path.";
            Diagnostic {
                fix: Some(fix.into()),
                ..diagnostic(Severity::Warning, "lfs-pointer", path.as_ref(), message)
            }
        };
        pointers.map(warning).collect()
    }

    fn relative(&self, path: &Path) -> String {
        let parts = path.strip_prefix(&self.checkout.folder).into_iter().flatten();
        parts.map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/")
    }

    pub fn pack(&self, skill: &Arc<Skill>) -> Result<Package, InstallError> {
        let top = extent(skill);
        let name = match (&skill.dir, skill.path.extension()) {
            (None, Some(extension)) => format!("{}.{}", skill.id, extension.to_string_lossy()),
            _ => skill.id.clone(),
        };
        if !is_plain_name(&name) {
            return Err(InstallError::ReservedName(name));
        }
        let contents = Contents::read(top)?;
        if skill.dir.is_some() && contents.manifest_hash().is_none() {
            return Err(InstallError::LinkedOut(skill.id.clone()));
        }
        // Seen alone, since a namesake elsewhere in the source could hide one of them.
        let inside = scan(&Sources { skills: vec![top.to_owned()], ..Sources::default() }).skills;
        let nested = inside.values().map(|entry| &entry.skill).filter(|other| is_inside(other, skill));
        // A local source may have named the `SKILL.md` and not its folder.
        let location = match self.location {
            Location::Local(_) if !top.starts_with(&self.checkout.folder) => &Location::Local(top.to_owned()),
            location => location,
        };
        let commit = self.checkout.commit.clone();
        Ok(Package {
            skill: Arc::clone(skill),
            nested: nested.cloned().collect(),
            warnings: [self.diagnostics_below(top), self.lfs_pointers(top, &contents)].concat(),
            locked: Locked::new(location, self.relative(top), commit, name.clone(), contents.hash()),
            name,
            contents,
        })
    }
}

/// The skill's directory, or its file when it has none.
pub(super) fn extent(skill: &Skill) -> &Path {
    skill.dir.as_deref().unwrap_or(&skill.path)
}

pub(super) fn is_inside(inner: &Skill, outer: &Skill) -> bool {
    inner.id != outer.id && outer.dir.as_ref().is_some_and(|dir| inner.path.starts_with(dir))
}
