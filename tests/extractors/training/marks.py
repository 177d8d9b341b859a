"""A lesson's labels, read back as the reader reads its encoder's outputs."""

import numpy as np

from extractors.compact import tags
from extractors.compact.filling import fill
from extractors.compact.spans import Tagged
from extractors.compact.windows import Vocabulary, split
from extractors.prompted.form import plain, render


def reply_of(lesson, *messages):
    """What an encoder that had learned this lesson perfectly would give."""
    texts = [plain(message) for message in messages]
    words = split(texts)
    outputs = np.zeros((len(words), tags.OUTPUTS), np.float32)
    targets = list(dict.fromkeys(each for mark in lesson for ends in mark.links.values() for each in ends))
    for row, mark in zip(outputs, lesson, strict=True):
        for head, names in tags.HEADS.items():
            row[tags.COLUMNS[head]][names.index(mark.classes.get(head, names[0]))] = 9
        for link in tags.LINKS:
            asking, answering = tags.link_columns(link)
            row[asking][[targets.index(each) for each in mark.links.get(link, [])]] = 9
            row[answering][: len(targets)] = [9 * (each is mark) for each in targets]
    windows = list(Vocabulary(["[UNK]", "[CLS]", "[SEP]"]).windows(words))
    rows = [outputs[window.words.start : window.words.stop] for window in windows]
    return render(fill(Tagged(texts, words, windows, rows))).strip()


def text_of(lesson):
    return " ".join(mark.text for mark in lesson)
