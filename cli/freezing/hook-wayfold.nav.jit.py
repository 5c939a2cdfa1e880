"""Carry kernels that run on any processor of this kind."""

import os
import subprocess
import sys
import tempfile

from PyInstaller.config import CONF

from wayfold.cli.freezing import kernels  # pyright: ignore[reportMissingImports]

_folder = tempfile.mkdtemp(prefix="kernels", dir=str(CONF["workpath"]))
subprocess.run(
    [sys.executable, "-m", kernels.__name__, _folder], env=os.environ | kernels.GENERIC, check=True
)
datas = [(_folder, "wayfold/nav/jit/carried")]
