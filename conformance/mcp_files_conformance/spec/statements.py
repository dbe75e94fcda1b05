"""Cuts a specification's Markdown into statements: sentences, table rows and the members of its types.

A statement is normative when it has an RFC 2119 keyword, is an item of a list that such a sentence introduces,
or is a numbered step, a table row or a type's member under the heading "Specification".
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

KEYWORD = re.compile(r"\b(?:(?:MUST|SHALL|SHOULD)(?: (?i:not)\b)?|(?:NOT )?RECOMMENDED|REQUIRED|MAY|OPTIONAL)\b")
SENTENCE_END = re.compile(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)(\s+)(?=[^\sa-z])")
TYPE_LINE = re.compile(r"(?:\s*(?:/\*.*?\*/|//[^\n]*))*\s*(?P<code>\S[^\n]*)", re.DOTALL)
COMMENT_MARK = re.compile(r"/\*+|\*/|^\s*\*(?!\*)|(?<!:)//", re.MULTILINE)
TYPE_NAME = re.compile(r"(?:export )?interface (\w+)")
UNBREAKABLE = "\0"  # stands for a space inside a code span, where no sentence ends
LONGEST_SUBJECT = 5  # words in a list's introduction such as "Servers:" that make it the subject of each item


@dataclass(frozen=True)
class Statement:
    text: str
    section: str
    line: int
    keywords: tuple[str, ...]
    normative: bool


@dataclass(frozen=True)
class Context:
    """What a block takes over from the headings and lists around it."""

    section: str = ""
    in_specification: bool = False
    subject: str = ""
    keywords: tuple[str, ...] = ()
    normative: bool = False

    def statement(self, text: str, line: int) -> Statement:
        text = " ".join(f"{self.subject} {text}".replace(UNBREAKABLE, " ").split())
        keywords = tuple(keyword.upper() for keyword in KEYWORD.findall(text)) or self.keywords
        return Statement(text, self.section, line, keywords, normative=self.normative or bool(keywords))

    def binding(self) -> "Context":
        """The context of a step, row or type, which needs no keyword to be a rule."""
        return replace(self, normative=self.normative or self.in_specification)


def parse(markdown: str) -> SyntaxTreeNode:
    return SyntaxTreeNode(MarkdownIt("commonmark", {"html": False}).enable("table").parse(markdown))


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
                for item in block.children:
                    yield from _blocks(item, _list_context(block, context))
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


def _list_context(block: SyntaxTreeNode, context: Context) -> Context:
    if block.type == "ordered_list":
        context = context.binding()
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
    """One statement for each line of a type's definition, together with the comment above it."""
    owner = context
    for found in TYPE_LINE.finditer(fence.content.rstrip()):
        if name := TYPE_NAME.match(found["code"]):
            owner = replace(context, subject=f"{name[1]}:")
        elif found["code"].strip(" ;") == "}":
            owner = context
        else:
            line = first_line(fence) + 1 + fence.content.count("\n", 0, found.start("code"))
            yield owner.statement(COMMENT_MARK.sub(" ", found[0]), line)
