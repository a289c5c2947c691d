// Going through a labelling run one box at a time. The server keeps every decision.

import {
  boxOver, byId, choice, colourAt, element, replaceRows, request, say, sayError, setStage,
} from "./common.js";

const VERDICTS = { accept: "accepted", reject: "rejected", pick: "replaced" };

let run, item, position;
let isBusy = false;
const decidedHere = []; // the places and ids of this tab's decisions, for undo

const get = async (path) => (await request(`/page/review${path}`)).json();
const post = (path) => request(`/page/review${path}`, { method: "POST" });

/** One step at a time, so that a hasty second key never decides a box that nobody has seen. */
async function step(work) {
  if (isBusy) return;
  isBusy = true;
  say("");
  try {
    await work();
  } catch (error) {
    sayError(error);
  } finally {
    isBusy = false;
  }
}

async function goTo(wanted) {
  const at = Math.max(0, Math.min(wanted, run.total - 1));
  const next = await get(`/at/${at}`);
  // A box whose photo has gone can still be passed over or rejected.
  const image = await photoOf(next).catch(sayError);
  [item, position] = [next, at];
  showPhoto(image);
  showFacts();
}

async function photoOf({ id, source }) {
  const blob = await (await request(`/page/review/boxes/${id}/photo`)).blob();
  const image = element("img", { src: URL.createObjectURL(blob), alt: source, draggable: false });
  await image.decode();
  URL.revokeObjectURL(image.src);
  return image;
}

const decide = (action) => step(async () => {
  await post(`/boxes/${item.id}/${action}`);
  decidedHere.push({ id: item.id, position });
  await goTo(position + 1);
  if (item.decided === run.total) say("Every box is decided. Export what is left.");
});

/** Take back this box's decision, or if it has none, the last one made. */
const undo = () => step(async () => {
  const undone = item.verdict ? { id: item.id, position } : decidedHere.at(-1);
  if (!undone) return;
  await post(`/boxes/${undone.id}/undo`);
  decidedHere.splice(0, Infinity, ...decidedHere.filter(({ id }) => id !== undone.id));
  await goTo(undone.position);
});

function showPhoto(image) {
  byId("stage").hidden = byId("close-up").hidden = !image;
  if (!image) return;
  setStage(image, item.width, item.height);
  const runnersUp = item.runners_up.map((other, index) => {
    const style = index === item.picked ? "chosen" : "runner-up";
    const box = boxOver(item, other.box, colourAt(index + 1), `${index + 1}`, style);
    // Only its number takes a click, since the boxes themselves overlap.
    box.firstChild.onclick = () => decide(`pick/${index}`);
    return box;
  });
  const style = ["reject", "pick"].includes(item.verdict) ? "dropped" : "chosen";
  byId("boxes").append(...runnersUp, boxOver(item, item.box, colourAt(0), item.name, style));
  showCloseUp(image);
}

function showCloseUp(image) {
  const canvas = byId("close-up");
  const [x1, y1, x2, y2] = item.runners_up[item.picked]?.box ?? item.box;
  const zoom = 0.7 * Math.min(canvas.width / (x2 - x1), canvas.height / (y2 - y1));
  const pen = canvas.getContext("2d");
  pen.reset();
  pen.translate(canvas.width / 2, canvas.height / 2);
  pen.scale(zoom, zoom);
  pen.translate(-(x1 + x2) / 2, -(y1 + y2) / 2);
  pen.drawImage(image, 0, 0, item.width, item.height);
  Object.assign(pen, { strokeStyle: colourAt((item.picked ?? -1) + 1), lineWidth: 4 / zoom });
  pen.strokeRect(x1, y1, x2 - x1, y2 - y1);
}

function showFacts() {
  const when = item.time === null ? "" : ` at ${item.time.toFixed(1)} s`;
  byId("source").textContent = item.source + when;
  byId("captions").replaceChildren(...item.captions.map((caption) => element("p", {}, caption)));
  byId("position").textContent = `Box ${position + 1} of ${run.total}`;
  byId("decided").textContent = `${item.decided} decided`;
  Object.assign(byId("progress"), { max: run.total, value: item.decided });
  byId("name").replaceChildren(item.name, " ", element("small", {}, item.score.toFixed(2)));
  Object.assign(byId("verdict"), {
    textContent: VERDICTS[item.verdict] ?? "",
    className: item.verdict ?? "",
  });
  byId("previous").disabled = position === 0;
  byId("next").disabled = position === run.total - 1;
  byId("runners-up-heading").hidden = !item.runners_up.length;
  const rows = item.runners_up.map(({ score }, index) => {
    const pick = () => decide(`pick/${index}`);
    return choice(colourAt(index + 1), `Use box ${index + 1}`, score, index === item.picked, pick);
  });
  replaceRows(byId("runners-up"), rows);
}

const ACTIONS = {
  accept: () => decide("accept"),
  reject: () => decide("reject"),
  undo,
  previous: () => step(() => goTo(position - 1)),
  next: () => step(() => goTo(position + 1)),
  export: () => step(async () => {
    say("Exporting…", "busy");
    say(`Wrote ${(await (await post(`/export/${byId("format").value}`)).json()).path}`);
  }),
};
const KEYS = { a: "accept", r: "reject", u: "undo", arrowleft: "previous", arrowright: "next" };

function onKey(event) {
  // Ctrl+R reloads the page, and a key held down may move but not decide.
  if (event.ctrlKey || event.metaKey || event.altKey || event.target === byId("format")) return;
  if (event.repeat && !event.key.startsWith("Arrow")) return;
  const action = KEYS[event.key.toLowerCase()];
  if (action) ACTIONS[action]();
  else if (item?.runners_up[event.key - 1]) decide(`pick/${event.key - 1}`);
}

await step(async () => {
  byId("review").hidden = false;
  run = await get("");
  byId("review").hidden = !run;
  byId("no-run").hidden = Boolean(run);
  if (!run) return;
  byId("format").append(...run.formats.map((format) => new Option(format)));
  for (const [id, action] of Object.entries(ACTIONS)) {
    Object.assign(byId(id), { onclick: action, disabled: !run.total && id !== "export" });
  }
  if (!run.total) return say(`The run in ${run.folder} has no boxes.`);
  document.onkeydown = onKey;
  await goTo(run.first_undecided);
});
