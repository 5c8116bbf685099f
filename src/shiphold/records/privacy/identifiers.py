"""What secrets and personal identifiers look like.

Every pattern is bounded, or starts only where a run of its characters starts, so that a search
takes time in proportion to the text.
"""

import ipaddress
import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache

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


def _digits(text: str) -> str:
    return "".join(filter(str.isdecimal, text))


def _passes_luhn(text: str) -> bool:
    figures = [int(figure) for figure in reversed(_digits(text))]
    return (sum(figures[::2]) + sum(sum(divmod(2 * n, 10)) for n in figures[1::2])) % 10 == 0


def _is_card(text: str) -> bool:
    return bool(_ISSUED.fullmatch(_digits(text))) and _passes_luhn(text)


def _is_iban(text: str) -> bool:
    plain = text.replace(" ", "")
    return int("".join(str(int(mark, 36)) for mark in plain[4:] + plain[:4])) % 97 == 1


def _is_ip(text: str) -> bool:
    try:
        address = ipaddress.ip_address(text)
    except ValueError:
        return False
    return not (address.is_loopback or address.is_unspecified) and len(_digits(text)) > 3


def _has_digits(least: int, most: int) -> Callable[[str], bool]:
    return lambda text: least <= len(_digits(text)) <= most


def _is_account(text: str) -> bool:
    """A shorter id could not be told from an amount where it is repeated."""
    return len(text) >= 5 and " " not in text and text.lower() not in _NOBODY


def _is_name(text: str) -> bool:
    return text.lower() not in _NOBODY and bool(re.fullmatch(r"(?:[^\W\d_][ .,'-]{0,2})+", text))


