from extractors.prompted.form import parse
from extractors.reader import Unreadable
from shopper_ledger.evaluation.counting import count_terms


def tally(replies):
    return count_terms([[message] for message in replies], map(parse, replies.values()))


def test_every_kind_of_term_is_counted_whoever_it_was_for():
    assert tally(
        {
            "Toddler Nike shoes red": "Product shoes Brand nike Color red",
            "men's nike socks under $20": "Product socks Brand nike Budget $20",
            "10 foot tree": "Product tree Size 10 foot",
            "case for my wife's pixel": "Product case Fit pixel For wife Person wife Said Own pixel",
        }
    ) == {
        "audience": {"toddler": 1},
        "gender": {"men": 1},
        "product": {"shoes": 1, "socks": 1, "tree": 1, "case": 1},
        "brandLiked": {"nike": 2},
        "color": {"red": 1},
        "budget": {"$20": 1},
        "size": {"10 foot": 1},
        "owns": {"pixel": 1},
        "person": {"wife": 1},
    }


def test_spellings_of_one_term_share_a_count():
    counted = tally({"cat bed": "Maybe Pet cat", "toys for cats": "Maybe Pet cats"})
    assert counted == {"pet": {"cat": 2}}


def test_term_that_the_model_invented_is_not_held_against_counting():
    assert tally({"lamp": "Product lamp Said Foot 9"}) == {"product": {"lamp": 1}}


def test_unreadable_session_still_gives_its_listed_words():
    assert count_terms([["women's boots"]], [Unreadable("cut off")]) == {"gender": {"women": 1}}
