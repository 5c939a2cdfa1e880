"""Carry the bundled scenes."""

from PyInstaller.utils.hooks import collect_data_files

datas = collect_data_files("wayfold.scenes")
