// The report page and the full log. Both read without scripts; these add zooming and live updates.
import "./live.js";
import "./memory.js";
import "./report-version.js";
import "./timeline.js";

// A line's link has its run's lasting address. Switch to that address first, so that the click loads no page.
document.addEventListener("click", ({ target }) => {
  const link = target instanceof Element && target.closest("[data-pins] a.n");
  if (link instanceof HTMLAnchorElement) history.replaceState(null, "", link.pathname + link.search);
});

// Not every browser opens the <details> around a link's target.
function reveal() {
  const target = document.getElementById(location.hash.slice(1));
  const folded = target?.closest("details:not([open])");
  folded?.setAttribute("open", "");
  if (folded) target?.scrollIntoView();
}
reveal();
addEventListener("hashchange", reveal);

// A post is fetched when its section opens, since three copies of the code would triple the page.
document.addEventListener("toggle", async ({ target }) => {
  if (!(target instanceof HTMLDetailsElement) || !target.open || !target.dataset.post) return;
  const [code, copy] = [target.querySelector("code"), target.querySelector("button")];
  if (!code || !copy) return;
  copy.disabled = true;
  code.textContent = "Loading…";
  const post = await fetch(target.dataset.post).then((reply) => (reply.ok ? reply.text() : "")).catch(() => "");
  code.textContent = post || "The post could not be fetched. Close this and open it again.";
  copy.disabled = !post;
}, { capture: true });
