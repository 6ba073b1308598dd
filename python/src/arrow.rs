//! Results to, and data frames from, Arrow's C stream interface.

use arrow_array::RecordBatchIterator;
use arrow_array::ffi_stream::{FFI_ArrowArrayStream, RecordBatchStreamReader};
use hassedb::{Error, Result, Value, cell};
use hassedb_formats::{Frame, Shape, record_batch};
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

use crate::errors::exception;

pub(crate) const CAPSULE_NAME: &std::ffi::CStr = c"arrow_array_stream";

/// Values that lie row after row, as columns of the types that a Parquet export would have.
/// Those are no narrower than `shapes`, as far as it goes.
pub(crate) fn stream(names: &[String], shapes: &[Shape], values: &[Value]) -> Result<FFI_ArrowArrayStream> {
    let mut failure = None;
    let columns = names.iter().enumerate().map_while(|(column, name)| {
        let cells = values.iter().skip(column).step_by(names.len()).map(cell).collect::<Result<Vec<_>>>();
        let cells = cells.map_err(|error| failure = Some(error)).ok()?;
        let mut shape = shapes.get(column).cloned().unwrap_or_default();
        cells.iter().for_each(|cell| shape.widen(cell));
        Some((name.as_str(), shape, cells))
    });
    let batch = record_batch(columns).map_err(Error::value)?;
    let schema = batch.schema();
    failure.map_or_else(
        || Ok(FFI_ArrowArrayStream::new(Box::new(RecordBatchIterator::new([Ok(batch)], schema)))),
        Err,
    )
}

/// Whether an object is a table of pandas, Polars, DuckDB, PyArrow or ours. Their single columns are streams too.
#[pyfunction]
pub(crate) fn is_frame(object: &Bound<'_, PyAny>) -> bool {
    let has = |name: &str| object.get_type().hasattr(name).unwrap_or(false);
    has("__arrow_c_stream__") && (has("columns") || has("schema"))
}

pub(crate) fn frame(object: &Bound<'_, PyAny>) -> PyResult<Frame> {
    let capsule = object.call_method0("__arrow_c_stream__")?.cast_into::<PyCapsule>()?;
    let pointer = capsule.pointer_checked(Some(CAPSULE_NAME))?;
    // SAFETY: by Arrow's protocol a capsule of this name holds a stream, which its consumer moves out.
    let reader = unsafe { RecordBatchStreamReader::from_raw(pointer.as_ptr().cast()) };
    let reader = reader.map_err(|cause| exception("DataError", cause.to_string()))?;
    object.py().detach(|| Frame::of_arrow(reader)).map_err(|cause| exception("DataError", cause.to_string()))
}
