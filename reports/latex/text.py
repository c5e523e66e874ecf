"""An author's words and names in LaTeX. They stay text, whatever they hold."""

import re
import unicodedata
from collections.abc import Iterable

_GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau upsilon phi chi "
    "psi omega Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega ell"
)
_WORDS = {name: f"\\{name}" for name in _GREEK.split()} | {
    "lam": r"\lambda",
    "lamda": r"\lambda",
    "eps": r"\varepsilon",
    "grad": r"\nabla",
}
GREEK_NAMES = [name for name in _WORDS if name != "grad"]
_ESCAPES = {c: "\\" + c for c in "_%&#${}"} | {
    "\\": r"\ensuremath{\backslash}", "^": r"\^{}", "~": r"\~{}", "<": r"\ensuremath{<}", ">": r"\ensuremath{>}",
    "|": r"\ensuremath{|}", "[": "{[}", "]": "{]}", "ß": r"\ss{}", "ø": r"\o{}", "Ø": r"\O{}",
    "ł": r"\l{}", "Ł": r"\L{}",
    "æ": r"\ae{}", "œ": r"\oe{}", "–": "--", "—": "---", "‘": "`", "’": "'", "“": "``", "”": "''",
    "√": r"\ensuremath{\surd}", "×": r"\ensuremath{\times}", "≤": r"\ensuremath{\le}",
    "≥": r"\ensuremath{\ge}", "‖": r"\ensuremath{\|}", "⟨": r"\ensuremath{\langle}", "⟩": r"\ensuremath{\rangle}",
}  # fmt: skip
_SIGNS = r"""
    ≈ approx ∞ infty ∈ in ∉ notin ∋ ni → to ← gets ↦ mapsto ↔ leftrightarrow ⇒ Rightarrow ⇐ Leftarrow ⇔ Leftrightarrow
    ⟶ longrightarrow ⟹ Longrightarrow ⟺ Longleftrightarrow ↑ uparrow ↓ downarrow ≠ ne ≡ equiv ∼ sim ≃ simeq ≅ cong
    ≍ asymp ∝ propto ≪ ll ≫ gg ≲ lesssim ≳ gtrsim ⩽ leqslant ⩾ geqslant ≺ prec ≻ succ ⪯ preceq ⪰ succeq
    ≼ preccurlyeq ≽ succcurlyeq ≜ triangleq ± pm ∓ mp · cdot ⋅ cdot ÷ div ∘ circ • bullet ∗ ast ⋆ star ⊕ oplus
    ⊗ otimes ⊙ odot ⊂ subset ⊃ supset ⊆ subseteq ⊇ supseteq ∪ cup ∩ cap ∖ setminus ∅ emptyset ∀ forall ∃ exists
    ¬ neg ∧ wedge ∨ vee ∑ sum ∏ prod ∫ int ∂ partial ∇ nabla ∆ Delta ⊤ top ⊥ bot ⟂ perp ∥ parallel ∣ mid † dagger
    ‡ ddagger … ldots ⋯ cdots ⌈ lceil ⌉ rceil ⌊ lfloor ⌋ rfloor ℓ ell ℏ hbar ℵ aleph □ square § S ¶ P µ mu
    ϵ epsilon ϑ vartheta ϕ phi ϱ varrho ϖ varpi ς varsigma Υ Upsilon
""".split()  # noqa: SIM905
_MATHEMATICS = {sign: f"\\{name}" for sign, name in zip(_SIGNS[::2], _SIGNS[1::2], strict=True)} | {
    "−": "-", "′": r"{}^{\prime}", "°": r"{}^{\circ}", "≔": ":=", "⁄": "/", "ο": "o",
    **{greek: f"\\mathrm{{{latin}}}" for greek, latin in zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧ", "ABEZHIKMNOPTX", strict=True)},
}  # fmt: skip
_ALPHABETS = {"DOUBLE-STRUCK CAPITAL": "mathbb", "SCRIPT CAPITAL": "mathcal", "FRAKTUR": "mathfrak", "BOLD": "mathbf"}
_ACCENTS = dict(
    zip("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327", "`'^~=u.\"rHvc", strict=True)
)


def _greek(character: str) -> str | None:
    found = re.fullmatch(r"GREEK (SMALL|CAPITAL) LETTER (\w+)", unicodedata.name(character, ""))
    return found and _WORDS.get(found[2].lower() if found[1] == "SMALL" else found[2].capitalize())


def _variant(character: str) -> str | None:
    """A raised, lowered or styled form of plainer characters, such as ², ₁, ℝ or ½."""
    if (plainer := unicodedata.normalize("NFKC", character)) == character:
        return None
    name, kind = unicodedata.name(character, ""), unicodedata.decomposition(character).partition(" ")[0]
    if kind in ("<super>", "<sub>"):
        return f"\\ensuremath{{{{}}{'^' if kind == '<super>' else '_'}{{\\text{{{escape(plainer)}}}}}}}"
    alphabet = next((alphabet for words, alphabet in _ALPHABETS.items() if words in name), None)
    return f"\\ensuremath{{\\{alphabet}{{{plainer}}}}}" if alphabet and plainer.isascii() else escape(plainer)


def with_curly_quotes(written: str) -> str:
    return re.sub(r'"([^"]*)"', "“\\1”", written)


def escape(written: str, trim: bool = True) -> str:
    def one(character: str) -> str:
        base, *marks = list(unicodedata.normalize("NFD", character))
        if character in _ESCAPES or " " <= character <= "~":
            return _ESCAPES.get(character, character)
        if base.isascii() and base.isalpha() and len(marks) == 1 and marks[0] in _ACCENTS:
            return f"\\{_ACCENTS[marks[0]]}{{{base}}}"
        if sign := _MATHEMATICS.get(character) or _greek(character):
            return f"\\ensuremath{{{sign}}}"
        return _variant(character) or f"{{[}}U+{ord(character):04X}{{]}}"

    quoted = with_curly_quotes(re.sub(r"\s+", " ", unicodedata.normalize("NFC", written)))
    return "".join(map(one, quoted.strip() if trim else quoted)).replace('"', "''")


def identifier(name: str) -> str:
    """In typewriter type, with a line break allowed after each / and -."""
    pieces = re.findall(r".{1,20}?[/_-]|.{1,20}", name, re.DOTALL)
    return "\\texttt{" + r"\allowbreak{}".join(map(escape, pieces)) + "}"


def word(name: str) -> str:
    """One part of a name, in mathematics."""
    if letter := _WORDS.get(name) or (len(name) == 1 and _greek(name)):
        return f"{letter} "
    if name.isascii() and (len(name) == 1 or name.isdigit()):
        return name
    return f"\\mathrm{{{name}}}" if name.isascii() and name.isalnum() else f"\\text{{{escape(name)}}}"


def listed(items: Iterable[str], last: str = "and") -> str:
    *first, final = list(items) or [""]
    return f"{', '.join(first)} {last} {final}" if first else final
