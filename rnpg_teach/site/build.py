"""Build the site: fetch its Python, run each page's cells, and fill in the templates."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from ..app.guess import PROMPT, SKIP
from ..course.solved import lessons
from ..launch import LaunchError
from ..launch.notebooks import copy_notebooks
from ..launch.server import use_our_jupyter_folder
from ..model.writing import write_file
from .execute import execute
from .frames import FLIP_BOOK
from .pages import Page, dashboard_page, lesson_page
from .prose import html_of, scrolling_tables
from .runtime import NUMPY, PYODIDE, UnavailableError, python_files

HERE = Path(__file__).parent
MARK = ".rnpg-teach-site"  # tells a folder that we built, and so may build over, from anyone else's


def build_site(notebooks: Path, folder: Path, *, stops: int) -> Iterator[str]:
    """Write the site into `folder`, and yield lines to print: each page's name, and any trouble."""
    if folder.exists() and any(folder.iterdir()) and not (folder / MARK).exists():
        raise LaunchError(f"{folder} holds other files. Name a new or empty folder for the site.")
    data, checks_off = sorted(notebooks.glob("template*")), ""
    try:
        files = {f"python/{name}": content for name, content in python_files(data).items()}
    except UnavailableError as error:
        files, checks_off = {}, str(error)
        yield from getattr(error, "__notes__", ())
    formatter: Any = HtmlFormatter(style="xcode")
    files["code.css"] = "\n".join(formatter.get_token_style_defs(".highlight")).encode()
    files |= {file.name: file.read_bytes() for file in (*(HERE / "static").iterdir(), *data)}
    for name, content in ({MARK: b""} | files).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        write_file(folder / name, content)
    (folder / "frames").mkdir(exist_ok=True)

    lesson_pages = [lesson_page(path) for path in lessons(notebooks)]
    templates = Environment(
        loader=FileSystemLoader(HERE / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
    )
    templates.globals |= {"lessons": lesson_pages, "checks_off": checks_off, "FLIP_BOOK": FLIP_BOOK}
    templates.globals |= {"PROMPT": PROMPT, "SKIP": SKIP, "PYODIDE": PYODIDE, "NUMPY": NUMPY}
    templates.filters |= {"prose": html_of, "scrolling_tables": scrolling_tables}
    templates.filters["python"] = lambda code: highlight(code, PythonLexer(), formatter)

    def write(page: Page) -> str:
        html = templates.get_template(page.template).render(page.content, page=page)
        write_file(folder / f"{page.name}.html", html.encode())
        return f"  {page.name}.html"

    yield write(Page("index", "Reusing old samples in natural policy gradient", "index.html", {}))
    pages = {page.name: page for page in (dashboard_page(), *lesson_pages)}
    scripts = {name: page.script(folder.resolve() / "frames", stops) for name, page in pages.items()}
    use_our_jupyter_folder()
    with TemporaryDirectory() as scratch:
        copy_notebooks(notebooks, Path(scratch))
        with closing(execute(scripts, Path(scratch))) as finished:
            yield from (write(pages[name]) for name in finished)
    if checks_off:
        yield f"The checks are off, because {checks_off}. Everything else works. Build again to turn them on."
