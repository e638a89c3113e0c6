//! Works out what adding, restoring or updating would change. Nothing here writes to the home.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::path::{Path, PathBuf};

use skillwire_catalog::{Catalog, Skill, claimed_id};
use skillwire_common::HomeLayout;
use skillwire_protocol::{Diagnostic, Severity};

use super::InstallError;
use super::contents::Contents;
use super::git::Checkout;
use super::lock::{Integrity, Lock, Locked, Verified, installed};
use super::package::{Package, Shelf, extent, is_inside};
use super::source::{Location, Source};
use crate::{Sources, read_bounded, real_path, scan};

#[derive(Debug, Default)]
pub struct Plan {
    pub steps: Vec<Step>,
    /// The skills that are up to date already.
    pub unchanged: Vec<String>,
    /// The skills for which no step could be made.
    pub failures: Vec<(String, InstallError)>,
    /// The skills of a collection that are not taken.
    pub passed_over: Vec<String>,
    /// Why other files of a collection do not load.
    pub broken: Vec<Diagnostic>,
}

/// The installation or update of one skill.
#[derive(Debug)]
pub struct Step {
    pub package: Package,
    pub target: PathBuf,
    /// The diff from the version that it replaces, if there is one.
    pub diff: Option<String>,
    /// Why it may be carried out only when forced, or not at all if it [is blocked](Self::is_blocked).
    pub objection: Option<InstallError>,
    /// The key that it has in the lock file now.
    pub locked_as: Option<String>,
    /// The earlier version's place and hash.
    pub replaces: Option<(PathBuf, String)>,
}

impl Step {
    /// The skill at the path that it will have, and its files by name.
    pub fn as_installed(&self) -> (Skill, BTreeMap<&str, &[u8]>) {
        let skill = &*self.package.skill;
        let dir = skill.dir.as_ref().map(|_| self.target.clone());
        let inside = dir.as_ref().zip(skill.path.file_name()).map(|(dir, name)| dir.join(name));
        let path = inside.unwrap_or_else(|| self.target.clone());
        let files = self.package.files().map(|(name, bytes, _)| (name, bytes)).collect();
        (Skill { path, dir, ..skill.clone() }, files)
    }

    /// Forcing does not help: the skill would be written, and another of its name would stay in use.
    pub fn is_blocked(&self) -> bool {
        matches!(self.objection, Some(InstallError::Outranked { .. }))
    }

    fn new(lock: &Lock, package: Package, earlier: Option<PathBuf>) -> Result<Self, InstallError> {
        let target = lock.folder.join(&package.name);
        if earlier.as_ref() != Some(&target) && target.symlink_metadata().is_ok() {
            return Err(InstallError::Occupied(target));
        }
        let before = earlier.as_deref().map(installed).transpose()?.flatten();
        let diff = before.as_ref().map(|before| before.diff(&package.contents, &package.name));
        let replaces = earlier.zip(before.as_ref().map(Contents::hash));
        Ok(Self { package, target, diff, objection: None, locked_as: None, replaces })
    }
}

