// <trace-timeline> swaps the server's drawing for canvases that zoom and pan together.
import { watchGestures } from "./gestures.js";
import { openInPerfetto } from "./perfetto.js";
import { firstEndingFrom, loadTraces, spanAt } from "./timeline-data.js";
import { drawAxis, drawLane, placePins, readPalette, rowHeight } from "./timeline-draw.js";
import { hideTip, formatDuration, leaveTip, showTip } from "./tip.js";

/** @import {Row, Span, View} from "./timeline-data.js" */
/** @typedef {{canvas: HTMLCanvasElement, rows: Row[]}} Lane */

const minViewLength = 100; // nanoseconds, which is as far as the view zooms in

/** @param {string} [text] two times @returns {View} */
function parseView(text = "") {
  const [start, end] = text.split(" ").map(Number);
  return { start, end };
}

/** @param {Span} span */
function describe(span) {
  const time = span.kind === "mark" ? "" : `${formatDuration(span.end - span.start)}, `;
  const start = formatDuration(span.start, Math.max(span.end - span.start, 1000));
  return [span.name, `${span.kind}, ${time}at ${start}`, span.detail, span.problem];
}

class TraceTimeline extends HTMLElement {
  #view = parseView();
  /** @type {Map<HTMLElement, Lane[]>} by the box around a trace's lanes */
  #traces = new Map();
  /** @type {Span | undefined} */
  #chosen;
  #frame = 0;

  connectedCallback() {
    this.addEventListener("click", ({ target }) => target instanceof HTMLElement && this.#press(target.dataset));
    const { source } = this.dataset;
    if (!source) return;
    const viewportWatcher = new IntersectionObserver((entries) => {
      if (!entries.some((entry) => entry.isIntersecting)) return;
      viewportWatcher.disconnect();
      loadTraces(source).then(
        (traces) => this.#start(traces),
        (error) => this.#announce(`Zooming is off, because the events did not load: ${error.message}.`),
      );
    }, { rootMargin: "400px" });
    viewportWatcher.observe(this);
  }

  /** @param {string} text */
  #announce(text) {
    this.querySelector("[role=status]")?.replaceChildren(text);
  }

