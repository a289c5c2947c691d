// The photo or clip on screen, and the boxes over it.

import { byId, coloured, element } from "./common.js";
import { arrangeLabels } from "./labels.js";
import { maskIn } from "./masks.js";

let shown = [];
new ResizeObserver(() => arrangeLabels(shown)).observe(byId("stage"));

/** Put a picture or a video on the stage, under a layer for boxes. */
export function setStage(media, width, height) {
  const stage = byId("stage");
  stage.style.setProperty("--ratio", width / height);
  stage.replaceChildren(media, element("div", { id: "boxes" }));
  stage.hidden = false;
}

/** A box over the stage. `corners` are xyxy pixels of a photo of this width and height. */
export function boxOver({ width, height }, corners, colour, label, className = "", mask = null) {
  const [x1, y1, x2, y2] = corners;
  const box = element("div", { className: `box ${className}` }, element("span", {}, label));
  if (mask) box.append(maskIn(corners, mask, colour));
  const shares = {
    left: x1 / width,
    top: y1 / height,
    width: (x2 - x1) / width,
    height: (y2 - y1) / height,
  };
  for (const [side, share] of Object.entries(shares)) box.style[side] = `${100 * share}%`;
  return coloured(box, colour);
}

/** Show these boxes, made by `boxOver`. The first ones' labels get the best places. */
export function showBoxes(boxes) {
  // Small boxes go on top, where they can be clicked.
  const area = ({ style }) => parseFloat(style.width) * parseFloat(style.height);
  byId("boxes").replaceChildren(...boxes.toSorted((a, b) => area(b) - area(a)));
  shown = boxes;
  arrangeLabels(shown);
}
