// The server acts once for each key that a form brings. This adds a key for the visit, which changes when the tab
// shows another page. So a form acts anew after Back from its result, but not after Back from a lost reply.
// It also tells apart the visitors who share a cached page, whose forms can have no key of their own.

export const newKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

let visit = "";

function beginVisit() {
  visit = newKey();
  try {
    const last = JSON.parse(sessionStorage.getItem("visit") ?? "{}");
    if (last.page === location.href) visit = last.key;
    sessionStorage.setItem("visit", JSON.stringify({ page: location.href, key: visit }));
  } catch {
    // Storage is turned off, so each showing of a page is a visit.
  }
}
beginVisit();
addEventListener("pageshow", ({ persisted }) => persisted && beginVisit());

document.addEventListener("formdata", (event) => {
  const { formData } = /** @type {FormDataEvent} */ (event);
  if (formData.has("once")) formData.append("once", visit);
});

// A decision in the review queue brings up the next report, whose button may lie under a double click's second half.
document.addEventListener("click", (event) => {
  const inQueue = event.target instanceof Element && event.target.closest("form:has([name=queue])");
  if (inQueue && event.detail > 1) event.preventDefault();
});
