//! Encodes our parts of a plan for DataFusion's protobuf, and builds them again.

use std::path::PathBuf;
use std::sync::Arc;

use datafusion_common::Result;
use datafusion_execution::TaskContext;
use datafusion_expr::{AggregateUDF, ScalarUDF, WindowUDF};
use datafusion_physical_expr::PhysicalExpr;
use datafusion_physical_expr_common::physical_expr::proto_decode::PhysicalExprDecodeCtx;
use datafusion_physical_expr_common::physical_expr::proto_encode::PhysicalExprEncodeCtx;
use datafusion_physical_plan::ExecutionPlan;
use datafusion_proto::bytes::{
    physical_plan_from_bytes_with_extension_codec, physical_plan_to_bytes_with_extension_codec,
};
use datafusion_proto::physical_plan::{PhysicalExtensionCodec, PhysicalProtoConverterExtension};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::Exec;
use super::expr::PigExpr;
use super::operator::{Measure, Meter, Operator, OperatorExec};
use super::source::{PigSource, SourceSpec, scan_of};
use crate::error::{Error, external};
use crate::inputs::Split;
use crate::reports::Reports;

#[derive(Serialize, Deserialize)]
enum Node {
    Operator(Operator),
    Scan { spec: Arc<SourceSpec>, partitions: Vec<Vec<Split>>, in_order: bool },
}

/// What it decodes reports its warnings to `reports`.
#[derive(Debug)]
pub struct Codec {
    pub reports: Arc<Reports>,
    /// On an executor, it stands in for the driver's temporary folders.
    pub task_folder: Option<PathBuf>,
}

impl Codec {
    pub fn local(reports: &Arc<Reports>) -> Self {
        Self { reports: Arc::clone(reports), task_folder: None }
    }

    pub fn encode(&self, plan: Exec) -> Result<Vec<u8>> {
        Ok(physical_plan_to_bytes_with_extension_codec(plan, self)?.into())
    }

    pub fn decode(&self, bytes: &[u8], tasks: &TaskContext) -> Result<Exec> {
        physical_plan_from_bytes_with_extension_codec(bytes, tasks, self)
    }

    /// Gives an operator what is not encoded.
    fn revive(&self, operator: &mut Operator, tasks: &TaskContext) {
        match operator {
            Operator::Pipe(pipe) => {
                pipe.report = self.reports.new_scan(pipe.span);
                if let (Some(folder), Some(own)) = (&mut pipe.program.side_folder, &self.task_folder) {
                    *folder = own.join(folder.strip_prefix("/").unwrap_or(folder));
                }
            }
            Operator::Inlet(inlet) => {
                inlet.scanner = inlet.scan.as_deref().map(|spec| PigSource::new(spec.clone(), &self.reports));
            }
            Operator::Measure(Measure { meter, .. }) => {
                *meter = Some(Meter::new(Arc::clone(tasks.memory_pool())).into())
            }
            _ => {}
        }
    }
}

fn encode(value: Option<&impl Serialize>, out: &mut Vec<u8>) -> Result<()> {
    let value = value.ok_or_else(|| Error::bug("a part of the plan cannot be encoded"))?;
    postcard::to_io(value, out).map(drop).map_err(external)
}

fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    pigiron_functions::take_refusal();
    postcard::from_bytes(bytes).map_err(|cause| match pigiron_functions::take_refusal() {
        Some(refusal) => external(Error::run_time(format!("an executor cannot load {refusal}"))),
        None => external(cause),
    })
}

fn scan_node(plan: &dyn ExecutionPlan) -> Option<Node> {
    let (source, partitions, in_order) = scan_of(plan)?;
    Some(Node::Scan { spec: Arc::clone(&source.spec), partitions, in_order })
}

impl PhysicalExtensionCodec for Codec {
    fn try_encode(
        &self,
        plan: Arc<dyn ExecutionPlan>,
        out: &mut Vec<u8>,
        _: &dyn PhysicalProtoConverterExtension,
    ) -> Result<()> {
        let operator = plan.downcast_ref::<OperatorExec>().map(|exec| Node::Operator(exec.operator.clone()));
        encode(operator.or_else(|| scan_node(plan.as_ref())).as_ref(), out)
    }

    fn try_decode(
        &self,
        bytes: &[u8],
        inputs: &[Arc<dyn ExecutionPlan>],
        tasks: &TaskContext,
        _: &dyn PhysicalProtoConverterExtension,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        Ok(match decode(bytes)? {
            Node::Operator(mut operator) => {
                self.revive(&mut operator, tasks);
                operator.on_all(inputs.to_vec())
            }
            Node::Scan { spec, partitions, in_order } => {
                PigSource::new(Arc::unwrap_or_clone(spec), &self.reports).into_plan(partitions, in_order)
            }
        })
    }

    fn try_encode_expr(
        &self,
        expr: &Arc<dyn PhysicalExpr>,
        out: &mut Vec<u8>,
        _: &PhysicalExprEncodeCtx<'_>,
    ) -> Result<()> {
        encode(expr.downcast_ref::<PigExpr>().map(|expr| &expr.spec), out)
    }

    fn try_decode_expr(
        &self,
        bytes: &[u8],
        columns: &[Arc<dyn PhysicalExpr>],
        _: &PhysicalExprDecodeCtx<'_>,
    ) -> Result<Arc<dyn PhysicalExpr>> {
        Ok(Arc::new(PigExpr::new(decode(bytes)?, columns.to_vec(), Arc::clone(&self.reports))))
    }

    fn try_decode_udaf(&self, name: &str, _: &[u8]) -> Result<Arc<AggregateUDF>> {
        pigiron_sql::aggregate_function(name)
    }

    fn try_encode_udf(&self, function: &ScalarUDF, out: &mut Vec<u8>) -> Result<()> {
        pigiron_sql::encode_scalar_function(function, out);
        Ok(())
    }

    fn try_decode_udf(&self, name: &str, bytes: &[u8]) -> Result<Arc<ScalarUDF>> {
        pigiron_sql::decode_scalar_function(name, bytes)
    }

    fn try_decode_udwf(&self, name: &str, _: &[u8]) -> Result<Arc<WindowUDF>> {
        pigiron_sql::window_function(name)
    }
}