  /** @param {Map<string, Row[][]>} traces */
  #start(traces) {
    for (const [step, lanes] of traces) {
      const box = this.querySelector(`[data-step="${step}"] .lanes`);
      if (!(box instanceof HTMLElement)) continue;
      this.#traces.set(box, [...box.querySelectorAll(".lane > svg")].map((drawing, i) => {
        const canvas = Object.assign(document.createElement("canvas"), { role: "img", ariaLabel: drawing.ariaLabel });
        canvas.style.height = `${lanes[i].length * rowHeight}px`;
        drawing.replaceWith(canvas);
        return { canvas, rows: lanes[i] };
      }));
      const caseName = box.closest("details")?.querySelector("strong")?.textContent;
      Object.assign(box, { tabIndex: 0, role: "application", ariaLabel: `Timeline of ${caseName}` });
      this.#listen(box);
      new ResizeObserver(() => this.#redraw()).observe(box);
    }
    for (const control of this.querySelectorAll(".zoom")) control.removeAttribute("hidden");
    this.addEventListener("toggle", () => this.#redraw(), true);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.#redraw());
    this.#show(parseView(this.dataset.view));
  }

  /** @param {DOMStringMap} button */
  #press({ zoom, show, perfetto }) {
    if (perfetto) this.#openPerfetto(perfetto);
    else if (show) this.#zoomTo(parseView(show));
    else if (zoom === "reset") this.#show(parseView(this.dataset.view));
    else if (zoom === "whole") this.#show(parseView(this.dataset.whole));
    else if (zoom) this.#zoom(zoom === "in" ? 0.5 : 2);
  }

  /** @param {string} url of the trace */
  #openPerfetto(url) {
    openInPerfetto(url, document.title).catch((error) => {
      this.#announce(`Perfetto did not open, because ${error.message}. Download trace.json and open it there.`);
    });
  }

  /** @param {HTMLElement} box */
  #listen(box) {
    const area = () => /** @type {Element} */ (box.querySelector(".axis")).getBoundingClientRect();
    /** @param {number} x */
    const share = (x) => (x - area().left) / area().width;
    watchGestures(box, {
      drag: (pixels) => this.#pan(-pixels / area().width),
      pinch: (factor, x) => this.#zoom(1 / factor, share(x)),
      hover: (event) => this.#hover(box, event),
    });
    box.addEventListener("click", (event) => this.#hover(box, event));
    box.addEventListener("pointerleave", leaveTip);
    box.addEventListener("blur", hideTip);
    box.addEventListener("dblclick", (event) => this.#zoom(0.25, share(event.clientX)));
    box.addEventListener("wheel", (event) => {
      const factor = 2 ** (Math.max(-50, Math.min(event.deltaY, 50)) / 80);
      if (event.ctrlKey || event.metaKey) this.#zoom(factor, share(event.clientX));
      else if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) this.#pan(event.deltaX / area().width);
      else return; // the page scrolls
      event.preventDefault();
    }, { passive: false });
    box.addEventListener("keydown", (event) => {
      /** @type {Record<string, () => void>} */
      const actions = {
        "+": () => this.#zoom(0.5), "=": () => this.#zoom(0.5), "-": () => this.#zoom(2),
        0: () => this.#press({ zoom: "reset" }),
        arrowleft: () => this.#pan(-0.2), arrowright: () => this.#pan(0.2),
        n: () => this.#step(box, 1), p: () => this.#step(box, -1),
      };
      const action = actions[event.key.toLowerCase()];
      if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      action();
    });
  }

  /** @param {HTMLElement} box @param {MouseEvent} event */
  #hover(box, { clientX, clientY }) {
    let span;
    for (const { canvas, rows } of this.#traces.get(box) ?? []) {
      const { left, top, width } = canvas.getBoundingClientRect();
      const row = rows[Math.floor((clientY - top) / rowHeight)];
      const perPixel = (this.#view.end - this.#view.start) / width;
      if (row && clientX >= left) span = spanAt(row, this.#view.start + (clientX - left) * perPixel, 4 * perPixel);
    }
    if (span !== this.#chosen) this.#redraw();
    this.#chosen = span;
    if (span) showTip(describe(span), clientX, clientY);
    else hideTip();
  }

  /**
   * Chooses the trace's next or previous event by time, and reads it out.
   * @param {HTMLElement} box @param {number} direction
   */
  #step(box, direction) {
    const from = this.#chosen?.start ?? this.#view.start;
    const near = (this.#traces.get(box) ?? []).flatMap(({ rows }) => rows).flatMap((row) => {
      const at = firstEndingFrom(row, from);
      return row.slice(Math.max(at - 16, 0), at + 16);
    }).sort((a, b) => a.start - b.start);
    const place = this.#chosen ? near.indexOf(this.#chosen) : -1;
    const span = place >= 0 ? near[place + direction] : near.find(({ start }) => start >= from);
    if (!span) return;
    const length = this.#view.end - this.#view.start;
    const visible = span.start >= this.#view.start && span.start < this.#view.end;
    this.#show(visible ? this.#view : { start: span.start - length / 2, end: span.start + length / 2 });
    this.#chosen = span;
    this.#announce(describe(span).filter(Boolean).join(" · "));
    const { left, bottom } = box.getBoundingClientRect();
    showTip(describe(span), left, bottom - 12);
  }

  /** @param {number} factor @param {number} about a share of the view that stays in place */
  #zoom(factor, about = 0.5) {
    const { start, end } = this.#view;
    const length = Math.max((end - start) * factor, minViewLength);
    const from = start + (end - start - length) * about;
    this.#show({ start: from, end: from + length });
  }

  /** @param {number} share */
  #pan(share) {
    const shift = (this.#view.end - this.#view.start) * share;
    this.#show({ start: this.#view.start + shift, end: this.#view.end + shift });
  }

  /** @param {View} view */
  #zoomTo({ start, end }) {
    const margin = Math.max(end - start, 20_000);
    this.#show({ start: start - margin, end: end + margin });
  }

  /** @param {View} view */
  #show(view) {
    const whole = parseView(this.dataset.whole);
    const length = Math.min(view.end - view.start, whole.end - whole.start);
    const start = Math.max(whole.start, Math.min(view.start, whole.end - length));
    this.#view = { start, end: start + length };
    hideTip();
    this.#redraw();
  }

  #redraw() {
    cancelAnimationFrame(this.#frame);
    this.#frame = requestAnimationFrame(() => this.#draw());
  }

  #draw() {
    const view = this.#view;
    const palette = readPalette(/** @type {Element} */ (this.querySelector(".legend")));
    const shown = [...this.#traces].filter(([box]) => box.closest("details")?.open);
    const width = shown[0]?.[0].querySelector(".axis")?.clientWidth ?? 0;
    for (const [box, lanes] of shown) {
      const axis = box.querySelector(".axis");
      if (axis?.firstElementChild) drawAxis(axis, axis.firstElementChild, view);
      for (const { canvas, rows } of lanes) drawLane(canvas, width, rows, view, palette, this.#chosen);
      placePins(box.querySelectorAll("[data-at]"), width, view);
    }
    this.dataset.shown = `${Math.round(view.start)} ${Math.round(view.end)}`;
  }
}

customElements.define("trace-timeline", TraceTimeline);
