//! DEFINE, REGISTER and `udf.import.list`: a function's name as written in, what it means out.

use std::collections::BTreeMap;

use pigiron_functions::{find, topics};
use pigiron_plan::FuncSpec;
use pigiron_syntax::{Diagnostic, Result, Span, ast, parse_function};

use crate::{Binder, Catalog};

const DEFAULT_STORAGE: &str = "PigStorage";
/// How the names of the classes that come with Pig start.
const PIG_CLASSES: [&str; 4] = ["org.apache.pig.", "datafu.", "InvokeFor", "HiveU"];

#[derive(Clone, Debug, Default)]
pub(crate) struct Definitions {
    functions: BTreeMap<String, FuncSpec>,
    commands: BTreeMap<String, ast::StreamCommand>,
}

impl Definitions {
    /// As in Pig, the class need not exist until it is used.
    pub fn define(&mut self, name: &ast::Name, function: &ast::FunctionSpec) {
        self.functions.insert(name.value.clone(), as_written(function));
    }

    pub fn define_command(&mut self, name: &ast::Name, command: &ast::StreamCommand) {
        self.commands.insert(name.value.clone(), command.clone());
    }

    pub fn command(&self, name: &ast::Name) -> Result<&ast::StreamCommand> {
        self.commands.get(&name.value).ok_or_else(|| {
            Diagnostic::invalid(name.span, format!("there is no command `{}`", name.value))
                .suggest(&name.value, self.commands.keys())
                .hint("name one with DEFINE, or write the command itself between backticks")
        })
    }

    fn unknown(&self, name: &ast::Name, class: &str, registered: Vec<String>) -> Diagnostic {
        let short = class.rsplit('.').next().unwrap_or(class);
        let built_in =
            || topics().flat_map(|topic| topic.functions.iter().map(|function| (topic.package, function.name)));
        let spelling = |(package, name): (&str, &str)| match find(name) {
            Some(_) if !class.contains('.') => name.to_owned(),
            _ => format!("{package}.{name}"),
        };
        let known = built_in().map(spelling).chain(self.functions.keys().cloned()).chain(registered);
        let mut error = Diagnostic::invalid(name.span, format!("there is no function `{class}`"));
        if PIG_CLASSES.iter().any(|start| class.starts_with(start)) {
            error = error.note("what is not built in runs from Pig's jars, which PIG_HOME or `--fetch-pig` provides");
        }
        if let Some(function) = built_in().find(|(_, name)| *name == short) {
            error.label(format!("did you mean `{}`?", spelling(function)))
        } else {
            error.suggest(class, known)
        }
    }
}

fn as_written(function: &ast::FunctionSpec) -> FuncSpec {
    let args = function.arguments.iter().map(|argument| argument.value.clone()).collect();
    FuncSpec { name: function.name.value.clone(), args, home: None }
}

impl Binder {
    /// The names that DEFINE and REGISTER have given, each with the name of the function or format that it stands for.
    pub fn own_functions(&self) -> Vec<(String, String)> {
        let defined = self.definitions.functions.iter().map(|(name, spec)| (name.clone(), spec.name.clone()));
        let registered = self.settings.directory.iter().flat_map(|directory| directory.names());
        defined.chain(registered.map(|name| (name.clone(), name))).collect()
    }

    /// The function that a call names, with the arguments of its DEFINE.
    pub fn function(&self, name: &ast::Name) -> Result<FuncSpec> {
        let defined = self.definitions.functions.get(&name.value).cloned();
        let spec = defined.unwrap_or_else(|| FuncSpec { name: name.value.clone(), args: Vec::new(), home: None });
        let found = self.locate(&spec, |spec| find(&spec.name).is_some());
        found.map_err(|cause| Diagnostic::invalid(name.span, cause))?.ok_or_else(|| {
            let registered = self.settings.directory.iter().flat_map(|directory| directory.names());
            self.definitions.unknown(name, &spec.name, registered.collect())
        })
    }

    /// What is registered under the name, or else the built-in of that name, or else the Java class.
    fn locate(&self, spec: &FuncSpec, is_built_in: impl Fn(&FuncSpec) -> bool) -> Result<Option<FuncSpec>, String> {
        let spellings = || std::iter::once(spec.clone()).chain(self.imported(spec));
        let built_in = spellings().find(is_built_in);
        let Some(directory) = &self.settings.directory else { return Ok(built_in) };
        if let home @ Some(_) = directory.named(&spec.name)? {
            return Ok(Some(FuncSpec { home, ..spec.clone() }));
        }
        let class = |spec: FuncSpec| Ok(directory.class(&spec.name)?.map(|home| FuncSpec { home: Some(home), ..spec }));
        built_in.map(Ok).or_else(|| spellings().find_map(|spec| class(spec).transpose())).transpose()
    }

    /// The loader or storer after USING, or else the `usual` one. A name that means nothing is left for the catalog.
    pub fn format(
        &self,
        using: Option<&ast::FunctionSpec>,
        usual: Option<&str>,
        span: Span,
        catalog: &dyn Catalog,
    ) -> Result<FuncSpec> {
        let spec = self.storage(using, usual, span, Ok)?;
        let found = self.locate(&spec, |spec| catalog.is_built_in(&spec.name));
        Ok(found.map_err(|cause| Diagnostic::invalid(span, cause))?.unwrap_or(spec))
    }

    /// What `check` gives for the loader or storer after USING, or else for the `usual` one, under the first of its
    /// names that it accepts.
    pub(crate) fn storage<T>(
        &self,
        using: Option<&ast::FunctionSpec>,
        usual: Option<&str>,
        span: Span,
        mut check: impl FnMut(FuncSpec) -> Result<T>,
    ) -> Result<T> {
        let spec = match using {
            None => {
                let usual = usual.unwrap_or(DEFAULT_STORAGE);
                let refuse =
                    |error: Diagnostic| format!("the default format `{usual}` is malformed: {}", error.message());
                as_written(&parse_function(usual).map_err(|error| Diagnostic::invalid(span, refuse(error)))?)
            }
            Some(using) => self.definitions.functions.get(&using.name.value).cloned().unwrap_or(as_written(using)),
        };
        check(spec.clone()).or_else(|error| self.imported(&spec).find_map(|spec| check(spec).ok()).ok_or(error))
    }

    fn imported(&self, spec: &FuncSpec) -> impl Iterator<Item = FuncSpec> {
        self.settings.import_packages.iter().map(|package| FuncSpec {
            name: format!("{}.{}", package.trim_end_matches('.'), spec.name),
            ..spec.clone()
        })
    }
}
