//! `cargo benchmark memory`: what a memory limit costs, whether it holds, and how time grows with the data.

use std::fs;

use anyhow::Result;

use crate::contest::{self, Results};
use crate::job::{self, Engine, Job, STORE_RESULT, Suite};
use crate::peers::Peers;
use crate::process::Cost;
use crate::tpch::{self, Scale};
use crate::{report, workspace};

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// The TPC-H scale factor. The queries also run at a tenth of it
    #[arg(long, default_value = "10")]
    scale: Scale,
    /// The limit for the queries, in MiB
    #[arg(long, default_value_t = 1024)]
    limit: u64,
    /// The limit for the jobs that hold all their rows, in MiB. They get ten times as much text
    #[arg(long, default_value_t = 256)]
    small_limit: u64,
    /// Run only the `queries`, or only the `jobs`
    #[arg(long, value_parser = ["queries", "jobs"])]
    only: Option<String>,
}

/// The lines of one order take a little more than this, and one order key in four is used.
const BYTES_PER_ORDER_KEY: u64 = 126;

const IN_ORDER: &str = "l_shipdate, l_orderkey, l_linenumber";
/// Each row is weighed by its place, so that this also checks the order.
const SUM_IN_ORDER: [&str; 2] = [
    "terms = FOREACH (RANK stored) GENERATE $0 % 1000 * l_suppkey + SIZE(l_comment);",
    "SELECT (row_number() OVER (ORDER BY l_shipdate, l_orderkey, l_linenumber)) % 1000 * l_suppkey + length(l_comment) FROM items",
];

/// Prints two tables, and returns whether every answer was right.
pub fn run(options: &Options, contest: &contest::Options) -> Result<bool> {
    let mut all_right = true;
    let mut race =
        |suite: &Suite| contest::run(suite, contest).inspect(|results| all_right &= !results.pigiron_failed());
    if options.only.as_deref() != Some("jobs") {
        let small = race(&queries(Scale(options.scale.0 / 10.0), None)?)?;
        let large = race(&queries(options.scale, Some(options.limit))?)?;
        let growth = |job: usize| {
            Some(cost(&large, job, Engine::Pigiron)?.seconds / cost(&small, job, Engine::Pigiron)?.seconds)
        };
        let slowdown = |job: usize| {
            Some(cost(&large, job, Engine::Limited)?.seconds / cost(&large, job, Engine::Pigiron)?.seconds)
        };
        print_table(&large, &[("Limited / unlimited", &slowdown), ("Over a tenth of the data", &growth)]);
    }
    if options.only.as_deref() != Some("queries") {
        print_table(&race(&jobs(options)?)?, &[]);
    }
    Ok(all_right)
}

fn with_limit(mebibytes: u64, script: &str) -> String {
    format!("SET pigiron.memory.limit '{mebibytes}M';\n{script}")
}

fn queries(scale: Scale, limit: Option<u64>) -> Result<Suite> {
    let mut suite = tpch::expert_suite(&tpch::Options { scale, queries: Vec::new() })?;
    let Some(limit) = limit else { return Ok(suite) };
    for job in &mut suite.jobs {
        let script = with_limit(limit, &workspace::read(&job.scripts[&Engine::Pigiron])?);
        job.scripts.insert(Engine::Limited, job::write_script(&format!("{}-limited", job.name), &script)?);
    }
    Ok(Suite { title: format!("{}, and with a limit of {limit} MiB", suite.title), ..suite })
}

