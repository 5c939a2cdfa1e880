"""The kernel cache, tried on one small kernel of its own in fresh processes."""

import os
import subprocess
import sys

import pytest

COMPILING = "compiling kernels"
KERNEL = """
from wayfold.nav.jit import kernel
from .callee import step

@kernel
def twice(x):
    return step(step(x))
"""
CALLEE = """
from wayfold.nav.jit import helper

@helper
def step(x):
    return x + 1
"""


@pytest.fixture
def start(tmp_path):
    (tmp_path / "tiny").mkdir()
    (tmp_path / "tiny" / "caller.py").write_text(KERNEL)
    (tmp_path / "tiny" / "callee.py").write_text(CALLEE)

    def start(first="", **variables):
        code = f"from tiny.caller import twice\n{first}\nprint(twice(1))"
        environment = {**os.environ, "WAYFOLD_CACHE": str(tmp_path / "cache"), **variables}
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen([sys.executable, "-B", "-c", code], cwd=tmp_path, env=environment, **pipes)

    return start


def outcome(process):
    """The kernel's answer, and whether it had to be compiled."""
    output, messages = process.communicate()
    assert process.returncode == 0, messages
    return int(output), COMPILING in messages


def test_two_processes_that_compile_at_once_leave_one_sound_kernel(start, tmp_path):
    assert [outcome(process)[0] for process in [start(), start()]] == [3, 3]
    assert len(list((tmp_path / "cache").iterdir())) == 1
    assert outcome(start()) == (3, False)


def test_with_nowhere_to_write_a_run_compiles_for_itself(start, tmp_path):
    home = tmp_path / "home"
    home.write_text("a file, in which not even root can make a folder")
    before = sorted(tmp_path.rglob("*"))
    assert outcome(start(WAYFOLD_CACHE="", HOME=str(home), XDG_CACHE_HOME="")) == (3, True)
    assert sorted(tmp_path.rglob("*")) == before


def test_a_callee_that_is_edited_even_while_a_run_starts_is_compiled_anew(start):
    edit = f"open('tiny/callee.py', 'w').write({CALLEE.replace('+ 1', '+ 10')!r})"
    assert outcome(start(edit)) == (3, True)
    assert outcome(start()) == (21, True)
