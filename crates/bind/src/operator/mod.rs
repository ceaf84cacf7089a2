//! Binds relational operators: one operator of a script in, a plan and its schema out.

mod cube;
pub(crate) mod filter;
mod flatten;
mod generate;
mod group;
mod join;
mod keys;
mod load;
mod native;
mod nested;
mod order;
mod sql;
mod stream;
mod union;

use pigiron_data::Type;
use pigiron_plan::{Op, Origin, PartFiles};
use pigiron_syntax::ast::{self, GroupKey, OperatorKind};
use pigiron_syntax::{Diagnostic, Result, Span, limits};

use crate::binder::NestedSchemas;
use crate::context::Context;
use crate::expr::Scope;
use crate::row::{Row, Rows};
use crate::{Binder, Catalog};

/// How many fields a schema can have, nested ones included. A JOIN of a relation with its copy doubles them.
const SCHEMA_FIELDS: usize = 100_000;

/// The most part files that PARALLEL gives.
const PART_FILES: usize = 100_000;

/// An operator's input, and where the script names it.
struct Input {
    rows: Rows,
    span: Span,
}

impl Binder {
    pub(crate) fn operator(
        &mut self,
        operator: &ast::Operator,
        origin: &Origin,
        catalog: &mut dyn Catalog,
    ) -> Result<(Rows, NestedSchemas)> {
        let (origin, mut inputs) = (&Origin { parallel: self.parallel(operator), ..origin.clone() }, Vec::new());
        for relation in relations(&operator.kind) {
            let id = self.input(relation, catalog)?;
            inputs.push(Input { rows: self.read(id, origin), span: relation.span() });
        }
        let before = inputs.first().map(|input| input.rows.part_files).unwrap_or_default();
        let mut nested = NestedSchemas::new();
        let mut rows = apply(&Context::new(self, origin), operator, inputs, &mut nested, catalog)?;
        check_size(&rows.row, operator.span)?;
        if let (OperatorKind::Native(native), Op::Load { source, .. }) = (&operator.kind, &rows.plan.op) {
            self.native(native, source, catalog)?;
        }
        rows.part_files = self.part_files(operator, before);
        Ok((rows, nested))
    }

    fn parallel(&self, operator: &ast::Operator) -> Option<usize> {
        let parallel = operator.parallel.map(|count| count as usize).filter(|count| *count > 0);
        parallel.or(self.settings.default_parallel).map(|count| count.min(PART_FILES))
    }

    /// Follows how Pig cuts a script into MapReduce jobs. `before` is that of the first input.
    fn part_files(&self, operator: &ast::Operator, before: PartFiles) -> PartFiles {
        let reducers = PartFiles { reduced: true, count: self.parallel(operator) };
        let one_reducer = PartFiles { reduced: true, count: Some(1) };
        let is = |using: &Option<ast::Text>, hints: &[&str]| {
            using.as_ref().is_some_and(|using| hints.iter().any(|hint| using.value.eq_ignore_ascii_case(hint)))
        };
        match &operator.kind {
            OperatorKind::Foreach { .. } | OperatorKind::Filter { .. } | OperatorKind::Sample { .. } => before,
            OperatorKind::Stream { .. } => before,
            OperatorKind::Join { using, .. } if is(using, &["replicated", "repl"]) => before,
            OperatorKind::Join { using, .. } | OperatorKind::Group { using, .. }
                if is(using, &["merge", "merge-sparse", "collected"]) =>
            {
                PartFiles::default()
            }
            OperatorKind::Load(_)
            | OperatorKind::Native(_)
            | OperatorKind::Union { .. }
            | OperatorKind::Rank { .. } => PartFiles::default(),
            OperatorKind::Group { inputs, .. } if inputs.iter().all(has_constant_key) => one_reducer,
            OperatorKind::Limit { .. } => one_reducer,
            _ => reducers,
        }
    }
}

fn check_size(row: &Row, span: Span) -> Result<()> {
    let (mut level, mut size): (Vec<_>, _) = (row.columns.iter().map(|column| &column.ty).collect(), 0);
    // A bag and its tuple are two levels, and a script can spell out as many bags as it can nest.
    for _ in 0..=2 * limits::NESTING {
        size += level.len();
        if size > SCHEMA_FIELDS {
            return Err(Diagnostic::unsupported(span, format!("a schema of more than {SCHEMA_FIELDS} fields")));
        } else if level.is_empty() {
            return Ok(());
        }
        level = level.into_iter().flat_map(inner_types).take(SCHEMA_FIELDS + 1).collect();
    }
    Err(Diagnostic::unsupported(span, format!("a schema more than {} levels deep", 2 * limits::NESTING)))
}

