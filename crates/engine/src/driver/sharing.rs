//! Finds the scans of one file in several plans, and makes them one where that is cheaper.
//!
//! The shared scan reads the fields of them all, for the rows that any of them wants, and each then filters for itself.

use std::sync::Arc;

use pigiron_plan::rewrite::SHARE_SCANS;
use pigiron_plan::{Expr, FieldSet, Kind, Op, Part, Pick, Plan, RelationId, Source};

use super::Run;
use crate::error::Result;
use crate::explanation::Purpose;
use crate::inputs::Input;
use crate::lower::{is_never_true, text_source};
use crate::physical::operator::Branch;
use crate::physical::source::PigSource;

// Costs for each row, in units of converting one field.
const COST_OF_SPLITTING_A_BYTE: f64 = 0.035;
const COST_OF_INFLATING_A_BYTE: f64 = 1.0;
const COST_OF_FILTERING_A_FIELD: f64 = 0.3;
const COST_OF_KEEPING_A_FIELD: f64 = 2.0;

/// A LOAD, and the conditions that are tested as it is scanned.
struct Scan {
    source: Arc<Source>,
    picks: Vec<Pick>,
    conditions: Vec<Expr>,
}

impl Scan {
    fn of(plan: &Plan) -> Option<Self> {
        match (&plan.op, plan.inputs.as_slice()) {
            (Op::Load { source, picks }, _) => {
                Some(Self { source: source.clone(), picks: picks.clone(), conditions: Vec::new() })
            }
            (Op::Filter(condition), [load @ Plan { op: Op::Load { .. }, .. }]) => {
                let conditions = condition.clone().conjuncts().into_iter().take_while(Expr::is_pure).collect();
                Some(Self { conditions, ..Self::of(load)? })
            }
            _ => None,
        }
    }

    /// One scan that gives all that these do.
    fn covering(scans: &[Scan]) -> Self {
        let (mut picks, mut alternatives) = (Vec::<Pick>::new(), Vec::new());
        for scan in scans {
            let mut renamed = Vec::new();
            for pick in &scan.picks {
                let position = place_of(pick, &picks).unwrap_or_else(|| {
                    picks.push(Pick { column: pick.column.twin(), part: pick.part });
                    picks.len() - 1
                });
                renamed.push((pick.column.clone(), Expr::from(&picks[position].column)));
            }
            let mut conditions = scan.conditions.clone();
            conditions.iter_mut().for_each(|condition| condition.substitute(&renamed));
            alternatives.push(conditions);
        }
        let mut conditions = alternatives[0].clone();
        conditions.retain(|condition| alternatives.iter().all(|others| others.contains(condition)));
        alternatives.iter_mut().for_each(|rest| rest.retain(|condition| !conditions.contains(condition)));
        if alternatives.iter().all(|rest| !rest.is_empty()) {
            conditions.push(Expr::test(Kind::Or, alternatives.into_iter().map(Expr::all).collect()));
        }
        let widest = scans.iter().max_by_key(|scan| scan.source.schema.as_ref().map(Vec::len)).unwrap_or(&scans[0]);
        let keys_of_all = |&position: &usize| {
            let readers = scans.iter().filter(|scan| scan.picks.iter().any(|pick| pick.part == Part::Field(position)));
            let keys: Option<Vec<_>> = readers.map(|scan| scan.source.map_keys.get(&position).cloned()).collect();
            Some((position, keys?.concat()))
        };
        let map_keys = scans.iter().flat_map(|scan| scan.source.map_keys.keys()).filter_map(keys_of_all).collect();
        Self { source: Arc::new(Source { map_keys, ..Source::clone(&widest.source) }), picks, conditions }
    }

    fn plan(&self, like: &Plan) -> Plan {
        let load = Op::Load { source: self.source.clone(), picks: self.picks.clone() };
        Plan::new(load, Vec::new(), like.origin.0.clone()).filter(self.conditions.clone())
    }
}

fn place_of(pick: &Pick, among: &[Pick]) -> Option<usize> {
    among.iter().position(|other| other.part == pick.part && other.column.ty.same_layout(&pick.column.ty))
}

/// What stands above a scan in its job.
#[derive(Clone, Copy, Default)]
struct Above {
    /// An operator that reads several inputs in one job.
    merges: bool,
    /// An operator that may leave its input unread for a while, or for good.
    may_not_read: bool,
}

