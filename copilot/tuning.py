"""The weight of each part of the search. The ablation benchmark switches them off one at a time."""

from dataclasses import dataclass

from copilot.index.thesaurus import Kind


@dataclass(frozen=True)
class Tuning:
    """Ranking weights are log odds, set near those of `python -m benchmarks.copilot.fit`."""

    routes: tuple[float, ...] = (1.0, 4.0)
    """The product's weight against the wishes. The second keeps its kind among the candidates."""
    synonym: float = 0.85
    kindred: float = 0.5

    category: float = 7.0
    audience: float = 10.0
    """More than the fit, so that it outweighs a wish."""
    words: float = 2.2
    """For each word of a wish."""
    complete: float = 1.4
    """For having every word of a wish; a quarter of it for half the words."""
    phrase: float = 1.7
    """For each two words of a wish that stand side by side."""
    whole: float = 1.3
    """The same again, where the wish is a line of its own."""
    lead: float = 1.5
    """For saying it early. Sellers put first what matters most."""
    focus: float = 2.2
    """For an early feature that says little else: "cotton" is not "cotton lining"."""
    lack: float = 2.4
    """For saying that it lacks what was ruled out. Against having that in other words, or denying a wish."""
    bm25: float = 8.0
    """As a share of the best candidate's."""
    meaning: float = 13.0
    price: float = 4.0
    seen: float = 3.4
    """Against a product that was passed over. Less than the fit, so that it never outweighs a wish."""
    typical: float = 5.0
    """While wishes are few, a claim to the first page, among equals, for having common features.

    An unusual product is found by asking. This says nothing of which matches best, so it is not in the score.
    """
    popularity: float = 1.0
    unusual_kind: float = 1.1
    """By how many wished words another kind of product must lead the kind asked for, to be shown."""
    common_kind: float = 2.5
    """The same for a kind that the shopper would have known the name of."""

    open_question: float = 0.8
    """How often "anything else?" gets an answer. It is a fifth more once the shopper has had a wish."""
    feature_question: float = 0.9
    """The same for "any feature?", whose answer splits only as far as the listings differ."""
    narrow_question: float = 0.8
    """How often a question about colour does. Other attributes are scaled from it."""

    def credit(self, kind: Kind) -> float:
        """What a sense of a word is worth, beside the word itself."""
        return {"typed": 1.0, "synonym": self.synonym, "kindred": self.kindred}[kind]
