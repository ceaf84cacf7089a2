//! Reads scripts one statement at a time, with parameters substituted, files imported and macros expanded.

use std::collections::VecDeque;
use std::sync::Arc;

use crate::ast::{ScriptCall, Statement, Text};
use crate::macros::{MacroCall, Macros, Mask};
use crate::mapped::{Mapped, Written};
use crate::parameters::{Parameters, Preprocessor};
use crate::parser::{self, Item};
use crate::source::Source;
use crate::{Diagnostic, DiagnosticKind, Host, NoHost, Result, Sources, Span, limits};

/// What outlasts one script: parameters, macros, and every text read, which errors point into.
#[derive(Debug, Default)]
pub struct Reader {
    sources: Sources,
    parameters: Parameters,
    macros: Macros,
    /// The macros of the scripts that are waiting for an `exec` to end.
    suspended: Vec<Macros>,
}

/// A script that is being read. Asking for its next statement ends any script that it has run or executed.
#[derive(Debug)]
pub struct Script {
    substituted: String,
    items: VecDeque<Item>,
    parameter_depth: usize,
    exec_depth: usize,
    /// The text that its macro calls have expanded to so far.
    expanded_bytes: usize,
}

impl Script {
    /// The script's text with its parameters substituted, which a dry run writes to `SCRIPT.substituted`.
    pub fn substituted(&self) -> &str {
        &self.substituted
    }

    /// Whether the statements still to come define, import or call a macro. If so, a dry run writes `SCRIPT.expanded`.
    pub fn uses_macros(&self) -> bool {
        self.items.iter().any(|item| matches!(item, Item::Macro(_) | Item::Import(_) | Item::Call(_)))
    }
}

impl Reader {
    pub fn sources(&self) -> &Sources {
        &self.sources
    }

    /// Reads a file of parameters. In Pig, `-p` wins over any file, so read the files first.
    pub fn read_parameter_file(&mut self, path: &str, host: &mut dyn Host) -> Result<()> {
        self.read_parameter_file_at(path, Span::default(), host)
    }

    /// Defines a parameter from the `name=value` of a `-p` option.
    pub fn set_parameter(&mut self, definition: &str, host: &mut dyn Host) -> Result<()> {
        let written = self.add_source("-param", definition)?;
        self.preprocessor(host).read_definitions(written)
    }

    /// Defines a parameter from a driver's variable, unless it is defined. The value is taken as it is, unless quoted.
    pub fn bind_parameter(&mut self, name: &str, value: &str) -> Result<()> {
        self.add_source(name, value).map(|written| self.parameters.suggest(name, written))
    }

    /// A reader with the same parameters, and no macros.
    #[must_use]
    pub fn for_another_script(&self) -> Self {
        Self { sources: self.sources.clone(), parameters: self.parameters.clone(), ..Self::default() }
    }

    /// Starts a script at the top level, or a shell's next input.
    ///
    /// As in Pig, a fault in a parameter fails here, before anything runs, while a syntax error comes from
    /// [`Reader::next_statement`] after the statements before it: a `DUMP` ahead of a mistake prints its rows.
    pub fn open(&mut self, name: &str, text: &str, host: &mut dyn Host) -> Result<Script> {
        self.return_to(1, 0);
        self.parameters.expanded_bytes = 0;
        self.start(name, text, host)
    }

    /// Starts the script of a `run` command, which shares its caller's macros.
    pub fn open_run(&mut self, call: &ScriptCall, host: &mut dyn Host) -> Result<Script> {
        let path = &call.path;
        if self.parameters.depth() > limits::CALL_DEPTH {
            let message = format!("scripts run one another more than {} levels deep", limits::CALL_DEPTH);
            return Err(Diagnostic::invalid(path.span, message));
        }
        self.parameters.open_scope();
        for file in &call.parameter_files {
            self.read_parameter_file_at(&file.value, file.span, host)?;
        }
        for definition in &call.parameters {
            self.preprocessor(host).read_definitions(Written { text: &definition.value, span: definition.span })?;
        }
        let text =
            host.read_file(&path.value).map_err(|cause| unreadable("the script", &path.value, path.span, &cause))?;
        self.start(&path.value, &text, host)
    }