/// Takes the `chosen` skills of the source, or with none chosen, all. `catalog` is what `roots` hold now.
pub fn plan_add(
    home: &Path,
    roots: &Sources,
    catalog: &Catalog,
    source: &Source,
    chosen: &[String],
) -> Result<Plan, InstallError> {
    let lock = Lock::of_home(home)?;
    let checkout = Checkout::of(&source.location)?;
    let shelf = Shelf::open(&checkout, &source.location, &source.path)?;
    let mut skills = match chosen {
        [] => shelf.defaults()?,
        _ => chosen.iter().map(|name| shelf.find(name)).collect::<Result<_, _>>()?,
    };
    // In this order a skill comes right before those inside it, which are installed with it.
    skills.sort_by_key(|skill| extent(skill));
    skills.dedup_by(|later, earlier| later.id == earlier.id || is_inside(later, earlier));
    let packages = skills.into_iter().map(|skill| shelf.pack(skill)).collect::<Result<Vec<_>, _>>()?;

    let mut plan = Plan::default();
    if chosen.is_empty() && shelf.own()?.is_none() {
        (plan.passed_over, plan.broken) = (shelf.others(&packages), shelf.errors());
    }
    let in_home = scan(&Sources { skills: vec![lock.folder.clone()], ..Sources::default() });
    let outranking = outranking(home, roots, catalog);
    let step = |package: Package| {
        let id = package.skill.id.clone();
        let earlier = earlier_version(&lock, &in_home, &package)?;
        let namesake = [&package.skill]
            .into_iter()
            .chain(&package.nested)
            .find_map(|skill| catalog.skills.get(&skill.id));
        let conflict = namesake.map(|entry| (entry.skill.id.clone(), entry.skill.path.clone()));
        let conflict =
            conflict.or_else(|| earlier.clone().filter(|path| path.exists()).map(|path| (id.clone(), path)));
        let blocker = blocker(&package, earlier.as_deref(), &outranking, &in_home);
        let installed = lock.entry(&id).map(|_| lock.verify(&id)).transpose()?;
        let edited = installed.filter(|state| state.status == Integrity::Modified);
        let objection = blocker
            .or(edited.map(|state| InstallError::Edited(state.location)))
            .or(conflict.map(|(id, path)| InstallError::Conflict { id, path }));
        Ok(Step { objection, ..Step::new(&lock, package, earlier)? })
    };
    let is_collection = packages.len() > 1;
    for package in packages {
        let id = package.skill.id.clone();
        match step(package) {
            Ok(step) => plan.steps.push(step),
            // The others can still be looked at and chosen.
            Err(error @ InstallError::Occupied(_)) if is_collection => plan.failures.push((id, error)),
            Err(error) => return Err(error),
        }
    }
    Ok(plan)
}

/// By id, the files in roots that rank above `<home>/skills`. A broken one shadows too.
fn outranking(home: &Path, roots: &Sources, catalog: &Catalog) -> BTreeMap<String, PathBuf> {
    let own = real_path(&home.join(HomeLayout::SKILLS));
    let mut higher: Vec<_> =
        roots.skills.iter().map(|root| real_path(root)).take_while(|root| *root != own).collect();
    higher.push(real_path(&home.join(HomeLayout::agent_skills("default"))));
    let loaded = catalog.skills.values().filter(|entry| higher.contains(&entry.root));
    let broken = catalog.diagnostics.iter().filter(|(path, found)| {
        higher.iter().any(|root| path.starts_with(root))
            && !path.is_symlink()
            && found.iter().any(|diagnostic| diagnostic.severity == Severity::Error)
    });
    let broken =
        broken.filter_map(|(path, _)| Some((claimed_id(path, &read_bounded(path).ok()?), path.clone())));
    broken.chain(loaded.map(|entry| (entry.skill.id.clone(), entry.skill.path.clone()))).collect()
}

/// A file that the install would leave in place, and that would then win or contest one of the package's ids.
fn blocker(
    package: &Package,
    earlier: Option<&Path>,
    outranking: &BTreeMap<String, PathBuf>,
    in_home: &Catalog,
) -> Option<InstallError> {
    [&package.skill].into_iter().chain(&package.nested).find_map(|skill| {
        let neighbour = in_home.skills.get(&skill.id).map(|entry| &entry.skill.path);
        let mut files = outranking.get(&skill.id).into_iter().chain(neighbour);
        let path = files.find(|path| earlier.is_none_or(|earlier| !path.starts_with(earlier)))?;
        Some(InstallError::Outranked { id: skill.id.clone(), path: path.clone() })
    })
}

/// The place in the home of the skill that this package would replace. Replacing never takes another skill along.
fn earlier_version(
    lock: &Lock,
    in_home: &Catalog,
    package: &Package,
) -> Result<Option<PathBuf>, InstallError> {
    let id = &package.skill.id;
    if let Some(place) = lock.location(id).filter(|place| place.exists()) {
        return Ok(Some(place));
    }
    let place = match in_home.skills.get(id) {
        Some(entry) => extent(&entry.skill).to_owned(),
        None => lock.folder.join(&package.name),
    };
    let is_broken_skill =
        || in_home.diagnostics.keys().any(|path| path.ancestors().take(2).any(|part| part == place));
    if !in_home.skills.contains_key(id) && !is_broken_skill() {
        return Ok(None);
    }
    let is_replaced = |other: &str| other == id || package.nested.iter().any(|skill| skill.id == other);
    let holds_others =
        in_home.skills.iter().any(|(id, other)| other.skill.path.starts_with(&place) && !is_replaced(id));
    if holds_others || place == lock.folder { Err(InstallError::Occupied(place)) } else { Ok(Some(place)) }
}

