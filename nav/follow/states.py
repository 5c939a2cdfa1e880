"""What an agent can be doing about its target."""

IDLE, SEARCHING, MOVING, NO_WAY, CROSSING, ARRIVED, UNREACHABLE, TARGET_LOST = range(8)

WALKING = (MOVING, NO_WAY, CROSSING)  # those in which it has a path ahead
