//! `pigiron test`: files of tests in; each test's verdict, with the rows that differ, out.

use std::collections::BTreeMap;
use std::path::Path;
use std::{env, fs, io};

use pigiron::data::Value;
use pigiron::{Console, Session, Settings, StandIn, Status, harmless};
use serde::Deserialize;

use crate::launch::show;
use crate::options::Options;
use crate::{Refusal, properties, tree};

const ROWS_SHOWN: usize = 20;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Suite {
    script: String,
    test: Vec<Test>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Test {
    name: String,
    #[serde(default)]
    parameters: BTreeMap<String, toml::Value>,
    /// A row is a list of fields, or one string with tabs between them.
    #[serde(default)]
    given: BTreeMap<String, Vec<toml::Value>>,
    #[serde(default)]
    schema: BTreeMap<String, String>,
    /// Rows as DUMP prints them.
    #[serde(default)]
    expect: BTreeMap<String, Vec<String>>,
    #[serde(default)]
    ordered: bool,
    /// For an alias that is to fail, a part of the message.
    #[serde(default)]
    fails: BTreeMap<String, String>,
}

pub fn run(options: &Options) -> Result<Status, Refusal> {
    let (mut settings, mut passed, mut failed) = (properties::gather(options)?, 0, 0);
    settings.set("exectype", "local").map_err(|reason| Refusal::new(Status::Other, reason))?;
    let no_folder = |cause| Refusal::new(Status::IoError, format!("cannot use the working folder: {cause}"));
    let start = env::current_dir().map_err(no_folder)?;
    for path in tree::files(&options.leftovers, ".test.toml")? {
        let suite = read_suite(&start.join(&path), &path)?;
        // IMPORT and REGISTER look in the process's folder.
        env::set_current_dir(start.join(&path).parent().unwrap_or(&start)).map_err(no_folder)?;
        let files: Vec<_> = options.parameter_files.iter().map(|file| start.join(file).display().to_string()).collect();
        for test in &suite.test {
            let faults = test.run(&suite.script, &settings, &files, &options.parameters).unwrap_or_else(|it| vec![it]);
            let verdict = if faults.is_empty() { "ok" } else { "FAILED" };
            let lines = faults.iter().flat_map(|fault| fault.lines()).map(|line| format!("    {}\n", harmless(line)));
            _ = show(&format!("{verdict:<6}  {}: {}\n{}", path.display(), test.name, lines.collect::<String>()))?;
            *(if faults.is_empty() { &mut passed } else { &mut failed }) += 1;
        }
    }
    _ = show(&format!("\n{passed} passed, {failed} failed\n"))?;
    Ok(if failed == 0 { Status::Success } else { Status::Failure })
}

fn read_suite(path: &Path, name: &Path) -> Result<Suite, Refusal> {
    let refuse = |cause: String| {
        Refusal::new(Status::IoError, format!("cannot read the tests in `{}`: {}", name.display(), cause.trim_end()))
    };
    let text = fs::File::open(path).and_then(pigiron::read_script).map_err(|cause| refuse(cause.to_string()))?;
    toml::from_str(text.trim_start_matches('\u{feff}')).map_err(|cause| refuse(cause.to_string()))
}

fn text_of(value: &toml::Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

fn fields_of(row: &toml::Value) -> Vec<String> {
    match row.as_array() {
        Some(fields) => fields.iter().map(text_of).collect(),
        None => text_of(row).split('\t').map(str::to_owned).collect(),
    }
}

impl Test {
    /// Gives what is wrong with each alias, or else why none could be computed.
    fn run(
        &self,
        script: &str,
        settings: &Settings,
        files: &[String],
        given: &[String],
    ) -> Result<Vec<String>, String> {
        if self.expect.is_empty() && self.fails.is_empty() {
            return Err("it asserts nothing: give it `expect.ALIAS` or `fails.ALIAS`".into());
        }
        if let Some(alias) = self.schema.keys().find(|alias| !self.given.contains_key(*alias)) {
            return Err(format!("it has `schema.{alias}`, but no `given.{alias}`"));
        }
        let text = settings.read_text(script).map_err(|cause| format!("cannot read the script `{script}`: {cause}"))?;
        let (mut rows, mut warnings) = (io::sink(), Vec::new());
        let console = Console::new(&mut rows, &mut warnings);
        let mut session = Session::new(settings.clone(), console).map_err(|cause| cause.to_string())?;

        let own = self.parameters.iter().map(|(name, value)| format!("{name}={}", text_of(value)));
        if session.define_parameters(files, &given.iter().cloned().chain(own).collect::<Vec<_>>()) != Status::Success {
            drop(session);
            return Err(String::from_utf8_lossy(&warnings).into_owned());
        }
        let stand_in = |(alias, rows): (&String, &Vec<toml::Value>)| {
            (
                alias.clone(),
                StandIn { rows: rows.iter().map(fields_of).collect(), schema: self.schema.get(alias).cloned() },
            )
        };
        session.rehearse(script, &text, self.given.iter().map(stand_in).collect()).map_err(|error| error.message)?;

        let mut faults = Vec::new();
        for (alias, expected) in &self.expect {
            let fetched = session.fetch(alias).map_err(|error| error.message)?;
            let actual: Vec<_> = fetched.rows().map(|row| Value::Tuple(row).to_string()).collect();
            faults.extend(difference(alias, expected, &actual, self.ordered));
        }
        for (alias, part) in &self.fails {
            faults.extend(match session.fetch(alias) {
                Ok(_) => Some(format!("`{alias}` should fail with `{part}`, and does not fail")),
                Err(error) if error.message.contains(part) => None,
                Err(error) => Some(format!("`{alias}` should fail with `{part}`, and fails with:\n{error}")),
            });
        }
        drop(session);
        // A value that became null is the usual cause of a wrong row.
        let is_telling = !faults.is_empty() && self.fails.is_empty();
        faults.extend(is_telling.then(|| String::from_utf8_lossy(&warnings).into_owned()));
        Ok(faults)
    }
}

fn difference(alias: &str, expected: &[String], actual: &[String], is_ordered: bool) -> Option<String> {
    let mut surplus = BTreeMap::<&str, isize>::new();
    expected.iter().for_each(|row| *surplus.entry(row).or_default() -= 1);
    actual.iter().for_each(|row| *surplus.entry(row).or_default() += 1);
    let lines = |label: &str, sign: isize| {
        let rows = surplus.iter().flat_map(|(row, count)| std::iter::repeat_n(row, (count * sign).max(0) as usize));
        let more = rows.clone().count().checked_sub(ROWS_SHOWN).filter(|more| *more > 0);
        let shown = rows.take(ROWS_SHOWN).map(|row| format!("\n  {label:<10}  {row}"));
        shown.chain(more.map(|more| format!("\n  and {more} more"))).collect::<String>()
    };
    let rows = lines("missing", -1) + &lines("unexpected", 1);
    if !rows.is_empty() {
        return Some(format!("`{alias}` has other rows:{rows}"));
    }
    let position = std::iter::zip(expected, actual).position(|(expected, actual)| expected != actual)?;
    let (expected, actual) = (&expected[position], &actual[position]);
    is_ordered.then(|| format!("`{alias}` is in another order: row {} is {actual}, not {expected}", position + 1))
}