/// Brings back exactly what the lock file lists.
pub fn plan_restore(home: &Path) -> Result<Plan, InstallError> {
    let lock = Lock::of_home(home)?;
    let ids: Vec<_> = lock.ids().map(String::from).collect();
    Ok(plan_each(&lock, &ids, |checkouts, state| {
        if state.status == Integrity::Intact {
            return Ok(None);
        }
        let mut package = checkouts.package(&state.id, &state.locked, &state.locked.pinned())?;
        if !state.locked.matches(&package.contents) {
            return Err(InstallError::HashMismatch {
                address: state.locked.source.clone(),
                id: state.id.clone(),
            });
        }
        package.locked.reference.clone_from(&state.locked.reference);
        Ok(Some(package))
    }))
}

/// Follows each skill's source to its newest version. With no ids, it does so for all installed skills.
pub fn plan_update(home: &Path, ids: &[String]) -> Result<Plan, InstallError> {
    let lock = Lock::of_home(home)?;
    let all: Vec<_> = lock.ids().map(String::from).collect();
    Ok(plan_each(&lock, if ids.is_empty() { &all } else { ids }, |checkouts, state| {
        let package = checkouts.package(&state.id, &state.locked, &state.locked.location())?;
        // PVYai's hash says nothing about the other files.
        let is_same = state.locked.installed_as.is_some() && state.locked.matches(&package.contents);
        Ok((!is_same || state.status == Integrity::Missing).then_some(package))
    }))
}

fn plan_each(
    lock: &Lock,
    ids: &[String],
    wanted: impl Fn(&mut Checkouts, &Verified) -> Result<Option<Package>, InstallError>,
) -> Plan {
    let mut checkouts = Checkouts::default();
    let mut step = |id: &String| {
        let state = lock.verify(id)?;
        let Some(package) = wanted(&mut checkouts, &state)? else { return Ok(None) };
        let is_edited = match state.status {
            Integrity::Missing => false,
            Integrity::Modified => true,
            // Any difference in a file that PVYai's hash does not cover may be the user's.
            Integrity::Intact => {
                state.locked.installed_as.is_none()
                    && installed(&state.location)?
                        .is_some_and(|now| now.len() > 1 && now.hash() != package.locked.hash)
            }
        };
        let objection = is_edited.then(|| InstallError::Edited(state.location.clone()));
        Ok(Some(Step {
            objection,
            locked_as: Some(id.clone()),
            ..Step::new(lock, package, Some(state.location))?
        }))
    };
    let mut plan = Plan::default();
    for id in ids {
        match step(id) {
            Ok(Some(step)) => plan.steps.push(step),
            Ok(None) => plan.unchanged.push(id.clone()),
            Err(error) => plan.failures.push((id.clone(), error)),
        }
    }
    plan
}

/// Fetches a collection once, however many of its skills are installed.
#[derive(Default)]
struct Checkouts(BTreeMap<Location, Checkout>);

impl Checkouts {
    fn package(&mut self, id: &str, locked: &Locked, location: &Location) -> Result<Package, InstallError> {
        let checkout = match self.0.entry(location.clone()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => new.insert(Checkout::of(location)?),
        };
        let shelf = Shelf::open(checkout, location, &locked.path)?;
        match shelf.own()? {
            Some(skill) if skill.id != id && locked.installed_as.is_some() => {
                Err(InstallError::Renamed { id: id.to_owned(), renamed: skill.id.clone() })
            }
            Some(skill) => shelf.pack(skill),
            None => shelf.pack(shelf.find(id)?),
        }
    }
}
