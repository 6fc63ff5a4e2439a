// A reader's answers, kept by the browser under each exercise's name as { code, verdict }.
// "Start again" leaves {}, so that an answer which was thrown away differs from one that the browser has lost.
// Whatever has data-follows="name" gets the class "passed" while that answer's verdict is "right".
const answers = (() => {
  const PREFIX = "rnpg-teach/answer/";
  const unsaved = new Map(); // what the browser refused to keep
  const listeners = [];

  function get(name) {
    if (unsaved.has(name)) return unsaved.get(name);
    try {
      return JSON.parse(localStorage.getItem(PREFIX + name));
    } catch {
      return null;
    }
  }

  function set(name, answer) {
    try {
      localStorage.setItem(PREFIX + name, JSON.stringify(answer));
      unsaved.delete(name);
    } catch {
      unsaved.set(name, answer);
    }
    announce();
  }

  function follow(listener) {
    listeners.push(listener);
    listener();
  }

  const announce = () => listeners.forEach((listener) => listener());
  const passed = (name) => get(name)?.verdict?.outcome === "right";
  const isUnsaved = (name) => Boolean(unsaved.get(name)?.code);
  addEventListener("storage", announce); // from another tab
  addEventListener("pageshow", announce); // the Back button can bring a page back as it was left
  addEventListener("beforeunload", (event) => [...unsaved.keys()].some(isUnsaved) && event.preventDefault());
  follow(() => {
    for (const element of document.querySelectorAll("[data-follows]")) {
      element.classList.toggle("passed", passed(element.dataset.follows));
    }
  });
  return { get, set, follow, passed, isUnsaved };
})();
