"""Markdown to the HTML that Qt's text documents understand. Raw HTML and images stay text."""

import functools
from collections.abc import Sequence
from html import escape
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token

# Lexing is the slow part of drawing code, and a longer block is data rather than a program.
LONGEST_HIGHLIGHTED = 20_000
_CODE = '<table class="code" width="100%" cellpadding="12">'
_TABLE = '<table class="grid" cellspacing="0" cellpadding="8">'


def to_html(text: str, dark: bool) -> str:
    return str(_parser().render(text, {"dark": dark}))


def settled_length(text: str) -> int:
    """How much of a growing text lies in blocks that no further text can change."""
    # An unfinished line may yet turn out to continue the block above it.
    whole_lines = text[: text.rfind("\n") + 1]
    starts = [t.map[0] for t in _parser().parse(whole_lines) if t.level == 0 and t.map]
    lines = whole_lines.split("\n")
    last = max((line for line in starts if line and not lines[line - 1].strip()), default=0)
    return sum(len(line) + 1 for line in lines[:last])


@functools.cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"html": False, "breaks": True})
    parser.enable(["table", "strikethrough"]).disable(["image", "reference"])
    parser.add_render_rule("fence", _code)
    parser.add_render_rule("code_block", _code)
    parser.add_render_rule("table_open", lambda *_: _TABLE)
    return parser


def _code(_renderer: Any, tokens: Sequence[Token], at: int, _options: Any, env: Any) -> str:
    code = tokens[at].content.removesuffix("\n")
    language = "".join(tokens[at].info.split()[:1])
    body = _highlighted(code, language, env["dark"]) if language else escape(code)
    return f"{_CODE}<tr><td><pre>{body}</pre></td></tr></table>"


def _highlighted(code: str, language: str, dark: bool) -> str:
    from pygments import highlight
    from pygments.formatters import HtmlFormatter
    from pygments.lexers import get_lexer_by_name
    from pygments.util import ClassNotFound

    try:
        lexer = get_lexer_by_name(language, stripnl=False)
    except ClassNotFound:
        return escape(code)
    if len(code) > LONGEST_HIGHLIGHTED:
        return escape(code)
    formatter = HtmlFormatter(nowrap=True, noclasses=True, style="github-dark" if dark else "xcode")
    return highlight(code, lexer, formatter).removesuffix("\n")
