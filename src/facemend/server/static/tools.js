// What each tool does. A tool is put down at a point, and gives what moving and lifting it do.

import { landmarks } from "./drawing.js";
import { say } from "./messages.js";
import { $, commit, distance, editOf, face, preview, screen, withEdit, withMark } from "./state.js";
import { nearestFace } from "./sync.js";
import { view } from "./view.js";

const GRASP = 24; // Screen pixels within which a landmark is picked up.
const PART_STARTS = [0, 17, 22, 27, 36, 42, 48, 68];

export const HINTS = {
  brush: "Brush over all of what is to go. The fill appears when you let go.",
  eraser: "Brush over the mask to bring the photo back.",
  rectangle: "Drag a box over what is to go.",
  landmark: "Drag a point, and the face follows.",
  part: "Drag an eye, a brow, the nose, the mouth or the jaw.",
  parsing: "Paint where a part should be, such as a thicker brow.",
};

function stroke(point, fields, finish) {
  const size = Math.min(10000, Math.max(1, $("#size").valueAsNumber / view.scale));
  const draft = (screen.draft = { ...fields, size, points: [point] });
  return {
    move: (next) => distance(next, draft.points.at(-1)) * view.scale > 1.5 && draft.points.push(next),
    lift: () => commit(finish(draft)),
  };
}

function rectangle([left, top]) {
  const corners = ([right, bottom]) => [[left, top], [right, top], [right, bottom], [left, bottom]];
  const draft = (screen.draft = { kind: "polygon", points: corners([left, top]) });
  return {
    move: (point) => (draft.points = corners(point)),
    lift: () => distance(draft.points[0], draft.points[2]) * view.scale > 3 && commit(withMark(draft)),
  };
}

function chooseFace(point) {
  screen.chosen = nearestFace(point);
  if (!face()) say("No face was found in this photo.");
  return face();
}

function drag(start, wholePart) {
  if (!chooseFace(start)) return null;
  const distances = landmarks().map((point) => distance(point, start));
  const nearest = distances.indexOf(Math.min(...distances));
  if (distances[nearest] > Math.max(GRASP / view.scale, wholePart ? face().reach / 2 : 0)) return null;
  const end = PART_STARTS.findIndex((each) => each > nearest);
  const held = (index) => (wholePart ? index >= PART_STARTS[end - 1] && index < PART_STARTS[end] : index === nearest);
  const before = editOf().moves ?? distances.map(() => [0, 0]);
  const moved = (point) => (move, index) => {
    if (!held(index)) return move;
    const [x, y] = move.map((place, axis) => place + point[axis] - start[axis]);
    const share = Math.min(1, (0.6 * face().reach) / Math.hypot(x, y));
    return [x * share, y * share];
  };
  return { move: (point) => preview(withEdit({ moves: before.map(moved(point)) })), lift: () => commit() };
}

export const TOOLS = {
  brush: (point) => stroke(point, { kind: "brush" }, withMark),
  eraser: (point) => stroke(point, { kind: "eraser" }, withMark),
  rectangle,
  landmark: (point) => drag(point, false),
  part: (point) => drag(point, true),
  parsing: (point) =>
    chooseFace(point) &&
    stroke(point, { label: Number($("#label").value) }, (draft) => withEdit({ strokes: [...editOf().strokes, draft] })),
};
