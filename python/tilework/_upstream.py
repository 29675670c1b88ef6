"""Notices Tenstorrent's own `ttnn`, which installs into the same folder as ours."""

import sys
from pathlib import Path


def conflict() -> str | None:
    """What to tell the user if Tenstorrent's distribution is installed too."""
    # Looking for the folder is a hundred times quicker than importing importlib.metadata.
    for entry in sys.path:
        for record in Path(entry).glob("ttnn-*.*-info"):
            return (
                f"Tenstorrent's own ttnn ({record}) is installed in the same environment as Tilework. Both provide "
                "the package `ttnn`, so whichever came last has overwritten files of the other. Keep them in separate "
                "environments; to keep Tilework in this one, run `pip uninstall ttnn` and install tilework again."
            )
    return None
