//! The `user-functions` suite: one simple function of each kind, called on every row of a file, beside the same script
//! in Apache Pig and the same Python function in DuckDB.

use std::fmt::Write as _;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{env, fs};

use anyhow::{Context, Result};
use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};

use crate::answer::{self, Expected, Tolerance};
use crate::job::{ColumnType, Engine, Form, STORE_RESULT, Suite, Table};
use crate::peers::{self, Peers};
use crate::{apache_pig, process, report, workspace};

const TIME_LIMIT: Duration = Duration::from_secs(1800);
/// A run that takes longer is not repeated.
const LONG_SECONDS: f64 = 30.0;

/// For Python 2 and 3.
const PYTHON: &str = "\
def label(name, seconds):
    return name.upper() + '-' + str(seconds % 60)
";

const VECTORIZED: &str = "\
def label(name, seconds):
    import pyarrow.compute as pc
    rest = pc.subtract(seconds, pc.multiply(pc.divide(seconds, 60), 60))
    return pc.binary_join_element_wise(pc.ascii_upper(name), pc.cast(rest, 'string'), '-')
";

const JAVA: &str = "\
public class Label extends org.apache.pig.EvalFunc<String> {
    @Override
    public String exec(org.apache.pig.data.Tuple input) throws java.io.IOException {
        return ((String) input.get(0)).toUpperCase() + \"-\" + (Integer) input.get(1) % 60;
    }
}
";

#[derive(clap::Args)]
pub struct Options {
    #[arg(long, default_value_t = 5_000_000)]
    rows: u64,
    /// The kinds of function to run, with commas between them [default: all]
    #[arg(long, value_delimiter = ',')]
    only: Vec<Kind>,
    /// Run only pigiron
    #[arg(long)]
    no_peers: bool,
    /// Leave out Apache Pig, which takes minutes over the CPython function
    #[arg(long)]
    no_pig: bool,
    /// Take the best of this many runs; one that takes over 30 seconds is not repeated
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    runs: u32,
    #[command(flatten)]
    pig: apache_pig::Pig,
    #[command(flatten)]
    binary: workspace::Binary,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Kind {
    Cpython,
    Vectorized,
    Java,
    Jython,
}

impl Kind {
    const ALL: [Self; 4] = [Self::Cpython, Self::Vectorized, Self::Java, Self::Jython];

    fn name(self) -> &'static str {
        match self {
            Self::Cpython => "CPython",
            Self::Vectorized => "CPython, vectorized",
            Self::Java => "Java",
            Self::Jython => "Jython",
        }
    }

    /// Puts the function in `folder`, and gives the statements that make it `label`.
    fn install(self, folder: &Path) -> Result<String> {
        let (language, preamble, function) = match self {
            Self::Java => return compile_java(folder),
            Self::Jython => ("jython", "", PYTHON),
            Self::Cpython => ("streaming_python", "from pig_util import outputSchema\n", PYTHON),
            Self::Vectorized => ("python", "from pig_util import outputSchema, vectorized\n@vectorized\n", VECTORIZED),
        };
        fs::write(folder.join("labels.py"), format!("{preamble}@outputSchema('label:chararray')\n{function}"))?;
        Ok(format!("SET pig.streaming.udf.python.command python3;\nREGISTER 'labels.py' USING {language};\n"))
    }

    /// Registers the function with DuckDB, which has only CPython's.
    fn for_duckdb(self) -> Option<Form> {
        let (kind, function) = match self {
            Self::Cpython => ("native", PYTHON),
            Self::Vectorized => ("arrow", VECTORIZED),
            Self::Java | Self::Jython => return None,
        };
        let program = format!(
            "{function}connection.create_function('label', label, ['VARCHAR', 'INTEGER'], 'VARCHAR', type='{kind}')\n\
             QUERY = 'SELECT id, label(name, seconds) FROM visits'\n"
        );
        Some(Form { engine: Engine::DuckDb, mode: "python", program })
    }
}

fn compile_java(folder: &Path) -> Result<String> {
    fs::write(folder.join("Label.java"), JAVA)?;
    let class_path = apache_pig::class_path()?;
    process::stdout_of(
        Command::new("javac").args(["-proc:none", "-cp", &class_path, "Label.java"]).current_dir(folder),
    )?;
    process::stdout_of(Command::new("jar").args(["cf", "label.jar", "Label.class"]).current_dir(folder))?;
    Ok("REGISTER label.jar;\nDEFINE label Label();\n".to_owned())
}

