"""Blots out cards, accounts, phone numbers, addresses, and serial and government numbers."""

import re
import tomllib
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from importlib.resources import files

import phonenumbers
from stdnum import ean, iban, isbn, luhn
from stdnum.br import cpf
from stdnum.es import dni, nie
from stdnum.mx import curp
from stdnum.us import itin, ssn

BLOT = "█"

_DATA = tomllib.loads(files("language").joinpath("words/identifiers.toml").read_text(encoding="utf-8"))


def _compile(pattern: str) -> re.Pattern[str]:
    while (
        whole := re.sub(r"(?<!P)<(\w+)>", lambda part: f"(?:{_DATA['parts'][part[1]]})", pattern)
    ) != pattern:
        pattern = whole
    return re.compile(pattern, re.IGNORECASE | re.VERBOSE)


def _digits(typed: str) -> str:
    return "".join(str(int(digit)) for digit in re.findall(r"\d", typed))


def _is_card(typed: str, text: str) -> bool:
    digits = _digits(typed)
    years = re.fullmatch(r"((19|20)\d\d)+", digits)
    return len(digits) > 12 and luhn.is_valid(digits) and not ean.is_valid(digits) and not years


def _is_phone(typed: str, text: str) -> bool:
    digits, groups = _digits(typed), re.findall(r"\d+", typed)
    if typed.startswith("+"):
        return any(map(phonenumbers.is_possible_number, _parsed(typed, [None])))
    if len(digits) not in (10, 11) or (typed.isdigit() and (isbn.is_valid(typed) or _names_a_part(text))):
        return False
    for number in filter(phonenumbers.is_valid_number, _parsed(typed, _DATA["phones"]["regions"])):
        # Part numbers are grouped in ways of their own: "0 986 494 123", "04152-37010".
        usual = re.findall(
            r"\d+", phonenumbers.format_number(number, phonenumbers.PhoneNumberFormat.NATIONAL)
        )
        if groups[0] == usual[0] or groups[0].endswith("".join(usual)):
            return True
    return False


def _parsed(typed: str, regions: Iterable[str | None]) -> Iterator[phonenumbers.PhoneNumber]:
    for region in regions:
        with suppress(phonenumbers.NumberParseException):
            yield phonenumbers.parse(typed, region)


_names_a_part = lru_cache(1)(_compile(_DATA["phones"]["parts"]).search)
_CHECKS: dict[str | None, Callable[[str, str], bool]] = {
    None: lambda typed, text: True,
    "card": _is_card,
    "phone": _is_phone,
    "iban": lambda typed, text: iban.is_valid(typed, check_country=False),
    "government": lambda typed, text: any(each.is_valid(typed) for each in (ssn, itin, dni, nie, curp, cpf)),
}
_SHAPES = [
    (_compile(shape["gate"]), _compile(shape["pattern"]), _CHECKS[shape.get("check")])
    for shape in _DATA["shapes"].values()
]
_WORTH_A_LOOK = re.compile(r"[\d@]|dot\W|at[)\]]")
_LABEL = _compile("<label>|<numbered>|rego?|registration")
_LONG_CODE = _compile(r"\d(?:[.-]?\d){6} | (?=(?:[a-z]{0,5}\d){2})[a-z\d]{11}")


def find(text: str) -> Iterator[tuple[int, int]]:
    """The span of each identifier. Spans may overlap."""
    for gate, pattern, check in _SHAPES if _WORTH_A_LOOK.search(text) else ():
        for match in pattern.finditer(text) if gate.search(text) else ():
            typed = match["id"]
            # A shape may take in the next number too, as in "+44 20 7946 0958 12 pack".
            while typed and not check(typed, text):
                typed = typed.rpartition(" ")[0]
            if typed:
                yield match.start("id"), match.start("id") + len(typed)


def is_label(text: str) -> bool:
    """Whether these words are what an identifier is called: "vin", "serial number"."""
    return bool(_LABEL.fullmatch(text))


def could_be_one(word: str) -> bool:
    """Whether a word is too long a code for a model of a product line."""
    return bool(_LONG_CODE.search(word))


def blot(text: str, spans: Iterable[tuple[int, int]] | None = None) -> str:
    """Covers the identifiers, or these spans. Length and spaces stay, so other spans still hold."""
    for start, end in find(text) if spans is None else spans:
        text = text[:start] + re.sub(r"\S", BLOT, text[start:end]) + text[end:]
    return text
