//! Decodes deflate's blocks from the middle of a stream, where the text that they copy from is not known yet.
//!
//! A byte of the result is therefore a 16-bit cell: the byte itself, or [`WINDOW`] plus its place in the unknown text.

use super::huffman::{Bits, Code, Symbol, word_at};

/// How far back a copy can reach.
pub const WINDOW: usize = 1 << 15;
/// Decoding stops at the end of a block once it has this many cells, and fails inside one at twice as many.
const ENOUGH_CELLS: usize = 16 << 20;
const CELLS_AT_A_TIME: usize = 16;
/// For the longest copy, and what it writes past its end.
const ROOM: usize = 258 + 2 * CELLS_AT_A_TIME;
/// In the code for literals, the base of a length is this much more than the length.
const END_OF_BLOCK: usize = 256;
const ORDER_OF_LENGTHS: [usize; 19] = [16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15];
/// The first three bits of a block that has its own codes and is not the last.
const ORDINARY_BLOCK: usize = 0b100;

/// Whole blocks. Positions are in bits.
pub struct Blocks {
    pub start: usize,
    pub end: usize,
    pub is_last: bool,
    /// The result is from [`WINDOW`] to `filled`.
    pub cells: Vec<u16>,
    pub filled: usize,
}

/// Decodes from the first ordinary block that seems to start before the bit `until`. It can be a false start.
pub fn from_a_guess(bytes: &[u8], until: usize, cells: Vec<u16>) -> Option<Blocks> {
    let starts_in = |byte: usize| {
        let word = word_at(bytes, byte);
        let mut starts = !word & !word >> 1 & word >> 2 & ((1 << 56) - 1);
        std::iter::from_fn(move || {
            let start = (starts != 0).then(|| 8 * byte + starts.trailing_zeros() as usize);
            starts &= starts.wrapping_sub(1);
            start
        })
    };
    let is_likely =
        |&start: &usize| has_a_whole_code(bytes, start) && own_codes(&mut Bits::at(bytes, start + 3)).is_some();
    from(bytes, (0..until / 8).step_by(7).flat_map(starts_in).find(is_likely)?, until, cells)
}

/// A quick test of a block's first code, which few other bits pass.
fn has_a_whole_code(bytes: &[u8], start: usize) -> bool {
    let bits_at = |bit: usize| word_at(bytes, bit / 8) >> (bit % 8);
    let lengths = bits_at(start + 17) & ((1 << (3 * (4 + (bits_at(start + 13) & 15)))) - 1);
    (0..19).map(|at| 128 >> (lengths >> (3 * at) & 7) & 127).sum::<u32>() == 128
}

/// Decodes at least one block, and stops before the first ordinary one from the bit `until` on. `cells` is for reuse.
pub fn from(bytes: &[u8], start: usize, until: usize, mut cells: Vec<u16>) -> Option<Blocks> {
    if cells.is_empty() {
        cells.extend((WINDOW..2 * WINDOW).map(|cell| cell as u16));
    }
    let (mut bits, mut blocks) =
        (Bits::at(bytes, start), Blocks { start, end: start, is_last: false, cells, filled: WINDOW });
    loop {
        blocks.is_last = bits.read(1) == 1;
        match bits.read(2) {
            0 => blocks.stored(&mut bits)?,
            1 => blocks.coded(&fixed_codes()?, &mut bits)?,
            2 => blocks.coded(&own_codes(&mut bits)?, &mut bits)?,
            _ => return None,
        }
        blocks.end = Some(bits.position()).filter(|_| !bits.is_past_the_end())?;
        let has_arrived = blocks.end >= until && { bits }.read(3) == ORDINARY_BLOCK;
        if has_arrived || blocks.is_last || blocks.filled > ENOUGH_CELLS {
            return Some(blocks);
        }
    }
}

/// The codes for literals and lengths, and for distances.
fn codes(literals: &[u8], distances: &[u8]) -> Option<[Code; 2]> {
    let literal = |number: usize| match number {
        0..=256 => Some(Symbol::new(number, 0)),
        257..265 => Some(Symbol::new(END_OF_BLOCK + number - 254, 0)),
        265..285 => {
            let extra_bits = (number - 261) / 4;
            Some(Symbol::new(END_OF_BLOCK + 3 + ((4 + (number - 261) % 4) << extra_bits), extra_bits))
        }
        285 => Some(Symbol::new(END_OF_BLOCK + 258, 0)),
        _ => None,
    };
    let distance = |number: usize| match number {
        0..4 => Some(Symbol::new(number + 1, 0)),
        4..30 => Some(Symbol::new(1 + ((2 + number % 2) << (number / 2 - 1)), number / 2 - 1)),
        _ => None,
    };
    Some([Code::new(literals, literal)?, Code::new(distances, distance)?])
}

