// One tab's game, of any kind: its tree of moves, the position on show, and when the engine thinks.
// It fires "change" for anything but news from a search, for which it fires "thought".

import { ask, GONE, stream } from "./api.js";
import { notice } from "./dom.js";
import { prefer, preferences, restored, save } from "./saved.js";
import { movesOf, Node } from "./tree.js";

const LEAST_THINKING_SECONDS = 0.5; // An instant reply is hard to follow.
const ANALYSIS_DELAY_SECONDS = 0.15; // Stepping quickly through a game starts no searches.
const RETRY_SECONDS = 3;

const sleep = (seconds) => new Promise((wake) => setTimeout(wake, 1000 * seconds));

export class Game extends EventTarget {
  setup = {}; // Where the game starts, in the server's terms.
  tags = {};
  details = {}; // Whatever else a subclass keeps of this one game.
  line = [new Node()]; // The variation on show, from the root to a leaf.
  cursor = 0; // The ply on show.
  flipped = false;
  paused = false;
  search = null; // The one that is running, or that last ran for this position.
  #edit = null; // The request for positions that a change is waiting for.
  #hinted = null;

  /** `engine(game, playing)` gives a search request's own fields, and its `route` if that is not "search". */
  constructor(kind, defaults, engine) {
    super();
    const { settings, ...saved } = restored(kind);
    Object.assign(this, saved, { kind, engine });
    this.settings = { side: "0", seconds: "1", thinking: true, ...defaults, ...settings, ...preferences() };
  }

