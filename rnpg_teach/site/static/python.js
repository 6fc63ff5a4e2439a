// The page's side of worker.js, which starts at the first check.
const python = (() => {
  let worker = null;
  let settle = null;

  function whyOff() {
    const atBuild = document.documentElement.dataset.checksOff;
    if (atBuild) return `The checks are off on this copy of the site: when it was built, ${atBuild}.`;
    if (location.protocol !== "file:") return "";
    return (
      "The checks are off, because a browser will not start Python for a page that was opened from a disk. " +
      "To turn them on, run “python -m http.server --bind 127.0.0.1” in the site's folder, and open the address that it prints. " +
      "Answers that you type here will not follow you there."
    );
  }

  // Ending the worker is the only way to stop a loop. An interrupt needs headers that a static host cannot send.
  function end(outcome, message) {
    worker?.terminate();
    worker = null;
    settle({ outcome, message });
  }

  // Resolves to { outcome, message, printed }. `report` hears of each step as (words, share done or null).
  function judge(exercise, cells, report) {
    return new Promise((resolve) => {
      settle = resolve;
      const fail = (reason) => end("failed", `The check could not run. ${reason} Press Check to try again.`);
      worker ??= new Worker("worker.js", { type: "module" });
      worker.onerror = (error) => fail(error.message || "Python could not be fetched from this site.");
      worker.onmessage = ({ data }) => {
        if (data.verdict) resolve(data.verdict);
        else if (data.failure) fail(data.failure);
        else report(data.doing, data.done);
      };
      worker.postMessage({ exercise, cells });
    });
  }

  const stop = () => end("stopped", "Stopped. If the check would not end, look for a loop that never finishes.");
  return { whyOff, judge, stop };
})();
