"""Writes the kernels for a program to carry into the folder that is its one argument.

It must run in a process of its own, with the `GENERIC` environment.
"""

import importlib
import pkgutil
import sys
from pathlib import Path

GENERIC = {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": ""}


def main(folder: Path) -> None:
    """Those that `warm_up` needs, and all that have been used on this machine."""
    from ... import nav
    from ...nav.jit import export_kernels
    from ...systems import warm_up

    for module in pkgutil.walk_packages(nav.__path__, f"{nav.__name__}."):
        importlib.import_module(module.name)
    warm_up()
    export_kernels(folder)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
