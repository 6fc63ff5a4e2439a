// What ipywidgets cannot do from Python: accessible names, the address bar, the clipboard, downloads.
// page.py runs this once on a page, inside a function.
const config = JSON.parse(document.getElementById("jupyter-config-data")?.textContent ?? "{}");
const underVoila = "voila" in document.body.dataset;
const hasAddress = underVoila || "baseUrl" in config; // in Colab or VS Code, an output has none to share
const FOLD = '.rt-fold [class*="Collapse-header"]'; // the prefix differs between ipywidgets 7 and 8
const each = (selector, action) => document.querySelectorAll(selector).forEach(action);
const set = (element, name, value) => {
  if (element && element.getAttribute(name) !== value) element.setAttribute(name, value);
};
const isPlaying = (within) => [...within.querySelectorAll(".rt-play")].some((play) => play.textContent.includes("Pause"));

function nameControls() {
  each(".rt-knob", (knob) => {
    const slider = knob.querySelector("[role=slider], .ui-slider-handle");
    const readout = knob.querySelector(".widget-readout");
    set(slider, "role", "slider");
    set(slider, "aria-label", knob.querySelector(".widget-label")?.textContent ?? "");
    set(slider, "aria-valuetext", readout?.textContent ?? "");
    set(slider, "aria-disabled", String(Boolean(knob.querySelector("[disabled], .ui-state-disabled"))));
    set(readout, "contenteditable", "false");
    knob.querySelector('[title="null"]')?.removeAttribute("title");
  });
  each(".rt-upload", (button) => {
    const words = button.lastChild; // the widget adds a count of files, which means nothing here
    if (words?.data?.endsWith(")")) words.data = words.data.replace(/ \(\d+\)$/, "");
  });
  each(".rt-tabs button", (tab) => set(tab, "aria-pressed", String(tab.classList.contains("mod-active"))));
  each(".rt-caption", (caption) => set(caption, "aria-live", "polite"));
  each(".rt-picture", (picture) => {
    const sentence = picture.querySelector(".rt-caption p[data-titles]");
    set(picture.querySelector("img"), "alt", sentence ? `${sentence.dataset.titles} ${sentence.textContent}` : "");
  });
  each(".rt-frame img + img", (half) => {
    set(half, "alt", "");
    set(half, "aria-hidden", "true");
  });
  each(FOLD, (header) => {
    set(header, "role", "button");
    set(header, "tabindex", "0");
    set(header, "aria-expanded", String(header.parentElement.matches('[class*="Collapse-open"]')));
  });
}

// Built from the path alone, so that the token stays out of it.
function link(query) {
  const notebook = location.pathname.match(/\/tree\/(.*\.ipynb)$/)?.[1] ?? "dashboard.ipynb";
  const path = underVoila ? location.pathname : `${config.baseUrl}voila/render/${notebook}`;
  return `${location.origin}${path}?${query}`;
}

// A busy kernel has not yet heard of the latest move, and what it last sent is of an earlier one.
function caughtUp(dashboard) {
  const shown = JSON.parse(dashboard.querySelector("[data-shown]")?.dataset.shown ?? "{}");
  const plain = (text) => text?.replace(/\s+/g, " ").trim();
  const readings = [...dashboard.querySelectorAll(".rt-knob")].map((knob) => [
    knob.querySelector(".widget-label").textContent,
    knob.querySelector(".widget-readout")?.textContent ?? knob.querySelector("select")?.value
      ?? String(knob.querySelector("input").valueAsNumber),
  ]);
  readings.push(["View", dashboard.querySelector(".rt-tabs .mod-active")?.textContent]);
  return readings.every(([label, reading]) => plain(shown[label]) === plain(reading));
}

