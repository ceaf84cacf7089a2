//! Decodes one large gzip file on several threads, as pugz and rapidgzip do.
//!
//! Each helper guesses where a block starts in its chunk of the file, and decodes from there. The reader takes a
//! helper's result only if it starts exactly where the text so far ends, and otherwise decodes the chunk itself.
//! For damage, a second member or anything else that is unusual, it hands over to the ordinary decoder.

mod huffman;
mod inflate;

use std::io::{self, BufReader, ErrorKind, Read};
use std::ops::Range;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread;

use flate2::bufread::{GzDecoder, MultiGzDecoder};
use flate2::{Crc, CrcReader};

use self::inflate::{Blocks, WINDOW};

pub(super) const CHUNK_BYTES: u64 = 1 << 20;
/// The last block of a chunk may reach this far past its end.
const OVERLAP_BYTES: u64 = 256 << 10;
const TRAILER_BYTES: u64 = 8;

/// Opens the file at the start of a range. It may give more than the range.
pub(super) type Open = dyn Fn(Range<u64>) -> Box<dyn Read + Send> + Send + Sync;

pub(super) struct Chunks {
    pub open: Box<Open>,
    pub size: u64,
    pub chunk_bytes: u64,
}

impl Chunks {
    fn read(&self, range: Range<u64>) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; range.end.min(self.size).saturating_sub(range.start) as usize];
        (self.open)(range).read_exact(&mut bytes).map(|()| bytes)
    }

    /// From the bit `start` of a chunk, or else from a guess.
    fn decode(&self, chunk: u64, start: Option<usize>, cells: Vec<u16>) -> Option<Blocks> {
        let bytes = self.read(chunk * self.chunk_bytes..(chunk + 1) * self.chunk_bytes + OVERLAP_BYTES).ok()?;
        let until = 8 * self.chunk_bytes as usize;
        match start {
            Some(start) => inflate::from(&bytes, start, until, cells),
            None => inflate::from_a_guess(&bytes, until, cells),
        }
    }

    fn ordinary_decoder(&self, start: u64) -> Box<dyn Read + Send> {
        Box::new(MultiGzDecoder::new(BufReader::with_capacity(64 << 10, (self.open)(start..self.size))))
    }

    /// Where the first block starts.
    fn header_bytes(&self) -> Option<u64> {
        let start = self.read(0..OVERLAP_BYTES).ok()?;
        let decoder = GzDecoder::new(start.as_slice());
        decoder.header().map(|_| (start.len() - decoder.get_ref().len()) as u64)
    }
}

/// A thread that takes every so-manieth chunk, one for each buffer that it is sent. It ends when this is dropped.
struct Helper {
    buffers: Sender<Vec<u16>>,
    results: Receiver<Option<Blocks>>,
}

impl Helper {
    fn start(file: Arc<Chunks>, chunks: impl Iterator<Item = u64> + Send + 'static) -> io::Result<Self> {
        let ((buffers, empty), (done, results)) = (channel(), channel());
        let work = move || chunks.zip(empty).try_for_each(|(chunk, cells)| done.send(file.decode(chunk, None, cells)));
        thread::Builder::new().spawn(move || drop(work()))?;
        // One to fill while the other is read.
        (0..2).for_each(|_| _ = buffers.send(Vec::new()));
        Ok(Self { buffers, results })
    }
}

pub(super) struct Parallel {
    file: Arc<Chunks>,
    helpers: Vec<Helper>,
    /// The chunk whose result is the next to come from a helper.
    next_chunk: u64,
    /// The bit of the file at which the cells in hand end, and whether the member does.
    position: u64,
    has_ended: bool,
    cells: Vec<u16>,
    unread: Range<usize>,
    /// The helper that is owed the cells in hand.
    lender: Option<usize>,
    /// The byte that each cell stands for.
    bytes: Box<[u8; 2 * WINDOW]>,
    /// Of the text that has been given.
    crc: Crc,
    given: u64,
    ordinary: Option<Box<dyn Read + Send>>,
}

