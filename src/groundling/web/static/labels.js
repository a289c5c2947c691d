// Moves the labels on the stage so that none hides another, as export/layout.py does in drawings.

import { byId, element } from "./common.js";

const GRID = 40; // places to try along each side of the stage
const SLACK = 0.01; // pixels, for rounding

/** The first boxes' labels get the best places. */
export function arrangeLabels(shown) {
  const boxes = shown.filter((box) => box.isConnected && box.textContent);
  for (const box of boxes) {
    box.querySelector(".leader")?.remove();
    Object.assign(box.firstChild, { hidden: false }).style.translate = "";
  }
  // Measuring all before moving any lets the browser lay the page out once.
  const stage = byId("stage").getBoundingClientRect();
  const measured = boxes.map((box) => [box, ...[box, box.firstChild].map(rectangleOf)]);
  const taken = [];
  const isFree = (place) => isInside(place, stage) && !taken.some((other) => overlap(place, other));

  for (const [box, edges, label] of measured) {
    const freeAmong = (corners) =>
      corners.map(([x, y]) => new DOMRect(x, y, label.width, label.height)).find(isFree);
    const touching = freeAmong(cornersBy(edges, label, stage));
    // A label with a score alone is left out where it has no room. Its row still has it.
    const mayStray = !box.classList.contains("unnamed");
    const place = touching ?? (mayStray && freeAmong(cornersAround(edges, label, stage)));
    box.firstChild.hidden = !place;
    if (!place) continue;
    taken.push(place);
    box.firstChild.style.translate = `${place.x - label.x}px ${place.y - label.y}px`;
    if (!touching) box.append(leader(place, edges));
  }
}

const rectangleOf = (target) => target.getBoundingClientRect();
const clamp = (value, low, high) => Math.max(low, Math.min(value, high));

const overlap = (a, b) =>
  Math.min(a.right, b.right) - Math.max(a.left, b.left) > SLACK &&
  Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > SLACK;
const isInside = (a, b) =>
  Math.min(a.left - b.left, a.top - b.top, b.right - a.right, b.bottom - a.bottom) > -SLACK;

/** The top left corners of the places that touch the box, best first. */
function cornersBy(box, { width, height }, stage) {
  const xs = [box.left, box.right - width].map((x) => clamp(x, stage.left, stage.right - width));
  const hasRoomInside = 4 * width * height < box.width * box.height;
  const inside = hasRoomInside ? [box.top, box.bottom - height] : [];
  const ys = [box.top - height, ...inside, box.bottom];
  const beside = [box.right, box.left - width].map((x) => [x, box.top]);
  return [...ys.flatMap((y) => xs.map((x) => [x, y])), ...beside];
}

/** A grid over the whole stage, nearest to the best place first. */
function cornersAround(box, { width, height }, stage) {
  const steps = (start, room) =>
    Array.from({ length: GRID }, (_, i) => start + (room * i) / (GRID - 1));
  const [xs, ys] = [steps(stage.x, stage.width - width), steps(stage.y, stage.height - height)];
  const distance = ([x, y]) => Math.hypot(x - box.left, y - (box.top - height));
  return ys.flatMap((y) => xs.map((x) => [x, y])).sort((a, b) => distance(a) - distance(b));
}

/** A line from a box to its label, which lies apart from it. */
function leader(label, box) {
  const [x, y] = [clamp(label.x, box.left, box.right), clamp(label.y, box.top, box.bottom)];
  const [dx, dy] = [clamp(x, label.left, label.right) - x, clamp(y, label.top, label.bottom) - y];
  const line = element("i", { className: "leader" });
  Object.assign(line.style, {
    left: `${x - box.left}px`,
    top: `${y - box.top}px`,
    width: `${Math.hypot(dx, dy)}px`,
    rotate: `${Math.atan2(dy, dx)}rad`,
  });
  return line;
}
