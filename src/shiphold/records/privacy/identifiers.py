"""What secrets and personal identifiers look like.

Every pattern is bounded, or starts only where a run of its characters starts, so that a search
takes time in proportion to the text.
"""

import ipaddress
import re
from collections.abc import Callable, Iterator

from msgspec import Struct


class Shape(Struct, frozen=True):
    kind: str
    pattern: re.Pattern[str]
    """Its last group, or else its whole match, is the sensitive part."""
    is_real: Callable[[str], bool] = bool

    def spans(self, text: str) -> Iterator[tuple[int, int]]:
        at = 0
        while match := self.pattern.search(text, at):
            part = match.lastindex or 0
            if self.is_real(match[part]):
                yield match.span(part)
                at = match.end()
            else:  # A real one may begin inside what only looked like one.
                at = match.start() + 1


def digits(text: str) -> str:
    return "".join(filter(str.isdecimal, text))


def _passes_luhn(text: str) -> bool:
    figures = [int(figure) for figure in reversed(digits(text))]
    return (sum(figures[::2]) + sum(sum(divmod(2 * n, 10)) for n in figures[1::2])) % 10 == 0


def _is_card(text: str) -> bool:
    return bool(_ISSUED.fullmatch(digits(text))) and _passes_luhn(text)


def _is_iban(text: str) -> bool:
    plain = text.replace(" ", "")
    return int("".join(str(int(mark, 36)) for mark in plain[4:] + plain[:4])) % 97 == 1


def _is_address(text: str) -> bool:
    try:
        address = ipaddress.ip_address(text)
    except ValueError:
        return False
    return not (address.is_loopback or address.is_unspecified) and len(digits(text)) > 3


def _has_digits(least: int, most: int) -> Callable[[str], bool]:
    return lambda text: least <= len(digits(text)) <= most


def is_unlike_a_word(text: str) -> bool:
    return len(text) >= 6 and not (text.isalpha() and text[1:].islower())


def _starting(characters: str) -> str:
    """Where a run of these starts. In JSON quoted into a text, the `n` of `\\n` is not one."""
    return rf"(?:(?<=\\[nrt])|(?<![{characters}])(?!(?<=\\)[nrt]))"


def _shape(kind: str, pattern: str, is_real: Callable[[str], bool] = bool) -> Shape:
    return Shape(kind, re.compile(pattern), is_real)


