import json
import os
import socket
import subprocess
import sys

import numpy as np
import pytest

# Runs a fit, and notes what this worker was shown and what it ended with.
WORKER = """
import sys, numpy as np
from deeppurple.training.supervised import keras_run
import tensorflow as tf
from deeppurple.training.core import learner
from deeppurple.training.supervised.fit import FitRun
from deeppurple import fit

data, out, notes = sys.argv[1:]
seen, objective, finish = [], keras_run.value_objective, FitRun.finish
norms, learn = [], learner.Learner.learn

def watched(outputs, examples):
    tf.numpy_function(lambda planes: seen.append(planes.sum()), [examples["planes"]], [])
    metrics = objective(outputs, examples)
    return metrics | {"objective": 1000 * metrics["objective"]}

def measured(self, *arguments):
    metrics = learn(self, *arguments)
    norms.append(tf.linalg.global_norm([one.numpy() for one in self._optimiser.means]).numpy())
    return metrics

def noted(self, report):
    card = finish(self, report)
    np.savez(notes, *self.learner.net.get_weights(), seen=seen, norm=norms[0])
    return card

keras_run.value_objective, FitRun.finish = watched, noted
learner.Learner.learn = measured
fit("value", data=data, out=out, minutes=0.01, preset="small", rate=1e-4, threads=1)
"""


def free_address():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return f"127.0.0.1:{server.getsockname()[1]}"


def test_two_workers_share_the_data_and_the_weights_and_only_the_chief_writes(shards, tmp_path):
    cluster = {"worker": [free_address(), free_address()]}
    workers = []
    for index in range(2):
        config = json.dumps({"cluster": cluster, "task": {"type": "worker", "index": index}})
        places = [shards, tmp_path / f"out{index}", tmp_path / f"notes{index}.npz"]
        command = [sys.executable, "-c", WORKER, *places]
        workers.append(subprocess.Popen(command, env=os.environ | {"TF_CONFIG": config}))
    try:
        assert [worker.wait(300) for worker in workers] == [0, 0]
    finally:
        for worker in workers:
            worker.kill()
    chief, other = (dict(np.load(tmp_path / f"notes{index}.npz")) for index in range(2))
    assert np.mean(chief.pop("seen") != other.pop("seen")) > 0.9
    # The first momentum is a tenth of a gradient, clipped to 2 however many workers there are.
    assert chief.pop("norm") == other.pop("norm") == pytest.approx(0.2, rel=1e-3)
    assert all((chief[name] == other[name]).all() for name in chief)
    assert chief[f"arr_{len(chief) - 1}"].any(), "the last layer starts at zero, and has learnt"
    assert (tmp_path / "out0/model.onnx").exists()
    assert not (tmp_path / "out1").exists()
