"""Python's collector, set for processes that hold many objects and make few cycles."""

import gc


def collect_seldom() -> None:
    gc.set_threshold(50_000)
