"""The TOML format of scenes: from a file's text to a zone, settings and a list of events."""
