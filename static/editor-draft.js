// Keeps the editor's form in the browser, so that a reload loses nothing.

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
      localStorage.setItem(key, JSON.stringify(fields));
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
    localStorage.removeItem(key);
  } catch {
    // Storage is turned off, so there is no draft.
  }
}

/** @returns {FormData | null} */
export function keptDraft() {
  try {
    const data = new FormData();
    for (const [name, value] of JSON.parse(localStorage.getItem(key) ?? "")) data.append(name, value);
    return data;
  } catch {
    return null; // there is none, or storage is turned off
  }
}
