//! The text of tuples, bags and maps, and of the simple values inside them.

use anyhow::{Result, ensure};
use pigiron_data::{Losses, Type, Zone, parse};

use crate::printed;

const SIMPLE: [Type; 10] = [
    Type::ByteArray,
    Type::CharArray,
    Type::Int,
    Type::Long,
    Type::Float,
    Type::Double,
    Type::Boolean,
    Type::DateTime,
    Type::BigInteger,
    Type::BigDecimal,
];

/// The first line chooses a type, and each other is a value. None may be read differently for the rows around it.
pub fn nested(input: &[u8]) -> Result<()> {
    let mut lines = input.split(|&byte| byte == b'\n');
    let ty = type_from(&mut lines.next().unwrap_or_default().iter().copied().take(24));
    let read = |texts: &[&[u8]]| {
        printed(&parse::column(texts.iter().copied().map(Some), &ty, Zone::UTC, &mut Losses::default())?, &ty)
    };
    let texts: Vec<_> = lines.collect();
    let (together, alone) = (read(&texts)?, texts.chunks(1).map(read).collect::<Result<Vec<_>>>()?.concat());
    ensure!(together == alone, "as {ty}, a column is {together:?} and its rows are {alone:?}");
    Ok(())
}

/// Brackets stand for their own types, `*` and `+` for a tuple and a bag with no schema, and the rest for simple ones.
fn type_from(choices: &mut dyn Iterator<Item = u8>) -> Type {
    let choice = choices.next().unwrap_or_default();
    let mut tuple = |width: usize| Type::tuple_of((0..width).map(|_| type_from(choices)));
    match choice {
        b'(' => tuple(2),
        b')' => tuple(1),
        b'{' => Type::bag(tuple(2)),
        b'}' => Type::bag(tuple(1)),
        b'[' => Type::map(type_from(choices)),
        b'*' => Type::open_tuple(Type::ByteArray),
        b'+' => Type::bare_bag(Type::ByteArray),
        other => SIMPLE[usize::from(other) % SIMPLE.len()].clone(),
    }
}
