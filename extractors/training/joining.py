"""Longer sessions and messages out of short ones."""

from extractors.training.lessons import Lesson, Mark

_SEVERAL = ("owns", "pet", "activity", "brandLiked", "brandAvoided", "")


def can_follow(first: Lesson, second: Lesson) -> bool:
    """False where one session could change what the other means."""
    if _single_keys(first) & _single_keys(second) or _values(first) & _values(second):
        return False
    # After "boots for my niece", a bare "sandals size 4" may well be hers too; and so before "for my niece".
    return not any(
        any(mark.classes.get("who") for mark in naming) and _implies(other) and not anchored
        for naming, other, anchored in ((first, second, False), (second, first, _opens_with_product(second)))
    )


def run_together(first: Lesson, second: Lesson) -> Lesson:
    """The last message of the first goes on with the first message of the second."""
    if not (first and second):
        return first + second
    second[0].opens_message = False
    return first + ([Mark(".", False)] if first[-1].text.isalnum() else []) + second


def _single_keys(lesson: Lesson) -> set[str]:
    """The shopper's keys of which a second value would be a correction."""
    return {mark.classes["fact"] for mark in lesson if mark.classes.get("anothers") == "no"} - {*_SEVERAL}


def _values(lesson: Lesson) -> set[str]:
    return {mark.text for mark in lesson if "yes" in map(mark.classes.get, ("fact_begins", "who_begins"))}


def _implies(lesson: Lesson) -> bool:
    return any(
        (mark.classes.get("stance"), mark.classes.get("anothers")) == ("implied", "no") for mark in lesson
    )


def _opens_with_product(lesson: Lesson) -> bool:
    for at, mark in enumerate(lesson):
        if at and mark.opens_message:
            break
        if mark.classes.get("intent") == "product":
            return True
    return False
