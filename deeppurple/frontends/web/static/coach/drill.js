// One drill on the board: its question, the hint, the answer, and the lines to step through.

import { ask } from "../api.js";
import { ChessBoard } from "../chess/board/widget.js";
import { byId, capitalised, html, notice, setText } from "../dom.js";
import { counted, playOutLink, quiet, reviewLink, stepper } from "./parts.js";
import { post, reporting } from "./server.js";

const SPANS = { day: 86_400, hour: 3600, minute: 60 };
// The controls that each stage of a drill shows. The first of them takes the focus.
const CONTROLS = {
  asking: ["drill-move", "give-hint", "give-up"],
  wrong: ["retry-drill", "give-hint", "give-up"],
  over: ["next-drill"],
  playing: ["play-drill", "skip-drill"],
};

export class DrillBoard {
  #board = new ChessBoard(byId("drill-board"), { onMove: (move) => this.#answer(move) });
  #drill = null; // The `card` on show, its `position`, its `stage`, its last `verdict`, and whether it was `hinted`.
  #next;

  /** `next()` is called when the user is done with a card. */
  constructor(next) {
    this.#next = next;
    byId("drill-move").onkeydown = (event) => this.#typed(event);
    byId("next-drill").onclick = () => next();
    byId("retry-drill").onclick = () => this.#pose(true);
    byId("give-up").onclick = () => (this.#drill.verdict ? this.#reveal("") : this.#answer(""));
    byId("give-hint").onclick = () => {
      this.#drill.hinted = true;
      this.#pose(true);
    };
    const played = () => post("practice/played", { id: this.#drill.card.id });
    byId("skip-drill").onclick = reporting(() => played().then(next));
    byId("play-drill").onclick = reporting(() => played().then(() => location.assign(playOutLink("", this.#drill.card).href)));
  }

  get isEmpty() {
    return !this.#drill;
  }

  /** Show a card, or none. One that `isPlayed` is played out on the chess page instead of answered. */
  async show(card, { signal, takesFocus, isPlayed, theme }) {
    const positions = card && (await ask("chess/positions", { fen: card.fen }, signal)).positions;
    this.#drill = card && { card, position: positions[0], isPlayed, theme, hinted: false, verdict: null };
    byId("drill").hidden = !card;
    if (card) this.#pose(takesFocus);
  }

  #pose(takesFocus) {
    const { card, position, hinted, isPlayed, theme } = this.#drill;
    this.#display(position, { lastMove: card.last_move, legal: isPlayed ? [] : position.legal });
    setText(byId("drill-turn"), `${capitalised(card.side)} to move`);
    setText(byId("drill-prompt"), card.prompt);
    setText(byId("drill-line"), card.line || (theme ? `A new position, for this theme: ${theme}.` : ""));
    setText(byId("drill-hint"), hinted ? card.hint : "");
    for (const id of ["verdict", "drill-lines", "drill-links"]) byId(id).replaceChildren();
    byId("drill-move").value = "";
    this.#enter(isPlayed ? "playing" : "asking", takesFocus);
    byId("drill").scrollIntoView({ block: "nearest" });
  }

  #enter(stage, takesFocus) {
    this.#drill.stage = stage;
    for (const control of byId("drill-actions").children) control.hidden = !CONTROLS[stage].includes(control.id);
    byId("give-hint").hidden ||= this.#drill.hinted;
    // On a phone, a field with the focus would cover the board with a keyboard.
    const avoidsField = stage === "asking" && !matchMedia("(pointer: fine)").matches;
    if (takesFocus) byId(avoidsField ? "give-up" : CONTROLS[stage][0]).focus({ preventScroll: true });
  }

  #typed(event) {
    const text = event.target.value.trim();
    if (event.key !== "Enter" || !text) return;
    event.preventDefault();
    const move = this.#board.parse(text);
    if (move) this.#answer(move);
    else notice(`“${text}” does not name one legal move here`);
  }

  /** An empty `move` gives up. Only the first answer counts for the schedule. */
  async #answer(move) {
    const drill = this.#drill;
    if (drill.stage !== "asking") return;
    drill.stage = "waiting";
    try {
      drill.verdict = await post("drill/answer", { id: drill.card.id, move, retry: Boolean(drill.verdict), hinted: drill.hinted });
    } catch (error) {
      notice(error.message);
      if (drill !== this.#drill) return;
      return error.status === 404 ? this.#next() : this.#pose();
    }
    if (drill !== this.#drill) return;
    notice();
    if (move && !drill.verdict.correct) this.#refute();
    else this.#reveal(move);
  }

  /** Show the reply to a wrong move, and keep the solution back. */
  #refute() {
    const { text, lines: [, wrong] } = this.#drill.verdict;
    this.#say("wrong", "Not this time", html("p", {}, text));
    this.#showLines([wrong], wrong.steps[1] ?? wrong.steps[0]);
    this.#finish("wrong");
  }

  #reveal(move) {
    const { card, verdict: { text, explanation, lines, due } } = this.#drill;
    const paragraphs = [move && text, explanation].filter(Boolean).map((words) => html("p", {}, words));
    this.#say(move ? "right" : "", move ? "Right" : `The answer is ${lines[0].steps[0].label}`, ...paragraphs, quiet(`It comes back ${when(due)}.`));
    this.#showLines(lines, move ? lines[0].steps[0] : undefined);
    byId("drill-links").replaceChildren(playOutLink(`Play it out against a player rated ${card.rating}`, card), card.game ? reviewLink("See the game", card.game, card.ply) : "");
    this.#finish("over");
  }

  #say(look, heading, ...paragraphs) {
    byId("verdict").className = `verdict ${look}`;
    byId("verdict").replaceChildren(html("b", {}, heading), ...paragraphs);
  }

  #showLines(lines, chosen) {
    const { card, position } = this.#drill;
    const start = { label: "Start", fen: card.fen, move: card.last_move, check: position.check };
    const arrows = lines.map(({ kind, steps }) => ({ kind, move: steps[0].move }));
    const show = (step) => {
      const turn = Number(step.fen.split(" ")[1] === "b");
      this.#display({ fen: step.fen, check: step.check, turn }, { lastMove: step.move, arrows: step === start ? arrows : [] });
      setText(byId("drill-turn"), step.status ?? `${capitalised(card.side)} to move`);
    };
    byId("drill-lines").replaceChildren(stepper(start, lines, show, chosen));
    show(chosen ?? start);
  }

  #finish(stage) {
    this.#enter(stage, true);
    byId("drill-actions").scrollIntoView({ block: "nearest" });
  }

  #display(position, { lastMove, legal = [], arrows = [] }) {
    this.#board.show(position, { flipped: this.#drill.card.side === "black", lastMove, legal });
    this.#board.showArrows(arrows);
  }
}

/** Say how far off a time is, such as "in 3 days". */
export function when(time) {
  const seconds = (Date.parse(time) - Date.now()) / 1000;
  const [unit, length] = Object.entries(SPANS).find(([, span]) => seconds > 0.9 * span) ?? [];
  return unit ? `in ${counted(Math.round(seconds / length), unit)}` : "in a moment";
}
