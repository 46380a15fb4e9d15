// <live-part> keeps a page up to date from a socket's messages, such as those of views.SweepMessage.
// <live-run> does so for an unfinished run, from those of views.Live, and keeps the end of its log in view.
import { fetchPage, swapIn } from "./page.js";

/** @typedef {{into: string, html: string}} Patch */
/** @typedef {{seq?: number, patches?: Patch[], reload?: boolean}} Message */

// The page keeps the end of a long run. The full log has the rest.
const maxSteps = 40;
const maxLines = 1000;

class LivePart extends HTMLElement {
  /** @type {WebSocket | undefined} */
  #socket;
  #failures = 0;

  connectedCallback() {
    this.#connect();
  }

  disconnectedCallback() {
    this.#socket?.close();
  }

  #connect() {
    const origin = location.origin.replace("http", "ws");
    const socket = new WebSocket(`${origin}${this.dataset.socket}?after=${this.dataset.after ?? 0}`);
    let [opened, reloading] = [false, false];
    socket.addEventListener("open", () => (opened = true));
    socket.addEventListener("message", ({ data }) => {
      /** @type {Message} */
      const { seq = 0, patches = [], reload = false } = JSON.parse(data);
      this.#failures = 0;
      this.textContent = "";
      reloading = reload;
      if (reload) return void this.#reload();
      this.dataset.after = String(seq);
      const focused = document.activeElement;
      patches.forEach(apply);
      if (focused?.id && !focused.isConnected) document.getElementById(focused.id)?.focus({ preventScroll: true });
      this.dispatchEvent(new Event("patched"));
    });
    socket.addEventListener("close", async () => {
      if (reloading || !this.isConnected) return;
      // The socket never opens if the report was removed, or behind some proxies, so look at the page itself.
      const fresh = !opened && this.isConnected && (await fetchPage());
      if (fresh && !fresh.querySelector(`[data-socket="${this.dataset.socket}"]`)) swapIn(fresh);
      else this.#retry(() => this.#connect());
    });
    this.#socket = socket;
  }

  /** @param {() => void} attempt */
  #retry(attempt) {
    if (this.#failures > 0) this.textContent = "Reconnecting…";
    // The random factor keeps a restarted server's viewers from all coming back at once.
    const wait = Math.min(250 * 2 ** this.#failures++, 8000) * (0.5 + Math.random());
    setTimeout(() => this.isConnected && attempt(), wait);
  }

  async #reload() {
    this.#socket?.close();
    const fresh = await fetchPage();
    if (fresh) swapIn(fresh);
    else this.#retry(() => this.#reload());
  }
}

class LiveRun extends LivePart {
  #scrolling = false;

  connectedCallback() {
    super.connectedCallback();
    const log = document.getElementById("steps");
    let top = 0;
    log?.addEventListener("scroll", () => {
      const atEnd = log.scrollHeight - log.scrollTop - log.clientHeight < 4;
      if (atEnd || log.scrollTop < top) followBox().checked = atEnd;
      top = log.scrollTop;
    });
    followBox().addEventListener("change", () => this.#follow());
    this.addEventListener("patched", () => this.#follow());
    this.#follow();
  }

  #follow() {
    if (this.#scrolling) return;
    this.#scrolling = true;
    requestAnimationFrame(() => {
      this.#scrolling = false;
      const log = document.getElementById("steps");
      if (this.isConnected && log && followBox().checked) log.scrollTop = log.scrollHeight;
    });
  }
}

const followBox = () => /** @type {HTMLInputElement} */ (document.getElementById("follow"));

/** @param {Patch} patch */
function apply({ into, html }) {
  const template = document.createElement("template");
  template.innerHTML = html;
  const parent = document.getElementById(into);
  if (!parent) return;
  for (const element of Array.from(template.content.children)) {
    const old = element.id ? document.getElementById(element.id) : null;
    if (old) old.replaceWith(element);
    else parent.append(element);
  }
  if (into === "steps") while (parent.childElementCount > maxSteps) parent.firstElementChild?.remove();
  else if (parent.matches(".lines")) dropOldLines(parent);
  else document.dispatchEvent(new Event("swapped"));
}

/** @param {Element} lines a step's command, and then its lines */
function dropOldLines(lines) {
  if (lines.childElementCount <= maxLines) return;
  for (const old of Array.from(lines.children).slice(1, -maxLines / 2)) old.remove();
  const href = lines.querySelector("a.n")?.getAttribute("href")?.replace(/&.*/, "");
  const link = { href, className: "gap", textContent: "Earlier lines are in the full log" };
  lines.firstElementChild?.after(Object.assign(document.createElement("a"), link));
}

customElements.define("live-part", LivePart);
customElements.define("live-run", LiveRun);
