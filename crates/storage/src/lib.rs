//! Pig's files: finds them, decodes their bytes to Arrow columns and back, and commits outputs.
//! Knows nothing of Pig Latin or DataFusion.

mod access;
mod binary;
mod compression;
mod encode;
mod error;
mod format;
mod limits;
mod loader;
mod location;
mod output;
mod reader;
mod remote;
mod scan;
mod schema_file;
mod scratch;
mod secrets;
mod side_text;
mod storer;
mod streaming;

pub use access::{Access, Status};
pub use binary::{from_arrow, is_panic_caught, to_arrow};
pub use compression::Compression;
pub use encode::encode_dump;
pub use error::{BoxedError, Error, Result};
pub use format::{Provider, format_names, is_built_in, provide};
pub use loader::{Load, Loader, StoredSchema};
pub use location::{InputFile, Place, resolve, same_spelling, url_of};
pub use output::{Depot, Output, PartSpec, PartWriter, Spool, WrittenPart};
pub use remote::Remote;
pub use scan::{
    Batch, Batches, Comparison, Decoded, LazyValues, Loss, Lost, Predicate, RowFilter, Scan, ScanColumn, ScanReport,
    ScanTotals, Spot, Spots, Task, TextLines, TypedRows, TypedValues,
};
pub use scratch::Scratch;
pub use secrets::{note_if_secret, redacted};
pub use side_text::SideText;
pub use storer::{Chunk, Container, ContainerWriter, Delegated, Encoding, Keyed, Lines, Rows, Shape, Store, Storer};
pub use streaming::{PigStreaming, Wanted};
