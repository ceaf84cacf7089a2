//! Copies a relation's plan into one tree, with the plans of the relations that it uses in place of its leaves.
//!
//! Every column of the copy is new, so two copies can meet in a join. A column that is only renamed keeps one id from
//! where it is made to where it is last read, which lets rewrites follow it by id.

use std::collections::{BTreeSet, HashMap};

use crate::{Column, Dataflow, Expr, FieldId, FieldSet, Kind, Op, Plan, RelationId};

/// Uses of `kept` relations stay as leaves.
pub(crate) fn expand(dataflow: &Dataflow, plan: &Plan, kept: &BTreeSet<RelationId>) -> Plan {
    let mut copy = plan.clone();
    Expander { dataflow, kept, renamed: HashMap::new() }.plan(&mut copy);
    copy
}

/// The same plan with new columns.
pub(crate) fn copy(plan: &Plan) -> Plan {
    expand(&Dataflow::default(), plan, &plan.uses().into_iter().collect())
}

struct Expander<'a> {
    dataflow: &'a Dataflow,
    kept: &'a BTreeSet<RelationId>,
    renamed: HashMap<FieldId, Column>,
}

impl Expander<'_> {
    fn plan(&mut self, plan: &mut Plan) {
        plan.inputs.iter_mut().for_each(|input| self.plan(input));
        plan.op.exprs_mut().into_iter().for_each(|expr| self.expr(expr));
        match &mut plan.op {
            Op::Use { relation, picks } if !self.kept.contains(relation) => {
                let used = expand(self.dataflow, &self.dataflow[*relation].plan, self.kept);
                let all = used.columns();
                let picked: Vec<_> = picks.iter().map(|pick| all[pick.part.position().unwrap_or(0)].clone()).collect();
                self.renamed.extend(picks.iter().map(|pick| pick.column.id).zip(picked.iter().cloned()));
                *plan = used.select(&picked);
            }
            Op::Project(columns) => {
                let (input, mut passed) = (plan.inputs[0].ids(), FieldSet::new());
                for (column, expr) in columns {
                    let same = expr.as_column().filter(|read| input.contains(&read.id) && passed.insert(read.id));
                    self.rename(column, same.cloned());
                }
            }
            op => op.defined_mut().into_iter().for_each(|column| self.rename(column, None)),
        }
    }

    fn rename(&mut self, column: &mut Column, same_as: Option<Column>) {
        let new = same_as.unwrap_or_else(|| column.twin());
        self.renamed.insert(column.id, new.clone());
        *column = new;
    }

    fn expr(&mut self, expr: &mut Expr) {
        match &mut expr.kind {
            Kind::Column(column) => {
                if let Some(new) = self.renamed.get(&column.id) {
                    column.clone_from(new);
                }
            }
            Kind::Reduce(nested) => {
                self.plan(&mut nested.rows);
                nested.aggregate.exprs_mut().for_each(|expr| self.expr(expr));
            }
            _ => expr.args.iter_mut().for_each(|argument| self.expr(argument)),
        }
    }
}
