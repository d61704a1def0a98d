// One tab's game, of either kind: its moves, the position on show, and when the engine thinks.
// It fires "change" for anything but news from a search, for which it fires "thought".

import { ask, search } from "./api.js";
import { notice } from "./dom.js";

const FORMAT = 1;
const LEAST_THINKING_MS = 500; // An instant reply is hard to follow.
const ANALYSIS_DELAY_MS = 150; // Stepping quickly through a game starts no searches.

const sleep = (ms) => new Promise((wake) => setTimeout(wake, ms));

export class Game extends EventTarget {
  setup = {}; // Where the game starts, in the server's terms.
  moves = [];
  tags = {};
  shelved = null; // The line that a move in mid-game cut off; Undo brings it back.
  cursor = 0; // The ply on show.
  flipped = false;
  paused = false;
  positions = []; // One more than there are moves.
  thoughts = new Map(); // The latest report, by ply.
  search = null; // The one that is running, or that last ran for this position.
  #edit = null;
  #hinted = null;

  /** `engine(game, playing)` gives a search request's own fields. */
  constructor(kind, settings, engine) {
    super();
    Object.assign(this, { kind, engine, settings: { side: "0", seconds: "1", thinking: true, ...settings } });
    try {
      const { format, settings, ...saved } = JSON.parse(sessionStorage.getItem(kind));
      if (format === FORMAT) Object.assign(this, saved, { settings: { ...this.settings, ...settings } });
    } catch {
      // Nothing is saved, or storage is switched off: a new game.
    }
  }

