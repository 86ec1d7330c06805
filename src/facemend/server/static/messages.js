// Errors and notes, as sentences over the photo.

import { $ } from "./state.js";

export function say(sentence, { error = false, retry = null } = {}) {
  $("#message").hidden = !sentence;
  $("#message").classList.toggle("error", error);
  $("#sentence").textContent = sentence;
  $("#retry").hidden = !retry;
  $("#retry").onclick = retry;
}

/** An action whose failure is shown, and which shows the user that it is under way. */
export function attempt(action) {
  return async function again(...parameters) {
    busy(1);
    try {
      await action(...parameters);
    } catch (problem) {
      const retry = () => (say(""), again(...parameters));
      say(problem.message, { error: true, retry: [0, 429].includes(problem.status) ? retry : null });
    } finally {
      busy(-1);
    }
  };
}

let actions = 0;

function busy(change) {
  actions += change;
  $("#busy").hidden = !actions;
}

$("#dismiss").onclick = () => say("");
