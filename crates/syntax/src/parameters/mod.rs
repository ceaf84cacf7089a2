//! Parameters: their values, and the replacement of `$name` and `${name}` in a text.

mod file;
mod script;

use std::collections::HashMap;
use std::sync::Arc;

use crate::mapped::{Mapped, Written};
use crate::{Diagnostic, DiagnosticKind, Host, Result, Sources, Span, Substitution, limits, scan};

#[derive(Clone, Debug)]
struct Parameter {
    value: Arc<str>,
    defined: Span,
}

/// The parameters in force. `run`, `exec` and a macro's call each open a scope, whose definitions end with it.
#[derive(Clone, Debug)]
pub(crate) struct Parameters {
    scopes: Vec<HashMap<String, Parameter>>,
    /// The text that has replaced parameters since the script at the top level began.
    pub expanded_bytes: usize,
}

impl Default for Parameters {
    fn default() -> Self {
        Self { scopes: vec![HashMap::new()], expanded_bytes: 0 }
    }
}

impl Parameters {
    pub fn depth(&self) -> usize {
        self.scopes.len()
    }

    pub fn open_scope(&mut self) {
        self.scopes.push(HashMap::new());
    }

    /// Closes every scope that was opened since `depth()` gave `depth`.
    pub fn return_to(&mut self, depth: usize) {
        self.scopes.truncate(depth);
    }

    pub fn define(&mut self, name: &str, value: &str, defined: Span) {
        if let Some(scope) = self.scopes.last_mut() {
            scope.insert(name.into(), Parameter { value: value.into(), defined });
        }
    }

    /// Defines `name`, unless it is defined, as the text itself or what is inside its quotes.
    pub fn suggest(&mut self, name: &str, Written { text, span }: Written) {
        if self.get(name).is_none() {
            let is_quoted = !text.starts_with('`') && scan::quoted(text) == Some(text.len());
            self.define(name, &if is_quoted { unquote(text) } else { text.to_owned() }, span);
        }
    }

    fn get(&self, name: &str) -> Option<&Parameter> {
        self.scopes.iter().rev().find_map(|scope| scope.get(name))
    }

    /// `text` with the parameters that are defined replaced. It stops replacing once it is too long to be used.
    fn second_pass(&self, text: &str) -> String {
        let (mut output, mut copied) = (String::new(), 0);
        for (dollar, _) in text.match_indices('$').filter(|(at, _)| !text[..*at].ends_with('\\')) {
            if let Some((name, length)) = reference(&text[dollar..])
                && let Some(parameter) = self.get(name)
                && output.len() <= limits::TEXT_BYTES
            {
                output.extend([&text[copied..dollar], &parameter.value]);
                copied = dollar + length;
            }
        }
        output + &text[copied..]
    }

    fn undefined(&self, name: &str, span: Span) -> Diagnostic {
        error(span, format!("the parameter `${name}` is not defined"))
            .suggest(name, self.scopes.iter().flat_map(HashMap::keys))
            .hint(format!("pass `-p {name}=VALUE`, add `%default {name} VALUE`, or write `\\$` for a dollar sign"))
    }
}

fn error(span: Span, message: impl Into<String>) -> Diagnostic {
    Diagnostic::new(DiagnosticKind::Parameter, span, message)
}

/// Reads definitions of parameters, and substitutes them.
pub(crate) struct Preprocessor<'a> {
    pub parameters: &'a mut Parameters,
    pub sources: &'a mut Sources,
    pub host: &'a mut dyn Host,
}

impl Preprocessor<'_> {
    /// Appends `input` to `output` with each parameter replaced, and each `\$` turned into `$`.
    fn substitute(&mut self, input: Written, output: &mut Mapped) -> Result<()> {
        let text = input.text;
        let mut copied = 0;
        for (dollar, _) in text.match_indices('$') {
            if text[..dollar].ends_with('\\') {
                output.push_verbatim(input.slice(copied..dollar - 1));
                copied = dollar;
            } else if let Some((name, length)) = reference(&text[dollar..]) {
                let used = input.slice(dollar..dollar + length).span;
                let Parameter { value, defined } =
                    self.parameters.get(name).ok_or_else(|| self.parameters.undefined(name, used))?.clone();
                let (mut start, mut replacement) = (dollar, value.to_string());
                // Pig replaces `${name}` in a pass before `$name`, so `$${a}` is the parameter that `a` names.
                if text[dollar..].starts_with("${") {
                    let before = &text[copied..dollar];
                    start -= usize::from(before.ends_with('$') && !before.ends_with("\\$"));
                    replacement = self.parameters.second_pass(&format!("{}{value}", &text[start..dollar]));
                }
                self.parameters.expanded_bytes += replacement.len();
                if self.parameters.expanded_bytes > limits::TEXT_BYTES {
                    let megabytes = limits::TEXT_BYTES >> 20;
                    return Err(error(used, format!("parameters expand to more than {megabytes} MiB of text")));
                }
                output.push_verbatim(input.slice(copied..start));
                // Pig removes escapes after it substitutes, so a value loses one each time that it is used.
                output.push_replacement(&replacement.replace("\\$", "$"), used);
                self.sources.record(Substitution { name: name.into(), value, used, defined });
                copied = dollar + length;
            }
        }
        output.push_verbatim(input.slice(copied..text.len()));
        Ok(())
    }

    fn substituted(&mut self, input: Written) -> Result<String> {
        let mut output = Mapped::default();
        self.substitute(input, &mut output)?;
        Ok(output.into_text())
    }

    /// Defines `name` as `value`, which is a command in backticks, a quoted text or a bare one.
    fn assign(&mut self, name: &str, value: Written) -> Result<()> {
        let is_quoted = scan::quoted(value.text) == Some(value.text.len());
        let text = self.substituted(value)?;
        let text = match value.text.chars().next() {
            Some('`') if is_quoted => {
                let command = scan::inside(&text);
                let failed = |cause| error(value.span, format!("the command `{command}` failed: {cause}"));
                self.host.run_command(command).map_err(failed)?.trim().to_owned()
            }
            _ if is_quoted => unquote(&text),
            _ => text,
        };
        self.host.defined(name, &text);
        self.parameters.define(name, &text, value.span);
        Ok(())
    }
}

/// The name in the `$name` or `${name}` that `text` starts with, and the length of the whole reference.
pub(crate) fn reference(text: &str) -> Option<(&str, usize)> {
    if let Some(rest) = text.strip_prefix("${") {
        let length = scan::parameter_name(rest)?;
        return rest[length..].starts_with('}').then(|| (&rest[..length], length + 3));
    }
    let rest = text.strip_prefix('$')?;
    let length = scan::parameter_name(rest)?;
    Some((&rest[..length], length + 1))
}

/// A quoted value's text. Only an escaped quote loses its backslash: the rest are for the lexer, after substitution.
pub(crate) fn unquote(text: &str) -> String {
    let quote = if text.starts_with('"') { "\"" } else { "'" };
    scan::inside(text).replace(&format!("\\{quote}"), quote)
}
