// Posts the editor's form without leaving the page, takes dropped files, and keeps a draft.
// The server does all the editing, as it does with no script.
import { enhanceAll } from "./editor-code.js";
import { dropDraft, keepDraft, keptDraft } from "./editor-draft.js";
import { newKey } from "./once.js";

/** @param {string} id */
const element = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
const form = () => /** @type {HTMLFormElement} */ (element("editor"));

/** @param {string} message empty for none */
function showError(message) {
  Object.assign(element("error"), { textContent: message, hidden: !message });
}

/** Makes the form a new draft to the server. A page that Back brings up may have the key of one that was submitted. */
function renewKey() {
  form().querySelector("[name=once]")?.setAttribute("value", newKey());
}

function saveDraft() {
  keepDraft(form(), () => {
    showError("Your browser has no room to keep this draft, so a reload would lose it. You can still submit it.");
  });
}

/**
 * Sends the form, and shows the one that comes back. After any failure, the page stays as it was.
 * @param {FormData} data
 * @param {string} action
 */
async function post(data, action) {
  const { limit, limitText } = form().dataset;
  const focused = document.activeElement?.id;
  data.append("action", action);
  form().inert = true;
  let mayBeSubmitted = false;
  try {
    const size = [...data].reduce((sum, [, value]) => sum + (typeof value === "string" ? value.length : value.size), 0);
    if (size > 2 * Number(limit)) throw new Error(`a repro may have at most ${limitText}, and this is far more`);
    mayBeSubmitted = action.startsWith("run");
    const response = await fetch("/new", { method: "POST", body: data }).catch(() => {
      throw new Error("the server did not answer, or a file could not be read");
    });
    if (response.redirected) {
      dropDraft();
      addEventListener("pagehide", renewKey, { once: true });
      location.assign(response.url);
      return;
    }
    mayBeSubmitted &&= response.status >= 500; // a proxy may have given up on the server
    if (response.status === 413) throw new Error("the server answered with status 413, for a form that is too large");
    const answer = new DOMParser().parseFromString(await response.text(), "text/html").getElementById("editor");
    if (!answer) throw new Error(`the server answered with status ${response.status}`);
    form().replaceWith(answer);
    showError("");
    enhanceAll(form());
    saveDraft();
    const next = form().querySelector("[autofocus]") ?? document.getElementById(focused || "check");
    if (next instanceof HTMLElement && !next.hidden) next.focus({ preventScroll: !next.autofocus });
  } catch (error) {
    const reason = error instanceof Error ? error.message : error;
    if (mayBeSubmitted) {
      saveDraft();
      showError(`It may or may not have been submitted: ${reason}. Send it again unchanged, and you get one report.`);
    } else {
      showError(`Nothing was changed: ${reason}. What you typed is still here.`);
    }
    element("error").focus();
  } finally {
    form().inert = false;
  }
}

/** @param {File[]} files */
function upload(files) {
  /** @type {HTMLInputElement} */ (element("upload")).value = "";
  const data = new FormData(form());
  for (const file of files) data.append("upload", file);
  return post(data, "show");
}

/** @type {HTMLInputElement[]} the fields of the file that was removed last */
let removed = [];

document.addEventListener("submit", async (event) => {
  if (event.target !== form()) return;
  event.preventDefault();
  const action = event.submitter?.getAttribute("value") ?? "show";
  const file = event.submitter?.closest(".draft-file");
  element("removed").hidden = true;
  await post(new FormData(form()), action);
  if (action.startsWith("remove") && file && !file.isConnected) {
    removed = [.../** @type {NodeListOf<HTMLInputElement>} */ (file.querySelectorAll("input, textarea"))];
    element("removed").children[0].textContent = `Removed ${removed[0].value || "a file"}.`;
    element("removed").hidden = false;
  }
});

element("undo").addEventListener("click", () => {
  const data = new FormData(form());
  for (const { name, value } of removed) data.append(name, value);
  element("removed").hidden = true;
  post(data, "show");
});

document.addEventListener("input", ({ target }) => {
  if (target instanceof HTMLInputElement && target.files) upload([...target.files]);
  else saveDraft();
});

// These capture, because CodeMirror would paste a dropped file into the code under the pointer.
for (const type of /** @type {const} */ (["dragover", "dragleave", "drop"])) {
  document.addEventListener(type, (event) => {
    const dragged = event.dataTransfer;
    if (!dragged?.types.includes("Files")) return;
    event.preventDefault();
    event.stopPropagation();
    document.body.classList.toggle("dropping", type === "dragover");
    if (type !== "drop" || form().inert) return;
    if ([...dragged.items].some((item) => item.webkitGetAsEntry()?.isDirectory)) {
      showError("Drop the files, not their folder. To put one in a folder, name it like src/main.cu.");
    } else {
      upload([...dragged.files]);
    }
  }, { capture: true });
}

element("discard").addEventListener("click", () => {
  dropDraft();
  location.reload();
});

enhanceAll(form());
if ("fresh" in form().dataset) renewKey();
const kept = "fresh" in form().dataset && keptDraft();
if (kept) {
  element("restored").hidden = false;
  await post(kept, "show");
  // Typing into the fresh form would replace the kept draft.
  form().inert = "fresh" in form().dataset;
  if (form().inert) showError("The draft could not be brought back. Reload the page to try again, or discard it.");
}
