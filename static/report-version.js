// Keeps a report's page in step with its other runs, sweeps, forks and smaller reports. It asks for the report's
// version at intervals, since a socket for each reader of a posted link would use up the server's connections.
import { fetchPage, mergeIn, swapIn } from "./page.js";

const interval = 2000; // milliseconds

/** @param {Document} page */
const stamp = (page) => page.getElementById("version")?.dataset;

/** @param {Document} page @param {string} element */
const socket = (page, element) => page.querySelector(element)?.getAttribute("data-socket");

async function isOutdated() {
  const { source, version } = stamp(document) ?? {};
  if (!source || document.hidden) return false;
  try {
    const reply = await fetch(source, { cache: "no-store", credentials: "omit" });
    return reply.status === 410 || (reply.ok && (await reply.text()) !== version);
  } catch {
    return false;
  }
}

/** @param {Document} fresh */
function show(fresh) {
  const [runSocket, sweepSocket] = [socket(fresh, "live-run"), socket(fresh, "live-part")];
  if (stamp(fresh)?.run !== stamp(document)?.run || runSocket !== socket(document, "live-run")) return swapIn(fresh);
  const sameSweep = !!sweepSocket && sweepSocket === socket(document, "live-part");
  mergeIn(fresh, (part) => {
    if (part.id === "sweep") return sameSweep;
    return !!runSocket && part.matches("#summary, #log, #memory, #machine, #live-run");
  });
}

async function follow() {
  const [main, outdated] = [document.getElementById("main"), await isOutdated()];
  const fresh = outdated && (await fetchPage());
  if (fresh && main?.isConnected) show(fresh); // A socket may have brought a newer page meanwhile.
  setTimeout(follow, interval);
}
setTimeout(follow, interval);
