// The masks of the picture on screen. They come apart from it, so that no edit waits for one.

import { sayError } from "../common.js";
import { maskIn } from "../masks.js";
import { get } from "./session.js";

let masks = new Map(); // by picture and place
let canvases = new Map(); // kept, so that a drag paints nothing anew
let latest; // the picture as it was last shown
let isFetching = false;

const placeOf = (picture, box) => `${picture.copy} ${box}`;

/** Asks for one picture at a time, and then only for the latest, however quickly the keys come. */
export async function fetchMasks(picture, show) {
  latest = picture;
  const isLacking = ({ box, verdict }) => verdict !== "reject" && !masks.has(placeOf(picture, box));
  if (isFetching || !picture.has_masks || !picture.boxes.some(isLacking)) return;
  isFetching = true;
  const found = await get(`/pictures/${picture.id}/masks`).catch(sayError) ?? [];
  isFetching = false;
  masks = new Map(found.map(({ box, mask }) => [placeOf(picture, box), mask]));
  canvases = new Map();
  show();
  if (latest !== picture) await fetchMasks(latest, show);
}

/** What to put in a box's frame: its mask's canvas, or nothing. */
export function maskOf(picture, { id, box, verdict }, colour) {
  const [mask, key] = [masks.get(placeOf(picture, box)), `${id} ${box} ${colour}`];
  if (!mask || verdict === "reject") return [];
  if (!canvases.has(key)) canvases.set(key, maskIn(box, mask, colour));
  return [canvases.get(key)];
}
