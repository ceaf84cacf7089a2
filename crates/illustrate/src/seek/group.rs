//! Seeks the members of groups that meet some conditions.

use pigiron_data::Value;
use pigiron_plan::{Column, Comparison, Expr, FieldSet, Group, Kind, Op, Plan, Reducer, Side};

use super::join::Party;
use super::{Mode, Seeker, applied};
use crate::conditions::{holds, keyed_by, substituted};
use crate::files::BEAM_ROWS;
use crate::run::limited;

/// If fewer than one in so many of the groups at hand pass, the engine looks for more among all the real ones.
const RARE: usize = 50;
/// How many of those are taken, so that all their members are likely to fit in the beam.
const MOST_GROUPS: usize = BEAM_ROWS / 16;
/// The sizes that are tried for a group that has to be made up.
const SIZES: [usize; 12] = [2, 3, 4, 5, 6, 8, 11, 16, 21, 32, 51, 101];

impl Seeker<'_> {
    pub(super) fn group(&mut self, plan: &Plan, group: &Group, conditions: Vec<Expr>, count: usize) -> Plan {
        let keys: FieldSet = group.keys.iter().map(|key| key.id).collect();
        let (on_keys, on_bags): (Vec<_>, Vec<_>) = conditions.into_iter().partition(|it| it.reads().is_subset(&keys));
        let party = |(plan, side)| party(plan, group, side, &on_keys, &on_bags, self.mode);
        let parties: Vec<_> = plan.inputs.iter().zip(&group.sides).map(party).collect();
        let before = self.found.len();
        let groups = applied(plan, self.meet(parties.clone(), count));
        if on_bags.is_empty() || self.mode == Mode::Nearby {
            return groups.filter(on_bags);
        }
        let (keys, passing) = self.keys_and_passing(&groups, group, &on_bags);
        if passing > 0 && (self.mode != Mode::Afresh || passing * RARE >= keys.len()) {
            return groups.filter(on_bags);
        }
        if !self.mode.invents() {
            let keys = self.real_keys(plan, group, &parties, &on_keys, &on_bags, count);
            if keys.is_empty() {
                return groups.filter(on_bags);
            }
            self.found.truncate(before);
            return applied(plan, self.meet(keyed(&parties, &keys), BEAM_ROWS)).filter(on_bags);
        }
        for size in SIZES {
            self.found.truncate(before);
            let larger = applied(plan, self.meet(keyed(&parties, keys.get(..1).unwrap_or_default()), size));
            if self.keys_and_passing(&larger, group, &on_bags).1 > 0 {
                return larger.filter(on_bags);
            }
        }
        self.found.truncate(before);
        groups.filter(on_bags)
    }

    /// The key of each group, and how many groups meet the conditions.
    fn keys_and_passing(&self, groups: &Plan, group: &Group, conditions: &[Expr]) -> (Vec<Vec<Value>>, usize) {
        let exprs: Vec<_> = group.keys.iter().map(Expr::from).chain([Expr::all(conditions.to_vec())]).collect();
        let rows = self.values(groups.clone(), &exprs);
        let passing = rows.iter().filter(|row| matches!(row.last(), Some(Value::Boolean(true)))).count();
        (rows, passing)
    }

    /// The keys of groups that meet the conditions on the real data. A user's code is not run on that many rows.
    fn real_keys(
        &self,
        plan: &Plan,
        group: &Group,
        parties: &[Party],
        on_keys: &[Expr],
        on_bags: &[Expr],
        count: usize,
    ) -> Vec<Vec<Value>> {
        let input = |(party, side): (&Party, &Side)| party.plan.clone().filter(on_side(on_keys, group, side));
        let groups = applied(plan, parties.iter().zip(&group.sides).map(input).collect()).filter(on_bags.to_vec());
        let has_one_group = group.sides[0].keys.iter().all(|key| key.reads().is_empty());
        let calls_user = groups.calls_user() || self.nodes(plan).any(|node| node.calls_user);
        if has_one_group || calls_user || !self.tracer.budget.allows_seeking() {
            return Vec::new();
        }
        self.tracer.budget.spend(self.depth(plan), 0);
        self.files.query(limited(groups.select(&group.keys), count.min(MOST_GROUPS))).to_vec()
    }
}

