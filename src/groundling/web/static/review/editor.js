// One whole picture with all its boxes.

import { byId, coloured, element, replaceRows, request, say, sayError } from "../common.js";
import {
  colourOf, command, counted, get, key, liveClasses, once, place, post, run,
} from "./session.js";
import { fetchMasks, maskOf } from "./masks.js";
import * as stage from "./stage.js";

const CROWD = 12; // past this many boxes, their names would hide the picture
const NUDGE = 4; // screen pixels
const WORDS = {
  accept: "accepted", reject: "rejected", pick: "replaced", edit: "edited", draw: "drawn",
};

let picture, image, selected;
let isReordered = false;
let isAdding = false;
let draft = null; // a box that is being dragged or saved, and the id of the one that it replaces
let ahead = {}; // the image that will probably be wanted next

const chosen = () => picture.boxes.find(({ id }) => id === selected);
const stateOf = ({ verdict }) => (
  verdict === "reject" ? "rejected" : verdict ? "kept" : "undecided"
);
const commonestClass = () => liveClasses().toSorted((a, b) => b.undecided - a.undecided)[0];
const whole = () => [0, 0, picture.width, picture.height];

// Loading

async function imageOf(id) {
  const blob = await (await request(`/page/review/pictures/${id}/image`)).blob();
  const loaded = element("img", { src: URL.createObjectURL(blob), draggable: false });
  await loaded.decode().finally(() => URL.revokeObjectURL(loaded.src));
  return loaded;
}

async function lookAhead(after) {
  const id = await get("/next", { after, only: "undecided" });
  if (id && id !== ahead.id) ahead = { id, image: imageOf(id).catch(() => null) };
}

/** Show a picture, with the box `boxId` chosen, or else its first undecided one. */
export async function open(id, boxId) {
  const [next, early] = await Promise.all([get(`/pictures/${id}`), ahead.id === id && ahead.image]);
  const isOther = next.id !== picture?.id;
  // A picture whose image is lost can still be passed over.
  if (isOther || next.copy !== picture.copy) image = early || await imageOf(id).catch(sayError);
  picture = next;
  if (boxId || isOther) selected = boxId ?? picture.boxes.find(({ verdict }) => !verdict)?.id;
  if (isOther) {
    stage.fit(picture);
    history.replaceState(null, "", `#${id}`);
    lookAhead(id).catch(() => {});
  }
  show();
}

/** Read the picture again. At the start, or if it is gone, take the first undecided one. */
export async function load() {
  const first = async () => open(await get("/next", { only: "undecided" }) ?? await get("/next"));
  const id = picture?.id ?? Number(location.hash.slice(1));
  await (id ? open(id).catch(first) : first());
}

/** After Teach has put the pictures in a new order, the next undecided one is the first. */
export function startOver() {
  isReordered = true;
}

async function go(only, backwards = false) {
  const first = isReordered && only === "undecided" && await get("/next", { only });
  isReordered = false;
  const isOther = first && first !== picture.id;
  const id = isOther ? first : await get("/next", { after: picture.id, only, backwards });
  if (id) await open(id);
  else if (only !== "undecided") say("There is no other such picture.");
  else if (picture.is_done) say("Every picture is accepted. Export the labels.");
  else say("Only this one is left.");
}

// Showing

function frame(box, colour, label, className) {
  const made = element("div", { className: `frame ${className}` }, element("span", {}, label));
  made.classList.toggle("at-top", box[1] < 0.04 * picture.height);
  return place(coloured(made, colour), box, whole());
}

function showBoxes() {
  const frames = picture.boxes.filter(({ id }) => id !== draft?.id).map((each) => {
    const label = stateOf(each) === "kept" ? `✓ ${each.name}` : each.name;
    const made = frame(each.box, colourOf(each.name), label, stateOf(each));
    made.dataset.id = each.id;
    made.prepend(...maskOf(picture, each, colourOf(each.name)));
    if (each.id === selected) {
      made.classList.add("selected");
      made.append(...each.box.map(() => element("i")));
    }
    return made;
  });
  if (draft) frames.push(frame(draft.box, colourOf(draft.name), draft.name, "draft selected"));
  if (image) image.alt = picture.source;
  byId("sheet").classList.toggle("crowded", picture.boxes.length > CROWD);
  byId("sheet").replaceChildren(...(image ? [image, ...frames] : []));
}

