//! Deflate's prefix codes (RFC 1951): bits in, symbols out.

/// Codes of up to this many bits take one look-up.
const QUICK_BITS: u32 = 11;
const LONGEST_CODE: usize = 15;

/// Reads from the lowest bit of each byte up. Past the end it reads zeros.
#[derive(Clone, Copy)]
pub struct Bits<'a> {
    bytes: &'a [u8],
    next_byte: usize,
    held: u64,
    count: u32,
}

impl<'a> Bits<'a> {
    pub fn at(bytes: &'a [u8], bit: usize) -> Self {
        let mut bits = Self { bytes, next_byte: bit / 8, held: 0, count: 0 };
        bits.read(bit as u32 % 8);
        bits
    }

    pub fn position(&self) -> usize {
        8 * self.next_byte - self.count as usize
    }

    #[inline(always)]
    pub fn is_past_the_end(&self) -> bool {
        self.position() > 8 * self.bytes.len()
    }

    /// At least 56 bits can then be taken.
    #[inline(always)]
    pub fn refill(&mut self) {
        self.held |= word_at(self.bytes, self.next_byte) << self.count;
        self.next_byte += (63 - self.count as usize) / 8;
        self.count |= 56;
    }

    /// Takes the symbol's code and its extra bits, and gives its value.
    #[inline(always)]
    pub fn take_value(&mut self, symbol: Symbol) -> usize {
        symbol.base() + (self.take(symbol.0 % 256) >> ((symbol.0 >> 8) % 64))
    }

    #[inline(always)]
    pub fn take(&mut self, count: u32) -> usize {
        let taken = self.held & !(u64::MAX << (count % 64));
        (self.held, self.count) = (self.held >> (count % 64), self.count - count);
        taken as usize
    }

    pub fn read(&mut self, count: u32) -> usize {
        self.refill();
        self.take(count)
    }
}

/// Eight bytes, padded with zeros.
#[inline(always)]
pub fn word_at(bytes: &[u8], at: usize) -> u64 {
    #[cold]
    #[inline(never)]
    fn padded(bytes: &[u8], at: usize) -> u64 {
        bytes.iter().skip(at).rev().fold(0, |word, &byte| word << 8 | u64::from(byte))
    }
    let word = bytes.get(at..at + 8).and_then(<[u8]>::first_chunk);
    word.map_or_else(|| padded(bytes, at), |word| u64::from_le_bytes(*word))
}

/// What a code stands for: a base, plus the number in the extra bits that follow the code.
///
/// From the lowest byte up, so that it fits a register: the bits of both, those of the code, and the base. It is 0 where
/// no code of up to [`QUICK_BITS`] starts so.
#[derive(Clone, Copy)]
pub struct Symbol(u32);

/// Larger than any length or distance.
const INVALID: Symbol = Symbol::new(0xFFFF, 0);

impl Symbol {
    pub const fn new(base: usize, extra_bits: usize) -> Self {
        Self((base << 16 | extra_bits) as u32)
    }

    fn with_code_of(self, bits: u8) -> Self {
        Self(self.0 + 0x0101 * u32::from(bits))
    }

    #[inline(always)]
    pub fn base(self) -> usize {
        self.0 as usize >> 16
    }
}

pub struct Code {
    quick: [Symbol; 1 << QUICK_BITS],
    /// How many codes have each length, and the symbols in the order of their codes.
    counts: [usize; LONGEST_CODE + 1],
    symbols: Vec<Symbol>,
}

impl Code {
    /// From the length of each symbol's code. None unless the codes use up all the bit strings, or are at most one.
    pub fn new(lengths: &[u8], meaning: impl Fn(usize) -> Option<Symbol>) -> Option<Self> {
        let mut counts = [0; LONGEST_CODE + 1];
        lengths.iter().for_each(|&length| counts[usize::from(length)] += 1);
        let used: usize = (1..=LONGEST_CODE).map(|length| counts[length] << (LONGEST_CODE - length)).sum();
        let coded = lengths.len() - counts[0];
        if used != 1 << LONGEST_CODE && (coded > 1 || coded != counts[1]) {
            return None;
        }
        let (mut symbols, mut places) = (vec![INVALID; coded], [0; LONGEST_CODE + 1]);
        (2..=LONGEST_CODE).for_each(|length| places[length] = places[length - 1] + counts[length - 1]);
        for (number, &code_bits) in lengths.iter().enumerate().filter(|&(_, &length)| length > 0) {
            symbols[places[usize::from(code_bits)]] = meaning(number).unwrap_or(INVALID).with_code_of(code_bits);
            places[usize::from(code_bits)] += 1;
        }
        // Each code is kept at the top of 16 bits, so that the next is found by adding.
        let (mut quick, mut code) = ([Symbol(0); 1 << QUICK_BITS], 0_u16);
        for length in 1..=QUICK_BITS as usize {
            quick.copy_within(..1 << (length - 1), 1 << (length - 1));
            for symbol in &symbols[places[length] - counts[length]..places[length]] {
                quick[usize::from(code.reverse_bits())] = *symbol;
                code = code.wrapping_add(1 << (16 - length));
            }
        }
        Some(Self { quick, counts, symbols })
    }

    /// The symbol of the code that comes next, which has at most 15 bits.
    #[inline(always)]
    pub fn peek(&self, bits: &Bits) -> Symbol {
        let symbol = self.quick[bits.held as usize % (1 << QUICK_BITS)];
        if symbol.0 == 0 { self.long_code(bits.held) } else { symbol }
    }

    #[cold]
    #[inline(never)]
    fn long_code(&self, mut bits: u64) -> Symbol {
        // How far the bits so far are past the first code of their length, and how many codes are shorter.
        let (mut beyond, mut shorter) = (0, 0);
        for &count in &self.counts[1..] {
            beyond = 2 * beyond + bits as usize % 2;
            if beyond < count {
                return self.symbols[shorter + beyond];
            }
            (beyond, shorter, bits) = (beyond - count, shorter + count, bits >> 1);
        }
        INVALID
    }
}
