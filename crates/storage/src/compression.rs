//! Hadoop's codecs, chosen by a name's extension. What each makes of two texts can be joined into one valid file.

mod bzip;
mod deflate;
mod gzip;
mod snappy;

use std::io::{self, BufReader, Cursor, ErrorKind, Read, Write};

use serde::{Deserialize, Serialize};

use crate::reader::Reader;
use crate::{Error, Result};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Compression {
    #[default]
    None,
    Gzip,
    Bzip2,
    Zstd,
    Snappy,
    Deflate,
}

/// Each with its extensions, the usual one first, and Hadoop's classes for it.
const CODECS: [(Compression, &[&str], &[&str]); 5] = [
    (Compression::Gzip, &[".gz"], &["GzipCodec"]),
    (Compression::Bzip2, &[".bz2", ".bz"], &["BZip2Codec"]),
    (Compression::Zstd, &[".zst", ".zstd"], &["ZStandardCodec"]),
    (Compression::Snappy, &[".snappy"], &["SnappyCodec"]),
    (Compression::Deflate, &[".deflate"], &["DefaultCodec", "DeflateCodec"]),
];

/// Hadoop would decode these, so reading them as text would give wrong rows.
const UNREADABLE_EXTENSIONS: [&str; 2] = [".lz4", ".lzo"];
const BUFFER_BYTES: usize = 64 << 10;
/// A smaller gzip file is not worth threads, and more threads than this wait for the one that reads their text.
const LEAST_GZIP_CHUNKS: u64 = 4;
const MOST_GZIP_THREADS: usize = 4;

fn has_extension(path: &str, extension: &str) -> bool {
    path.rfind('.').is_some_and(|dot| path[dot..].trim_end_matches('/').eq_ignore_ascii_case(extension))
}

impl Compression {
    /// The compression that a file's or an output folder's name asks for.
    pub fn of_path(path: &str) -> Self {
        let codec = CODECS.iter().find(|(_, extensions, _)| extensions.iter().any(|it| has_extension(path, it)));
        codec.map_or(Self::None, |(compression, ..)| *compression)
    }

    /// The compression of a Hadoop codec class, as `output.compression.codec` names it.
    pub fn of_codec(class: &str) -> Result<Self> {
        let name = class.rsplit('.').next().unwrap_or(class);
        let codec = CODECS.iter().find(|(.., classes)| classes.contains(&name)).map(|(compression, ..)| *compression);
        codec.ok_or_else(|| Error::Unsupported { what: format!("the compression codec {class}") })
    }

    pub(crate) fn of_input(path: &str) -> Result<Self> {
        match UNREADABLE_EXTENSIONS.into_iter().find(|extension| has_extension(path, extension)) {
            Some(extension) => Err(Error::Unsupported { what: format!("the {extension} compression of {path}") }),
            None => Ok(Self::of_path(path)),
        }
    }

    pub fn extension(self) -> &'static str {
        CODECS.iter().find(|(compression, ..)| *compression == self).map_or("", |(_, extensions, _)| extensions[0])
    }

    /// Reading from it fails if `source` is damaged or cut short.
    pub fn decoder(self, source: impl Read + Send + 'static) -> Box<dyn Read + Send> {
        let buffered = |source| BufReader::with_capacity(BUFFER_BYTES, source);
        let text: Box<dyn Read + Send> = match self {
            Self::None => return Box::new(source),
            Self::Gzip => Box::new(flate2::bufread::MultiGzDecoder::new(buffered(source))),
            Self::Bzip2 => joined(bzip::Pieces::new(source)),
            Self::Zstd => Box::new(zstd::stream::zio::Reader::new(
                buffered(source),
                match zstd::stream::raw::Decoder::new() {
                    Ok(decoder) => decoder,
                    Err(error) => return joined(Some(error)),
                },
            )),
            Self::Snappy => joined(snappy::Pieces::new(buffered(source))),
            Self::Deflate => joined(deflate::Pieces::new(buffered(source))),
        };
        Box::new(Explained(self, text))
    }

    /// Like [`Self::decoder`] for a whole file, which may keep this many threads busy.
    pub(crate) fn file_decoder(self, reader: &Reader, threads: usize) -> io::Result<Box<dyn Read + Send>> {
        let (size, reader) = (reader.file().size, reader.clone());
        if self != Self::Gzip || threads < 2 || size < LEAST_GZIP_CHUNKS * gzip::CHUNK_BYTES {
            return Ok(self.decoder(reader.stream(0..size)));
        }
        let open = Box::new(move |range| -> Box<dyn Read + Send> { Box::new(reader.stream(range)) });
        let chunks = gzip::Chunks { open, size, chunk_bytes: gzip::CHUNK_BYTES };
        Ok(Box::new(Explained(self, Box::new(gzip::Parallel::start(chunks, threads.min(MOST_GZIP_THREADS))?))))
    }

    /// The text as one member.
    pub fn compress(self, text: Vec<u8>) -> io::Result<Vec<u8>> {
        match self {
            Self::None => Ok(text),
            Self::Gzip => {
                let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
                encoder.write_all(&text)?;
                encoder.finish()
            }
            Self::Bzip2 => {
                let mut encoder = bzip2::write::BzEncoder::new(Vec::new(), bzip2::Compression::best());
                encoder.write_all(&text)?;
                encoder.finish()
            }
            Self::Zstd => {
                let mut encoder = zstd::bulk::Compressor::new(zstd::DEFAULT_COMPRESSION_LEVEL)?;
                encoder.include_checksum(true)?;
                encoder.compress(&text)
            }
            Self::Snappy => snappy::compress(&text),
            Self::Deflate => {
                let mut encoder = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::default());
                encoder.write_all(&text)?;
                encoder.finish()
            }
        }
    }
}