impl Parallel {
    pub fn start(file: Chunks, helpers: usize) -> io::Result<Self> {
        let (header, count, file) = (file.header_bytes(), file.size.div_ceil(file.chunk_bytes), Arc::new(file));
        let helper = |first: usize| Helper::start(Arc::clone(&file), (first as u64..count).step_by(helpers));
        Ok(Self {
            helpers: (0..helpers).map(helper).collect::<io::Result<_>>()?,
            ordinary: header.is_none().then(|| file.ordinary_decoder(0)),
            file,
            next_chunk: 0,
            position: 8 * header.unwrap_or(0),
            has_ended: false,
            cells: Vec::new(),
            unread: 0..0,
            lender: None,
            bytes: Box::new(std::array::from_fn(|cell| cell as u8)),
            crc: Crc::new(),
            given: 0,
        })
    }

    /// Takes the blocks that come next, unless they cannot be decoded in this way.
    fn advance(&mut self) -> Option<()> {
        let last_cells = &self.cells[self.unread.end.saturating_sub(WINDOW)..self.unread.end];
        let window: Vec<u8> = last_cells.iter().map(|&cell| self.bytes[usize::from(cell)]).collect();
        self.bytes[WINDOW..][..window.len()].copy_from_slice(&window);
        let chunk_bits = 8 * self.file.chunk_bytes;
        let (chunk, start, mut guessed) = (self.position / chunk_bits, (self.position % chunk_bits) as usize, None);
        while self.next_chunk <= chunk {
            if let Some(lender) = self.lender {
                _ = self.helpers[lender]
                    .buffers
                    .send(guessed.map_or(std::mem::take(&mut self.cells), |it: Blocks| it.cells));
            }
            let helper = self.next_chunk as usize % self.helpers.len();
            (guessed, self.lender) = (self.helpers[helper].results.recv().ok()?, Some(helper));
            self.next_chunk += 1;
        }
        let own = || self.file.decode(chunk, Some(start), std::mem::take(&mut self.cells));
        let blocks = guessed.filter(|blocks| blocks.start == start).or_else(own)?;
        (self.position, self.has_ended) = (chunk * chunk_bits + blocks.end as u64, blocks.is_last);
        (self.cells, self.unread) = (blocks.cells, WINDOW..blocks.filled);
        Some(())
    }

    /// Checks the member that has ended, and gives any that follow.
    fn other_members(&self) -> io::Result<Box<dyn Read + Send>> {
        let end = self.position.div_ceil(8) + TRAILER_BYTES;
        if end > self.file.size {
            return Err(ErrorKind::UnexpectedEof.into());
        }
        let trailer = [self.crc.sum(), self.given as u32].map(u32::to_le_bytes);
        check(self.file.read(end - TRAILER_BYTES..end)? == trailer.as_flattened())?;
        Ok(if end == self.file.size { Box::new(io::empty()) } else { self.file.ordinary_decoder(end) })
    }

    /// The ordinary decoder cannot start inside a member, so it decodes all that has been given again.
    fn start_again(&self) -> io::Result<Box<dyn Read + Send>> {
        let mut given = CrcReader::new(self.file.ordinary_decoder(0).take(self.given));
        check(io::copy(&mut given, &mut io::sink())? == self.given && given.crc().sum() == self.crc.sum())?;
        Ok(given.into_inner().into_inner())
    }
}

fn check(is_intact: bool) -> io::Result<()> {
    if is_intact { Ok(()) } else { Err(io::Error::new(ErrorKind::InvalidInput, "its checksum does not match")) }
}

impl Read for Parallel {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.unread.is_empty() {
            if let Some(ordinary) = &mut self.ordinary {
                return ordinary.read(buffer);
            } else if self.has_ended || self.advance().is_none() {
                (self.helpers, self.cells, self.unread, self.lender) = Default::default();
                // A read after an error must not go on as if the file had ended.
                self.ordinary = Some(Box::new(MultiGzDecoder::new(io::empty())));
                self.ordinary = Some(if self.has_ended { self.other_members() } else { self.start_again() }?);
            }
        }
        let count = buffer.len().min(self.unread.len());
        let (cells, bytes) = (&self.cells[self.unread.start..], &*self.bytes);
        buffer[..count].iter_mut().zip(cells).for_each(|(byte, &cell)| *byte = bytes[usize::from(cell)]);
        self.crc.update(&buffer[..count]);
        (self.unread.start, self.given) = (self.unread.start + count, self.given + count as u64);
        Ok(count)
    }
}

#[cfg(test)]
mod tests {
    use std::io::{Cursor, Write};

    use flate2::write::GzEncoder;

    use super::*;

