// Sounds, synthesised as they are needed, so that there are no recordings to ship.

// Each sound is a list of notes: [start in seconds, pitch in hertz, length in seconds, volume].
// A knock is a short note whose pitch drops, like wood on wood.
const KNOCK_SECONDS = 0.1;
const SOUNDS = {
  move: [[0, 330, 0.07, 0.5], [0, 900, 0.025, 0.15]],
  capture: [[0, 520, 0.05, 0.5], [0.05, 260, 0.09, 0.6]],
  check: [[0, 330, 0.07, 0.5], [0.04, 784, 0.22, 0.15]],
  "low time": [[0, 988, 0.12, 0.2], [0.16, 988, 0.12, 0.2], [0.32, 988, 0.12, 0.2]],
  win: [[0.15, 523, 0.3, 0.2], [0.27, 659, 0.3, 0.2], [0.39, 784, 0.6, 0.2]],
  loss: [[0.15, 440, 0.3, 0.2], [0.35, 349, 0.6, 0.2]],
  draw: [[0.15, 523, 0.3, 0.2], [0.35, 523, 0.6, 0.2]],
};

let context = null;

export function playSound(game, name) {
  // A browser lets a page make no sound until the user has touched it.
  if (!game.settings.sound || navigator.userActivation?.hasBeenActive === false) return;
  context ??= new AudioContext();
  if (context.state === "suspended") context.resume();
  for (const [delay, pitch, seconds, volume] of SOUNDS[name]) {
    const [start, end] = [context.currentTime + delay, context.currentTime + delay + seconds];
    const [tone, envelope] = [context.createOscillator(), context.createGain()];
    tone.type = "triangle";
    tone.frequency.setValueAtTime(pitch, start);
    if (seconds < KNOCK_SECONDS) tone.frequency.exponentialRampToValueAtTime(pitch / 2, end);
    envelope.gain.setValueAtTime(volume, start);
    envelope.gain.exponentialRampToValueAtTime(0.001, end);
    tone.connect(envelope).connect(context.destination);
    tone.start(start);
    tone.stop(end);
  }
}

/** Sound each step forward, and the end of a game. Opening a game or jumping about in it is silent. */
export function mountSounds(game) {
  let before = {};
  game.addEventListener("change", () => {
    const { node, root, position, result, isLive } = game;
    if (node.parent === before.node) playSound(game, position.check ? "check" : node.name.includes("x") ? "capture" : "move");
    if (result && !before.result && before.isLive && root === before.root) playSound(game, endingOf(result));
    before = { node, root, result, isLive };
  });
}

function endingOf({ winner, seat }) {
  if (winner === null) return "draw";
  return seat === null || seat === winner ? "win" : "loss";
}
