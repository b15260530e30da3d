"""Point links that were written for the repository at the same things on the site."""

import os
import posixpath
import re
import shutil
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit

# Code comes first, so that what only looks like a link inside it is passed over.
LINK = re.compile(
    r"(?P<code>`+).+?(?P=code)"
    r"|(?P<opening>!?\[)(?P<text>(?:[^\[\]]|\[[^\]]*\])*)\]\((?P<target>[^)\s]+)\)",
    re.DOTALL,
)
HTML_LINK = re.compile(r'(<a\b[^>]*\bhref=")([^"]+)')
HOME = "index.md"


class SiteError(Exception):
    """A fault in the sources, which the site is not built around."""


class Links:
    """`places` maps each source to its page within `stage`. A linked Python file joins it."""

    def __init__(self, root: Path, stage: Path, places: dict[Path, str]) -> None:
        self.root, self.stage, self.places = root, stage, places

    def in_markdown(self, markdown: str, source: Path, page: str | None = None) -> str:
        """Rewrite the links of a text from `source`, for its own page or for another `page`."""
        page = page or self.places[source]

        def replace(link: re.Match[str]) -> str:
            if link["code"] or _is_outside(link["target"]):
                return link[0]
            name, mark, anchor = link["target"].partition("#")
            text = self.in_markdown(link["text"], source, page)
            target = self._find(name, source) if name else source
            if target.is_dir():
                return text  # The site has no listings of folders.
            if target.suffix == ".py":  # A phone would download the file, and not show it.
                self.places[target] = f"code/{target.relative_to(self.root).as_posix()}.md"
            if target not in self.places:
                download = "path:" if link["opening"] == "[" else ""
                return f"{link['opening']}{text}]({download}{self.copy(target, page)})"
            address = _address(self.places[target], page) if name else ""
            if self.places[target] == HOME or target.suffix == ".py":
                return f"[{text}]({address})"  # These pages lack their sources' anchors.
            # JupyterLab's anchors keep a heading's capitals and punctuation. Sphinx's do not.
            anchor = re.sub(r"[^\w-]", "", unquote(anchor).lower())
            return f"[{text}]({address}{mark}{anchor})"

        return LINK.sub(replace, markdown)

    def in_html(self, html: str, source: Path) -> str:
        """Do the same for an output's links to pages, which Sphinx passes through unread."""

        def replace(link: re.Match[str]) -> str:
            name = link[2].partition("#")[0]
            place = name and not _is_outside(name) and self.places.get(self._find(name, source))
            if not place:
                return link[0]
            return link[1] + _address(posixpath.splitext(place)[0] + ".html", self.places[source])

        return HTML_LINK.sub(replace, html)

    def copy(self, file: Path, page: str) -> str:
        """Bring a file along, and return its address from `page`."""
        place = f"files/{file.relative_to(self.root).as_posix()}"
        (self.stage / place).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, self.stage / place)
        return _address(place, page)

    def _find(self, name: str, source: Path) -> Path:
        """Return the file that a link means. A learner's copy stands for its solved lesson."""
        notebooks = self.root / "notebooks"
        # A lesson is also read one folder up, and in a learner's folder with data/ beside it.
        folders = [source.parent, *([notebooks, self.root] if source.suffix == ".ipynb" else [])]
        for folder in folders:
            path = Path(os.path.normpath(folder / unquote(name)))
            solved = notebooks / "solutions" / path.name if path.parent == notebooks else path
            for page in (solved, path / "README.md"):
                if page in self.places:
                    return page
            if path.exists() and path.is_relative_to(self.root):
                return path
        raise SiteError(f"{source.relative_to(self.root)} links to {name}, which does not exist.")


def _address(place: str, page: str) -> str:
    return quote(posixpath.relpath(place, posixpath.dirname(page) or "."))


def _is_outside(target: str) -> bool:
    url = urlsplit(target)
    return bool(url.scheme or url.netloc)
