// One class's boxes as a page of crops, and the list of classes.

import { byId, coloured, element, replaceRows, say, token } from "../common.js";
import {
  colourOf, command, counted, get, key, liveClasses, once, place, post, run,
} from "./session.js";

const MAX_CROPS = 120;
const GLANCE = 400; // milliseconds

let name, refresh, openBox;
let start = 0;
let pageLength = 0;
let tiles = new Map(); // by box id, in order
let turnedAt = -Infinity;
let lastMarked = null;

const theClass = () => run.classes.find((each) => each.name === name);
const cropOf = (tile) => tile.firstChild;
const isMarked = (tile) => cropOf(tile).ariaPressed === "true";
const mark = (tile, isWrong) => { cropOf(tile).ariaPressed = String(isWrong); };

function toggle(tile, { shiftKey, detail }) {
  if (detail > 1) return;
  const all = [...tiles.values()];
  const from = shiftKey && all.includes(lastMarked) ? lastMarked : tile;
  const [first, last] = [all.indexOf(from), all.indexOf(tile)].sort((a, b) => a - b);
  const isWrong = !isMarked(tile);
  for (const each of all.slice(first, last + 1)) mark(each, isWrong);
  lastMarked = tile;
  showVerdicts();
}

function tileOf(box) {
  // A tile that is on screen already keeps its image and its mark.
  const version = JSON.stringify(box);
  if (tiles.get(box.id)?.dataset.version === version) return tiles.get(box.id);
  const src = `/page/review/boxes/${box.id}/crop?token=${token()}&at=${box.box}`;
  const frame = coloured(element("div", { className: "frame" }), colourOf(box.name));
  const crop = element(
    "button",
    { type: "button", className: "crop", title: box.source },
    element("img", { src, alt: box.source, draggable: false }),
    place(frame, box.box, box.window),
    element("small", {}, box.score.toFixed(2)),
  );
  const open = element("button", {
    type: "button",
    className: "open",
    onclick: once(() => openBox(box.picture, box.id)),
  }, "Open");
  const tile = element("div", { className: "tile" }, crop, open);
  crop.onclick = (event) => toggle(tile, event);
  tile.dataset.version = version;
  mark(tile, box.verdict === "reject");
  return tile;
}

function showVerdicts() {
  const wrong = [...tiles.values()].filter(isMarked).length;
  byId("decide").replaceChildren(`Accept ${tiles.size - wrong}, reject ${wrong} `, key("Enter"));
  byId("decide").disabled = byId("invert").disabled = !tiles.size;
}

function showClasses() {
  replaceRows(byId("class-list"), run.classes.map((each) => {
    const decided = each.accepted + each.rejected;
    const share = `${counted(decided)} of ${counted(decided + each.undecided)}`;
    return coloured(element(
      "button",
      {
        type: "button",
        className: each.is_dropped ? "rejected" : "",
        ariaPressed: String(each.name === name),
        onclick: () => command(() => turnTo(0, each.name)),
      },
      element("span", { className: "words" }, each.name),
      element("span", { className: "muted" }, each.is_dropped ? "dropped" : share),
    ), colourOf(each.name));
  }));
  if (document.activeElement !== byId("new-name")) byId("new-name").value = name ?? "";
  byId("drop").textContent = theClass()?.is_dropped ? "Restore" : "Drop";
  byId("rename-form").hidden = !name;
  showRename();
}

function showRename() {
  const wanted = byId("new-name").value.trim();
  const isTaken = wanted !== name && run.classes.some((each) => each.name === wanted);
  byId("rename").textContent = isTaken ? "Merge" : "Rename";
  byId("rename").disabled = wanted === name;
}

const columns = () => getComputedStyle(byId("tiles")).gridTemplateColumns.split(" ");

