"""Mathematics that is written in Unicode, such as ‖ḡ_t‖² ≤ √κ, as LaTeX. It is for the project's own prose."""

import re
import unicodedata

_SIGNS = {
    **{"≤": r"\le ", "≥": r"\ge ", "≈": r"\approx ", "−": "-", "·": r"\cdot ", "½": r"\tfrac12 ", "†": r"\dagger "},
    **{"‖": r"\|", "⟨": r"\langle ", "⟩": r"\rangle ", "∇": r"\nabla ", "∞": r"\infty ", "ℓ": r"\ell "},
    **{"ε": r"\varepsilon ", "λ": r"\lambda ", "Λ": r"\Lambda ", "²": "^2", "′": "'"},
}
_IN_PROSE = {"–": "--", "“": "``", "”": "''", "’": "'", "ö": r"\"o", "′": "$'$", "%": r"\%"}
_ACCENTS = {"\u0304": "bar", "\u0302": "hat"}
_FONTS = {"BOLD SCRIPT": "mathcal", "BOLD": "mathbf"}

_BRACKETED = r"\(((?:[^()]|\([^()]*\))*)\)"  # with at most one more pair inside
_LABEL = re.compile(r"(?:Theorems?|Lemma) [ABS]\b′?(?: and A′)?[.,]?(?= |$)")  # whose letter is no variable
_WORD = re.compile(rf"{_LABEL.pattern}|(?:[√^]{_BRACKETED}|\{{[^{{}}]*\}}|\S)+")
_HAS_A_SIGN = re.compile(r"[_^=<>|*/+]|[^\x00-\x7f“”’–ö]")
_IS_A_LETTER = re.compile(r"\(?(?![aAI]\b)[A-Za-z]\b(?!\.\w)")


def _letter(letter: str) -> str:
    if letter in _SIGNS or letter.isascii():
        return _SIGNS.get(letter, letter)
    name = unicodedata.name(letter)
    if greek := re.fullmatch(r"GREEK (SMALL|CAPITAL) LETTER (\w+)", name):
        return f"\\{greek[2].lower() if greek[1] == 'SMALL' else greek[2].capitalize()} "
    fonts = [font for words, font in _FONTS.items() if name.startswith(f"MATHEMATICAL {words} ")]
    return f"\\{fonts[0]}{{{unicodedata.normalize('NFKC', letter)}}}"


def math_to_latex(formula: str) -> str:
    """Return a formula as LaTeX for mathematics mode."""
    text = unicodedata.normalize("NFD", formula)
    text = re.sub(r"[A-Za-z]{3,}", r"\\mathrm{\g<0>}", text)
    text = re.sub(rf"\^{_BRACKETED}", r"^{\1}", text)
    text = re.sub(rf"√(?:{_BRACKETED}|(E\[[^]]*]|\w))", lambda found: rf"\sqrt{{{found[1] or found[2]}}}", text)
    text = re.sub(r"(\w)([\u0302\u0304])", lambda found: rf"\{_ACCENTS[found[2]]}{{{found[1]}}}", text)
    text = re.sub(r"(?<![_^])\*", "^*", text).replace("E[", r"\mathbb{E}[")
    return "".join(map(_letter, text))


def _word(word: str) -> str:
    if _LABEL.fullmatch(word) or not (_HAS_A_SIGN.search(word) or _IS_A_LETTER.match(word)):
        return word.translate(str.maketrans(_IN_PROSE))
    formula = re.sub(r"(-[a-zA-Z]{3,}|'s)?[.,;:]*$", "", word)  # as in ν-strongly
    return f"${math_to_latex(formula)}${word[len(formula) :]}"


def prose_to_latex(prose: str) -> str:
    """Return text as LaTeX, with each word that has a sign in it, or is a single letter, set as mathematics."""
    return _WORD.sub(lambda word: _word(word[0]), prose)
