"""K's neighbours are on the page before the kernel hears of the move."""

from base64 import b64encode

from pages import settled, slider_k
from pictures import render
from playwright.sync_api import expect

from rnpg_teach.app.state import State

WATCH = """
window.sentAhead = new Set();
new MutationObserver(() => sentAhead.add(document.querySelector(".rt-previews data")?.dataset.k))
  .observe(document, { subtree: true, childList: true });
"""


def test_k_is_followed_without_the_kernel_until_another_control_moves(page, dashboard):
    query, cover = "view=variance&K=3&replications=16", page.locator(".rt-preview img")
    page.add_init_script(WATCH)
    page.goto(dashboard.url(query))
    settled(page, "K = 3")
    page.wait_for_function("window.sentAhead.has('4')")
    page.evaluate("""() => {
      const send = WebSocket.prototype.send, held = [];
      WebSocket.prototype.send = function (message) { held.push([this, message]); };
      window.letGo = () => {
        WebSocket.prototype.send = send;
        for (const [socket, message] of held) socket.send(message);
      };
    }""")
    slider_k(page).press("ArrowRight")
    expect(cover).to_be_visible()
    assert cover.bounding_box() == page.locator(".rt-frame img").first.bounding_box()
    jpeg = render(State.from_query(query)[0].view.but(K=4)).jpeg
    assert cover.get_attribute("src").partition(",")[2] == b64encode(jpeg).decode()
    assert "K = 3" in page.locator(".rt-caption").inner_text()
    page.evaluate("letGo()")
    settled(page, "K = 4")
    page.get_by_role("slider", name="Batch size").press("ArrowRight")
    expect(cover).to_have_count(0)
