import configparser
import subprocess
import sys
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from tests.support import assert_refused

ROOT = Path(__file__).parents[1]
SETTINGS = configparser.ConfigParser()
SETTINGS.read(ROOT / "setup.cfg", "utf-8")
REQUIREMENTS = list(map(Requirement, SETTINGS["options"]["install_requires"].strip().splitlines()))


def required(system, machine, python):
    where = {"sys_platform": system, "platform_machine": machine, "python_version": python}
    return [one for one in REQUIREMENTS if not one.marker or one.marker.evaluate(where)]


def test_every_package_reaches_the_wheel():
    folders = (path.parent.relative_to(ROOT) for path in ROOT.glob("deeppurple/**/__init__.py"))
    listed = set(SETTINGS["options"]["packages"].split())
    assert {".".join(folder.parts) for folder in folders} <= listed


@pytest.mark.parametrize(
    ("system", "machine", "python", "tensorflow"),
    [
        ("linux", "x86_64", "3.11", "tensorflow-cpu"),
        ("win32", "AMD64", "3.14", "tensorflow-cpu"),
        ("linux", "aarch64", "3.13", "tensorflow"),
        ("darwin", "arm64", "3.12", "tensorflow"),
        ("darwin", "x86_64", "3.12", None),
        ("win32", "ARM64", "3.13", None),
        ("linux", "x86_64", "3.15", None),
        ("darwin", "arm64", "3.15", None),
    ],
)
def test_training_is_installed_only_where_tensorflow_has_a_wheel(
    system, machine, python, tensorflow
):
    names = {one.name for one in required(system, machine, python)}
    training = names & {"tensorflow", "tensorflow-cpu", "keras", "tf2onnx"}
    assert training == ({tensorflow, "keras", "tf2onnx"} if tensorflow else set())


def test_an_intel_mac_gets_a_numba_that_has_a_wheel_for_it():
    bounds = [one.specifier for one in required("darwin", "x86_64", "3.13") if one.name == "numba"]
    assert [v for v in ("0.62.1", "0.63.0") if all(v in bound for bound in bounds)] == ["0.62.1"]


@pytest.mark.parametrize(
    ("machine", "python", "has_a_wheel"),
    [("x86_64", "3.13", True), ("x86_64", "3.14", False), ("arm64", "3.14", True)],
)
def test_a_mac_gets_onnx_runtime_only_where_it_has_a_wheel(machine, python, has_a_wheel):
    names = {requirement.name for requirement in required("darwin", machine, python)}
    assert ("onnxruntime" in names) == has_a_wheel


def test_playing_imports_nothing_that_some_platform_goes_without():
    everywhere = {one.name for one in REQUIREMENTS if not one.marker}
    absent = {one.name.removesuffix("-cpu") for one in REQUIREMENTS} - everywhere
    program = f"""
import importlib, pkgutil, sys, deeppurple
sys.modules.update(dict.fromkeys({absent}))
for package in ("cli", "coach", "engine", "frontends", "inference", "measure"):
    path = importlib.import_module(f"deeppurple.{{package}}").__path__
    for module in pkgutil.walk_packages(path, f"deeppurple.{{package}}."):
        importlib.import_module(module.name)
"""
    subprocess.run([sys.executable, "-c", program], cwd=ROOT, check=True)


@pytest.mark.parametrize("absent", ["h5py", "tensorflow"])
def test_fit_says_what_is_missing(absent, tmp_path):
    program = f"import sys, deeppurple.cli as c; sys.modules[{absent!r}] = None; c.main()"
    flags = ["--data", ROOT / "tests/fixtures/shards-v1", "--out", tmp_path]
    command = [sys.executable, "-c", program, "fit", "policy", *flags]
    assert_refused(subprocess.run(command, capture_output=True, text=True), absent, "pip")
