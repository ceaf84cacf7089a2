//! `pigiron completions`: the tables of options and commands in, a script for a shell out.

use std::env;
use std::path::PathBuf;

use clap::builder::PossibleValuesParser;
use clap::{Arg, ArgAction, ValueEnum, ValueHint};
use clap_complete::Shell;
use pigiron::Status;
use pigiron_plan::rewrite::RULES;

use crate::Refusal;
use crate::launch::show;
use crate::options::{COMMANDS, Command, EXECUTION_TYPES, FLAGS, Flag, Task};

pub fn print(operands: &[String]) -> Result<Status, Refusal> {
    let unknown = || Refusal::new(Status::IllegalArguments, "`completions` needs a shell, such as bash, zsh or fish");
    let shell = operands.first().and_then(|name| Shell::from_str(name, true).ok()).ok_or_else(unknown)?;
    // Through a link called `pig`, that is the command to complete.
    let program = PathBuf::from(env::args_os().next().unwrap_or_default());
    let name = program.file_name().unwrap_or_default().to_string_lossy();
    let mut script = Vec::new();
    let mut all = with_options("pigiron", true).subcommands(COMMANDS.iter().map(subcommand));
    clap_complete::generate(shell, &mut all, name, &mut script);
    show(&String::from_utf8_lossy(&script))
}

fn subcommand(command: &Command) -> clap::Command {
    match command.task {
        Task::Survey | Task::Test => with_options(command.name, false),
        Task::Completions => {
            clap::Command::new(command.name).arg(Arg::new("SHELL").value_parser(clap::value_parser!(Shell)))
        }
        _ => clap::Command::new(command.name),
    }
    .about(command.help)
}

fn with_options(name: &'static str, takes_script: bool) -> clap::Command {
    let operand = Arg::new(if takes_script { "SCRIPT" } else { "PATH" }).value_hint(ValueHint::AnyPath);
    let options = FLAGS.iter().filter(|flag| !flag.help.is_empty()).map(option);
    clap::Command::new(name).disable_help_flag(true).disable_help_subcommand(true).args(options).arg(operand)
}

fn option(flag: &Flag) -> Arg {
    let long = Some(flag.long).filter(|long| !long.is_empty());
    let option = Arg::new(long.unwrap_or(flag.short)).short(flag.short.chars().next()).long(long).help(flag.help);
    let valued = option.clone().action(ArgAction::Append).value_name(flag.value);
    match flag.value {
        "" => option.action(ArgAction::SetTrue),
        "PATH" => valued.value_hint(ValueHint::AnyPath),
        "MODE" => valued.value_parser(EXECUTION_TYPES),
        "RULE" => valued.value_parser(PossibleValuesParser::new(RULES.iter().map(|rule| rule.name).chain(["All"]))),
        _ => valued.value_hint(ValueHint::Other),
    }
}
