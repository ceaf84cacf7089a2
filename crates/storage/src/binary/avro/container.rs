//! Avro's container: a header, and then blocks of records, each followed by the header's marker.

use std::collections::HashMap;
use std::io::{Read, Write};
use std::ops::Range;

use bytes::Bytes;
use pigiron_data::{Failure, Result};

use super::{decode, encode};
use crate::binary::window::Window;
use crate::binary::{failure, text_of};
use crate::limits::{RECORD_BYTES, too_long};
use crate::reader::Reader;

const MAGIC: [u8; 4] = *b"Obj\x01";
pub(super) type Marker = [u8; 16];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Codec {
    Null,
    Deflate,
    Snappy,
    Bzip2,
    Xz,
    Zstandard,
}

const CODECS: [(&str, Codec); 6] = [
    ("null", Codec::Null),
    ("deflate", Codec::Deflate),
    ("snappy", Codec::Snappy),
    ("bzip2", Codec::Bzip2),
    ("xz", Codec::Xz),
    ("zstandard", Codec::Zstandard),
];

impl Codec {
    pub fn named(name: &str) -> Result<Self> {
        let known = CODECS.iter().find(|(known, _)| *known == name).map(|(_, codec)| *codec);
        let names = || CODECS.map(|(name, _)| name).join(", ");
        known.ok_or_else(|| Failure::new(format!("there is no Avro codec `{name}`; the known ones are {}", names())))
    }

    fn decompress(self, block: Bytes) -> Result<Bytes> {
        let check = |length| if length > RECORD_BYTES { Err(Failure::new(too_long("a block"))) } else { Ok(()) };
        let decoder: Box<dyn Read> = match self {
            Self::Null => return Ok(block),
            Self::Snappy => {
                let (packed, sum) = block.split_last_chunk().unwrap_or((&[], &[0; 4]));
                check(snap::raw::decompress_len(packed).map_err(failure)?)?;
                let plain = snap::raw::Decoder::new().decompress_vec(packed).map_err(failure)?;
                return if checksum(&plain) == *sum {
                    Ok(plain.into())
                } else {
                    Err(Failure::new("a checksum is wrong"))
                };
            }
            Self::Deflate => Box::new(flate2::bufread::DeflateDecoder::new(&*block)),
            Self::Bzip2 => Box::new(bzip2::bufread::BzDecoder::new(&*block)),
            Self::Xz => Box::new(liblzma::bufread::XzDecoder::new(&*block)),
            Self::Zstandard => Box::new(zstd::Decoder::with_buffer(&*block).map_err(failure)?),
        };
        let mut plain = Vec::with_capacity(block.len() * 4);
        check(decoder.take(RECORD_BYTES as u64 + 1).read_to_end(&mut plain).map_err(failure)?)?;
        Ok(plain.into())
    }

    fn compress(self, plain: &[u8]) -> std::io::Result<Vec<u8>> {
        let mut packed = Vec::new();
        match self {
            Self::Null => packed.write(plain)?,
            Self::Snappy => {
                return Ok([snap::raw::Encoder::new().compress_vec(plain)?, checksum(plain).into()].concat());
            }
            Self::Deflate => {
                flate2::bufread::DeflateEncoder::new(plain, flate2::Compression::fast()).read_to_end(&mut packed)?
            }
            Self::Bzip2 => {
                bzip2::bufread::BzEncoder::new(plain, bzip2::Compression::default()).read_to_end(&mut packed)?
            }
            Self::Xz => liblzma::bufread::XzEncoder::new(plain, 1).read_to_end(&mut packed)?,
            Self::Zstandard => return zstd::bulk::compress(plain, 1),
        };
        Ok(packed)
    }
}

fn checksum(bytes: &[u8]) -> [u8; 4] {
    let mut crc = flate2::Crc::new();
    crc.update(bytes);
    crc.sum().to_be_bytes()
}

pub(super) struct Header {
    pub schema: String,
    pub codec: Codec,
    pub marker: Marker,
}

impl Header {
    /// The header, and where the first block starts.
    pub fn read(reader: &Reader) -> Result<(Self, u64)> {
        Window::whole(reader).parse(0, |input| {
            if input.array().ok() != Some(MAGIC) {
                return Err(Failure::new("it does not start as an Avro file does"));
            }
            let mut entries = HashMap::new();
            decode::items(input, |input| {
                entries.insert(text_of(decode::bytes(input)?), text_of(decode::bytes(input)?));
                Ok(())
            })?;
            let codec = Codec::named(entries.get("avro.codec").map_or("null", String::as_str))?;
            Ok(Self { schema: entries.remove("avro.schema").unwrap_or_default(), codec, marker: input.array()? })
        })
    }

    pub fn write(&self, out: &mut Vec<u8>) -> Result<()> {
        let codec = CODECS.iter().find(|(_, codec)| *codec == self.codec).map_or("null", |(name, _)| name);
        out.extend(MAGIC);
        encode::block(&[["avro.schema", &self.schema], ["avro.codec", codec]], out, |entry, out| {
            entry.iter().for_each(|text| encode::bytes(text.as_bytes(), out));
            Ok(())
        })?;
        out.extend(self.marker);
        Ok(())
    }

    pub fn write_block(&self, count: usize, records: &[u8], out: &mut Vec<u8>) -> Result<()> {
        encode::long(count as i64, out);
        encode::bytes(&self.codec.compress(records).map_err(failure)?, out);
        out.extend(self.marker);
        Ok(())
    }
}

/// The blocks whose preceding marker starts in a range of a file.
pub(super) struct Blocks {
    pub header: Header,
    window: Window,
    next: u64,
    end: u64,
}

impl Blocks {
    pub fn open(reader: &Reader, range: Range<u64>) -> Result<Self> {
        let ((header, first), marker_bytes) = (Header::read(reader)?, size_of::<Marker>() as u64);
        let mut window = Window::whole(reader);
        let marker = window.find(&header.marker, range.start.max(first - marker_bytes)..range.end)?;
        let end = reader.file().size.min(range.end + marker_bytes);
        Ok(Self { header, window, next: marker.map_or(end, |marker| marker + marker_bytes), end })
    }

    /// A number of records, and their bytes.
    pub fn next(&mut self) -> Result<Option<(usize, Bytes)>> {
        if self.next >= self.end {
            return Ok(None);
        }
        let ((count, length), start) =
            self.window.parse(self.next, |input| Ok((decode::length(input)?, decode::length(input)?)))?;
        let mut block = self.window.get(start, length + size_of::<Marker>())?;
        self.next = start + block.len() as u64;
        if *block.split_off(length) != self.header.marker {
            return Err(Failure::new(format!("the block at byte {start} does not end with the file's marker")));
        }
        Ok(Some((count, self.header.codec.decompress(block)?)))
    }
}
