// The dialog through which FEN and PGN come in and go out.

import { byId, capitalised, download } from "../../dom.js";
import { begin } from "../spar/new-game.js";
import { fileNameOf } from "../tags.js";
import { markSaved, pgnOf } from "./store.js";

/** `openFile(file)` resolves to whether the dialog has done its job. */
export function mountExchange(game, openFile) {
  const [dialog, fen, pgn] = ["exchange", "fen", "pgn"].map(byId);
  let written = ""; // The last text that the page itself put into the PGN field.

  function say(text, isError = false) {
    byId("exchange-message").textContent = text;
    byId("exchange-message").className = isError ? "error" : "";
  }

  const reporting = (action) => async () => {
    say("");
    try {
      await action();
    } catch (error) {
      say(capitalised(error.message), true);
    }
  };

  /** The game as it stands this moment. What the player has typed into the field stays. */
  async function write() {
    const text = await pgnOf(game);
    if (pgn.value === written) pgn.value = written = text;
    return text;
  }

  async function open() {
    [fen.value, pgn.value, written] = [game.position?.fen ?? "", "", ""];
    await write().finally(() => dialog.showModal());
  }

  /** Whoever was playing the engine takes the side that is to move. */
  async function loadFen() {
    const seat = game.seat === null ? "both" : "mover";
    if (await begin(game, { fen: fen.value, seat, flipped: game.flipped })) dialog.close();
  }

  async function load(file) {
    if (await openFile(file)) dialog.close();
  }

  async function copy(field) {
    field.select();
    if (!navigator.clipboard) return say("Selected, ready to copy.");
    await navigator.clipboard.writeText(field.value);
    say("Copied.");
  }

  async function save() {
    download(fileNameOf(game), await write());
    markSaved(game);
  }

  const actions = {
    "open-exchange": open,
    "close-exchange": () => dialog.close(),
    "load-fen": loadFen,
    "copy-fen": () => copy(fen),
    "load-pgn": () => load(new File([pgn.value], "Pasted games")),
    "copy-pgn": () => write().then(() => copy(pgn)),
    "save-pgn": save,
  };
  for (const [id, action] of Object.entries(actions)) byId(id).onclick = reporting(action);
  fen.onkeydown = ({ key }) => void (key === "Enter" && byId("load-fen").click());
  game.addEventListener("change", () => dialog.open && write().catch(() => {})); // Download reports a failure.
}
