"""Writes world.save: scene.toml two seconds in.

Once a format version is released its fixture is never written again, since old files must go on loading.
"""

from pathlib import Path

from wayfold.scenes import load_scene, save_world

if __name__ == "__main__":
    folder = Path(__file__).parent
    world = load_scene(folder / "scene.toml").build(seed=1)
    world.step(60)
    save_world(world, folder / "world.save")
