//! Bounds on what a script can ask of the front end. Each is far above real use, and passing one is a clear error.

/// How deeply expressions, types, blocks and inline operators can nest. Chains of `AND`, `OR` or `+` do not nest.
pub const NESTING: usize = 200;

/// A stack on which the deepest script can be read and printed, even by an unoptimised build. A main thread on Linux
/// or macOS has this much, and a spawned one has to ask for it.
pub const STACK_BYTES: usize = 8 << 20;

/// How deeply macros can call macros, and scripts can run scripts.
pub const CALL_DEPTH: usize = 100;

/// How much text the macro calls of one script can expand to, in all.
pub const MACRO_BYTES: usize = 8 << 20;

/// How long a text can be, and how much the parameters of one script can expand to, in all.
pub const TEXT_BYTES: usize = 64 << 20;

/// How many words, numbers, strings and symbols a text can have. Each takes some hundred bytes from here on.
pub const TOKENS: usize = 2_000_000;
