//! The leaves of a job: scans of files, and results that earlier jobs kept.

mod predicates;

use std::sync::Arc;

use arrow::array::RecordBatch;
use datafusion_datasource::memory::MemorySourceConfig;
use datafusion_physical_plan::ExecutionPlan;
use datafusion_physical_plan::union::UnionExec;
use pigiron_data::{Value, column_of};
use pigiron_plan::{Column, Expr, FieldSet, Pick, Plan, RelationId, Source};
use pigiron_storage::{InputFile, Scan, ScanColumn};
use pigiron_syntax::Span;

use self::predicates::predicates;
use super::{Demand, Lowering, Stream};
use crate::Config;
use crate::error::{Error, Result};
use crate::inputs::{Input, Split, runs, splits};
use crate::physical::operator::{Branch, Operator};
use crate::physical::source::{Format, PigSource, SourceSpec};
use crate::physical::{batch, schema_of};

/// Opening a file costs about as much as scanning this many bytes.
const FILE_OVERHEAD_BYTES: u64 = 16 << 10;

pub(super) fn scan_column(Pick { column, part }: &Pick) -> ScanColumn {
    let name = column.name.0.as_deref().map_or_else(|| format!("${}", part.position().unwrap_or(0)), str::to_owned);
    ScanColumn { position: part.position(), ty: column.ty.clone(), name }
}

/// A scan that gives the `wanted` picks of the rows that meet the conditions.
pub(crate) fn text_source(
    source: &Source,
    input: &Input,
    picks: &[Pick],
    conditions: Vec<Expr>,
    wanted: &FieldSet,
    config: &Config,
) -> Result<SourceSpec> {
    let tested: FieldSet = conditions.iter().flat_map(Expr::reads).collect();
    let picks: Vec<&Pick> =
        picks.iter().filter(|pick| [wanted, &tested].iter().any(|ids| ids.contains(&pick.column.id))).collect();
    let all = picks.iter().map(|pick| pick.column.clone()).enumerate();
    let (output, columns) = all.filter(|(_, column)| wanted.contains(&column.id)).unzip();
    let scanned = picks.iter().copied().map(scan_column).collect();
    let ids: Vec<_> = picks.iter().map(|pick| pick.column.id).collect();
    let scan = Scan {
        output,
        schema: source.schema.clone(),
        stored: source.stored.clone(),
        map_keys: source.map_keys.clone(),
        first_file: InputFile::first_of(&input.files).cloned(),
        predicates: predicates(&conditions, &ids),
        checks_separator: config.checks_separator,
        threads_for_a_file: if config.memory_limit.is_some() { 1 } else { config.threads / input.files.len().max(1) },
        ..Scan::new(input.loader.clone(), scanned, source.zone, config.batch_rows)
    };
    let scan = scan.with_partitions(&input.files).map_err(|error| Error::storage(error, source.span))?;
    let format = Format::Text { scan: Arc::new(scan), ids, conditions };
    Ok(SourceSpec { format, columns, span: source.span })
}

