// Tells dragging, pinching and hovering apart, along the horizontal.

/** Fingers count as at least this many pixels apart, or one above the other would zoom without bound. */
const leastSpread = 20;

/**
 * @typedef {object} Gestures
 * @property {(pixels: number) => void} drag to the right
 * @property {(factor: number, x: number) => void} pinch the fingers have spread by that factor around x
 * @property {(event: PointerEvent) => void} hover
 */

/** @param {HTMLElement} box @param {Gestures} on */
export function watchGestures(box, on) {
  /** @type {Map<number, number>} the x of each pointer that is down */
  const down = new Map();
  const measure = () => {
    const [left, right] = [Math.min(...down.values()), Math.max(...down.values())];
    return { middle: (left + right) / 2, spread: Math.max(right - left, leastSpread) };
  };
  box.addEventListener("pointerdown", ({ pointerId, clientX }) => {
    box.setPointerCapture(pointerId);
    down.set(pointerId, clientX);
  });
  box.addEventListener("pointermove", (event) => {
    if (!down.has(event.pointerId)) return on.hover(event);
    const before = measure();
    down.set(event.pointerId, event.clientX);
    const { middle, spread } = measure();
    on.drag(middle - before.middle);
    if (down.size > 1) on.pinch(spread / before.spread, middle);
  });
  box.addEventListener("pointerup", ({ pointerId }) => down.delete(pointerId));
  box.addEventListener("pointercancel", ({ pointerId }) => down.delete(pointerId));
}
