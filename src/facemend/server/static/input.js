// Mouse, touch and keys.

import * as files from "./files.js";
import { $, cancel, distance, redo, refresh, screen, state, undo } from "./state.js";
import { TOOLS } from "./tools.js";
import { canvas, fit, middle, pan, toPhoto, zoom } from "./view.js";

const TOOL_KEYS = { b: "brush", e: "eraser", r: "rectangle", l: "landmark", m: "part", p: "parsing" };
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

const pointers = new Map();
let gesture = null;
let spaceHeld = false;

function placeOf(event) {
  const { left, top } = canvas.getBoundingClientRect();
  return [event.clientX - left, event.clientY - top];
}

function putDown(place) {
  gesture = TOOLS[screen.tool](toPhoto((screen.cursor = place)));
  refresh();
}

function moveTo(place) {
  screen.cursor = place;
  gesture?.move(toPhoto(place));
  refresh();
}

function end(kept) {
  const ended = gesture;
  gesture = screen.draft = null;
  if (ended) kept ? ended.lift() : cancel();
  refresh();
}

export function compare(on) {
  screen.comparing = on;
  refresh();
}

canvas.onpointerdown = (event) => {
  canvas.setPointerCapture(event.pointerId);
  pointers.set(event.pointerId, placeOf(event));
  end(false);
  if (pointers.size === 1 && event.button === 0 && !spaceHeld) putDown(placeOf(event));
};

canvas.onpointermove = (event) => {
  const [place, before] = [placeOf(event), pointers.get(event.pointerId)];
  if (before) pointers.set(event.pointerId, place);
  if (before && !gesture) {
    const other = [...pointers.values()].find((each) => each !== place);
    const centre = (point) => (other ? point.map((each, axis) => (each + other[axis]) / 2) : point);
    if (other) zoom(Math.max(1, distance(place, other)) / Math.max(1, distance(before, other)), centre(before));
    pan(...centre(place).map((each, axis) => each - centre(before)[axis]));
  }
  moveTo(place);
};

canvas.onpointerup = canvas.onpointercancel = (event) => {
  pointers.delete(event.pointerId);
  end(event.type === "pointerup");
};
canvas.onpointerleave = () => {
  screen.cursor = null;
  refresh();
};
canvas.oncontextmenu = (event) => event.preventDefault();
canvas.addEventListener(
  "wheel",
  (event) => {
    event.preventDefault();
    zoom(Math.exp(-event.deltaY * (event.deltaMode ? 0.05 : event.ctrlKey ? 0.01 : 0.002)), placeOf(event));
  },
  { passive: false },
);

function resize(factor) {
  $("#size").value = $("#size").valueAsNumber * factor + Math.sign(factor - 1);
  refresh();
}

/** What a key does while the photo has the focus. */
function onThePhoto({ key, shiftKey, repeat }) {
  if (key in ARROWS) {
    return () => moveTo((screen.cursor ?? middle()).map((each, axis) => each + ARROWS[key][axis] * (shiftKey ? 2 : 12)));
  }
  return {
    Enter: () => repeat || (gesture ? end(true) : putDown(screen.cursor ?? middle())),
    Tab: shiftKey ? null : () => compare(true),
    F6: () => $("#tools :checked").focus(),
    " ": () => (spaceHeld = true),
  }[key];
}

function anywhere({ key, shiftKey, ctrlKey, metaKey, altKey }) {
  const letter = key.toLowerCase();
  if ((ctrlKey || metaKey) && !altKey) {
    const stepping = (step) => () => (end(false), step());
    const copy = getSelection().isCollapsed ? files.copyResult : null;
    return { z: stepping(shiftKey ? redo : undo), y: stepping(redo), s: files.download, c: copy }[letter];
  }
  if (document.activeElement.matches("select, [type=number]")) return null;
  if (letter in TOOL_KEYS && !altKey) return () => $(`#tools [value=${TOOL_KEYS[letter]}]`).click();
  const [closer, further] = [() => zoom(1.25), () => zoom(0.8)];
  const escape = () => (gesture ? end(false) : fit());
  return { "[": () => resize(0.85), "]": () => resize(1.18), "+": closer, "=": closer, "-": further, Escape: escape }[key];
}

addEventListener("keydown", (event) => {
  const action = state && ((event.target === canvas && onThePhoto(event)) || anywhere(event));
  if (!action) return;
  event.preventDefault();
  action();
});
addEventListener("keyup", ({ key }) => {
  if (key === " ") spaceHeld = false;
  if (key === "Tab") compare(false);
});
addEventListener("blur", () => {
  spaceHeld = false;
  compare(false);
});
