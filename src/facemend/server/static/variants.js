// The strip of variants.

import * as api from "./api.js";
import { attempt } from "./messages.js";
import { $, commit, state, withFill } from "./state.js";

const AT_A_TIME = 6;
const strip = $("#variants");
const fillButForTheSeed = () => JSON.stringify({ ...state.fill, seed: 0 });
let shownFor = null;

export function showVariants() {
  if (shownFor !== fillButForTheSeed()) {
    strip.querySelectorAll("img").forEach((image) => URL.revokeObjectURL(image.src));
    strip.replaceChildren();
    shownFor = fillButForTheSeed();
  }
  for (const button of strip.children) button.ariaPressed = Number(button.value) === state.fill.seed;
  $("#more").textContent = strip.children.length ? "More variants" : "Show variants";
  $("#more").disabled = !(state.fill.marks.length || state.fill.transparent);
}

$("#more").onclick = attempt(async () => {
  const [first, wanted] = [strip.children.length, shownFor];
  for (let seed = first; seed < first + AT_A_TIME; seed++) {
    const blob = await (await api.post("variant", { ...state.fill, seed })).blob();
    if (wanted !== shownFor || strip.children.length !== seed) return;
    const button = Object.assign(document.createElement("button"), { value: seed });
    button.append(Object.assign(new Image(), { src: URL.createObjectURL(blob), alt: `Variant ${seed}` }));
    button.onclick = () => commit(withFill({ seed }));
    strip.append(button);
    showVariants();
  }
});
