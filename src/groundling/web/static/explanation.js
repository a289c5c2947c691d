// Why a box was chosen, or why it falls short, in plain words.

import { element, settings } from "./common.js";

export function explanationOf({ explanation, ambiguous, ambiguity }, isBoxed) {
  const { conditions, triads, landmarks, cues } = explanation;
  const shares = Object.entries(cues)
    .filter(([, share]) => Math.abs(share) >= 0.005)
    .sort((a, b) => Math.abs(b[1]) - Math.abs(a[1]));
  return [
    ...part("Conditions", "and the chance that each holds", conditions.map(conditionRow)),
    ...part("Ambiguous", "", ambiguous ? [ambiguityRow(ambiguity)] : []),
    ...part("Related things", isBoxed ? "dashed in the photo" : "", landmarks.map(landmarkRow)),
    ...part("Why this box", "what puts it ahead of the others", shares.map(cueRow)),
    ...part("How the words were read", "", triads.map(triadRow)),
  ];
}

/** Why a box is no match: the conditions that it fails, or else its score. */
export function shortfall({ explanation, score }) {
  const failed = explanation.conditions.filter(({ met }) => !met).map(({ text }) => `“${text}”`);
  if (!failed.length) return `scores only ${score.toFixed(2)}`;
  return `fails on ${new Intl.ListFormat("en").format(failed)}`;
}

const percent = (share) => `${Math.round(100 * Math.abs(share))}%`;

function part(title, hint, rows) {
  const heading = element("h2", {}, title, " ", element("small", {}, hint));
  return rows.length ? [heading, ...rows] : [];
}

function row(className, ...cells) {
  return element("p", { className }, ...cells.map((content) => element("span", {}, content)));
}

function conditionRow({ text, chance, met }) {
  return row(`condition ${met ? "met" : "failed"}`, text, met ? "yes" : "no", percent(chance));
}

function ambiguityRow(chance) {
  return row("ambiguity", `Another box fits too, and is ${percent(chance)} likely to be meant.`);
}

function landmarkRow({ relation, text }) {
  return row("landmark-words", `${relation}: ${text}`);
}

function cueRow([name, share]) {
  const bar = element("i", { className: share < 0 ? "against" : "" });
  bar.style.width = percent(share);
  const sign = share < 0 ? "−" : "+";
  return row("cue", settings.cues[name] ?? name, bar, sign + percent(share));
}

/** A triad is a thing, then itself or another thing, then what links them. */
function triadRow([target, reference, relation]) {
  const thing = target === "unknown" ? "something" : target;
  const other = reference === target ? [] : [reference];
  const words = relation === "self" ? [thing] : [thing, relation, ...other];
  return element("p", { className: "triad" }, ...words.map((word) => element("code", {}, word)));
}
