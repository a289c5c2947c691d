// The find view's controls. A PhotoView or a ClipView does the asking and the drawing.

import { ClipView } from "./clip.js";
import { byId, element, request, say, sayError, settings } from "./common.js";
import { PhotoView } from "./photo.js";

const TYPING_PAUSE = 350; // milliseconds
const PLACEHOLDERS = {
  find: "What to find, such as: the man on the left",
  ground: "A caption, such as: A woman hugs a dog.",
};

const modes = byId("question").elements.mode;
let view = null;
let isOpening = false;
let timer;
// Starting anew cancels the work before, so that a late answer never replaces a newer one.
let opening = new AbortController();
let asking = new AbortController();

/** The open photo stays until the new file has proved readable. */
async function open(file) {
  opening.abort();
  const { signal } = (opening = new AbortController());
  stopAsking();
  byId("text").focus();

  const isClip = settings.clip_suffixes.some((suffix) => file.name.toLowerCase().endsWith(suffix));
  const kind = isClip ? "clip" : "photo";
  const opened = isClip ? new ClipView(file) : new PhotoView(file);
  try {
    const limit = settings.max_megabytes[kind];
    if (file.size > limit * 1e6) {
      throw new Error(`The ${kind} is past the limit of ${limit.toLocaleString("en")} MB.`);
    }
    say(`Opening the ${kind}…`, "busy");
    isOpening = true;
    await opened.open(signal);
    signal.throwIfAborted();
  } catch (error) {
    opened.close();
    if (signal.aborted) return;
    isOpening = false;
    return sayError(error);
  }
  isOpening = false;
  view?.close();
  view = opened;
  view.mount();
  clearAnswer();
  byId("file-name").textContent = file.name;
  byId("modes").disabled = isClip;
  if (isClip) modes.value = "find";
  await ask();
}

async function ask() {
  stopAsking();
  const { signal } = (asking = new AbortController());
  byId("text").placeholder = PLACEHOLDERS[modes.value];
  if (!view || isOpening) return;
  const text = byId("text").value;
  if (!text.trim()) {
    clearAnswer();
    return say("Type what to find.");
  }
  byId("find").classList.add("stale");
  say("Looking…", "busy");
  try {
    const [threshold, masks] = [byId("threshold").valueAsNumber, byId("masks").checked];
    await view.ask({ text, mode: modes.value, threshold, masks }, signal);
  } catch (error) {
    if (signal.aborted) return;
    clearAnswer();
    sayError(error);
  }
  byId("find").classList.remove("stale");
  byId("clip-progress").hidden = true;
}

/** The answer on screen is dimmed from the first key on, since it is no longer for these words. */
function askSoon() {
  stopAsking();
  byId("find").classList.add("stale");
  timer = setTimeout(ask, TYPING_PAUSE);
}

/** Hanging up stops the server's work too. */
function stopAsking() {
  clearTimeout(timer);
  asking.abort();
  byId("clip-progress").hidden = true;
}

function clearAnswer() {
  view?.forget();
  for (const id of ["boxes", "matches", "explanation"]) byId(id)?.replaceChildren();
  byId("caption").hidden = byId("caption-hint").hidden = true;
}

function showThreshold() {
  byId("threshold-value").value = byId("threshold").valueAsNumber.toFixed(2);
}

function exampleButton({ photo, mode, text }) {
  const address = `/examples/${photo}`;
  async function choose() {
    const file = new File([await (await request(address)).blob()], photo);
    byId("text").value = text;
    modes.value = mode;
    byId("find").classList.add("stale");
    scrollTo({ top: 0 });
    await open(file);
  }
  return element(
    "button",
    { type: "button", onclick: () => choose().catch(sayError) },
    element("img", { src: address, alt: "" }),
    element("span", {}, text),
  );
}

function openFirst(files, event) {
  if (!files.length) return;
  event.preventDefault();
  open(files[0]);
}

byId("examples").append(...settings.examples.map(exampleButton));
byId("threshold").value = settings.threshold;
byId("text").placeholder = PLACEHOLDERS[modes.value];
showThreshold();
say("Choose a photo, a clip or an example.");

byId("text").oninput = askSoon;
byId("modes").onchange = byId("masks").onchange = ask;
byId("question").onsubmit = (event) => {
  event.preventDefault();
  ask();
};
byId("threshold").oninput = () => {
  showThreshold();
  askSoon();
};
byId("as-caption").onclick = () => {
  modes.value = "ground";
  byId("text").focus();
  ask();
};
byId("choose").onclick = () => byId("file").click();
byId("file").onchange = (event) => {
  openFirst(event.target.files, event);
  event.target.value = ""; // or choosing the same file again would go unnoticed
};
document.onpaste = (event) => {
  // Word and Excel put a picture of copied text on the clipboard beside the text.
  const isTyping = event.target === byId("text") && event.clipboardData.getData("text/plain");
  if (!isTyping) openFirst(event.clipboardData.files, event);
};
document.ondragover = (event) => {
  event.preventDefault();
  document.body.classList.add("dragging");
};
document.ondragleave = () => document.body.classList.remove("dragging");
document.ondrop = (event) => {
  document.body.classList.remove("dragging");
  const first = [...event.dataTransfer.items].find(({ kind }) => kind === "file");
  const entry = first?.webkitGetAsEntry();
  if (!entry?.isDirectory) return openFirst(event.dataTransfer.files, event);
  event.preventDefault();
  say(`${entry.name} is a folder. Drop one photo or clip from it.`, "error");
};