/// Times each kind in turn and returns the report. A wrong answer from anyone is an error.
pub fn run(options: &Options) -> Result<String> {
    let (suite, expected) = generate(options.rows)?;
    let mut contest = Contest { options, pigiron: options.binary.locate()?, suite, expected, peers: Peers::default() };
    let headings = ["Function", "pigiron", "Apache Pig", "DuckDB", "Apache Pig / pigiron", "DuckDB / pigiron"];
    let mut columns = headings.map(|heading| vec![heading.to_owned()]);
    for kind in Kind::ALL.into_iter().filter(|kind| options.only.is_empty() || options.only.contains(kind)) {
        let (ours, theirs) = contest.race(kind)?;
        let cell = |value: Option<String>| value.unwrap_or_else(|| "-".to_owned());
        let times = theirs.map(|seconds| cell(seconds.map(|seconds| format!("{seconds:.3}"))));
        let ratios = theirs.map(|seconds| cell(seconds.map(|seconds| format!("{:.1}x", seconds / ours))));
        let cells = [[kind.name().to_owned(), format!("{ours:.3}")], times, ratios].concat();
        columns.iter_mut().zip(cells).for_each(|(column, cell)| column.push(cell));
    }
    Ok(format!(
        "### Users' functions on {} rows\n\n{}\n\nSeconds, best of {}; a run of over {LONG_SECONDS} seconds is not \
         repeated. {}. DuckDB's time leaves out starting Python and importing it.\n",
        options.rows,
        report::lay_out(&columns),
        options.runs,
        report::hardware(),
    ))
}

/// The table, and what the function makes of it.
fn generate(rows: u64) -> Result<(Suite, Expected)> {
    let (mut random, mut visits, mut labels) = (StdRng::seed_from_u64(1), String::new(), String::new());
    for id in 0..rows {
        let name: String = (0..random.random_range(4..12)).map(|_| random.random_range('a'..='z')).collect();
        let seconds = random.random_range(0..100_000);
        writeln!(visits, "{id}|{name}|{seconds}")?;
        writeln!(labels, "{id}|{}-{}", name.to_uppercase(), seconds % 60)?;
    }
    let folder = workspace::generated().join(format!("user-functions-{rows}"));
    let path = folder.join("visits.tbl");
    fs::create_dir_all(&folder)?;
    fs::write(&path, visits)?;
    let columns = [("id", ColumnType::Long), ("name", ColumnType::Text), ("seconds", ColumnType::Int)];
    let table = Table { name: "visits", path, columns: columns.map(|(name, ty)| (name.to_owned(), ty)).into() };
    let suite = Suite { title: String::new(), folder, tables: vec![table], parameters: [].into(), jobs: Vec::new() };
    let (source, tolerance) = ("the same function in Rust", Tolerance::ROUNDING);
    Ok((suite, Expected { source, text: labels, sorted_by: Vec::new(), tolerance, damaged_column: None }))
}

struct Contest<'a> {
    options: &'a Options,
    pigiron: PathBuf,
    suite: Suite,
    expected: Expected,
    peers: Peers,
}

impl Contest<'_> {
    /// The best times of pigiron, and of Apache Pig and DuckDB where they can run the function.
    fn race(&mut self, kind: Kind) -> Result<(f64, [Option<f64>; 2])> {
        let (scratch, has_peers) = (workspace::scratch()?, !self.options.no_peers);
        let folder = scratch.path();
        let (register, load) = (kind.install(folder)?, self.suite.tables[0].load());
        let call = "result = FOREACH visits GENERATE id, label(name, seconds);\n";
        fs::write(folder.join("script.pig"), [&register, &load, call, STORE_RESULT].concat())?;
        if matches!(kind, Kind::Java | Kind::Jython) {
            process::stdout_of(Command::new(&self.pigiron).arg("--fetch-pig"))?;
        }

        let data = format!("data={}", self.suite.folder.display());
        // All three get the same Python. Pig takes only a bare name for it.
        let path = format!("{}:{}", peers::python()?.with_file_name("").display(), env::var("PATH")?);
        let script = |mut command: Command, output: &Path| {
            let out = format!("out={}", output.display());
            command.args(["-x", "local", "-p", &data, "-p", &out, "script.pig"]).current_dir(folder).env("PATH", &path);
            Ok((process::measure(&mut command, TIME_LIMIT)?.seconds, answer::stored_in(output)?))
        };
        let best = |who: &str, attempt: &mut dyn FnMut(&Path) -> Result<(f64, String)>| {
            let mut best = f64::INFINITY;
            for _ in 0..self.options.runs {
                let (seconds, result) = attempt(&workspace::scratch()?.path().join("result.tbl"))?;
                self.expected.check(&result)?;
                eprintln!("{:<20} {who:<12} {seconds:.3} s", kind.name());
                best = best.min(seconds);
                if seconds > LONG_SECONDS {
                    break;
                }
            }
            anyhow::Ok(best)
        };
        let ours = best("pigiron", &mut |output| script(Command::new(&self.pigiron), output));
        let ours = ours.context("pigiron failed")?;
        let pig = (has_peers && !self.options.no_pig && kind != Kind::Vectorized)
            .then(|| best("Apache Pig", &mut |output| script(self.options.pig.command()?, output)));
        let pig = pig.transpose().context("Apache Pig failed")?;
        let duckdb = kind.for_duckdb().filter(|_| has_peers).map(|form| {
            best("DuckDB", &mut |output| {
                Ok((self.peers.run(&self.suite, &form, output, TIME_LIMIT)?.seconds, workspace::read(output)?))
            })
        });
        Ok((ours, [pig, duckdb.transpose().context("DuckDB failed")?]))
    }
}
