//! DUMP on a terminal: a relation in, a table of its first and last rows out.

use std::collections::VecDeque;

use arrow::array::ArrayRef;
use pigiron_data::Value;
use pigiron_storage::{Rows, Shape};
use pigiron_syntax::ast::Relation;

use super::Session;
use super::fetch::rows_of;
use crate::console::counted;
use crate::status::Result;
use crate::table::{self, Line};

const WAY_OUT: &str = "`SET pigiron.dump.table false` prints everything";

/// The two ends of the rows so far.
#[derive(Default)]
struct Ends {
    most: usize,
    first: Vec<Vec<Value>>,
    /// As columns, since most of these soon make way for later ones.
    last: VecDeque<(Vec<ArrayRef>, usize)>,
    in_last: usize,
    count: u64,
}

impl Ends {
    fn add(&mut self, rows: Rows) {
        self.count += rows.count as u64;
        let taken = rows.count.min(self.most.div_ceil(2) - self.first.len());
        self.first.extend(rows_of(rows).take(taken));
        let rest = rows.count - taken;
        self.last.push_back((rows.columns.iter().map(|column| column.slice(taken, rest)).collect(), rest));
        self.in_last += rest;
        while let Some((columns, count)) = self.last.front_mut().filter(|_| self.in_last > self.most / 2) {
            let excess = (self.in_last - self.most / 2).min(*count);
            (*count, self.in_last) = (*count - excess, self.in_last - excess);
            columns.iter_mut().for_each(|column| *column = column.slice(excess, *count));
            self.last.pop_front_if(|(_, count)| *count == 0);
        }
    }

    fn lines(self, shape: &Shape) -> Vec<Line> {
        let row = |values| Line::Row { values, mark: String::new() };
        let last = self.last.iter().flat_map(|(columns, count)| rows_of(Rows { shape, columns, count: *count }));
        let gap = (self.count > self.most as u64).then_some(Line::Gap);
        self.first.into_iter().map(row).chain(gap).chain(last.map(row)).collect()
    }
}

impl Session<'_> {
    pub(super) fn preview(&mut self, relation: &Relation) -> Result<()> {
        let mut ends = Ends { most: self.settings.dumped_rows(), ..Ends::default() };
        let shape = self.each_batch(relation, &mut |_, rows| {
            ends.add(rows);
            Ok(true)
        })?;
        let (count, most, look) = (ends.count, ends.most as u64, self.console.look());
        self.console.count_dumped(count, 0);
        let drawn = table::draw(shape.schema(), &ends.lines(&shape), look);
        let mut footer = counted(count, "row");
        if count > most {
            footer += &format!(", {most} shown");
        }
        if drawn.hidden_columns > 0 {
            footer += &format!("; {} hidden", counted(drawn.hidden_columns as u64, "column"));
        }
        if count > most || drawn.hidden_columns > 0 {
            footer += &format!("\n{WAY_OUT}");
        }
        self.console.print_line(&(drawn.text + &look.dim(&footer)))
    }
}
