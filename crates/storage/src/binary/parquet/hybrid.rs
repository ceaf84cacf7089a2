//! Parquet's encoding of small numbers: runs of one value, and runs of values packed eight at a time.

use crate::binary::cursor::Cursor;

/// Each packed value is read with a load of eight bytes, so eight values of up to 32 bits lie within this many.
const WINDOW: usize = 40;

/// The first `count` numbers of `width` bits. `None` if there are fewer.
pub(super) fn decode(bytes: &[u8], width: u8, count: usize) -> Option<Vec<u32>> {
    let (width, mut input, mut numbers) =
        (Some(usize::from(width)).filter(|&width| width <= 32)?, Cursor::new(bytes), Vec::new());
    numbers.try_reserve_exact(count + 8).ok()?;
    while numbers.len() < count {
        let (header, left) = (usize::try_from(input.unsigned().ok()?).ok()?, count - numbers.len());
        if header & 1 == 0 {
            let value =
                input.bytes(width.div_ceil(8)).ok()?.iter().rfold(0, |value, &byte| value << 8 | u32::from(byte));
            numbers.extend(std::iter::repeat_n(value, (header >> 1).min(left)));
        } else {
            let groups = (header >> 1).min(left.div_ceil(8));
            // Some writers leave out the padding of the last group.
            input.rest.get(..((8 * groups).min(left) * width).div_ceil(8))?;
            UNPACK[width](input.rest, groups, &mut numbers);
            input.rest = input.rest.get(groups * width..).unwrap_or_default();
        }
    }
    numbers.truncate(count);
    Some(numbers)
}

macro_rules! for_widths {
    ($($width:literal)*) => { [$(unpack::<$width>),*] };
}

type Unpack = fn(&[u8], usize, &mut Vec<u32>);

/// With a constant width, every offset and shift is a constant.
const UNPACK: [Unpack; 33] =
    for_widths!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32);

fn unpack<const WIDTH: usize>(bytes: &[u8], groups: usize, numbers: &mut Vec<u32>) {
    let start = numbers.len();
    numbers.resize(start + 8 * groups, 0);
    for (number, group) in numbers[start..].as_chunks_mut::<8>().0.iter_mut().enumerate() {
        let rest = &bytes[number * WIDTH..];
        let padded: [u8; WINDOW];
        let window = match rest.first_chunk() {
            Some(window) => window,
            None => {
                padded = std::array::from_fn(|at| rest.get(at).copied().unwrap_or(0));
                &padded
            }
        };
        for (place, number) in group.iter_mut().enumerate() {
            let word = window[place * WIDTH / 8..].first_chunk().copied().unwrap_or_default();
            *number = (u64::from_le_bytes(word) >> (place * WIDTH % 8) & ((1 << WIDTH) - 1)) as u32;
        }
    }
}

/// Whether numbers of one bit start with a single run of `count` ones, as the levels of a page with no nulls mostly do.
pub(super) fn is_all_ones(bytes: &[u8], count: usize) -> bool {
    let mut input = Cursor::new(bytes);
    input.unsigned().is_ok_and(|header| header & 1 == 0 && header >> 1 >= count as u64)
        && input.rest.first() == Some(&1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn runs_of_both_kinds_follow_one_another() {
        // Three fives, and then the format's own example of 0 to 7 in three bits.
        let bytes = [3 << 1, 5, 1 << 1 | 1, 0b1000_1000, 0b1100_0110, 0b1111_1010];
        assert_eq!(decode(&bytes, 3, 11).unwrap(), [5, 5, 5, 0, 1, 2, 3, 4, 5, 6, 7]);
        assert_eq!(decode(&bytes[..4], 3, 5).unwrap(), [5, 5, 5, 0, 1]);
        assert_eq!((decode(&bytes[..4], 3, 6), decode(&bytes, 3, 12), decode(&bytes, 33, 1)), (None, None, None));
    }

    #[test]
    fn every_width_unpacks() {
        for width in 0..=32_usize {
            let numbers: Vec<u32> = (1..=24_u64).map(|n| (n * 0x9E37_79B9 % (1 << width)) as u32).collect();
            let bit = |at: usize| (numbers[at / width] >> (at % width) & 1) as u8;
            let packed = (0..3 * width).map(|byte| (0..8).fold(0, |bits, at| bits | bit(8 * byte + at) << at));
            assert_eq!(
                decode(&[3 << 1 | 1].into_iter().chain(packed).collect::<Vec<_>>(), width as u8, 24),
                Some(numbers)
            );
        }
    }
}
