"""Compiled geometry over plain arrays. The classes in `wayfold.nav` validate in front of it."""
