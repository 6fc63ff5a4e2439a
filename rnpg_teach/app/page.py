"""Put widgets on a notebook's page, with our stylesheet and script, and take old ones away."""

import os
from collections.abc import Callable
from importlib.resources import files
from typing import Any, TypeVar
from zlib import crc32

import ipywidgets as widgets
from IPython import get_ipython
from IPython.display import HTML, display

from .colab import keep_in_step

W = TypeVar("W", bound=widgets.DOMWidget)

# For each cell: which execution of it is on the page, and how to close what that one showed.
_shown: dict[str, tuple[str, list[Callable[[], None]]]] = {}


def styled(widget: W, *classes: str) -> W:
    for name in classes:
        widget.add_class(name)
    return widget


def show(widget: widgets.Box, still: Callable[[], None], close: Callable[[], None]) -> None:
    """Display `widget`, after what `still` displays. When its cell is run again, `close` is called."""
    css, script = (files(__package__).joinpath(name).read_text("utf-8") for name in ("page.css", "page.js"))
    # Both go with every widget, since Colab gives each cell's output a document of its own.
    # A reopened notebook runs the script that was saved with it, which may be an earlier release's.
    once = f'window["rnpg-teach {crc32(script.encode())}"] ??= (() => {{\n{script}\nreturn true; }})();'
    display(HTML(f'<style class="rt-assets">{css}</style><script>{once}</script>'))
    if "VOILA_KERNEL_ID" not in os.environ:  # Voilà's page saves nothing, and says when its kernel is lost
        still()
    keep_in_step(widget)
    # Without the widget's repr, which a viewer with no kernel would print under the still.
    view = {"version_major": 2, "version_minor": 0, "model_id": widget.model_id}
    display({"application/vnd.jupyter.widget-view+json": view, "text/plain": ""}, raw=True)
    shell: Any = get_ipython()
    if request := getattr(shell, "parent_header", None):
        cell = _cell_of(request)
        execution, closers = _shown.get(cell, ("", []))
        if execution != request["header"]["msg_id"]:
            for closer in closers:
                if closer != close:  # a widget kept in a variable may be shown again
                    closer()
            closers = []
        _shown[cell] = request["header"]["msg_id"], [*closers, close]


def _cell_of(request: dict[str, Any]) -> str:
    """Its id, as JupyterLab and VS Code give it or as Colab does. Failing that, its code."""
    about = request["metadata"]
    return about.get("cellId") or about.get("colab", {}).get("cell_id") or request["content"].get("code", "")