fn fixed_codes() -> Option<[Code; 2]> {
    codes(&[&[8; 144][..], &[9; 112], &[7; 24], &[8; 8]].concat(), &[5; 32])
}

fn own_codes(bits: &mut Bits) -> Option<[Code; 2]> {
    let (literals, distances, mut first_lengths) = (257 + bits.read(5), 1 + bits.read(5), [0; 19]);
    if literals > 286 || distances > 30 {
        return None;
    }
    ORDER_OF_LENGTHS[..4 + bits.read(4)].iter().for_each(|&at| first_lengths[at] = bits.read(3) as u8);
    let (first_code, mut lengths) = (Code::new(&first_lengths, |number| Some(Symbol::new(number, 0)))?, Vec::new());
    while lengths.len() < literals + distances {
        bits.refill();
        let (length, count) = match bits.take_value(first_code.peek(bits)) {
            length @ 0..16 => (length as u8, 1),
            16 => (*lengths.last()?, 3 + bits.take(2)),
            17 => (0, 3 + bits.take(3)),
            18 => (0, 11 + bits.take(7)),
            _ => return None,
        };
        lengths.resize(lengths.len() + count, length);
    }
    let is_whole = lengths.len() == literals + distances && lengths[END_OF_BLOCK] > 0;
    is_whole.then(|| codes(&lengths[..literals], &lengths[literals..]))?
}

impl Blocks {
    #[cold]
    fn make_room(&mut self, bits: Bits) -> Option<()> {
        let can_go_on = self.filled < 2 * ENOUGH_CELLS && !bits.is_past_the_end();
        can_go_on.then(|| self.cells.resize(self.cells.len().max(self.filled + 8 * WINDOW), 0))
    }

    fn stored(&mut self, bits: &mut Bits) -> Option<()> {
        bits.read(bits.position().wrapping_neg() as u32 % 8);
        let length = Some(bits.read(16)).filter(|length| length ^ bits.read(16) == 0xFFFF)?;
        self.make_room(*bits)?;
        self.cells[self.filled..][..length].fill_with(|| bits.read(8) as u16);
        self.filled += length;
        Some(())
    }

    fn coded(&mut self, codes: &[Code; 2], bits: &mut Bits) -> Option<()> {
        loop {
            self.make_room(*bits)?;
            let is_done;
            (self.filled, *bits, is_done) = decode_while_there_is_room(codes, *bits, &mut self.cells, self.filled)?;
            if is_done {
                return Some(());
            }
        }
    }
}

/// Gives how many cells are then filled, the bits that are left, and whether the block has ended.
#[inline(never)]
fn decode_while_there_is_room<'a>(
    [literals, distances]: &[Code; 2],
    start: Bits<'a>,
    cells: &mut [u16],
    mut filled: usize,
) -> Option<(usize, Bits<'a>, bool)> {
    let mut bits = start;
    bits.refill();
    // Each symbol is looked up as early as it can be, as the branch on it is often predicted wrongly.
    let mut symbol = literals.peek(&bits);
    while filled + ROOM < cells.len() {
        bits.refill();
        if symbol.base() < END_OF_BLOCK {
            for _ in 0..2 {
                (cells[filled], filled) = (symbol.base() as u16, filled + 1);
                bits.take_value(symbol);
                symbol = literals.peek(&bits);
                if symbol.base() >= END_OF_BLOCK {
                    break;
                }
            }
            continue;
        }
        let length = bits.take_value(symbol) - END_OF_BLOCK;
        if !(1..=258).contains(&length) {
            return (length == 0).then_some((filled, bits, true));
        }
        let distance = bits.take_value(distances.peek(&bits));
        bits.refill();
        symbol = literals.peek(&bits);
        if distance > WINDOW {
            return None;
        }
        let end = filled + length;
        if distance >= CELLS_AT_A_TIME {
            let mut copy = |to: usize| cells.copy_within(to - distance..to - distance + CELLS_AT_A_TIME, to);
            copy(filled);
            copy(filled + CELLS_AT_A_TIME);
            (filled + 2 * CELLS_AT_A_TIME..end).step_by(CELLS_AT_A_TIME).for_each(copy);
        } else {
            (filled..end).for_each(|at| cells[at] = cells[at - distance]);
        }
        filled = end;
    }
    Some((filled, bits, false))
}
