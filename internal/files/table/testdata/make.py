"""Writes the Parquet files in this folder, with pandas and pyarrow."""
import datetime
import decimal
import uuid

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

SMALL = dict(compression=None, write_statistics=False, store_schema=False)
D = decimal.Decimal

pq.write_table(pa.table({
    "bool": [True, False],
    "int8": pa.array([-128, 5], pa.int8()),
    "uint32": pa.array([2**32 - 1, 5], pa.uint32()),
    "uint64": pa.array([2**64 - 1, 5], pa.uint64()),
    "half": pa.array(np.array([2, -2**-24], np.float16)),
    "float": pa.array([123456792.0, -0.0], pa.float32()),
    "double": [0.5, 0.25],
    "decimal": pa.array([D("1.00000000000000000001"), D(1)], pa.decimal256(50, 20)),
    "date": pa.array([1, -800000], pa.date32()),
    "time_ms": pa.array([500, 250], pa.time32("ms")),
    "time_ns": pa.array([3600 * 10**9, 1], pa.time64("ns")),
    "stamp_us": pa.array([-500000, -750000], pa.timestamp("us", "Asia/Tokyo")),
    "stamp_ns": pa.array([20, 3], pa.timestamp("ns")),
    "text": ["1,5", "2"],
    "category": pa.array(["b", "a"]).dictionary_encode(),
    "json": pa.array(["2", "[]"], pa.json_()),
    "binary": [b"\x00\xff", b"a"],
    "fixed": pa.array([b"\x12", b"\x10"], pa.binary(1)),
    "uuid": pa.array([uuid.UUID(int=n).bytes for n in (16, 1)], pa.uuid()),
    "null": pa.nulls(2),
    "struct": [{"x": 2}, None],
    "list": [[1], []],
    "map": pa.array([[(1, 2)], []], pa.map_(pa.int8(), pa.int8())),
}), "types.parquet", **SMALL)
pq.write_table(pa.table({"at": [datetime.datetime(1500, 1, 1, 0, 0, 0, 5000)]}), "int96.parquet", use_deprecated_int96_timestamps=True, **SMALL)

clicks = pd.DataFrame({"user": [1, 1, 4], "item": [2, 2, 1], "clicks": [10, 20, 50], "wait": pd.to_timedelta([1, 2, 3], unit="s")})
clicks.groupby(["user", "item"])[["wait", "clicks"]].sum().to_parquet("grouped.parquet", compression=None, write_statistics=False)
