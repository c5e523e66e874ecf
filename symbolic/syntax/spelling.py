"""From mathematics as people type or paste it to Python's syntax. What could be read in two ways is refused."""

import keyword
import re
import unicodedata

from ..kernel.errors import InputError

_SIGNS = {
    "≤": "<=", "⩽": "<=", "≦": "<=", "≥": ">=", "⩾": ">=", "≧": ">=", "≠": "!=",
    "≪": "<<", "≲": "<<", "≫": ">>", "≳": ">>",
    "−": "-", "–": "-", "×": " * ", "·": " * ", "⋅": " * ", "÷": "/", "^": "**", "⌈": " ceiling(", "⌉": ")",
    "⌊": " floor(", "⌋": ")", "√(": " sqrt(", "=<": "<=", "\u200b": "", "\ufeff": "", "µ": "μ",
}  # fmt: skip
_RAISED_GREEK = str.maketrans("ɑɛɩɸ", "αειφ")  # Unicode has these raised only as phonetic letters
_KEYWORDS = "|".join(word for word in keyword.kwlist if word not in ("and", "or", "not", "True", "False"))
_ESCAPE = "_\u03dd"  # after a name that is a keyword of Python's; digamma, since nobody types it


def _form(character: str) -> tuple[str, str]:
    """How Unicode says that a character differs from a plainer one, such as "<super>"; and that one."""
    kind, *codes = unicodedata.decomposition(character).split() or [""]
    return kind, "".join(chr(int(code, 16)) for code in codes)


def _plain_character(character: str) -> str:
    """Width, spacing and italics mean nothing. Bold, script and variant letters may, so they stay."""
    kind, plainer = _form(character)
    is_italic = character == "ℎ" or unicodedata.name(character, "").startswith("MATHEMATICAL ITALIC")
    is_ligature = "LIGATURE" in unicodedata.name(character, "") and kind == "<compat>"
    return (
        " "
        if character.isspace()
        else plainer
        if kind in ("<wide>", "<small>") or is_italic or is_ligature
        else character
    )


def _raised_or_lowered(text: str, kind: str) -> re.Pattern[str]:
    found = "".join(sorted({character for character in text if _form(character)[0] == kind}))
    return re.compile(f"[{found}]+" if found else "(?!)")


def _exponent(found: re.Match[str]) -> str:
    exponent = "".join(_form(character)[1] for character in found[0]).translate(_RAISED_GREEK)
    is_label = re.fullmatch(r"\([^()]+\)", exponent)  # as for the iterate w⁽²⁾
    following = found.string[found.end() :].lstrip()
    is_tower = following.startswith(("^", "**")) or (following and _form(following[0])[0] == "<super>")
    if is_label or is_tower or re.search(r"[^\W\d]\w", exponent):
        raise InputError(f"the exponent {found[0]} can be read in two ways; write it with ^ and brackets")
    return f"**({exponent})"


def _names_for(stem: str, end: str) -> tuple[str, str]:
    """The name that a subscript gives, and the other that it might be taken for: x₁ is x1, and pᵢ is p_i."""
    return (stem + end, f"{stem}_{end}") if end.isdigit() else (f"{stem}_{end}", stem + end)


def _near_names(text: str) -> dict[str, str]:
    lowered = _raised_or_lowered(text, "<sub>").pattern
    pairs = re.findall(rf"([^\W\d]\w*?)({lowered})", text)
    near = {_names_for(stem, unicodedata.normalize("NFKC", end))[1]: stem + end for stem, end in pairs}
    return {name: written for name, written in near.items() if name != "pi"}


def _subscript(found: re.Match[str]) -> str:
    letters = "".join(_form(character)[1] for character in found[0])
    follows_name = re.search(r"(?<![\w.])[^\W\d]\w*$", found.string[: found.start()])
    if not follows_name or not letters.isalnum() or found.string[found.end() :][:1].isalnum():
        raise InputError(f"cannot read the subscript {found[0]}: write a plain name such as x_1, and products with *")
    return _names_for("", letters)[0]


def plain(text: str) -> str:
    """The text in Python's syntax."""
    if not text.isascii():
        text = "".join(map(_plain_character, unicodedata.normalize("NFC", text)))
        text = _raised_or_lowered(text, "<super>").sub(_exponent, text)
        text = _raised_or_lowered(text, "<sub>").sub(_subscript, text)
        brackets = "".join(re.findall("[⌈⌉⌊⌋]", text))
        while (inner := brackets.replace("⌈⌉", "").replace("⌊⌋", "")) != brackets:
            brackets = inner
        if brackets:
            raise InputError("each ⌈ needs its ⌉, and each ⌊ its ⌋")
    for sign, meaning in _SIGNS.items():
        text = text.replace(sign, meaning)
    text = " ".join(text.split())
    text = re.sub(r"(?<![<>=!])=(?![=>])", "==", re.sub(r"\*\*\{([^{}]*)\}", r"**(\1)", text))
    while (bars := re.sub(r"(?<![\w)])\|(?!\s*[*/]\s)([^|]*[\w)]\s*)\|(?![\w(])", r"abs(\1)", text, count=1)) != text:
        text = bars
    return re.sub(rf"\b({_KEYWORDS})\b", rf"\1{_ESCAPE}", re.sub(r"\bÕ(?=\s*\()", "Otilde", text))


def unescaped(identifier: str) -> str:
    return identifier.removesuffix(_ESCAPE)


def name_of(written: str) -> str:
    """The name of the variable that is written so."""
    return unicodedata.normalize("NFKC", unescaped(plain(written)))


class Spellings:
    """Python reads ϵ and ε, or ℓ and l, as one name, and a paper may mean two. So each name may have one spelling."""

    def __init__(self) -> None:
        self._seen = {"π": "π", "pi": "pi"}

    def note(self, written: str) -> None:
        """Takes the text of a formula, or a name."""
        names = re.findall(r"[^\W\d]\w*", plain(written))
        spelt = [(unicodedata.normalize("NFKC", name), name) for name in names]
        for name, spelling in (*spelt, *_near_names(written).items()):
            if (other := self._seen.setdefault(name, spelling)) != spelling:
                raise InputError(f"{other} and {spelling} may be one variable or two; spell it one way, or rename one")
