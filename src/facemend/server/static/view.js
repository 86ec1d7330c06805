// Zoom and pan. Points are in the photo's pixels, whose centres lie at integers.

import { $, photo, refresh } from "./state.js";

export const canvas = $("#view");
export const view = { x: 0, y: 0, scale: 1, fitted: true };

export const toPhoto = ([x, y]) => [(x - view.x) / view.scale - 0.5, (y - view.y) / view.scale - 0.5];
export const middle = () => [canvas.clientWidth / 2, canvas.clientHeight / 2];

const fittingScale = () => 0.96 * Math.min(canvas.clientWidth / photo().width, canvas.clientHeight / photo().height);

export function fit() {
  if (!photo()) return;
  const scale = fittingScale();
  const [x, y] = middle();
  Object.assign(view, { scale, x: x - (scale * photo().width) / 2, y: y - (scale * photo().height) / 2, fitted: true });
  refresh();
}

export function pan(across, down) {
  Object.assign(view, { x: view.x + across, y: view.y + down, fitted: false });
  refresh();
}

export function zoom(factor, [x, y] = middle()) {
  const scale = Math.min(Math.max(view.scale * factor, fittingScale() / 2), Math.max(32, fittingScale()));
  const change = 1 - scale / view.scale;
  view.scale = scale;
  pan((x - view.x) * change, (y - view.y) * change);
}

new ResizeObserver(() => (view.fitted ? fit() : refresh())).observe(canvas);
