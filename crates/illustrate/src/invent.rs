//! Conditions and real rows in; rows that meet the conditions and differ little from real ones out.
//!
//! It changes one value of a real row at a time, and keeps the change that the evaluator says comes nearest.

mod candidates;
mod pattern;

use pigiron_data::{Type, Value};
use pigiron_plan::{Column, Expr, Kind};

use self::candidates::{candidates, constants, plain};
use crate::conditions::{holds, not};

const MOST_CHANGES: usize = 32;

/// `count` rows, or none if it finds no way to meet the conditions.
pub(crate) fn invent(columns: &[Column], conditions: &[Expr], real: &[Vec<Value>], count: usize) -> Vec<Vec<Value>> {
    let fallback = [columns.iter().map(|column| plain(&column.ty, column.name.0.as_deref())).collect()];
    let real = if real.is_empty() { &fallback } else { real };
    let mut places = Vec::new();
    conditions.iter().for_each(|condition| find_places(condition, columns, &mut places));
    let hints = |place: Place| {
        let reading = conditions.iter().filter(|condition| condition.reads().contains(&columns[place.column].id));
        let constants = reading.flat_map(constants).collect();
        (place, constants)
    };
    let solver = Solver {
        columns,
        condition: Expr::all(conditions.to_vec()),
        places: places.into_iter().map(hints).collect(),
        real,
    };

    // The nearest rows come first, but one that passes as it is would only be a copy.
    let mut models: Vec<_> = real.iter().zip(solver.nearness(real)).collect();
    models.sort_by(|(_, a), (_, b)| (*a == 1.0).cmp(&(*b == 1.0)).then(b.total_cmp(a)));
    let tries = models.into_iter().take(count + 2);
    let rows: Vec<_> = tries.filter_map(|(row, nearness)| solver.solve(row.clone(), nearness)).take(count).collect();
    rows.iter().cycle().take(count).cloned().collect()
}

/// A value in a row: a field, or something inside one.
#[derive(PartialEq)]
struct Place {
    column: usize,
    /// Each is a `Field` or a `Lookup`.
    path: Vec<Kind>,
    ty: Type,
}

impl Place {
    fn of(expr: &Expr, columns: &[Column]) -> Option<Self> {
        let (column, path) = match &expr.kind {
            Kind::Column(read) => (columns.iter().position(|column| column == read)?, Vec::new()),
            Kind::Field(_) | Kind::Lookup(_) => {
                let outer = Self::of(expr.args.first()?, columns)?;
                (outer.column, [outer.path, vec![expr.kind.clone()]].concat())
            }
            _ => return None,
        };
        Some(Self { column, path, ty: expr.ty.clone() })
    }

    /// Makes room for the value, if the row has none there.
    fn in_row<'a>(&self, row: &'a mut [Value]) -> &'a mut Value {
        self.path.iter().fold(&mut row[self.column], inside)
    }

    fn value(&self, row: &[Value]) -> Value {
        std::mem::take(self.path.iter().fold(&mut row[self.column].clone(), inside))
    }
}

fn inside<'a>(outer: &'a mut Value, access: &Kind) -> &'a mut Value {
    if outer.is_null() {
        *outer = if matches!(access, Kind::Field(_)) { Value::Tuple(Vec::new()) } else { Value::Map(Vec::new()) };
    }
    match (outer, access) {
        (Value::Tuple(fields), &Kind::Field(position)) => {
            fields.resize(fields.len().max(position + 1), Value::Null);
            &mut fields[position]
        }
        (Value::Map(entries), Kind::Lookup(key)) => {
            let position = entries.iter().position(|(known, _)| known == key).unwrap_or_else(|| {
                entries.push((key.clone(), Value::Null));
                entries.len() - 1
            });
            &mut entries[position].1
        }
        (other, _) => other,
    }
}

fn find_places(expr: &Expr, columns: &[Column], places: &mut Vec<Place>) {
    /// A row with no schema is not padded out to reach a field beyond this.
    const WIDEST_ROW: usize = 1_000;
    match Place::of(expr, columns) {
        Some(place) if place.path.iter().any(|access| matches!(access, Kind::Field(WIDEST_ROW..))) => {}
        Some(place) if !places.contains(&place) => places.push(place),
        Some(_) => {}
        None => expr.children().into_iter().for_each(|child| find_places(child, columns, places)),
    }
}

struct Solver<'a> {
    columns: &'a [Column],
    condition: Expr,
    /// Each with the constants of the conditions that read it.
    places: Vec<(Place, Vec<Value>)>,
    real: &'a [Vec<Value>],
}

impl Solver<'_> {
    fn solve(&self, mut row: Vec<Value>, mut nearness: f64) -> Option<Vec<Value>> {
        for _ in 0..MOST_CHANGES {
            if nearness == 1.0 {
                return Some(row);
            }
            let changed = self.changes(&row);
            let scores = self.nearness(&changed);
            // Of equals the first wins, which is the most lifelike.
            let best = changed.into_iter().zip(scores).min_by(|(_, a), (_, b)| b.total_cmp(a));
            (row, nearness) = best.filter(|(_, score)| *score > nearness)?;
        }
        None
    }

    /// Copies of the row that differ in one value.
    fn changes(&self, row: &[Value]) -> Vec<Vec<Value>> {
        let beside: Vec<_> = self.places.iter().map(|(place, _)| place.value(row)).collect();
        let mut changes = Vec::new();
        for (place, constants) in &self.places {
            let real = self.real.iter().map(|real| place.value(real)).collect();
            changes
                .extend(candidates(&place.ty, &place.value(row), real, constants, &beside).map(|value| (place, value)));
        }
        changes.sort_by_key(|(_, value)| value.is_null());
        let changed = |(place, value): (&Place, Value)| {
            let mut row = row.to_vec();
            *place.in_row(&mut row) = value;
            row
        };
        changes.into_iter().map(changed).collect()
    }

    /// For each row, 1 if it meets the condition, and otherwise about the share of the condition that it meets.
    fn nearness(&self, rows: &[Vec<Value>]) -> Vec<f64> {
        let shares = self.shares(&self.condition, true, rows);
        let passes = holds(&self.condition, self.columns, rows);
        passes.into_iter().zip(shares).map(|(passes, share)| if passes { 1.0 } else { share / 2.0 }).collect()
    }

    fn shares(&self, condition: &Expr, wanted: bool, rows: &[Vec<Value>]) -> Vec<f64> {
        match (&condition.kind, condition.args.as_slice()) {
            (Kind::Not, [inner]) => self.shares(inner, !wanted, rows),
            (Kind::Coalesce, [inner, otherwise]) if otherwise.as_literal().is_some() => {
                self.shares(inner, wanted, rows)
            }
            (Kind::And | Kind::Or, parts) => {
                let (needs_all, mut shares) = ((condition.kind == Kind::And) == wanted, vec![0.0_f64; rows.len()]);
                for part in parts {
                    for (share, own) in shares.iter_mut().zip(self.shares(part, wanted, rows)) {
                        *share = if needs_all { *share + own / parts.len() as f64 } else { share.max(own) };
                    }
                }
                shares
            }
            _ => {
                let test = if wanted { condition.clone() } else { not(condition.clone()) };
                holds(&test, self.columns, rows).into_iter().map(f64::from).collect()
            }
        }
    }
}
