//! Takes values from the front of some bytes, for the formats that keep whole records together.

use pigiron_data::{Failure, Result};

use super::varint::unzigzag;

pub(crate) struct Cursor<'a> {
    pub rest: &'a [u8],
    /// Whether a failure was only for want of more bytes.
    pub has_run_out: bool,
}

impl<'a> Cursor<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { rest: bytes, has_run_out: false }
    }

    #[cold]
    pub fn ran_out(&mut self) -> Failure {
        self.has_run_out = true;
        Failure::new("a record is cut short")
    }

    #[inline]
    pub fn bytes(&mut self, length: usize) -> Result<&'a [u8]> {
        self.rest.split_off(..length).ok_or_else(|| self.ran_out())
    }

    #[inline]
    pub fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        let (first, rest) = self.rest.split_first_chunk().ok_or_else(|| self.ran_out())?;
        self.rest = rest;
        Ok(*first)
    }

    #[inline]
    pub fn zigzag(&mut self) -> Result<i64> {
        self.unsigned().map(unzigzag)
    }

    #[inline]
    pub fn unsigned(&mut self) -> Result<u64> {
        let mut bits = 0;
        for shift in (0..u64::BITS).step_by(7) {
            let [byte] = self.array()?;
            bits |= u64::from(byte & 0x7F) << shift;
            if byte < 0x80 {
                return Ok(bits);
            }
        }
        Err(Failure::new("a number is too long"))
    }
}
