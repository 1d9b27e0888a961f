"""The `brook` command, which `python -m tensorbrook` runs too."""

import signal
import sys

from tensorbrook import _core


def main() -> int:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # The command never returns to Python meanwhile.
    return _core.run_command(["brook", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
