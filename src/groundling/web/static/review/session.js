// This tab's link to the run. The server keeps every decision, and the page shows what it holds.

import { colourAt, element, request, say, sayError } from "../common.js";

// A tab keeps its undo through a reload. The id is out of storage meanwhile, so that a duplicated
// tab does not get it too.
const tab = sessionStorage.getItem("tab") ?? crypto.randomUUID();
addEventListener("pagehide", () => sessionStorage.setItem("tab", tab));
addEventListener("pageshow", () => sessionStorage.removeItem("tab"));
sessionStorage.removeItem("tab");

/** The server's `Progress`, as last read. */
export const run = {};

const address = (path, query) => `/page/review${path}?${new URLSearchParams({ tab, ...query })}`;
export const get = async (path, query = {}) => (await request(address(path, query))).json();

let queue = Promise.resolve();
let failures = 0;
let waiting = 0;
let seen; // the revision that was on screen when the running command was given
let recover = async () => {};

/** Call a method of the server's `Review`. */
export async function post(action, fields = {}) {
  const options = { method: "POST", body: JSON.stringify(fields) };
  return (await request(address(`/${action}`, { seen }), options)).json();
}

/**
 * Run `work` after every earlier command, so that quick keys are neither lost nor reordered.
 * If one fails, those behind it are dropped, since they counted on its effect.
 */
export function command(work) {
  const [revision, failuresBefore] = [run.revision, failures];
  document.body.ariaBusy = String(++waiting > 0);
  queue = queue.then(async () => {
    try {
      if (failures !== failuresBefore) return;
      seen = revision;
      say("");
      await work();
    } catch (error) {
      sayError(error);
      await recover().catch(() => {});
      failures += 1;
    } finally {
      document.body.ariaBusy = String(--waiting > 0);
    }
  });
  return queue;
}

/** Call `reload` after a failure, and whenever Teach or another tab or program has news. */
export function follow(reload, mayReload) {
  recover = reload;
  let isLost = false;
  const check = async () => {
    try {
      const { revision, teach } = await get("");
      const hasNews = revision !== run.revision
        || JSON.stringify(teach) !== JSON.stringify(run.teach);
      if (isLost) say("The server is back.");
      isLost = false;
      if (hasNews && !waiting && mayReload()) {
        queue = queue.then(reload).catch(sayError);
      }
    } catch (error) {
      if (!isLost) sayError(error);
      isLost = true;
    }
    setTimeout(check, 1000);
  };
  setTimeout(check, 1000);
}

export const liveClasses = () => run.classes.filter((each) => !each.is_dropped);
export const colourOf = (name) => colourAt(run.classes.find((x) => x.name === name)?.number ?? 0);
export const counted = (number) => number.toLocaleString("en");
export const key = (name) => element("kbd", {}, name);

/** A click handler for what must not happen twice on a double click. */
export const once = (work) => (event) => event.detail > 1 || command(work);

/** Set an element over the part `box` of its parent, which shows the xyxy `window`. */
export function place(target, [x1, y1, x2, y2], [left, top, right, bottom]) {
  const [width, height] = [(right - left) / 100, (bottom - top) / 100];
  Object.assign(target.style, {
    left: `${(x1 - left) / width}%`,
    top: `${(y1 - top) / height}%`,
    width: `${(x2 - x1) / width}%`,
    height: `${(y2 - y1) / height}%`,
  });
  return target;
}
