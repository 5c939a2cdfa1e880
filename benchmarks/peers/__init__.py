"""The other libraries, each set up to do Wayfold's work as well as it can."""