// So a button under the picture waits until it has. The kernel replaces the copy buttons meanwhile.
let waiting;
function holdBack(event, button) {
  const dashboard = button.closest(".rt-dashboard");
  event.stopPropagation();
  dashboard.classList.add("rt-waiting");
  waiting = { dashboard, place: [...dashboard.querySelectorAll(".rt-actions button")].indexOf(button) };
}

// Whatever the reader does next withdraws a press that is still waiting.
for (const kind of ["pointerdown", "keydown"]) {
  document.addEventListener(kind, () => {
    waiting?.dashboard.classList.remove("rt-waiting");
    waiting = undefined;
  }, { capture: true });
}

function release() {
  if (!waiting || !caughtUp(waiting.dashboard)) return;
  const { dashboard, place } = waiting;
  waiting = undefined;
  dashboard.classList.remove("rt-waiting");
  dashboard.querySelectorAll(".rt-actions button")[place].click();
}

// Only Colab's page has this button: see colab.py. Its text changes when a press has been answered.
function nudge(button) {
  const widget = button.closest(".rt");
  const playing = isPlaying(widget);
  if (button.dataset.pressedAt === button.textContent || !(playing || widget.querySelector(".rt-busy"))) return;
  button.dataset.pressedAt = button.textContent;
  setTimeout(() => button.click(), playing ? 30 : 250);
}

// The pictures that preview.py has sent ahead. One of them covers the kernel's while K's slider is at its value.
const previews = new WeakMap();
function preview(picture, kernelAnswered = false) {
  const sent = picture.querySelector(".rt-previews data");
  if (!sent) return;
  const { series, label, k } = sent.dataset;
  if (previews.get(picture)?.series !== series) previews.set(picture, { series, images: new Map() });
  const known = previews.get(picture);
  if (k && !known.images.has(k)) {
    known.label = label;
    known.images.set(k, Object.assign(new Image(), { src: sent.value }));
    known.images.get(k).decode().catch(() => {});
  }
  const knobs = [...picture.closest(".rt").querySelectorAll(".rt-knob")];
  const slider = knobs.find((knob) => knob.querySelector(".widget-label")?.textContent === known.label);
  const reading = slider?.querySelector(".widget-readout")?.textContent;
  const cover = picture.querySelector(".rt-preview");
  const image = known.images.get(reading);
  if (image && cover?.dataset.shows !== `${series} ${reading}`) {
    const next = Object.assign(document.createElement("div"), { className: "rt-preview" });
    next.dataset.shows = `${series} ${reading}`;
    next.append(Object.assign(image.cloneNode(), { alt: "" }));
    cover?.remove();
    picture.querySelector(".rt-frame").append(next);
  } else if (!image && (kernelAnswered || !cover?.dataset.shows.startsWith(`${series} `))) {
    cover?.remove(); // any sooner, and an older picture might show through
  }
}
document.addEventListener("load", ({ target }) => {
  if (target.matches?.(".rt-frame > img")) preview(target.closest(".rt-picture"), true);
}, { capture: true });

let downloaded, followed;
function follow() {
  nameControls();
  each(".rt-nudge", nudge);
  each(".rt-hello:not([data-sent])", (hello) => {
    hello.dataset.sent = "";
    hello.click();
  });
  const query = document.querySelector(".rt-copy[data-query]")?.dataset.query;
  // A new address costs the browser as much as a picture, so a film gets one only when it stops.
  if (underVoila && query && query !== followed && !isPlaying(document)) {
    history.replaceState(null, "", link((followed = query)));
  }
  each(".rt-clipped", (note) => {
    if (note.dataset.query !== note.parentElement.querySelector("[data-query]")?.dataset.query) note.remove();
  });
  release();
  const download = document.querySelector(".rt-download a");
  if (download && download.dataset.download !== downloaded) {
    downloaded = download.dataset.download;
    download.click();
  }
}

// Reset gets an entry of its own in the history. Going back does not reload, so an upload is kept.
function travel() {
  const address = document.querySelector(".rt-address input");
  if (!address) return;
  address.value = location.search;
  address.dispatchEvent(new Event("input", { bubbles: true }));
}

