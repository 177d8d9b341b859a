"""A reader of fixed rules, which fails as its input or a file in `orders` tells it to."""

import ctypes
import os
import re
import resource
import time

from extractors.prompted.form import parse
from extractors.reader import Unreadable

RULES = [(r"for my (kindle|garmin|nikon|dyson)", "Said Own {}"), (r"chinos size (\d+)", "Maybe Wear {}")]


class RuleReader:
    name = "rules"
    gpu_layers = 0
    tokens = (0, 0)

    def __init__(self, orders=None, delay=0):
        self._orders, self._delay = orders, delay

    def read(self, sessions):
        return [self._read(" ".join(session).lower()) for session in sessions]

    def _read(self, text):
        time.sleep(self._delay + 0.02 * bool(self._orders and "slow" in text))
        if self._ordered("hang", text):
            (self._orders / "hanging").write_text(str(os.getpid()))
            time.sleep(3600)
        if self._ordered("segfault", text):
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            ctypes.string_at(0)
        if self._ordered("raise", text):
            raise KeyError(text)
        if self._ordered("garble", text):
            return Unreadable("the reply was cut off")
        return parse(
            " ".join(reply.format(value) for rule, reply in RULES for value in re.findall(rule, text))
        )

    def _ordered(self, fault, text):
        return self._orders and fault in text and (self._orders / fault).exists()

    def close(self):
        pass
