"""The dashboard as a reader meets it, in Chromium."""

import pytest
from pages import picture_changes, run_all, serious_faults, settled, slider_k, upload
from playwright.sync_api import expect
from servers import wait_until, write_notebook

from rnpg_teach.app.guides import TABS
from rnpg_teach.app.state import State


@pytest.mark.parametrize("view", TABS)
def test_k_moves_the_picture_and_both_are_in_sight(page, dashboard, view):
    page.goto(dashboard.url(f"view={view}&K=3"))
    settled(page, "K = 3")
    with picture_changes(page):
        slider_k(page).press("ArrowRight")
    settled(page, "K = 4")
    for part in (slider_k(page), page.locator(".rt-frame img").first, page.locator(".rt-caption")):
        expect(part).to_be_in_viewport(ratio=0.99)
    assert "K = 4" in page.locator(".rt-frame img").first.get_attribute("alt")
    assert all(slider.get_attribute("aria-label") for slider in page.get_by_role("slider").all())


def test_the_copied_link_has_no_token_and_reopens_the_state(page, dashboard):
    page.goto(dashboard.url())
    settled(page, "K = 5")
    page.get_by_role("button", name="Learning").click()
    page.get_by_label("Problem").select_option(label="kakade")
    page.wait_for_url("**problem=kakade**")
    page.get_by_role("slider", name="Batch size").press("ArrowRight")
    page.wait_for_url("**view=learning&problem=kakade&gamma=0.9&start=own&K=5&B=16&**")
    sentence = settled(page, "best α")
    page.get_by_role("button", name="Copy link").click()
    link = page.evaluate("navigator.clipboard.readText()")
    assert link == page.url
    assert "token" not in link
    page.goto(link)
    assert settled(page, "best α") == sentence


def test_saving_copying_and_resetting(page, dashboard):
    page.goto(dashboard.url("view=variance&K=3"))
    settled(page, "K = 3")
    saved = {}
    for button in ("Save picture", "Save CSV"):
        with page.expect_download() as download:
            page.get_by_role("button", name=button).click()
        saved[download.value.suggested_filename] = download.value.path().read_bytes()
    assert saved["variance-twin-K=3-B=8-alpha=0.01.png"].startswith(b"\x89PNG")
    assert (
        saved["variance-twin-K=3-B=8-alpha=0.01.csv"].decode("utf-8-sig")
        == State("variance", chosen={"K": 3}).view.csv()
    )
    page.get_by_role("button", name="Copy Python").click()
    assert "rt.Settings(K=3," in page.evaluate("navigator.clipboard.readText()")
    page.get_by_role("button", name="Reset").click()
    settled(page, "K = 5")
    expect(slider_k(page)).to_have_attribute("aria-valuetext", "5")
    page.go_back()
    settled(page, "K = 3")
    expect(slider_k(page)).to_have_attribute("aria-valuetext", "3")
    page.go_forward()
    settled(page, "K = 5")


def test_a_button_pressed_while_the_page_computes_acts_on_the_last_move(page, dashboard):
    page.goto(dashboard.url("view=learning&problem=Taxi-v4&K=3"))
    expect(page.locator(".rt-caption")).to_contain_text("K = 3")
    # In one go, so that the kernel cannot have heard of the later moves when the button is pressed.
    slider_k(page).evaluate("""async (slider) => {
        for (let k = 0; k < 4; k++) {
            slider.dispatchEvent(new KeyboardEvent("keydown", { key: "ArrowRight", bubbles: true }));
            await new Promise((next) => setTimeout(next, 20));
        }
        await navigator.clipboard.writeText("");
        document.querySelector("[data-query]").click();
    }""")
    assert "&K=7&" in wait_until(lambda: page.evaluate("navigator.clipboard.readText()"))


def test_a_seed_is_a_whole_number_as_typed(page, dashboard):
    page.goto(dashboard.url("view=variance&seed=4"))
    settled(page, "K = 5")
    seed = page.get_by_label("Seed")
    seed.clear()
    seed.press_sequentially("2.5")
    seed.press("Enter")
    expect(page.locator(".rt-notice")).to_contain_text("2.5 was not used")
    expect(seed).to_have_value("4")
    page.evaluate("navigator.clipboard.writeText('')")
    seed.fill("012")
    page.get_by_role("button", name="Copy link").click()
    assert "&seed=12&" in wait_until(lambda: page.evaluate("navigator.clipboard.readText()"))


def test_a_bad_link_and_an_impossible_setting_are_sentences(page, dashboard):
    page.goto(dashboard.url("K=%3Cb%3Emany&problem=grid&damping=0"))
    expect(page.locator(".rt-notice")).to_contain_text("“<b>many”, must be a whole number")
    expect(page.locator(".rt-caption")).to_contain_text("Set a larger damping")
    expect(page.locator(".rt-frame img").first).to_be_hidden()
    expect(page.get_by_role("button", name="Save picture")).to_be_disabled()
    page.get_by_role("slider", name="Damping").press("ArrowRight")
    settled(page, "K = 5")


def test_a_fast_drag_ends_on_its_last_value(page, dashboard):
    page.goto(dashboard.url("view=ode"))
    settled(page, "K = 5")
    track = page.locator(".rt-large .slider-container").bounding_box()
    slider_k(page).hover()
    page.mouse.down()
    page.mouse.move(track["x"] + track["width"] + 5, track["y"], steps=40)
    page.mouse.up()
    settled(page, "K = 50")
    page.wait_for_url("**K=50&**")


