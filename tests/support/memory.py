import gc
import tracemalloc


def growth(work, times):
    """The bytes that stay allocated after repeating some work, once it has warmed up."""
    for _ in range(50):
        work()
    gc.collect()
    tracemalloc.start()
    for _ in range(times):
        work()
    gc.collect()
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    return held