function showList() {
  const rows = picture.boxes.map((each) => coloured(element(
    "button",
    {
      type: "button",
      className: stateOf(each),
      ariaPressed: String(each.id === selected),
      onclick: () => command(() => select(each.id)),
      onpointerenter: () => highlight(each.id),
      onpointerleave: () => highlight(null),
    },
    element("span", { className: "words" }, each.name),
    element("small", { className: "verdict" }, WORDS[each.verdict] ?? ""),
    element("span", { className: "muted" }, each.verdict === "draw" ? "" : each.score.toFixed(2)),
  ), colourOf(each.name)));
  replaceRows(byId("box-list"), rows);
  const row = rows[picture.boxes.indexOf(chosen())];
  if (row) byId("box-list").scrollTop = row.offsetTop - rows[0].offsetTop - 2 * row.offsetHeight;
  const left = picture.boxes.filter(({ verdict }) => !verdict).length;
  byId("left").textContent = rows.length ? `${left} of ${rows.length} undecided` : "none";
}

function showSelection() {
  const box = chosen();
  for (const id of ["accept", "reject", "class"]) byId(id).disabled = !box;
  if (document.activeElement !== byId("class")) byId("class").value = box?.name ?? "";
  const others = (box?.runners_up ?? []).map((other, index) => {
    const preview = frame(other.box, "#fff", `${index + 1}`, "other");
    return element("button", {
      type: "button",
      title: `Put the runner-up in its place (${other.score.toFixed(2)})`,
      onclick: once(() => pick(index)),
      onpointerenter: () => byId("sheet").append(preview),
      onpointerleave: () => preview.remove(),
    }, key(`${index + 1}`));
  });
  const words = element("span", { className: "muted" }, "Use a runner-up");
  byId("runners-up").replaceChildren(...(others.length ? [words, ...others] : []));
}

function show() {
  const when = picture.time === null ? "" : ` at ${picture.time.toFixed(1)} s`;
  byId("position").textContent = `${counted(picture.position + 1)} of ${counted(run.pictures)}`;
  byId("source").textContent = picture.source + when;
  byId("captions").textContent = picture.captions.join(" · ");
  const words = picture.is_done ? "✓ Accepted. Next " : "Accept picture ";
  byId("accept-picture").replaceChildren(words, key("Enter"));
  byId("reopen").hidden = !picture.is_done;
  byId("unfound").replaceChildren(...picture.unfound.map((name) => element("button", {
    type: "button",
    title: "A caption mentions it. Click, then drag on the picture to draw it.",
    onclick: () => usePen(name),
  }, `Not found: ${name}`)));
  // Typing makes a new class. A name that came from the run follows it.
  const pen = byId("pen");
  const isKnown = liveClasses().some(({ name }) => name === pen.value);
  if (!isKnown && !pen.dataset.typed) pen.value = commonestClass()?.name ?? "";
  showBoxes();
  fetchMasks(picture, showBoxes);
  showList();
  showSelection();
}

function highlight(id) {
  for (const each of byId("sheet").children) {
    each.classList.toggle("hovered", each.dataset.id === id);
  }
}

// Acting. Each of these runs as a command, and ends by showing what the server now holds.

let refresh; // reads the run's totals, and this view

function select(id) {
  selected = id;
  if (chosen()) stage.reveal(chosen().box);
  show();
}

function step(by) {
  const { boxes } = picture;
  const index = chosen() ? boxes.indexOf(chosen()) + by : Math.min(by, 0);
  select(boxes.at(index % boxes.length)?.id);
}

/** Decide the chosen box, then choose the next undecided one, or none: a spare key is harmless. */
async function decide(action, fields = {}) {
  const box = chosen();
  if (!box) return say("No box is chosen. Enter accepts the picture and goes on.");
  const index = picture.boxes.indexOf(box);
  const later = [...picture.boxes.slice(index + 1), ...picture.boxes.slice(0, index)];
  if (action !== "accept" || stateOf(box) !== "kept") await post(action, { id: box.id, ...fields });
  selected = later.find(({ verdict }) => !verdict)?.id;
  await refresh();
  if (chosen()) stage.reveal(chosen().box);
}

const pick = (index) => chosen()?.runners_up[index] && decide("pick", { runner_up: index });

async function change(id, fields) {
  await post("edit", { id, ...fields });
  await refresh();
}

function nudge(grip, [dx, dy]) {
  if (!chosen()) return;
  const pixels = Math.max(stage.screenPixels(NUDGE), 0.25);
  const box = stage.moved(chosen().box, grip, dx * pixels, dy * pixels);
  return change(selected, { box });
}

const draw = (pictureId, name, box) => add("draw", pictureId, name, { box });

async function add(action, pictureId, name, place) {
  selected = (await post(action, { picture: pictureId, name, ...place })).id;
  delete byId("pen").dataset.typed;
  await refresh();
}

function drawInTheMiddle() {
  const [x1, y1, x2, y2] = stage.visible();
  const [x, y, half] = [(x1 + x2) / 2, (y1 + y2) / 2, Math.min(x2 - x1, y2 - y1) / 8];
  return draw(picture.id, byId("pen").value, [x - half, y - half, x + half, y + half]);
}

