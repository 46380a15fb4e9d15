// Fetches the page anew, and puts what has changed in place. Whatever does that sends "swapped" to the document.

/** @type {WeakMap<Element, string>} each part as the server sent it, before scripts and the reader changed it */
const served = new WeakMap();

/** @param {Element} root */
function remember(root) {
  for (const part of [root, ...root.querySelectorAll("main > *, [data-refresh]")]) served.set(part, part.outerHTML);
}
remember(document.body);

document.addEventListener("input", ({ target }) => {
  if (target instanceof Element) target.closest("form")?.setAttribute("data-edited", "");
});

/**
 * @returns {Promise<Document | null>} null while the server cannot be reached;
 *   for a removed report or agent, the page that says so
 */
export async function fetchPage() {
  try {
    const response = await fetch(location.href, { cache: "no-cache" });
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    return (response.ok || [404, 410].includes(response.status)) && page.getElementById("main") ? page : null;
  } catch {
    return null;
  }
}

/** @param {Document} fresh takes the whole page's place */
export function swapIn(fresh) {
  const main = /** @type {Element} */ (fresh.getElementById("main"));
  remember(main);
  document.title = fresh.title;
  document.getElementById("main")?.replaceWith(main);
  document.dispatchEvent(new Event("swapped"));
}

/** @param {Element} old @param {Element} fresh */
export function replacePart(old, fresh) {
  if (stays(old, fresh)) return;
  keepingPlace(() => {
    remember(fresh);
    old.replaceWith(fresh);
  });
}

/**
 * Replaces only the parts that have changed, so that the others keep their zoom, folds and selection.
 * @param {Document} fresh @param {(part: Element) => boolean} updatesItself
 */
export function mergeIn(fresh, updatesItself) {
  const main = /** @type {Element} */ (document.getElementById("main"));
  const outdated = new Set(main.children);
  /** @type {Element | undefined} */
  let previous;
  keepingPlace(() => {
    for (const part of Array.from(fresh.querySelectorAll("main > *"))) {
      const kept = [...outdated].find((old) => old.id === part.id && (updatesItself(old) || stays(old, part)));
      if (kept) outdated.delete(kept);
      else remember(part);
      if (!kept) main.insertBefore(part, previous ? previous.nextSibling : main.firstChild);
      previous = kept ?? part;
    }
    for (const old of outdated) old.remove();
  });
}

/** @param {Element} old @param {Element} fresh */
function stays(old, fresh) {
  return served.get(old) === fresh.outerHTML || (old.id !== "" && old.querySelector("form[data-edited]") !== null);
}

/** @param {Element} control @returns {string} what finds its like in a fresh part */
function identify(control) {
  const label = control.id || control.getAttribute("href") || control.textContent;
  return `${control.closest("section[id]")?.id} ${control.tagName} ${label}`;
}

/** @param {() => void} change after which the same folds are open, and the same control has the focus */
function keepingPlace(change) {
  const focused = document.activeElement ?? document.body;
  const focusedName = identify(focused);
  const opened = [...document.querySelectorAll("details[open] > summary")];
  const openedNames = opened.map(identify);
  change();
  const lostFolds = new Set(openedNames.filter((_, i) => !opened[i].isConnected));
  for (const summary of document.querySelectorAll("summary")) {
    if (lostFolds.has(identify(summary))) summary.parentElement?.setAttribute("open", "");
  }
  if (!focused.isConnected) {
    const heir = [...document.getElementsByTagName(focused.localName)].find((like) => identify(like) === focusedName);
    if (heir instanceof HTMLElement) heir.focus({ preventScroll: true });
  }
  document.dispatchEvent(new Event("swapped"));
}
