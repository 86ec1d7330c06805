import * as api from "./api.js";
import { setUp, showState } from "./controls.js";
import { redraw } from "./drawing.js";
import { attempt } from "./messages.js";
import { screen, subscribe } from "./state.js";
import { sync } from "./sync.js";

[showState, sync, redraw].forEach(subscribe);

attempt(async () => {
  screen.facts = await (await api.get("facts")).json();
  setUp(screen.facts);
})();
