// Keeps the editor's form in the browser, so that a reload loses nothing. Each tab has its own draft in session
// storage. Local storage has the latest of any tab, with which a new tab starts, so that closing one loses nothing.

// Each starter and fork has a draft of its own.
const key = `draft ${location.pathname}${location.search}`;

/** @type {(() => void) | undefined} */
let unsaved;
let timer = 0;

function save() {
  unsaved?.();
  unsaved = undefined;
}
document.addEventListener("visibilitychange", save);
addEventListener("pagehide", save);

/**
 * Saves at the next pause in typing, since a large draft takes longer than a key press may.
 * @param {HTMLFormElement} form @param {() => void} failed
 */
export function keepDraft(form, failed) {
  unsaved = () => {
    try {
      const fields = [...new FormData(form)].filter(([, value]) => typeof value === "string");
      const draft = JSON.stringify(fields);
      localStorage.setItem(key, draft);
      sessionStorage.setItem(key, draft);
    } catch {
      dropDraft(); // an older one would come back as if it were this one
      failed();
    }
  };
  clearTimeout(timer);
  timer = setTimeout(save, 400);
}

export function dropDraft() {
  unsaved = undefined;
  try {
    if (localStorage.getItem(key) === sessionStorage.getItem(key)) localStorage.removeItem(key);
    sessionStorage.setItem(key, "");
  } catch {
    // Storage is turned off, so there is no draft.
  }
}

/** @returns {FormData | null} */
export function keptDraft() {
  try {
    const draft = sessionStorage.getItem(key) ?? localStorage.getItem(key) ?? "";
    sessionStorage.setItem(key, draft);
    const data = new FormData();
    for (const [name, value] of JSON.parse(draft)) data.append(name, value);
    return data;
  } catch {
    return null; // there is none, or storage is turned off
  }
}
