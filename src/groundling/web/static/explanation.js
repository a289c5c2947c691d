// Why a box was chosen: the triads, the landmarks and each cue's share.

import { element } from "./common.js";

export function explanationOf({ triads, landmarks, cues }) {
  const shares = Object.entries(cues)
    .filter(([, share]) => Math.abs(share) >= 0.005)
    .sort((a, b) => Math.abs(b[1]) - Math.abs(a[1]));
  return [
    ...part("Triads", "target, reference, relation", triads.map(triadRow)),
    ...part("Landmarks", "dashed in the photo", landmarks.map(landmarkRow)),
    ...part("Cues", "share of this box's lead", shares.map(cueRow)),
  ];
}

function part(title, hint, rows) {
  const heading = element("h2", {}, title, " ", element("small", {}, hint));
  return rows.length ? [heading, ...rows] : [];
}

function triadRow(triad) {
  return element("p", { className: "triad" }, ...triad.map((word) => element("code", {}, word)));
}

function landmarkRow({ relation, text }) {
  return element("p", { className: "landmark-words" }, `${relation}: ${text}`);
}

function cueRow([name, share]) {
  const bar = element("i", { className: share < 0 ? "against" : "" });
  bar.style.width = `${100 * Math.abs(share)}%`;
  const percent = `${share < 0 ? "−" : "+"}${Math.round(100 * Math.abs(share))}%`;
  const cells = [name, bar, percent].map((content) => element("span", {}, content));
  return element("p", { className: "cue" }, ...cells);
}