def test_it_works_in_jupyterlab_and_its_link_opens_under_voila(page, lab):
    page.goto(lab.url(path="/lab/tree/dashboard.ipynb"))
    run_all(page)
    settled(page, "K = 5")
    with picture_changes(page):
        slider_k(page).press("ArrowRight")
    settled(page, "K = 6")
    page.get_by_role("button", name="Copy link").click()
    page.goto(page.evaluate("navigator.clipboard.readText()"))
    assert "/voila/render/dashboard.ipynb?" in page.url
    settled(page, "K = 6")


def test_with_no_address_or_clipboard_copy_link_shows_a_cell_that_reopens_it(page, lab, lab_folder):
    write_notebook(
        lab_folder / "first.ipynb", "from rnpg_teach.app import Dashboard; Dashboard('view=ode&K=7')"
    )
    page.goto(lab.url(path="/lab/workspaces/no-address/tree/first.ipynb"))
    expect(page.locator(".jp-CodeCell")).to_be_visible()
    page.evaluate("""() => {  // as in VS Code
        document.getElementById("jupyter-config-data").remove();
        navigator.clipboard.writeText = () => Promise.reject();
    }""")
    run_all(page)
    sentence = settled(page, "K = 7")
    page.get_by_role("button", name="Copy link").click()
    cell = page.get_by_label("has no address here").input_value()
    slider_k(page).press("ArrowRight")
    expect(page.locator(".rt-clipped")).to_have_count(0)  # it no longer holds

    write_notebook(lab_folder / "second.ipynb", cell)
    page.goto(lab.url(path="/lab/workspaces/reopened/tree/second.ipynb"))
    run_all(page)
    assert settled(page, "K = 7") == sentence


def test_taxi_shows_its_progress_and_then_its_picture(page, dashboard):
    page.goto(dashboard.url("view=learning&problem=Taxi-v4&replications=128"))
    expect(page.get_by_role("progressbar")).to_be_visible()
    expect(page.locator(".rt-facts")).to_contain_text("501 states")
    settled(page, "the MDP itself 6.32746")


def test_a_refused_upload_is_in_sight_in_a_half_width_window(page, dashboard):
    page.set_viewport_size({"width": 683, "height": 768})
    page.goto(dashboard.url())
    settled(page, "K = 5")
    upload(page, "notes.txt", b"no table here")
    expect(page.get_by_role("alert").filter(has_text="No header")).to_be_in_viewport()


def test_the_template_goes_out_and_comes_back_as_an_upload(page, dashboard):
    page.goto(dashboard.url("view=learning"))
    settled(page, "K = 5")
    with page.expect_download() as download:
        page.get_by_role("link", name="template.csv").click()
    template = download.value.path().read_bytes()
    upload(page, "<b>$x$.csv", template)
    sentence = settled(page, "the MDP itself 5.55687")
    expect(page.get_by_label("Problem")).to_have_value("<b>$x$.csv")

    upload(page, "<b>$x$.csv", template.replace(b"0.7", b"0.5"))
    expect(page.locator(".rt-uploaded")).to_contain_text("<b>$x$.csv: The probabilities of state 'rested'")
    upload(page, "huge.csv", b" " * 12_000_000)
    expect(page.locator(".rt-own").get_by_role("alert")).to_contain_text("huge.csv is past the limit of 8 MB")
    assert settled(page, "K = 5") == sentence

    page.get_by_role("slider", name="Batch size").press("ArrowRight")
    page.wait_for_url("**B=64**")
    page.get_by_role("button", name="Reset").click()
    page.wait_for_url("**B=32**")
    page.go_back()
    expect(page.get_by_role("slider", name="Batch size")).to_have_attribute("aria-valuetext", "64")
    page.go_forward()
    assert settled(page, "After 1,920 samples") == sentence  # the upload is still there

    page.reload()
    expect(page.locator(".rt-caption")).to_contain_text("needs the file <b>$x$.csv")
    upload(page, "<b>$x$.csv", template)
    assert settled(page, "best α") == sentence


def test_play_runs_the_film_and_pause_holds_it(page, dashboard):
    page.goto(dashboard.url("n=0"))
    settled(page, "Step 0 ")
    page.get_by_role("button", name="Play").click()
    iteration = page.get_by_role("slider", name="Iteration n")
    wait_until(lambda: int(iteration.get_attribute("aria-valuetext")) > 5)
    page.get_by_role("button", name="Pause").click()
    expect(page.get_by_role("button", name="Play")).to_be_visible()
    page.wait_for_timeout(500)
    n = iteration.get_attribute("aria-valuetext")
    settled(page, f"Step {n} ")
    assert f"&n={n}" in page.url


def test_a_pin_stays_on_the_picture_and_in_the_link_until_it_is_removed(page, dashboard):
    page.goto(dashboard.url("view=learning&K=1"))
    settled(page, "K = 1")
    page.get_by_role("button", name="Pin", exact=True).click()
    slider_k(page).press("ArrowRight")
    sentence = settled(page, "With pin 1 (K = 1)")
    page.wait_for_url("**pin=K:1")
    page.reload()
    assert settled(page, "With pin 1 (K = 1)") == sentence
    page.get_by_text("How to read this").click()
    expect(page.get_by_text("lesson 7")).to_be_visible()
    assert serious_faults(page, "html") == []
    page.get_by_role("button", name="Remove pin 1").click()
    expect(page.locator(".rt-caption")).not_to_contain_text("pin 1")
