//! Does what the options ask: finds the script, sets up a session, and runs, checks or substitutes.

use std::ffi::OsStr;
use std::io::{self, IsTerminal, Write};
use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};
use std::{env, fs};

use pigiron::{Console, Session, Settings, Status};
use pigiron_syntax::{Diagnostic, DiagnosticKind, Span};

use crate::cluster::{self, LocalCluster};
use crate::log_file::LogFile;
use crate::options::{Options, Script, Task};
use crate::report::ReportFile;
use crate::{Refusal, help, is_capable, look_of_stdout, properties, say, shell, wants_colour};

/// The languages that Pig can be embedded in, with their engines, interpreters and extensions.
const LANGUAGES: [(&str, &[&str]); 4] = [
    ("Python", &["jython", "python", "py"]),
    ("JavaScript", &["javascript", "js"]),
    ("Groovy", &["groovy"]),
    ("Ruby", &["jruby", "ruby", "rb"]),
];

/// A script's name and text.
struct Text {
    name: String,
    text: String,
}

pub fn launch(options: Options) -> Result<Status, Refusal> {
    match (options.task, &options.script) {
        (Task::Help, _) => return show(&help::usage()),
        (Task::HelpWithProperties, _) => return show(help::PROPERTIES),
        (Task::Version, _) => return show(help::VERSION),
        (Task::FetchPig, _) => {
            let folder = pigiron_udf::jvm::install().map_err(|cause| Refusal::new(Status::IoError, cause.message))?;
            return show(&format!("{}\n", folder.display()));
        }
        (Task::Survey, _) => return crate::check::run(&options),
        (Task::Test, _) => return crate::test::run(&options),
        (Task::Examples, _) => return crate::examples::write(),
        (Task::Completions, _) => return crate::completions::print(&options.leftovers),
        (Task::Certificates, _) => return cluster::make_certificates(&options.leftovers),
        (Task::Scheduler, _) => return cluster::run_scheduler(&options),
        (Task::Executor, _) => return cluster::run_executor(&options),
        (Task::Executors, _) => return cluster::list_executors(&options),
        (Task::ShowCommand, _) => {
            let words: Vec<_> = env::args_os().map(|word| word.display().to_string()).collect();
            return show(&pigiron_storage::redacted(&(words.join(" ") + "\n")));
        }
        (Task::Check | Task::DryRun, Script::StandardInput | Script::Text(_)) => {
            return Err(Refusal::new(Status::IllegalArguments, "`-check` and `-dryrun` need a script file"));
        }
        (Task::DryRun, _) if options.report.is_some() => {
            return Err(Refusal::new(Status::IllegalArguments, "`-dryrun` has no run for `-report` to show"));
        }
        _ => {}
    }
    let report = options.report.as_deref().map(ReportFile::create).transpose()?;
    let mut settings = properties::gather(&options)?;
    let is_shell = matches!(options.script, Script::StandardInput) && io::stdin().is_terminal();
    let script = if is_shell {
        Text { name: "pig".into(), text: String::new() }
    } else {
        read_script(&options.script, &settings)?
    };
    let is_driver = is_driver(&options, &script)?;
    // Pig reads no start-up script for `-e`.
    let bootup = if matches!(options.script, Script::Text(_)) { None } else { read_bootup(&settings)? };

    let wants_cluster = options.task == Task::Run && settings.mode() == "cluster_local";
    let _cluster = wants_cluster.then(|| LocalCluster::start(&mut settings)).transpose()?;

    let mut log = settings.get("pig.logfile").map(|path| LogFile::new(path, &script.name));
    let (mut stdout, mut stderr) = (io::stdout(), io::stderr());
    let mut console = Console::new(&mut stdout, &mut stderr).with_colour(wants_colour());
    if io::stdout().is_terminal() {
        console = console.with_screen(look_of_stdout);
    }
    if is_capable(&io::stderr()) {
        console = console.with_progress();
    }
    if let Some(log) = &mut log {
        console = console.with_log(log);
    }
    let no_folder = |cause| Refusal::new(Status::IoError, format!("cannot use the working folder: {cause}"));
    // The process is about to end, which frees the session faster than dropping it.
    let mut session = ManuallyDrop::new(Session::new(settings, console).map_err(no_folder)?);
    if !options.leftovers.is_empty() && !is_driver {
        let message = format!("what follows the script's name is ignored: {}", options.leftovers.join(" "));
        let warning = Diagnostic::new(DiagnosticKind::Warning, Span::default(), message);
        session.report(&warning.hint("put options before the script"));
    }

    report.iter().for_each(|_| session.keep_report());
    let mut status = session.define_parameters(&options.parameter_files, &options.parameters);
    if options.task == Task::DryRun && status == Status::Success {
        return dry_run(&mut session, bootup.as_ref(), &script);
    }
    let opens_shell = is_shell && status == Status::Success;
    let act = if options.task == Task::Check { Session::check } else { Session::run };
    if is_driver && status == Status::Success {
        status = session.drive(&script.name, &options.leftovers);
    }
    for Text { name, text } in bootup.iter().chain([&script]).filter(|_| !is_driver) {
        if status == Status::Success {
            status = act(&mut session, name, text);
        }
    }
    // A mistake in the start-up script is no reason to refuse a person the shell.
    if opens_shell {
        status = shell::run(&mut session)?;
    }
    session.dismiss_workers();
    report.map(|report| report.write(&mut session, &script.name, status)).transpose()?;
    if options.task == Task::Check && status == Status::Success {
        say(&format!("{} syntax OK", script.name));
    }
    Ok(status)
}

