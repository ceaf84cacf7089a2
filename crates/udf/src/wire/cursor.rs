//! Reads the parts of a message, and fails where they run past its end or nest too deeply.

use pigiron_data::{Failure, Result};

const MAX_DEPTH: usize = 100;

pub(super) struct Cursor<'a> {
    rest: &'a [u8],
    depth: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { rest: bytes, depth: 0 }
    }

    pub fn bytes(&mut self, size: usize) -> Result<&'a [u8]> {
        self.rest.split_off(..size).ok_or_else(cut_short)
    }

    pub fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        self.bytes(N)?.try_into().map_err(|_| cut_short())
    }

    pub fn byte(&mut self) -> Result<u8> {
        self.array().map(u8::from_le_bytes)
    }

    pub fn count(&mut self) -> Result<usize> {
        self.array().map(|bytes| u32::from_le_bytes(bytes) as usize)
    }

    pub fn counts(&mut self, count: usize) -> Result<impl ExactSizeIterator<Item = usize> + Clone + use<'a>> {
        Ok(self.bytes(count.saturating_mul(4))?.as_chunks().0.iter().map(|bytes| u32::from_le_bytes(*bytes) as usize))
    }

    /// Bytes that follow their own size.
    pub fn sized(&mut self) -> Result<&'a [u8]> {
        let size = self.count()?;
        self.bytes(size)
    }

    pub fn text(&mut self) -> Result<String> {
        Ok(String::from_utf8_lossy(self.sized()?).into_owned())
    }

    pub fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == MAX_DEPTH {
            return Err(Failure::new(format!("it has a value that nests more than {MAX_DEPTH} deep")));
        }
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        result
    }

    pub fn end(&self) -> Result<()> {
        if self.rest.is_empty() { Ok(()) } else { Err(Failure::new("it is longer than what it holds")) }
    }
}

fn cut_short() -> Failure {
    Failure::new("it is shorter than what it holds")
}
