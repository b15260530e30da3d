"""Pieces of Sphinx's Markdown, and the templates of the pages and forms."""

from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined, select_autoescape

FENCE = "`" * 8  # Longer than any in the text that it holds.
_TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=select_autoescape(["html.jinja"]),
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def render(template: str, **values: object) -> str:
    """Fill in a template."""
    return _TEMPLATES.get_template(f"{template}.jinja").render(values)


def fenced(kind: str, text: str) -> str:
    """Return a block of code, or a directive."""
    return f"{FENCE}{kind}\n{text}\n{FENCE}"


def raw(html: str) -> str:
    """Pass HTML through as it is, blank lines included."""
    return fenced("{raw} html", html)


def fold(summary: str, parts: list[str], kind: str) -> str:
    """Hide parts until the reader opens them. course.js and course.css tell folds by `kind`."""
    opening = f'<details class="{kind}"><summary>{summary}</summary>'
    return "\n\n".join([opening, *parts, "</details>"])
