// Hands a trace to Perfetto's viewer within the browser, which works for a private server too.

const viewer = "https://ui.perfetto.dev";
const timeoutMs = 60_000; // for the viewer to start

/** @param {string} url @param {string} title */
export async function openInPerfetto(url, title) {
  const tab = window.open(viewer);
  if (!tab) throw new Error("the browser blocked the new tab");
  const [response] = await Promise.all([fetch(url), ready(tab)]);
  if (!response.ok) throw new Error(`the trace did not load (status ${response.status})`);
  tab.postMessage({ perfetto: { buffer: await response.arrayBuffer(), title } }, viewer);
}

/**
 * The viewer drops messages until it has started, and then answers each PING.
 * @param {Window} tab
 */
function ready(tab) {
  const { promise, resolve, reject } = Promise.withResolvers();
  const began = Date.now();
  const pings = setInterval(() => {
    if (tab.closed || Date.now() - began > timeoutMs) reject(new Error("it did not answer"));
    else tab.postMessage("PING", "*"); // the tab is still blank at first
  }, 100);
  /** @param {MessageEvent} event */
  const listen = ({ origin, data }) => origin === viewer && data === "PONG" && resolve(undefined);
  addEventListener("message", listen);
  return promise.finally(() => {
    clearInterval(pings);
    removeEventListener("message", listen);
  });
}