fn keyed<'a>(parties: &[Party<'a>], keys: &[Vec<Value>]) -> Vec<Party<'a>> {
    let keyed = |party: &Party<'a>| Party {
        conditions: [keyed_by(&party.keys, keys), party.conditions.clone()].concat(),
        ..party.clone()
    };
    parties.iter().map(keyed).collect()
}

/// Conditions on the group's keys, as conditions on one side's rows.
fn on_side(conditions: &[Expr], group: &Group, side: &Side) -> Vec<Expr> {
    substituted(conditions.to_vec(), &group.keys.iter().cloned().zip(side.keys.iter().cloned()).collect::<Vec<_>>())
}

fn party<'a>(plan: &'a Plan, group: &Group, side: &Side, on_keys: &[Expr], on_bags: &[Expr], mode: Mode) -> Party<'a> {
    let bags: Vec<_> = side.aggregates.iter().map(|(bag, _)| bag.clone()).collect();
    let (own, empty): (FieldSet, _) =
        (bags.iter().map(|bag| bag.id).collect(), [vec![Value::Bag(Vec::new()); bags.len()]]);
    let holds_if_empty = |condition: &Expr| condition.reads().is_subset(&own) && holds(condition, &bags, &empty)[0];
    let may_be_absent = group.sides.len() > 1 && on_bags.iter().any(holds_if_empty);

    let mut on_members: Vec<_> = on_bags.iter().flat_map(|condition| asked_of_some_member(condition, side)).collect();
    if mode.invents() {
        on_members.extend(on_bags.iter().map(|condition| for_a_lone_member(condition, side)));
    }
    let ids = plan.ids();
    let mut conditions = on_side(&[on_keys, &on_members].concat(), group, side);
    conditions.retain(|condition| condition.reads().is_subset(&ids));
    Party { plan, keys: side.keys.clone(), conditions, may_be_absent }
}

/// Where a condition counts some of the side's rows and wants many, what those rows are like.
fn asked_of_some_member(condition: &Expr, side: &Side) -> Vec<Expr> {
    match (&condition.kind, condition.args.first().map(|first| &first.kind)) {
        (Kind::Compare(Comparison::Greater), Some(Kind::Reduce(counted))) => {
            Member::of(&counted.rows, side).map(|member| member.conditions).unwrap_or_default()
        }
        _ => Vec::new(),
    }
}

/// The condition for a group of one, whose sum, least and greatest value are all that row's.
fn for_a_lone_member(condition: &Expr, side: &Side) -> Expr {
    let mut condition = condition.clone();
    condition.rewrite(&mut |expr| {
        if let Kind::Reduce(nested) = &expr.kind
            && matches!(nested.aggregate.reducer, Reducer::Sum | Reducer::Min | Reducer::Max)
            && let Some(value) = item_of(expr, side)
        {
            *expr = value;
        }
    });
    condition
}

/// What one row of the side contributes to a bag or an aggregate.
fn item_of(expr: &Expr, side: &Side) -> Option<Expr> {
    match &expr.kind {
        Kind::Column(bag) => side.aggregates.iter().find(|(column, _)| column == bag)?.1.argument.clone(),
        Kind::Reduce(nested) => Member::of(&nested.rows, side)?.value(nested.aggregate.argument.as_ref()?),
        _ => None,
    }
}

/// A nested plan as one row of the side goes through it.
struct Member {
    columns: Vec<(Column, Expr)>,
    conditions: Vec<Expr>,
}

impl Member {
    fn of(rows: &Plan, side: &Side) -> Option<Self> {
        if let Op::Items { bag, picks, .. } = &rows.op {
            let tuple = item_of(bag, side)?;
            let columns = picks.iter().map(|pick| (pick.column.clone(), pick.of(&tuple))).collect();
            return Some(Self { columns, conditions: Vec::new() });
        }
        let mut member = Self::of(rows.inputs.first()?, side)?;
        match &rows.op {
            Op::Filter(condition) => member.conditions.extend(substituted([condition.clone()], &member.columns)),
            Op::Project(columns) => {
                let defined = |(column, expr): &(Column, Expr)| Some((column.clone(), member.value(expr)?));
                member.columns = columns.iter().map(defined).collect::<Option<_>>()?;
            }
            _ => {}
        }
        Some(member)
    }

    fn value(&self, expr: &Expr) -> Option<Expr> {
        Some(substituted([expr.clone()], &self.columns)).filter(|parts| !parts.is_empty()).map(Expr::all)
    }
}
