// The find view's controls. A PhotoView or a ClipView does the asking and the drawing.

import { ClipView } from "./clip.js";
import { byId, element, request, say, sayError, settings } from "./common.js";
import { examples } from "./examples.js";
import { PhotoView } from "./photo.js";

const TYPING_PAUSE = 350; // milliseconds
const PLACEHOLDERS = {
  find: "What to find, such as: the man on the left",
  ground: "A caption, such as: A woman hugs a dog.",
};

const modes = byId("question").elements.mode;
let view = null;
let timer;
// Starting anew cancels the work before, so that a late answer never replaces a newer one.
let opening = new AbortController();
let asking = new AbortController();

async function open(file) {
  opening.abort();
  asking.abort();
  opening = new AbortController();
  view?.close();
  view = null;
  clearAnswer();
  byId("stage").replaceChildren();
  byId("stage").hidden = true;
  byId("file-name").textContent = file.name;

  const isClip = settings.clip_suffixes.some((suffix) => file.name.toLowerCase().endsWith(suffix));
  const kind = isClip ? "clip" : "photo";
  byId("modes").disabled = isClip;
  if (isClip) modes.value = "find";
  const opened = isClip ? new ClipView(file) : new PhotoView(file);
  try {
    const limit = settings.max_megabytes[kind];
    if (file.size > limit * 1e6) {
      throw new Error(`The ${kind} is past the limit of ${limit.toLocaleString("en")} MB.`);
    }
    say(`Opening the ${kind}…`, "busy");
    await opened.open(opening.signal);
  } catch (error) {
    opened.close();
    return sayError(error);
  }
  view = opened;
  await ask();
}

async function ask() {
  clearTimeout(timer);
  asking.abort();
  asking = new AbortController();
  byId("text").placeholder = PLACEHOLDERS[modes.value];
  if (!view) return;
  view.forget();
  const text = byId("text").value;
  if (!text.trim()) {
    clearAnswer();
    return say("Type what to find.");
  }
  say("Looking…", "busy");
  try {
    await view.ask({ text, mode: modes.value }, asking.signal);
  } catch (error) {
    if (error.name !== "AbortError") clearAnswer();
    sayError(error);
  }
}

function askSoon() {
  clearTimeout(timer);
  timer = setTimeout(ask, TYPING_PAUSE);
}

function clearAnswer() {
  for (const id of ["boxes", "matches", "explanation"]) byId(id)?.replaceChildren();
  byId("caption").hidden = true;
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

byId("examples").append(...examples.map(exampleButton));
byId("threshold").value = settings.threshold;
byId("text").placeholder = PLACEHOLDERS[modes.value];
showThreshold();
say("Choose a photo, a clip or an example.");

byId("text").oninput = askSoon;
byId("modes").onchange = ask;
byId("question").onsubmit = (event) => {
  event.preventDefault();
  ask();
};
byId("threshold").oninput = () => {
  showThreshold();
  view?.onThreshold(askSoon);
};
byId("choose").onclick = () => byId("file").click();
byId("file").onchange = (event) => {
  openFirst(event.target.files, event);
  event.target.value = ""; // or choosing the same file again would go unnoticed
};
document.onpaste = (event) => openFirst(event.clipboardData.files, event);
document.ondragover = (event) => {
  event.preventDefault();
  document.body.classList.add("dragging");
};
document.ondragleave = () => document.body.classList.remove("dragging");
document.ondrop = (event) => {
  document.body.classList.remove("dragging");
  openFirst(event.dataTransfer.files, event);
};
