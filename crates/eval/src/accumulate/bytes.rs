//! The sum, extremes and first of every type that is not a machine number. Each group's value is held as bytes:
//! those of its column, or for a boolean or a nested value, those of Arrow's row format.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, BinaryViewArray, BinaryViewBuilder, BooleanArray};
use arrow::datatypes::DataType;
use arrow::row::{RowConverter, SortField};
use pigiron_data::layout::{self, as_bytes};
use pigiron_data::{Result, Type, big, key, tagged};
use pigiron_plan::{Arithmetic, Reducer};

use super::numbers::for_each_row;
use super::slots::Slots;
use super::{Accumulator, counted, required};
use crate::kernel::big::{apply, decimal_order, integer_order};
use crate::kernel::views::{Order, extreme, text_order};

pub struct Fold {
    reducer: Reducer,
    ty: Type,
    /// Whether values are held in the row format, each after its key.
    is_packed: bool,
    slots: Slots,
}

impl Fold {
    pub fn new(reducer: Reducer, ty: &Type) -> Self {
        let is_packed = !matches!(ty.arrow(), DataType::BinaryView | DataType::Utf8View);
        Self { reducer, ty: ty.clone(), is_packed, slots: Slots::default() }
    }

    fn order(&self) -> Order {
        match self.ty {
            _ if self.is_packed => |a, b| unpacked(a).0.cmp(unpacked(b).0),
            Type::CharArray => text_order,
            Type::BigInteger => integer_order,
            Type::BigDecimal => decimal_order,
            Type::Any => |a, b| tagged::decode(a).compare(&tagged::decode(b)),
            _ => <[u8]>::cmp,
        }
    }

    /// Each row as the length of its key, the key, and the value.
    fn pack(&self, values: &ArrayRef) -> Result<BinaryViewArray> {
        let rows_of = |column: ArrayRef| converter(column.data_type().clone())?.convert_columns(&[column]);
        let keys = match (self.reducer, &self.ty) {
            (Reducer::First, _) => None,
            (_, ty) => Some(rows_of(key::of(values, ty)?)?),
        };
        let (mut packed, mut bytes) = (BinaryViewBuilder::with_capacity(values.len()), Vec::new());
        for (row, value) in rows_of(Arc::clone(values))?.iter().enumerate() {
            let key = keys.as_ref().map_or([].as_slice(), |keys| keys.row(row).data());
            bytes.clear();
            for part in [&(key.len() as u32).to_le_bytes(), key, value.data()] {
                bytes.extend_from_slice(part);
            }
            packed.append_value(&bytes);
        }
        Ok(packed.finish())
    }

    fn unpack(&self, packed: &BinaryViewArray) -> Result<ArrayRef> {
        let converter = converter(self.ty.arrow())?;
        let (parser, null) = (converter.parser(), converter.convert_columns(&[layout::nulls(&self.ty, 1)])?);
        let rows = packed.iter().map(|bytes| bytes.map_or(null.row(0), |bytes| parser.parse(unpacked(bytes).1)));
        Ok(converter.convert_rows(rows)?.swap_remove(0))
    }

    fn add(&mut self, group: usize, number: &[u8]) -> Result<()> {
        // Pig's sum starts from 0, so a decimal's scale is never negative.
        let zero = || match self.ty {
            Type::BigDecimal => big::encode_decimal(&0.into()),
            _ => big::encode_integer(&0.into()),
        };
        let sum = match self.slots.get(group) {
            Some(sum) => apply(Arithmetic::Add, sum, number, &self.ty)?,
            None => apply(Arithmetic::Add, &zero(), number, &self.ty)?,
        };
        self.slots.set(group, &sum.unwrap_or_default());
        Ok(())
    }
}

fn converter(ty: DataType) -> Result<RowConverter, arrow::error::ArrowError> {
    RowConverter::new(vec![SortField::new(ty)])
}

/// The key and the value.
fn unpacked(bytes: &[u8]) -> (&[u8], &[u8]) {
    let (length, rest) = bytes.split_first_chunk().unwrap_or((&[0; 4], &[]));
    rest.split_at(u32::from_le_bytes(*length) as usize)
}

impl Accumulator for Fold {
    fn update(
        &mut self,
        values: Option<&ArrayRef>,
        groups: &[usize],
        filter: Option<&BooleanArray>,
        total_groups: usize,
    ) -> Result<()> {
        self.slots.resize(total_groups);
        if self.reducer == Reducer::First && groups.iter().all(|&group| self.slots.get(group).is_some()) {
            return Ok(());
        }
        let (counted, values) = (counted(values, filter), required(values)?);
        let values = if self.is_packed { self.pack(values)? } else { as_bytes(values)? };
        if self.reducer == Reducer::Sum {
            let mut rows = (0..groups.len()).filter(|&row| counted.as_ref().is_none_or(|rows| rows.is_valid(row)));
            return rows.try_for_each(|row| self.add(groups[row], values.value(row)));
        }
        let (order, better) = (self.order(), self.reducer.prefers());
        let beats = |new: &[u8], old: &[u8]| better.is_some_and(|better| order(new, old) == better);
        let mut offer = |row: usize| {
            if self.slots.get(groups[row]).is_none_or(|old| beats(values.value(row), old)) {
                self.slots.set(groups[row], values.value(row));
            }
        };
        if let Some(side) = better.filter(|_| matches!(self.ty, Type::CharArray | Type::ByteArray))
            && total_groups == 1
            && counted.is_none()
            && !groups.is_empty()
        {
            offer(extreme(&values, side, self.ty == Type::CharArray));
            return Ok(());
        }
        // Of neighbouring rows of one group, as those of a bag are, only the best is copied.
        let mut best = None;
        for_each_row(groups.len(), counted.as_ref(), |row| match best {
            Some(held) if groups[held] == groups[row] => {
                best = Some(if beats(values.value(row), values.value(held)) { row } else { held });
            }
            _ => best.replace(row).into_iter().for_each(&mut offer),
        });
        best.into_iter().for_each(offer);
        Ok(())
    }

    fn merge(&mut self, states: &ArrayRef, groups: &[usize], total_groups: usize) -> Result<()> {
        self.update(Some(states), groups, None, total_groups)
    }

    fn emit(&mut self, first: Option<usize>) -> Result<ArrayRef> {
        let bytes = self.slots.take(first);
        match self.ty {
            _ if self.is_packed => self.unpack(&bytes),
            Type::CharArray => Ok(Arc::new(bytes.to_string_view()?)),
            _ => Ok(Arc::new(bytes)),
        }
    }

    fn states_of_rows(
        &self,
        values: Option<&ArrayRef>,
        filter: Option<&BooleanArray>,
        rows: usize,
    ) -> Result<ArrayRef> {
        if self.reducer != Reducer::Sum {
            return layout::with_nulls(required(values)?, counted(None, filter).as_ref());
        }
        let mut sums = Self::new(self.reducer, &self.ty);
        sums.update(values, &(0..rows).collect::<Vec<_>>(), filter, rows)?;
        sums.emit(None)
    }

    fn size(&self) -> usize {
        self.slots.size()
    }
}