/// Whether the script is in Python. Pig goes by the option, then by the first line, and then by the extension.
fn is_driver(options: &Options, Text { name, text }: &Text) -> Result<bool, Refusal> {
    let interpreter =
        text.lines().next().filter(|line| line.starts_with("#!")).and_then(|line| line.rsplit('/').next());
    let extension = Path::new(name).extension().and_then(OsStr::to_str);
    let language = |sign: &str| LANGUAGES.iter().find(|(_, signs)| signs.contains(&sign.trim())).map(|it| it.0);
    let language = match &options.engine {
        Some(engine) => Some(language(engine).unwrap_or(engine)),
        None => interpreter.into_iter().chain(extension).find_map(language),
    };
    match (language, &options.script, options.task) {
        (None, ..) | (_, Script::StandardInput | Script::Text(_), _) => Ok(false),
        (Some("Python"), _, Task::Run) => Ok(true),
        (Some("Python"), ..) => {
            Err(Refusal::new(Status::IllegalArguments, "`-check` and `-dryrun` cannot read a Python driver"))
        }
        (Some(other), ..) => {
            let what = format!("Pig Latin embedded in {other}");
            Err(Refusal(Status::ScriptError, Diagnostic::unsupported(Span::default(), what)))
        }
    }
}

pub fn show(text: &str) -> Result<Status, Refusal> {
    match io::stdout().write_all(text.as_bytes()) {
        Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => {
            Err(Refusal::new(Status::IoError, format!("cannot write the output: {cause}")))
        }
        _ => Ok(Status::Success),
    }
}

fn dry_run(session: &mut Session, bootup: Option<&Text>, script: &Text) -> Result<Status, Refusal> {
    let texts = bootup.into_iter().chain([script]).map(|Text { name, text }| session.substitute(name, text));
    let texts: Vec<_> = match texts.collect() {
        Ok(texts) => texts,
        Err(status) => return Ok(status),
    };
    let save = |extension: &str, text: String| {
        let path = format!("{}.{extension}", script.name);
        let unwritten = |cause| Refusal::new(Status::IoError, format!("cannot write `{path}`: {cause}"));
        fs::write(&path, text).map_err(unwritten).map(|()| say(&format!("The {extension} script is in {path}")))
    };
    save("substituted", texts.iter().map(|it| it.text.as_str()).collect())?;
    if texts.iter().any(|it| it.expanded.is_some()) {
        save("expanded", texts.iter().map(|it| it.expanded.as_deref().unwrap_or(&it.text)).collect())?;
    }
    Ok(Status::Success)
}

fn read(name: String, text: io::Result<String>) -> Result<Text, Refusal> {
    match text {
        Ok(text) => Ok(Text { name, text }),
        Err(cause) => Err(Refusal::new(Status::IoError, format!("cannot read the script `{name}`: {cause}"))),
    }
}

fn read_script(script: &Script, settings: &Settings) -> Result<Text, Refusal> {
    match script {
        Script::Text(text) => Ok(Text { name: "-e".into(), text: text.clone() }),
        Script::File(path) => read(path.clone(), settings.read_text(path).map_err(io::Error::other)),
        Script::StandardInput => read("stdin".into(), pigiron::read_script(io::stdin())),
    }
}

fn read_bootup(settings: &Settings) -> Result<Option<Text>, Refusal> {
    let path = settings.get("pig.load.default.statements").map(PathBuf::from);
    let path = path.or_else(|| Some(env::home_dir()?.join(".pigbootup"))).filter(|path| path.is_file());
    path.map(|path| read(path.display().to_string(), fs::File::open(&path).and_then(pigiron::read_script))).transpose()
}
