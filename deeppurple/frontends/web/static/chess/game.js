// A chess game on top of the common one: who made each move, the clocks, premoves and how it ended.
//
// A game is live until it has tags. Ending it writes them, and from then on it is a record, like
// one opened from a file. Moves that are played in a finished record become variations.

import { Game } from "../game.js";
import { movesOf } from "../tree.js";
import { nameOf } from "./spar/opponents.js";
import { finishingTags, resultOf, YOU } from "./tags.js";

export class ChessGame extends Game {
  premove = null;

  constructor(...given) {
    super("chess", ...given);
    this.setup = { ...this.setup, play_on: true };
  }

  /** A record may go on past a draw that nobody claimed. */
  load({ fen, ...others }) {
    this.premove = null;
    return super.load({ setup: { fen, play_on: true }, ...others });
  }

  get isSparring() { return this.isLive && this.seat !== null; }
  get isTimed() { return this.isSparring && Boolean(this.details.clock); }
  get takesPremoves() { return this.isSparring && this.atEnd && !this.isHuman(this.position.turn); }
  get legal() { return this.isTimed && !this.atEnd ? [] : super.legal; }
  get result() { return (this.#isLast(this.node) && resultOf(this.tags, this.position)) || super.result; }

  get wantsThinking() { return this.settings[this.seat === null ? "thinking" : "opponentThinking"]; }
  get mayReply() { return super.mayReply && !this.awaitsCoach; }

  /** Whether the opponent and the clocks are waiting for the coach to pass the player's last move. */
  get awaitsCoach() {
    const { notes, position } = this.line.at(-1);
    return this.settings.coach && this.isSparring && notes.by === YOU && !notes.passed && position?.turn !== this.seat;
  }

  /** Seconds, as that side's clock stood when it last moved, up to `ply`. */
  clockAt(seat, ply = this.line.length - 1) {
    const last = this.line.findLast((node) => node.ply <= ply && node.notes.clock !== undefined && node.position.turn !== seat);
    return last?.notes.clock ?? this.details.clock?.initial;
  }

  /** Whose clock is running, or null. None does until both sides have made a move. */
  get running() { return this.isTimed && this.details.turnStarted && !this.awaitsCoach ? this.latest.turn : null; }

  timeLeft(seat) {
    if (!this.isTimed) return this.#recordedTime(seat);
    const spent = seat === this.running ? (Date.now() - this.details.turnStarted) / 1000 : 0;
    return Math.max(0, this.clockAt(seat) - spent);
  }

  notesOfMove(turn) {
    this.details.began ??= Date.now();
    if (this.settings.side === "both") return {};
    const by = this.isHuman(turn) ? YOU : nameOf(this.settings.level);
    if (!this.isTimed) return { by };
    const increment = this.running === null ? 0 : this.details.clock.increment;
    return { by, clock: Math.round(10 * (this.timeLeft(turn) + increment)) / 10 };
  }

  /** Moves after the end of a record are a variation if it is finished, or if the engine takes over a side. */
  branchPoint(node) {
    const isClosed = resultOf(this.tags, node.position) || (!this.isLive && this.settings.side !== "both");
    return node.parent && this.#isLast(node) && isClosed ? node.repeated() : node;
  }

  /** Change what is written about a move. */
  annotate(node, notes) {
    Object.assign(node.notes, notes);
    this.details.isEdited = true;
    this.update();
  }

  /** Let the opponent answer the move that the coach has been looking at. */
  pass(node) {
    node.notes.passed = true;
    this.details.turnStarted &&= Date.now();
    this.update();
  }

  undo() {
    this.premove = null;
    return super.undo();
  }

  answer(report) {
    return report.resigns && this.isSparring ? this.finish(this.seat, "resignation") : super.answer(report);
  }

  /** Nobody loses on time because the server is down: the clocks wait for the next move. */
  fail(...given) {
    this.details.turnStarted = null;
    this.update();
    super.fail(...given);
  }

  finish(winner, reason) {
    const leaf = this.line.at(-1);
    leaf.promote();
    if (this.isTimed) this.details.finalClocks = [0, 1].map((seat) => this.timeLeft(seat));
    this.tags = finishingTags(this, winner, reason);
    const isUnkept = Boolean(this.details.id) || this.line.some(({ notes }) => notes.by === YOU);
    Object.assign(this.details, { seat: this.seat, start: movesOf(this.line.filter(({ isGiven }) => isGiven)), isUnkept });
    for (const node of this.root.all()) node.notes.given = true;
    this.settings.side = "both";
    this.update({ cursor: leaf.ply });
    this.dispatchEvent(new Event("finish"));
  }

  update(changes = {}) {
    Object.assign(this, changes);
    if (this.isBusy) return super.update();
    this.#passTheClock();
    if (this.isLive && this.latest.result) return this.finish(this.latest.result.winner, this.latest.result.reason);
    const premove = this.takesPremoves ? null : this.premove;
    if (premove) this.premove = null;
    super.update();
    const move = premove && this.isSparring && this.legal.find((legal) => [premove, `${premove}q`].includes(legal));
    if (move) this.play(move);
  }

  #passTheClock() {
    const { ply, parent } = this.line.at(-1);
    if (ply !== this.details.ply) Object.assign(this.details, { ply, turnStarted: parent?.isGiven === false ? Date.now() : null });
  }

  /** PGN notes a clock only when its side moves, so the flag that fell has to be read from the result. */
  #recordedTime(seat) {
    const seconds = this.clockAt(seat, this.cursor);
    if (seconds === undefined || !this.#isLast(this.node)) return seconds;
    const { reason, winner } = resultOf(this.tags, this.position) ?? {};
    const hasFallen = reason === "time" && seat === (winner === null ? this.position.turn : 1 - winner);
    return hasFallen ? 0 : (this.details.finalClocks?.[seat] ?? seconds);
  }

  #isLast(node) {
    return !node.children.length && node === this.root.line.at(-1);
  }
}
