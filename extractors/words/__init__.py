"""Word lists: the data files in this folder, and how to look words up in them.

A file has `[tag tag]` headings, each followed by comma-separated entries. `#` starts a comment line.

    load("people")["audience"]                       the entries under a tag
    Lexicon.of("people", plurals=True).scan(words)   where they stand in a text
"""

from extractors.words.lexicon import Lexicon, load
from extractors.words.tokens import Token, split, tokenize

__all__ = ["Lexicon", "Token", "load", "split", "tokenize"]
