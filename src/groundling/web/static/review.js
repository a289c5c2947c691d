// The review of a labelling run: the toolbar and the keys, over one of two views.

import { byId, say, sayError } from "./common.js";
import * as editor from "./review/editor.js";
import * as grid from "./review/grid.js";
import { command, counted, follow, get, liveClasses, once, post, run } from "./review/session.js";
import * as teach from "./review/teach.js";

const VIEWS = { editor, grid };
let view = "editor";

async function refresh() {
  const before = run.revision;
  const { revision, ...totals } = await get("");
  Object.assign(run, totals);
  await VIEWS[view].load();
  run.revision = revision; // only now is it on screen
  if (revision !== before) showClassNames();
  showToolbar();
}

function showClassNames() {
  byId("class-names").replaceChildren(...liveClasses().map(({ name }) => new Option(name)));
}

function showToolbar() {
  const sum = (count) => liveClasses().reduce((total, each) => total + count(each), 0);
  const decided = sum((each) => each.accepted + each.rejected);
  const boxes = decided + sum((each) => each.undecided);
  Object.assign(byId("progress"), { max: run.pictures, value: run.done });
  byId("totals").textContent = `${counted(run.done)} of ${counted(run.pictures)} pictures accepted`
    + ` · ${counted(decided)} of ${counted(boxes)} boxes decided`;
  for (const id of ["undo", "redo"]) {
    Object.assign(byId(id), { disabled: !run[id], title: run[id] ?? "" });
  }
  teach.show();
}

function showView(name) {
  view = name;
  for (const each in VIEWS) {
    byId(each).hidden = each !== view;
    byId(`show-${each}`).ariaPressed = String(each === view);
  }
}

function switchTo(name) {
  showView(name);
  return refresh();
}

/** Undo or redo, and show the place where it happened. */
async function travel(direction) {
  const step = await post(direction);
  if (!step) return say(`There is nothing to ${direction}.`);
  if (view === "editor" && step.picture) await editor.open(step.picture, step.boxes[0]);
  await refresh();
  say(`${direction === "undo" ? "Undone" : "Redone"}: ${step.description}`);
}

async function exportRun() {
  say("Exporting…", "busy");
  say(`Wrote ${(await post("export", { format: byId("format").value })).path}`);
}

function onKey(event) {
  const { target, ctrlKey, metaKey, altKey, shiftKey } = event;
  const name = event.key?.toLowerCase() ?? "";
  if (target.matches("input, select")) return name === "escape" && target.blur();
  // Enter presses a button that the keyboard has reached, unless that only chooses or marks.
  if (name === "enter" && target.matches("a, summary, button:not(.crop)")) return;
  // A key that is held down may move, but not decide.
  if (event.repeat && !name.startsWith("arrow")) return;

  const isChord = ctrlKey || metaKey;
  const isUndo = isChord ? name === "z" : name === "u" && !altKey;
  if (isUndo) command(() => travel(shiftKey ? "redo" : "undo"));
  else if (name === "y" && !altKey && !metaKey) command(() => travel("redo"));
  else if (isChord) return;
  else if (name === "g" && !altKey) command(() => switchTo(view === "grid" ? "editor" : "grid"));
  else if (!VIEWS[view].onKey(name, event)) return;
  event.preventDefault();
}

function setUp({ formats }) {
  byId("toolbar").hidden = false;
  byId("format").append(...formats.map((format) => new Option(format)));
  byId("export").onclick = once(exportRun);
  for (const id of ["undo", "redo"]) byId(id).onclick = () => command(() => travel(id));
  for (const name in VIEWS) byId(`show-${name}`).onclick = () => command(() => switchTo(name));
  editor.setUp(refresh);
  teach.setUp(refresh);
  grid.setUp(refresh, (picture, box) => {
    showView("editor");
    return editor.open(picture, box);
  });
  addEventListener("keydown", onKey);
  addEventListener("submit", (event) => event.preventDefault());
  // The mouse leaves no focus behind, so the keys go on working.
  addEventListener("click", ({ target, detail }) => {
    if (detail) target.closest("button, summary")?.blur();
  });
  addEventListener("change", ({ target }) => target.matches("select") && target.blur());
  command(() => switchTo("editor"));
  follow(refresh, () => !VIEWS[view].isBusy() && !byId("class").matches(":focus"));
}

try {
  const first = await get("");
  if (first) setUp(Object.assign(run, first));
  else byId("no-run").hidden = false;
} catch (error) {
  sayError(error);
}
