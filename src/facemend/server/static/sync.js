// Keeps the layers on screen up with the state. One call is under way at a time, and it is always for the newest state.

import * as api from "./api.js";
import { attempt, say } from "./messages.js";
import { distance, face, refresh, screen, state } from "./state.js";

export const SHAPE_TOOLS = ["landmark", "part", "parsing"];

let running = null;
let failed = null; // A state that the server refused is not sent again until it changes.

const same = (one, other) => JSON.stringify(one) === JSON.stringify(other);
const fillIsStale = () => !same(screen.fill?.recipe, state.fill);
const editIsStale = () => !same(screen.edit?.recipe, state);
// Finding faces takes a while in a large photo, so after a stroke it waits until they are needed.
const needsFaces = () =>
  state.edits.length || SHAPE_TOOLS.includes(screen.tool) || screen.facesOf !== state.fill.photo || !face();

async function catchUp(withFaces) {
  while (fillIsStale() || (editIsStale() && (withFaces || needsFaces()))) {
    const recipe = (failed = state);
    if (fillIsStale()) {
      screen.fill = { ...(await api.layer("fill", recipe.fill)), recipe: recipe.fill };
      screen.edit = null;
      say(screen.fill.notices.map(inTheEditorsWords).join(" "));
    } else {
      const before = screen.facesOf === recipe.fill.photo && face();
      screen.edit = { ...(await api.layer("edit", recipe)), recipe };
      screen.faces = screen.edit.faces;
      screen.facesOf = recipe.fill.photo;
      screen.chosen = before ? nearestFace(before.at) : 0;
      for (const each of screen.faces) {
        each.picture = Object.assign(new Image(), { onload: refresh, src: `data:image/png;base64,${each.parsing}` });
      }
    }
    failed = null;
    refresh();
  }
}

function inTheEditorsWords(notice) {
  return new api.Problem(notice.replace(/; --face.*/, "").replace("a classical", "a plain")).message;
}

export function nearestFace(point) {
  const distances = screen.faces.map((each) => distance(each.at, point));
  return Math.max(0, distances.indexOf(Math.min(...distances)));
}

/** Resolves when the screen shows the state. */
export async function settle(withFaces = false) {
  while (running) await running.catch(() => {});
  running = catchUp(withFaces);
  try {
    await running;
  } finally {
    running = null;
  }
}

const settleAndTell = attempt(() => settle());

export function sync() {
  if (!state) return;
  if (screen.edit && !state.edits.length && screen.edit.recipe.edits.length && !needsFaces()) screen.edit = null;
  if (!running && state !== failed && (fillIsStale() || (editIsStale() && needsFaces()))) settleAndTell();
}
