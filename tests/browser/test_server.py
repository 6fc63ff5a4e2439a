"""The servers and the page around the dashboard, tried with a small notebook that reports on its kernel."""

import json
import re
import signal
import sys
from urllib.parse import urlsplit

import psutil
import pytest
from playwright.sync_api import expect
from servers import RNPG_TEACH, SERVE, running, wait_until, write_notebook

PROBE = """
import json, os, sys
import ipywidgets as w
from ipykernel import get_connection_info

facts = dict(pid=os.getpid(), prefix=sys.prefix, query=os.environ.get("QUERY_STRING"),
             threads=os.environ.get("OPENBLAS_NUM_THREADS"), encrypted="curve" in get_connection_info())
slider, square = w.IntSlider(3), w.Label()
slider.observe(lambda change: setattr(square, "value", f"square {change.new ** 2}"), "value")
w.VBox([w.Label(json.dumps(facts)), slider, square])
"""


def write_probe(folder):
    return write_notebook(folder / "probe.ipynb", PROBE)


def start(kind, home):
    """A server of either kind, for a user whose own `python3` kernel is another Python's."""
    other = home / "jupyter_data_dir/kernels/python3"
    other.mkdir(parents=True)
    spec = {"argv": [str(home / "no-such-python")], "display_name": "Other", "language": "python"}
    (other / "kernel.json").write_text(json.dumps(spec))
    (home / "private.png").write_text("private")
    probe = write_probe(home)
    command = {
        "dashboard": [sys.executable, "-c", SERVE, probe],
        "lab": [RNPG_TEACH, "lab", home, "--no-browser", "--port=0"],
    }[kind]
    return running(command, home, env={"JUPYTER_PREFER_ENV_PATH": "0"})


def probe_path(server):
    return "/" if server.path == "/" else "/voila/render/probe.ipynb"


def facts(page):
    return json.loads(page.get_by_text('{"pid"').inner_text())


def open_probe(page, server, query=""):
    page.goto(server.url(query, path=probe_path(server)))
    return facts(page)


def assert_live(page):
    page.get_by_role("slider").press("ArrowRight")
    expect(page.get_by_text("square 16")).to_be_visible()


@pytest.fixture(scope="module", params=["dashboard", "lab"])
def server(request, browser, tmp_path_factory):
    with start(request.param, tmp_path_factory.mktemp("probe")) as server:
        yield server


def test_a_link_opens_a_live_page_on_our_kernel(page, server):
    kernel = open_probe(page, server, "view=ode&K=3&template=none&theme=none")
    assert "view=ode&K=3" in kernel["query"]
    assert (kernel["prefix"], kernel["threads"]) == (sys.prefix, "1")
    assert kernel["encrypted"]
    assert_live(page)
    assert "token" not in page.url
    assert "view=ode&K=3" in page.url
    expect(page).to_have_title(re.compile("natural policy gradient"))
    expect(page.locator("html")).to_have_attribute("lang", "en")
    expect(page.locator("#rnpg-loading")).to_be_hidden()
    expect(page.locator("#rnpg-lost")).to_be_hidden()
    corner = page.locator(".widget-vbox").bounding_box()
    assert max(corner["x"], corner["y"]) <= 4


@pytest.mark.parametrize("whole", [False, True], ids=["the token", "the printed address"])
def test_a_link_without_the_token_asks_for_it_and_keeps_its_query(page, server, complaints, whole):
    page.goto(f"{server.origin}{probe_path(server)}?view=ode&K=3")
    field = page.locator("input[name=password]").first
    field.fill("wrong")
    field.press("Enter")
    expect(page.get_by_text(re.compile("not the token|Invalid credentials"))).to_be_visible()
    assert "401" in complaints.pop()
    field.fill(f" {server.url()} " if whole else server.token)
    field.press("Enter")
    assert facts(page)["query"] == "view=ode&K=3"


def test_it_listens_on_loopback_only(server):
    sockets = psutil.Process(server.process.pid).net_connections()
    assert {s.laddr.ip for s in sockets if s.status == psutil.CONN_LISTEN} == {"127.0.0.1"}


