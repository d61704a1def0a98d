"""Gumbel root search, which improves a policy with very few simulations.

Danihelka et al., "Policy improvement by planning with Gumbel", ICLR 2022; the constants are those
of its library, mctx. Below the root, selection is PUCT as ever. Arrays are (trees, max_actions),
with a tree's children in its first columns.
"""

import math

import numpy as np

from deeppurple.games.interface import LOSS, WIN
from deeppurple.limit import Limit
from deeppurple.mcts.search import Search
from deeppurple.mcts.tree import EXCLUDED

_MOST_CONSIDERED = 16
_C_VISIT, _C_SCALE = 50, 0.1
_PROOF_LOGITS = 1e5  # A proof outweighs any prior, and a nearer win any farther one.
_EVEN_VISITS = 1e9  # With this prior U drowns Q, so the least visited child is next.


def gumbel_search(
    search: Search, simulations: np.ndarray, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Spend each tree's `simulations` by sequential halving. Returns the child to play, (trees,),
    and the improved policy, softmax(logits + sigma(completed Q))."""
    search.run(Limit(simulations=0), root_priors=search.forest.root_priors)  # Expands the roots.
    children, present = _root_children(search)
    logits = np.where(present, np.log(np.maximum(children["prior"], 1e-30)), -np.inf)
    # The best m by logit + Gumbel noise are m samples of the policy, without replacement.
    scores = noisy = logits + random.gumbel(size=logits.shape)
    rounds = max(1, math.ceil(math.log2(min(_MOST_CONSIDERED, logits.shape[1]))))
    count = np.minimum(present.sum(1), np.clip(simulations // rounds, 2, _MOST_CONSIDERED))
    considered, depths = present, np.zeros_like(search.depths)
    for done in range(rounds):
        ranks = np.argsort(np.argsort(-np.where(considered, scores, -np.inf), 1), 1)
        considered = considered & (ranks < count[:, None])
        search.run(
            Limit(),
            quotas=(simulations + done) // rounds,
            past_proof=True,
            root_priors=np.where(considered, _EVEN_VISITS, EXCLUDED),
        )
        depths += search.depths
        sigma = _sigma(search)
        scores, count = noisy + sigma, np.maximum(2, (count + 1) // 2)
    search.depths[:] = depths
    # A win that the last move's search proved counts, whether it was sampled or not.
    considered |= sigma > _PROOF_LOGITS / 2
    improved = np.where(present, logits + sigma, -2 * _PROOF_LOGITS)
    policy = np.exp(improved - improved.max(1, keepdims=True))
    choices = np.where(considered, scores, -np.inf).argmax(1)
    is_lost = sigma[np.arange(len(sigma)), choices] < -_PROOF_LOGITS / 2
    return np.where(is_lost, scores.argmax(1), choices), policy / policy.sum(1, keepdims=True)


def _sigma(search: Search) -> np.ndarray:
    """sigma(Q) = (c_visit + max N) * c_scale * Q, with Q rescaled to span 0 to 1. The root's own
    mean value completes Q where a child is unvisited."""
    children, present = _root_children(search)
    roots = search.forest.nodes[search.forest.roots]
    mean = (roots["wins"] - roots["losses"]) / np.maximum(roots["visits"], 1)
    visits = children["visits"] * present
    q = (children["losses"] - children["wins"]) / np.maximum(visits, 1)
    q = np.where(visits > 0, q, mean[:, None])
    q -= q.min(1, keepdims=True)
    q /= np.maximum(q.max(1, keepdims=True), 1e-8)
    proven = (children["proof"] == LOSS).astype(int) - (children["proof"] == WIN)
    by_proof = present * proven * (_PROOF_LOGITS - 100.0 * children["distance"])
    return (_C_VISIT + visits.max(1, keepdims=True)) * _C_SCALE * q + by_proof


def _root_children(search: Search) -> tuple[np.ndarray, np.ndarray]:
    """Return each root's children as NODE records, and a mask of the real ones. The padding repeats
    the root."""
    forest, slots = search.forest, np.arange(search.game.max_actions)
    roots = forest.nodes[forest.roots, None]
    present = slots < roots["child_count"]
    places = np.where(present, roots["first_child"] + slots, forest.roots[:, None])
    return forest.nodes[places], present
