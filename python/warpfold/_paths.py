"""Where the package keeps what a C, C++ or CUDA project needs."""

from pathlib import Path

from . import _core

PACKAGE = Path(_core.__file__).parent


def get_include() -> str:
    """The folder to put on a compiler's include path, for `<warpfold/warpfold.cuh>` and the other headers.

    >>> import os
    >>> os.path.exists(os.path.join(warpfold.get_include(), "warpfold", "warpfold.cuh"))
    True
    """
    return str(PACKAGE / "include")


def get_cmake_dir() -> str:
    """The folder to give CMake as `warpfold_DIR`, so that `find_package(warpfold)` finds this package.

    >>> warpfold.get_cmake_dir().endswith("/lib/cmake/warpfold")
    True
    """
    return str(PACKAGE / "lib" / "cmake" / "warpfold")
