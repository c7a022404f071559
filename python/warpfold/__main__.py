"""Starts the `warpfold` command, which is a program inside the package."""

import os
import signal
import sys

from ._paths import PACKAGE


def main() -> None:
    program = PACKAGE / "bin" / "warpfold"
    if not program.exists():
        sys.exit(
            "warpfold: the package was built without the command, which needs CLI11, fast_float, fmt and "
            "nlohmann-json; install their headers, then the package again"
        )
    os.environ.setdefault("WARPFOLD_PYTHON", sys.executable)  # For the ladder's rungs in Python.
    # Python ignores these, and a program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(program, ["warpfold", *sys.argv[1:]])


if __name__ == "__main__":
    main()
