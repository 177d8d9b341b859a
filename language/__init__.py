"""The one owner of words: tokens, negation, sizes, people, kinds of thing, and what each key means."""
