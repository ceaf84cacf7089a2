//! Has a LOAD leave null the fields of a tuple or a bag that nothing reads, and leave out the unread keys of a map,
//! so that their text is not converted.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use pigiron_data::{Field, Type};

use super::Rewriter;
use crate::{Column, Expr, FieldId, Kind, Op, Pick, Plan};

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
        for Pick { column, part } in picks.iter().filter(|pick| is_map_of_atoms(&pick.column.ty)).filter(is_alone) {
            let keys = reads.0.get(&column.id).map(|used| used.keys.iter().cloned().collect());
            Arc::make_mut(source).map_keys.extend(part.position().zip(keys));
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

#[derive(Default)]
struct Used {
    fields: BTreeSet<usize>,
    keys: BTreeSet<String>,
}

/// What is read of each loaded column. A column that is read whole is taken out.
#[derive(Default)]
struct Reads(HashMap<FieldId, Used>);

impl Reads {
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
    }

    fn fields(&mut self, source: &Expr, positions: Vec<usize>) {
        // FLATTEN of a map reads all its entries.
        match source.as_column().filter(|_| !is_map_of_atoms(&source.ty)).and_then(|column| self.0.get_mut(&column.id))
        {
            Some(used) => used.fields.extend(positions),
            None => self.expr(source),
        }
    }

    fn expr(&mut self, expr: &Expr) {
        match &expr.kind {
            Kind::Column(column) => drop(self.0.remove(&column.id)),
            Kind::Field(position) => self.fields(&expr.args[0], vec![*position]),
            Kind::Lookup(key) => match expr.args[0].as_column().and_then(|column| self.0.get_mut(&column.id)) {
                Some(used) => _ = used.keys.insert(key.clone()),
                None => self.expr(&expr.args[0]),
            },
            Kind::Reduce(nested) => {
                self.plan(&nested.rows);
                nested.aggregate.exprs().for_each(|expr| self.expr(expr));
            }
            _ => expr.args.iter().for_each(|argument| self.expr(argument)),
        }
    }
}
