//! What a suite hands to the contest: jobs, each with its Pig scripts, its forms for the peers, and its answer.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::answer::Answer;
use crate::workspace;

/// How a script hands in its answer.
pub const STORE_RESULT: &str = "STORE result INTO '$out' USING PigStorage('|');\n";

pub struct Suite {
    /// What was run, as a heading for the report.
    pub title: String,
    /// Holds the input files. Scripts know it as `$data`.
    pub folder: PathBuf,
    pub tables: Vec<Table>,
    /// Further parameters of the scripts and of the Polars programs.
    pub parameters: BTreeMap<&'static str, f64>,
    pub jobs: Vec<Job>,
}

pub struct Job {
    pub name: String,
    /// For each of pigiron's columns, a script that stores its result in or under `$out`, with `|` between fields.
    pub scripts: BTreeMap<Engine, PathBuf>,
    pub forms: Vec<Form>,
    /// A result must agree with each of these.
    pub answers: Vec<Answer>,
}

/// If this file exists, `script` does not store text. It is then run untimed, on `script`'s output as `$data`.
pub fn read_back_script(script: &Path) -> PathBuf {
    script.with_extension("read-back.pig")
}

/// One way for a peer to do a job. A peer's time is that of its fastest form.
pub struct Form {
    pub engine: Engine,
    /// Selects the peer's settings: see its module in `bench/peers`.
    pub mode: &'static str,
    /// SQL, or for Polars the `module:function` that builds the query.
    pub program: String,
}

/// A column of the report: a peer, Apache Pig, or pigiron with one kind of script.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum, Serialize, Deserialize)]
#[value(rename_all = "lower")]
#[serde(rename_all = "lowercase")]
pub enum Engine {
    /// pigiron, with the script that an expert would write
    Pigiron,
    /// pigiron, with the plainest script
    Naive,
    /// pigiron, with SQL through its `SQL` operator
    Sql,
    /// pigiron, under a memory limit
    Limited,
    /// pigiron, held to one core; added by --one-core
    OneCore,
    /// A program on pigiron's library; added by --interfaces
    Library,
    /// pigiron's shell, given the script as its input; added by --interfaces
    Shell,
    /// pigiron, on a cluster with one executor
    OneExecutor,
    Polars,
    DuckDb,
    DataFusion,
    ClickHouse,
    Spark,
    /// Apache Pig, with pigiron's script; added by --apache-pig
    ApachePig,
}

impl Engine {
    pub fn is_peer(self) -> bool {
        matches!(self, Self::Polars | Self::DuckDb | Self::DataFusion | Self::ClickHouse | Self::Spark)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Pigiron => "pigiron",
            Self::Naive => "Naive",
            Self::Sql => "SQL operator",
            Self::Limited => "Limited",
            Self::OneCore => "One core",
            Self::Library => "Library",
            Self::Shell => "Shell",
            Self::OneExecutor => "One executor",
            Self::Spark => "Spark",
            Self::ApachePig => "Apache Pig",
            Self::Polars => "Polars",
            Self::DuckDb => "DuckDB",
            Self::DataFusion => "DataFusion",
            Self::ClickHouse => "ClickHouse",
        }
    }
}

/// A `.tbl` file, which has `|` between fields, no header and no quoting; or another that `bench/peers` reads.
#[derive(Serialize)]
pub struct Table {
    pub name: &'static str,
    pub path: PathBuf,
    pub columns: Vec<(String, ColumnType)>,
}

impl Table {
    /// The statement that loads a file of text under the table's own name.
    pub fn load(&self) -> String {
        let (name, schema) = (self.name, self.schema());
        let extension = self.path.extension().and_then(|extension| extension.to_str()).unwrap_or("tbl");
        let loader = match extension {
            "txt" => format!("TextLoader() AS ({schema})"),
            "json" => format!("JsonLoader('{schema}')"),
            "csv" => format!("org.apache.pig.piggybank.storage.CSVExcelStorage() AS ({schema})"),
            _ => format!("PigStorage('|') AS ({schema})"),
        };
        format!("{name} = LOAD '$data/{name}.{extension}' USING {loader};\n")
    }

    /// The fields, as AS lists them. Dates are text.
    pub fn schema(&self) -> String {
        let field = |(name, kind): &(String, ColumnType)| match kind {
            ColumnType::Int => format!("{name}:int"),
            ColumnType::Long | ColumnType::NullableLong => format!("{name}:long"),
            ColumnType::Double | ColumnType::NullableDouble => format!("{name}:double"),
            ColumnType::Date | ColumnType::Text => format!("{name}:chararray"),
            ColumnType::Nested(schema) => format!("{name}:{schema}"),
            ColumnType::End => String::new(),
        };
        let fields: Vec<_> = self.columns.iter().map(field).filter(|field| !field.is_empty()).collect();
        fields.join(", ")
    }

    /// Whether a script or a query has the table's name as a word, other than in the name of its file.
    pub fn is_named_in(&self, program: &str) -> bool {
        program.split(|letter: char| !letter.is_alphanumeric() && !"_/".contains(letter)).any(|word| word == self.name)
    }
}

#[derive(Clone, Copy, Serialize)]
#[serde(into = "&str")]
pub enum ColumnType {
    Int,
    Long,
    Double,
    Date,
    Text,
    /// A long that may be missing, which ClickHouse must be told.
    NullableLong,
    NullableDouble,
    /// A tuple, a bag or a map with this schema, in Pig's notation. To the peers it is text.
    Nested(&'static str),
    /// What the peers see after a separator that ends the line.
    End,
}

impl From<ColumnType> for &str {
    /// The type's name in `bench/peers`.
    fn from(kind: ColumnType) -> Self {
        match kind {
            ColumnType::Int => "int",
            ColumnType::Long => "long",
            ColumnType::Double => "double",
            ColumnType::Date => "date",
            ColumnType::NullableLong => "nullable long",
            ColumnType::NullableDouble => "nullable double",
            ColumnType::Text | ColumnType::Nested(_) | ColumnType::End => "text",
        }
    }
}

impl Suite {
    /// Writes a script, after a LOAD of each table that it names, where it can be run again by hand.
    pub fn write_script(&self, name: &str, body: &str) -> Result<PathBuf> {
        let loads: String = self.tables.iter().filter(|table| table.is_named_in(body)).map(Table::load).collect();
        write_script(name, &(loads + body))
    }
}

pub fn write_script(name: &str, script: &str) -> Result<PathBuf> {
    let folder = workspace::generated().join("scripts");
    let path = folder.join(format!("{name}.pig"));
    fs::create_dir_all(folder)?;
    fs::write(&path, script)?;
    Ok(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_table_is_loaded_only_for_a_script_that_reads_its_alias() {
        let columns = vec![("p_key".to_owned(), ColumnType::Long), ("p_end".to_owned(), ColumnType::End)];
        let part = Table { name: "part", path: PathBuf::new(), columns };
        assert_eq!(part.load(), "part = LOAD '$data/part.tbl' USING PigStorage('|') AS (p_key:long);\n");
        assert!(part.is_named_in("a = DISTINCT part;"));
        assert!(!part.is_named_in("by_part = LOAD '$data/part.tbl'; b = DISTINCT partsupp;"));
    }
}
