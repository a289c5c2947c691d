// A photo on the stage, and the answer to the latest question about it.

import {
  boxOver, byId, choice, colourAt, coloured, element, replaceRows, say, setStage, upload,
} from "./common.js";
import { explanationOf } from "./explanation.js";

export class PhotoView {
  constructor(file) {
    this.file = file;
    this.image = element("img", { alt: file.name, draggable: false });
  }

  async open(signal) {
    const preview = await upload("/page/preview", { photo: this.file }, signal);
    this.image.src = URL.createObjectURL(await preview.blob());
    await this.image.decode();
    signal.throwIfAborted();
    setStage(this.image, this.image.naturalWidth, this.image.naturalHeight);
  }

  close() {
    URL.revokeObjectURL(this.image.src);
  }

  async ask({ text, mode }, signal) {
    // A threshold only cuts this list short, so the slider needs no further request.
    const fields = { photo: this.file, text, threshold: 0, explain: true };
    this.answer = await (await upload(`/api/${mode}`, fields, signal)).json();
    this.text = text;
    this.isCaption = mode === "ground";
    const phrases = new Set(this.answer.matches.map(phraseOf));
    this.colours = new Map([...phrases].map((phrase, index) => [phrase, colourAt(index)]));
    this.show();
  }

  forget() {
    this.answer = null;
  }

  onThreshold() {
    if (this.answer) this.show();
  }

  show(chosen = this.chosen) {
    const all = this.answer.matches;
    const matches = all.filter((match) => match.score >= byId("threshold").valueAsNumber);
    this.chosen = matches.includes(chosen) ? chosen : matches[0];
    const colour = (match) => this.colours.get(phraseOf(match));

    byId("boxes").replaceChildren(...this.boxes(matches, colour));
    const rows = matches.map((match) =>
      choice(colour(match), match.text, match.score, match === this.chosen, () => this.show(match)),
    );
    replaceRows(byId("matches"), rows);
    byId("caption").hidden = !this.isCaption;
    if (this.isCaption) byId("caption").replaceChildren(...painted(this.text, matches, colour));
    byId("explanation").replaceChildren(
      ...(this.chosen ? explanationOf(this.chosen.explanation) : []),
    );
    say(summary(matches, all));
  }

  boxes(matches, colour) {
    const landmarks = (this.chosen?.explanation.landmarks ?? []).map(({ box, text }) => {
      const isNamed = matches.some((match) => match.text === text);
      return boxOver(this.answer, box, "#fff", isNamed ? "" : text, "landmark");
    });
    // Small boxes go on top, where they can be clicked.
    const boxes = matches.toSorted((a, b) => area(b.box) - area(a.box)).map((match) => {
      // In a crowd, words on every box would hide the photo, so only the best has them.
      const isBest = match === matches.find((other) => phraseOf(other) === phraseOf(match));
      const label = `${isBest ? match.text : ""} ${match.score.toFixed(2)}`;
      const className = match === this.chosen ? "chosen" : "";
      const box = boxOver(this.answer, match.box, colour(match), label, className);
      return Object.assign(box, { onclick: () => this.show(match) });
    });
    return [...landmarks, ...boxes];
  }
}

// By span, so that two phrases with the same words differ.
const phraseOf = (match) => String(match.span);
const area = ([x1, y1, x2, y2]) => (x2 - x1) * (y2 - y1);

function summary(matches, all) {
  if (matches.length) return matches.length === 1 ? "1 match" : `${matches.length} matches`;
  if (!all.length) return "These words name nothing that the model can look for.";
  const best = Math.max(...all.map((match) => match.score));
  return `No match. The best guess scores ${best.toFixed(2)}; lower the threshold to see it.`;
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
