// Training the opponent's likeness: the button, the curves as they grow, and the link that plays it.

import { ask } from "../../api.js";
import { byId, setText } from "../../dom.js";
import { Curves } from "../../training/curves.js";
import { boardLink } from "../parts.js";
import { get, latest, post, reporting } from "../server.js";
import { state } from "../state.js";

const POLL_MS = 1500;
const STATES = { idle: "", running: "Training…", done: "Ready.", stopped: "Stopped.", failed: "The training failed." };

export class Likeness {
  model = null; // Its name on the chess page, once it can play.
  #isRunning = false;
  #curves = new Curves();
  #timer = 0;

  /** `onModel()` is called whenever `model` changes. */
  constructor(onModel) {
    this.onModel = onModel;
    this.#curves.element.hidden = true;
    byId("likeness").append(this.#curves.element);
    byId("train-likeness").onclick = reporting(async () => {
      await (this.#isRunning ? post("likeness/stop") : post("likeness", { player: state.opponent }));
      await this.show();
    });
  }

  show = latest(async (signal) => {
    clearTimeout(this.#timer);
    const status = await get("likeness", { player: state.opponent }, signal);
    const run = status.run && (await ask("training", undefined, signal)).runs.find(({ name }) => name === status.run);
    this.#isRunning = status.state === "running";
    if (this.#isRunning) this.#timer = setTimeout(this.show, POLL_MS);
    this.#curves.element.hidden = !run;
    // The earlier stages of training are the shipped net's, and would dwarf the likeness's own.
    if (run) this.#curves.show({ ...run, earlier: [], command: "" });
    setText(byId("likeness-state"), STATES[status.state]);
    setText(byId("likeness-message"), status.state === "stopped" ? "" : status.message);
    byId("likeness-message").className = status.state === "failed" ? "error" : "quiet";
    setText(byId("train-likeness"), this.#isRunning ? "Stop" : status.model ? "Train it again" : "Train their likeness");
    byId("train-likeness").classList.toggle("primary", !this.#isRunning && !status.model);
    Object.assign(byId("play-likeness"), { hidden: !status.model, href: boardLink("", { likeness: status.model }).href });
    if (this.model === status.model) return;
    this.model = status.model;
    this.onModel();
  });
}