  get position() { return this.positions[this.cursor]; }
  get latest() { return this.positions.at(-1); }
  get atEnd() { return this.cursor === this.moves.length; }
  get legal() { return !this.#edit && this.position && this.isHuman(this.position.turn) ? this.position.legal : []; }
  get showsThinking() { return this.settings.thinking || this.#hinted === this.cursor; }

  isHuman(seat) {
    return this.settings.side === "both" || this.settings.side === String(seat);
  }

  /** Bring back the saved game. `useOptions` hears what the server offers, whenever it changes. */
  async start(useOptions) {
    let known = "";
    const refresh = async () => {
      const options = (await ask("options"))[this.kind];
      if (JSON.stringify(options) === known) return;
      known = JSON.stringify(options);
      useOptions(options);
      this.update();
    };
    await refresh().catch((error) => notice(error.message));
    await this.#resume();
    // A fit may have ended while the player was away.
    addEventListener("focus", () => refresh().catch((error) => notice(error.message)));
  }

  async #resume() {
    const { setup, moves, tags, shelved, cursor } = this;
    await this.load({ setup, moves, tags, shelved, cursor }).catch((error) => notice(error.message, () => this.#resume()));
  }

  /** Replace the game; if the server refuses the new one, throw and keep the old. */
  load({ setup = {}, moves = [], tags = {}, ...others }) {
    return this.#replace({ setup, moves, tags, shelved: null, cursor: moves.length, ...others }, 0);
  }

  restart(setup) {
    this.load({ setup, paused: false }).catch((error) => notice(error.message));
  }

  /** Play `move` at `ply`; any later moves are dropped. */
  async play(move, ply = this.cursor) {
    const { setup, moves, tags } = this;
    if (moves[ply] === move) return this.goTo(ply + 1);
    const cutsOff = ply < moves.length || Object.keys(tags).length;
    const shelved = this.shelved ? { ...this.shelved, cursor: Math.min(this.shelved.cursor, ply) } : null;
    const changes = { setup, moves: [...moves.slice(0, ply), move], tags: {} };
    changes.shelved = shelved ?? (cutsOff ? { setup, moves, tags, cursor: ply } : null);
    await this.#replace(changes, ply + 1).catch((error) => {
      notice(error.message, () => this.play(move, ply));
    });
  }

  /** The ply that Undo goes back to, or -1. */
  get undoPly() {
    if (this.settings.side === "none") return this.moves.length - 1;
    return this.positions.slice(0, -1).findLastIndex(({ turn }) => this.isHuman(turn));
  }

  undo() {
    const ply = this.undoPly;
    if (ply < 0) return;
    if (this.shelved && ply <= this.shelved.cursor) {
      return this.load(this.shelved).catch((error) => notice(error.message));
    }
    this.#edit?.abort();
    this.#edit = null;
    this.#forgetFrom(ply + 1);
    const paused = this.settings.side === "none";
    this.update({ moves: this.moves.slice(0, ply), cursor: ply, tags: {}, paused });
  }

  goTo(ply) {
    this.update({ cursor: Math.max(0, Math.min(ply, this.moves.length)) });
  }

  set(name, value) {
    this.settings[name] = value;
    if (name === "side") this.paused = false;
    if (name === "side" && ["0", "1"].includes(value)) this.flipped = value === "1";
    this.update();
  }

  hint() {
    this.#hinted = this.cursor;
    this.update();
  }

  /** Cut the engine's thinking short, and play its best move so far. */
  hurry() {
    const best = this.thoughts.get(this.moves.length)?.lines[0];
    if (best && this.search?.playing) this.play(best.move, this.moves.length);
  }

  update(changes = {}) {
    Object.assign(this, changes);
    if (!this.positions.length) return;
    if (this.#hinted !== this.cursor) this.#hinted = null;
    this.#save();
    if (!this.#edit) this.#think(this.#wantedSearch());
    this.dispatchEvent(new Event("change"));
  }

  async #replace(changes, since) {
    this.#edit?.abort();
    const edit = (this.#edit = new AbortController());
    try {
      const request = { ...changes.setup, moves: changes.moves, since };
      const { positions } = await ask(`${this.kind}/positions`, request, edit.signal);
      edit.signal.throwIfAborted();
      // The view follows a new move, unless the player is looking further back.
      Object.assign(this, { cursor: this.cursor < since - 1 ? this.cursor : since }, changes);
      this.#forgetFrom(since);
      this.positions.push(...positions);
      notice();
    } catch (error) {
      if (!edit.signal.aborted) throw error;
    } finally {
      if (this.#edit === edit) {
        this.#edit = null;
        this.update();
      }
    }
  }

  #forgetFrom(ply) {
    this.#think(null);
    this.#hinted = null;
    this.positions.length = ply;
    for (const known of this.thoughts.keys()) if (known >= ply) this.thoughts.delete(known);
  }

  #wantedSearch() {
    const playing = !this.latest.result && !this.isHuman(this.latest.turn) && !this.paused;
    const analysing = this.#hinted !== null || (this.settings.side === "both" && this.settings.thinking);
    if (!playing && !(analysing && !this.position.result)) return null;
    const ply = playing ? this.moves.length : this.cursor;
    const seconds = Number(this.settings.seconds);
    const request = { ...this.setup, moves: this.moves.slice(0, ply), seconds, ...this.engine(this, playing) };
    return { ply, playing, request, key: JSON.stringify([playing, request]) };
  }

  async #think(wanted) {
    if (wanted?.key === this.search?.key) return;
    this.search?.controller.abort();
    this.search = wanted;
    if (!wanted) return;
    Object.assign(wanted, { controller: new AbortController(), running: true });
    const { signal } = wanted.controller;
    try {
      const pause = sleep(Math.min(LEAST_THINKING_MS, 1000 * wanted.request.seconds));
      if (!wanted.playing) await sleep(ANALYSIS_DELAY_MS);
      const { move } = await search(`${this.kind}/search`, wanted.request, signal, (report) => {
        wanted.waiting = report.waiting;
        if (report.lines) this.thoughts.set(wanted.ply, report);
        this.dispatchEvent(new Event("thought"));
      });
      if (wanted.playing) await pause;
      // A game that is on its way in comes first; if it is refused, think again.
      if (this.#edit && !signal.aborted) this.search = null;
      else if (wanted.playing && !signal.aborted) await this.play(move, wanted.ply);
    } catch (error) {
      if (!signal.aborted) notice(error.message, () => this.update({ search: null }));
    }
    wanted.running = false;
    this.dispatchEvent(new Event("thought"));
  }

  #save() {
    const { setup, moves, tags, shelved, cursor, flipped, paused, settings } = this;
    const saved = { format: FORMAT, setup, moves, tags, shelved, cursor, flipped, paused, settings };
    try {
      sessionStorage.setItem(this.kind, JSON.stringify(saved));
    } catch {
      // The game goes on, but will not outlast a reload.
    }
  }
}
