//! Pig's options: the command's arguments in, [`Options`] out. A name can have one dash or two, and comes before the
//! script.

use std::ffi::OsString;
use std::path::Path;

use pigiron::Status;
use pigiron_syntax::{Diagnostic, Span};

use crate::Refusal;

pub const EXECUTION_TYPES: [&str; 9] =
    ["local", "cluster", "cluster_local", "mapreduce", "mapred", "tez", "tez_local", "spark", "spark_local"];

#[derive(Default)]
pub struct Options {
    pub task: Task,
    pub script: Script,
    pub parameters: Vec<String>,
    pub parameter_files: Vec<String>,
    /// From `-D`. These give way to `settings`, wherever they stand.
    pub definitions: Vec<(String, String)>,
    /// In the order given.
    pub settings: Vec<Setting>,
    pub disabled_rewrites: Vec<String>,
    /// The language of a script that is a driver.
    pub engine: Option<String>,
    pub report: Option<String>,
    pub as_json: bool,
    pub listen: Option<String>,
    pub advertise: Option<String>,
    /// The words after the script's name, or the operands of a command.
    pub leftovers: Vec<String>,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Task {
    #[default]
    Run,
    Check,
    DryRun,
    Help,
    HelpWithProperties,
    Version,
    ShowCommand,
    FetchPig,
    Survey,
    Test,
    Examples,
    Completions,
    Certificates,
    Scheduler,
    Executor,
    Executors,
}

/// A first argument that is not a script's name.
pub struct Command {
    pub name: &'static str,
    pub operands: &'static str,
    pub help: &'static str,
    pub task: Task,
}

pub const COMMANDS: &[Command] = &[
    Command {
        name: "check",
        operands: "[PATH...]",
        help: "Say what each *.pig in these folders needs, and run nothing",
        task: Task::Survey,
    },
    Command { name: "test", operands: "[PATH...]", help: "Run each *.test.toml in these folders", task: Task::Test },
    Command { name: "examples", operands: "", help: "Write the tutorial's files to ./examples", task: Task::Examples },
    Command {
        name: "completions",
        operands: "SHELL",
        help: "Print completions for bash, zsh or fish",
        task: Task::Completions,
    },
    Command {
        name: "certificates",
        operands: "FOLDER",
        help: "Make a cluster's certificates",
        task: Task::Certificates,
    },
    Command { name: "scheduler", operands: "", help: "Run a cluster's scheduler", task: Task::Scheduler },
    Command { name: "executor", operands: "", help: "Run tasks for a cluster's scheduler", task: Task::Executor },
    Command { name: "executors", operands: "", help: "List a cluster's executors", task: Task::Executors },
];

#[derive(Default)]
pub enum Script {
    #[default]
    StandardInput,
    File(String),
    Text(String),
}

pub enum Setting {
    Property(&'static str, String),
    File(String),
}

pub struct Flag {
    pub short: &'static str,
    pub long: &'static str,
    /// What the help calls its value. Empty if it has none.
    pub value: &'static str,
    pub help: &'static str,
    effect: Effect,
}

enum Effect {
    Task(Task),
    /// Gives a property a fixed value.
    Sets(&'static str, &'static str),
    /// Gives a property the option's value.
    Property(&'static str),
    Other(fn(&mut Options, String) -> Result<(), Refusal>),
    Ignored,
}

const fn flag(names: [&'static str; 3], help: &'static str, effect: Effect) -> Flag {
    Flag { short: names[0], long: names[1], value: names[2], help, effect }
}

fn push<T>(list: &mut Vec<T>, item: T) -> Result<(), Refusal> {
    list.push(item);
    Ok(())
}

fn choose(options: &mut Options, script: Script) -> Result<(), Refusal> {
    options.script = script;
    Ok(())
}

/// Those with no help tune what pigiron does not have: Log4j, Hadoop's jobs and Java's class path.
pub const FLAGS: &[Flag] = &[
    flag(["f", "file", "PATH"], "Run this script", Effect::Other(|to, path| choose(to, Script::File(path)))),
    flag(
        ["e", "execute", ""],
        "Run the remaining arguments as a script",
        Effect::Other(|to, text| choose(to, Script::Text(text))),
    ),
    flag(["p", "param", "NAME=VALUE"], "Define a parameter", Effect::Other(|to, text| push(&mut to.parameters, text))),
    flag(
        ["m", "param_file", "PATH"],
        "Read parameters from a file",
        Effect::Other(|to, path| push(&mut to.parameter_files, path)),
    ),
    flag(["D", "", "KEY=VALUE"], "Set a property, as SET does", Effect::Other(define)),
    flag(
        ["P", "propertyFile", "PATH"],
        "Read properties from a file",
        Effect::Other(|to, path| push(&mut to.settings, Setting::File(path))),
    ),
    flag(
        ["x", "exectype", "MODE"],
        "local, cluster, cluster_local, mapreduce, tez or spark",
        Effect::Other(check_mode),
    ),
    flag(
        ["", "scheduler", "HOST:PORT"],
        "Run on this cluster, unless the mode is local",
        Effect::Property("pigiron.scheduler"),
    ),
    flag(
        ["", "certificates", "PATH"],
        "The folder of the cluster's certificates",
        Effect::Property("pigiron.certificates"),
    ),
    flag(
        ["", "listen", "HOST:PORT"],
        "Where a scheduler or an executor listens",
        Effect::Other(|to, address| put(&mut to.listen, address)),
    ),
    flag(
        ["", "advertise", "HOST"],
        "The name by which others reach an executor",
        Effect::Other(|to, host| put(&mut to.advertise, host)),
    ),
    flag(["c", "check", ""], "Check the script, and run nothing", Effect::Task(Task::Check)),
    flag(["r", "dryrun", ""], "Write SCRIPT.substituted and .expanded, and run nothing", Effect::Task(Task::DryRun)),
    flag(["F", "stop_on_failure", ""], "Stop at the first STORE that fails", Effect::Sets("stop.on.failure", "true")),
    flag(
        ["", "strict", ""],
        "Fail, and store nothing, if any value or record is lost",
        Effect::Sets("pigiron.strict", "true"),
    ),
    flag(
        ["", "memory-limit", "SIZE"],
        "Spill to disk to stay within this, such as 512M",
        Effect::Property("pigiron.memory.limit"),
    ),
    flag(
        ["", "report", "PATH"],
        "Write a page of the run's steps, rows and times, as HTML",
        Effect::Other(|to, path| put(&mut to.report, path)),
    ),
    flag(["", "json", ""], "With `check`, print JSON", Effect::Other(ask_for_json)),
    flag(["M", "no_multiquery", ""], "Run each STORE at once, by itself", Effect::Sets("opt.multiquery", "false")),
    flag(
        ["t", "optimizer_off", "RULE"],
        "Switch off a rewrite, or All",
        Effect::Other(|to, rule| push(&mut to.disabled_rewrites, rule)),
    ),
    flag(["l", "logfile", "PATH"], "Copy errors and warnings to this file or folder", Effect::Property("pig.logfile")),
    flag(
        ["d", "debug", "LEVEL"],
        "With ERROR, FATAL or OFF, show no warnings",
        Effect::Other(|to, level| push(&mut to.settings, Setting::Property("debug", level.to_uppercase()))),
    ),
    flag(["", "fetch-pig", ""], "Fetch Pig's jars with Maven, for Java and Jython code", Effect::Task(Task::FetchPig)),
    flag(["h", "help", ""], "Show this help; `-help properties` lists the properties", Effect::Task(Task::Help)),
    flag(["i", "version", ""], "Show the version", Effect::Task(Task::Version)),
    flag(["", "printCmdDebug", ""], "Show the command, and run nothing", Effect::Task(Task::ShowCommand)),
    flag(
        ["g", "embedded", "ENGINE"],
        "With `jython`, run the script as a Python driver",
        Effect::Other(|to, name| put(&mut to.engine, name)),
    ),
    flag(["w", "warning", ""], "", Effect::Sets("aggregate.warning", "false")),
    flag(["v", "verbose", ""], "", Effect::Sets("verbose", "true")),
    flag(["b", "brief", ""], "", Effect::Sets("brief", "true")),
    flag(["N", "no_fetch", ""], "", Effect::Sets("opt.fetch", "false")),
    flag(["4", "log4jconf", "PATH"], "", Effect::Property("log4jconf")),
    flag(["", "useHCatalog", ""], "", Effect::Ignored),
];

fn put(option: &mut Option<String>, value: String) -> Result<(), Refusal> {
    *option = Some(value);
    Ok(())
}

fn ask_for_json(options: &mut Options, _: String) -> Result<(), Refusal> {
    options.as_json = true;
    Ok(())
}

fn define(options: &mut Options, definition: String) -> Result<(), Refusal> {
    let (key, value) = (definition.split_once('='))
        .ok_or_else(|| Refusal::new(Status::UnknownOption, format!("`-D` needs KEY=VALUE, not `{definition}`")))?;
    push(&mut options.definitions, (key.to_owned(), value.to_owned()))
}

fn check_mode(options: &mut Options, mode: String) -> Result<(), Refusal> {
    if !EXECUTION_TYPES.iter().any(|known| known.eq_ignore_ascii_case(&mode)) {
        let message = format!("there is no execution mode `{mode}`; the modes are {}", EXECUTION_TYPES.join(", "));
        return Err(Refusal::new(Status::ScriptError, message));
    }
    push(&mut options.settings, Setting::Property("exectype", mode))
}

fn unknown(argument: &str) -> Refusal {
    let names = FLAGS.iter().map(|flag| format!("-{}", flag.long));
    let error = Diagnostic::invalid(Span::default(), format!("there is no option `{argument}`"));
    Refusal(Status::UnknownOption, error.suggest(argument, names).hint("`pigiron -help` lists the options"))
}

pub fn parse(arguments: impl Iterator<Item = OsString>) -> Result<Options, Refusal> {
    let not_text = |bad: OsString| Refusal::new(Status::IllegalArguments, format!("`{}` is not UTF-8", bad.display()));
    let arguments: Vec<_> = arguments.map(OsString::into_string).collect::<Result<_, _>>().map_err(not_text)?;
    // Pig runs a script that is called `test`, and ignores any words after it.
    let is_script = matches!(&arguments[..], [only] if Path::new(only).is_file());
    let command = COMMANDS.iter().find(|command| !is_script && arguments.first().is_some_and(|it| it == command.name));
    let mut arguments = arguments.into_iter().skip(command.iter().len()).peekable();
    let mut options = Options::default();
    // The text after `-e` can start with a comment.
    let is_option = |word: &String| word.starts_with('-') && !(word.starts_with("--") && word.contains('\n'));
    // A command's options can also follow its operands.
    while let Some(argument) = arguments.next_if(|word| command.is_some() || is_option(word)) {
        if !is_option(&argument) {
            options.leftovers.push(argument);
            continue;
        }
        let name = argument.trim_start_matches('-');
        if name.is_empty() {
            break;
        }
        if let Some(definition) = name.strip_prefix('D').filter(|definition| !definition.is_empty()) {
            define(&mut options, definition.to_owned())?;
            continue;
        }
        let flag =
            FLAGS.iter().find(|flag| name == flag.short || name == flag.long).ok_or_else(|| unknown(&argument))?;
        let lacking = || Refusal::new(Status::UnknownOption, format!("`{argument}` needs {} after it", flag.value));
        let value = match flag.value {
            "" => String::new(),
            _ => arguments.next_if(|value| !value.starts_with('-')).ok_or_else(lacking)?,
        };
        match flag.effect {
            Effect::Task(Task::Help)
                if arguments.peek().is_some_and(|topic| topic.eq_ignore_ascii_case("properties")) =>
            {
                return Ok(Options { task: Task::HelpWithProperties, ..options });
            }
            Effect::Task(task @ (Task::Help | Task::Version | Task::ShowCommand)) => {
                return Ok(Options { task, ..options });
            }
            // A dry run wins over a check.
            Effect::Task(_) if options.task == Task::DryRun => {}
            Effect::Task(task) => options.task = task,
            Effect::Sets(key, value) => options.settings.push(Setting::Property(key, value.to_owned())),
            Effect::Property(key) => options.settings.push(Setting::Property(key, value)),
            Effect::Other(apply) => apply(&mut options, value)?,
            Effect::Ignored => {}
        }
    }
    if options.as_json && !command.is_some_and(|command| command.task == Task::Survey) {
        return Err(Refusal::new(Status::IllegalArguments, "`-json` is an option of `pigiron check`"));
    }
    let is = |task| command.is_some_and(|command| command.task == task);
    if !is(Task::Executor) && (options.advertise.is_some() || (options.listen.is_some() && !is(Task::Scheduler))) {
        let message = "`-listen` is for `pigiron scheduler` and `pigiron executor`, and `-advertise` for the second";
        return Err(Refusal::new(Status::IllegalArguments, message));
    }
    if let Some(Command { name, operands, task, .. }) = command {
        options.leftovers.extend(arguments);
        let is_plain = options.task == Task::Run && matches!(options.script, Script::StandardInput);
        if !is_plain || options.report.is_some() || (operands.is_empty() && !options.leftovers.is_empty()) {
            let usage = format!("pigiron {name} {operands}");
            return Err(Refusal::new(Status::IllegalArguments, format!("this command is `{}`", usage.trim_end())));
        }
        return Ok(Options { task: *task, ..options });
    }
    match &mut options.script {
        Script::Text(text) => *text = arguments.by_ref().collect::<Vec<_>>().join(" "),
        Script::StandardInput => options.script = arguments.next().map_or(Script::StandardInput, Script::File),
        Script::File(_) => {}
    }
    options.leftovers = arguments.collect();
    Ok(options)
}
