//! Follows a column down to where it is made, and has that operator make a part of it as a column of its own.

use pigiron_data::Type;

use crate::rewrite::fuse_nested;
use crate::{
    Aggregate, Column, Expr, FieldId, Kind, Op, Origin, Part, Pick, Plan, Presence, Reducer, Reduction, SortKey,
};

/// A column of one of the inputs with the value of `access`, if it is something that can move and gains by it.
pub(super) fn request(access: &Expr, inputs: &mut [Plan]) -> Option<Column> {
    let source = match (&access.kind, access.args.as_slice()) {
        (Kind::Field(_) | Kind::Cast(_) | Kind::Lookup(_), [source]) => source,
        (Kind::Reduce(nested), _) if !access.is_volatile() && access.reads().len() == 1 => match &nested.rows.op {
            Op::Items { bag, .. } => bag,
            _ => return None,
        },
        _ => return None,
    };
    let request = Request { access, source: source.as_column()?.id, spares_copying: false };
    inputs.iter_mut().find_map(|input| request.provide(input))
}

#[derive(Clone, Copy)]
struct Request<'a> {
    access: &'a Expr,
    source: FieldId,
    /// Whether the source would otherwise be copied on its way up.
    spares_copying: bool,
}

impl Request<'_> {
    fn provide(self, plan: &mut Plan) -> Option<Column> {
        if plan.op.defined().iter().any(|column| column.id == self.source) {
            if matches!(plan.op, Op::Union(_)) {
                return self.in_each_input(plan);
            }
            return self.natively(&mut plan.op).or_else(|| self.on_top(plan));
        }
        let copied = Self { spares_copying: true, ..self };
        match &mut plan.op {
            Op::Project(columns) => {
                columns.iter().find(|(column, _)| column.id == self.source)?;
                let column = self.provide(&mut plan.inputs[0])?;
                if columns.iter().all(|(passed, _)| *passed != column) {
                    columns.push(column.passed());
                }
                Some(column)
            }
            // Below these it would be evaluated for other rows.
            _ if self.access.can_fail() => None,
            Op::Filter(_) | Op::Limit(_) => self.provide(&mut plan.inputs[0]),
            Op::Sort(_) | Op::Rank { .. } | Op::Flatten { .. } | Op::Window(_) => copied.provide(&mut plan.inputs[0]),
            Op::Join { kind, .. } => {
                let sides = plan.inputs.iter_mut().zip(kind.pads());
                sides
                    .filter(|(_, is_padded)| !is_padded || self.keeps_null())
                    .find_map(|(side, _)| copied.provide(side))
            }
            _ => None,
        }
    }

    fn reduction(&self) -> Option<&Reduction> {
        if let Kind::Reduce(nested) = &self.access.kind { Some(nested) } else { None }
    }

    fn keeps_null(&self) -> bool {
        !self.reduction().is_some_and(|nested| matches!(nested.rows.op, Op::Items { keeps_null: false, .. }))
    }

    fn natively(self, op: &mut Op) -> Option<Column> {
        let Self { access, source, .. } = self;
        let zone = match op {
            Op::Load { source, .. } => Some(source.zone),
            Op::Stream { command, .. } => Some(command.zone),
            _ => None,
        };
        match op {
            Op::Load { picks, .. } | Op::Stream { picks, .. } | Op::Items { picks, .. } | Op::Flatten { picks, .. } => {
                let Pick { column, part } = picks.iter().find(|pick| pick.column.id == source)?;
                let (part, name) = match (&access.kind, part) {
                    (Kind::Field(position), Part::Whole) => {
                        (Part::Field(*position), Some(format!("${position}").into()))
                    }
                    (Kind::Cast(wanted), Part::Field(_)) if column.ty == Type::ByteArray && zone == Some(*wanted) => {
                        (*part, column.name.0.clone())
                    }
                    _ => return None,
                };
                Some(pick(picks, part, name.as_deref(), &access.ty))
            }
            // A side's rows are aggregated before it is known whether another side keeps the group.
            Op::Group(group)
                if !access.can_fail() || group.sides.iter().all(|side| side.presence == Presence::Optional) =>
            {
                group.sides.iter_mut().find_map(|side| aggregate(&mut side.aggregates, self.reduction()?, source))
            }
            Op::Project(columns) => {
                let (made, definition) = columns.iter().find(|(column, _)| column.id == source)?;
                let fused = match (&access.kind, &definition.kind) {
                    _ if definition.is_volatile() => return None,
                    (Kind::Field(position), Kind::Tuple) => definition.args.get(*position)?.clone(),
                    (Kind::Reduce(_), _) => {
                        let mut fused = access.clone();
                        fused.substitute(&[(made.clone(), as_nested_plan(definition)?)]);
                        fuse_nested::fuse(&mut fused);
                        fused
                    }
                    _ => return None,
                };
                let column = Column::new(None, access.ty.clone());
                columns.push((column.clone(), fused));
                Some(column)
            }
            _ => None,
        }
    }

    fn in_each_input(self, union: &mut Plan) -> Option<Column> {
        let Op::Union(columns) = &mut union.op else { return None };
        let position = columns.iter().position(|column| column.id == self.source)?;
        if self.only_trims() {
            return None;
        }
        for input in &mut union.inputs {
            let (mut own, mut access) = (input.columns(), self.access.clone());
            let source = Column { ty: columns[position].ty.clone(), ..own[position].clone() };
            access.substitute(&[(columns[position].clone(), (&source).into())]);
            let provided = Request { access: &access, source: source.id, spares_copying: false }.provide(input);
            let column = Column::new(None, access.ty.clone());
            own.push(column.clone());
            *input = input.take().extend(vec![(column, provided.as_ref().map_or(access, Expr::from))]).select(&own);
        }
        columns.push(Column::new(None, self.access.ty.clone()));
        columns.last().cloned()
    }

    fn only_trims(&self) -> bool {
        self.reduction().is_some_and(|nested| nested.aggregate.trim.is_some())
    }

    fn on_top(self, plan: &mut Plan) -> Option<Column> {
        (self.spares_copying && !self.only_trims() && !matches!(self.access.kind, Kind::Cast(_))).then(|| {
            let column = Column::new(None, self.access.ty.clone());
            *plan = plan.take().extend(vec![(column.clone(), self.access.clone())]);
            column
        })
    }
}

