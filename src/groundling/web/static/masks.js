// Masks, from COCO's run lengths onto a canvas that fills their box.

import { element } from "./common.js";

const MAX_SIDE = 1024; // of a canvas; a larger box is painted scaled down

/** The lengths of the runs down each column in turn, outside first. See `Mask.runs`. */
function runsOf(counts) {
  const runs = [];
  let [value, weight] = [0, 1];
  for (const character of counts) {
    const digit = character.charCodeAt(0) - 48;
    value += (digit & 31) * weight;
    weight *= 32;
    if (digit & 32) continue;
    runs.push(value - (digit & 16 ? weight : 0) + (runs.length > 2 ? runs.at(-2) : 0));
    [value, weight] = [0, 1];
  }
  return runs;
}

/** A canvas to put inside the element that shows `box`, which is in xyxy pixels. */
export function maskIn(box, { size: [rows], counts }, colour) {
  const [x1, y1, x2, y2] = box.map(Math.round);
  const scale = Math.min(1, MAX_SIDE / Math.max(x2 - x1, y2 - y1));
  const [width, height] = [x2 - x1, y2 - y1].map((side) => Math.ceil(side * scale) || 1);
  const canvas = element("canvas", { className: "mask", width, height });
  const pen = canvas.getContext("2d");
  pen.setTransform(scale, 0, 0, scale, -x1 * scale, -y1 * scale);
  let start = 0;
  runsOf(counts).forEach((run, index) => {
    const end = start + run;
    for (let x = Math.floor(start / rows); index % 2 && x * rows < end; x++) {
      const top = Math.max(start - x * rows, 0);
      pen.rect(x, top, 1, Math.min(end - x * rows, rows) - top);
    }
    start = end;
  });
  pen.fillStyle = colour;
  pen.fill();
  return canvas;
}
