"""Markdown as HTML. Formulas become MathML, which a browser draws with no script and no network."""

import re
from collections.abc import Callable, Sequence
from itertools import pairwise
from xml.etree.ElementTree import Element, fromstring, tostring

from latex2mathml.converter import convert
from nbconvert.filters.markdown_mistune import IPythonRenderer, MarkdownWithMath

SCROLLS = '<{tag} class="{kind} scrolls" tabindex="0">{content}</{tag}>'

# MathML never breaks a line. So a displayed formula is cut into nested pieces, which wrap on a narrow page.
# Each rule says whether to cut before a node that lies within so many brackets. Earlier cuts give way first.
Rule = Callable[[Element, int], bool]
BREAKS: Sequence[Rule] = (
    lambda node, depth: depth == 0 and node.tag == "mspace" and node.get("width") in ("1em", "2em"),
    lambda node, depth: depth == 0 and node.text in tuple("=≈≤≥<>∝⟹"),
    lambda node, depth: depth == 0 and node.text in tuple("+−·"),
    lambda node, depth: depth == 0 and (node.tag in ("mspace", "mrow") or node.text in tuple("([")),
    lambda node, depth: node.text in tuple("+−"),
)


def html_of(markdown: str) -> str:
    renderer = _Renderer(escape=False, exclude_anchor_links=True)
    return scrolling_tables(str(MarkdownWithMath(renderer=renderer).render(markdown)))


def scrolling_tables(html: str) -> str:
    """A table that is too wide for the page scrolls, so that no number in it is split."""
    return re.sub(
        r"<table\b.*?</table>",
        lambda table: SCROLLS.format(tag="div", kind="table", content=table[0]),
        html,
        flags=re.DOTALL,
    )


class _Renderer(IPythonRenderer):
    def inline_math(self, body: str) -> str:
        return _math(_nodes(body, "inline"), "")

    def block_math(self, body: str) -> str:
        nodes, depths = _nodes(body, "block"), [0]
        for node in nodes:
            bracket = (node[0] if node.tag in ("msub", "msup", "msubsup") else node).text
            depths.append(depths[-1] + (bracket in tuple("([{")) - (bracket in tuple(")]}")))
        pieces = _pieces(list(zip(nodes, depths, strict=False)), BREAKS)
        return SCROLLS.format(tag="span", kind="formula", content=pieces)

    def link(self, text: str, url: str, title: str | None = None) -> str:
        return super().link(text, re.sub(r"^(\w+)\.ipynb$", r"\1.html", url), title)


def _nodes(latex: str, display: str) -> list[Element]:
    # The converter lacks \arg, and puts no space after \log.
    latex = latex.replace(r"\arg", r"\operatorname{arg}").replace(r"\log", r"\log\,")
    mathml = convert(latex, xmlns="", display=display)
    # Many fonts stretch an underbrace only so far, and it would then name the wrong terms. site.css draws it.
    mathml = re.sub(r"<mo[^>]*>&#x0*23DF;</mo>", '<mspace class="brace"></mspace>', mathml)
    return list(fromstring(mathml)[0])


def _pieces(nodes: list[tuple[Element, int]], rules: Sequence[Rule]) -> str:
    if not rules:
        return _math([node for node, _ in nodes], ' displaystyle="true"')
    groups = [nodes[:1]]
    for (before, _), (node, depth) in pairwise(nodes):
        is_sign = node.text in tuple("+−") and before.tag == "mo" and before.text not in tuple(")]|‖")
        if rules[0](node, depth) and not is_sign:
            groups.append([])
            if node.tag == "mo" and node.text not in tuple("(["):
                node.set("form", "infix")  # at the start of a piece it would lose the space around it
        groups[-1].append((node, depth))
    inner = "".join(_pieces(group, rules[1:]) for group in groups)
    return f"<span>{inner}</span>" if len(groups) > 1 else inner


def _math(nodes: list[Element], attributes: str) -> str:
    inner = "".join(tostring(node, "unicode", short_empty_elements=False) for node in nodes)
    return f"<math{attributes}>{inner}</math>"
