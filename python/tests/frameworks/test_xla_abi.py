"""The extension declares XLA's ABI itself. A compiler holds those declarations against jaxlib's header."""

import os
import subprocess
from pathlib import Path

from kinds import require

jax = require("jax")

# Each of our structs, XLA's, and the fields that we use, as ours=theirs where the names differ.
LAYOUTS = {
    ("version", "XLA_FFI_Api_Version"): "major_number=major_version minor_number=minor_version",
    ("metadata", "XLA_FFI_Metadata"): "api_version traits",
    ("metadata_request", "XLA_FFI_Metadata_Extension"): "answer=metadata start.type=extension_base.type",
    ("buffer", "XLA_FFI_Buffer"): "type=dtype data rank extents=dims",
    ("buffer_list", "XLA_FFI_Args"): "size buffers=args",
    ("buffer_list", "XLA_FFI_Rets"): "size buffers=rets",
    ("text", "XLA_FFI_ByteSpan"): "data=ptr size=len",
    ("number", "XLA_FFI_Scalar"): "type=dtype value",
    ("attribute_list", "XLA_FFI_Attrs"): "size names values=attrs",
    ("create_error_arguments", "XLA_FFI_Error_Create_Args"): "message code=errc",
    ("get_stream_arguments", "XLA_FFI_Stream_Get_Args"): "call=ctx stream",
    (
        "allocate_arguments",
        "XLA_FFI_DeviceMemory_Allocate_Args",
    ): "call=ctx size alignment data",
    ("free_arguments", "XLA_FFI_DeviceMemory_Free_Args"): "call=ctx size data",
    ("get_device_arguments", "XLA_FFI_DeviceOrdinal_Get_Args"): "call=ctx device=device_ordinal",
    ("api", "XLA_FFI_Api"): """
        api_version create_error=XLA_FFI_Error_Create get_stream=XLA_FFI_Stream_Get
        allocate=XLA_FFI_DeviceMemory_Allocate free=XLA_FFI_DeviceMemory_Free
        get_device=XLA_FFI_DeviceOrdinal_Get
    """,
    ("call_frame", "XLA_FFI_CallFrame"): """
        start.extensions=extension_start runtime=api call=ctx operands=args results=rets attributes=attrs
    """,
}

CONSTANTS = {
    ("element_type", "XLA_FFI_DataType"): "pred s8 s16 s32 s64 u8 u16 u32 u64 f16 f32 f64 bf16",
    ("error_code", "XLA_FFI_Error_Code"): "invalid_argument resource_exhausted internal",
}


def test_our_declarations_match_jaxlibs():
    claims = ["XLA_FFI_API_MAJOR == 0", "extension::metadata_type == XLA_FFI_Extension_Metadata"]
    for (ours, theirs), fields in LAYOUTS.items():
        for our_field, their_field in ((pair.split("=")[0], pair.split("=")[-1]) for pair in fields.split()):
            claims.append(f"offsetof({ours}, {our_field}) == offsetof({theirs}, {their_field})")
            claims.append(f"sizeof({ours}{{}}.{our_field}) == sizeof({theirs}{{}}.{their_field})")
    for (ours, theirs), names in CONSTANTS.items():
        claims += [f"int({ours}::{name}) == {theirs}_{name.upper()}" for name in names.split()]
    source = [
        '#include "xla/ffi/api/c_api.h"',
        '#include "binding/xla/abi.hpp"',
        "using namespace warpfold::python::xla;",
        *(f"static_assert({claim});" for claim in claims),
    ]
    folders = Path(__file__).parents[2], jax.ffi.include_dir()
    command = [os.environ.get("CXX", "c++"), "-std=c++20", "-fsyntax-only", "-xc++", "-"]
    command += [f"-isystem{folder}" for folder in folders]
    done = subprocess.run(command, input="\n".join(source), capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
