"""Training a Keras net with JAX, by the optimiser of training/core/optimiser.py."""

import itertools
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax

from deeppurple.training.core.presets import Optimiser
from gpu.stage import Stage

Tensors = dict[str, Any]
Objective = Callable[[Callable[[Any], Tensors], Tensors], Tensors]  # Of the net and a batch.

_MOMENTUM, _ADAM_MEMORY, _MAX_NORM, _ADAM_LIKE_RMS = 0.9, 0.99, 2.0, 0.2
_NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)
_FEEDERS = 8
_STEPS_AHEAD = 8  # Of the GPU. The clock sets the rate, so it may not run far ahead.


def cross_entropy(logits: Any, targets: Any) -> Tensors:
    loss = optax.softmax_cross_entropy(logits.astype(jnp.float32), targets).mean()
    hits = logits.argmax(1) == targets.argmax(1)
    return {"objective": loss, "loss": loss, "accuracy": hits.mean()}


def made(make: Callable[[Any], Tensors], orders: Iterable[Any]) -> Iterator[Tensors]:
    """A batch for each order, made ahead on other threads."""
    with ThreadPoolExecutor(_FEEDERS) as pool:
        coming: deque[Any] = deque()
        for order in orders:
            coming.append(pool.submit(make, order))
            if len(coming) > 2 * _FEEDERS:
                yield coming.popleft().result()
        yield from (one.result() for one in coming)


def shuffled(weights: np.ndarray, size: int, seed: int = 0) -> Iterator[np.ndarray]:
    """Endless batches of indices. An epoch has each as often as its weight, which averages 1."""
    random, weights = np.random.default_rng(seed), weights / weights[weights > 0].mean()

    def epoch() -> np.ndarray:
        times = (weights + random.random(len(weights), np.float32)).astype(np.int8)
        order = np.arange(len(weights), dtype=np.int32).repeat(times)
        random.shuffle(order)
        return order[: len(order) // size * size].reshape(-1, size)

    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(epoch)
        while True:
            ready, coming = coming.result(), pool.submit(epoch)
            yield from ready


def fit(
    net: Any,
    objective: Objective,
    settings: Optimiser,
    batches: Iterator[Tensors],
    valid: list[Tensors],
    seconds: float,
) -> Stage:
    variables = net.trainable_variables
    adam = optax.scale_by_adam(_MOMENTUM, _ADAM_MEMORY, eps=1e-7)
    matrices = defaultdict(list)  # By shape, so that each shape is one batched product.
    for index, one in enumerate(variables):
        if settings.muon and one.path.startswith("block") and one.ndim > 1:
            matrices[tuple(one.shape)].append(index)
    decays = [settings.weight_decay * one.path.endswith("kernel") for one in variables]

    def assess(weights: list[Any], batch: Tensors) -> tuple[Any, Tensors]:
        metrics = objective(lambda planes: net.stateless_call(weights, [], planes)[0], batch)
        return metrics.pop("objective"), metrics

    @jax.jit
    def step(weights: list[Any], moments: Any, batch: Tensors, rate: float) -> Any:
        gradients, metrics = jax.grad(assess, has_aux=True)(weights, batch)
        gradients, _ = optax.clip_by_global_norm(_MAX_NORM).update(gradients, optax.EmptyState())
        updates, moments = adam.update(gradients, moments)
        for group in matrices.values():
            ahead = [_MOMENTUM * moments.mu[n] + (1 - _MOMENTUM) * gradients[n] for n in group]
            for index, update in zip(group, _orthogonalised(jnp.stack(ahead)), strict=True):
                updates[index] = update
        moved = zip(weights, updates, decays, strict=True)
        return [one - rate * (up + decay * one) for one, up, decay in moved], moments, metrics

    weights = [one.value for one in variables]
    moments, recent = adam.init(weights), deque[Tensors](maxlen=50)
    jax.block_until_ready(step(weights, moments, next(batches), 0.0))
    stage = Stage(seconds)
    for batch in itertools.takewhile(lambda _: not stage.is_finished, batches):
        rate = float(settings.rate * stage.rate_share())
        weights, moments, metrics = step(weights, moments, batch, rate)
        recent.append(metrics)
        jax.block_until_ready(recent[max(len(recent) - _STEPS_AHEAD, 0)])
        stage.count(1, len(batch["planes"]))
        if stage.is_due:  # A step that is thrown away validates, with nothing more to compile.
            scored = _mean([step(weights, moments, one, 0.0)[2] for one in valid])
            stage.log(**_mean(list(recent)), **{f"valid_{n}": one for n, one in scored.items()})
    for variable, one in zip(variables, weights, strict=True):
        variable.assign(one)
    return stage


def _mean(rows: list[Tensors]) -> Tensors:
    return jax.tree.map(lambda *values: np.mean(values), *jax.device_get(rows))


def _orthogonalised(updates: Any) -> Any:
    matrices = updates.reshape(len(updates), -1, updates.shape[-1])
    matrices *= jax.lax.rsqrt(jnp.square(matrices).sum((1, 2), keepdims=True) + 1e-20)
    linear, cubic, quintic = _NEWTON_SCHULZ
    matrices = matrices.astype(jnp.bfloat16)
    for _ in range(5):
        gram = matrices.mT @ matrices
        matrices = linear * matrices + matrices @ (cubic * gram + quintic * gram @ gram)
    scale = _ADAM_LIKE_RMS * max(matrices.shape[1:]) ** 0.5
    return matrices.reshape(updates.shape).astype(jnp.float32) * scale