fn inner_types(ty: &Type) -> Vec<&Type> {
    match ty {
        Type::Tuple(fields) => fields.iter().map(|field| &field.ty).collect(),
        Type::Bag(tuple) => vec![&tuple.ty],
        Type::OpenTuple(item) | Type::Map(item) => vec![item],
        _ => Vec::new(),
    }
}

fn has_constant_key(input: &ast::GroupInput) -> bool {
    match &input.key {
        GroupKey::All => true,
        GroupKey::By(keys) => keys.iter().all(|key| matches!(key.kind, ast::ExprKind::Constant(_))),
    }
}

fn relations(operator: &OperatorKind) -> Vec<&ast::Relation> {
    match operator {
        OperatorKind::Load(_) | OperatorKind::Native(_) | OperatorKind::Sql(_) => Vec::new(),
        OperatorKind::Foreach { input, .. }
        | OperatorKind::Filter { input, .. }
        | OperatorKind::Cube { input, .. }
        | OperatorKind::Order { input, .. }
        | OperatorKind::Rank { input, .. }
        | OperatorKind::Limit { input, .. }
        | OperatorKind::Sample { input, .. }
        | OperatorKind::Distinct { input }
        | OperatorKind::Stream { input, .. } => vec![input],
        OperatorKind::Group { inputs, .. } => inputs.iter().map(|input| &input.input).collect(),
        OperatorKind::Join { inputs, .. } => inputs.iter().map(|input| &input.input).collect(),
        OperatorKind::Cross { inputs } | OperatorKind::Union { inputs, .. } => inputs.iter().collect(),
    }
}

fn apply(
    context: &Context<'_>,
    operator: &ast::Operator,
    mut inputs: Vec<Input>,
    nested: &mut NestedSchemas,
    catalog: &mut dyn Catalog,
) -> Result<Rows> {
    let mut only = || inputs.remove(0).rows;
    match &operator.kind {
        OperatorKind::Load(statement) => load::load(context, statement, catalog),
        OperatorKind::Foreach { block, .. } => {
            let Rows { plan, row, .. } = only();
            nested::foreach(Scope::new(context, &row), plan, block, nested)
        }
        OperatorKind::Filter { condition, .. } => filter::filter(context, only(), condition),
        OperatorKind::Sample { fraction, .. } => filter::sample(context, only(), fraction),
        OperatorKind::Distinct { .. } => Ok(only().then(Op::Distinct)),
        OperatorKind::Limit { count, .. } => {
            let rows = only();
            let op = order::limit(&Scope::new(context, &rows.row), count, true)?;
            Ok(rows.then(op))
        }
        OperatorKind::Order { keys, using, .. } => {
            let rows = only();
            let op = order::sort(&Scope::new(context, &rows.row), keys, using.as_ref())?;
            Ok(rows.then(op))
        }
        OperatorKind::Rank { keys, dense, .. } => order::rank(context, only(), keys, *dense),
        OperatorKind::Cube { clauses, .. } => cube::cube(context, only(), clauses),
        OperatorKind::Group { inputs: sides, .. } => group::group(context, inputs, sides),
        OperatorKind::Join { inputs: sides, kind, .. } => join::join(context, inputs, sides, *kind),
        OperatorKind::Sql(query) => sql::sql(context, query, catalog),
        OperatorKind::Cross { .. } => join::cross(context, inputs),
        OperatorKind::Union { on_schema, .. } => union::union(context, inputs, *on_schema),
        OperatorKind::Stream { through, schema, .. } => {
            stream::stream(context, only(), through, schema.as_ref(), catalog)
        }
        OperatorKind::Native(native) => load::load(context, &native.load, catalog),
    }
}

/// The fields or the bag of each input are named after it, so the names must differ.
fn check_distinct_inputs(operator: &str, inputs: &[Input]) -> Result<()> {
    let mut seen = std::collections::HashSet::new();
    let Some(Input { rows, span }) = inputs.iter().find(|input| !seen.insert(&input.rows.row.name)) else {
        return Ok(());
    };
    let name = &rows.row.name;
    Err(Diagnostic::invalid(*span, format!("`{name}` is an input of this {operator} twice"))
        .label("its fields would have the same names as the first one's")
        .hint(format!("make a copy first: `other = FOREACH {name} GENERATE *;`")))
}