impl Above {
    fn and(self, plan: &Plan) -> Self {
        let (merges, may_not_read) = match &plan.op {
            Op::Load { .. } | Op::Project(_) | Op::Flatten { .. } | Op::Sort(_) | Op::Group(_) | Op::Distinct => {
                (false, false)
            }
            Op::Filter(condition) => (false, is_never_true(condition)),
            Op::Union(_) => (true, false),
            Op::Join { .. } | Op::Limit(_) | Op::Rank { .. } => (false, true),
            _ => (true, true),
        };
        Self { merges: self.merges || merges, may_not_read: self.may_not_read || may_not_read }
    }

    /// A branch that is left unread holds up its fork until its job ends, and the job may be waiting on that fork.
    fn could_deadlock(self) -> bool {
        self.merges && self.may_not_read
    }
}

/// Gathers the scans that `is_allowed`, by the file that they read.
fn find_scans<'a>(plan: &'a mut Plan, above: Above, is_allowed: fn(Above) -> bool, found: &mut Vec<Vec<&'a mut Plan>>) {
    let above = above.and(plan);
    let Some(scan) = Scan::of(plan) else {
        return plan.inputs.iter_mut().for_each(|input| find_scans(input, above, is_allowed, found));
    };
    let is_same = |others: &&mut Vec<&mut Plan>| {
        others.iter().all(|other| Scan::of(other).is_some_and(|other| other.source.reads_as(&scan.source)))
    };
    match found.iter_mut().find(is_same) {
        _ if !is_allowed(above) => {}
        Some(others) => others.push(plan),
        None => found.push(vec![plan]),
    }
}

/// Has the plan read the shared scan's result in place of its own LOAD, and not test again what that has tested.
fn redirect(plan: &mut Plan, relation: RelationId, shared: &Scan) {
    let Some(own) = Scan::of(plan) else { return };
    let places = own.picks.iter().filter_map(|pick| Some((pick.column.clone(), place_of(pick, &shared.picks)?)));
    let renamed: Vec<_> =
        places.clone().map(|(column, place)| (column, Expr::from(&shared.picks[place].column))).collect();
    let is_tested = |condition: &Expr| {
        let mut condition = condition.clone();
        condition.substitute(&renamed);
        shared.conditions.contains(&condition)
    };
    let conditions = plan.op.exprs().into_iter().flat_map(|condition| condition.clone().conjuncts());
    let conditions = conditions.filter(|condition| !is_tested(condition)).collect();
    let picks = places.map(|(column, place)| Pick { column, part: Part::Field(place) }).collect();
    *plan = Plan::new(Op::Use { relation, picks }, Vec::new(), plan.origin.0.clone()).filter(conditions);
}

/// Copying the maps of the rows that pass a branch's filter costs more than looking a key up in every row.
fn look_up_before_filters(plan: &mut Plan) {
    let (Op::Project(columns), [Plan { op: Op::Filter(_), inputs, .. }]) = (&mut plan.op, plan.inputs.as_mut_slice())
    else {
        return plan.inputs.iter_mut().for_each(look_up_before_filters);
    };
    let [scan @ Plan { op: Op::Use { .. }, .. }] = inputs.as_mut_slice() else {
        return inputs.iter_mut().for_each(look_up_before_filters);
    };
    let mut early = Vec::new();
    for (column, expr) in columns {
        if matches!(expr.kind, Kind::Lookup(_)) && expr.args[0].as_column().is_some() {
            let twin = column.twin();
            early.push((twin.clone(), std::mem::replace(expr, (&twin).into())));
        }
    }
    *scan = scan.take().extend(early);
}

