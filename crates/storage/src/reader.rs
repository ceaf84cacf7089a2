//! The bytes of an input file, wherever it is. Every call blocks.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::sync::Arc;

use bytes::Bytes;

use crate::error::IoContext;
use crate::remote::{Pending, RemoteFile};
use crate::{Error, InputFile, Result, ScanReport};

/// A stream of a remote file has this many requests under way, each for at most this many bytes.
const REQUESTS_AHEAD: usize = 4;
const REQUEST_BYTES: u64 = 1 << 20;
/// What is first asked for beyond the expected range: enough to end a line.
const OVERSHOOT_BYTES: u64 = 16 << 10;
const RANGES_AT_ONCE: usize = 16;

/// An open file that counts what is read from it. Clones share the file.
#[derive(Clone)]
pub(crate) struct Reader(Arc<Open>);

struct Open {
    file: InputFile,
    source: Source,
    report: Arc<ScanReport>,
}

enum Source {
    Local(File),
    Remote(RemoteFile),
}

impl InputFile {
    /// For reads that are part of no scan, such as those for a schema.
    pub(crate) fn open(&self) -> Result<Reader> {
        Reader::open(self, Arc::default())
    }
}

impl Reader {
    pub fn open(file: &InputFile, report: Arc<ScanReport>) -> Result<Self> {
        let remote = file.access.as_ref().map(|access| access.remote(file.path.as_ref())).transpose()?.flatten();
        let source = match remote {
            Some(remote) => Source::Remote(remote.open(file.size)?),
            None => match File::open(&file.path) {
                Err(error) if error.kind() == ErrorKind::NotFound => {
                    return Err(Error::MissingInput { path: file.path.clone() });
                }
                source => Source::Local(source.cannot("read", &file.path)?),
            },
        };
        Ok(Self(Arc::new(Open { file: file.clone(), source, report })))
    }

    pub fn file(&self) -> &InputFile {
        &self.0.file
    }

    /// Exactly these bytes. A range that goes past the end is an error, before any memory is taken for it.
    pub fn read(&self, range: Range<u64>) -> Result<Bytes> {
        Ok(self.read_ranges(&[range])?.pop().unwrap_or_default())
    }

    /// Like [`Self::read`] for each range, but a remote store is asked for many of them at once.
    pub fn read_ranges(&self, ranges: &[Range<u64>]) -> Result<Vec<Bytes>> {
        let Open { file, source, report } = &*self.0;
        if let Some(range) = ranges.iter().find(|range| range.start > range.end || range.end > file.size) {
            return Err(Error::corrupt(file, format!("it has no bytes {range:?}, as it ends at {}", file.size)));
        }
        let read: io::Result<Vec<Bytes>> = match source {
            Source::Local(local) => {
                let read = |range: &Range<u64>| {
                    let mut bytes = vec![0; (range.end - range.start) as usize];
                    let read = local.read_exact_at(&mut bytes, range.start);
                    read.or_else(|cause| check_size(local, file).and(Err(cause))).map(|()| bytes.into())
                };
                ranges.iter().map(read).collect()
            }
            Source::Remote(remote) => {
                let start =
                    |ranges: &[Range<u64>]| ranges.iter().map(|it| remote.fetch(it.clone())).collect::<Vec<_>>();
                ranges.chunks(RANGES_AT_ONCE).flat_map(start).map(Pending::wait).collect()
            }
        };
        read.inspect(|read| report.count_bytes(read.iter().map(Bytes::len).sum())).cannot("read", &file.path)
    }

    pub fn read_all(&self) -> Result<Bytes> {
        self.read(0..self.file().size)
    }

    /// The bytes from `expected.start` to the end of the file, unbuffered. A remote store is read ahead, but only in
    /// small steps once `expected.end` is passed.
    pub fn stream(&self, expected: Range<u64>) -> Stream {
        let (offset, expected_end) = (expected.start, expected.end.max(expected.start));
        Stream { reader: self.clone(), offset, expected_end, ahead: VecDeque::new(), in_hand: Bytes::new() }
    }
}

/// Fails if the file has become shorter since it was listed: its rows would otherwise just stop.
fn check_size(local: &File, file: &InputFile) -> io::Result<()> {
    match local.metadata()?.len() {
        size if size < file.size => Err(io::Error::other(format!("it shrank from {} bytes to {size}", file.size))),
        _ => Ok(()),
    }
}

impl std::fmt::Debug for Reader {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&self.file().url())
    }
}

pub(crate) struct Stream {
    reader: Reader,
    /// Of the first byte that has not been asked for.
    offset: u64,
    expected_end: u64,
    ahead: VecDeque<Pending<Bytes>>,
    in_hand: Bytes,
}

impl Read for Stream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Open { file, source, report } = &*self.reader.0;
        let remote = match source {
            Source::Remote(remote) => remote,
            Source::Local(local) => {
                // A pipe has no size and no positions.
                let length =
                    if file.size == 0 { (&*local).read(buffer)? } else { local.read_at(buffer, self.offset)? };
                if length == 0 && self.offset < file.size {
                    check_size(local, file)?;
                }
                self.offset += length as u64;
                report.count_bytes(length);
                return Ok(length);
            }
        };
        if self.in_hand.is_empty() {
            while self.offset < file.size
                && (self.ahead.is_empty() || self.ahead.len() < REQUESTS_AHEAD && self.offset < self.expected_end)
            {
                // Past the expected end, each step is as long as all those before it.
                let wanted = self.expected_end.abs_diff(self.offset).saturating_add(OVERSHOOT_BYTES);
                let end = (self.offset + wanted.min(REQUEST_BYTES + OVERSHOOT_BYTES)).min(file.size);
                self.ahead.push_back(remote.fetch(self.offset..end));
                report.count_bytes((end - self.offset) as usize);
                self.offset = end;
            }
            self.in_hand = self.ahead.pop_front().map_or(Ok(Bytes::new()), Pending::wait)?;
        }
        let bytes = self.in_hand.split_to(buffer.len().min(self.in_hand.len()));
        buffer[..bytes.len()].copy_from_slice(&bytes);
        Ok(bytes.len())
    }
}
