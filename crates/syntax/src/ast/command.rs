//! The commands of Pig's shell, Grunt, which scripts can use too.

use super::{Name, Relation, Text};

/// A `Relation` here is an alias or `@`, never an inline operator.
#[derive(Clone, Debug, PartialEq)]
pub enum Command {
    /// `DUMP` alone means `DUMP @`.
    Dump(Relation),
    /// `DESCRIBE a`, or `DESCRIBE a::b` for the alias `b` in the `FOREACH` block of `a`.
    Describe {
        relation: Relation,
        nested: Option<Name>,
    },
    Explain(Inspect),
    Illustrate(Inspect),
    /// `SET key value`. `SET key` shows one setting, and `SET` shows them all.
    Set {
        key: Option<Text>,
        value: Option<Text>,
    },
    /// `exec script`, which shares no aliases with its caller. With no script it runs the pending `STORE`s.
    Exec(Option<ScriptCall>),
    /// `run script`, as if the script's statements stood here.
    Run(ScriptCall),
    /// `fs -ls path`, word by word.
    Fs(Vec<Text>),
    /// `sh command`, word by word.
    Sh(Vec<Text>),
    /// The number of `paths` suits the `action`.
    File {
        action: FileAction,
        paths: Vec<Text>,
    },
    Aliases,
    /// `history -n` leaves out the numbers.
    History {
        numbered: bool,
    },
    Clear,
    Help(Option<Text>),
    Quit,
    Kill(Text),
    /// A statement for HCatalog.
    Sql(Text),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileAction {
    /// One path or more.
    Cat,
    /// One path or none.
    Cd,
    /// Two paths.
    Copy,
    /// Two paths.
    CopyFromLocal,
    /// Two paths.
    CopyToLocal,
    /// One path or none.
    List,
    /// One path.
    MakeDirectory,
    /// Two paths.
    Move,
    /// No path.
    Pwd,
    /// One path or more, which must exist.
    Remove,
    /// `rmf`: one path or more, which need not exist.
    RemoveForce,
}

/// A script named by `exec`, `run` or `-script`, with its `-param` and `-param_file` options.
#[derive(Clone, Debug, PartialEq)]
pub struct ScriptCall {
    pub path: Text,
    /// Each is `name=value`.
    pub parameters: Vec<Text>,
    pub parameter_files: Vec<Text>,
}

/// What `EXPLAIN` or `ILLUSTRATE` looks at: a relation, a script, both, or, with neither, the pending `STORE`s.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Inspect {
    pub relation: Option<Relation>,
    pub script: Option<ScriptCall>,
    /// `-out path`
    pub out: Option<Text>,
    pub format: ExplainFormat,
    pub brief: bool,
    /// `ANALYZE`
    pub analyze: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ExplainFormat {
    #[default]
    Text,
    Dot,
    Xml,
}
