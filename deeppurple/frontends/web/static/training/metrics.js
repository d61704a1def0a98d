// What each logged metric means, and which chart it belongs on. Curves share a chart only if they
// measure the same thing.

const LOSS = { format: (value) => value.toFixed(3), tick: String };
const SHARE = { format: (value) => `${(100 * value).toFixed(1)}%`, tick: (value) => `${+(100 * value).toFixed(2)}%` };
const CROSS_ENTROPY = { ...LOSS, axis: "Cross-entropy" };

const HELD_OUT = "Validation games are never trained on.";
const MEANINGS = {
  policy: {
    loss: `How surprised the net is by the move that was played; lower is better. ${HELD_OUT}`,
    accuracy: "How often the net's first choice is the move that was played.",
  },
  value: {
    loss: `How surprised the net is by the game's result; lower is better, and a blind guess scores 1.099. ${HELD_OUT}`,
    accuracy: "How often the result that the net thinks likeliest (win, draw or loss) came true.",
  },
  tactician: {
    loss: `How surprised the net is by the game's result; lower is better, and a blind guess scores 0.693. ${HELD_OUT}`,
    accuracy: "How often the net scores the move that was played above another legal move.",
  },
  unknown: {
    loss: `How surprised the net is by what happened in the game; lower is better. ${HELD_OUT}`,
    accuracy: "How often the net's first choice is what happened in the game.",
  },
};

/** By key, in the order in which they are shown. */
export function chartsOf(kind) {
  const meaning = MEANINGS[kind] ?? MEANINGS.unknown;
  const teacher = kind === "tactician" ? "the net's own view of a later position" : "a teacher net's opinion";
  return {
    loss: { title: "Loss", ...CROSS_ENTROPY, meaning: meaning.loss },
    accuracy: { title: "Accuracy", ...SHARE, axis: "Share right", meaning: meaning.accuracy },
    taught_loss: {
      title: "Loss against the teacher",
      ...CROSS_ENTROPY,
      meaning: `The training target here is mostly ${teacher}, so this loss cannot be compared with the validation loss.`,
    },
    taught_accuracy: {
      title: "Teacher agreement",
      ...SHARE,
      axis: "Share agreed",
      meaning: "How often the net's first choice is its training target's. Each teacher sets its own level.",
    },
    policy_loss: {
      title: "Policy loss",
      ...CROSS_ENTROPY,
      meaning: "How far the net's choice of move is from its own search's. The target improves too, so this need not keep falling.",
    },
    value_loss: { title: "Value loss", ...CROSS_ENTROPY, meaning: "How surprised the net is by the results of its own games; lower is better." },
    greedy: {
      title: "Against greedy",
      ...SHARE,
      axis: "Games won",
      meaning: "Wins over a simple player that looks one move ahead: with a short search, and by the net alone.",
    },
    elo: {
      title: "Strength",
      format: (value) => value.toFixed(0),
      tick: String,
      axis: "Elo",
      meaning: "The net alone, rated by matches against its earlier selves. The first net on the chart is 0; a lead of 200 scores 76%.",
    },
  };
}

/** For each of a stage's metrics: its chart's key, its label and which of the two line styles it has. */
export function placesOf({ kind, teacher, curves }) {
  if (curves?.policy_loss) {
    return {
      policy_loss: ["policy_loss", "training", 0],
      value_loss: ["value_loss", "training", 0],
      mcts_vs_greedy: ["greedy", "search", 0],
      net_vs_greedy: ["greedy", "alone", 1],
      elo: ["elo", "net alone", 0],
    };
  }
  return {
    loss: [teacher ? "taught_loss" : "loss", "training", 0],
    valid_loss: ["loss", "validation", 1],
    accuracy: [teacher && kind !== "tactician" ? "taught_accuracy" : "accuracy", "training", 0],
    valid_accuracy: ["accuracy", "validation", 1],
  };
}
