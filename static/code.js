// Generated code beside its source. Links join the two without scripts. This also lights all lines of a tie.

/** The tie that was clicked last, which stays lit while the pointer is on no other. */
let held = "";

/** @param {EventTarget | null} target */
function lineAt(target) {
  const line = target instanceof Element ? target.closest("[data-tie]") : null;
  return line instanceof HTMLElement ? line : null;
}

/** @param {string} tie */
function light(tie) {
  for (const line of document.querySelectorAll(".lit")) line.classList.remove("lit");
  for (const line of document.querySelectorAll(`[data-tie="${tie}"]`)) line.classList.add("lit");
}

/**
 * Scrolls the other pane, and not the page, to the first line of the same tie.
 * @param {HTMLElement} line
 */
function revealOpposite(line) {
  const other = document.getElementById(`${line.closest("#source") ? "code" : "source"}-${line.dataset.tie}`);
  const pane = other?.closest(".pane");
  if (other && pane) pane.scrollTo({ top: other.offsetTop - pane.clientHeight / 3 });
}

document.addEventListener("pointerover", ({ target }) => light(lineAt(target)?.dataset.tie ?? held));

document.addEventListener("click", (event) => {
  const line = lineAt(event.target);
  if (!line || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  held = line.dataset.tie ?? "";
  light(held);
  revealOpposite(line);
});
