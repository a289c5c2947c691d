// A picture that zooms and pans, and the drags on it. Boxes and points are in the picture's pixels.

import { byId } from "../common.js";

const GRIP = 7; // how near to an edge, in screen pixels, a drag takes hold of it
const SLIP = 4; // a shorter drag is a click
const MARGIN = 10; // around a picture that fits, so that a drag can start outside it
const MAX_ZOOM = 32;

const [viewport, sheet] = [byId("viewport"), byId("sheet")];
const view = { width: 1, height: 1, zoom: 1, left: 0, top: 0, fits: true };
let drag = null;
let isSpaceDown = false;

const clamp = (value, low, high) => Math.max(low, Math.min(value, high));
const fitting = () => Math.min(
  (viewport.clientWidth - 2 * MARGIN) / view.width,
  (viewport.clientHeight - 2 * MARGIN) / view.height,
);

/** Show the picture's point (x, y) at the viewport's point `at`, as far as its edges allow. */
function look(zoom, [x, y], at = [viewport.clientWidth / 2, viewport.clientHeight / 2]) {
  if (!viewport.clientWidth) return; // it is hidden
  view.zoom = clamp(zoom, fitting(), Math.max(MAX_ZOOM, fitting()));
  view.fits = view.zoom < fitting() * 1.001;
  const [width, height] = [view.width * view.zoom, view.height * view.zoom];
  const offset = (wanted, room) => (
    room >= 0 ? room / 2 : clamp(wanted, room - 4 * MARGIN, 4 * MARGIN)
  );
  view.left = offset(at[0] - x * view.zoom, viewport.clientWidth - width);
  view.top = offset(at[1] - y * view.zoom, viewport.clientHeight - height);
  const sides = { left: view.left, top: view.top, width, height };
  for (const [side, pixels] of Object.entries(sides)) sheet.style[side] = `${pixels}px`;
}

function onScreen(event) {
  const { left, top } = viewport.getBoundingClientRect();
  return [event.clientX - left, event.clientY - top];
}

const inPicture = ([x, y]) => [(x - view.left) / view.zoom, (y - view.top) / view.zoom];
const centreOf = ([x1, y1, x2, y2]) => [(x1 + x2) / 2, (y1 + y2) / 2];

/** The part of the picture that is on screen. */
export function visible() {
  const corners = [[0, 0], [viewport.clientWidth, viewport.clientHeight]].flatMap(inPicture);
  return corners.map((edge, side) => clamp(edge, 0, side % 2 ? view.height : view.width));
}

export function fit({ width, height } = view) {
  Object.assign(view, { width, height });
  look(0, [0, 0]);
}

export const zoomBy = (factor) => look(view.zoom * factor, centreOf(visible()));
export const screenPixels = (count) => count / view.zoom;
export const isDragging = () => Boolean(drag);

export function toggleCloseUp(box) {
  if (!view.fits || !box) return fit();
  const [width, height] = [box[2] - box[0], box[3] - box[1]];
  const zoom = Math.min(viewport.clientWidth / width, viewport.clientHeight / height);
  look(0.6 * zoom, centreOf(box));
}

/** Pan to a box that is not wholly on screen. */
export function reveal(box) {
  const [left, top, right, bottom] = visible();
  if (box[0] < left || box[1] < top || box[2] > right || box[3] > bottom) {
    look(view.zoom, centreOf(box));
  }
}

/** The box with the `grip`ped edges moved by (dx, dy), and still within the picture. */
export function moved(box, grip, dx, dy) {
  if (grip.every(Boolean)) {
    dx = clamp(dx, -box[0], view.width - box[2]);
    dy = clamp(dy, -box[1], view.height - box[3]);
  }
  const [x1, y1, x2, y2] = box.map((edge, side) => (
    clamp(edge + grip[side] * [dx, dy][side % 2], 0, [view.width, view.height][side % 2])
  ));
  return [Math.min(x1, x2), Math.min(y1, y2), Math.max(x1, x2), Math.max(y1, y2)];
}

