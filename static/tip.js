// Shows a tooltip beside the pointer, and formats times for it.

const tip = Object.assign(document.createElement("div"), { className: "tip", hidden: true });
document.body.append(tip);
addEventListener("scroll", hideTip, { passive: true });
addEventListener("keydown", ({ key }) => key === "Escape" && hideTip());

/**
 * @param {string[]} lines the first is the heading; empty ones are left out
 * @param {number} x @param {number} y
 */
export function showTip(lines, x, y) {
  tip.textContent = lines.filter(Boolean).join("\n");
  tip.hidden = false;
  tip.style.left = "0";
  const { width, height } = tip.getBoundingClientRect();
  tip.style.left = `${Math.max(0, Math.min(x + 12, document.documentElement.clientWidth - width - 4))}px`;
  tip.style.top = `${y + 16 + height > innerHeight ? y - height - 12 : y + 16}px`;
}

export function hideTip() {
  tip.hidden = true;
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
