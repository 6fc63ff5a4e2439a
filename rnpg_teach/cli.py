"""The `rnpg-teach` command."""

import argparse
from collections.abc import Callable, Sequence
from pathlib import Path

from .launch import LaunchError
from .launch.binder import launch_links
from .launch.colab import published_at, write_for_colab
from .launch.notebooks import copy_notebooks, shipped_notebooks, summary, untouched
from .site import STOPS


def main(argv: Sequence[str] | None = None) -> None:
    """Run the command line. A failure ends with one sentence and status 1."""
    parser = _parser()
    args = parser.parse_args(argv)
    try:
        args.run(args)
    except (LaunchError, OSError) as error:
        parser.exit(1, f"{parser.prog}: {error}\n")
    except KeyboardInterrupt:
        parser.exit(130, f"{parser.prog}: Interrupted.\n")


def _dashboard(args: argparse.Namespace) -> None:
    from .launch.dashboard import serve_dashboard  # Jupyter is slow to import, and --help does not need it

    serve_dashboard(shipped_notebooks() / "dashboard.ipynb", port=args.port, browser=args.browser)


def _lab(args: argparse.Namespace) -> None:
    from .launch.lab import serve_lab

    _copy(args)
    # Once a lesson has been worked on, JupyterLab reopens whatever was open.
    first = "00_overview.ipynb" if untouched(shipped_notebooks(), args.folder) else ""
    serve_lab(args.folder, port=args.port, browser=args.browser, first=first)


def _copy(args: argparse.Namespace) -> None:
    read: Callable[[Path], bytes] = Path.read_bytes
    if args.solved:
        from .course.solved import read_solved as read
    done = summary(copy_notebooks(shipped_notebooks(), args.folder, read))
    print(f"{'Solved notebooks' if args.solved else 'Notebooks'} in {args.folder.absolute()}: {done}.")


def _site(args: argparse.Namespace) -> None:
    from .site.build import build_site

    for line in build_site(shipped_notebooks(), args.folder, stops=args.stops):
        print(line, flush=True)
    print(f"Open {(args.folder / 'index.html').absolute()} to read it. The checks need a web server.")


def _binder(args: argparse.Namespace) -> None:
    for name, link in launch_links(args.address, ref=args.ref).items():
        print(f"{name}: {link}")


def _colab(args: argparse.Namespace) -> None:
    published = published_at(args.address, args.ref, args.folder)
    links = write_for_colab(shipped_notebooks(), args.folder, published)
    for name, link in links.items():
        print(f"{Path(name).stem}: {link}")
    branch = "the default branch" if args.ref == "HEAD" else args.ref
    print(
        f"\nWrote {len(links)} notebooks in {args.folder.absolute()}. The links work once {branch} of "
        f"{published.repository.url} holds them as {published.path('*.ipynb')}: commit and push them."
    )


def _whole_number(low: int, high: int) -> Callable[[str], int]:
    def read(text: str) -> int:
        if not (text.isdecimal() and low <= int(text) <= high):
            raise argparse.ArgumentTypeError(f"must be a whole number from {low} to {high}, not {text!r}")
        return int(text)

    return read


def _folder(text: str) -> Path:
    return Path(text).expanduser()  # Windows shells leave ~ as it is


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="rnpg-teach", description="Natural policy gradient, and what reusing old samples does to it."
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    server = argparse.ArgumentParser(add_help=False)
    server.add_argument(
        "--port", type=_whole_number(0, 65535), help="listen on this port and no other; 0 takes any free one"
    )
    server.add_argument("--no-browser", dest="browser", action="store_false", help="only print the address")

    dashboard = commands.add_parser("dashboard", parents=[server], help="open the dashboard")
    dashboard.set_defaults(run=_dashboard)

    lab = commands.add_parser("lab", parents=[server], help="open your copy of the notebooks in JupyterLab")
    lab.add_argument(
        "folder",
        metavar="DIR",
        type=_folder,
        nargs="?",
        default="rnpg-notebooks",
        help="where your copy lives; it is made, or brought up to date (default: %(default)s)",
    )
    lab.set_defaults(run=_lab, solved=False)

    copy = commands.add_parser(
        "copy", help="copy the notebooks into a folder, or update yours and keep your work"
    )
    copy.add_argument("folder", metavar="DIR", type=_folder, help="the folder; it is made if need be")
    copy.add_argument("--solved", action="store_true", help="with every exercise answered")
    copy.set_defaults(run=_copy)

    site = commands.add_parser("site", help="build the course as a web site, with working exercises")
    site.add_argument("folder", metavar="DIR", type=_folder, help="a new folder, or an earlier site's")
    site.add_argument(
        "--stops",
        type=_whole_number(2, 100),
        default=STOPS,
        metavar="N",
        help="the most values of each control to draw pictures for (default: %(default)s)",
    )
    site.set_defaults(run=_site)

    public = argparse.ArgumentParser(add_help=False)
    public.add_argument("address", metavar="ADDRESS", help="the address that the repository is cloned from")
    public.add_argument("--ref", default="HEAD", help="a branch, tag or commit (default: %(default)s)")

    binder = commands.add_parser(
        "binder", parents=[public], help="print the Binder launch links for a public repository"
    )
    binder.set_defaults(run=_binder)

    colab = commands.add_parser(
        "colab", parents=[public], help="write the notebooks for Colab, and print their links"
    )
    colab.add_argument(
        "--folder",
        metavar="DIR",
        type=_folder,
        default="colab",
        help="where to write them, in your clone of the repository (default: %(default)s)",
    )
    colab.set_defaults(run=_colab)
    return parser