function usePen(name) {
  byId("pen").value = name;
  command(() => {
    select(null);
    say(`Drag on the picture to draw: ${name}`);
  });
}

async function acceptPicture() {
  await post("accept_picture", { picture: picture.id });
  await refresh();
  await go("undecided");
}

/** The smallest box at a point, so that one inside another can be reached. */
function boxAt([x, y]) {
  const area = ({ box }) => (box[2] - box[0]) * (box[3] - box[1]);
  const holds = ({ box }) => box[0] <= x && x <= box[2] && box[1] <= y && y <= box[3];
  const shown = picture.boxes.filter((each) => each.verdict !== "reject" && holds(each));
  return shown.sort((a, b) => area(a) - area(b))[0];
}

const ARROWS = { arrowleft: [-1, 0], arrowright: [1, 0], arrowup: [0, -1], arrowdown: [0, 1] };
const KEYS = {
  a: () => decide("accept"),
  r: () => decide("reject"),
  delete: () => decide("reject"),
  backspace: () => decide("reject"),
  1: () => pick(0),
  2: () => pick(1),
  3: () => pick(2),
  d: drawInTheMiddle,
  enter: acceptPicture,
  n: () => go("undecided"),
  arrowleft: () => go(byId("only").value, true),
  arrowright: () => go(byId("only").value),
  arrowup: () => step(-1),
  arrowdown: () => step(1),
  escape: () => select(null),
  z: () => stage.toggleCloseUp(chosen()?.box),
  "+": () => stage.zoomBy(1.5),
  "=": () => stage.zoomBy(1.5),
  "-": () => stage.zoomBy(1 / 1.5),
  0: () => stage.fit(),
};

/** Returns whether the key was used. */
export function onKey(name, { shiftKey, altKey }) {
  if (stage.isDragging()) return false;
  if (ARROWS[name] && (shiftKey || altKey)) {
    command(() => nudge(altKey ? [0, 0, 1, 1] : [1, 1, 1, 1], ARROWS[name]));
  } else if (name === "c" && !altKey) {
    // At once and not in turn, or the letters that follow would be taken for commands.
    const field = byId(chosen() ? "class" : "pen");
    field.focus();
    field.select();
  } else if (KEYS[name] && !altKey) command(KEYS[name]);
  else return false;
  return true;
}

export const isBusy = stage.isDragging;

export function setUp(refreshAll) {
  refresh = refreshAll;
  const buttons = { accept: "a", reject: "r", "accept-picture": "enter" };
  for (const [id, name] of Object.entries(buttons)) byId(id).onclick = once(KEYS[name]);
  const moves = {
    skip: "n", previous: "arrowleft", next: "arrowright",
    "zoom-in": "+", "zoom-out": "-", "zoom-fit": 0,
  };
  for (const [id, name] of Object.entries(moves)) byId(id).onclick = () => command(KEYS[name]);
  byId("only").onchange = () => command(KEYS.arrowright);
  byId("reopen").onclick = once(async () => {
    await post("reopen_picture", { picture: picture.id });
    await refresh();
  });
  byId("pen").oninput = () => { byId("pen").dataset.typed = "true"; };
  byId("pen-form").onsubmit = () => byId("pen").blur();
  byId("class").onblur = () => showSelection();
  byId("class-form").onsubmit = () => {
    const name = byId("class").value;
    byId("class").blur();
    command(() => chosen() && name !== chosen().name && change(selected, { name }));
  };

  stage.listen({
    held: () => (picture && chosen()?.verdict !== "reject" ? chosen() : null),
    hover: (point) => picture && highlight(point && (boxAt(point)?.id ?? null)),
    click: (point, { shiftKey }) => {
      const [id, shown] = [boxAt(point)?.id, picture];
      const isInside = point.every((at, axis) => at >= 0 && at <= whole()[axis + 2]);
      const adds = isInside && (shiftKey || (picture.has_masks && !id));
      if (!adds) return command(() => select(id));
      if (isAdding) return; // the second half of a double click
      isAdding = true;
      const name = byId("pen").value;
      command(async () => {
        say("Outlining…", "busy");
        await add("click", shown.id, name, { point });
        say("");
      }).then(() => { isAdding = false; });
    },
    drag(box, held) {
      draft = { box, id: held?.id, name: held?.name ?? byId("pen").value };
      showBoxes();
    },
    drop(box, held) {
      const [id, name] = [picture.id, byId("pen").value];
      const dropped = draft;
      const forget = () => {
        if (draft === dropped) draft = null;
        showBoxes();
      };
      if (!box) return forget();
      command(() => (held ? change(held.id, { box }) : draw(id, name, box))).then(forget);
    },
  });
}