_START, _END = _starting("A-Za-z0-9"), r"(?![A-Za-z0-9])"
_ALONE = _START + r"(?<![0-9A-Z][-./])(?<![#$€£])"
_NO_MORE = _END + r"(?![-./]\d)"
_LETTER = r"A-Za-z0-9_\u00c0-\u052f"
_GAP = r"[ \u00a0\u202f.\u2010-\u2013-]"
_ISSUED = re.compile(
    r"4\d{12}(\d{3}){0,2}|(5[0-8]|2[2-7])\d{14}|3[47]\d{13}|3[0689]\d{12}|(35|6\d)\d{14}(\d{3})?"
)
_IBAN_SIZES = {
    15: "NO",
    16: "BE",
    18: "DK FI FO GL NL",
    19: "MK SI",
    20: "AT BA EE KZ LT LU XK",
    21: "CH HR LI LV",
    22: "BG BH CR DE GB GE IE ME RS VA",
    23: "AE GI IL IQ",
    24: "AD CZ ES MD PK RO SA SE SK TN",
    25: "PT",
    26: "IS TR",
    27: "FR GR IT MC SM",
    28: "AL AZ BY CY DO GT HU LB PL",
    29: "BR EG QA UA",
    30: "JO KW MU",
    31: "MT",
}
_IBAN = "|".join(
    rf"(?:{countries.replace(' ', '|')})\d\d(?: ?[A-Z0-9]){{{size - 4}}}"
    for size, countries in _IBAN_SIZES.items()
)
_KEYS = "|".join(
    (
        r"sk-(?:ant|proj|svcacct|admin|or|lf)-[\w-]{8,}",
        r"sk-(?=[\w-]{0,40}[0-9A-Z])[\w-]{16,}",
        r"[sr]k_(?:live|test)_\w{10,}",
        r"(?:gh[pousr]|github_pat|hf|gsk|r8|npm|whsec|lsv2|shpat|dop_v1|sbp|pcsk)_"
        r"(?=\w{0,40}[0-9A-Z])\w{20,}",
        r"(?:glpat|xai|pplx|pypi|nvapi|tvly|GOCSPX)-(?=[\w-]{0,40}[0-9A-Z])[\w-]{20,}",
        r"(?:xox[abeoprs]|xapp)-[\w-]{10,}",
        r"(?:AKIA|ASIA)[A-Z0-9]{16}",
        r"(?:AIza|ya29\.)[\w-]{20,}",
        r"SG\.[\w-]{16,}\.[\w-]{16,}",
        r"(?:SK|dapi)[0-9a-f]{32}",
        r"eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*",
    )
)
_NAMES = {
    "password": r"pass(?:word|wd|phrase|code)|pwd|secret|credentials?|authorization|cookie|cv[vc]"
    r"|(?:api|access|secret|private|account|subscription|signing|encryption)[ _-]?key"
    r"|(?<!page_)(?<!page)(?<!next_)(?<!next)token",
    "phone": r"(?:(?:tele)?phone|mobile|fax)(?:[ _-]?(?:number|no))?",
    "id": r"ssn|(?:social[ _-]?security|passport|aadhaar|(?:national|tax)[ _-]?id)"
    r"(?:[ _-]?(?:number|no))?",
    "card": r"(?:credit[ _-]?)?card[ _-]?(?:number|no)",
}
_TELLING_KEYS = {kind: re.compile(rf"(?i)(?:{names})$") for kind, names in _NAMES.items()}
_IS = r"""(?<!\[password)(?<!\[secret)\\{0,3}["']?[ \t]{0,8}(?:=>|[:=])[ \t]{0,8}"""
_SAID = rf"""(?:{_IS}|(?: is| at| on| me at| me on)?:? #?)\\{{0,3}}["']?"""
_SECRET = rf"(?i:{_NAMES['password']})"
_BARE = r"""[^\s"'\\,;&\[{<$][^\s"'\\,;&]{2,4000}(?<![.)}])"""
_PROPER = r"[A-ZÀ-ÖØ-Þ](?:[A-Za-zÀ-ÖØ-öø-ž]|['-](?=[A-Z])){1,30}+"
_PROPERS = rf"{_PROPER}(?: {_PROPER}){{0,2}}"
_ROADS = (
    "Street|St|Avenue|Ave|Road|Rd|Drive|Lane|Ln|Boulevard|Blvd|Way|Court|Place|Terrace|Square"
    "|Close|Crescent|Circle|Parkway|Highway"
)
_PERSON = re.compile(
    rf"(?i:(?:first|middle|last|given|family|sur|full|customer|patient|passenger|guest|holder)"
    rf"[ _-]?name){_SAID}({_PROPERS})"
    rf"|(?:[Mm]y name is|\b(?:Mr|Mrs|Ms|Dr)\.?) ({_PROPERS})"
    rf"|\bI(?: am|['\u2019]m) ({_PROPER} {_PROPERS})"
)
NAME = re.compile(rf"{_starting(_LETTER)}{_PROPER}(?![_\d]| \d| (?:you|I|we|it|the)\b)")
"""A word that could be a name, as that in `May 20` or `Will you` could not."""

