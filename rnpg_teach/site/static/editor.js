// The keys that make a <textarea> fit for Python.
function codeEditor(area, submit) {
  const INDENT = "    ";
  let leaving = false; // Esc lets the next Tab move on, so that the keyboard is never trapped

  // Unlike setting the value, this can be undone.
  const type = (text) => document.execCommand(text ? "insertText" : "delete", false, text);
  const lineStart = (place) => area.value.slice(0, place).lastIndexOf("\n") + 1;
  const beforeCaret = () => area.value.slice(lineStart(area.selectionStart), area.selectionStart);

  function shiftLines(outwards) {
    const { selectionStart, selectionEnd, value } = area;
    const start = lineStart(selectionStart);
    const end = `${value}\n`.indexOf("\n", Math.max(selectionStart, selectionEnd - 1));
    const lines = value.slice(start, end);
    const shifted = outwards ? lines.replace(/^( {1,4}|\t)/gm, "") : lines.replace(/^(?=.)/gm, INDENT);
    if (shifted === lines) return;
    area.setSelectionRange(start, end);
    type(shifted);
    const caret = Math.max(start, selectionStart + shifted.length - lines.length);
    if (selectionStart === selectionEnd) area.setSelectionRange(caret, caret);
    else area.setSelectionRange(start, start + shifted.length);
  }

  area.addEventListener("keydown", (event) => {
    const { key, shiftKey, ctrlKey, metaKey, altKey } = event;
    const selecting = area.selectionStart !== area.selectionEnd;
    const indenting = key === "Tab" && !leaving && !(ctrlKey || metaKey || altKey);
    if (key !== "Shift") leaving = key === "Escape";
    if (event.isComposing) return;
    if (key === "Enter" && (shiftKey || ctrlKey || metaKey)) submit();
    else if (key === "Enter") type(`\n${beforeCaret().match(/^\s*/)[0]}${/:\s*$/.test(beforeCaret()) ? INDENT : ""}`);
    else if (indenting && (shiftKey || selecting)) shiftLines(shiftKey);
    else if (indenting) type(INDENT.slice(beforeCaret().length % INDENT.length));
    else if (key === "Backspace" && !selecting && /^( {4})+$/.test(beforeCaret())) shiftLines(true);
    else return;
    event.preventDefault();
  });
}