@pytest.mark.parametrize("path", ["/voila/files/private.png", "/private.png", "/files/private.png"])
def test_files_beside_the_notebook_are_not_served(page, server, path):
    assert page.request.get(server.origin + path).body() != b"private"


def test_closing_the_page_ends_its_kernel(page, server):
    pid = open_probe(page, server)["pid"]
    page.close(run_before_unload=True)
    wait_until(lambda: page.context.cookies() and not psutil.pid_exists(pid))


def test_a_dead_kernel_is_reported_and_reload_returns_to_the_same_address(page, server):
    first = open_probe(page, server, "K=7")
    psutil.Process(first["pid"]).kill()
    expect(page.get_by_role("alert")).to_contain_text("Python has stopped")
    with page.expect_navigation():
        page.get_by_role("button", name="Reload").click()
    assert facts(page)["query"] == "K=7"
    assert_live(page)
    expect(page.locator("#rnpg-lost")).to_be_hidden()


def test_a_kernel_that_the_server_shuts_down_is_reported(page, server):
    open_probe(page, server)
    kernel_id = json.loads(page.locator("#jupyter-config-data").text_content())["kernelId"]
    assert page.request.delete(server.url(path=f"/api/kernels/{kernel_id}")).ok
    expect(page.get_by_role("alert")).to_contain_text("Python has stopped")


def test_a_page_that_loads_after_its_kernel_has_gone_says_so(page, server, complaints):
    def end_it_first(route):
        assert page.request.delete(server.url(path=urlsplit(route.request.url).path)).ok
        route.continue_()

    page.route(re.compile(r"/api/kernels/[\w-]+(\?|$)"), end_it_first, times=1)
    page.goto(server.url(path=probe_path(server)))
    expect(page.get_by_role("alert")).to_contain_text("Python has stopped")
    with page.expect_navigation():
        page.get_by_role("button", name="Reload").click()
    assert_live(page)
    complaints.clear()


def test_a_kernel_whose_page_never_connects_is_culled(page, tmp_path):
    impatient = "from rnpg_teach.launch import dashboard; dashboard.ABANDONED_SECONDS = 4" + SERVE
    with running([sys.executable, "-c", impatient, write_probe(tmp_path)], tmp_path) as server:
        kernel_id = re.search(r'"kernelId": "([\w-]+)"', page.request.get(server.url()).text())[1]
        kernel = server.url(path=f"/api/kernels/{kernel_id}")
        assert page.request.get(kernel).ok
        wait_until(lambda: page.request.get(kernel).status == 404)


@pytest.mark.parametrize("kind", ["dashboard", "lab"])
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM], ids=["Ctrl-C", "SIGTERM"])
def test_stopping_leaves_no_kernel_and_the_page_says_so(page, complaints, tmp_path, kind, stop):
    with start(kind, tmp_path) as server:
        pid = open_probe(page, server)["pid"]
        server.process.send_signal(stop)
        assert server.process.wait(60) == 0
        assert not psutil.pid_exists(pid)
        assert "Traceback" not in server.output()
    expect(page.get_by_role("alert")).to_contain_text("The server is not answering")
    page.goto("about:blank")
    complaints[:] = [text for text in complaints if "127.0.0.1" not in text]  # its attempts to reconnect


def test_jupyterlab_opens_on_lesson_0_until_a_lesson_has_been_worked_on(page, tmp_path):
    command = [RNPG_TEACH, "lab", tmp_path / "mine", "--no-browser", "--port=0"]
    with running(command, tmp_path) as server:
        page.goto(server.url())
        expect(page.get_by_role("heading", name="0. What will I see?")).to_be_visible()
        page.goto("about:blank")
    with (tmp_path / "mine/03_reuse.ipynb").open("a") as lesson:
        lesson.write("\n")
    with running(command, tmp_path) as server:
        assert server.path == "/lab"


def test_jupyterlab_opens_with_no_news_prompt(page, lab):
    page.goto(lab.url(path="/lab/workspaces/fresh"))  # other tests leave notebooks open in the default one
    expect(page.locator(".jp-DirListing-itemText", has_text="dashboard.ipynb")).to_be_visible()
    expect(page.locator(".jp-LauncherCard").first).to_be_visible()
    expect(page.get_by_text("Jupyter news")).to_have_count(0)
