"""Scene files, maps from other programs, saves and replays."""

from .commands import send_command
from .errors import SceneError
from .format.documents import bundled_scenes
from .format.settings import View
from .format.templates import register_template
from .maps.art import MapArt
from .measuring import measurements
from .origin import art_of, view_of, was_loaded
from .registry import load_plugin, register
from .running import Outcome, run_world
from .saves.replays import Recorder, Replayed, replay
from .saves.saving import load_world, save_world
from .scene import Scene, load_scene

__all__ = [
    "MapArt",
    "Outcome",
    "Recorder",
    "Replayed",
    "Scene",
    "SceneError",
    "View",
    "art_of",
    "bundled_scenes",
    "load_plugin",
    "load_scene",
    "load_world",
    "measurements",
    "register",
    "register_template",
    "replay",
    "run_world",
    "save_world",
    "send_command",
    "view_of",
    "was_loaded",
]
