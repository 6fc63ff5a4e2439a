// Each exercise's editor, buttons and verdict, and the lesson as a notebook with the answers in it.
(() => {
  const MARKS = { right: "✓", wrong: "✗" };
  const UNSAVED = "This browser will not keep your answer. Download the notebook before you leave.";
  const boxes = [...document.querySelectorAll(".exercise")];
  const stored = document.getElementById("notebook");
  let checking = null; // the box whose check is running

  for (const line of document.querySelectorAll(".trouble")) line.textContent = python.whyOff();

  function notebookWithAnswers() {
    const notebook = JSON.parse(JSON.parse(stored.textContent));
    for (const box of boxes) {
      const cell = notebook.cells.find(({ id }) => id === box.dataset.cell);
      cell.source = box.querySelector("textarea").value;
    }
    return notebook;
  }

  function codeUpTo(box) {
    const cells = notebookWithAnswers().cells.filter((cell) => cell.cell_type === "code");
    const last = cells.findIndex(({ id }) => id === box.dataset.cell);
    return cells.slice(0, last + 1).map(({ source }) => [source].flat().join(""));
  }

  function enableButtons() {
    for (const box of boxes) {
      box.querySelector(".check").disabled = Boolean(python.whyOff() || checking);
      box.querySelector(".stop").hidden = box !== checking;
    }
  }

  function setUp(box) {
    const name = box.id;
    const [area, verdictLine, printed, trouble, stop] = ["textarea", ".verdict", ".printed", ".trouble", ".stop"].map(
      (selector) => box.querySelector(selector),
    );

    function say(words, outcome = "") {
      verdictLine.dataset.outcome = outcome;
      if (verdictLine.textContent !== words) verdictLine.textContent = words; // or it is read aloud again
    }

    function show() {
      // If the browser's storage has been cleared, the editor holds the only copy. So that is saved again.
      if (!answers.get(name) && area.value !== area.defaultValue) return answers.set(name, { code: area.value });
      const { code = area.defaultValue, verdict } = answers.get(name) ?? {};
      if (area.value !== code) area.value = code;
      area.rows = code.split("\n").length + 1;
      trouble.textContent = [python.whyOff(), answers.isUnsaved(name) ? UNSAVED : ""].join(" ").trim();
      if (checking === box) return;
      printed.textContent = verdict?.printed ?? "";
      say(verdict ? `${MARKS[verdict.outcome] ?? "○"} ${verdict.message}` : "", verdict?.outcome);
    }

    function report(doing, done) {
      say(doing, "busy");
      const bar = verdictLine.querySelector("progress") ?? verdictLine.appendChild(document.createElement("progress"));
      bar.ariaHidden = true;
      if (done !== null) bar.value = done;
    }

    async function check() {
      if (checking || python.whyOff()) return;
      const code = area.value;
      const pressed = document.activeElement.matches(".check");
      checking = box;
      enableButtons();
      if (pressed) stop.focus(); // a disabled button would drop the keyboard's place
      report("Checking…", null);
      const verdict = await python.judge(name, codeUpTo(box), report);
      const refocus = document.activeElement === stop;
      checking = null;
      enableButtons();
      if (refocus) box.querySelector(".check").focus();
      if (area.value === code) answers.set(name, { code, verdict });
      else say("Your code changed during the check. Press Check again.", "blank");
    }

    codeEditor(area, check);
    area.addEventListener("input", () => answers.set(name, { code: area.value }));
    box.querySelector(".check").addEventListener("click", check);
    stop.addEventListener("click", python.stop);
    box.querySelector(".reset").addEventListener("click", () => {
      if (area.value === area.defaultValue || confirm(`Throw away your ${name}?`)) answers.set(name, {});
    });
    answers.follow(show);
    area.readOnly = false; // until now, what was typed would not have been kept
  }

  boxes.forEach(setUp);
  enableButtons();

  for (const button of document.querySelectorAll(".download")) {
    button.addEventListener("click", () => {
      const text = `${JSON.stringify(notebookWithAnswers(), null, 1)}\n`;
      const href = URL.createObjectURL(new Blob([text], { type: "application/x-ipynb+json" }));
      Object.assign(document.createElement("a"), { href, download: stored.dataset.file }).click();
    });
  }
})();
