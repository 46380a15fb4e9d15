// Draws lanes and axes as the server does, for any view.
import { firstEndingFrom } from "./timeline-data.js";
import { formatDuration } from "./tip.js";

/** @import {Row, Span, View} from "./timeline-data.js" */
/** @typedef {{fills: Record<string, string>, text: string, font: string}} Palette */

export const rowHeight = 20; // pixels, as in views/timeline.go
const barHeight = 18; // pixels, which leaves a gap between rows

/**
 * Takes the colours of the present scheme from the legend.
 * @param {Element} legend @returns {Palette}
 */
export function readPalette(legend) {
  const entries = [...legend.children].map((entry) => [entry.className.slice(2), getComputedStyle(entry).fill]);
  const fills = Object.fromEntries(entries);
  const { color, fontFamily } = getComputedStyle(document.body);
  return { fills: { ...fills, memset: fills.copy, mark: fills.range }, text: color, font: `11px ${fontFamily}` };
}

/**
 * Draws one lane. The work depends on the width and not on the number of spans, since a crowded pixel is drawn once.
 * @param {HTMLCanvasElement} canvas @param {number} width @param {Row[]} rows
 * @param {View} view @param {Palette} palette @param {Span} [chosen]
 */
export function drawLane(canvas, width, rows, view, palette, chosen) {
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(rows.length * rowHeight * devicePixelRatio);
  const context = canvas.getContext("2d");
  if (!context) return;
  context.scale(devicePixelRatio, devicePixelRatio);
  context.font = palette.font;
  const scale = width / (view.end - view.start);
  /** @param {Span} span */
  const place = (span) => {
    const left = Math.max((span.start - view.start) * scale, 0);
    const length = Math.min((span.end - view.start) * scale, width) - left;
    return [left, length > 4 ? length - 1 : Math.max(length, span.problem || span.kind !== "call" ? 2 : 1)];
  };
  for (const [index, row] of rows.entries()) {
    const top = index * rowHeight;
    for (const layer of layers(row)) {
      for (let i = firstEndingFrom(layer, view.start); i < layer.length && layer[i].start <= view.end; ) {
        const span = layer[i];
        const [left, length] = place(span);
        context.fillStyle = palette.fills[span.problem ? "problem" : span.kind] ?? palette.fills.call;
        context.fillRect(left, top, length, barHeight);
        context.fillStyle = palette.text;
        const name = length > 12 ? shortName(span) : "";
        if (name && length > 7 * Math.min(name.length + 1, 5)) {
          label(context, name, left + 4, top, length - 5);
        } else if (span.kind === "mark") {
          const nextStart = row[firstEndingFrom(row, span.end + 1)]?.start ?? view.end;
          label(context, span.name, left + 5, top, (nextStart - span.start) * scale - 6);
        }
        i = Math.max(i + 1, firstEndingFrom(layer, view.start + (left + 1) / scale));
      }
    }
    if (chosen && row[firstEndingFrom(row, chosen.end)] === chosen) {
      const [left, length] = place(chosen);
      context.strokeStyle = palette.text;
      context.strokeRect(left, top + 0.5, length, barHeight - 1);
    }
  }
}

/** @type {WeakMap<Row, Row[]>} */
const layered = new WeakMap();

/**
 * Splits a row in the order of drawing, so that no neighbour hides a kernel or a failed call.
 * @param {Row} row
 */
function layers(row) {
  /** @param {Span} span */
  const layerOf = (span) => (span.problem ? 2 : Number(span.kind === "kernel"));
  const known = layered.get(row) ?? [0, 1, 2].map((layer) => row.filter((span) => layerOf(span) === layer));
  layered.set(row, known);
  return known;
}

/** @param {Span} span */
function shortName({ kind, name }) {
  return kind === "kernel" ? name.replace(/^void |\([^(]*\)$/g, "") : name;
}

/**
 * @param {CanvasRenderingContext2D} context @param {string} text
 * @param {number} x @param {number} top @param {number} room
 */
function label(context, text, x, top, room) {
  if (room < 7) return;
  context.save();
  context.beginPath();
  context.rect(x, top, room, barHeight);
  context.clip();
  context.fillText(text.slice(0, room / 3), x, top + 13);
  context.restore();
}

/**
 * Puts ticks at round times on an axis. Each is a copy of the model, a tick that the server drew.
 * @param {Element} axis @param {Element} model @param {View} view
 */
export function drawAxis(axis, model, view) {
  const perPixel = (view.end - view.start) / axis.clientWidth;
  const step = tickStep(view, perPixel);
  const ticks = [];
  for (let time = Math.ceil(view.start / step) * step; time <= view.end; time += step) {
    const text = formatDuration(time, step);
    const tick = /** @type {Element} */ (model.cloneNode(true));
    tick.setAttribute("x", `${(100 * (time - view.start)) / (view.end - view.start)}%`);
    const fits = time + labelWidth(text) * perPixel <= view.end;
    tick.lastElementChild?.replaceChildren(fits ? text : "");
    ticks.push(tick);
  }
  axis.replaceChildren(...ticks);
  axis.classList.add("fitted");
}

/** @param {string} text @returns {number} pixels, with its indent and enough for a wide font */
const labelWidth = (text) => 7 * text.length + 6;

/**
 * Finds the least round step that gives at most ten ticks, and leaves room for their labels, which grow as the view
 * zooms in.
 * @param {View} view @param {number} perPixel
 */
function tickStep({ start, end }, perPixel) {
  /** @param {number} step */
  const widest = (step) => Math.max(...[start, end - step, end].map(
    (time) => labelWidth(formatDuration(Math.ceil(time / step) * step, step)),
  ));
  let step = 1;
  for (let i = 0; step <= (end - start) / 10 || (step < widest(step) * perPixel && step < (end - start) / 2.5); i++) {
    step *= [2, 2.5, 2][i % 3];
  }
  return step;
}

/**
 * Moves each remark's pin to its time, and its number aside where that would cover the one before.
 * @param {Iterable<Element>} pins @param {number} width @param {View} view
 */
export function placePins(pins, width, view) {
  let free = -Infinity;
  for (const pin of pins) {
    const x = (width * (Number(pin.getAttribute("data-at")) - view.start)) / (view.end - view.start);
    if (pin.classList.toggle("outside", x < 0 || x > width)) continue;
    const shift = Math.max(free - x, 0);
    free = x + shift + 19;
    pin.setAttribute("x", String(x));
    pin.firstElementChild?.setAttribute("x2", String(shift));
    pin.lastElementChild?.setAttribute("x", String(shift));
  }
}
