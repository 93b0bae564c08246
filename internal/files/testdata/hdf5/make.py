"""Writes the HDF5 files of this folder with h5py, laid out as the tools that they are named for lay theirs out."""
import gzip
import io
import json

import h5py
import numpy as np

CSR = dict(indptr=[0, 2, 3], indices=[0, 2, 1], data=[1, 2, 3])  # [[1, 0, 2], [0, 3, 0]]
CSC = dict(indptr=[0, 1, 2, 3], indices=[0, 1, 0], data=[1, 3, 2])


def group(parent, name, arrays, attrs={}, **storage):
    made = parent.require_group(name)
    made.attrs.update(attrs)
    for key, array in arrays.items():
        made.create_dataset(key, data=array, **storage)
    return made


def descriptor(**fields):
    return json.dumps({"binsparse": dict(version="0.1.0", **fields)})


def anndata(f):
    f.attrs["encoding-type"] = "anndata"
    group(f, "X", dict(CSR, data=np.float32(CSR["data"])), {"encoding-type": "csr_matrix", "shape": (2, 3)}, compression="gzip", shuffle=True, chunks=(2,))
    group(f, "layers/counts", CSC, {"encoding-type": "csc_matrix", "shape": (2, 3)})
    group(f, "raw.X", CSC, {"h5sparse_format": np.bytes_("csc"), "h5sparse_shape": (2, 3)})
    group(f, "obsm", {"X_pca": np.array([[1, 2], [3, 4]], ">f8")}, compression="gzip", chunks=(1, 2))
    group(f, "obsp", {"near": np.eye(2, 400)}, compression="lzf")
    group(f, "obs", {"_index": ["a", "b"]})


def cellranger(f):  # whose indices may fall within a column
    group(f, "matrix", dict(indptr=[0, 2, 2], indices=[1, 0], data=np.int32([5, 6]), shape=np.int32([2, 2]), barcodes=[b"A", b"C"]), compression="gzip")
    group(f, "matrix/features", {"name": [b"x", b"y"]})


def binsparse(f):
    text = descriptor(format="COOR", shape=[2, 2], structure="symmetric_lower", data_types={"values": "iso[bint8]"})
    group(f, "/", dict(indices_0=np.uint8([1]), indices_1=np.uint8([0]), values=np.int8([1])), {"binsparse": np.bytes_(text)})
    text = descriptor(format="CVEC", shape=[3], fill=True, data_types={"values": "complex[float32]"})
    group(f, "b", dict(indices_0=np.uint64([2]), values=np.float32([1, 2]), fill_value=np.float32([3, 0])), {"binsparse": text})


def assorted(f):
    group(f, "types", dict(bool=[True, False], half=np.float16([1.5]), complex=np.array([1 + 2j], ">c8"), scalar=np.uint16(7), none=np.zeros((0, 2))))
    bits = h5py.h5d.create(f["types"].id, b"bits", h5py.h5t.STD_B8LE, h5py.h5s.create_simple((2,)))
    bits.write(h5py.h5s.ALL, h5py.h5s.ALL, np.uint8([0, 255]), h5py.h5t.STD_B8LE)
    group(f, "one/GRCh38", dict(CSC, shape=[2, 3]))
    f["one/title"] = "text"
    group(f, "square", dict(indptr=[0, 1, 1], indices=[1], data=[4], shape=[2, 2]))
    group(f, "bad/outside", dict(CSR, shape=[2, 2], indptr=[0, 2, 3]), {"encoding-type": "csr_matrix"})
    group(f, "bad/short", dict(CSR, shape=[2, 3], data=[1]))
    group(f, "bad/shapeless", CSR)
    f["bad/record"] = np.zeros(1, [("x", "f8"), ("y", "f8")])
    f.create_dataset("bad/vast", (1 << 40,), "f8", chunks=(8,))
    f.create_dataset("bad/filtered", (1,), "f8", compression=511, allow_unknown_filter=True)
    f.create_dataset("bad/external", (1,), "u1", external=[("make.py", 0, 1)])
    layout = h5py.VirtualLayout((1,), "u1")
    layout[:] = h5py.VirtualSource("other.h5", "x", (1,))
    f.create_virtual_dataset("bad/virtual", layout)
    f["bad/link"] = h5py.ExternalLink("other.h5", "x")
    f["loop/again"] = h5py.SoftLink("/loop")


for fill in anndata, cellranger, binsparse, assorted:
    content = io.BytesIO()
    with h5py.File(content, "w") as f:
        fill(f)
    with open(fill.__name__ + ".h5.gz", "wb") as out:
        out.write(gzip.compress(content.getvalue(), mtime=0))