/// Each stores all its rows, which are then summed up, untimed, for the check.
fn jobs(options: &Options) -> Result<Suite> {
    let (mut suite, mut peers) = (tpch::tables_at("Part of `lineitem`", options.scale)?, Peers::default());
    suite.tables.retain(|table| table.name == "lineitem");
    let (schema, last_key) = (suite.tables[0].schema(), 10 * (options.small_limit << 20) / BYTES_PER_ORDER_KEY);
    let join = "odd = FILTER items BY l_linenumber % 2 == 1; even = FILTER items BY l_linenumber % 2 == 0;
        result = JOIN odd BY (l_orderkey, l_linenumber + 1), even BY (l_orderkey, l_linenumber);";
    let sum_of_pairs = [
        "terms = FOREACH stored GENERATE l_suppkey * SIZE(last);",
        "SELECT a.l_suppkey * length(b.l_comment) FROM items a JOIN items b
         ON a.l_orderkey = b.l_orderkey AND a.l_linenumber + 1 = b.l_linenumber WHERE a.l_linenumber % 2 = 1",
    ];
    let sum = [
        "terms = FOREACH stored GENERATE l_suppkey * SIZE(l_comment);",
        "SELECT l_suppkey * length(l_comment) FROM items",
    ];
    let nested = format!(
        "result = FOREACH (GROUP items ALL) {{ sorted = ORDER items BY {IN_ORDER}; GENERATE FLATTEN(sorted); }};"
    );
    let unread: String = (1..16).map(|field| format!(", unread_{field}")).collect();
    let jobs = [
        ("sort", format!("result = ORDER items BY {IN_ORDER};"), schema.clone(), SUM_IN_ORDER),
        ("join", join.to_owned(), format!("{schema}{unread}, last:chararray"), sum_of_pairs),
        ("distinct", "result = DISTINCT items;".to_owned(), schema.clone(), sum),
        ("one-key-group", nested, schema, SUM_IN_ORDER),
    ];
    for (name, body, stored, [terms, sql]) in jobs {
        let script = format!("items = FILTER lineitem BY l_orderkey <= {last_key};\n{body}\n{STORE_RESULT}");
        let script = suite.write_script(&format!("large-{name}"), &with_limit(options.small_limit, &script))?;
        let summary = "result = FOREACH (GROUP terms ALL) GENERATE COUNT(terms), SUM(terms.$0);";
        let load = format!("stored = LOAD '$data' USING PigStorage('|') AS ({stored});");
        fs::write(job::read_back_script(&script), format!("{load}\n{terms}\n{summary}\n{STORE_RESULT}"))?;
        let sql = format!(
            "WITH items AS NOT MATERIALIZED (SELECT * FROM lineitem WHERE l_orderkey <= {last_key}) \
             SELECT count(*), sum(term) FROM ({sql}) AS terms(term)"
        );
        let answers = vec![peers.reference_answer(&suite, name, sql, &[])?];
        suite.jobs.push(Job {
            name: name.to_owned(),
            scripts: [(Engine::Limited, script)].into(),
            forms: Vec::new(),
            answers,
        });
    }
    Ok(Suite { title: format!("{}: ten times a limit of {} MiB", suite.title, options.small_limit), ..suite })
}

fn cost(results: &Results, job: usize, engine: Engine) -> Option<Cost> {
    Some(results.jobs[job].best.get(&engine)?.cost)
}

/// A value for each job, by its position.
type Figure<'a> = &'a dyn Fn(usize) -> Option<f64>;

fn print_table(results: &Results, ratios: &[(&str, Figure)]) {
    let names = results.jobs.iter().map(|job| job.name.clone());
    let mut columns = vec![["Job".to_owned()].into_iter().chain(names).collect()];
    let mut add = |heading: &str, figure: Figure, show: fn(f64) -> String| {
        let cells = (0..results.jobs.len()).map(|job| figure(job).map_or_else(|| "-".to_owned(), show));
        columns.push([heading.to_owned()].into_iter().chain(cells).collect());
    };
    for &engine in results.engines.keys() {
        add(engine.name(), &|job| Some(cost(results, job, engine)?.seconds), |seconds| format!("{seconds:.2}"));
        let peak = |job| Some(cost(results, job, engine)?.peak_bytes? as f64 / f64::from(1 << 20));
        add("Its peak memory", &peak, |mebibytes| format!("{mebibytes:.0} MiB"));
    }
    ratios.iter().for_each(|(heading, ratio)| add(heading, ratio, |ratio| format!("{ratio:.2}x")));
    println!("### {}\n\n{}\n", results.title, report::lay_out(&columns));
    println!("Seconds, best of {}. {}.\n", results.runs, report::hardware());
}
