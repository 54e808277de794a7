"""Which sign stands for each part of a text."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Literal

import regex

from isl_lightning.data.names import normalise

Kind = Literal["word", "letter", "digit", "pause", "missing"]

# A word keeps its apostrophes: "can't" must not be signed as "can".
_TOKEN = regex.compile(
    r"""
      (?P<word>  (?: (?=[\p{L}\p{Nd}]) \X )+ (?: ' (?: (?=\p{L}) \X )+ )* )
      # Unicode calls these punctuation, but they mean something, so they need a sign.
    | (?P<symbol> [%&@#*\u00a7\u2030] | (?<=\d)[./](?=\d) | (?<![^\s(])[-.](?=\d) )
    | (?P<space> [ _\-\u2010\u2011] )
    | (?P<stop>  \p{P} )
    | (?P<symbol> \X )
    """,
    regex.VERBOSE,
)
_CHARACTER = regex.compile(r"\X")


@dataclass(frozen=True)
class Sign:
    """One frame. `text` is a class's name, the character that has no sign, or " " for a pause."""

    text: str
    kind: Kind

    @property
    def is_drawn(self) -> bool:
        """Whether the generator draws it."""
        return self.kind not in {"pause", "missing"}


PAUSE = Sign(" ", "pause")
Token = tuple[str, str]  # the name of the group in _TOKEN, and its text


def _tokens(text: str) -> list[Token]:
    """Every stop is the same token, and so is every space; a run of them is one."""
    tokens: list[Token] = []
    for match in _TOKEN.finditer(normalise(text)):
        kind = str(match.lastgroup)
        if kind in {"word", "symbol"}:
            tokens.append((kind, match[0]))
        elif not (tokens and _is_pause(tokens[-1])):
            tokens.append((kind, ""))
        elif kind == "stop":
            tokens[-1] = (kind, "")
    return tokens


def _is_pause(token: Token) -> bool:
    return not token[1]


class Vocabulary:
    """A model's classes, ready to be found in a text."""

    def __init__(self, classes: Iterable[str]) -> None:
        self._phrases: dict[tuple[Token, ...], str] = {}
        # Shorter names last, so that the class "what" is not shadowed by a class "what?".
        for name in sorted(classes, key=len, reverse=True):
            tokens = _tokens(name)
            if spoken := [place for place, token in enumerate(tokens) if not _is_pause(token)]:
                # The class "hi, how are you?" also serves for "hi how are you".
                phrase = tokens[spoken[0] : spoken[-1] + 1]
                self._phrases[tuple(phrase)] = name
                self._phrases[tuple(("space", "") if _is_pause(t) else t for t in phrase)] = name
        self._longest = max(map(len, self._phrases), default=0)

    def plan(self, text: str) -> list[Sign]:
        """The longest known phrase wins, then a known word; any other word is fingerspelt."""
        tokens, signs, start = _tokens(text), list[Sign](), 0
        while start < len(tokens):
            ends = range(min(start + self._longest, len(tokens)), start, -1)
            end = next((end for end in ends if tuple(tokens[start:end]) in self._phrases), None)
            if end is not None:
                signs.append(_known(self._phrases[tuple(tokens[start:end])]))
            else:
                signs.extend(self._spell(tokens[start]))
            start = end or start + 1
        return signs

    def _spell(self, token: Token) -> Iterator[Sign]:
        kind, text = token
        if _is_pause(token):
            yield PAUSE
        for character in _CHARACTER.findall(text):
            if character == "'":
                yield PAUSE
            elif name := self._phrases.get(((kind, character),)):
                yield _known(name)
            else:
                yield Sign(character, "missing")


def words(signs: Iterable[Sign]) -> list[list[Sign]]:
    """The signs between one pause and the next."""
    return [list(run) for is_pause, run in groupby(signs, PAUSE.__eq__) if not is_pause]


def _known(name: str) -> Sign:
    if _CHARACTER.fullmatch(name) and name[0].isalnum():
        return Sign(name, "digit" if name.isdigit() else "letter")
    return Sign(name, "word")
