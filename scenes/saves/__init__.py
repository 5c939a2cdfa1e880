"""Saved worlds and replays."""
