//! Some rows of a column: their values, or their codes in a dictionary that many batches share.

use arrow::array::{ArrayRef, UInt32Array};
use arrow::compute::take;
use pigiron_data::Result;

#[derive(Clone)]
pub struct Decoded {
    pub values: ArrayRef,
    /// If set, each row's place in `values`. None is null.
    pub codes: Option<UInt32Array>,
}

impl From<ArrayRef> for Decoded {
    fn from(values: ArrayRef) -> Self {
        Self { values, codes: None }
    }
}

impl Decoded {
    /// `rows` are ascending.
    pub(crate) fn pick(&self, rows: &[u32]) -> Result<Self> {
        let values = self.values.clone();
        Ok(match &self.codes {
            Some(codes) if codes.len() == rows.len() => Self { values, codes: Some(codes.clone()) },
            Some(codes) => {
                let codes: &[u32] = codes.values();
                Self { values, codes: Some(rows.iter().map(|&row| codes[row as usize]).collect::<Vec<_>>().into()) }
            }
            None if values.len() == rows.len() => values.into(),
            None => take(&values, &UInt32Array::from(rows.to_vec()), None)?.into(),
        })
    }

    pub(crate) fn looked_up(self) -> Result<ArrayRef> {
        Ok(self.codes.map(|codes| take(&self.values, &codes, None)).transpose()?.unwrap_or(self.values))
    }
}
