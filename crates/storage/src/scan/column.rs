//! Fields of text in, an Arrow column out. The common types have kernels of their own; `pigiron_data::parse`, which
//! defines what every text means, converts the rest and all that a kernel does not recognise.

mod numbers;
mod views;

use std::sync::Arc;

use arrow::array::{Array, ArrayRef};
use arrow::buffer::OffsetBuffer;
use arrow::compute::concat;
use arrow::datatypes::{Float32Type, Float64Type, Int32Type, Int64Type};
use pigiron_data::{Losses, Type, Zone, layout, parse};

use self::numbers::Numbers;
pub(crate) use self::views::Texts;
use self::views::Views;
use super::ScanColumn;
use super::simd::Instructions;
use crate::Result;

/// A column that grows block by block.
pub(crate) enum Column {
    Int(Numbers<Int32Type>),
    Long(Numbers<Int64Type>),
    Float(Numbers<Float32Type>),
    Double(Numbers<Float64Type>),
    Bytes(Views),
    Text(Views),
    /// All the fields of each row, and how many each has.
    Rows(Views, Vec<usize>),
    /// With the keys that are read, if it has maps and those are not all.
    Other(Type, Option<Vec<String>>, Zone, Vec<ArrayRef>),
}

impl Column {
    /// An empty column with room for `rows`.
    pub fn new(column: &ScanColumn, zone: Zone, rows: usize) -> Self {
        match &column.ty {
            _ if column.position.is_none() => Self::Rows(Views::new(rows), Vec::with_capacity(rows)),
            Type::Int => Self::Int(Numbers::new(rows)),
            Type::Long => Self::Long(Numbers::new(rows)),
            Type::Float => Self::Float(Numbers::new(rows)),
            Type::Double => Self::Double(Numbers::new(rows)),
            Type::Null | Type::ByteArray => Self::Bytes(Views::new(rows)),
            Type::CharArray => Self::Text(Views::new(rows)),
            other => Self::Other(other.clone(), None, zone, Vec::new()),
        }
    }

    /// Lets a column of maps, or of bags with maps, leave out all other keys.
    pub fn with_keys(self, keys: Option<&Vec<String>>) -> Self {
        match self {
            Self::Other(ty @ (Type::Map(_) | Type::Bag(_)), _, zone, pieces) => {
                Self::Other(ty, keys.cloned(), zone, pieces)
            }
            other => other,
        }
    }

    /// Appends one value for each text, and says which of them were lost.
    pub fn append(&mut self, texts: Texts, instructions: Instructions) -> Result<Losses> {
        let mut losses = Losses::default();
        match self {
            Self::Int(numbers) => numbers.append(texts, instructions, &mut losses),
            Self::Long(numbers) => numbers.append(texts, instructions, &mut losses),
            Self::Float(numbers) => numbers.append(texts, instructions, &mut losses),
            Self::Double(numbers) => numbers.append(texts, instructions, &mut losses),
            Self::Text(views) if !texts.is_utf8 => {
                views.append(texts, instructions);
                let is_damaged = |text: Option<&[u8]>| text.is_some_and(|text| std::str::from_utf8(text).is_err());
                texts.iter().enumerate().filter(|(_, text)| is_damaged(*text)).for_each(|(row, _)| losses.record(row));
            }
            Self::Bytes(views) | Self::Text(views) | Self::Rows(views, _) => views.append(texts, instructions),
            Self::Other(ty, Some(keys), zone, pieces) => {
                pieces.push(parse::entries(texts.iter(), ty, keys, *zone, &mut losses)?)
            }
            Self::Other(ty, None, zone, pieces) => pieces.push(parse::column(texts.iter(), ty, *zone, &mut losses)?),
        }
        Ok(losses)
    }

    /// The memory of the values whose size varies.
    pub fn variable_bytes(&self) -> usize {
        match self {
            Self::Bytes(views) | Self::Text(views) | Self::Rows(views, _) => views.bytes(),
            Self::Other(.., pieces) => pieces.iter().map(|piece| piece.get_buffer_memory_size()).sum(),
            _ => 0,
        }
    }

    pub fn finish(self) -> Result<ArrayRef> {
        Ok(match self {
            Self::Int(numbers) => numbers.finish(),
            Self::Long(numbers) => numbers.finish(),
            Self::Float(numbers) => numbers.finish(),
            Self::Double(numbers) => numbers.finish(),
            Self::Bytes(views) => Arc::new(views.into_bytes()),
            Self::Text(views) => Arc::new(views.into_text()),
            Self::Rows(views, widths) => {
                layout::lists(OffsetBuffer::from_lengths(widths), Arc::new(views.into_bytes()), None)?
            }
            Self::Other(.., pieces) => concat(&pieces.iter().map(AsRef::as_ref).collect::<Vec<_>>())?,
        })
    }
}

/// Gives back spare room that is worth a copy, as a batch may be kept for long and is charged for all that it holds.
fn compact<T>(mut values: Vec<T>) -> Vec<T> {
    if values.capacity() > values.len() + values.len() / 4 {
        values.shrink_to_fit();
    }
    values
}
