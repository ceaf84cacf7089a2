//! CSV and BinStorage files. Two threads that share a file get the same rows as one, and miss no damage that it sees.

use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use pigiron_data::{Type, Zone};
use pigiron_storage::{InputFile, Loader, Place, Scan, ScanColumn, ScanReport, Task};

use crate::printed;

pub(crate) const CSV_LOADERS: [(&str, &[&str]); 6] = [
    ("Csv", &[]),
    ("Csv", &[";", "-noheader -decimalcomma -dayfirst"]),
    ("CSVExcelStorage", &[]),
    ("CSVExcelStorage", &[",", "YES_MULTILINE", "NOCHANGE", "SKIP_INPUT_HEADER"]),
    ("CSVLoader", &[]),
    ("PigStorage", &[","]),
];

/// The first byte chooses the loader, the second where the file is cut, and the rest is the file.
pub fn csv(input: &[u8]) -> Result<()> {
    let [choice, cut, file @ ..] = input else { return Ok(()) };
    let (name, args) = CSV_LOADERS[usize::from(*choice) % CSV_LOADERS.len()];
    match read_twice(name, args, *cut, file)? {
        (Some(_), None) => bail!("the file is refused only when it is cut"),
        _ => Ok(()),
    }
}

/// The first byte chooses where the file is cut, and the rest is the file. A cut may be refused, as a value can
/// hold what looks like rows.
pub fn bin_storage(input: &[u8]) -> Result<()> {
    let [cut, file @ ..] = input else { return Ok(()) };
    read_twice("BinStorage", &[], *cut, file).map(drop)
}

/// None if the file is refused.
type Rows = Option<Vec<Vec<String>>>;

/// The rows of the whole file, and those of its two parts.
fn read_twice(loader: &str, args: &[&str], cut: u8, bytes: &[u8]) -> Result<(Rows, Rows)> {
    let kept = tempfile::Builder::new().prefix("input").tempfile()?;
    std::fs::write(&kept, bytes)?;
    let loader = Loader::new(loader, &args.iter().map(ToString::to_string).collect::<Vec<_>>())?;
    let Ok((scan, file)) = plan(loader, &Place::local("/", &kept.path().display().to_string())) else {
        return Ok((None, None));
    };
    let cut = if file.is_splittable { 1 + file.size * u64::from(cut) / 256 } else { file.size };
    let (whole, parts) = (read(&scan, &file, &[0, file.size])?, read(&scan, &file, &[0, cut, file.size])?);
    ensure!(parts.is_none() || parts == whole, "the file is {whole:?}, and cut at {cut} it is {parts:?}");
    Ok((whole, parts))
}

/// Reads the fields that the loader knows of, or else the whole row and a few fields of it.
fn plan(loader: Loader, place: &Place) -> Result<(Arc<Scan>, InputFile)> {
    let stored = loader.schema(place, None)?.map(|schema| schema.fields);
    let Some(file) = loader.files(place, stored.as_deref())?.pop() else { bail!("there is no file") };
    let columns = match &stored {
        Some(fields) => fields.iter().enumerate().map(|(at, field)| (Some(at), field.ty.clone())).collect(),
        None => vec![(None, Type::open_tuple(loader.untyped())), (Some(0), Type::Long), (Some(2), Type::CharArray)],
    };
    let columns = columns.into_iter().map(|(position, ty)| ScanColumn { position, ty, name: "field".into() });
    let scan = Scan::new(loader, columns.collect(), Zone::UTC, 5);
    let scan = Scan { schema: stored.clone(), stored, first_file: Some(file.clone()), ..scan };
    // Its advice and its refusals are for the user, and the rows are read all the same.
    _ = scan.check(&file, &ScanReport::default());
    Ok((Arc::new(scan), file))
}

fn read(scan: &Arc<Scan>, file: &InputFile, bounds: &[u64]) -> Result<Rows> {
    let mut rows = Vec::new();
    for range in bounds.windows(2).map(|pair| pair[0]..pair[1]).filter(|range| !range.is_empty()) {
        let (scan, file) = (Arc::clone(scan), file.clone());
        let task = Task { scan: Arc::clone(&scan), file, range, filters: Vec::new(), report: Arc::default() };
        let Ok(batches) = task.open().and_then(Iterator::collect::<Result<Vec<_>, _>>) else { return Ok(None) };
        for (columns, count) in batches {
            let columns = columns.iter().zip(&scan.columns).map(|(array, column)| printed(array, &column.ty));
            let columns = columns.collect::<Result<Vec<_>>>()?;
            ensure!(columns.iter().all(|column| column.len() == count), "a column has not {count} rows");
            rows.extend((0..count).map(|row| columns.iter().map(|column| column[row].clone()).collect()));
        }
    }
    Ok(Some(rows))
}
