"""Functions that are `@vectorized`: batches pass both ways in Arrow's own format, and never become Python objects."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import pyarrow as pa

from . import columns
from .wire import Message


def call(function: Callable[..., Any], request: Message) -> Message:
    arguments = pa.ipc.open_stream(request.header["arrow"]).read_next_batch().columns
    result = function(*arguments)
    if isinstance(result, list):
        return Message({}, len(result), [columns.encode(result, request.header["output"])])
    if not hasattr(result, "__array__") and not hasattr(result, "__arrow_c_array__"):
        raise TypeError(f"a vectorized function must return an array or a list, not a {type(result).__name__}")
    array = result if isinstance(result, (pa.Array, pa.ChunkedArray)) else pa.array(result)
    batch = pa.record_batch([array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array], ["result"])
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, batch.schema) as writer:
        writer.write_batch(batch)
    return Message({"arrow": memoryview(sink.getvalue())}, len(batch))
