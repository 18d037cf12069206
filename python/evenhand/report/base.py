"""What every report can do."""

import json
from abc import ABC, abstractmethod
from collections.abc import Sequence
from html import escape
from pathlib import Path
from typing import Any

from evenhand.errors import InputError
from evenhand.files import StrPath, replacing
from evenhand.report.document import Document


class Report(ABC):
    """A result that prints, saves itself as JSON or HTML, and shows itself in a notebook."""

    inputs: Sequence[StrPath] = ()
    """The files that the result came from, which `save` will not replace."""

    @abstractmethod
    def to_dict(self) -> dict[str, Any]:
        """The whole result as plain values. What could not be computed is `None`."""

    @abstractmethod
    def document(self) -> Document:
        """The result as a reader sees it."""

    def to_json(self) -> str:
        return json.dumps(self.to_dict(), allow_nan=False) + "\n"

    def to_html(self) -> str:
        """One self-contained page, with no scripts."""
        from evenhand.report.html import render_html

        return render_html(self.document())

    def save(self, path: StrPath) -> None:
        """Write the report as `.html` or `.json`."""
        formats = {".html": self.to_html, ".htm": self.to_html, ".json": self.to_json}
        render = formats.get(Path(path).suffix.lower())
        if render is None:
            raise InputError(f"Cannot save a report as {path}: end the name in .html or .json.")
        with replacing(path, inputs=self.inputs) as draft:
            draft.write_text(render(), encoding="utf-8")

    def __str__(self) -> str:
        from evenhand.report.terminal import render_text

        return render_text(self.document())

    def _repr_html_(self) -> str:
        # A frame keeps the page's styles out of the notebook.
        style = "width:100%;height:720px;border:0"
        return f'<iframe sandbox style="{style}" srcdoc="{escape(self.to_html())}"></iframe>'
