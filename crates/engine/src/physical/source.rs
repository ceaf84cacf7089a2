//! Our loaders as a DataFusion `FileSource`, and the reader of kept results that went to disk.

use std::fmt;
use std::sync::Arc;

use arrow::array::ArrayRef;
use arrow::buffer::BooleanBuffer;
use datafusion_common::tree_node::TreeNodeRecursion;
use datafusion_datasource::file::FileSource;
use datafusion_datasource::file_groups::FileGroup;
use datafusion_datasource::file_scan_config::{FileScanConfig, FileScanConfigBuilder};
use datafusion_datasource::file_stream::{FileOpenFuture, FileOpener};
use datafusion_datasource::source::DataSourceExec;
use datafusion_datasource::{PartitionedFile, TableSchema};
use datafusion_execution::object_store::ObjectStoreUrl;
use datafusion_physical_expr::PhysicalExpr;
use datafusion_physical_plan::metrics::ExecutionPlanMetricsSet;
use datafusion_physical_plan::{DisplayFormatType, ExecutionPlan};
use futures::{StreamExt, TryStreamExt, stream};
use object_store::ObjectStore;
use pigiron_eval::Rows;
use pigiron_plan::{Column, Expr, FieldId, Kind};
use pigiron_storage::{BoxedError, InputFile, RowFilter, Scan, Task};
use pigiron_syntax::Span;
use serde::{Deserialize, Serialize};

use super::{batch, schema_of};
use crate::error::{Error, Result};
use crate::inputs::Split;
use crate::progress::{Progress, Tally};
use crate::reports::Reports;
use crate::spill::{self, Batches};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SourceSpec {
    pub format: Format,
    pub columns: Vec<Column>,
    /// Of the location in the script.
    pub span: Span,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Format {
    /// `ids` names the scan's columns for the conditions.
    Text { scan: Arc<Scan>, ids: Vec<FieldId>, conditions: Vec<Expr> },
    /// These columns of an Arrow stream.
    Spilled(Vec<usize>),
}

#[derive(Clone)]
pub struct PigSource {
    pub spec: Arc<SourceSpec>,
    schema: TableSchema,
    filters: Vec<Arc<dyn RowFilter>>,
    tally: Arc<Tally>,
    progress: Option<Arc<Progress>>,
    metrics: ExecutionPlanMetricsSet,
}

impl PigSource {
    pub fn new(spec: SourceSpec, reports: &Arc<Reports>) -> Self {
        let filters = match &spec.format {
            Format::Text { ids, conditions, .. } => {
                conditions.iter().map(|test| Condition::of(test, ids, reports)).collect()
            }
            Format::Spilled(_) => Vec::new(),
        };
        let tally = Arc::new(Tally { report: reports.new_scan(spec.span), ..Tally::default() });
        let progress = reports.progress.clone().filter(|_| matches!(spec.format, Format::Text { .. }));
        let schema = schema_of(&spec.columns).into();
        Self { spec: Arc::new(spec), schema, filters, tally, progress, metrics: ExecutionPlanMetricsSet::new() }
    }

    /// Those of the LOAD's files that are in no partition that a condition rules out. The loader sees the first one now.
    pub fn to_read(&self, files: &[InputFile]) -> Result<Vec<InputFile>> {
        let Format::Text { scan, .. } = &self.spec.format else { return Ok(files.to_vec()) };
        let checked = |files: Vec<InputFile>| {
            InputFile::first_of(&files).map_or(Ok(()), |first| scan.check(first, &self.tally.report)).map(|()| files)
        };
        scan.unskipped(files, &self.filters).and_then(checked).map_err(|error| Error::storage(error, self.spec.span))
    }

    /// Each partition starts with its own splits. Unless `in_order`, one that runs out takes from the others.
    pub fn into_plan(self, partitions: Vec<Vec<Split>>, in_order: bool) -> Arc<dyn ExecutionPlan> {
        let file = |split: Split| {
            let (path, size, range) = (split.file.path.clone(), split.file.size, split.range.clone());
            PartitionedFile::new_with_range(path, size, range.start as i64, range.end as i64).with_extension(split)
        };
        let groups = partitions.into_iter().map(|splits| FileGroup::new(splits.into_iter().map(file).collect()));
        let config = FileScanConfigBuilder::new(ObjectStoreUrl::local_filesystem(), Arc::new(self))
            .with_file_groups(groups.collect())
            .with_preserve_order(in_order);
        DataSourceExec::from_data_source(config.build())
    }

    pub fn tally(&self) -> &Tally {
        &self.tally
    }

    /// Notes that other machines are about to scan these.
    pub fn expect<'a>(&self, splits: impl Iterator<Item = &'a Split>) {
        splits.for_each(|split| self.progress.iter().for_each(|progress| progress.begin(split, &self.tally)));
    }

    /// Whether the loader is a user's.
    pub fn is_users(&self) -> bool {
        matches!(&self.spec.format, Format::Text { scan, .. } if scan.loader.is_users())
    }

    /// For a task: a file that has only the name of the one that the driver listed would give wrong rows.
    pub fn check_is_here(&self, file: &InputFile) -> Result<()> {
        let is_local = file.path.starts_with('/') && file.description.is_none();
        let problem = match std::fs::metadata(&file.path) {
            _ if !is_local => return Ok(()),
            Ok(found) if found.is_file() && found.len() == file.size => return Ok(()),
            Ok(found) if found.is_file() => format!("it has {} bytes there, and not {}", found.len(), file.size),
            Ok(_) => "it is not a regular file".to_owned(),
            Err(cause) => cause.to_string(),
        };
        Err(Error::unshared(format!("an executor cannot read {}: {problem}", file.path), self.spec.span))
    }

    pub fn bytes_read(&self) -> u64 {
        self.tally.report.bytes_read()
    }

    pub fn read(&self, Split { file, range }: &Split) -> Result<Batches> {
        let (schema, span) = (Arc::clone(self.schema.table_schema()), self.spec.span);
        match &self.spec.format {
            Format::Text { scan, .. } => {
                let located = move |error| Error::storage(error, span);
                let (scan, filters, report) = (Arc::clone(scan), self.filters.clone(), Arc::clone(&self.tally.report));
                let scanner = Task { scan, file: file.clone(), range: range.clone(), filters, report };
                let scanner = scanner.open().map_err(located)?;
                Ok(Box::new(
                    scanner.map(move |read| {
                        read.map_err(located).and_then(|(columns, rows)| batch(&schema, columns, rows))
                    }),
                ))
            }
            Format::Spilled(positions) => {
                let positions = positions.clone();
                Ok(Box::new(spill::read(file.path.as_ref())?.map(move |read| {
                    let read = read?;
                    batch(&schema, positions.iter().map(|&at| Arc::clone(read.column(at))).collect(), read.num_rows())
                })))
            }
        }
    }
}

