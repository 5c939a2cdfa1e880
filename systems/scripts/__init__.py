"""Scripts: coroutines and behaviours that run on simulated time."""

from .me import Behaviour, Me
from .system import ScriptError, ScriptSystem
from .waits import Wait

__all__ = ["Behaviour", "Me", "ScriptError", "ScriptSystem", "Wait"]
