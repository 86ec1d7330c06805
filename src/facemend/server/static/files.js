// Pictures on their way in and out.

import * as api from "./api.js";
import { attempt, say } from "./messages.js";
import { $, commit, face, photo, screen, state, withEdit, withFill, withMark } from "./state.js";
import { settle } from "./sync.js";

const SMALLEST_LEVEL = 1200;
let downloaded = null;

async function open(file) {
  const picture = await api.open(file);
  if (!screen.pictures.has(picture.id)) screen.pictures.set(picture.id, picture);
  return screen.pictures.get(picture.id);
}

/** Opening another photo is a step of the history, so the work on the one before is an undo away. */
export const openPhoto = attempt(async (file) => {
  const picture = await open(file);
  const levels = [await api.bitmap("view", { picture: picture.id })];
  while (Math.max(levels.at(-1).width, levels.at(-1).height) > SMALLEST_LEVEL) {
    const [resizeWidth, resizeHeight] = [levels.at(-1).width, levels.at(-1).height].map((side) => Math.ceil(side / 2));
    levels.push(await createImageBitmap(levels.at(-1), { resizeWidth, resizeHeight }));
  }
  picture.levels = levels;
  const grow = Math.min(Math.max(picture.width, picture.height), 2 + Math.floor(picture.width / 2000));
  const fill = { marks: [], grow, transparent: false, model: "mend", seed: 0, reference: null, reference_at: null };
  say("");
  commit({ fill: { photo: picture.id, ...fill }, edits: [] });
});

export const openExample = attempt(async () => openPhoto(new File([await (await api.get("example")).blob()], "example.jpg")));

export const openMask = attempt(async (file) => {
  const picture = await open(file);
  picture.mask = await api.bitmap("view", { picture: picture.id, mask_of: photo().id });
  commit(withMark({ kind: "picture", picture: picture.id }));
});

async function openFace(file) {
  const picture = await open(file);
  picture.thumbnail = URL.createObjectURL(await (await api.post("view", { picture: picture.id, thumbnail: true })).blob());
  return picture.id;
}

export const openReference = attempt(async (file) => {
  const reference = await openFace(file);
  commit(withFill({ reference, reference_at: screen.faces.length > 1 ? face().at : null, model: "mend" }));
  if (!state.fill.marks.length) say("Now brush over what the reference should fill.");
});

export async function needFace() {
  await settle(true);
  if (!face()) throw new Error("No face was found in this photo.");
}

export const openDonor = attempt(async (file) => {
  const donor = await openFace(file);
  await needFace();
  commit(withEdit({ donor }));
});

export function choose(action) {
  $("#file").value = "";
  $("#file").onchange = ({ target }) => target.files[0] && action(target.files[0]);
  $("#file").click();
}

function save(blob, name) {
  const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(blob), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

export const download = attempt(async () => {
  const wanted = state;
  const response = await api.post("download", { ...wanted, format: $("#format").value || null });
  save(await response.blob(), decodeURIComponent(response.headers.get("Content-Disposition").split("''")[1]));
  downloaded = wanted;
});

export const saveMask = attempt(async () => {
  save(await (await api.post("mask", state.fill)).blob(), `${photo().name.replace(/\.[^.]*$/, "")}-mask.png`);
});

export const copyResult = attempt(async () => {
  if (!navigator.clipboard) throw new Error("Browsers copy pictures only from localhost or HTTPS. Download it instead.");
  const png = api.post("download", { ...state, format: "png" }).then((response) => response.blob());
  await navigator.clipboard.write([new ClipboardItem({ "image/png": png })]);
  say("The result is on the clipboard.");
});

addEventListener("paste", ({ clipboardData }) => clipboardData.files[0] && openPhoto(clipboardData.files[0]));
addEventListener("dragover", (event) => event.preventDefault());
addEventListener("drop", (event) => {
  event.preventDefault();
  const action = { reference: openReference, donor: openDonor }[event.target.closest?.(".zone")?.id] ?? openPhoto;
  if (event.dataTransfer.files[0]) action(event.dataTransfer.files[0]);
});
addEventListener("beforeunload", (event) => {
  if (state !== downloaded && (state.fill.marks.length || state.edits.length)) event.preventDefault();
});
