"""Cuts a specification's Markdown into statements: sentences, table rows and the members of its types.

A statement is normative when it has an RFC 2119 keyword, or is in a list that such a sentence introduces. Under the
heading "Specification", so is each numbered step, table row and member of a type, and all of a list item that has a
keyword.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

KEYWORD = re.compile(r"\b(?:(?:MUST|SHALL|SHOULD)(?: (?i:not)\b)?|(?:NOT )?RECOMMENDED|REQUIRED|MAY|OPTIONAL)\b")
SENTENCE_END = re.compile(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)(\s+)(?=[^\sa-z])")
HTML_COMMENT = re.compile(r"^ *<!--.*?(?:-->|\Z)", re.DOTALL | re.MULTILINE)
INTERFACE = re.compile(r"^(?:export )?interface (\w+)[^{\n]*\{\s*?$(.*?)^\};?", re.DOTALL | re.MULTILINE)
MEMBER = re.compile(r"(?=\S)(?:/\*.*?\*/|//[^\n]*|\{[^{}]*\}|[^;])++;?(?: *//[^\n]*)?", re.DOTALL)
COMMENT_MARK = re.compile(r"/\*+|\*/|^\s*\*(?![*/])|(?<!:)//", re.MULTILINE)
UNBREAKABLE = "\0"  # stands for a space inside a code span, where no sentence ends
LONGEST_SUBJECT = 5  # words in a list's introduction such as "Servers:" that make it the subject of each item


@dataclass(frozen=True)
class Statement:
    text: str
    section: str
    line: int
    keywords: tuple[str, ...]
    normative: bool
    numbered: bool


@dataclass(frozen=True)
class Context:
    """What a block takes over from the headings and lists around it."""

    section: str = ""
    in_specification: bool = False
    subject: str = ""
    keywords: tuple[str, ...] = ()
    normative: bool = False
    numbered: bool = False

    def statement(self, text: str, line: int) -> Statement:
        text = " ".join(f"{self.subject} {text}".replace(UNBREAKABLE, " ").split())
        keywords = tuple(keyword.upper() for keyword in KEYWORD.findall(text)) or self.keywords
        return Statement(text, self.section, line, keywords, self.normative or bool(keywords), self.numbered)

    def binding(self) -> "Context":
        """The context of a step, row or type, which needs no keyword to be a rule."""
        return replace(self, normative=self.normative or self.in_specification)


def parse(markdown: str) -> SyntaxTreeNode:
    """HTML is read as text, so that no rule hides in a tag's block. Only comments are dropped."""
    uncommented = HTML_COMMENT.sub(
        lambda comment: "\n" * comment[0].count("\n"), markdown.replace("\N{NO-BREAK SPACE}", " ")
    )
    return SyntaxTreeNode(MarkdownIt("commonmark", {"html": False}).enable("table").parse(uncommented))


def first_line(block: SyntaxTreeNode) -> int:
    assert block.map is not None
    return block.map[0] + 1


def extract(markdown: str) -> list[Statement]:
    """Every statement of the text, normative or not, in order."""
    return list(_blocks(parse(markdown), Context()))


def _blocks(parent: SyntaxTreeNode, context: Context) -> Iterator[Statement]:
    for block in parent.children:
        match block.type:
            case "heading":
                context = replace(context, section=_plain(block).replace(UNBREAKABLE, " "))
                if block.tag in ("h1", "h2"):
                    context = replace(context, in_specification=context.section.casefold() == "specification")
            case "paragraph":
                yield from _sentences(block, context)
            case "bullet_list" | "ordered_list":
                yield from _items(block, _list_context(block, context))
            case "blockquote":
                yield from _blocks(block, context)
            case "table":
                yield from _rows(block, context.binding())
            case "fence" if block.info.strip().casefold() in ("ts", "typescript"):
                yield from _members(block, context.binding())


def _plain(node: SyntaxTreeNode) -> str:
    """The words of a block without emphasis and link addresses, with its line breaks."""
    match node.type:
        case "text":
            return node.content
        case "code_inline":
            return f"`{UNBREAKABLE.join(node.content.split())}`"
        case "softbreak" | "hardbreak":
            return "\n"
    return "".join(map(_plain, node.children))


def _sentences(paragraph: SyntaxTreeNode, context: Context) -> Iterator[Statement]:
    line = first_line(paragraph)
    for piece in SENTENCE_END.split(_plain(paragraph)):
        if piece.strip():
            yield context.statement(piece, line)
        line += piece.count("\n")


def _items(block: SyntaxTreeNode, context: Context) -> Iterator[Statement]:
    for item in block.children:
        has_keyword = any(KEYWORD.search(_plain(part)) for part in item.children if part.type == "paragraph")
        yield from _blocks(item, context.binding() if has_keyword else context)


def _list_context(block: SyntaxTreeNode, context: Context) -> Context:
    if block.type == "ordered_list":
        context = replace(context.binding(), numbered=True)
    before = block.previous_sibling
    if before is None or before.type != "paragraph" or not _plain(before).endswith(":"):
        return context
    *_, introduction = _sentences(before, context)
    if introduction.keywords:
        return replace(context, keywords=introduction.keywords)
    if len(introduction.text.split()) <= LONGEST_SUBJECT:
        return replace(context, subject=introduction.text)
    return context


def _rows(table: SyntaxTreeNode, context: Context) -> Iterator[Statement]:
    for body in table.children[1:]:
        for row in body.children:
            yield context.statement(" | ".join(map(_plain, row.children)), first_line(row))


def _members(fence: SyntaxTreeNode, context: Context) -> Iterator[Statement]:
    """One statement for each member of an interface and each other declaration, together with its comments."""

    def declarations(start: int, end: int, owner: Context) -> Iterator[Statement]:
        for member in MEMBER.finditer(fence.content, start, end):
            line = first_line(fence) + 1 + fence.content.count("\n", 0, member.start())
            yield owner.statement(COMMENT_MARK.sub(" ", member[0]), line)

    position = 0
    for interface in INTERFACE.finditer(fence.content):
        yield from declarations(position, interface.start(), context)
        yield from declarations(*interface.span(2), replace(context, subject=f"{interface[1]}:"))
        position = interface.end()
    yield from declarations(position, len(fence.content), context)
