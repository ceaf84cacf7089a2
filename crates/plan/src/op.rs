//! The relational operators, each without its inputs.

use std::collections::BTreeMap;
use std::sync::Arc;

use pigiron_data::{Field, Value, Zone};
pub use pigiron_functions::FuncSpec;
use pigiron_syntax::Span;
use serde::{Deserialize, Serialize};

use crate::{Aggregate, Column, Command, Expr, FieldSet, Kind, Plan, RelationId, Sql};

/// An operator gives its input's columns unless it says otherwise. The inputs of one operator share no column.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Op {
    /// Reads files. Each pick converts its field to its column's type. [`Part::Whole`] is an open tuple of bytearrays.
    Load {
        source: Arc<Source>,
        picks: Vec<Pick>,
    },
    /// Reads an earlier relation, whose columns are its fields.
    Use {
        relation: RelationId,
        picks: Vec<Pick>,
    },
    /// Rows that the plan itself holds. Each pick is of a field, whose values have the type of the pick's column.
    Values {
        rows: Arc<[Vec<Value>]>,
        picks: Vec<Pick>,
    },
    /// The leaf of a nested plan: the tuples of a bag. A null bag has none; with `keeps_null` it also makes the
    /// result of the whole reduction null.
    Items {
        bag: Expr,
        picks: Vec<Pick>,
        keeps_null: bool,
    },
    /// Gives only these columns. One that passes through unchanged may keep its id.
    Project(Vec<(Column, Expr)>),
    Filter(Expr),
    /// Repeats each row for every item of a bag or a map, adding the picks. A null one gives one row of nulls.
    Flatten {
        list: Expr,
        picks: Vec<Pick>,
    },
    /// GROUP and COGROUP: gives the keys, then each side's aggregates.
    Group(Group),
    /// Adds to each row the aggregates of all the rows that have its keys.
    Window(Side),
    /// Two inputs, and pairs of keys with the same layout. A null key matches nothing. With no keys it is a CROSS.
    Join {
        kind: JoinKind,
        keys: Vec<(Expr, Expr)>,
    },
    /// Gives these columns. Each input has as many, in the same order and with the same layouts.
    Union(Vec<Column>),
    /// Gives the query's columns. It has an input for each scan of a table, with just the columns that the scan reads.
    Sql(Sql),
    /// Sends its input's columns through a program, and gives the picks of the lines that come back, as a LOAD does.
    /// Nothing is known of the program, so nothing moves past it and it is never run twice.
    Stream {
        command: Arc<Command>,
        picks: Vec<Pick>,
    },
    Sort(Vec<SortKey>),
    /// The count is a long that reads no column of the input.
    Limit(Expr),
    Distinct,
    /// Adds a first column. With no keys it numbers the rows in their order, and with keys it sorts them too.
    Rank {
        keys: Vec<SortKey>,
        dense: bool,
        rank: Column,
    },
}

/// A column that comes from a row or an item.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Pick {
    pub column: Column,
    pub part: Part,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Part {
    Whole,
    /// Null past the end.
    Field(usize),
}

impl Part {
    pub fn position(self) -> Option<usize> {
        if let Self::Field(position) = self { Some(position) } else { None }
    }
}

impl Pick {
    /// Each column from the field at its own position.
    pub fn in_order(columns: Vec<Column>) -> Vec<Self> {
        columns.into_iter().enumerate().map(|(position, column)| Self { column, part: Part::Field(position) }).collect()
    }

