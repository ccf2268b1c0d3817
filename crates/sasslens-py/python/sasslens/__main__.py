"""The `sasslens` command."""

import signal
import sys

from . import _native


def main() -> int:
    """Undoes what Python did to signals at its start, and runs the command."""
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    return _native.main(["sasslens", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
