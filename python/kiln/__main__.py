"""The `kiln` command, as `python -m kiln` and as the console script."""

import os
import signal
import sys

from ._compiler import NEEDS, executable, missing_libraries


def main() -> None:
    try:
        path = executable()
    except OSError as error:
        sys.exit(f"kiln: {error}")
    if missing := missing_libraries(path):
        sys.exit(f"kiln: cannot find {', '.join(missing)}. {NEEDS}")
    # Python ignores this signal, and the command would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    os.execv(path, [str(path), *sys.argv[1:]])


if __name__ == "__main__":
    main()
