// Draws the photo, its layers and the tools' overlays.

import { $, editOf, face, photo, screen, state } from "./state.js";
import { SHAPE_TOOLS } from "./sync.js";
import { canvas, toPhoto, view } from "./view.js";

const MASK_COLOUR = "#ffc400";
const context = canvas.getContext("2d");
const marks = new OffscreenCanvas(1, 1);
let asked = false;

export function redraw() {
  if (asked) return;
  asked = true;
  requestAnimationFrame(() => {
    asked = false;
    if (photo()) draw();
  });
}

/** The chosen face's landmarks, with the moves that the server has not answered yet. */
export function landmarks() {
  const [now, answered] = [state, screen.edit?.recipe ?? state].map((each) => editOf(face(), each).moves);
  const gap = (index, axis) => (now?.[index][axis] ?? 0) - (answered?.[index][axis] ?? 0);
  return face().landmarks.map((point, index) => point.map((place, axis) => place + gap(index, axis)));
}

function enter(pen) {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((side) => Math.round(side * devicePixelRatio));
  if (pen.canvas.width !== width || pen.canvas.height !== height) Object.assign(pen.canvas, { width, height });
  pen.reset();
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.transform(view.scale, 0, 0, view.scale, view.x + view.scale / 2, view.y + view.scale / 2);
  pen.lineCap = pen.lineJoin = "round";
}

function draw() {
  const { width, height, levels, alpha } = photo();
  enter(context);
  context.imageSmoothingEnabled = view.scale < 4;
  const level = levels.findLast((each) => each.width >= width * view.scale * devicePixelRatio) ?? levels[0];
  drawVisiblePart(level, width / level.width, height / level.height);
  if (screen.comparing) return;
  context.imageSmoothingQuality = view.scale < 0.5 ? "medium" : "low";
  const current = screen.fill?.recipe.photo === state.fill.photo;
  for (const layer of current ? [screen.fill, screen.edit] : []) {
    if (!layer?.canvas) continue;
    for (const [x, y, across, down] of alpha ? layer.boxes : []) context.clearRect(x, y, across - 1, down - 1);
    context.drawImage(layer.canvas, layer.x - 0.5, layer.y - 0.5);
  }
  drawMarks(current ? screen.fill.recipe.marks : []);
  if (face() && screen.facesOf === state.fill.photo) drawFace();
  drawCursor();
}

/** Without a GPU, a browser takes long over a large bitmap even if little of it is in view. */
function drawVisiblePart(bitmap, across, down) {
  const [[left, top], [right, bottom]] = [[0, 0], [canvas.clientWidth, canvas.clientHeight]].map(toPhoto);
  const [x, y] = [left / across, top / down].map((place) => Math.max(0, Math.floor(place) - 1));
  const width = Math.min(bitmap.width, Math.ceil(right / across) + 2) - x;
  const height = Math.min(bitmap.height, Math.ceil(bottom / down) + 2) - y;
  if (width <= 0 || height <= 0) return;
  context.drawImage(bitmap, x, y, width, height, x * across - 0.5, y * down - 0.5, width * across, height * down);
}

function trace(pen, points) {
  pen.beginPath();
  for (const point of [points[0], ...points]) pen.lineTo(...point);
  pen.lineTo(points.at(-1)[0] + 0.01, points.at(-1)[1]);
}

/** All of the mask if the user asks for it or is erasing; otherwise only what has not been filled yet. */
function drawMarks(filled) {
  const whole = $("#show-mask").checked || screen.tool === "eraser";
  const shown = [...state.fill.marks.slice(whole ? 0 : filled.length), ...(screen.draft ? [screen.draft] : [])];
  if (!shown.length) return;
  const pen = marks.getContext("2d");
  enter(pen);
  for (const mark of shown) {
    pen.globalCompositeOperation = mark.kind === "eraser" ? "destination-out" : "source-over";
    if (mark.kind === "picture") {
      pen.drawImage(screen.pictures.get(mark.picture).mask, -0.5, -0.5, photo().width, photo().height);
      continue;
    }
    trace(pen, mark.points);
    pen.lineWidth = mark.size ?? 1;
    mark.kind === "polygon" ? pen.fill() : pen.stroke();
  }
  pen.resetTransform();
  pen.globalCompositeOperation = "source-in";
  pen.fillStyle = screen.draft?.label === undefined ? MASK_COLOUR : `rgb(${screen.facts.classes[screen.draft.label][1]})`;
  pen.fillRect(0, 0, marks.width, marks.height);
  context.save();
  context.resetTransform();
  context.globalAlpha = 0.55;
  context.drawImage(marks, 0, 0);
  context.restore();
}

function outline() {
  for (const [colour, width] of [["#000a", 3], ["#fff", 1.2]]) {
    Object.assign(context, { strokeStyle: colour, lineWidth: width / view.scale });
    context.stroke();
  }
}

function drawFace() {
  if (screen.faces.length > 1 && !SHAPE_TOOLS.includes(screen.tool)) {
    const [x, y, width, height] = face().box;
    context.beginPath();
    context.roundRect(x - width / 6, y - height / 3, (width * 4) / 3, height * 1.45, width / 5);
    outline();
  }
  if (screen.tool === "parsing" && face().picture.complete) {
    const [[a, c, e], [b, d, f]] = face().matrix;
    context.save();
    context.transform(a, b, c, d, e, f);
    context.globalAlpha = 0.28;
    context.drawImage(face().picture, -0.5, -0.5);
    context.restore();
  } else if (screen.tool === "landmark" || screen.tool === "part") {
    const radius = Math.min(3, Math.max(1.5, (face().reach * view.scale) / 20)) / view.scale;
    Object.assign(context, { fillStyle: "#4de1ff", strokeStyle: "#000", lineWidth: 0.8 / view.scale });
    for (const point of landmarks()) {
      context.beginPath();
      context.arc(...point, radius, 0, 2 * Math.PI);
      context.fill();
      context.stroke();
    }
  }
}

function drawCursor() {
  if (!screen.cursor) return;
  const radius = ["brush", "eraser", "parsing"].includes(screen.tool) ? $("#size").valueAsNumber / 2 : 5;
  context.beginPath();
  context.arc(...toPhoto(screen.cursor), radius / view.scale, 0, 2 * Math.PI);
  outline();
}
