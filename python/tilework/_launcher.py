"""The `tilework` script: hands over to the program that the package carries."""

import os
import signal
import sys
from pathlib import Path

import tilework
from tilework._upstream import conflict


def main() -> None:
    if message := conflict():
        print(f"tilework: warning: {message}", file=sys.stderr)
    # Python ignores these, and the user's command would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    # An editable installation keeps its sources and what was built in different folders.
    for folder in tilework.__path__:
        program = Path(folder, "bin", "tilework")
        if program.is_file():
            if sys.argv[1:2] == ["op"]:
                from tilework._op.command import main as run_op

                sys.exit(run_op(program, sys.argv[2:]))
            os.execv(program, [str(program), *sys.argv[1:]])
    sys.exit(f"tilework: bin/tilework is missing from {', '.join(tilework.__path__)}; install the package again")
