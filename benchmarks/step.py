"""Where a training step of the default policy net spends one thread's time, on TensorFlow.

python -m benchmarks.step SHARDS
"""

import sys
import tempfile
from collections import Counter
from pathlib import Path

from deeppurple.corpus.dataset.batches import sample
from deeppurple.corpus.dataset.cache import open_cache
from deeppurple.training.core import backend
from deeppurple.training.core.learner import Learner
from deeppurple.training.core.presets import PRESETS
from deeppurple.training.core.run import Examples
from deeppurple.training.supervised.keras_run import PolicyTask

STEPS, SHOWN = 30, 16
DEFAULT = PRESETS["policy"]["residual"]


def seconds_by_operation(learner: Learner, examples: Examples) -> Counter[str]:
    import tensorflow as tf
    from tensorflow.tsl.profiler.protobuf.xplane_pb2 import XSpace

    with tempfile.TemporaryDirectory() as folder:
        with tf.profiler.experimental.Profile(folder):
            for _ in range(STEPS):
                learner.learn(examples)
        trace = XSpace.FromString(next(Path(folder).rglob("*.xplane.pb")).read_bytes())
    seconds = Counter[str]()
    for plane in trace.planes:
        for event in (event for line in plane.lines for event in line.events):
            # An operation's event is named NODE:TYPE, and displayed as TYPE.
            if operation := plane.event_metadata[event.metadata_id].display_name:
                seconds[operation] += event.duration_ps / 1e12 / STEPS
    return seconds


def main(shards: str) -> None:
    backend.use_threads(1)
    task = PolicyTask(DEFAULT, None)
    with open_cache(Path(shards)) as splits:
        examples = task.examples(sample(splits["valid"], task.flag, DEFAULT.batch_size))
    learner = Learner(task.build, task.objective, DEFAULT.optimiser)
    learner.learn(examples)
    seconds = seconds_by_operation(learner, examples)
    print(f"{seconds.total() * 1000:.0f} ms a step")
    for operation, spent in seconds.most_common(SHOWN):
        print(f"{spent / seconds.total():6.1%} {operation}")


if __name__ == "__main__":
    main(*sys.argv[1:])
