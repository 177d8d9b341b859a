"""Python's collector, set for processes that hold many objects and make few cycles."""

import gc


def collect_seldom() -> None:
    # The default of 700 is less than a burst of requests holds: it would walk them often and free nothing.
    gc.set_threshold(50_000)