SHAPES = (
    _shape(
        "key",
        r"(?s)-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----"
        r".*?(?:-----END [A-Z0-9 ]{1,50}-----|\Z)",
    ),
    _shape("key", rf"(?a){_starting('A-Za-z0-9-')}(?:{_KEYS})"),
    _shape("key", r"hooks\.slack\.com/services/([\w/]{20,})"),
    _shape("key", r"\b(?:[Bb]earer|Basic|: Token) ([\w.~+/=-]{12,4000})", is_unlike_a_word),
    _shape("password", r"://[^\s:/@\[]{0,200}:([^\s/\"]{1,200})@"),
    _shape(
        "email",
        rf"{_starting(_LETTER + '.+-')}[.+-]*+((?:[{_LETTER}]'(?=\w))?[{_LETTER}.+-]++(?:@|%40)"
        rf"(?:[{_LETTER}-]{{1,63}}+\.){{1,8}}(?!(?:png|jpe?g|svg|webp)\b)[A-Za-z]{{2,24}})",
    ),
    _shape("iban", rf"(?ai){_START}(?:{_IBAN}){_END}", _is_iban),
    _shape("card", rf"(?<!\d)(?:\d{{4}}{_GAP}){{4}}\d{{3}}(?![\d/])", _is_card),
    _shape(
        "card",
        rf"{_START}(?<!\d\.)(?:\d{{13,19}}|(?:\d{{4}}{_GAP}{{1,3}}){{3}}\d{{4}}"
        rf"|\d{{4}}{_GAP}\d{{6}}{_GAP}\d{{4,5}}){_END}",
        _is_card,
    ),
    _shape(
        "id",
        rf"{_ALONE}(?:(?!000|666)\d{{3}}-(?!00)\d\d-\d{{4}}"  # United States
        r"|[A-CEGHJ-PR-TW-Z]{2} ?\d\d ?\d\d ?\d\d ?[A-D]"  # United Kingdom
        r"|\d{3}\.\d{3}\.\d{3}-\d\d"  # Brazil
        rf"|[A-Z]{{6}}\d\d[A-EHLMPRST]\d\d[A-Z]\d{{3}}[A-Z]){_NO_MORE}",  # Italy
    ),
    _shape(
        "ip",
        rf"{_START}(?<!\d\.)(?<![Vv]ersion )(?<!==)(?:\d{{1,3}}\.){{3}}\d{{1,3}}{_END}(?!\.\d)",
        _is_address,
    ),
    _shape("ip", rf"{_START}(?:[0-9A-Fa-f]{{0,4}}:){{2,7}}[0-9A-Fa-f]{{1,4}}{_END}", _is_address),
    _shape(
        "phone",
        rf"{_START}\+[1-9](?!\d*+\.\d++(?!\.\d))(?:(?:{_GAP}?\(|\)?{_GAP}?)\d){{7,14}}(?!\d)",
    ),
    _shape(
        "phone",
        rf"{_ALONE}(?:(?:1{_GAP})?(?:\(\d{{3}}\) ?|[2-9]\d\d{_GAP})\d{{3}}{_GAP}\d{{4}}"
        rf"|(?:\(0[1-9]\d{{0,3}}\)|0[1-9]\d{{0,3}}) \d{{3,4}} ?\d{{3,4}}"
        rf"|0[1-9](?:[ .]\d\d){{4}}){_NO_MORE}",
        _has_digits(10, 12),
    ),
    _shape(
        "phone",
        rf"(?i)\b(?:{_NAMES['phone']}|tel|call(?= me)|text(?= me)){_SAID}"
        r"(?!\d{4}-\d\d-\d\d)(\(?\d[\d ()/.-]{5,18}\d)",
        _has_digits(7, 15),
    ),
    _shape(
        "id",
        rf"(?i:{_NAMES['id']}){_SAID}([A-Z]{{0,3}}\d(?:[ -]?\d|[A-Z]){{5,18}})",
    ),
    _shape(
        "address",
        rf"{_ALONE}(?:\d{{1,5}}[A-Za-z]? (?:(?:{_PROPER}|[NSEW]\.?|\d{{1,3}}[snrt][tdh]) ){{1,3}}"
        rf"(?:{_ROADS})"
        rf"|\d{{1,4}},? (?:[Rr]ue|[Aa]venue|[Bb]oulevard) (?:d[eu]s? (?:la )?)?{_PROPERS}"
        rf"|(?:{_PROPER}(?:(?<=straße)|(?<=strasse)|(?<=weg)|(?<=platz))|Calle {_PROPERS},?)"
        rf" \d{{1,4}}[a-z]?){_END}",
    ),
    _shape("card", rf"(?i:{_NAMES['card']}){_SAID}(\d(?:[ -]?\d){{12,18}})"),
    _shape(
        "password", rf"""{_SECRET}{_IS}\\{{0,3}}(["'])(?!\[\w+:\w+\])(.{{1,500}}?)\\{{0,3}}\1"""
    ),
    _shape("password", rf"(?i:password|passwd|passphrase|cv[vc]){_IS}({_BARE})"),
    _shape("password", rf"{_SECRET}{_IS}(?!Bearer |Basic )({_BARE})", is_unlike_a_word),
    _shape(
        "password",
        rf"""(?i:password|passcode|api[ _]?key) (?:is:? |to )?["']?({_BARE})""",
        lambda text: is_unlike_a_word(text) and bool(re.search(r"[\d@#$%*]", text)),
    ),
)
"""The more certain come first, and hide what they find from the later."""


def names_in(text: str) -> set[str]:
    """The words of each name that a label, a title or an introduction gives away."""
    return {
        word for match in _PERSON.finditer(text) for word in match[match.lastindex or 0].split()
    }


def kind_under(key: str) -> str | None:
    """What a value is, going by a key such as `db_password` or `phoneNumber`."""
    return next((kind for kind, names in _TELLING_KEYS.items() if names.search(key[-40:])), None)