    /// This pick's value, given an expression for the whole tuple.
    pub fn of(&self, tuple: &Expr) -> Expr {
        match (self.part, &tuple.kind) {
            (Part::Whole, _) => tuple.clone(),
            (Part::Field(position), Kind::Tuple) if position < tuple.args.len() => tuple.args[position].clone(),
            (Part::Field(position), _) => Expr::new(Kind::Field(position), vec![tuple.clone()], self.column.ty.clone()),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Source {
    /// As the script gives it, after parameters: files, folders or globs, separated by commas.
    pub location: String,
    /// The working folder when the LOAD was read.
    pub base: String,
    pub loader: FuncSpec,
    /// The LOAD's schema, after AS.
    pub schema: Option<Vec<Field>>,
    /// The loader's own schema, which AS may have renamed and cast.
    pub stored: Option<Vec<Field>>,
    /// For the positions of some maps, the only keys that are read.
    pub map_keys: BTreeMap<usize, Vec<String>>,
    /// The zone of times that have no offset.
    pub zone: Zone,
    /// Of the location.
    pub span: Span,
}

impl Source {
    /// Whether the two give the same fields at the same positions, wherever they are written. One may declare more.
    pub fn reads_as(&self, other: &Self) -> bool {
        let agree = |a: &[Field], b: &[Field]| a.starts_with(b) || b.starts_with(a);
        self.schema.as_deref().zip(other.schema.as_deref()).map_or(self.schema == other.schema, |(a, b)| agree(a, b))
            && *self
                == Self {
                    span: self.span,
                    schema: self.schema.clone(),
                    map_keys: self.map_keys.clone(),
                    ..other.clone()
                }
    }
}

/// Rows of one side with equal keys are a group, nulls included. Groups of different sides meet only if no key is null.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Group {
    pub keys: Vec<Column>,
    /// One for each input.
    pub sides: Vec<Side>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Side {
    /// With the layouts of the group's keys.
    pub keys: Vec<Expr>,
    pub presence: Presence,
    /// The side's bag is one of these, until rewrites replace it with what is read from it.
    pub aggregates: Vec<(Column, Aggregate)>,
}

impl Side {
    pub fn exprs(&self) -> impl Iterator<Item = &Expr> {
        self.keys.iter().chain(self.aggregates.iter().flat_map(|(_, aggregate)| aggregate.exprs()))
    }

    pub fn exprs_mut(&mut self) -> impl Iterator<Item = &mut Expr> {
        self.keys.iter_mut().chain(self.aggregates.iter_mut().flat_map(|(_, aggregate)| aggregate.exprs_mut()))
    }

    /// Removes the pure conditions that the filters of all its aggregates have, and gives them.
    pub(crate) fn take_shared_conditions(&mut self) -> Vec<Expr> {
        let conditions = |of: &Aggregate| of.filter.iter().cloned().flat_map(Expr::conjuncts).collect::<Vec<_>>();
        let filters: Vec<_> = self.aggregates.iter().map(|(_, aggregate)| conditions(aggregate)).collect();
        let is_shared = |condition: &&Expr| condition.is_pure() && filters.iter().all(|own| own.contains(condition));
        let shared: Vec<Expr> = filters.first().into_iter().flatten().filter(is_shared).cloned().collect();
        if shared.is_empty() || self.exprs().any(Expr::is_volatile) {
            return Vec::new();
        }
        for ((_, aggregate), mut rest) in self.aggregates.iter_mut().zip(filters) {
            rest.retain(|condition| !shared.contains(condition));
            aggregate.filter = (!rest.is_empty()).then(|| Expr::all(rest));
        }
        shared
    }

    /// New columns for the values of its keys.
    pub fn key_columns(&self) -> Vec<Column> {
        let name = |key: &Expr| key.as_column().and_then(|column| column.name.0.clone());
        self.keys.iter().map(|key| Column::new(name(key).as_deref(), key.ty.clone())).collect()
    }
}

/// Which groups are kept, by whether one side has rows in them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Presence {
    Optional,
    Required,
    Forbidden,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum JoinKind {
    Inner,
    Left,
    Right,
    Full,
    /// The left rows that have a match, without the right's columns.
    Semi,
    /// The left rows that have none.
    Anti,
    /// An inner join in which a null key matches a null key.
    NullsMatch,
}

impl JoinKind {
    /// For the left input and the right, whether its columns can be nulls that stand for no row.
    pub fn pads(self) -> [bool; 2] {
        [matches!(self, Self::Right | Self::Full), matches!(self, Self::Left | Self::Full)]
    }

    /// For the left input and the right, whether a row with no match can be in the result.
    pub fn keeps_unmatched(self) -> [bool; 2] {
        [matches!(self, Self::Left | Self::Full | Self::Anti), matches!(self, Self::Right | Self::Full)]
    }
}

/// Null is the smallest value.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct SortKey {
    pub expr: Expr,
    pub descending: bool,
}

/// The body of an accessor and of its `_mut` twin, which differ only in how they borrow.
macro_rules! exprs {
    ($op:expr, $iter:ident, $exprs:ident, $($borrow:tt)+) => {
        match $op {
            Op::Load { .. } | Op::Use { .. } | Op::Union(_) | Op::Sql(_) | Op::Distinct => Vec::new(),
            Op::Stream { .. } | Op::Values { .. } => Vec::new(),
            Op::Items { bag: expr, .. } | Op::Flatten { list: expr, .. } | Op::Filter(expr) | Op::Limit(expr) => vec![expr],
            Op::Project(columns) => columns.$iter().map(|(_, expr)| expr).collect(),
            Op::Group(group) => group.sides.$iter().flat_map(Side::$exprs).collect(),
            Op::Window(side) => side.$exprs().collect(),
            Op::Join { keys, .. } => keys.$iter().flat_map(|(left, right)| [left, right]).collect(),
            Op::Sort(keys) | Op::Rank { keys, .. } => keys.$iter().map(|key| $($borrow)+ key.expr).collect(),
        }
    };
}

macro_rules! defined {
    ($op:expr, $iter:ident, $($borrow:tt)+) => {
        match $op {
            Op::Load { picks, .. } | Op::Use { picks, .. } | Op::Items { picks, .. } | Op::Flatten { picks, .. } => {
                picks.$iter().map(|pick| $($borrow)+ pick.column).collect()
            }
            Op::Stream { picks, .. } | Op::Values { picks, .. } => {
                picks.$iter().map(|pick| $($borrow)+ pick.column).collect()
            }
            Op::Project(columns) => {
                let is_new = |column: &Column, expr: &Expr| expr.as_column().is_none_or(|read| read.id != column.id);
                columns.$iter().filter(|(column, expr)| is_new(column, expr)).map(|(column, _)| column).collect()
            }
            Op::Group(group) => {
                let aggregates = group.sides.$iter().flat_map(|side| side.aggregates.$iter().map(|(column, _)| column));
                group.keys.$iter().chain(aggregates).collect()
            }
            Op::Window(side) => side.aggregates.$iter().map(|(column, _)| column).collect(),
            Op::Union(columns) | Op::Sql(Sql { columns, .. }) => columns.$iter().collect(),
            Op::Rank { rank, .. } => vec![rank],
            Op::Filter(_) | Op::Join { .. } | Op::Sort(_) | Op::Limit(_) | Op::Distinct => Vec::new(),
        }
    };
}

impl Op {
    pub fn exprs(&self) -> Vec<&Expr> {
        exprs!(self, iter, exprs, &)
    }

    pub fn exprs_mut(&mut self) -> Vec<&mut Expr> {
        exprs!(self, iter_mut, exprs_mut, &mut)
    }

    /// The columns that its expressions read.
    pub fn reads(&self) -> FieldSet {
        self.exprs().into_iter().flat_map(Expr::reads).collect()
    }

    /// The columns that it needs from an input if only the `wanted` ones of its own are read.
    pub fn needs(&self, input: &Plan, wanted: &FieldSet) -> FieldSet {
        match self {
            _ if self.takes_whole_rows() => input.ids(),
            Self::Project(_) | Self::Group(_) => self.reads(),
            _ => wanted | &self.reads(),
        }
    }

    /// Whether it depends on exactly which columns its inputs have, though no expression names them.
    pub fn takes_whole_rows(&self) -> bool {
        matches!(self, Self::Union(_) | Self::Sql(_) | Self::Stream { .. } | Self::Distinct)
    }

    /// The columns that it makes, as opposed to those that it passes on.
    pub fn defined(&self) -> Vec<&Column> {
        defined!(self, iter, &)
    }

    pub fn defined_mut(&mut self) -> Vec<&mut Column> {
        defined!(self, iter_mut, &mut)
    }
}