    /// Starts the script of an `exec` command or a `-script` option, which has macros of its own.
    pub fn open_exec(&mut self, call: &ScriptCall, host: &mut dyn Host) -> Result<Script> {
        self.suspended.push(std::mem::take(&mut self.macros));
        self.open_run(call, host)
    }

    pub fn next_statement(&mut self, script: &mut Script, host: &mut dyn Host) -> Result<Option<Statement>> {
        self.return_to(script.parameter_depth, script.exec_depth);
        while let Some(item) = script.items.pop_front() {
            let items = match item {
                Item::Statement(statement) => return Ok(Some(statement)),
                Item::Error(error) => return Err(error),
                Item::Macro(definition) => self.macros.define(definition).map(|()| Vec::new())?,
                Item::Import(path) => self.import(&path, host)?,
                Item::Call(call) => {
                    self.expand(&call, script, &mut Vec::new(), host)?.into_iter().map(Item::Statement).collect()
                }
            };
            prepend(&mut script.items, items);
        }
        Ok(None)
    }

    /// All the statements of a script, at once.
    pub fn parse(&mut self, name: &str, text: &str, host: &mut dyn Host) -> Result<Vec<Statement>> {
        let mut script = self.open(name, text, host)?;
        std::iter::from_fn(|| self.next_statement(&mut script, host).transpose()).collect()
    }

    /// The rest of `script` with its macros expanded, which a dry run writes to `SCRIPT.expanded`.
    pub fn expanded(&mut self, script: &mut Script, host: &mut dyn Host) -> Result<String> {
        let statements = std::iter::from_fn(|| self.next_statement(script, host).transpose());
        statements.map(|statement| Ok(format!("{}\n", statement?))).collect()
    }

    /// Whether `text` stops in the middle of a statement, so that a shell should ask for more. This changes nothing.
    pub fn is_incomplete(&self, text: &str) -> bool {
        let mut trial = Reader { parameters: self.parameters.clone(), ..Reader::default() };
        trial.open("", text, &mut NoHost).is_ok_and(|script| {
            matches!(script.items.back(), Some(Item::Error(error)) if error.kind() == DiagnosticKind::Incomplete)
        })
    }

    fn return_to(&mut self, parameter_depth: usize, exec_depth: usize) {
        self.parameters.return_to(parameter_depth);
        if let Some(macros) = self.suspended.drain(exec_depth.min(self.suspended.len())..).next() {
            self.macros = macros;
        }
    }

    fn preprocessor<'a>(&'a mut self, host: &'a mut dyn Host) -> Preprocessor<'a> {
        Preprocessor { parameters: &mut self.parameters, sources: &mut self.sources, host }
    }