/// If the plan is a scan of ours: its scanner, each partition's splits, and whether they have to stay in order.
pub fn scan_of(plan: &dyn ExecutionPlan) -> Option<(&PigSource, Vec<Vec<Split>>, bool)> {
    let (config, source) = plan.downcast_ref::<DataSourceExec>()?.downcast_to_file_source::<PigSource>()?;
    let splits = |group: &FileGroup| group.iter().map(|file| split_of(file).ok().cloned()).collect();
    Some((source, config.file_groups.iter().map(splits).collect::<Option<_>>()?, config.preserve_order))
}

fn split_of(file: &PartitionedFile) -> Result<&Split> {
    file.extension().ok_or_else(|| Error::bug("a file to scan has no split"))
}

impl FileOpener for PigSource {
    fn open(&self, file: PartitionedFile) -> datafusion_common::Result<FileOpenFuture> {
        let source = self.clone();
        Ok(Box::pin(async move {
            // A task that this one has woken, as a join's build wakes its other partitions, waits where no other
            // thread can take it. A scan seldom has a reason of its own to step aside.
            tokio::task::yield_now().await;
            let split = split_of(&file)?;
            let mut batches = source.read(split)?;
            if let Some(progress) = &source.progress {
                batches = progress.follow(split, source.tally, batches);
            }
            Ok(stream::iter(batches).err_into().boxed())
        }))
    }
}

impl FileSource for PigSource {
    fn create_file_opener(
        &self,
        _: Arc<dyn ObjectStore>,
        _: &FileScanConfig,
        _: usize,
    ) -> datafusion_common::Result<Arc<dyn FileOpener>> {
        Ok(Arc::new(self.clone()))
    }

    fn table_schema(&self) -> &TableSchema {
        &self.schema
    }

    fn with_batch_size(&self, _: usize) -> Arc<dyn FileSource> {
        Arc::new(self.clone())
    }

    fn metrics(&self) -> &ExecutionPlanMetricsSet {
        &self.metrics
    }

    fn file_type(&self) -> &str {
        match self.spec.format {
            Format::Text { .. } => "text",
            Format::Spilled(_) => "spill",
        }
    }

    fn fmt_extra(&self, _: DisplayFormatType, f: &mut fmt::Formatter) -> fmt::Result {
        let Format::Text { conditions, .. } = &self.spec.format else { return Ok(()) };
        conditions.iter().try_for_each(|condition| write!(f, ", where {condition}"))
    }

    fn supports_repartitioning(&self) -> bool {
        false
    }

    fn apply_expressions(
        &self,
        _: &mut dyn FnMut(&Arc<dyn PhysicalExpr>) -> datafusion_common::Result<TreeNodeRecursion>,
    ) -> datafusion_common::Result<TreeNodeRecursion> {
        Ok(TreeNodeRecursion::Continue)
    }
}

struct Condition {
    expr: Expr,
    ids: Vec<FieldId>,
    reads: Vec<usize>,
    reports: Arc<Reports>,
}

impl Condition {
    fn of(expr: &Expr, scanned: &[FieldId], reports: &Arc<Reports>) -> Arc<dyn RowFilter> {
        let read = expr.reads();
        let (reads, ids) =
            scanned.iter().enumerate().filter(|(_, id)| read.contains(id)).map(|(at, id)| (at, *id)).unzip();
        Arc::new(Self { expr: expr.clone(), ids, reads, reports: Arc::clone(reports) })
    }
}

impl RowFilter for Condition {
    fn reads(&self) -> &[usize] {
        &self.reads
    }

    fn can_fail(&self) -> bool {
        self.expr.can_fail()
    }

    fn is_silent(&self) -> bool {
        use Kind::{And, Column, Compare, In, IsNull, Key, Literal, MayJoin, Not, Or};
        let is_silent = |kind: &Kind| {
            matches!(kind, Column(_) | Literal(_) | Compare(_) | In | And | Or | Not | IsNull | Key | MayJoin(_))
        };
        !self.expr.any(&mut |expr| !is_silent(&expr.kind))
    }

    fn test(&self, columns: &[ArrayRef], rows: usize) -> Result<BooleanBuffer, BoxedError> {
        Error::check(&self.reports.cancel)?;
        let rows = Rows::new(self.ids.iter().copied().zip(columns.iter().cloned()).collect(), rows);
        Ok(pigiron_eval::select(&self.expr, &rows, &self.reports.expressions).map_err(Error::from)?)
    }
}