/** How many crops fit without scrolling, so that a page is decided only as far as it was seen. */
function room() {
  const side = parseFloat(columns()[0]) + parseFloat(getComputedStyle(byId("tiles")).gap);
  const rows = Math.floor(byId("tiles").clientHeight / side);
  return Math.min(columns().length * Math.max(rows, 1), MAX_CROPS);
}

export async function load() {
  if (!theClass()) name = (liveClasses().find((each) => each.undecided) ?? run.classes[0])?.name;
  const state = byId("state").value;
  const total = name && !theClass().is_dropped ? theClass()[state] : 0;
  if (start >= total) start = 0;
  pageLength = room();
  const page = total ? await get("/boxes", { name, state, start, count: pageLength }) : [];
  tiles = new Map(page.map((box) => [box.id, tileOf(box)]));
  const shown = [...tiles.values()];
  const none = theClass()?.is_dropped ? "This class is dropped." : `No box is ${state}.`;
  const list = byId("tiles");
  const isSame = shown.length === list.children.length && shown.every((tile) => tile.isConnected);
  if (!shown.length) list.replaceChildren(element("p", {}, none));
  else if (!isSame) list.replaceChildren(...shown);
  const range = `${counted(start + 1)}–${counted(start + tiles.size)} of ${counted(total)}`;
  byId("range").textContent = total ? range : "";
  byId("previous-page").disabled = start === 0;
  byId("next-page").disabled = start + tiles.size >= total;
  showVerdicts();
  showClasses();
}

function turnTo(position, other = name) {
  [start, name] = [Math.max(position, 0), other];
  return load();
}

/** A second press never decides the next page, which nobody has seen yet. */
function decide() {
  if (performance.now() < turnedAt + GLANCE) return;
  const ids = (isWrong) => [...tiles.keys()].filter((id) => isMarked(tiles.get(id)) === isWrong);
  const [accept, reject, page] = [ids(false), ids(true), [...tiles.values()]];
  command(async () => {
    if (!page.length || !page.some((tile) => tile.isConnected)) return;
    await post("decide", { accept, reject });
    await refresh();
    turnedAt = performance.now();
    say(`Accepted ${accept.length} and rejected ${reject.length}.`);
  });
}

function invert() {
  for (const tile of tiles.values()) mark(tile, !isMarked(tile));
  showVerdicts();
}

/** Arrows move the focus among the crops, where Space marks one. */
function moveFocus(arrow) {
  const crops = [...tiles.values()].map(cropOf);
  const row = columns().length;
  const by = { arrowleft: -1, arrowright: 1, arrowup: -row, arrowdown: row }[arrow];
  const at = crops.indexOf(document.activeElement);
  crops[at < 0 ? 0 : at + by]?.focus();
}

/** Returns whether the key was used. */
export function onKey(pressed, { altKey }) {
  if (altKey) return false;
  if (pressed === "enter") decide();
  else if (pressed === "i") invert();
  else if (pressed.startsWith("arrow")) moveFocus(pressed);
  else return false;
  return true;
}

export const isBusy = () => false;

export function setUp(refreshAll, openInEditor) {
  [refresh, openBox] = [refreshAll, openInEditor];
  byId("decide").onclick = (event) => event.detail > 1 || decide();
  byId("invert").onclick = invert;
  addEventListener("resize", () => !byId("grid").hidden && room() !== pageLength && command(load));
  byId("state").onchange = () => command(() => turnTo(0));
  byId("previous-page").onclick = () => command(() => turnTo(start - pageLength));
  byId("next-page").onclick = () => command(() => turnTo(start + pageLength));
  byId("new-name").oninput = showRename;
  byId("rename-form").onsubmit = () => {
    const [old, wanted] = [name, byId("new-name").value.trim()];
    byId("new-name").blur();
    command(async () => {
      if (name !== old) return;
      await post("rename_class", { name, new_name: wanted });
      name = wanted;
      await refresh();
    });
  };
  byId("drop").onclick = once(async () => {
    await post(theClass().is_dropped ? "restore_class" : "drop_class", { name });
    await refresh();
  });
}
