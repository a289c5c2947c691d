// What both views need. Users' text reaches the page only as text nodes, never as markup.

// The address that `serve` prints brings the token. Every tab reads it anew for each request, so
// that an old tab goes on once a restarted server's address has been opened.
const opened = new URL(location);
if (opened.searchParams.has("token")) {
  localStorage.setItem("token", opened.searchParams.get("token"));
  opened.searchParams.delete("token");
  history.replaceState(null, "", opened);
}
export const token = () => encodeURIComponent(localStorage.getItem("token") ?? "");

export const byId = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function coloured(target, colour) {
  target.style.setProperty("--colour", colour);
  return target;
}

/** The one status line. `kind` is "busy", "error" or nothing. */
export function say(line, kind = "") {
  Object.assign(byId("status"), { textContent: line, className: kind });
}

export function sayError(error) {
  if (error.name !== "AbortError") say(error.message, "error");
}

export class LostServer extends Error {
  message = "The server does not answer. Is groundling serve still running?";
}

/** Browsers say only "Failed to fetch" or "network error". */
export function lostServer(error) {
  throw error.name === "AbortError" ? error : new LostServer();
}

/** `fetch`, which throws the server's own line when the answer is a refusal. */
export async function request(path, options = {}) {
  const response = await fetch(path, { ...options, headers: { "X-Token": token() } }).catch(lostServer);
  if (response.ok) return response;
  const refusal = await response.json().catch(() => ({}));
  throw new Error(refusal.error ?? "The server failed. Its terminal says why.");
}

/** Redraw a list of buttons without losing the keyboard's place in it. */
export function replaceRows(list, rows) {
  const focused = [...list.children].indexOf(document.activeElement);
  list.replaceChildren(...rows);
  rows[focused]?.focus();
}

export const settings = await (await request("/page/settings")).json();
export const colourAt = (index) => settings.colours[index % settings.colours.length];