impl Lowering<'_> {
    pub(super) fn load(
        &mut self,
        source: &Source,
        picks: &[Pick],
        conditions: Vec<Expr>,
        demand: &Demand,
    ) -> Result<Stream> {
        let input = self.inputs.of(source)?;
        let files = Arc::clone(&input.files);
        let spec = text_source(source, &input, picks, conditions, &demand.columns, self.config)?;
        let scanner = PigSource::new(spec, self.reports);
        let splits = splits(&scanner.to_read(&files)?, self.config.split_bytes);
        let weight = |split: &Split| split.bytes() + FILE_OVERHEAD_BYTES;
        let bytes = splits.iter().map(weight).sum::<u64>();
        let is_large = bytes > self.config.split_bytes + FILE_OVERHEAD_BYTES;
        let most = self.remote.map_or(self.config.threads, |remote| remote.tasks_for(bytes));
        let partitions = runs(splits, if is_large { most } else { 1 }, weight);
        let columns = scanner.spec.columns.clone();
        let exec = Operator::Count.on(scanner.into_plan(partitions, demand.in_order));
        Stream::leaf(exec, columns, demand.in_order, is_large, self.reports)
    }

    pub(super) fn values(&self, rows: &[Vec<Value>], picks: &[Pick], demand: &Demand) -> Result<Stream> {
        let (mut columns, mut arrays) = (Vec::new(), Vec::new());
        for Pick { column, part } in picks.iter().filter(|pick| demand.wants(&pick.column)) {
            let values = rows.iter().map(|row| part.position().and_then(|at| row.get(at)).unwrap_or(&Value::Null));
            arrays.push(column_of(&column.ty, values)?);
            columns.push(column.clone());
        }
        let schema = schema_of(&columns);
        let exec = MemorySourceConfig::try_new_exec(&[vec![batch(&schema, arrays, rows.len())?]], schema, None)?;
        Stream::leaf(exec, columns, demand.in_order, false, self.reports)
    }

    /// All the branches of a fork lower the same scan in the same way, whatever each is asked for.
    pub(super) fn branch(&mut self, branch: Branch, scan: &Plan, picks: &[Pick], demand: &Demand) -> Result<Stream> {
        // The scan is measured as a part of this step.
        let recorder = self.recorder.take();
        let (rows, all) = (self.job(scan, true)?, scan.columns());
        self.recorder = recorder;
        let read = |pick: &Pick| Some((pick.column.clone(), all.get(pick.part.position()?)?.into()));
        let rows = Stream { exec: Operator::Branch(branch).on(rows.exec), in_order: demand.in_order, ..rows };
        rows.project(picks.iter().filter(|pick| demand.wants(&pick.column)).filter_map(read))
    }

    pub(super) fn read_kept(&mut self, relation: RelationId, picks: &[Pick], demand: &Demand) -> Result<Stream> {
        let missing = || Error::bug(format!("relation {} is read before it is kept", relation.0));
        let kept = self.kept.get(&relation).ok_or_else(missing)?;
        let picks: Vec<&Pick> = picks.iter().filter(|pick| demand.wants(&pick.column)).collect();
        let positions: Vec<usize> =
            picks.iter().map(|pick| kept.place_of(pick)).collect::<Option<_>>().ok_or_else(missing)?;
        let columns: Vec<Column> = picks.iter().map(|pick| pick.column.clone()).collect();
        let is_large = kept.rows > self.config.few_rows();
        let in_order = demand.in_order || kept.is_sorted;
        if let Some((stored, remote)) = kept.stored().zip(self.remote) {
            let id = |place: &usize| Some(columns[positions.iter().position(|own| own == place)?].id);
            let hashed_by: Vec<_> = kept.hashed_by.iter().filter_map(|keys| keys.iter().map(id).collect()).collect();
            let mut stored = stored.picked(&positions, schema_of(&columns));
            if hashed_by.is_empty() {
                stored = stored.merged_into(if is_large { remote.tasks_for(stored.bytes()) } else { 1 });
            }
            return Ok(Stream { hashed_by, ..Stream::leaf(stored.plan(), columns, in_order, is_large, self.reports)? });
        }
        let exec = match kept.batches() {
            Some(batches) => in_memory(batches, &positions, &columns, if is_large { self.config.threads } else { 1 })?,
            None => {
                let parts = kept.parts.iter().map(|part| match &part.file {
                    Some(file) => Ok(self.on_disk(file.path()?, &positions, &columns)),
                    None => in_memory(part.batches.iter(), &positions, &columns, 1),
                });
                UnionExec::try_new(parts.collect::<Result<_>>()?)?
            }
        };
        Stream::leaf(exec, columns, in_order, is_large, self.reports)
    }

    fn on_disk(&self, path: &std::path::Path, positions: &[usize], columns: &[Column]) -> Arc<dyn ExecutionPlan> {
        let spec = SourceSpec {
            format: Format::Spilled(positions.to_vec()),
            columns: columns.to_vec(),
            span: Span::default(),
        };
        let file = InputFile::local(path.display().to_string(), 0, false);
        PigSource::new(spec, self.reports).into_plan(vec![vec![Split { file, range: 0..0 }]], true)
    }
}

fn in_memory<'a>(
    batches: impl Iterator<Item = &'a RecordBatch>,
    positions: &[usize],
    columns: &[Column],
    partitions: usize,
) -> Result<Arc<dyn ExecutionPlan>> {
    let schema = schema_of(columns);
    let picked = |rows: &RecordBatch| {
        batch(&schema, positions.iter().map(|&at| Arc::clone(rows.column(at))).collect(), rows.num_rows())
    };
    let partitions = runs(batches.map(picked).collect::<Result<_>>()?, partitions, |rows| rows.num_rows() as u64);
    Ok(MemorySourceConfig::try_new_exec(&partitions, schema, None)?)
}
