// The buttons and the side panel.

import * as files from "./files.js";
import { compare } from "./input.js";
import { attempt } from "./messages.js";
import * as work from "./state.js";
import { $, commit, editOf, face, preview, refresh, screen, state, withEdit, withFill, withMark } from "./state.js";
import { HINTS } from "./tools.js";
import { showVariants } from "./variants.js";
import { fit } from "./view.js";

const inWords = (name) => name[0].toUpperCase() + name.slice(1).replace("_", " ");

function offer(selector, names, labels = names) {
  $(selector).append(...names.map((name, index) => new Option(labels[index], name)));
}

function addSlider(name) {
  const slider = Object.assign(document.createElement("input"), { type: "range", name, min: -1, max: 1, step: 0.05 });
  const label = Object.assign(document.createElement("label"), { className: "row" });
  const set = (amount) => withEdit({ sliders: { ...editOf().sliders, [name]: amount } });
  slider.oninput = () => preview(set(slider.valueAsNumber));
  slider.onchange = () => commit();
  slider.ondblclick = () => commit(set(0));
  label.append(inWords(name), slider);
  $("#sliders").append(label);
}

const fillRegion = attempt(async (name) => {
  await files.needFace();
  commit(withMark({ kind: "polygon", points: face().regions[name] }));
});

export function setUp(facts) {
  offer("#model", facts.models);
  offer("#part", facts.parts);
  offer("#format", facts.formats);
  offer("#label", [...facts.classes.keys()], facts.classes.map(([name]) => name));
  $("#label").value = 2;
  facts.sliders.forEach(addSlider);

  const clicks = {
    "#open": () => files.choose(files.openPhoto),
    "#choose": () => files.choose(files.openPhoto),
    "#example": () => files.openExample(),
    "#undo": work.undo,
    "#redo": work.redo,
    "#fit": fit,
    "#download": () => files.download(),
    "#regions": ({ target }) => target.value && fillRegion(target.value),
    "#transparent": () => commit(withFill({ transparent: true })),
    "#reference .pick": () => files.choose(files.openReference),
    "#reference .remove": () => commit(withFill({ reference: null, reference_at: null })),
    "#donor .pick": () => files.choose(files.openDonor),
    "#donor .remove": () => commit(withEdit({ donor: null })),
    "#reset": () => commit(withEdit(null)),
    "#load-mask": () => files.choose(files.openMask),
    "#save-mask": () => files.saveMask(),
    "#clear-mask": () => commit(withFill({ marks: [], transparent: false })),
  };
  const changes = {
    "#tools": ({ value }) => (screen.tool = value),
    "#face": ({ value }) => (screen.chosen = Number(value)),
    "#show-mask": () => {},
    "#part": ({ value }) => commit(withEdit({ part: value })),
    "#model": ({ value }) => commit(withFill({ model: value })),
    "#grow": (input) => input.reportValidity() && commit(withFill({ grow: Number(input.value) })),
  };
  for (const [selector, action] of Object.entries(clicks)) $(selector).onclick = action;
  for (const [selector, action] of Object.entries(changes)) {
    $(selector).onchange = ({ target }) => (action(target), refresh());
  }
  $("#compare").onpointerdown = () => compare(true);
  $("#compare").onkeydown = ({ key }) => [" ", "Enter"].includes(key) && compare(true);
  for (const event of ["pointerup", "pointerleave", "keyup"]) $("#compare").addEventListener(event, () => compare(false));
}

function showZone(selector, id) {
  const [picture, image, caption] = [screen.pictures.get(id), $(`${selector} img`), $(`${selector} span`)];
  caption.dataset.empty ??= caption.textContent;
  caption.textContent = picture ? `${caption.dataset.empty.split(":")[0]}: ${picture.name}` : caption.dataset.empty;
  image.hidden = $(`${selector} .remove`).hidden = !picture;
  if (picture && image.src !== picture.thumbnail) image.src = picture.thumbnail;
}

let shown = [];

export function showState() {
  // Every move of the pointer comes through here, so nothing is done unless something has changed.
  const now = [state, screen.faces, screen.chosen, screen.tool, work.canUndo(), work.canRedo()];
  if (!state || now.every((each, index) => each === shown[index])) return;
  const isNewPhoto = state.fill.photo !== shown[0]?.fill.photo;
  shown = now;
  if (isNewPhoto) screen.faces = [];
  const edit = editOf();
  document.body.classList.remove("empty");
  $("#undo").disabled = !work.canUndo();
  $("#redo").disabled = !work.canRedo();
  $("#hint").textContent = HINTS[screen.tool];
  $("#label-row").hidden = screen.tool !== "parsing";
  $("#transparent").hidden = !work.photo().alpha;
  $("#face-row").hidden = screen.faces.length < 2;
  $("#face").replaceChildren(...screen.faces.map((_, index) => new Option(`${index + 1} from the left`, index)));
  const values = { "#face": screen.chosen, "#model": state.fill.model, "#grow": state.fill.grow, "#part": edit.part };
  for (const [selector, value] of Object.entries(values)) $(selector).value = value;
  for (const slider of document.querySelectorAll("#sliders input")) slider.value = edit.sliders[slider.name] ?? 0;
  for (const control of document.querySelectorAll("#sliders input, #part, #reset")) control.disabled = !face();
  showZone("#reference", state.fill.reference);
  showZone("#donor", edit.donor);
  showVariants();
  if (isNewPhoto) fit();
}
