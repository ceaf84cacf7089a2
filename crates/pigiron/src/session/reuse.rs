//! In the shell, the rows of a slow DUMP are saved, and later jobs read them for as long as they would come out the same.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Instant;

use pigiron_engine::{Engine, Findings, Run, Saved};
use pigiron_plan::{Dataflow, Expr, Op, Plan, RelationId};
use pigiron_storage::{Access, Loader};

use super::ahead::may_read_other_files;
use super::{Session, now};

/// Some file systems keep times no finer than this, so a younger file could change again and look the same.
const SETTLED_SECONDS: i64 = 2;

#[derive(Default)]
pub(super) struct Reuse {
    /// Those under which the results were computed.
    settings: Vec<(String, String)>,
    /// The one that was used last comes last.
    results: Vec<Reusable>,
    /// What the run in hand is saving, and since when.
    saving: Option<(Basis, Instant)>,
    /// The warnings of the results that it reads.
    findings: Findings,
}

struct Reusable {
    basis: Basis,
    rows: Saved,
    findings: Findings,
}

/// All that a result follows from, apart from the settings.
#[derive(PartialEq)]
struct Basis {
    relation: RelationId,
    /// Its columns are new each time that a statement is bound, so it tells which relation the id stands for.
    plan: Plan,
    files: Vec<Stamp>,
}

/// What changes when a file does.
#[derive(PartialEq)]
struct Stamp {
    path: PathBuf,
    size: u64,
    /// In seconds since the epoch.
    modified: i64,
    /// Of a local file: its inode, and its change time, which no program can put back.
    identity: Option<(u64, i64, i64)>,
}

impl Session<'_> {
    /// Plans the outputs around the saved results that still hold, and has the run save the relation that is `dumped`.
    pub(super) fn start_run<'e>(
        &mut self,
        engine: &'e Engine,
        outputs: &[RelationId],
        dumped: Option<RelationId>,
    ) -> Run<'e> {
        let (dataflow, access, reuse) = (self.scope.binder.dataflow(), self.settings.access(), &mut self.reuse);
        let settings = self.settings.iter().filter(|(key, _)| !key.starts_with("pigiron.dump."));
        let settings = settings.map(|(key, value)| (key.to_owned(), value.to_owned())).collect();
        if settings != reuse.settings {
            *reuse = Reuse { settings, ..Reuse::default() };
        }
        (reuse.saving, reuse.findings) = Default::default();

        let (mut used, mut pending) = (Vec::new(), BTreeSet::from_iter(outputs.iter().copied()));
        while let Some(relation) = pending.pop_last().filter(|_| !reuse.results.is_empty()) {
            let plan = &dataflow[relation].plan;
            let found =
                reuse.results.extract_if(.., |it| it.basis.relation == relation && it.basis.plan == *plan).next();
            match found.filter(|found| Basis::of(dataflow, relation, &access).as_ref() == Some(&found.basis)) {
                Some(found) => used.push(found),
                None => pending.extend(plan.relations()),
            }
        }
        let given: Vec<_> = used.iter().map(|result| (result.basis.relation, &result.rows)).collect();
        let mut run = engine.resume(dataflow, outputs, &given);
        let is_new = |dumped: &RelationId| outputs == [*dumped] && given.iter().all(|(saved, _)| saved != dumped);
        if let Some(dumped) = dumped.filter(is_new).filter(|_| self.scope.is_interactive && self.settings.reuses()) {
            reuse.saving = Basis::of(dataflow, dumped, &access).map(|basis| (basis, Instant::now()));
            reuse.saving.iter().for_each(|_| run.save_next());
        }
        for Reusable { basis, findings, .. } in &used {
            reuse.findings.add(findings);
            let alias = basis.plan.origin.0.alias.as_deref().unwrap_or("@");
            self.console.meter.iter_mut().for_each(|meter| meter.reused.push(format!("`{alias}`")));
        }
        reuse.results.extend(used);
        run.allow_for_saved(reuse.bytes());
        run
    }

    /// The warnings of all that ran, and of all that would have.
    pub(super) fn finish_run(&mut self, mut run: Run) -> Findings {
        let (reuse, saved, room) = (&mut self.reuse, run.take_saved(), run.room_for_saved());
        let mut findings = run.finish();
        findings.add(&reuse.findings);
        if let Some(((basis, began), rows)) = reuse.saving.take().zip(saved)
            && began.elapsed() >= self.settings.slow()
        {
            let mut result = Reusable { basis, rows, findings: Findings::default() };
            result.findings.add(&findings);
            reuse.results.push(result);
            while reuse.bytes() > room {
                reuse.results.remove(0);
            }
        }
        findings
    }
}

impl Reuse {
    fn bytes(&self) -> usize {
        self.results.iter().map(|result| result.rows.bytes()).sum()
    }
}

impl Drop for Basis {
    fn drop(&mut self) {
        super::drop_deep(self.plan.take());
    }
}

impl Basis {
    /// `None` if the relation could come out differently with no sign of it here, or has effects.
    fn of(dataflow: &Dataflow, relation: RelationId, access: &Access) -> Option<Self> {
        let varies = |op: &Op| {
            may_read_other_files(op) || matches!(op, Op::Sql(_)) || op.exprs().into_iter().any(Expr::is_volatile)
        };
        let mut plans = below(dataflow, [relation]);
        if plans.any(|plan| plan.has(varies)) {
            return None;
        }
        let mut paths = Vec::new();
        for source in dataflow.sources(relation) {
            let place = access.place(&source.base, &source.location);
            let files = Loader::of(&source.loader).ok()?.files(&place, source.schema.as_deref()).ok()?;
            paths.extend(files.into_iter().map(|file| PathBuf::from(file.path)));
        }
        let mut listings = BTreeMap::new();
        let files = paths.iter().map(|path| Stamp::of(path, access, &mut listings)).collect::<Option<Vec<_>>>()?;
        let is_settled = files.iter().all(|file| file.modified + SETTLED_SECONDS < now() / 1000);
        is_settled.then(|| Self { relation, plan: dataflow[relation].plan.clone(), files })
    }
}

/// The size and the time of each file in some remote folders, which costs one request and not one for each file.
type Listings<'a> = BTreeMap<&'a Path, BTreeMap<PathBuf, (u64, i64)>>;

impl Stamp {
    fn of<'a>(path: &'a Path, access: &Access, listings: &mut Listings<'a>) -> Option<Self> {
        if access.remote(path).ok()?.is_none() {
            let file = fs::metadata(path).ok().filter(fs::Metadata::is_file)?;
            let identity = Some((file.ino(), file.ctime(), file.ctime_nsec()));
            return Some(Self { path: path.to_owned(), size: file.len(), modified: file.mtime(), identity });
        }
        let folder = path.parent()?;
        if !listings.contains_key(folder) {
            let children = access.children(folder).ok()?.into_iter();
            listings.insert(folder, children.map(|(path, status)| (path, (status.size, status.modified))).collect());
        }
        let &(size, modified) = listings.get(folder)?.get(path)?;
        Some(Self { path: path.to_owned(), size, modified, identity: None })
    }
}

/// The plans of these relations and of all that they depend on, each once.
pub(super) fn below(dataflow: &Dataflow, tops: impl IntoIterator<Item = RelationId>) -> impl Iterator<Item = &Plan> {
    let mut pending = BTreeSet::from_iter(tops);
    std::iter::from_fn(move || {
        let plan = &dataflow[pending.pop_last()?].plan;
        pending.extend(plan.relations());
        Some(plan)
    })
}