def _is_street(text: str) -> bool:
    return " " in text and bool(_digits(text)) and "[address:" not in text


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
_IBAN_SIZES = (
    "NO15 BE16 DK18 FI18 FO18 GL18 NL18 MK19 SI19 AT20 BA20 EE20 KZ20 LT20 LU20 XK20 CH21 HR21 "
    "LI21 LV21 BG22 BH22 CR22 DE22 GB22 GE22 IE22 ME22 RS22 VA22 AE23 GI23 IL23 IQ23 AD24 CZ24 "
    "ES24 MD24 PK24 RO24 SA24 SE24 SK24 TN24 PT25 IS26 TR26 FR27 GR27 IT27 MC27 SM27 AL28 AZ28 "
    "BY28 CY28 DO28 GT28 HU28 LB28 PL28 BR29 EG29 QA29 UA29 JO30 KW30 MU30 MT31 "
)
_IBAN = "|".join(
    rf"{each[:2]}\d\d(?: ?[A-Z0-9]){{{int(each[2:]) - 4}}}" for each in _IBAN_SIZES.split()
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
_NUMBERED = r"[ _-]?(?:number|num|no\.?)"
_LABELS: dict[str, tuple[str, Callable[[str], bool]]] = {
    "password": (
        r"pass(?:word|wd|phrase|code)|pwd|secret|credentials?|authorization|cookie|cv[vc]"
        r"|(?:api|access|secret|private|account|subscription|signing|encryption)[ _-]?key"
        r"|token(?<!page_token)(?<!pagetoken)(?<!next_token)(?<!nexttoken)",
        lambda text: bool(text.strip()),
    ),
    "phone": (rf"(?:telephone|phone|mobile|fax)(?:{_NUMBERED})?", _has_digits(6, 99)),
    "id": (
        r"(?:ssn|social[ _-]?security|passport|aadhaar|national[ _-]?id|tax[ _-]?id"
        rf"|driv(?:er'?s?|ing)[ _-]?licen[cs]e)(?:{_NUMBERED})?",
        _has_digits(6, 99),
    ),
    "card": (rf"card{_NUMBERED}", _has_digits(6, 99)),
    "account": (
        r"(?:user|customer|client|account|acct|member|membership|patient|employee|subscriber"
        rf"|loyalty|flyer|routing)(?:[ _-]?ids?|{_NUMBERED})|policy{_NUMBERED}|user[ _-]?name",
        _is_account,
    ),
    "birth": (
        r"d\.?o\.?b\.?(?<![a-z]dob)|date[ _-]?of[ _-]?birth|birth[ _-]?da(?:te|y)|born",
        _has_digits(3, 99),
    ),
    "name": (
        r"(?:first|middle|last|given|family|sur|full|customer|patient|passenger|guest|holder)"
        r"[ _-]?name",
        _is_name,
    ),
    "address": (r"address(?:[ _-]?line)?[ _-]?[12]?|street", _is_street),
}
"""For each kind: the words that announce one, in lower case, and whether a value could be one."""
_TELLING_KEYS = {kind: re.compile(rf"(?:{words})$") for kind, (words, _) in _LABELS.items()}
_NOBODY = {"none", "null", "unknown", "anonymous", "guest", "default", "string", "system", "false"}
_IS = r"""(?<!\[password)(?<!\[secret)\\{0,3}["']?[ \t]{0,8}(?:=>|[:=])[ \t]{0,8}"""
_SAID = rf"""\*{{0,2}}(?:{_IS}|(?: is| as| at| on| me at| me on)?:? )[ *`(#]{{0,5}}\\{{0,3}}["']?"""
_BARE = r"""[^\s"'\\,;&\[{<$][^\s"'\\,;&]{2,4000}(?<![.)}])"""
_PROPER = r"[A-ZÀ-ÖØ-Þ](?:[A-Za-zÀ-ÖØ-öø-ž]|['-](?=[A-Z])){1,30}+"
_PROPERS = rf"{_PROPER}(?: {_PROPER}){{0,2}}"
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_MONTH, _DAY = rf"(?i:{'|'.join(_MONTHS)})[a-z]{{0,6}}", r"\d\d?(?:st|nd|rd|th)?"
_ROADS = (
    "Street|St|Avenue|Ave|Road|Rd|Drive|Lane|Ln|Boulevard|Blvd|Way|Court|Place|Terrace|Square"
    "|Close|Crescent|Circle|Parkway|Highway"
)
NAME = re.compile(rf"{_starting(_LETTER)}{_PROPER}(?![_\d]| \d| (?:you|I|we|it|the)\b)")
"""A word that could be a name, as that in `May 20` or `Will you` could not."""
DATE = re.compile(
    r"(?<!\d)(?:\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d\d(?:\d\d)?"
    rf"|(?:{_MONTH}\.? {_DAY}|{_DAY}[ -](?:of )?{_MONTH})(?:,?[ -]\d{{4}})?)(?!\d)"
)


def _after_label(kind: str, bare: str | None, is_real: Callable[[str], bool] = bool) -> list[Shape]:
    """A value in quotes after one of the kind's labels, and one without that matches `bare`."""
    words, could_be = _LABELS[kind]
    quoted = rf"""(?i:{words}){_IS}\\{{0,3}}(["'])(?!\1)(.{{1,500}}?)\\{{0,3}}\1"""
    said = [_shape(kind, rf"(?i:{words}){_SAID}({bare})", is_real)] if bare else []
    return [_shape(kind, quoted, could_be), *said]


_TOKENS = (
    _shape(
        "key",
        r"(?s)-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----"
        r".*?(?:-----END [A-Z0-9 ]{1,50}-----|\Z)",
    ),
    _shape("key", rf"(?a){_starting('A-Za-z0-9-')}(?:{_KEYS})"),
    _shape("key", r"hooks\.slack\.com/services/([\w/]{20,})"),
    _shape("key", r"\b(?:[Bb]earer|Basic|: Token) ([\w.~+/=-]{12,4000})", is_unlike_a_word),
    _shape("password", r"://[^\s:/@\[]{0,200}:([^\s/\"]{1,200})@"),
)
_EMAIL = _shape(
    "email",
    rf"{_starting(_LETTER + '.+-')}[.+-]*+((?:[{_LETTER}]'(?=\w))?[{_LETTER}.+-]++(?:@|%40)"
    rf"(?:[{_LETTER}-]{{1,63}}+\.){{1,8}}(?!(?:png|jpe?g|svg|webp)\b)[A-Za-z]{{2,24}})",
)
_NUMBERS = (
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
        _is_ip,
    ),
    _shape("ip", rf"{_START}(?:[0-9A-Fa-f]{{0,4}}:){{2,7}}[0-9A-Fa-f]{{1,4}}{_END}", _is_ip),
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
        rf"(?i)\b(?:{_LABELS['phone'][0]}|tel|call(?= me)|text(?= me)){_SAID}"
        r"(?!\d{4}-\d\d-\d\d)(\(?\d[\d ()/.-]{5,18}\d)",
        _has_digits(7, 15),
    ),
    _shape(
        "address",
        rf"{_ALONE}(?:\d{{1,5}}[A-Za-z]? (?:(?:{_PROPER}|[NSEW]\.?|\d{{1,3}}[snrt][tdh]) ){{1,3}}"
        rf"(?:{_ROADS})"
        rf"|\d{{1,4}},? (?:[Rr]ue|[Aa]venue|[Bb]oulevard) (?:d[eu]s? (?:la )?)?{_PROPERS}"
        rf"|(?:{_PROPER}(?:(?<=straße)|(?<=strasse)|(?<=weg)|(?<=platz))|Calle {_PROPERS},?)"
        rf" \d{{1,4}}[a-z]?){_END}",
    ),
)
_ACCOUNT = r"(?=[\w.-]{0,60}[\d_])[A-Za-z0-9][\w.-]{3,60}\w"
_LABELLED = {
    "password": [
        *_after_label("password", None),
        _shape("password", rf"(?i:password|passwd|passphrase|cv[vc]){_IS}({_BARE})"),
        _shape(
            "password",
            rf"(?i:{_LABELS['password'][0]}){_IS}(?!Bearer |Basic )({_BARE})",
            is_unlike_a_word,
        ),
        _shape(
            "password",
            rf"""(?i:password|passcode|api[ _]?key) (?:is:? |to )?["']?({_BARE})""",
            lambda text: is_unlike_a_word(text) and bool(re.search(r"[\d@#$%*]", text)),
        ),
    ],
    "id": _after_label("id", r"[A-Z]{0,3}\d(?:[ -]?\d|[A-Z]){5,18}"),
    "card": _after_label("card", r"\d(?:[ -]?\d){12,18}"),
    "account": _after_label("account", rf"\d{{2,6}}(?: \d{{3,6}}){{1,4}}(?![\w-])|{_ACCOUNT}"),
    "birth": _after_label("birth", rf"(?:the )?{DATE.pattern}"),
    "name": _after_label("name", _PROPERS),
    "address": _after_label("address", None),
}
_PERSON = _shape(
    "name",
    rf"(?:[Mm]y name is|\b(?:Mr|Mrs|Ms|Dr)\.?) ({_PROPERS})"
    rf"|\bI(?: am|['\u2019]m) ({_PROPER} {_PROPERS})",
)
_SEARCHES = [
    (re.compile(clue), shapes)
    for clue, shapes in (
        (r"[-_.:]|bearer|basic|a[ks]ia|aiza|\d", _TOKENS),
        ("@|%40", [_EMAIL]),
        (r"\d", _NUMBERS),
        *((_LABELS[kind][0], shapes) for kind, shapes in _LABELLED.items()),
        ("account", [_shape("account", rf"(?i:account){_SAID}({_ACCOUNT})", _has_digits(5, 99))]),
        ("name is|m[rs]|dr|i am|i.m ", [_PERSON]),
    )
]
"""A clue is quick to look for, and is in the lower case of any text with one of its shapes."""


