/**
 * Fetches the page's own address anew. A caller that swaps parts of it in must then send "swapped" to the document.
 * @returns {Promise<Document | null>} null while the server cannot be reached;
 *   for a removed report, the page that says so
 */
export async function fetchPage() {
  try {
    const response = await fetch(location.href, { cache: "no-cache" });
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    return (response.ok || response.status === 410) && page.getElementById("main") ? page : null;
  } catch {
    return null;
  }
}
