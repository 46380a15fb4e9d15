// Shows a tooltip beside the pointer, and formats times for it.

const tip = Object.assign(document.createElement("div"), { className: "tip", hidden: true });
document.body.append(tip);
/** @type {Element | undefined} */
let marker;
let touched = false; // whether the latest pointer was a finger
addEventListener("scroll", hideTip, { passive: true });
addEventListener("keydown", ({ key }) => key === "Escape" && hideTip());
addEventListener("pointerover", ({ pointerType }) => (touched = pointerType === "touch"), { capture: true });
// A finger leaves as soon as it is lifted, so its tip stays until the next touch.
addEventListener("pointerdown", () => touched && hideTip(), { capture: true });

/**
 * @param {string[]} lines the first is the heading; empty ones are left out
 * @param {number} x @param {number} y
 * @param {Element} [marking] marks the place on the page, and is removed when the tip goes
 */
export function showTip(lines, x, y, marking) {
  marker = marking;
  tip.textContent = lines.filter(Boolean).join("\n");
  tip.hidden = false;
  tip.style.left = "0";
  const { width, height } = tip.getBoundingClientRect();
  tip.style.left = `${Math.max(0, Math.min(x + 12, document.documentElement.clientWidth - width - 4))}px`;
  // A hand covers what is below its finger.
  const above = touched ? y - height - 12 > 0 : y + 16 + height > innerHeight;
  tip.style.top = `${Math.max(0, above ? y - height - 12 : y + 16)}px`;
}

/** @param {PointerEvent} event of leaving the element that the tip is about */
export function leaveTip({ pointerType }) {
  if (pointerType !== "touch") hideTip();
}

export function hideTip() {
  tip.hidden = true;
  marker?.remove();
}

/**
 * Gives nanoseconds to three digits, or with enough to tell times a step apart.
 * @param {number} time @param {number} [step]
 */
export function formatDuration(time, step = Math.abs(time)) {
  if (time === 0) return "0";
  const power = Math.max(0, Math.min(3, Math.floor(Math.log10(Math.abs(time)) / 3)));
  const digits = Math.max(3, Math.ceil(Math.log10(Math.abs(time) / step)) + 2);
  return `${Number((time / 1000 ** power).toPrecision(Math.min(digits, 15)))}\u00a0${["ns", "µs", "ms", "s"][power]}`;
}