    fn add_source<'a>(&mut self, name: &str, text: &'a str) -> Result<Written<'a>> {
        if text.len() > limits::TEXT_BYTES {
            let message = format!("`{name}` is longer than {} MiB", limits::TEXT_BYTES >> 20);
            return Err(Diagnostic::invalid(Span::default(), message));
        }
        let text = text.trim_start_matches('\u{feff}');
        let source = self.sources.add(Source { name: name.into(), text: Arc::from(text), call: None });
        Ok(Written { text, span: source.span(0..text.len()) })
    }

    fn read_parameter_file_at(&mut self, path: &str, span: Span, host: &mut dyn Host) -> Result<()> {
        let failed = |cause: String| unreadable("the parameter file", path, span, &cause);
        let text = host.read_file(path).map_err(|cause| failed(cause).with_kind(DiagnosticKind::Parameter))?;
        let written = self.add_source(path, &text)?;
        self.preprocessor(host).read_definitions(written)
    }

    fn substitute(&mut self, name: &str, text: &str, host: &mut dyn Host) -> Result<Mapped> {
        let written = self.add_source(name, text)?;
        self.preprocessor(host).preprocess(written)
    }

    fn items(&self, text: &Mapped) -> Vec<Item> {
        let explain = |item| match item {
            Item::Error(error) => Item::Error(error.with_parameters(&self.sources)),
            other => other,
        };
        parser::parse_items(text).into_iter().map(explain).collect()
    }

    fn start(&mut self, name: &str, text: &str, host: &mut dyn Host) -> Result<Script> {
        let text = self.substitute(name, text, host)?;
        Ok(Script {
            items: self.items(&text).into(),
            substituted: text.into_text(),
            parameter_depth: self.parameters.depth(),
            exec_depth: self.suspended.len(),
            expanded_bytes: 0,
        })
    }

    fn import(&mut self, path: &Text, host: &mut dyn Host) -> Result<Vec<Item>> {
        if self.macros.imported.contains(&path.value) {
            return Ok(Vec::new());
        }
        let text = host.read_import(&path.value).map_err(|cause| {
            unreadable("the imported file", &path.value, path.span, &cause).with_parameters(&self.sources)
        })?;
        let text = self.substitute(&path.value, &text, host)?;
        self.macros.imported.insert(path.value.clone());
        Ok(self.items(&text))
    }

    /// A macro can be called before it is defined. This takes definitions from further on, until `name` is among them.
    fn define_ahead(&mut self, name: &str, script: &mut Script, host: &mut dyn Host) -> Result<()> {
        let mut passed = Vec::new();
        while !self.macros.contains(name)
            && let Some(item) = script.items.pop_front()
        {
            match item {
                Item::Macro(definition) => self.macros.define(definition)?,
                Item::Import(path) => prepend(&mut script.items, self.import(&path, host)?),
                // The definition may be what is broken.
                Item::Error(error) => return Err(error),
                other => passed.push(other),
            }
        }
        prepend(&mut script.items, passed);
        Ok(())
    }

    /// The statements that `call` stands for. `callers` names the macros whose bodies it is inside.
    fn expand(
        &mut self,
        call: &MacroCall,
        script: &mut Script,
        callers: &mut Vec<String>,
        host: &mut dyn Host,
    ) -> Result<Vec<Statement>> {
        let name = &call.name.value;
        let refuse = |message: String| Err(Diagnostic::invalid(call.span, message));
        if callers.contains(name) {
            return refuse(format!("the macro `{name}` calls itself"));
        }
        if callers.len() >= limits::CALL_DEPTH {
            return refuse(format!("macros call one another more than {} levels deep", limits::CALL_DEPTH));
        }
        self.define_ahead(name, script, host)?;
        let (definition, number) = self.macros.call(&call.name)?;
        definition.check_call(call)?;

        let depth = self.parameters.depth();
        self.parameters.open_scope();
        let values = call.arguments.iter().map(|argument| &argument.text).chain(&call.results);
        for (parameter, value) in definition.parameters.iter().chain(&definition.results).zip(values) {
            self.parameters.define(&parameter.value, &value.value, value.span);
        }
        let span = self.sources.called_from(definition.body.span, call.span);
        let body = self.preprocessor(host).preprocess(Written { text: &definition.body.value, span });
        self.parameters.return_to(depth);
        let body = body?;

        script.expanded_bytes += body.text().len();
        if script.expanded_bytes > limits::MACRO_BYTES {
            return refuse(format!("macros expand to more than {} MiB of text", limits::MACRO_BYTES >> 20));
        }

        callers.push(name.clone());
        let mut statements = Vec::new();
        let mut items = VecDeque::from(self.items(&body));
        let mut own_items = items.len();
        while let Some(item) = items.pop_front() {
            // What an IMPORT brings comes ahead of the rest of the body, and can define macros.
            let is_imported = items.len() >= own_items;
            own_items = own_items.min(items.len());
            match item {
                Item::Statement(statement) => statements.push(statement),
                Item::Call(inner) => statements.extend(self.expand(&inner, script, callers, host)?),
                Item::Import(path) => prepend(&mut items, self.import(&path, host)?),
                Item::Macro(inner) if is_imported => self.macros.define(inner)?,
                Item::Macro(inner) => {
                    return Err(Diagnostic::invalid(inner.name.span, "a macro cannot be defined inside another"));
                }
                Item::Error(error) => return Err(error),
            }
        }
        callers.pop();

        let mut mask = Mask::new(call, number);
        statements.iter_mut().for_each(|statement| mask.statement(&mut statement.kind));
        match definition.results.iter().zip(&call.results).find(|(_, alias)| !mask.defines(&alias.value)) {
            Some((result, _)) => Err(definition.unassigned(result)),
            None => Ok(statements),
        }
    }
}

fn prepend(queue: &mut VecDeque<Item>, items: Vec<Item>) {
    items.into_iter().rev().for_each(|item| queue.push_front(item));
}

fn unreadable(what: &str, path: &str, span: Span, cause: &str) -> Diagnostic {
    Diagnostic::invalid(span, format!("cannot read {what} `{path}`: {cause}"))
}