/** Which of a box's four edges a drag from this point takes: all from inside, none from outside. */
function gripAt([x, y], box) {
  const reach = screenPixels(GRIP);
  if (!box || Math.max(box[0] - x, box[1] - y, x - box[2], y - box[3]) > reach) return null;
  // A small box keeps its middle for moving.
  const [inX, inY] = [0, 1].map((axis) => Math.min(reach, (box[axis + 2] - box[axis]) / 4));
  const grip = [x < box[0] + inX, y < box[1] + inY, x > box[2] - inX, y > box[3] - inY];
  return grip.some(Boolean) ? grip : [true, true, true, true];
}

function cursorFor(grip) {
  if (!grip) return "crosshair";
  if (grip.every(Boolean)) return "move";
  return `${grip[1] ? "n" : grip[3] ? "s" : ""}${grip[0] ? "w" : grip[2] ? "e" : ""}-resize`;
}

/**
 * `on.held()` gives the box that a drag may change, if any. `on.drag(box, held)` follows a drag
 * and `on.drop(box, held)` ends it, with no box if it was given up. A new box has no `held`.
 */
export function listen(on) {
  const dragged = (event) => {
    const [x, y] = inPicture(onScreen(event));
    return moved(drag.box, drag.grip, x - drag.point[0], y - drag.point[1]);
  };
  const giveUp = () => {
    if (drag?.hasMoved && !drag.pans) on.drop(null, drag.held);
    drag = null;
  };

  viewport.onpointerdown = (event) => {
    const [start, held] = [onScreen(event), on.held()];
    const point = inPicture(start);
    const grip = event.shiftKey ? null : gripAt(point, held?.box);
    drag = grip ? { held, grip, box: held.box } : { grip: [0, 0, 1, 1], box: [...point, ...point] };
    Object.assign(drag, { start, point, pans: event.button !== 0 || isSpaceDown });
    viewport.setPointerCapture(event.pointerId);
  };
  viewport.onpointermove = (event) => {
    const at = onScreen(event);
    if (!drag) {
      const grip = event.shiftKey ? null : gripAt(inPicture(at), on.held()?.box);
      viewport.style.cursor = isSpaceDown ? "grab" : cursorFor(grip);
      return on.hover(inPicture(at));
    }
    drag.hasMoved ||= Math.hypot(at[0] - drag.start[0], at[1] - drag.start[1]) >= SLIP;
    if (drag.pans) look(view.zoom, drag.point, at);
    else if (drag.hasMoved) on.drag(dragged(event), drag.held);
  };
  viewport.onpointerup = (event) => {
    if (drag && !drag.pans && !drag.hasMoved) on.click(drag.point, event);
    else if (drag && !drag.pans) {
      const box = dragged(event);
      const hasArea = Math.min(box[2] - box[0], box[3] - box[1]) >= screenPixels(2);
      on.drop(hasArea ? box : null, drag.held);
    }
    drag = null;
  };
  viewport.onpointercancel = giveUp;
  viewport.onpointerleave = () => on.hover(null);
  viewport.oncontextmenu = (event) => event.preventDefault();
  viewport.addEventListener("wheel", (event) => {
    event.preventDefault();
    const at = onScreen(event);
    look(view.zoom * Math.exp(-clamp(event.deltaY, -120, 120) / 400), inPicture(at), at);
  }, { passive: false });

  addEventListener("keydown", (event) => {
    if (event.key === "Escape") giveUp();
    if (event.key === " " && event.target === document.body) {
      isSpaceDown = true;
      event.preventDefault();
    }
  });
  for (const type of ["keyup", "blur"]) addEventListener(type, () => { isSpaceDown = false; });
  new ResizeObserver(() => look(view.fits ? 0 : view.zoom, centreOf(visible()))).observe(viewport);
}
