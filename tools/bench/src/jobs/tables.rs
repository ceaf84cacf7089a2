//! The tables of the jobs suite: their columns, their sizes and their files.

use std::fs::{self, File};
use std::path::Path;
use std::process::Command;

use anyhow::Result;

use super::population::Population;
use super::{Size, rows};
use crate::job::ColumnType::{self, Int, Long, Nested, NullableDouble, NullableLong, Text};
use crate::job::Table;
use crate::{process, tpch, workspace};

type Columns = &'static [(&'static str, ColumnType)];
type Row = fn(&mut Population, u64) -> String;

const LINES: Columns = &[("line", Text)];
#[rustfmt::skip]
const EVENTS: Columns = &[
    ("e_id", Long), ("e_time", Long), ("e_user", Text), ("e_country", Text), ("e_kind", Text), ("e_url", Text),
    ("e_token", Text), ("e_millis", NullableLong), ("e_amount", NullableDouble),
];
const PAYMENTS: Columns = &[("p_token", Text), ("p_method", Text), ("p_cents", Long)];
#[rustfmt::skip]
const VIEWS: Columns = &[
    ("v_user", Text), ("v_action", Int), ("v_seconds", NullableLong), ("v_query", Text), ("v_address", Long),
    ("v_time", Long), ("v_revenue", NullableDouble), ("v_info", Nested("map[chararray]")),
    ("v_links", Nested("{(link:map[chararray])}")),
];
const USERS: Columns = &[("u_name", Text), ("u_phone", Text), ("u_street", Text), ("u_city", Text), ("u_zip", Int)];

/// Where a table ends.
#[derive(Clone, Copy)]
enum End {
    Bytes(u64),
    Rows(u64),
}

/// The tables that are wanted. Each is written unless it exists, and is the same whichever others are.
pub fn generate(folder: &Path, size: Size, is_wanted: impl Fn(&Table) -> bool) -> Result<Vec<Table>> {
    let named = |columns: Columns| columns.iter().map(|&(name, kind)| (name.to_owned(), kind)).collect::<Vec<_>>();
    let numbers = (1..=rows::WIDTH).map(|place| (format!("w_{place}"), Int));
    let wide = [("w_user".to_owned(), Text)].into_iter().chain(numbers).collect();
    let (full, users) = (End::Bytes(size.bytes()), Population::new(size, 0).users);
    let layouts: [(_, _, _, _, Row); _] = [
        ("prose", "txt", named(LINES), full, rows::prose),
        ("access_log", "txt", named(LINES), full, rows::request),
        ("events", "tbl", named(EVENTS), full, rows::event),
        ("json_events", "json", named(EVENTS), full, rows::json_event),
        ("csv_events", "csv", [named(EVENTS), named(&[("e_note", Text)])].concat(), full, rows::csv_event),
        ("zipped_events", "gz", named(EVENTS), full, rows::event),
        ("payments", "tbl", named(PAYMENTS), End::Rows(size.bytes() / 280), rows::payment),
        ("views", "tbl", named(VIEWS), full, rows::view),
        ("sorted_views", "tbl", named(VIEWS), full, rows::sorted_view),
        ("users", "tbl", named(USERS), End::Rows(users * 9 / 10), rows::user),
        ("power_users", "tbl", named(USERS), End::Rows(users / 500), rows::power_user),
        ("wide", "tbl", wide, full, rows::wide),
    ];
    let mut tables = Vec::new();
    for (seed, (name, extension, columns, end, row)) in (0..).zip(layouts) {
        let table = Table { name, path: folder.join(name).with_extension(extension), columns };
        if is_wanted(&table) {
            let mut population = Population::new(size, seed);
            write(&table.path, end, |number| row(&mut population, number))?;
            tables.push(table);
        }
    }
    Ok(tables)
}

fn write(path: &Path, end: End, row: impl FnMut(u64) -> String) -> Result<()> {
    workspace::make_once(path, |draft| {
        eprintln!("Generating {}", path.display());
        let (mut rows, mut bytes) = (0, 0);
        let lines = (0..).map(row).take_while(|line| {
            (rows, bytes) = (rows + 1, bytes + line.len() as u64 + 1);
            match end {
                End::Bytes(most) => bytes <= most,
                End::Rows(most) => rows <= most,
            }
        });
        tpch::write(draft, lines)?;
        if path.extension().is_some_and(|extension| extension == "gz") {
            process::stdout_of(Command::new("gzip").arg("--no-name").arg(draft))?;
            fs::rename(draft.with_extension("gz"), draft)?;
            File::open(draft)?.sync_all()?;
        }
        Ok(())
    })
}
