"""What the systems share in a tick."""
