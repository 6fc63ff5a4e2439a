"use strict";

// The server has swapped the token for a cookie. Keep it out of bookmarks and off the projector.
{
  const address = new URL(location.href);
  if (address.searchParams.has("token")) {
    address.searchParams.delete("token");
    history.replaceState(history.state, "", address);
  }
}

// Voilà ends a page's kernel with a request that must repeat this cookie, but never sets the cookie.
if (!/\b_xsrf=/.test(document.cookie)) {
  const bytes = [...crypto.getRandomValues(new Uint8Array(16))];
  const secret = bytes.map((byte) => byte.toString(16).padStart(2, "0")).join("");
  document.cookie = `_xsrf=${secret}; path=/; samesite=lax`;
}

// Voilà's markup calls these three. The loading message needs none: page.css hides it.
window.voila_process = window.voila_heartbeat = window.voila_finish = () => {};

{
  const KERNEL_LOST = "Python has stopped, so the controls no longer work. Reloading keeps your settings.";
  const SERVER_LOST = "The server is not answering. If it was stopped, start it again, then reload.";
  let kernelLost = false;
  let leaving = false;

  const say = (text) => {
    const notice = document.getElementById("rnpg-lost");
    notice.firstElementChild.textContent = text;
    notice.hidden = !text || leaving;
  };

  const watch = (kernel) => {
    const report = () => {
      // A restarted kernel is as good as dead: it has none of this page's widgets.
      kernelLost ||= ["dead", "restarting", "autorestarting"].includes(kernel.status);
      const serverLost = kernel.connectionStatus !== "connected" && kernel.status !== "dead";
      say(serverLost ? SERVER_LOST : kernelLost ? KERNEL_LOST : "");
    };
    kernel.statusChanged.connect(report);
    kernel.connectionStatusChanged.connect(report);
    // A kernel that is shut down on purpose closes no socket. It only announces that it is going.
    kernel.iopubMessage.connect((_, message) => {
      kernelLost ||= message.header.msg_type === "shutdown_reply";
      if (kernelLost) report();
    });
  };

  // Voilà sets window.jupyterapp when it has started, and sends no event.
  Object.defineProperty(window, "jupyterapp", {
    configurable: true,
    set(app) {
      Object.defineProperty(window, "jupyterapp", { value: app });
      // It has no widget manager if the kernel was gone before the page could reach it.
      if (app.widgetManager) watch(app.widgetManager.kernel);
      else say(KERNEL_LOST);
    },
  });

  // Voilà ends the kernel as the page is left, so a page that Back brings out of the cache must start afresh.
  addEventListener("beforeunload", () => (leaving = true));
  addEventListener("pageshow", (event) => event.persisted && location.reload());
}
