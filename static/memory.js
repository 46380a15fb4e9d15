// <memory-chart> reads out every figure, and any line of the log, at the time under the pointer.
import { hideTip, formatDuration, leaveTip, showTip } from "./tip.js";

// The page has one crosshair, which shows with the tip.
const crosshair = Object.assign(document.createElement("div"), { className: "crosshair" });

class MemoryChart extends HTMLElement {
  connectedCallback() {
    this.addEventListener("pointermove", (event) => this.#read(event));
    this.addEventListener("pointerdown", (event) => this.#read(event));
    this.addEventListener("pointerleave", leaveTip);
  }

  /** @param {PointerEvent} event */
  #read({ clientX, clientY }) {
    const axis = this.querySelector(".axis")?.getBoundingClientRect();
    if (!axis || clientX < axis.left) return hideTip();
    const share = (clientX - axis.left) / axis.width;
    const time = share * Number(this.dataset.length);
    const tolerance = (4 / axis.width) * Number(this.dataset.length);
    const lines = [...this.querySelectorAll(".log-marks [data-at]")]
      .filter((mark) => Math.abs(Number(mark.getAttribute("data-at")) - time) < tolerance)
      .slice(0, 6)
      .map((mark) => mark.querySelector("title")?.textContent ?? "");
    let process = "";
    const figures = [...this.querySelectorAll(".track-group, [data-samples]")].map((row) => {
      if (row.matches(".track-group")) process = row.textContent ?? "";
      const value = valueAt(row.getAttribute("data-samples") ?? "", share * 1000);
      if (!value) return "";
      const heading = process && `${process}\n`;
      process = "";
      return `${heading}\u2003${row.querySelector("span")?.firstChild?.textContent?.trim()}: ${value}`;
    });
    if (crosshair.parentElement !== this) this.append(crosshair);
    crosshair.style.left = `${clientX - this.getBoundingClientRect().left}px`;
    showTip([formatDuration(time), ...lines, ...figures], clientX, clientY, crosshair);
  }
}

/** @param {string} samples as "x=value;…" @param {number} x */
function valueAt(samples, x) {
  return samples.split(";").map((sample) => sample.split("=")).findLast(([from]) => Number(from) <= x)?.[1];
}

customElements.define("memory-chart", MemoryChart);
