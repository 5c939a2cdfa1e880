import multiprocessing
import os
import shutil
import subprocess
from concurrent.futures import ProcessPoolExecutor
from types import SimpleNamespace

import pytest
from desktop import join_display, open_gl

from wayfold.viewer import ViewerError


@pytest.fixture(scope="session")
def desktop(gl, lacking):
    """An X server, and a process that opens windows on it."""
    for tool in ("Xvfb", "xdotool"):
        if not shutil.which(tool):
            lacking(f"the window tests need {tool}")
    reading, writing = os.pipe()
    command = [
        "Xvfb",
        "-displayfd",
        str(writing),
        "-screen",
        "0",
        "1024x768x24",
        "-nolisten",
        "tcp",
        "-noreset",
    ]
    with subprocess.Popen(command, pass_fds=[writing], stderr=subprocess.DEVNULL) as server:
        try:
            os.close(writing)
            with os.fdopen(reading) as pipe:
                display = f":{pipe.readline().strip()}"
            if display == ":":
                lacking("Xvfb did not start")
            with ProcessPoolExecutor(
                1, multiprocessing.get_context("spawn"), join_display, [display]
            ) as worker:
                if isinstance(error := worker.submit(open_gl).exception(), ViewerError):
                    lacking(str(error))
                yield SimpleNamespace(display=display, worker=worker)
        finally:
            server.terminate()
