"""The command line of `tilework op`."""

import argparse
import os
import subprocess
import sys
from pathlib import Path

from tilework._op.build import BuildError, OpBuild
from tilework._op.sources import OpFolder

REFUSED = 2
CANNOT_RUN = 127


def main(program: Path, arguments: list[str]) -> int:
    """`program` is the `tilework` in the installation's bin folder."""
    dashes = arguments.index("--") if "--" in arguments else len(arguments)
    parser = argparse.ArgumentParser(
        "tilework op",
        usage="%(prog)s DIR [DIR ...] [-- CMD ...]",
        description="Build TT-NN ops, and run CMD with them in place of the built-in ones. "
        "With no CMD, print what to put in TILEWORK_OPS.",
    )
    parser.add_argument("folders", metavar="DIR", nargs="+", type=Path, help="An op's folder, with its *_nanobind.cpp")
    ops = [OpFolder(folder.resolve()) for folder in parser.parse_args(arguments[:dashes]).folders]
    for op in ops:
        if not op.path.is_dir():
            parser.error(f"{op.path} is not a folder")
    cache = Path(subprocess.check_output([program, "info", "--cache-folder"], text=True).removesuffix("\n")).absolute()
    try:
        modules = os.pathsep.join(str(OpBuild(op, program.parents[1], cache).build()) for op in ops)
    except (BuildError, OSError) as error:
        print(f"tilework: op: {error}", file=sys.stderr)
        return REFUSED
    if not (command := arguments[dashes + 1 :]):
        print(modules)
        return 0
    try:
        os.execvpe(
            command[0], command, os.environ | {"TILEWORK_OPS": modules, "TT_METAL_RUNTIME_ROOT": str(ops[0].root)}
        )
    except OSError as error:
        print(f"tilework: op: cannot run {command[0]}: {error.strerror}", file=sys.stderr)
        return CANNOT_RUN
