"""The `hasse` program."""

import signal
import sys

from . import _native


def main() -> int:
    # The program has its own ways with Ctrl-C, and Python's handler would swallow it before then.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.main(["hasse", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