/// A bag that is computed, in a form that a reader of a part of it can be fused with.
fn as_nested_plan(bag: &Expr) -> Option<Expr> {
    let Kind::Call(call) = &bag.kind else { return matches!(bag.kind, Kind::Reduce(_)).then(|| bag.clone()) };
    let top = call.binding().is_top?;
    let Some(Type::Tuple(fields)) = bag.args[top.argument].ty.item() else { return None };
    let columns: Vec<_> = fields.iter().map(|field| Column::new(field.name.as_deref(), field.ty.clone())).collect();
    let key = SortKey { expr: (&columns[top.field]).into(), descending: top.descending };
    let tuple = Expr::tuple(columns.iter().map(Expr::from).collect());
    let items = Op::Items { bag: bag.args[top.argument].clone(), picks: Pick::in_order(columns), keeps_null: true };
    let sorted = Plan::new(items, Vec::new(), Origin::default()).then(Op::Sort(vec![key]));
    Some(Expr::reduce(sorted.then(Op::Limit(Expr::long(top.count as i64))), Aggregate::new(Reducer::Collect, tuple)))
}

fn pick(picks: &mut Vec<Pick>, part: Part, name: Option<&str>, ty: &Type) -> Column {
    if let Some(same) = picks.iter().find(|pick| pick.part == part && pick.column.ty == *ty) {
        return same.column.clone();
    }
    let column = Column::new(name, ty.clone());
    picks.push(Pick { column: column.clone(), part });
    column
}

/// Turns a reduction of the bag `source` into an aggregate of the rows that the bag collects.
fn aggregate(aggregates: &mut Vec<(Column, Aggregate)>, nested: &Reduction, source: FieldId) -> Option<Column> {
    let (_, bag) = aggregates.iter().find(|(column, bag)| column.id == source && bag.reducer == Reducer::Collect)?;
    let (Op::Items { picks, .. }, Some(tuple)) = (&nested.rows.op, &bag.argument) else { return None };
    let mut moved = nested.aggregate.clone();
    if moved.exprs().any(|expr| expr.reads().contains(&source)) {
        return None;
    }
    let definitions: Vec<_> = picks.iter().map(|pick| (pick.column.clone(), pick.of(tuple))).collect();
    moved.exprs_mut().for_each(|expr| expr.substitute(&definitions));
    moved.filter = bag.filter.iter().cloned().chain(moved.filter).reduce(|first, then| Expr::all(vec![first, then]));
    // Two calls of a user's aggregate, such as one that samples, can differ.
    let may_share = moved.trim.as_ref().is_none_or(|trim| trim.steps().is_none());
    if let Some((same, _)) = aggregates.iter().find(|(_, existing)| may_share && *existing == moved) {
        return Some(same.clone());
    }
    let column = Column::new(None, moved.ty());
    aggregates.push((column.clone(), moved));
    Some(column)
}