// Below the buttons, since VS Code lets an output open no dialogue.
function showText(actions, words, text) {
  const label = Object.assign(document.createElement("label"), { className: "rt-clipped", textContent: words });
  const box = Object.assign(document.createElement("textarea"), { readOnly: true, rows: 5, value: text });
  label.dataset.query = actions.querySelector("[data-query]").dataset.query; // it goes when the settings move on
  label.append(box);
  actions.append(label);
  box.select();
}

async function copy(button) {
  const actions = button.closest(".rt-actions");
  const { query } = button.dataset;
  const asCell = query !== undefined && !hasAddress;
  const cell = `from rnpg_teach.app import Dashboard\n\nDashboard(${JSON.stringify(query)})`;
  const text = button.dataset.text ?? (asCell ? cell : link(query));
  let words = asCell ? "A dashboard has no address here. To reopen this one, paste this code into a cell. " : "";
  try {
    await navigator.clipboard.writeText(text);
    button.classList.add("rt-copied");
    setTimeout(() => button.classList.remove("rt-copied"), 1500);
  } catch {
    words += "The browser keeps its clipboard from this page, so copy from here:";
  }
  actions.querySelector(".rt-clipped")?.remove();
  if (words) showText(actions, words, text);
}

// Jupyter drops a large upload without a word, so the browser has to refuse it. The widget's file input
// is not on the page: the only way to reach it is as its button clicks it.
function guardUpload(button) {
  const own = button.closest(".rt-own");
  const limit = Number(own.querySelector("[data-limit]").dataset.limit);
  own.querySelector(".rt-error")?.remove();
  HTMLInputElement.prototype.click = function () {
    delete HTMLInputElement.prototype.click;
    this.addEventListener("change", (event) => {
      const file = this.files[0];
      if (!(file?.size > limit)) return;
      event.stopImmediatePropagation();
      const text = `${file.name} is past the limit of ${limit / 1e6} MB, so nothing has changed. Use rt.load in a notebook.`;
      own.append(Object.assign(document.createElement("p"), { className: "rt-error", role: "alert", textContent: text }));
    }, { capture: true, once: true });
    this.click();
  };
}

document.addEventListener("click", ({ target }) => {
  const button = target.closest?.(".rt-upload");
  if (button) guardUpload(button);
}, { capture: true });
document.addEventListener("click", (event) => {
  const button = event.target.closest?.(".rt-actions button");
  if (!button) return;
  if (!caughtUp(button.closest(".rt-dashboard"))) holdBack(event, button);
  else if (button.matches(".rt-copy")) copy(button);
  else if (button.matches(".rt-reset") && underVoila) history.pushState(null, "", location.href);
}, { capture: true });
if (underVoila) addEventListener("popstate", travel);
document.addEventListener("keydown", (event) => {
  if (event.target.matches?.(FOLD) && ["Enter", " "].includes(event.key)) {
    event.preventDefault();
    event.target.click();
  }
});

// Widgets notice when their kernel restarts, but not when it is shut down. JupyterLab's indicator does.
new MutationObserver((changes) => {
  for (const { target } of changes) {
    if (["terminating", "dead", "disconnected"].includes(target.dataset.status)) {
      const widgets = target.closest(".jp-NotebookPanel")?.querySelectorAll(".rt, .rt-picture");
      widgets?.forEach((widget) => widget.classList.add("jupyter-widgets-disconnected"));
    }
  }
}).observe(document.body, { subtree: true, attributeFilter: ["data-status"] });

let due = false;
new MutationObserver(() => {
  each(".rt-picture", (picture) => preview(picture));
  if (due) return;
  due = true;
  requestAnimationFrame(() => {
    due = false;
    follow();
  });
}).observe(document.body, { subtree: true, childList: true, attributeFilter: ["class", "aria-valuetext"] });
follow();
