//! What an operator reads and gives: a plan, and the schema that names its columns.

use std::sync::Arc;

use pigiron_data::{Field, Type};
use pigiron_plan::{Column, Expr, Kind, Op, Origin, Part, PartFiles, Pick, Plan};

use crate::names::Schema;

/// An expression with the name that a field made from it has.
#[derive(Clone, Debug)]
pub(crate) struct Named {
    pub name: Option<String>,
    pub expr: Expr,
}

impl Named {
    pub fn new(name: impl Into<String>, expr: Expr) -> Self {
        Self { name: Some(name.into()), expr }
    }

    pub fn field(&self) -> Field {
        Field { name: self.name.clone(), ty: self.expr.ty.clone() }
    }
}

impl From<Expr> for Named {
    fn from(expr: Expr) -> Self {
        Self { name: None, expr }
    }
}

/// One entry of a list of fields, keys or arguments, once `*` and ranges are expanded.
#[derive(Clone, Debug)]
pub(crate) enum Item {
    One(Named),
    /// As many fields as this open tuple has.
    Rest(Expr),
}

impl Item {
    /// The field, or the open tuple as one value.
    pub fn into_named(self) -> Named {
        match self {
            Self::One(named) => named,
            Self::Rest(tuple) => tuple.into(),
        }
    }

    /// The fields, if their number is known.
    pub fn all_known(items: &[Item]) -> Option<Vec<Named>> {
        items.iter().map(|item| if let Self::One(named) = item { Some(named.clone()) } else { None }).collect()
    }

    /// Puts `prefix::` before the name, if there is one.
    pub fn prefixed(mut self, prefix: &str) -> Self {
        if let Self::One(Named { name: Some(name), .. }) = &mut self {
            *name = format!("{prefix}::{name}");
        }
        self
    }
}

/// A tuple whose fields have these names.
pub(crate) fn tuple(fields: Vec<Named>) -> Expr {
    let ty = Type::tuple(fields.iter().map(Named::field));
    Expr::new(Kind::Tuple, fields.into_iter().map(|field| field.expr).collect(), ty)
}

pub(crate) fn picks_by_position(columns: &[Column]) -> Vec<Pick> {
    let pick = |(position, column): (usize, &Column)| Pick { column: column.clone(), part: Part::Field(position) };
    columns.iter().enumerate().map(pick).collect()
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Row {
    /// The alias of the relation or the name of the bag.
    pub name: Arc<str>,
    /// For an operator in parentheses, whose name means nothing to a person, its keyword.
    pub inline: Option<&'static str>,
    pub schema: Option<Vec<Field>>,
    /// One for each field; with no schema, one open tuple.
    pub columns: Vec<Column>,
    /// For the rows of a GROUP, the name of each part of the key.
    pub keys: Vec<Option<String>>,
}

impl Row {
    /// New columns for tuples of this type, and the picks that fill them.
    pub fn unpack(name: &str, tuple: &Type) -> (Self, Vec<Pick>) {
        let row = Self { name: name.into(), ..Self::default() };
        if let Type::Tuple(fields) = tuple {
            let columns: Vec<_> =
                fields.iter().map(|field| Column::new(field.name.as_deref(), field.ty.clone())).collect();
            let picks = picks_by_position(&columns);
            (Self { schema: Some(fields.to_vec()), columns, ..row }, picks)
        } else {
            let column = Column::new(Some(name).filter(|name| !name.is_empty()), tuple.clone());
            (Self { columns: vec![column.clone()], ..row }, vec![Pick { column, part: Part::Whole }])
        }
    }

    /// A row whose fields are these columns or, unless `is_known`, are inside the one column.
    pub fn of_columns(columns: Vec<Column>, is_known: bool) -> Self {
        let field =
            |column: &Column| Field { name: column.name.0.as_deref().map(str::to_owned), ty: column.ty.clone() };
        Self { schema: is_known.then(|| columns.iter().map(field).collect()), columns, ..Self::default() }
    }

    pub fn schema(&self) -> Schema<'_> {
        Schema { inline: self.inline, ..Schema::of(&self.name, self.schema.as_deref()) }
    }

    /// What `*` stands for.
    pub fn items(&self) -> Vec<Item> {
        let Some(fields) = &self.schema else { return vec![Item::Rest(self.tuple())] };
        let item =
            |(field, column): (&Field, &Column)| Item::One(Named { name: field.name.clone(), expr: column.into() });
        fields.iter().zip(&self.columns).map(item).collect()
    }

    /// The whole row as one value.
    pub fn tuple(&self) -> Expr {
        match self.schema {
            Some(_) => tuple(self.items().into_iter().map(Item::into_named).collect()),
            None => Expr::from(&self.columns[0]),
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Rows {
    pub plan: Plan,
    pub row: Row,
    pub part_files: PartFiles,
}

impl Rows {
    pub fn leaf(op: Op, row: Row, origin: &Origin) -> Self {
        Self { plan: Plan::new(op, Vec::new(), origin.clone()), row, part_files: PartFiles::default() }
    }

    /// Adds an operator that keeps the columns.
    #[must_use]
    pub fn then(self, op: Op) -> Self {
        Self { plan: self.plan.then(op), ..self }
    }
}
