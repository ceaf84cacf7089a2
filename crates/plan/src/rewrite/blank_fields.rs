//! Has a LOAD leave null the fields of a tuple or a bag that nothing reads, and leave out the unread keys of a map,
//! so that their text is not converted.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use pigiron_data::{Field, Type};

use super::Rewriter;
use crate::{Aggregate, Column, Expr, FieldId, Kind, Op, Pick, Plan, Reducer};

pub(super) fn apply(mut plan: Plan, _: &Rewriter) -> Plan {
    let mut reads = Reads::default();
    plan.visit(&mut |plan| {
        if let Op::Load { picks, .. } = &plan.op {
            let nested =
                picks.iter().filter(|pick| fields_of(&pick.column.ty).is_some() || is_map_of_atoms(&pick.column.ty));
            reads.0.extend(nested.map(|pick| (pick.column.id, Used::default())));
        }
    });
    if reads.0.is_empty() {
        return plan;
    }
    // A map in a bag is read above the step that names it, so a first pass only finds those names.
    let mut first = reads.clone();
    first.plan(&plan);
    reads.0.extend(first.0.values().flat_map(|used| &used.maps).map(|&id| (id, Used::default())));
    plan.ids().iter().for_each(|id| drop(reads.0.remove(id)));
    reads.plan(&plan);
    let blank = |column: &mut Column| {
        if let Some(used) = reads.0.get(&column.id).filter(|_| fields_of(&column.ty).is_some()) {
            column.ty = blanked(&column.ty, &used.fields);
        }
    };
    plan.visit_mut(&mut |plan| {
        let Op::Load { source, picks } = &mut plan.op else { return };
        let is_alone = |pick: &&Pick| picks.iter().filter(|other| other.part == pick.part).count() == 1;
        for Pick { column, part } in picks.iter().filter(is_alone) {
            if let Some((position, keys)) = part.position().zip(reads.keys_of(column)) {
                Arc::make_mut(source).map_keys.insert(position, keys.into_iter().collect());
            }
        }
    });
    plan.visit_mut(&mut |plan| match &mut plan.op {
        Op::Project(columns) => columns.iter_mut().for_each(|(column, _)| blank(column)),
        op => op.defined_mut().into_iter().for_each(blank),
    });
    for expr in plan.all_exprs_mut() {
        expr.rewrite(&mut |expr| {
            if let Kind::Column(column) = &mut expr.kind
                && reads.0.contains_key(&column.id)
            {
                blank(column);
                expr.ty = column.ty.clone();
            }
        });
    }
    plan
}

/// A malformed nested value makes the whole map null, so each of those has to be read.
fn is_map_of_atoms(ty: &Type) -> bool {
    matches!(ty, Type::Map(value) if !value.is_complex())
}

/// Whether such a column is null does not depend on its keys.
fn is_a_map(expr: &Expr) -> bool {
    expr.as_column().is_some() && is_map_of_atoms(&expr.ty)
}

fn fields_of(ty: &Type) -> Option<&[Field]> {
    match ty {
        Type::Tuple(fields) => Some(fields),
        Type::Bag(tuple) => fields_of(&tuple.ty),
        _ => None,
    }
}

/// A nested field keeps its type, as its brackets decide where the next field starts.
fn blanked(ty: &Type, used: &BTreeSet<usize>) -> Type {
    let field = |(position, field): (usize, &Field)| {
        if used.contains(&position) || field.ty.is_complex() { field.clone() } else { Field::unnamed(Type::Null) }
    };
    let tuple = Type::tuple(fields_of(ty).unwrap_or_default().iter().enumerate().map(field));
    if matches!(ty, Type::Bag(_)) { Type::bag(tuple) } else { tuple }
}

#[derive(Clone, Default)]
struct Used {
    fields: BTreeSet<usize>,
    keys: BTreeSet<String>,
    /// The columns that a bag's maps become, and whether one is also read in some other way.
    maps: BTreeSet<FieldId>,
    has_other_reads: bool,
}

/// What is read of each loaded column. A column that is read whole is taken out.
#[derive(Clone, Default)]
struct Reads(HashMap<FieldId, Used>);

impl Reads {
    /// The only keys that are read of a map, or of any map in a bag.
    fn keys_of(&self, column: &Column) -> Option<BTreeSet<String>> {
        let used = self.0.get(&column.id)?;
        if is_map_of_atoms(&column.ty) {
            return Some(used.keys.clone());
        }
        let mut nested = fields_of(&column.ty)?.iter().filter(|field| field.ty.is_complex()).peekable();
        nested.peek().filter(|_| matches!(column.ty, Type::Bag(_)) && !used.has_other_reads)?;
        let keys = used.maps.iter().map(|map| Some(&self.0.get(map)?.keys)).collect::<Option<Vec<_>>>()?;
        nested.all(|field| is_map_of_atoms(&field.ty)).then(|| keys.into_iter().flatten().cloned().collect())
    }

    fn used(&mut self, source: &Expr) -> Option<&mut Used> {
        self.0.get_mut(&source.as_column()?.id)
    }

    fn plan(&mut self, plan: &Plan) {
        plan.visit(&mut |plan| match &plan.op {
            Op::Items { bag: list, picks, .. } | Op::Flatten { list, picks } => self.picks(list, picks),
            Op::Project(columns) => {
                columns
                    .iter()
                    .filter(|(column, expr)| expr.as_column() != Some(column))
                    .for_each(|(_, expr)| self.expr(expr));
            }
            op if op.takes_whole_rows() => {
                plan.inputs.iter().flat_map(Plan::ids).for_each(|id| drop(self.0.remove(&id)))
            }
            op => op.exprs().into_iter().for_each(|expr| self.expr(expr)),
        });
    }

    fn picks(&mut self, list: &Expr, picks: &[Pick]) {
        match picks.iter().map(|pick| pick.part.position()).collect::<Option<Vec<_>>>() {
            Some(positions) => self.fields(list, positions),
            None => self.expr(list),
        }
        if let Some(used) = self.used(list) {
            used.maps.extend(picks.iter().filter(|pick| is_map_of_atoms(&pick.column.ty)).map(|pick| pick.column.id));
        }
    }

    fn fields(&mut self, source: &Expr, positions: Vec<usize>) {
        // FLATTEN of a map reads all its entries.
        match self.used(source).filter(|_| !is_map_of_atoms(&source.ty)) {
            Some(used) => used.fields.extend(positions),
            None => self.expr(source),
        }
    }

    fn aggregate(&mut self, aggregate: &Aggregate) {
        match &aggregate.argument {
            Some(counted) if aggregate.reducer == Reducer::Count && is_a_map(counted) => {
                aggregate.filter.iter().for_each(|filter| self.expr(filter));
            }
            _ => aggregate.exprs().for_each(|expr| self.expr(expr)),
        }
    }

    fn expr(&mut self, expr: &Expr) {
        match &expr.kind {
            Kind::Column(column) => drop(self.0.remove(&column.id)),
            Kind::Field(position) => {
                self.fields(&expr.args[0], vec![*position]);
                self.used(&expr.args[0]).into_iter().for_each(|used| used.has_other_reads = true);
            }
            Kind::Lookup(key) => match self.used(&expr.args[0]) {
                Some(used) => _ = used.keys.insert(key.clone()),
                None => self.expr(&expr.args[0]),
            },
            Kind::Reduce(nested) => {
                self.plan(&nested.rows);
                self.aggregate(&nested.aggregate);
            }
            Kind::IsNull if is_a_map(&expr.args[0]) => {}
            _ => expr.args.iter().for_each(|argument| self.expr(argument)),
        }
    }
}
