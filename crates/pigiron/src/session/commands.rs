//! Grunt's commands: what each does, and which of them run the pending STOREs first.

use std::process;

use pigiron_storage::redacted;
use pigiron_syntax::ast::{Command, FileAction, Text};
use pigiron_syntax::{Diagnostic, Span};

use super::Session;
use crate::Status;
use crate::files::{self, Files};
use crate::status::{Result, Stop};

const CLEAR_SCREEN: &[u8] = b"\x1b[H\x1b[2J";

impl Session<'_> {
    pub(super) fn command(&mut self, command: &Command, span: Span) -> Result<()> {
        match command {
            Command::Set { key: Some(key), value: Some(value) } => self.set(key, value),
            Command::Run(call) => self.include(call),
            Command::Describe { relation, nested } => self.describe(relation, nested.as_ref()),
            Command::Dump(relation) if self.only_checks => self.describe(relation, None),
            Command::Sql(_) => Err(Diagnostic::unsupported(span, "`sql`, which needs HCatalog").into()),
            Command::Kill(_) => Err(Diagnostic::unsupported(span, "`kill`, which needs a Hadoop cluster").into()),
            _ if self.only_checks => Ok(()),

            Command::Dump(relation) => self.dump(relation),
            Command::Explain(inspect) => self.explain(inspect, span),
            Command::Illustrate(inspect) => self.illustrate(inspect, span),
            Command::Exec(None) => self.run_batch(),
            Command::Exec(Some(call)) => self.apart(call, Self::run_batch),
            Command::Sh(words) => self.shell(words, span),
            Command::Fs(words) => self.on_files(span, |files| files.hadoop(&values(words))),
            Command::File { action: FileAction::Cd, paths } => {
                let home = self.settings.cluster_home().unwrap_or_default();
                self.folder =
                    self.on_files(span, |files| files.folder_at(values(paths).first().copied().or(home.as_deref())))?;
                Ok(())
            }
            Command::File { action, paths } => self.on_files(span, |files| files.grunt(*action, &values(paths))),
            Command::Set { key, .. } => self.show_settings(key.as_ref()),
            Command::Aliases => self.show_aliases(),
            Command::History { numbered } => self.show_history(*numbered),
            Command::Help(topic) => self.help(topic.as_ref()),
            Command::Clear if self.scope.is_interactive && self.console.has_screen() => {
                self.console.print(CLEAR_SCREEN)
            }
            Command::Clear | Command::Quit => Ok(()),
        }
    }

    fn set(&mut self, key: &Text, value: &Text) -> Result<()> {
        self.settings.set(&key.value, &value.value).map_err(|reason| Stop {
            diagnostic: self.explained(Diagnostic::invalid(key.span.to(value.span), reason)),
            status: Status::Other,
        })
    }

    fn show_settings(&mut self, key: Option<&Text>) -> Result<()> {
        let shown = self.settings.iter().filter(|(name, _)| key.is_none_or(|key| key.value == *name));
        let text: String = shown.map(|(name, value)| format!("{name}={value}\n")).collect();
        match key {
            Some(key) if text.is_empty() => self.console.print_line(&format!("{} is not defined", key.value)),
            _ => self.console.print(redacted(&text).as_bytes()),
        }
    }

    fn show_aliases(&mut self) -> Result<()> {
        self.bind()?;
        let aliases: Vec<_> = self.scope.binder.aliases().into_iter().map(|(alias, _)| alias).collect();
        self.console.print_line(&format!("aliases: [{}]", aliases.join(", ")))
    }

    fn show_history(&mut self, numbered: bool) -> Result<()> {
        self.scope.history().zip(1..).try_for_each(|(span, number)| {
            let label = if numbered { format!("{number}   ") } else { String::new() };
            let statement = redacted(self.reader.sources().text(span).trim_end_matches(';'));
            self.console.print_line(&format!("{label}{statement};"))
        })
    }

    fn shell(&mut self, words: &[Text], span: Span) -> Result<()> {
        self.run_batch()?;
        // There is no telling what a shell command deletes.
        self.check_may_destroy(span, "left to a shell command")?;
        let reason = match self.console.relay(process::Command::new("sh").arg("-c").arg(values(words).join(" "))) {
            Ok(status) if status.success() => return Ok(()),
            Ok(status) => status.to_string(),
            Err(cause) => cause.to_string(),
        };
        Err(self.command_failed(Diagnostic::invalid(span, format!("the shell command failed ({reason})"))))
    }

    pub(super) fn on_files<T>(
        &mut self,
        span: Span,
        act: impl FnOnce(&mut Files) -> Result<T, files::Error>,
    ) -> Result<T> {
        self.run_batch()?;
        let refusal = self.check_may_destroy(span, "removed, moved or replaced").err();
        let result = act(&mut Files {
            access: &self.settings.access(),
            folder: &self.folder,
            out: &mut self.console.rows,
            may_destroy: refusal.is_none(),
        });
        self.console.print(&[])?;
        result.map_err(|error| match (error, refusal) {
            (files::Error::Forbidden, Some(refusal)) => refusal,
            (files::Error::Unsupported(what), _) => self.command_failed(Diagnostic::unsupported(span, what)),
            (error, _) => self.command_failed(Diagnostic::invalid(span, error.to_string())),
        })
    }

    fn command_failed(&self, error: Diagnostic) -> Stop {
        Stop { diagnostic: self.explained(error), status: Status::IoError }
    }
}

fn values(words: &[Text]) -> Vec<&str> {
    words.iter().map(|word| word.value.as_str()).collect()
}