  get root() { return this.line[0]; }
  get node() { return this.line[this.cursor]; }
  get moves() { return movesOf(this.line); }
  get positions() { return this.line.map(({ position }) => position); }
  get position() { return this.node.position; }
  get latest() { return this.line.at(-1).position; }
  get atEnd() { return this.cursor === this.line.length - 1; }
  get isBusy() { return Boolean(this.#edit) || !this.position; }
  get legal() { return !this.isBusy && this.isHuman(this.position.turn) ? this.position.legal : []; }
  get showsThinking() { return this.wantsThinking || this.#hinted === this.node; }

  /** The player's seat against the engine, or null. */
  get seat() { return ["0", "1"].includes(this.settings.side) ? Number(this.settings.side) : null; }

  /** How the game stands in the position on show. A draw that was played past is no result. */
  get result() { return this.atEnd && this.position.result ? { ...this.position.result, seat: this.seat } : null; }

  isHuman(seat) {
    return this.settings.side === "both" || this.seat === seat;
  }

  /** Bring back the saved game. `useOptions` hears what the server offers, whenever it changes. */
  async start(useOptions) {
    let known = "";
    const refresh = async () => {
      const options = await this.fetchOptions();
      if (JSON.stringify(options) === known) return;
      known = JSON.stringify(options);
      useOptions(options);
      this.update();
    };
    const resume = () =>
      refresh()
        .then(() => this.#change(this.line, () => ({})))
        .catch((error) => notice(error.message, resume));
    await resume();
    // A fit may have ended while the player was away.
    addEventListener("focus", () => refresh().catch((error) => notice(error.message)));
  }

  /** Replace the game; if the server refuses the new one, throw and keep the old. */
  load({ setup = {}, root = new Node(), tags = {}, details = {}, cursor = Infinity, ...others }) {
    const { line } = root;
    const changes = { setup, tags, details, paused: false, cursor: Math.min(cursor, line.length - 1), ...others };
    return this.#change(line, () => changes, setup);
  }

  restart(setup) {
    this.load({ setup }).catch((error) => this.fail(error));
  }

  /** Play `move` at `ply`. The moves that stood there stay, as another variation. */
  async play(move, ply = this.cursor) {
    const from = this.branchPoint(this.line[ply]);
    if (from.child(move)) return this.visit(from.child(move));
    const node = new Node(from, move, this.notesOfMove(this.line[ply].position.turn));
    const accept = () => {
      node.line.forEach((step) => step.attach());
      if (this.isLive) node.promote();
      return { cursor: this.cursor < ply ? this.cursor : ply + 1 }; // A player who is looking back stays there.
    };
    await this.#change(node.line, accept).catch((error) => this.fail(error, () => this.play(move, ply)));
  }

  /** Show any node of the tree; `through` chooses the line, if it is not the node's own. */
  visit(node, through = node) {
    return this.#change(through.line, () => ({ cursor: node.ply })).catch((error) => this.fail(error));
  }

  /** The ply that Undo goes back to, or -1. */
  get undoPly() {
    const isWorthReturningTo = ({ turn }) => this.settings.side === "none" || this.isHuman(turn);
    const ply = this.positions.slice(0, -1).findLastIndex(isWorthReturningTo);
    return ply >= this.line.findLastIndex(({ isGiven }) => isGiven) ? ply : -1;
  }

  undo() {
    if (this.undoPly < 0) return;
    return this.remove(this.line[this.undoPly + 1], { paused: this.settings.side === "none" });
  }

  /** Delete a node of the line on show and all that follows it, and show the position before it. */
  remove(node, changes = {}) {
    const gone = node.parent.notes.repeats && node.siblings.length === 1 ? node.parent : node;
    const next = gone.siblings.find((sibling) => sibling !== gone);
    const accept = () => {
      gone.detach();
      return { cursor: node.ply - 1, ...changes };
    };
    return this.#change(next?.line ?? this.line.slice(0, gone.ply), accept).catch((error) => this.fail(error));
  }

  goTo(ply) {
    this.update({ cursor: Math.max(0, Math.min(ply, this.line.length - 1)) });
  }

  set(name, value) {
    this.settings[name] = value;
    prefer(name, value);
    if (name === "side") this.paused = false;
    if (name === "side" && this.seat !== null) this.flipped = this.seat === 1;
    this.update();
  }

  hint() {
    this.#hinted = this.node;
    this.update();
  }

  /** Ask the engine again after a search that failed. */
  retry() {
    this.update({ search: null });
  }

  /** Cut the engine's thinking short, and play its best move so far. */
  hurry() {
    const { thought } = this.line.at(-1);
    if (thought && this.search?.playing) this.answer({ move: thought.lines[0].move, ...thought });
  }

  update(changes = {}) {
    Object.assign(this, changes);
    if (!this.position) return;
    if (this.#hinted !== this.node) this.#hinted = null;
    save(this);
    if (!this.#edit) this.#think(this.#wantedSearch());
    this.dispatchEvent(new Event("change"));
  }

  // What a subclass may change.

  /** Whether the engine is playing this game, so that the newest move is always on the main line. */
  get isLive() { return this.settings.side !== "both" && !Object.keys(this.tags).length; }
  get wantsThinking() { return this.settings.thinking; }
  get mayReply() { return !this.paused; }
  async fetchOptions() { return (await ask("options"))[this.kind]; }
  notesOfMove(_turn) { return {}; }
  branchPoint(node) { return node; }
  answer({ move }) { return this.play(move, this.line.length - 1); }
  fail(error, retry) { notice(error.message, retry); }

  /** Switch to `line` once it has all its positions. `accept()` then gives the other changes. */
  async #change(line, accept, setup = this.setup) {
    this.#edit?.abort();
    const edit = (this.#edit = new AbortController());
    try {
      const since = line.findIndex(({ position }) => !position);
      if (since >= 0) {
        const { positions } = await ask(`${this.kind}/positions`, { ...setup, moves: movesOf(line), since }, edit.signal);
        edit.signal.throwIfAborted();
        line.slice(since).forEach((node, index) => (node.notes.name = (node.position = positions[index]).name));
        notice();
      }
      Object.assign(this, accept(), { line });
    } catch (error) {
      if (!edit.signal.aborted) throw error;
    } finally {
      if (this.#edit === edit) {
        this.#edit = null;
        this.update();
      }
    }
  }

  #wantedSearch() {
    const playing = !this.latest.result && !this.isHuman(this.latest.turn) && this.mayReply;
    const analysing = this.#hinted || (this.settings.side === "both" && this.settings.thinking);
    if (!playing && !(analysing && this.position.legal.length)) return null;
    const node = playing ? this.line.at(-1) : this.node;
    const seconds = Number(this.settings.seconds);
    const request = { ...this.setup, moves: this.moves.slice(0, node.ply), seconds, ...this.engine(this, playing) };
    return { node, playing, request, key: JSON.stringify([playing, request]) };
  }

  async #think(wanted) {
    if (wanted?.key === this.search?.key && wanted?.node === this.search?.node) return;
    this.search?.controller.abort();
    this.search = wanted;
    if (!wanted) return;
    Object.assign(wanted, { controller: new AbortController(), running: true });
    const [{ signal }, { route = "search", ...request }] = [wanted.controller, wanted.request];
    let isRefused = false; // The server would only refuse the same request again.
    try {
      const started = performance.now();
      if (!wanted.playing) await sleep(ANALYSIS_DELAY_SECONDS);
      const last = await stream(`${this.kind}/${route}`, request, signal, (report) => {
        wanted.waiting = report.waiting;
        if (report.lines) wanted.node.thought = report;
        this.dispatchEvent(new Event("thought"));
      });
      if (!last.move) throw new Error(GONE);
      const seconds = last.seconds ?? Math.min(LEAST_THINKING_SECONDS, request.seconds);
      if (wanted.playing) await sleep(seconds - (performance.now() - started) / 1000);
      // A game that is on its way in comes first; if it is refused, think again.
      if (this.#edit && !signal.aborted) this.search = null;
      else if (wanted.playing && !signal.aborted) await this.answer(last);
    } catch (error) {
      isRefused = error.status < 500;
      if (!signal.aborted) this.fail(error, () => this.retry());
    }
    // If the engine still owes its move, the search failed or the move could not be played.
    const isOwed = () => this.search === wanted && wanted.playing;
    Object.assign(wanted, { running: false, failed: isOwed() });
    this.dispatchEvent(new Event("thought"));
    if (!wanted.failed || isRefused) return;
    await sleep(RETRY_SECONDS);
    if (isOwed()) this.retry();
  }
}
