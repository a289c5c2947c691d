// The Teach button, its progress, and how often the model's recent suggestions were accepted.

import { byId } from "../common.js";
import { startOver } from "./editor.js";
import { counted, once, post, run } from "./session.js";

const amount = (number, one, many) => `${counted(number)} ${number === 1 ? one : many}`;

function news({ state, ...status }) {
  if (state === "running") {
    const count = status.total ? ` ${counted(status.done)} of ${counted(status.total)}` : "";
    return `${status.step}…${count}`;
  }
  if (state === "failed") return `Teach failed. ${status.error}`;
  if (run.is_teaching) return "The last Teach has not finished. Teach goes on from there.";
  if (state !== "finished") return "";
  const skipped = status.skipped ? ` ${counted(status.skipped)} could not be read.` : "";
  return `Learned from ${amount(status.boxes, "box", "boxes")}, and labelled `
    + `${amount(status.relabelled, "picture", "pictures")} again.${skipped}`
    + " N goes to the most useful.";
}

function acceptance({ suggested, accepted, drawn, is_since_teach }) {
  if (!suggested && !drawn) return "Correct a few pictures, then press Teach.";
  const when = is_since_teach ? "Since Teach" : run.model ? "Before Teach" : "Lately";
  const share = suggested ? ` (${Math.floor(100 * accepted / suggested)}%)` : "";
  return `${when}: ${counted(accepted)} of ${amount(suggested, "suggestion", "suggestions")}`
    + ` accepted${share}, ${counted(drawn)} drawn`;
}

export function show() {
  const { state, done, total } = run.teach;
  const bar = byId("teach-progress");
  if (byId("teach").disabled && state !== "running") startOver();
  byId("teach").disabled = state === "running";
  byId("stop-teach").hidden = bar.hidden = state !== "running";
  if (total) Object.assign(bar, { max: total, value: done });
  else bar.removeAttribute("value");
  byId("teach-news").textContent = news(run.teach);
  byId("teach-news").classList.toggle("error", state === "failed");
  byId("acceptance").textContent = acceptance(run.acceptance);
}

export function setUp(refresh) {
  byId("teaching").hidden = false;
  byId("teach").onclick = once(() => post("teach").then(refresh));
  byId("stop-teach").onclick = once(() => post("stop_teach").then(refresh));
}
