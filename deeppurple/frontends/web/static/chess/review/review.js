// The Review tab: winning chances, each side's accuracy, and the mistakes, most avoidable first.

import { GONE, stream, text } from "../../api.js";
import { byId, capitalised, counted, download, html, ignoreSecondClick, notice, percent, setText } from "../../dom.js";
import { labelOf } from "../../moves.js";
import { isUnsaved, keep, keptId } from "../records/store.js";
import { ratings } from "../spar/opponents.js";
import { showTab } from "../tabs.js";
import { fileNameOf, known, ownSeat, SEATS, tagsOf } from "../tags.js";
import { Graph } from "./graph.js";

const PLURALS = { inaccuracy: "inaccuracies", mistake: "mistakes", blunder: "blunders" };

export class Review {
  #line = null; // The main line that is being reviewed, or has been.
  #review = null;
  #hasGraph = false; // The quick first pass draws it, before the review is ready.
  #request = null;
  #cards = new Map(); // By mistake.
  #seat = null; // Whose mistakes are listed; null for both sides'.

  constructor(game) {
    this.game = game;
    this.graph = new Graph(byId("graph"), (ply) => game.visit(this.#line[ply]));
    byId("start-review").onclick = byId("review-now").onclick = () => {
      ignoreSecondClick();
      return this.#review ? showTab("review") : this.start();
    };
    byId("review-rating").onchange = ({ target }) => this.#compareWith(Number(target.value));
    byId("cancel-review").onclick = () => this.#forget();
    byId("save-review").onclick = () => this.#save().catch((error) => notice(error.message));
    game.addEventListener("change", () => this.#follow());
  }

  /** Before a mistake, the better move and the one that was played; after it, the refutation. */
  get arrows() {
    const { node } = this.game;
    const mistake = !byId("review-view").hidden && this.#line?.[node.ply] === node && this.#mistakeAt(node.ply);
    if (!mistake) return null;
    if (mistake.ply < node.ply) return mistake.refutation.moves.slice(0, 1).map((move) => ({ move, kind: "good" }));
    return [{ move: mistake.better.moves[0], kind: "good" }, { move: mistake.move, kind: "bad", share: 0.4 }];
  }

  /** White's expected score in the position on show, if it is one of the reviewed game's. */
  get evaluation() {
    const { node } = this.game;
    if (!this.#review || this.#line[node.ply] !== node) return null;
    return { share: this.#review.chances[node.ply], score: this.#review.scores[node.ply] };
  }

  /** The mistake that is made in this position, or else that led to it; a listed one if there is a choice. */
  #mistakeAt(ply) {
    const near = [ply, ply - 1].flatMap((at) => this.#review?.mistakes.filter((mistake) => mistake.ply === at) ?? []);
    return near.find((mistake) => !this.#cards.get(mistake).hidden) ?? near[0];
  }

  async start() {
    const { game } = this;
    this.#forget();
    this.#line = game.root.line;
    const { signal } = (this.#request = new AbortController());
    const showProgress = ({ done, total, preview }) => {
      if (total) byId("review-progress").value = done / total;
      if (!preview) return;
      this.#plot({ ...preview, marks: [] });
      this.#follow();
    };
    byId("review-progress").value = 0;
    showTab("review");
    this.#show();
    byId("review-view").scrollIntoView({ block: "nearest" });
    try {
      const id = await keptId(game);
      this.#seat = ownSeat(tagsOf(game));
      await this.#fetch(id, game.details.comparedWith, signal, showProgress);
    } catch (error) {
      if (signal.aborted) return;
      this.#forget();
      notice(error.message, () => this.start());
    }
  }

  async #fetch(id, rating, signal, showProgress = () => {}) {
    const { review } = await stream("coach/review", { id, rating }, signal, showProgress);
    if (!review) throw new Error(GONE);
    review.marks.forEach((mark, ply) => (this.#line[ply + 1].mark = mark));
    for (const { ply } of review.good_moves ?? []) this.#line[ply + 1].mark ??= "good";
    Object.assign(this.game.details, { isReviewed: true, comparedWith: rating });
    this.#draw((this.#review = review));
    this.game.update();
  }

  /** 0 is each player's own rating. */
  #compareWith(rating) {
    this.#request.abort();
    const { signal } = (this.#request = new AbortController());
    this.#fetch(this.game.details.id, rating, signal).catch((error) => signal.aborted || notice(error.message));
  }

  #forget() {
    this.#request?.abort();
    for (const node of this.#line ?? []) node.mark = null;
    this.#line = this.#review = this.#request = null;
    this.#hasGraph = false;
    this.game.details.isReviewed = false;
    this.#show();
  }

  #follow() {
    const { game } = this;
    if (this.#line && this.#line.at(-1) !== game.root.line.at(-1)) this.#forget();
    this.#show();
    if (!this.#hasGraph) return;
    const ply = game.line.findLastIndex((node, index) => index <= game.cursor && node === this.#line[index]);
    setText(byId("graph-reading"), this.graph.point(ply));
    const [view, current] = [byId("review-view"), this.#cards.get(this.#mistakeAt(ply))];
    // Only where the view scrolls by itself: on a phone, the graph would slip from under the finger.
    if (!current?.matches(".current") && view.scrollHeight > view.clientHeight) current?.scrollIntoView({ block: "nearest" });
    for (const card of this.#cards.values()) card.classList.toggle("current", card === current);
  }

  #show() {
    byId("review-offer").hidden = Boolean(this.#line);
    byId("start-review").disabled = !this.game.root.children.length;
    byId("review-wait").hidden = !this.#line || Boolean(this.#review);
    byId("chances").hidden = !this.#hasGraph;
    byId("review").hidden = !this.#review;
  }

  #plot({ chances, scores, marks }) {
    this.graph.draw({ chances, scores, marks, names: this.#line.slice(1).map(({ name }) => name) });
    this.#hasGraph = true;
  }

  #draw(review) {
    const { mistakes, accuracy } = review;
    this.#plot(review);
    byId("accuracy").replaceChildren(...SEATS.map((side, seat) => this.#summary(side, seat, accuracy, mistakes)));
    this.#cards = new Map(mistakes.map((mistake) => [mistake, this.#card(mistake)]));
    byId("mistakes").replaceChildren(...this.#cards.values());
    byId("good-moves").replaceChildren(...(review.good_moves ?? []).map((move) => this.#praise(move)));
    const choices = [0, ...ratings()].map((value) => html("option", { value }, value ? `Lichess ${value}` : "the game's ratings"));
    byId("review-rating").replaceChildren(...choices);
    byId("review-rating").value = this.game.details.comparedWith ?? 0;
    this.#list(this.#seat);
  }

  #list(seat) {
    this.#seat = seat;
    [...byId("accuracy").children].forEach((button, index) => (button.ariaPressed = index === seat));
    for (const [{ side }, card] of this.#cards) card.hidden = seat !== null && side !== SEATS[seat].toLowerCase();
    const isEmpty = [...this.#cards.values()].every(({ hidden }) => hidden);
    const [some, none] = seat === null ? ["Mistakes", "Neither side made a"] : [`${SEATS[seat]}'s mistakes`, `${SEATS[seat]} made no`];
    setText(byId("mistakes-title"), isEmpty ? `${none} mistake.` : `${some}, the most avoidable first`);
  }

  #summary(side, seat, accuracy, mistakes) {
    const [name, colour] = [tagsOf(this.game)[side], side.toLowerCase()];
    const counts = Object.entries(PLURALS).map(([mark, plural]) => {
      const count = mistakes.filter((mistake) => mistake.side === colour && mistake.mark === mark).length;
      return html("span", { class: count ? mark : "none" }, count ? counted(count, mark, plural) : `No ${plural}`);
    });
    const figure = accuracy?.[colour] === null ? "–" : `${Math.round(accuracy[colour])}%`;
    const parts = [
      html("span", { class: "name" }, known(name) ? name : side),
      html("span", {}, html("b", {}, figure), " accuracy"),
      html("span", { class: "counts" }, ...counts),
    ];
    const onclick = () => {
      this.#list(this.#seat === seat ? null : seat);
      this.game.update();
    };
    return html("button", { class: `seat-${seat}`, title: "List only this side's mistakes", onclick }, ...parts);
  }

  #card({ ply, side, label, mark, loss, why, better, refutation, rating, found, found_above, fen, scale, repeats = [] }) {
    const { game } = this;
    const share = (value, text) => html("span", { class: "share", "--share": value }, html("b", {}, percent(value)), ` at ${text}`);
    const lineFrom = (node, title, { moves, san }) =>
      moves.length ? html("button", { class: "line", onclick: () => this.#explore(node, moves, san) }, html("span", {}, title), san) : "";
    // So that the browser's Back button returns to this mistake too.
    const leaveTrail = ({ ctrlKey, metaKey }) => ctrlKey || metaKey || history.replaceState(null, "", `/?game=${game.details.id}&ply=${ply}&review`);
    const head = [html("b", { class: mark }, label), html("span", {}, `${capitalised(mark)}: −${percent(loss)}`)];
    return html(
      "li",
      { class: `seat-${Number(side === "black")}` },
      html("button", { class: "head", onclick: () => game.visit(this.#line[ply]) }, ...head),
      html("p", {}, why),
      repeats.length ? html("p", {}, `The same mistake came again: ${repeats.map((at) => labelOf(game, this.#line[at + 1])).join(", ")}.`) : "",
      lineFrom(this.#line[ply], "Better", better),
      lineFrom(this.#line[ply + 1], "Refutation", refutation),
      html("p", { class: "found" }, html("span", {}, "Found by"), share(found, rating), share(found_above, rating + 400)),
      html("a", { href: `/?${new URLSearchParams({ fen, side, rating, site: scale, review: game.details.id, ply })}`, onclick: leaveTrail }, "Play it again from here"),
    );
  }

  #praise({ ply, side, label, why }) {
    const head = [html("b", { class: "good" }, label), html("span", {}, "Good move")];
    const onclick = () => this.game.visit(this.#line[ply + 1]);
    return html("li", { class: `seat-${Number(side === "black")}` }, html("button", { class: "head", onclick }, ...head), html("p", {}, why));
  }

  /** Add a line to the tree, and show its first move. It never lengthens the game itself. */
  #explore(start, moves, san) {
    const names = san.replace(/\d+\.+/g, " ").trim().split(/\s+/);
    const nodes = [start];
    for (const [index, move] of moves.entries()) {
      const from = nodes.at(-1) === this.#line.at(-1) ? nodes.at(-1).repeated().attach() : nodes.at(-1);
      from.notes.given ||= from.notes.repeats;
      nodes.push(from.extend([move], { name: names[index], given: true }));
    }
    this.game.visit(nodes.at(-1).line[start.ply + 1], nodes.at(-1));
  }

  async #save() {
    const { game } = this;
    const id = await (isUnsaved(game) ? keep(game) : keptId(game)); // The player's own comments belong in it.
    const query = new URLSearchParams({ id, rating: game.details.comparedWith || "" });
    download(fileNameOf(game, "annotated"), await text(`coach/game.pgn?${query}`));
  }
}
