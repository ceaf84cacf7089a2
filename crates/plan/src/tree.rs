//! A tree of operators.

use std::sync::Arc;

use pigiron_syntax::Span;
use serde::{Deserialize, Serialize};

use crate::{Aside, Column, Expr, FieldSet, JoinKind, Kind, Op, Pick, RelationId};

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Plan {
    pub op: Op,
    pub inputs: Vec<Plan>,
    pub origin: Aside<Origin>,
}

/// The statement that an operator comes from.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Origin {
    pub alias: Option<Arc<str>>,
    pub span: Span,
    /// Set by PARALLEL or `default_parallel`.
    pub parallel: Option<usize>,
}

impl Plan {
    pub fn new(op: Op, inputs: Vec<Plan>, origin: Origin) -> Self {
        Self { op, inputs, origin: Aside(origin) }
    }

    /// A read of a kept relation that has just these columns.
    pub fn reading(relation: RelationId, columns: Vec<Column>, origin: Origin) -> Self {
        Self::new(Op::Use { relation, picks: Pick::in_order(columns) }, Vec::new(), origin)
    }

    /// `op` on this plan's rows, as part of the same statement.
    #[must_use]
    pub fn then(self, op: Op) -> Self {
        Self { op, origin: self.origin.clone(), inputs: vec![self] }
    }

    /// A join with this plan on the left, as part of the same statement.
    #[must_use]
    pub fn join(self, kind: JoinKind, keys: Vec<(Expr, Expr)>, right: Self) -> Self {
        Self { op: Op::Join { kind, keys }, origin: self.origin.clone(), inputs: vec![self, right] }
    }

    /// Only these of its columns, in this order.
    #[must_use]
    pub fn select(mut self, columns: &[Column]) -> Self {
        if self.columns().iter().map(|column| column.id).eq(columns.iter().map(|column| column.id)) {
            return self;
        }
        if let Op::Project(all) = &mut self.op {
            let definition = |column: &Column| all.iter().find(|(defined, _)| defined.id == column.id).cloned();
            *all = columns.iter().filter_map(definition).collect();
            return self;
        }
        self.then(Op::Project(columns.iter().map(Column::passed).collect()))
    }

    /// Its columns, and these after them.
    #[must_use]
    pub fn extend(self, added: Vec<(Column, Expr)>) -> Self {
        if added.is_empty() {
            return self;
        }
        let columns = self.columns().iter().map(Column::passed).chain(added).collect();
        self.then(Op::Project(columns))
    }

    /// The rows that meet all the conditions, which are tested in order.
    #[must_use]
    pub fn filter(self, conditions: Vec<Expr>) -> Self {
        if conditions.is_empty() { self } else { self.then(Op::Filter(Expr::all(conditions))) }
    }

    /// Takes away the top operator, which has one input.
    #[must_use]
    pub fn into_input(mut self) -> Self {
        self.inputs.pop().unwrap_or(self)
    }

    /// Leaves an empty plan behind, to be replaced.
    pub fn take(&mut self) -> Self {
        std::mem::replace(self, Self::new(Op::Union(Vec::new()), Vec::new(), Origin::default()))
    }

    /// Replaces each input. `change` may add, drop or reorder columns that this operator's expressions do not read.
    #[must_use]
    pub fn map_inputs(mut self, mut change: impl FnMut(Plan) -> Plan) -> Self {
        for input in &mut self.inputs {
            let fixed = self.op.takes_whole_rows().then(|| input.columns());
            let changed = change(input.take());
            *input = if let Some(columns) = fixed { changed.select(&columns) } else { changed };
        }
        self
    }

    /// The columns that it gives, in order.
    pub fn columns(&self) -> Vec<Column> {
        let defined = || self.op.defined().into_iter().cloned();
        let passed = |inputs: usize| self.inputs.iter().take(inputs).flat_map(Self::columns);
        match &self.op {
            Op::Project(columns) => columns.iter().map(|(column, _)| column.clone()).collect(),
            Op::Group(_) | Op::Union(_) | Op::Sql(_) | Op::Stream { .. } => defined().collect(),
            Op::Rank { .. } => defined().chain(passed(1)).collect(),
            Op::Join { kind: JoinKind::Semi | JoinKind::Anti, .. } => passed(1).collect(),
            _ => passed(2).chain(defined()).collect(),
        }
    }

    pub fn ids(&self) -> FieldSet {
        self.columns().iter().map(|column| column.id).collect()
    }

    /// Calls `visit` on this plan and every one below it, but not on nested plans.
    pub fn visit<'a>(&'a self, visit: &mut impl FnMut(&'a Plan)) {
        visit(self);
        self.inputs.iter().for_each(|input| input.visit(visit));
    }

    pub fn visit_mut(&mut self, visit: &mut impl FnMut(&mut Plan)) {
        visit(self);
        self.inputs.iter_mut().for_each(|input| input.visit_mut(visit));
    }

    /// Whether `test` holds for this operator or one below it.
    pub fn has(&self, test: fn(&Op) -> bool) -> bool {
        test(&self.op) || self.inputs.iter().any(|input| input.has(test))
    }

    /// Whether it or a plan below it calls a user's function or command. Pig would make those calls for
    /// every row that the script's own filters let by.
    pub fn calls_user(&self) -> bool {
        let is_users = |expr: &Expr| matches!(&expr.kind, Kind::Call(call) if call.site().home.is_some());
        self.has(|op| matches!(op, Op::Stream { .. }))
            || self.all_exprs().into_iter().any(|expr| expr.any(&mut |expr| is_users(expr)))
    }

    /// Whether it only filters and projects a LOAD, and so gives the same rows if it is run again.
    pub fn is_plain_scan(&self) -> bool {
        match (&self.op, self.inputs.as_slice()) {
            (Op::Filter(_) | Op::Project(_), [input]) => {
                !self.op.exprs().into_iter().any(Expr::is_volatile) && input.is_plain_scan()
            }
            (op, _) => matches!(op, Op::Load { source, .. } if source.loader.home.is_none()),
        }
    }

    /// The relations that its leaves read.
    pub fn uses(&self) -> Vec<RelationId> {
        let mut found = Vec::new();
        self.visit(&mut |plan| {
            if let Op::Use { relation, .. } = plan.op {
                found.push(relation);
            }
        });
        found
    }

    /// Each scalar in it: the relation, the position of the column, and the expression.
    pub fn scalars(&self) -> Vec<(RelationId, usize, &Expr)> {
        let (mut found, mut pending) = (Vec::new(), self.all_exprs());
        while let Some(expr) = pending.pop() {
            if let Kind::Scalar { relation, position } = expr.kind {
                found.push((relation, position, expr));
            }
            pending.extend(expr.children());
        }
        found
    }

    /// The relations that it reads, as rows or as scalars.
    pub fn relations(&self) -> Vec<RelationId> {
        self.uses().into_iter().chain(self.scalars().into_iter().map(|(relation, ..)| relation)).collect()
    }

    /// The expressions of this operator and of all below it.
    pub fn all_exprs(&self) -> Vec<&Expr> {
        let mut exprs = Vec::new();
        self.visit(&mut |plan| exprs.extend(plan.op.exprs()));
        exprs
    }

    pub fn all_exprs_mut(&mut self) -> Vec<&mut Expr> {
        let (mut exprs, mut pending) = (Vec::new(), vec![self]);
        while let Some(plan) = pending.pop() {
            exprs.extend(plan.op.exprs_mut());
            pending.extend(&mut plan.inputs);
        }
        exprs
    }
}
