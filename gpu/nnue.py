"""The NNUE of inference/nnue.py in JAX, learning from examples that all lie on the GPU."""

from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax

from deeppurple.corpus.dataset.records import BLACK_TO_MOVE
from deeppurple.games.chess.features.piece_square import FEATURES, PHASES, PIECES
from deeppurple.games.chess.see import VALUES
from deeppurple.games.chess.squares import KING
from deeppurple.inference.nnue import BIASES, LARGEST_OUTPUT, LOGIT, OUTPUTS, PAWN_WORTH, ROWS
from gpu.games import QUIET
from gpu.stage import Stage

_CERTAIN = 1 << 16
_LATEST_CLOCK = 40  # Later scores say more of the fifty-move rule than of the position.
_LIMITS = np.where(np.arange(ROWS) < OUTPUTS, 2.0, LARGEST_OUTPUT - 1 / LOGIT)[:, None]
_STEPS, _WEIGHT_DECAY = 50, 0.03  # Steps in one call.
_OPTIMISER = optax.chain(optax.scale_by_adam(eps=1e-10), optax.add_decayed_weights(_WEIGHT_DECAY))


def examples_of(plies: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """(N, 9) words for the quiet plies: the four boards, then the target above the turn."""
    kept = (plies["flags"] & QUIET != 0) & (plies["halfmove_clock"] <= _LATEST_CLOCK)
    examples = np.ascontiguousarray(plies.view("<u4").reshape(len(plies), -1)[kept, :9])
    examples[:, 8] = 2 * (targets[kept] * _CERTAIN).round() + (plies["flags"][kept] & BLACK_TO_MOVE)
    return examples


def widened(weights: np.ndarray, width: int, random: np.random.Generator) -> np.ndarray:
    """With new units that the output does not read yet."""
    new = random.normal(0, 0.04, (ROWS, width - weights.shape[1]))
    new[BIASES], new[OUTPUTS:] = 0.2, 0
    return np.concatenate([weights, new], axis=1, dtype=np.float32)


def logits_of(weights: Any, examples: Any) -> Any:
    bits = (examples[:, :8, None] >> jnp.arange(32, dtype=jnp.uint32) & 1).astype(jnp.int8)
    first, second, third, ours = jnp.unstack(bits.reshape(-1, 4, 8, 8), axis=1)
    kinds, black = first + 2 * second + 4 * third, (examples[:, 8] & 1).astype(bool)[:, None, None]
    views = jnp.stack([_view(kinds, ours, black), _view(kinds, 1 - ours, ~black)], axis=1)
    features = views[:, :, None] == jnp.arange(1, PIECES + 1, dtype=jnp.int8)[:, None]
    rows = weights.astype(jnp.bfloat16)
    hidden = features.reshape(-1, FEATURES).astype(rows.dtype) @ rows[:BIASES] + rows[BIASES]
    active = jnp.square(hidden.clip(0, 1)).reshape(len(examples), -1)
    outputs = jnp.dot(active, rows[OUTPUTS:].reshape(PHASES, -1).T, preferred_element_type="f4")
    phases = ((kinds > 0).sum((1, 2)) - 1) * PHASES // 32
    lead = (jnp.asarray(VALUES)[kinds] * (2 * ours - 1)).sum((1, 2))
    return (outputs * jax.nn.one_hot(phases, PHASES)).sum(1) + lead * (PAWN_WORTH / LOGIT)


def _view(kinds: Any, own: Any, is_black: Any) -> Any:
    """Each square's piece, from 1, as features/piece_square.py has a player see it."""
    pieces = jnp.where(kinds > 0, kinds + KING * (1 - own), 0)
    pieces = jnp.where(is_black, pieces[:, ::-1], pieces)
    is_mirrored = (pieces[:, :, 4:] == KING).any((1, 2), keepdims=True)
    return jnp.where(is_mirrored, pieces[:, :, ::-1], pieces).reshape(-1, 64)


@jax.jit
def loss_of(weights: Any, examples: Any) -> Any:
    expected = jax.nn.sigmoid(logits_of(weights, examples))
    return jnp.square(expected - (examples[:, 8] >> 1) / _CERTAIN).mean()


@partial(jax.jit, static_argnames="size")
def _learn(state: Any, examples: Any, seed: int, rate: float, size: int) -> Any:
    def step(state: Any, key: Any) -> Any:
        weights, moments = state
        batch = examples[jax.random.randint(key, (size,), 0, len(examples))]
        loss, gradient = jax.value_and_grad(loss_of)(weights, batch)
        update, moments = _OPTIMISER.update(gradient, moments, weights)
        return ((weights - rate * update).clip(-_LIMITS, _LIMITS), moments), loss

    state, losses = jax.lax.scan(step, state, jax.random.split(jax.random.key(seed), _STEPS))
    return state, losses.mean()


def fit(
    weights: np.ndarray, train: Any, valid: Any, seconds: float, rate: float, size: int = 16_384
) -> tuple[np.ndarray, Stage]:
    state, train, valid = jax.device_put(((weights, _OPTIMISER.init(weights)), train, valid))
    jax.block_until_ready([_learn(state, train, 0, 0.0, size), loss_of(state[0], valid)])
    stage = Stage(seconds)
    while not stage.is_finished:
        state, loss = _learn(state, train, stage.steps, float(rate * stage.rate_share()), size)
        loss.block_until_ready()
        stage.count(_STEPS, _STEPS * size)
        if stage.is_due:
            stage.log(loss=loss, valid_loss=loss_of(state[0], valid))
    return np.asarray(state[0]), stage
