"""How wide TeX sets a formula, in ems of Computer Modern. It errs on the wide side, and needs no TeX."""

import re
from functools import lru_cache

from attnproof.symbolic.syntax.functions import ELEMENTARY, FORMS

_TOKEN = re.compile(r"\\[A-Za-z]+\*?|\\.|\S")
_GROUPS = {
    0.0: r"\displaystyle \textstyle \allowbreak \left \right \! \mathopen \mathclose \mathstrut",
    0.17: r"\,", 0.28: r"\; | \lvert \rvert . ' !", 0.34: r"i l \ell [ ]", 0.4: r"t ( ) \langle \rangle",
    0.45: r", \lfloor \rfloor \lceil \rceil b c", 0.5: r"0 1 2 3 4 5 6 7 8 9 / \{ \} \| \lVert \rVert \star e j o r s",
    0.73: r"\colon \cdot w \mathbb", 0.8: r"\top \bot \nabla", 0.92: r"m H K N X", 1.0: r"\quad", 1.09: r"M W",
    1.23: r"+ - \odot \oslash \times \ldots", 1.34: r"= < > \le \ge \ne \in", 1.56: r"\Rightarrow \mapsto \gets",
    2.0: r"\qquad \max \min", 1.8: r"\apWeights", 0.66: r"\apRelu",
}  # fmt: skip
_WIDTHS = {token: width for width, tokens in _GROUPS.items() for token in tokens.split()} | {"\\ ": 0.34}
_WIDTHS |= {FORMS[op].latex: 0.1 + 0.5 * len(op) for op in ELEMENTARY}
_SPACED = r"+ - = < > \le \ge \ne \in \times"
_DELIMITER_GROWTH = {"big": 0.08, "Big": 0.22, "bigg": 0.36, "Bigg": 0.42}
_SCALES = {r"\boldsymbol": 1.17, r"\mathbf": 1.17, r"\widehat": 1.0, r"\widetilde": 1.0, r"\overline": 1.0}
_WORDS = (r"\text", r"\mathrm", r"\mathit", r"\mathsf", r"\operatorname", r"\operatorname*", r"\texttt")
SCRIPT = 0.8


@lru_cache(maxsize=50_000)
def width(tex: str, small: bool = False) -> float:
    """With `small`, in a line of text, where fractions shrink and limits stand beside their operator."""
    return _row(_TOKEN.findall(tex.replace(" and ", "~and~").replace(" or ", "~or~"))[::-1], 1 if small else 0)


def _argument(tokens: list[str], style: int) -> float:
    first = tokens.pop() if tokens else "{"
    return _row(tokens, style) if first == "{" else _row([first], style)


def _row(tokens: list[str], style: int) -> float:
    """Reads up to the closing brace. The styles are display, text and script."""
    total = 0.0
    while tokens and (token := tokens.pop()) != "}":
        if token in "^_":
            tokens.append(token)
            own = 0.0
        elif token == "{":
            own = _row(tokens, style)
        elif token in (r"\frac", r"\tfrac"):
            inner = max(style + 1, 2 * (token == r"\tfrac"))
            own = max(_argument(tokens, inner), _argument(tokens, inner)) * (SCRIPT if inner > 1 else 1) + 0.25
        elif token == r"\sqrt":
            own = _argument(tokens, style) + 1.0
        elif token in _SCALES or token in _WORDS:
            own = _argument(tokens, style) * _SCALES.get(token, 0.97) + 0.17 * ("operator" in token)
        elif token == r"\mathbb":
            own = max(_argument(tokens, style), 0.73)
        elif token == r"\sum":
            own = 1.45 if style == 0 else 1.06
        elif token[1:-1] in _DELIMITER_GROWTH:
            own = _DELIMITER_GROWTH[token[1:-1]]
        elif token in _SPACED.split() and style > 1:
            own = 0.78
        else:
            own = _WIDTHS.get(token, 0.84 if token.lstrip("\\")[:1].isupper() else 0.6 if len(token) < 12 else 2.0)
        scripts = 0.0
        while tokens and tokens[-1] in "^_":
            tokens.pop()
            scripts = max(scripts, SCRIPT * _argument(tokens, 2) + 0.05)
        is_operator = token in (r"\sum", r"\max", r"\min", r"\operatorname*")
        total += (max(own, scripts) if is_operator and style == 0 else own + scripts) + 0.25 * is_operator
    return total