def shapes_for(text: str) -> list[Shape]:
    """The more certain come first, so that they hide what they find from the later."""
    lower = text.lower()
    return [shape for clue, shapes in _SEARCHES if clue.search(lower) for shape in shapes]


@lru_cache(maxsize=4096)
def kind_under(key: str) -> str | None:
    """What a value is, going by a key such as `db_password` or `phoneNumber`."""
    end = key[-40:].lower()
    return next((kind for kind, words in _TELLING_KEYS.items() if words.search(end)), None)


def could_be(kind: str, text: str) -> bool:
    return _LABELS[kind][1](text)


def identity(kind: str, text: str) -> str:
    """What the spellings of one identifier have in common."""
    if kind == "phone":
        return _digits(text)[-9:]  # with or without a country code
    if kind in ("card", "iban", "id", "account"):
        return "".join(filter(str.isalnum, text)).upper()
    if kind == "birth" and (date := DATE.search(text)):  # with its parts in any order
        months = [n for n, month in enumerate(_MONTHS, 1) if month in date[0].lower()]
        return str(sorted([*months, *map(int, re.findall(r"\d+", date[0]))]))
    return text.lower().replace("%40", "@") if kind in ("email", "ip", "name") else text


def any_of(texts: Iterable[str]) -> re.Pattern[str]:
    """Finds them wherever they are not a part of a longer word or number."""
    longest_first = map(re.escape, sorted(texts, key=len, reverse=True))
    return re.compile(rf"{_START}(?<!\d\.)(?:{'|'.join(longest_first)}){_END}")
