//! Seeks rows of several inputs that have the same keys.

use pigiron_data::Value;
use pigiron_plan::rewrite::Rewriter;
use pigiron_plan::{Expr, Kind, Op, Plan};

use super::{Mode, Seeker, applied};
use crate::conditions::{holds, is_null, keyed_by, not, substituted};
use crate::run::{Rows, instead_of};

/// When a row must have no match, all the matches have to be found, so fewer rows are sought in the first place.
const MATCHES_FOR_A_KEY: usize = 16;

/// One input of a JOIN or a GROUP, and what is asked of its rows.
#[derive(Clone)]
pub(super) struct Party<'a> {
    pub plan: &'a Plan,
    pub keys: Vec<Expr>,
    pub conditions: Vec<Expr>,
    /// Whether a condition further up holds if it has no rows.
    pub may_be_absent: bool,
}

/// The inputs of a GROUP or of a chain of joins, each with its keys.
pub(super) fn sides(plan: &Plan) -> Vec<(&Plan, Vec<Expr>)> {
    match (&plan.op, plan.inputs.as_slice()) {
        (Op::Group(group), inputs) => inputs.iter().zip(group.sides.iter().map(|side| side.keys.clone())).collect(),
        (Op::Join { keys, .. }, [left, right]) => {
            let (left_keys, right_keys) = keys.iter().cloned().unzip();
            let mut all = if matches!(left.op, Op::Join { .. }) { sides(left) } else { vec![(left, left_keys)] };
            all.push((right, right_keys));
            all
        }
        _ => Vec::new(),
    }
}

impl Seeker<'_> {
    pub(super) fn join(&mut self, written: &Plan, conditions: Vec<Expr>, count: usize) -> Plan {
        // The optimizer knows what a condition implies for each side, and for the other one's keys.
        let rewriter = Rewriter::new(|expr| pigiron_eval::constant(expr).ok(), Vec::new());
        let refined = rewriter.refine(written.clone().filter(conditions));
        let (plan, mut rest) = match &refined.op {
            Op::Filter(condition) => (&refined.inputs[0], condition.clone().conjuncts()),
            _ => (&refined, Vec::new()),
        };
        let (Op::Join { kind, keys }, [left, right]) = (&plan.op, plan.inputs.as_slice()) else {
            return instead_of(written, Rows::default());
        };
        let (left_keys, right_keys) = keys.iter().cloned().unzip();
        let mut parties = Vec::new();
        for ((plan, keys), is_padded) in [(left, left_keys), (right, right_keys)].into_iter().zip(kind.pads()) {
            let (ids, columns) = (plan.ids(), plan.columns());
            let nulls = [vec![Value::Null; columns.len()]];
            let is_own = |condition: &Expr| condition.reads().is_subset(&ids);
            let may_be_absent = is_padded && rest.iter().any(|it| is_own(it) && holds(it, &columns, &nulls)[0]);
            let conditions = rest.extract_if(.., |it| !may_be_absent && is_own(it)).collect();
            parties.push(Party { plan, keys, conditions, may_be_absent });
        }
        let inputs = if self.mode.invents() && !parties.iter().any(|party| party.may_be_absent) {
            self.pair_up(parties, &rest, count)
        } else {
            self.meet(parties, count)
        };
        applied(plan, inputs).filter(rest)
    }

    /// A plan for each party.
    pub(super) fn meet(&mut self, mut parties: Vec<Party>, count: usize) -> Vec<Plan> {
        if parties.len() == 1 {
            return parties.into_iter().map(|only| self.seek(only.plan, only.conditions, count)).collect();
        }
        let first = self.first(&parties);
        let is_narrow = parties.iter().any(|party| party.may_be_absent) && self.mode == Mode::Afresh;
        let leading = self.lead(&mut parties[first], if is_narrow { count / MATCHES_FOR_A_KEY } else { count });
        let mut keys = self.values(leading.clone(), &parties[first].keys);
        keys.retain(|key| !key.iter().any(Value::is_null));
        keys.truncate(if self.mode.invents() { 1 } else { usize::MAX });
        let follow = |(position, party): (usize, Party)| match position == first {
            true => leading.clone(),
            false if party.may_be_absent && self.mode != Mode::Afresh => instead_of(party.plan, Rows::default()),
            false => self.seek(party.plan, [keyed_by(&party.keys, &keys), party.conditions].concat(), count),
        };
        parties.into_iter().enumerate().map(follow).collect()
    }

    /// One row of one of two parties, and rows of the other that have its keys and meet the conditions on both.
    fn pair_up(&mut self, mut parties: Vec<Party>, on_both: &[Expr], count: usize) -> Vec<Plan> {
        let first = self.first(&parties);
        let leading = self.lead(&mut parties[first], 1);
        let (columns, other) = (leading.columns(), &parties[1 - first]);
        let fields: Vec<_> = columns.iter().map(Expr::from).collect();
        let mut rows = self.values(leading.clone(), &[parties[first].keys.as_slice(), &fields].concat());
        rows.truncate(1);
        let values = rows.iter().flat_map(|row| &row[other.keys.len()..]);
        let known =
            columns.iter().zip(values).map(|(it, value)| (it.clone(), Expr::literal(value.clone(), it.ty.clone())));
        let on_both = substituted(on_both.to_vec(), &known.collect::<Vec<_>>());
        let following = match rows.is_empty() {
            true => instead_of(other.plan, Rows::default()),
            false => {
                self.seek(other.plan, [keyed_by(&other.keys, &rows), other.conditions.clone(), on_both].concat(), count)
            }
        };
        if first == 0 { vec![leading, following] } else { vec![following, leading] }
    }

    fn lead(&mut self, party: &mut Party, count: usize) -> Plan {
        let mut conditions = std::mem::take(&mut party.conditions);
        if self.mode != Mode::Afresh {
            conditions.extend(party.keys.iter().map(|key| not(is_null(key))));
        }
        self.seek(party.plan, conditions, count.max(1))
    }

    /// The party that leaves the least choice: one whose keys are given, or else the one with the fewest rows. When
    /// there are examples to start from, it is the one whose rows are the hardest to come by.
    fn first(&self, parties: &[Party]) -> usize {
        let rank = |party: &Party| {
            let asked: Vec<_> = party.conditions.iter().chain(party.plan.all_exprs()).collect();
            let is_free = match self.mode {
                Mode::Afresh => {
                    !asked.iter().any(|it| it.any(&mut |it| matches!(it.kind, Kind::In | Kind::MayJoin(_))))
                }
                _ => asked.is_empty(),
            };
            let ease = match self.mode {
                Mode::Afresh => party.plan.uses().iter().map(|used| self.sample[used.0].rows.len()).min(),
                _ => Some(usize::MAX - self.depth(party.plan)),
            };
            (party.may_be_absent, is_free, ease)
        };
        (0..parties.len()).min_by_key(|&position| rank(&parties[position])).unwrap_or(0)
    }
}