impl Run<'_> {
    /// Keeps what the plans need of a pipe; and, if they run as `several_jobs`, of a file that is costly to read.
    pub(super) fn keep_shared_scans<'p>(
        &mut self,
        plans: impl Iterator<Item = &'p mut Plan>,
        several_jobs: bool,
    ) -> Result<()> {
        let mut found = Vec::new();
        plans.for_each(|plan| find_scans(plan, Above::default(), |_| true, &mut found));
        for mut users in found.into_iter().filter(|users| users.len() > 1) {
            let whole = |user: &&mut Plan| Some(Scan { conditions: Vec::new(), ..Scan::of(user)? });
            let scans: Vec<_> = users.iter().filter_map(whole).collect();
            let shared = match self.inputs.of(&scans[0].source)?.has_pipe() {
                true => Some(Scan::covering(&scans)),
                // A scan of plain text is cheap, and cheaper still once a join has given it keys to filter by.
                false if several_jobs => self.worth_sharing(&users, true)?,
                false => None,
            };
            let Some(shared) = shared else { continue };
            let relation = self.new_relation();
            self.keep(relation, &shared.plan(users[0]), (0..shared.picks.len()).collect(), Purpose::Shared)?;
            users.iter_mut().for_each(|user| redirect(user, relation, &shared));
        }
        Ok(())
    }

    /// For plans that are one job each and run at the same time: pushes one scan to them all.
    pub(super) fn fork_shared_scans<'p>(&mut self, plans: impl Iterator<Item = &'p mut Plan>) -> Result<()> {
        // A cluster runs each plan apart.
        let plans = plans.filter(|_| self.remote.is_none());
        let (mut plans, mut found) = (plans.collect::<Vec<_>>(), Vec::new());
        plans
            .iter_mut()
            .for_each(|plan| find_scans(plan, Above::default(), |above| !above.could_deadlock(), &mut found));
        for users in found {
            let Some(shared) = self.worth_sharing(&users, false)? else { continue };
            let (fork, scan) = (self.new_relation().0, shared.plan(users[0]));
            self.engine.forks.open(fork, users.len());
            for (index, user) in users.into_iter().enumerate() {
                let relation = self.new_relation();
                self.branches.insert(relation, (Branch { fork, index }, scan.clone()));
                redirect(user, relation, &shared);
            }
        }
        plans.into_iter().for_each(look_up_before_filters);
        Ok(())
    }

    /// The files under a plan that gives the same rows if it is run again.
    pub(super) fn files_to_scan_again(&mut self, plan: &Plan) -> Result<Option<Input>> {
        Ok(match (&plan.op, plan.inputs.as_slice()) {
            _ if !plan.is_plain_scan() => None,
            (Op::Load { source, .. }, _) => Some(self.inputs.of(source)?).filter(|input| !input.has_pipe()),
            (_, inputs) => self.files_to_scan_again(&inputs[0])?,
        })
    }

    /// The share of the files that no condition rules out by a partition folder.
    fn unskipped_share(&self, scan: &Scan, input: &Input) -> f64 {
        if input.files.len() < 2 {
            return 1.0;
        }
        let Scan { source, picks, conditions } = scan;
        // A failure here is left for the real scan to meet.
        text_source(source, input, picks, conditions.clone(), &FieldSet::new(), &self.engine.config)
            .and_then(|spec| PigSource::new(spec, &Arc::default()).to_read(&input.files))
            .map_or(1.0, |files| files.len() as f64 / input.files.len() as f64)
    }

    fn worth_sharing(&mut self, users: &[&mut Plan], is_kept: bool) -> Result<Option<Scan>> {
        let scans: Vec<Scan> = users.iter().filter_map(|plan| Scan::of(plan)).collect();
        if scans.len() < 2
            || !self.engine.rewriter.allows(&SHARE_SCANS)
            || users.iter().any(|plan| !plan.scalars().is_empty())
        {
            return Ok(None);
        }
        let input = self.inputs.of(&scans[0].source)?;
        let files = &input.files;
        // Each scan of such a file reads only its own columns.
        if input.loader.is_columnar() {
            return Ok(None);
        }
        let is_compressed = files.iter().any(|file| !file.is_splittable);
        if is_kept && !is_compressed {
            return Ok(None);
        }
        let rows = self.sample(&scans[0].source, &[], Vec::new())?.rows.max(1.0);
        let bytes = files.iter().map(|file| file.size).sum::<u64>() as f64 / rows;
        let reading = bytes * if is_compressed { COST_OF_INFLATING_A_BYTE } else { COST_OF_SPLITTING_A_BYTE };
        let mut weigh = |scan: &Scan| -> Result<(f64, f64)> {
            let tested = Expr::all(scan.conditions.clone()).reads().len() as f64;
            let passing = self.sample(&scan.source, &scan.picks, scan.conditions.clone())?.share;
            Ok((
                self.unskipped_share(scan, &input) * (reading + tested) + passing * (scan.picks.len() as f64 - tested),
                passing,
            ))
        };
        let mut shared = Scan::covering(&scans);
        let (mut together, passing) = weigh(&shared)?;
        together += if is_kept { passing * shared.picks.len() as f64 * COST_OF_KEEPING_A_FIELD } else { 0.0 };
        let (mut apart, shared_by_all) = (0.0, shared.conditions.iter().filter(|test| test.kind != Kind::Or).count());
        for scan in &scans {
            apart += weigh(scan)?.0;
            together += passing
                * scan.picks.len() as f64
                * COST_OF_FILTERING_A_FIELD
                * f64::from(scan.conditions.len() > shared_by_all);
        }
        // The branches of a SPLIT often take all the rows between them, and each tests its own condition anyway.
        if passing >= 1.0 {
            shared.conditions.retain(|condition| condition.kind != Kind::Or);
        }
        Ok((together < apart).then_some(shared).inspect(|_| self.engine.rewriter.note(&SHARE_SCANS)))
    }
}
