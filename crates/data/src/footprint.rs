//! How much memory columns take: what their values need, and what they keep from being freed.

use arrow::array::{Array, ArrayData, ArrayRef, AsArray};
use arrow::datatypes::DataType;
use foldhash::HashSet;

/// The bytes that the values would take in buffers of their own.
pub fn weight(array: &ArrayRef) -> usize {
    let views = array.len() * size_of::<u128>();
    match array.data_type() {
        DataType::Utf8View => views + array.as_string_view().total_buffer_bytes_used(),
        DataType::BinaryView => views + array.as_binary_view().total_buffer_bytes_used(),
        DataType::Struct(_) => array.as_struct().columns().iter().map(weight).sum(),
        DataType::LargeList(_) => {
            let list = array.as_list::<i64>();
            let (start, end) = (list.value_offsets()[0] as usize, list.value_offsets()[list.len()] as usize);
            size_of_val(list.value_offsets()) + weight(&list.values().slice(start, end - start))
        }
        other => array.len() * other.primitive_width().unwrap_or(1),
    }
}

/// The allocations that some columns point into. Columns often share one, or use only a part of one.
#[derive(Default)]
pub struct Footprint {
    addresses: HashSet<usize>,
    bytes: usize,
}

impl Footprint {
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// What these columns would add to this one.
    #[must_use]
    pub fn addition(&self, columns: &[ArrayRef]) -> Self {
        let mut addition = Self::default();
        columns.iter().for_each(|column| addition.visit(&column.to_data(), self));
        addition
    }

    pub fn add(&mut self, addition: Self) {
        self.addresses.extend(addition.addresses);
        self.bytes += addition.bytes;
    }

    fn visit(&mut self, data: &ArrayData, known: &Self) {
        for buffer in data.buffers().iter().chain(data.nulls().map(|nulls| nulls.buffer())) {
            let address = buffer.data_ptr().addr().get();
            if !known.addresses.contains(&address) && self.addresses.insert(address) {
                self.bytes += buffer.capacity();
            }
        }
        data.child_data().iter().for_each(|child| self.visit(child, known));
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use arrow::array::StringViewArray;

    use super::*;

    #[test]
    fn a_slice_weighs_little_and_holds_everything_once() {
        let all: ArrayRef = Arc::new(StringViewArray::from_iter_values((0..1000).map(|n| format!("{n:0>84}"))));
        assert_eq!((weight(&all), weight(&all.slice(7, 2))), (100_000, 200));
        let mut held = Footprint::default().addition(&[all.slice(7, 2)]);
        assert!(held.bytes() >= 100_000);
        let before = held.bytes();
        held.add(held.addition(&[all]));
        assert_eq!(held.bytes(), before);
    }
}
