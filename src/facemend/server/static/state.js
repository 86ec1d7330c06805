// The user's work and its history. A state is never changed in place, so undoing is going back to an earlier one.

export const $ = (selector) => document.querySelector(selector);

/** What is on screen but is not part of the work. */
export const screen = {
  facts: null,
  pictures: new Map(), // By id: name, size and bitmaps.
  fill: null, // The layers that the server last sent.
  edit: null,
  faces: [],
  chosen: 0,
  tool: "brush",
  comparing: false,
  draft: null, // A mark that is being drawn.
  cursor: null,
};

const listeners = [];
let past = [];
let future = [];
let settled = null;
export let state = null;

export const subscribe = (listener) => listeners.push(listener);
export const refresh = () => listeners.forEach((listener) => listener());
export const canUndo = () => past.length > 0;
export const canRedo = () => future.length > 0;
export const photo = () => state && screen.pictures.get(state.fill.photo);
export const face = () => screen.faces[screen.chosen];

/** Show a state for now. `commit` makes it a step of the history, and `cancel` drops it. */
export function preview(next) {
  state = next;
  refresh();
}

export const cancel = () => preview(settled);

export function commit(next = state) {
  if (JSON.stringify(next) !== JSON.stringify(settled)) {
    if (settled) past.push(settled);
    future = [];
  }
  preview((settled = next));
}

function step(from, to) {
  if (!from.length) return;
  to.push(settled);
  preview((settled = from.pop()));
}

export const undo = () => step(past, future);
export const redo = () => step(future, past);

export const withFill = (changes) => ({ ...state, fill: { ...state.fill, ...changes } });
export const withMark = (mark) => withFill({ marks: [...state.fill.marks, mark] });

export const distance = (one, other) => Math.hypot(one[0] - other[0], one[1] - other[1]);
const isOf = (edit, which) => distance(edit.at, which.at) < 1.5 * which.reach;

/** The edit of a face, in a state. */
export function editOf(which = face(), within = state) {
  const blank = { at: which?.at, sliders: {}, moves: null, strokes: [], donor: null, part: "mouth" };
  return (which && within.edits.find((edit) => isOf(edit, which))) ?? blank;
}

/** The state with changes to the chosen face's edit, or with `null`, without that edit. */
export function withEdit(changes) {
  const others = state.edits.filter((edit) => !isOf(edit, face()));
  return { ...state, edits: changes ? [...others, { ...editOf(), ...changes }] : others };
}
