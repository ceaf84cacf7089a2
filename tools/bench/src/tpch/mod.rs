//! The TPC-H suites: a scale factor in; the data on disk and the 22 jobs of `bench/tpch` or `bench/tpch-naive` out.

mod data;
mod queries;

use std::process::Command;
use std::{env, fmt};

use anyhow::{Result, ensure};

pub use self::data::{file, generate, write};
use self::queries::Query;
use crate::answer::Answer;
use crate::job::{Engine, Form, Job, STORE_RESULT, Suite, Table};
use crate::peers::Peers;
use crate::{process, workspace};

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// The TPC-H scale factor; 1 is about 1.1 GB of text
    #[arg(long, default_value = "1")]
    pub scale: Scale,
    /// The queries to run, with commas between them [default: all]
    #[arg(long, value_delimiter = ',', value_parser = clap::value_parser!(u8).range(1..=22))]
    pub queries: Vec<u8>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Format {
    Text,
    Parquet,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Scale(pub f64);

impl std::str::FromStr for Scale {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let factor = text.parse()?;
        ensure!((0.01..=100_000.0).contains(&factor), "the scale factor must be from 0.01 to 100000");
        Ok(Self(factor))
    }
}

impl fmt::Display for Scale {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

/// The expert scripts, beside the official SQL through the `SQL` operator, and the peers.
pub fn suite(options: &Options) -> Result<Suite> {
    let mut suite = tables_at("TPC-H", options.scale)?;
    for (query, mut job) in jobs(&suite, options)? {
        let through_operator = format!("result = SQL `\n{}\n`;\n{STORE_RESULT}", query.official_sql(options.scale)?);
        job.scripts.insert(Engine::Sql, suite.write_script(&format!("{}-sql", job.name), &through_operator)?);
        job.forms = forms(&query, options.scale)?;
        suite.jobs.push(job);
    }
    Ok(suite)
}

pub fn suite_without_sql(options: &Options) -> Result<Suite> {
    let mut suite = suite(options)?;
    suite.jobs.iter_mut().for_each(|job| job.scripts.retain(|&engine, _| engine != Engine::Sql));
    Ok(suite)
}

/// The expert scripts with only their loader changed, beside DataFusion's SQL on the same Parquet files.
pub fn parquet_suite(options: &Options) -> Result<Suite> {
    let (text, mut peers) = (tables_at("TPC-H on Parquet", options.scale)?, Peers::default());
    let (jobs, folder) = (jobs(&text, options)?, text.folder.join("parquet"));
    let convert = |table: &Table| peers.convert(&text, table, &folder.join(format!("{}.parquet", table.name)));
    let tables = text.tables.iter().map(convert).collect::<Result<_>>()?;
    let mut suite = Suite { folder, tables: Vec::new(), ..text };
    for (query, mut job) in jobs {
        for script in job.scripts.values_mut() {
            let changed =
                workspace::read(script)?.replace(".tbl' USING PigStorage('|')", ".parquet' USING ParquetLoader()");
            *script = suite.write_script(&format!("{}-parquet", job.name), &changed)?;
        }
        job.forms = forms(&query, options.scale)?;
        job.forms.retain(|form| form.engine == Engine::DataFusion);
        suite.jobs.push(job);
    }
    Ok(Suite { tables, ..suite })
}

pub fn expert_suite(options: &Options) -> Result<Suite> {
    let suite = tables_at("TPC-H", options.scale)?;
    Ok(Suite { jobs: jobs(&suite, options)?.into_iter().map(|(_, job)| job).collect(), ..suite })
}

/// The expert scripts, beside the official SQL in Spark.
pub fn spark_suite(options: &Options) -> Result<Suite> {
    let mut suite = tables_at("TPC-H", options.scale)?;
    for (query, mut job) in jobs(&suite, options)? {
        job.forms.push(Form { engine: Engine::Spark, mode: "official", program: query.official_sql(options.scale)? });
        suite.jobs.push(job);
    }
    Ok(suite)
}

/// The expert scripts, beside the naive ones.
pub fn naive_suite(options: &Options) -> Result<Suite> {
    let mut suite = tables_at("Naive TPC-H", options.scale)?;
    for (_, mut job) in jobs(&suite, options)? {
        job.scripts.insert(Engine::Naive, workspace::sources().join(format!("tpch-naive/{}.pig", job.name)));
        suite.jobs.push(job);
    }
    Ok(suite)
}

/// A suite with the eight tables on disk, and no jobs yet.
pub fn tables_at(title: &str, scale: Scale) -> Result<Suite> {
    // Linux counts a parent's peak memory towards its children's. The generator needs 300 MB, so it runs apart.
    process::stdout_of(Command::new(env::current_exe()?).args(["tpch-data", "--scale", &scale.to_string()]))?;
    Ok(Suite {
        title: format!("{title} at scale {scale}"),
        folder: data::folder(scale),
        tables: data::tables(scale),
        parameters: [("scale", scale.0)].into(),
        jobs: Vec::new(),
    })
}

/// The chosen queries, each with its expert script and its answers.
fn jobs(suite: &Suite, options: &Options) -> Result<Vec<(Query, Job)>> {
    let mut peers = Peers::default();
    let mut jobs = Vec::new();
    for query in Query::all().filter(|query| options.queries.is_empty() || options.queries.contains(&query.number)) {
        let name = query.name();
        let mut answers =
            vec![peers.reference_answer(suite, &name, query.official_sql(options.scale)?, query.sorted_by)?];
        if options.scale == Scale(1.0) {
            answers.push(Answer::Rows(query.official_answer()?));
        }
        let scripts = [(Engine::Pigiron, workspace::sources().join(format!("tpch/{name}.pig")))].into();
        jobs.push((query, Job { name, scripts, forms: Vec::new(), answers }));
    }
    Ok(jobs)
}

fn forms(query: &Query, scale: Scale) -> Result<Vec<Form>> {
    let mut forms = Vec::new();
    for mode in ["streaming", "in-memory", "tuned"] {
        forms.push(Form { engine: Engine::Polars, mode, program: format!("tpch.frames:{}", query.name()) });
    }
    let (official, tuned) = (query.official_sql(scale)?, query.tuned_sql(scale)?);
    for engine in [Engine::DuckDb, Engine::DataFusion, Engine::ClickHouse] {
        forms.push(Form { engine, mode: "official", program: official.clone() });
        forms.push(Form { engine, mode: "tuned", program: tuned.clone() });
    }
    Ok(forms)
}