    fn parallel(file: &[u8], chunk_bytes: u64) -> Parallel {
        let (size, file) = (file.len() as u64, Arc::<[u8]>::from(file));
        let open = move |range: Range<u64>| -> Box<dyn Read + Send> {
            let mut rest = Cursor::new(Arc::clone(&file));
            rest.set_position(range.start);
            Box::new(rest)
        };
        Parallel::start(Chunks { open: Box::new(open), size, chunk_bytes }, 3).unwrap()
    }

    fn all_of(mut decoder: impl Read) -> io::Result<Vec<u8>> {
        let mut text = Vec::new();
        decoder.read_to_end(&mut text).map(|_| text)
    }

    /// With near and far repeats, and rare bytes that get long codes.
    fn text(lines: u64) -> Vec<u8> {
        let line = |number: u64| {
            let random = number.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 20;
            let (run, rare) = (
                "ab".repeat((random % 200 * u64::from(number.is_multiple_of(50))) as usize),
                (number % 4001 / 4000 * number) as u8,
            );
            [format!("{number}|page {}|{random:x}|{run}\n", random % 300).as_bytes(), &[rare]].concat()
        };
        (0..lines).flat_map(line).collect()
    }

    /// Flushed after each piece, which adds stored blocks.
    fn member(text: &[u8], level: u32, piece: usize) -> Vec<u8> {
        let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::new(level));
        text.chunks(piece).for_each(|piece| encoder.write_all(piece).and_then(|()| encoder.flush()).unwrap());
        encoder.finish().unwrap()
    }

    #[test]
    fn every_kind_of_block_decodes_without_the_ordinary_decoder() {
        let text = text(12_000);
        for (level, piece) in [(0, 70_000), (1, 50_000), (6, 40), (6, 9000), (9, usize::MAX)] {
            let file = member(&text[..text.len().min(piece.saturating_mul(300))], level, piece);
            let expected = all_of(MultiGzDecoder::new(file.as_slice())).unwrap();
            for chunk_bytes in [999, 20_000, CHUNK_BYTES].into_iter().filter(|&bytes| level > 1 || bytes == CHUNK_BYTES)
            {
                let (mut decoder, mut decoded) = (parallel(&file, chunk_bytes), vec![0; expected.len()]);
                decoder.read_exact(&mut decoded).unwrap();
                assert!(decoded == expected && decoder.ordinary.is_none(), "{level} {piece} {chunk_bytes}");
                assert!(all_of(decoder).unwrap().is_empty());
            }
        }
    }

    #[test]
    fn a_guess_finds_the_block_at_which_the_chunk_before_stops() {
        let file = parallel(&member(&text(12_000), 6, 9000), 20_000).file;
        let first = file.decode(0, Some(8 * file.header_bytes().unwrap() as usize), Vec::new()).unwrap();
        assert_eq!(file.decode(1, None, Vec::new()).unwrap().start + 8 * 20_000, first.end);
    }

    #[test]
    fn further_members_and_long_stretches_with_no_ordinary_block_go_to_the_ordinary_decoder() {
        let (text, mut encoder) = (text(3000), GzEncoder::new(Vec::new(), flate2::Compression::default()));
        let members = [member(&text, 6, 9000), member(b"", 6, 1), member(b"end", 6, 1)].concat();
        assert!(all_of(parallel(&members, 5000)).unwrap() == [&text[..], b"end"].concat());

        let hash = |number: u64| {
            (number * number).wrapping_mul(0x9E37_79B9_7F4A_7C15).rotate_left(29).wrapping_mul(0xD6E8_FEB8_6659_FD93)
        };
        let noise = (0..OVERLAP_BYTES / 4).flat_map(|number| hash(number).to_le_bytes());
        let text: Vec<u8> = text.iter().copied().chain(noise).chain(text.iter().copied()).collect();
        text.chunks(30_000).for_each(|piece| encoder.write_all(piece).and_then(|()| encoder.flush()).unwrap());
        assert!(all_of(parallel(&encoder.finish().unwrap(), 5000)).unwrap() == text);
    }

    #[test]
    fn damage_is_an_error_or_changes_nothing() {
        let text = text(400);
        let file = member(&text, 6, 3000);
        for place in (0..file.len()).step_by(37).chain(file.len() - 9..file.len()) {
            let mut damaged = file.clone();
            damaged[place] ^= 0x10;
            assert!(all_of(parallel(&damaged, 1000)).ok().is_none_or(|decoded| decoded == text), "{place}");
            assert!(all_of(parallel(&file[..place], 1000)).is_err(), "{place}");
        }
    }
}