/// A decoder that gives its text in pieces, which may be empty.
trait Pieces {
    fn next(&mut self) -> io::Result<Option<Vec<u8>>>;
}

/// One that could not start.
impl Pieces for Option<io::Error> {
    fn next(&mut self) -> io::Result<Option<Vec<u8>>> {
        Err(self.take().unwrap_or_else(|| ErrorKind::OutOfMemory.into()))
    }
}

struct Joined<P>(P, Cursor<Vec<u8>>);

fn joined(pieces: impl Pieces + Send + 'static) -> Box<dyn Read + Send> {
    Box::new(Joined(pieces, Cursor::default()))
}

impl<P: Pieces> Read for Joined<P> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.1.position() == self.1.get_ref().len() as u64 {
            let Some(piece) = self.0.next()? else { break };
            self.1 = Cursor::new(piece);
        }
        self.1.read(buffer)
    }
}

/// Says in each error that the file was being decompressed.
struct Explained(Compression, Box<dyn Read + Send>);

impl Read for Explained {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.1.read(buffer).map_err(|error| {
            let message = match (error.kind(), self.0.extension()) {
                (ErrorKind::UnexpectedEof, extension) => format!("its {extension} data is cut short"),
                (_, extension) => format!("its {extension} data does not decompress: {error}"),
            };
            io::Error::new(error.kind(), message)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn decoded(compression: Compression, bytes: &[u8]) -> io::Result<Vec<u8>> {
        let mut text = Vec::new();
        compression.decoder(Cursor::new(bytes.to_vec())).read_to_end(&mut text).map(|_| text)
    }

    fn lines(count: u64) -> Vec<u8> {
        (0..count).flat_map(|line| format!("{}\n", line.wrapping_mul(0x9E37_79B9_7F4A_7C15)).into_bytes()).collect()
    }

    #[test]
    fn members_join_and_a_cut_inside_one_is_an_error() {
        for (compression, ..) in CODECS {
            let members = [lines(20), Vec::new(), lines(7000)].map(|text| compression.compress(text).unwrap());
            assert_eq!(decoded(compression, &members.concat()).unwrap(), [lines(20), lines(7000)].concat());
            for length in 1..members[0].len() {
                let error = decoded(compression, &members[0][..length]).unwrap_err();
                assert!(error.to_string().contains("cut short"), "{compression:?} at {length}: {error}");
            }
        }
    }

    #[test]
    fn a_changed_byte_never_changes_checksummed_text() {
        for (compression, ..) in CODECS.into_iter().filter(|(compression, ..)| *compression != Compression::Snappy) {
            let whole = compression.compress(lines(20)).unwrap();
            for place in 0..whole.len() {
                let mut damaged = whole.clone();
                damaged[place] ^= 0x10;
                assert!(decoded(compression, &damaged).ok().is_none_or(|text| text == lines(20)), "{compression:?}");
            }
        }
    }

    #[test]
    fn bzip2_blocks_start_at_any_bit() {
        let mut encoder = bzip2::write::BzEncoder::new(Vec::new(), bzip2::Compression::fast());
        encoder.write_all(&lines(40_000)).unwrap();
        assert_eq!(decoded(Compression::Bzip2, &encoder.finish().unwrap()).unwrap(), lines(40_000));
    }

    #[test]
    fn extensions_have_any_case() {
        assert_eq!(Compression::of_path("a/B.CSV.GZ"), Compression::Gzip);
        assert_eq!(Compression::of_path("out.zst/"), Compression::Zstd);
        assert_eq!(Compression::of_path("out.gz/part"), Compression::None);
    }
}
