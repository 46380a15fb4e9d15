// What every page gets: copy buttons, local times, confirmations and parts that refresh themselves.
import "./once.js";
import { fetchPage, replacePart, swapIn } from "./page.js";

document.addEventListener("click", async ({ target }) => {
  const button = target instanceof Element && target.closest("[data-copy]");
  if (!(button instanceof HTMLElement)) return;
  const block = button.closest(".copyable")?.querySelector("pre");
  const label = (button.dataset.label ??= button.textContent ?? "");
  button.textContent = (await copy(button.dataset.copy || block?.textContent || "")) ? "Copied" : "Not copied";
  setTimeout(() => (button.textContent = label), 1500);
});

/** @param {string} text */
async function copy(text) {
  if (!text) return false;
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    // A server on a local network is often plain HTTP, where there is no navigator.clipboard.
    document.addEventListener("copy", (event) => {
      event.clipboardData?.setData("text/plain", text);
      event.preventDefault();
    }, { once: true });
    return document.execCommand("copy");
  }
}

document.addEventListener("submit", (event) => {
  const question = event.target instanceof HTMLElement && event.target.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

const relative = new Intl.RelativeTimeFormat("en");

/** @param {Date} date */
function describe(date) {
  const minutes = Math.trunc((date.getTime() - Date.now()) / 60_000);
  if (minutes === 0) return "just now";
  if (Math.abs(minutes) < 60) return relative.format(minutes, "minute");
  if (Math.abs(minutes) < 24 * 60) return relative.format(Math.trunc(minutes / 60), "hour");
  return date.toLocaleDateString("en-GB", { dateStyle: "medium" });
}

function showTimes() {
  for (const time of document.querySelectorAll("time")) {
    const date = new Date(time.dateTime);
    time.title = date.toLocaleString();
    time.textContent = describe(date);
  }
}
showTimes();
setInterval(showTimes, 30_000);
document.addEventListener("swapped", showTimes);

/** @param {Element} part */
function isSelected(part) {
  const selection = getSelection();
  return selection?.isCollapsed === false && selection.containsNode(part, true);
}

let seconds = 0;
async function refresh() {
  seconds++;
  const due = [...document.querySelectorAll("[data-refresh][id]")].filter(
    (part) => seconds % Number(part.getAttribute("data-refresh")) === 0,
  );
  const fresh = due.length > 0 && !document.hidden && (await fetchPage());
  if (fresh && !fresh.querySelector("[data-refresh]")) {
    swapIn(fresh); // What the page showed is gone.
  } else if (fresh) {
    for (const part of due.filter((part) => !isSelected(part))) {
      const successor = fresh.getElementById(part.id);
      if (successor) replacePart(part, successor);
    }
  }
  setTimeout(refresh, 1000);
}
setTimeout(refresh, 1000);
