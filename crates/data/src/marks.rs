//! Finds certain bytes in a text 64 at a time, so that a loop over them branches once for each, not once for each byte.
//!
//! The one unsafe call enters a function compiled for AVX2, after checking for it.
#![allow(unsafe_code)]

/// The places of the bytes that pass a test, in order. The test should be a few comparisons, which get vectorised.
pub struct Marks<'a, Test> {
    text: &'a [u8],
    test: Test,
    /// Where the block in hand starts, and a bit for each of its marks that has not been given.
    block: usize,
    left: u64,
}

impl<'a, Test: Fn(u8) -> bool> Marks<'a, Test> {
    #[inline(always)]
    pub fn new(text: &'a [u8], test: Test) -> Self {
        Self { left: mask(text, 0, &test), text, test, block: 0 }
    }

    /// Has the place that was given last given again.
    #[inline(always)]
    pub fn put_back(&mut self, place: usize) {
        self.left |= 1 << (place - self.block);
    }
}

impl<Test: Fn(u8) -> bool> Iterator for Marks<'_, Test> {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        while self.left == 0 {
            if self.block + 64 >= self.text.len() {
                return None;
            }
            self.block += 64;
            self.left = mask(self.text, self.block, &self.test);
        }
        let place = self.block + self.left.trailing_zeros() as usize;
        self.left &= self.left - 1;
        Some(place)
    }
}

/// A bit for each of the next 64 bytes from `start`, or as many as there are.
#[inline(always)]
fn mask(text: &[u8], start: usize, test: &impl Fn(u8) -> bool) -> u64 {
    // The last block of a text is read from further back.
    let from = start.min(text.len().saturating_sub(64));
    match text[from..].first_chunk() {
        Some(block) => mask_of_block(block, test) >> (start - from),
        None => mask_of_short_text(text, test),
    }
}

#[inline(never)]
fn mask_of_short_text(text: &[u8], test: &impl Fn(u8) -> bool) -> u64 {
    let mut block = [0; 64];
    block[..text.len()].copy_from_slice(text);
    mask_of_block(&block, test) & ((1 << text.len()) - 1)
}

/// A bit for each byte that passes the test, the first byte's the lowest.
#[inline(always)]
pub fn mask_of_block(block: &[u8; 64], test: &impl Fn(u8) -> bool) -> u64 {
    #[cfg(target_arch = "x86_64")]
    if std::arch::is_x86_feature_detected!("avx2") {
        // SAFETY: the processor has AVX2.
        return unsafe { mask_with_avx2(block, test) };
    }
    portable_mask(block, test)
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2")]
fn mask_with_avx2(block: &[u8; 64], test: &impl Fn(u8) -> bool) -> u64 {
    use std::arch::x86_64::{_mm256_movemask_epi8, _mm256_set_epi64x};
    let mut passed = [0; 64];
    for (passed, &byte) in passed.iter_mut().zip(block) {
        *passed = if test(byte) { 0xFF } else { 0 };
    }
    let mut mask = 0;
    for (half, words) in std::hint::black_box(&passed).as_chunks().0.chunks_exact(4).enumerate() {
        let word = |at: usize| i64::from_le_bytes(words[at]);
        mask |= u64::from(_mm256_movemask_epi8(_mm256_set_epi64x(word(3), word(2), word(1), word(0))) as u32)
            << (32 * half);
    }
    mask
}

#[inline(always)]
fn portable_mask(block: &[u8; 64], test: &impl Fn(u8) -> bool) -> u64 {
    let mut passed = [0; 64];
    passed.iter_mut().zip(block).for_each(|(passed, &byte)| *passed = u8::from(test(byte)));
    // Left to itself, the compiler takes the loop above apart again.
    let passed = std::hint::black_box(&passed);
    // The product has the lowest bit of each byte in its top byte.
    let bits = |bytes: &[u8; 8]| u64::from_le_bytes(*bytes).wrapping_mul(0x0102_0408_1020_4080) >> 56;
    passed.as_chunks().0.iter().enumerate().fold(0, |mask, (at, bytes)| mask | bits(bytes) << (8 * at))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_instruction_set_gives_the_same_mask() {
        let (block, test) = (std::array::from_fn(|at| (at * at * 7) as u8), |byte: u8| byte % 3 == 1);
        assert_eq!(mask_of_block(&block, &test), portable_mask(&block, &test));
    }

    #[test]
    fn they_are_the_places_that_pass_at_every_length() {
        let text: Vec<u8> =
            (0..300_u32).map(|at| if (100..180).contains(&at) { 1 } else { (at * at % 7) as u8 }).collect();
        for text in (0..text.len()).map(|length| &text[..length]) {
            let expected = (0..text.len()).filter(|&at| text[at] % 4 == 0);
            assert!(Marks::new(text, |byte| byte % 4 == 0).eq(expected), "{} bytes", text.len());
        }
    }
}
