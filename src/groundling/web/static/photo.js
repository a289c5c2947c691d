// A photo on the stage, and the answer to the latest question about it.

import { byId, colourAt, coloured, element, replaceRows, say } from "./common.js";
import { explanationOf, shortfall } from "./explanation.js";
import { boxOver, setStage, showBoxes } from "./stage.js";
import { inMemory, upload } from "./uploads.js";

const MISS_COLOUR = "#d0d0d0";
const MAX_LABEL_LENGTH = 60;

export class PhotoView {
  constructor(file) {
    this.file = file;
    this.image = element("img", { alt: file.name, draggable: false });
  }

  async open(signal) {
    this.file = await inMemory(this.file);
    const preview = await upload("/page/preview", { photo: this.file }, signal);
    this.image.src = URL.createObjectURL(await preview.blob());
    await this.image.decode();
  }

  mount() {
    setStage(this.image, this.image.naturalWidth, this.image.naturalHeight);
  }

  close() {
    URL.revokeObjectURL(this.image.src);
  }

  forget() {
    this.answer = null;
  }

  async ask({ text, mode, threshold, masks }, signal) {
    // At 0 every box in the photo would match. Each thing's nearest miss is its best guess instead.
    const lowest = Math.max(threshold, byId("threshold").step);
    const fields = { photo: this.file, text, threshold: lowest, explain: true, masks };
    const answer = await (await upload(`/api/${mode}`, fields, signal)).json();
    signal.throwIfAborted();
    Object.assign(this, { answer, text, isCaption: mode === "ground", showsGuesses: !threshold });
    const phrases = new Set(answer.matches.map(phraseOf));
    this.colours = new Map([...phrases].map((phrase, index) => [phrase, colourAt(index)]));
    byId("caption-hint").hidden = !answer.names_more;
    say(summary(answer));
    this.show(answer.matches[0] ?? answer.misses[0], false);
  }

  /** A miss gets a box only when it is asked for, lest it be taken for an answer. */
  show(chosen, isClicked = true) {
    const { matches, misses } = this.answer;
    const colour = (match) => this.colours.get(phraseOf(match)) ?? MISS_COLOUR;
    const isBoxed = (miss) => this.showsGuesses || (isClicked && miss === chosen);
    const shown = [...matches, ...misses.filter(isBoxed)];
    showBoxes(this.boxes(shown, chosen, colour));

    const rows = [...matches, ...misses].map((match) => {
      const note = misses.includes(match) ? "no match" : match.ambiguous ? "ambiguous" : "";
      const row = element(
        "button",
        { type: "button", ariaPressed: String(match === chosen), onclick: () => this.show(match) },
        element("span", { className: "words" }, match.text),
        element("em", {}, note),
        element("span", { className: "muted" }, match.score.toFixed(2)),
      );
      return coloured(row, colour(match));
    });
    replaceRows(byId("matches"), rows);
    byId("caption").hidden = !this.isCaption;
    if (this.isCaption) byId("caption").replaceChildren(...painted(this.text, matches, colour));
    byId("explanation").replaceChildren(
      ...(chosen ? explanationOf(chosen, shown.includes(chosen)) : []),
    );
  }

  boxes(shown, chosen, colour) {
    const boxes = shown.map((match) => {
      const isMiss = this.answer.misses.includes(match);
      // In a crowd, words on every box would hide the photo, so only the best has them.
      const isNamed = match === shown.find((other) => phraseOf(other) === phraseOf(match));
      const words = `${isMiss ? "Best guess: " : ""}${isNamed ? shortened(match.text) : ""}`;
      const label = `${words} ${match.score.toFixed(2)}${match.ambiguous ? ", ambiguous" : ""}`;
      const box = boxOver(this.answer, match.box, colour(match), label, "", match.mask);
      const states = { chosen: match === chosen, miss: isMiss, unnamed: !isNamed };
      for (const [name, isOn] of Object.entries(states)) box.classList.toggle(name, isOn);
      return Object.assign(box, { onclick: () => this.show(match) });
    });
    const related = shown.includes(chosen) ? chosen.explanation.landmarks : [];
    const landmarks = related.map(({ box, text }) => {
      const isNamed = shown.some((match) => match.text === text);
      return boxOver(this.answer, box, "#fff", isNamed ? "" : shortened(text), "landmark");
    });
    const isUnnamed = (box) => box.classList.contains("unnamed");
    return [...boxes, ...landmarks].sort((a, b) => isUnnamed(a) - isUnnamed(b));
  }
}

// In a caption, two phrases with the same words differ by their spans.
const phraseOf = ({ text, span }) => `${span} ${text}`;

function shortened(text) {
  const characters = [...text];
  if (characters.length <= MAX_LABEL_LENGTH) return text;
  return `${characters.slice(0, MAX_LABEL_LENGTH - 1).join("")}…`;
}

function summary({ matches, misses }) {
  if (!matches.length) {
    if (misses.length === 1) return `No match. The best guess ${shortfall(misses[0])}.`;
    if (misses.length) return "No match for any of these.";
    return "These words name nothing that the model can look for.";
  }
  const count = matches.length === 1 ? "1 match" : `${matches.length} matches`;
  const ambiguous = matches.filter((match) => match.ambiguous).length;
  const doubt = ambiguous ? `, ${matches.length > 1 ? `${ambiguous} ` : ""}ambiguous` : "";
  if (!misses.length) return count + doubt;
  const missing = misses.length > 1 ? `${misses.length} things` : `“${shortened(misses[0].text)}”`;
  return `${count}${doubt}. No match for ${missing}.`;
}

/** The caption in pieces, each phrase in its box's colour. */
function painted(caption, matches, colour) {
  const characters = [...caption]; // spans count code points, and a string's indices UTF-16 units
  const cuts = [...new Set([0, characters.length, ...matches.flatMap((match) => match.span)])];
  cuts.sort((a, b) => a - b);
  // Where phrases nest, as in "the woman's hat", the inner one shows.
  const length = ({ span }) => span[1] - span[0];
  const innermostFirst = matches.toSorted((a, b) => length(a) - length(b));
  return cuts.slice(1).map((end, index) => {
    const words = characters.slice(cuts[index], end).join("");
    const owner = innermostFirst.find(({ span }) => span[0] <= cuts[index] && end <= span[1]);
    return owner ? coloured(element("mark", {}, words), colour(owner)) : words;
  });
}
