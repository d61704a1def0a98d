"""What each release's user docs showed. A later version may add to it, but take nothing away
unless the changelog gives the upgrade step.

surface-VERSION.json is what this file printed when run as a script against that release. Never
regenerate one.
"""

import configparser
import dataclasses
import functools
import importlib
import inspect
import json
import pkgutil
import re
import subprocess
import sys
import tomllib
from pathlib import Path, PurePath
from unittest import mock

import click
import pytest
from starlette.routing import Match, Mount

import deeppurple
from deeppurple import cli

RELEASES = {
    path.stem.removeprefix("surface-"): json.loads(path.read_text("utf-8"))
    for path in sorted(Path(__file__).parent.glob("surface-*.json"))
}
ROOT = Path(deeppurple.__file__).parents[1]
POSITIONAL = ("POSITIONAL_ONLY", "POSITIONAL_OR_KEYWORD")
REMOVED_ROUTES = {"POST /api/chess/read-pgn"}


def pinned(part):
    return [(release, name) for release, surface in RELEASES.items() for name in surface[part]]


def ever_offered(part):
    return sorted({name for _, name in pinned(part)})


def describe_parameters(function):
    described = []
    for one in inspect.signature(function).parameters.values():
        if one.name == "self" or one.kind in (one.VAR_POSITIONAL, one.VAR_KEYWORD):
            if one.kind == one.VAR_POSITIONAL:
                described.append({"name": "*", "kind": one.kind.name, "required": False})
            continue
        facts = {"name": one.name, "kind": one.kind.name, "required": one.default is one.empty}
        if isinstance(one.default, PurePath):
            facts["default"] = one.default.as_posix()
        elif one.default is None or isinstance(one.default, int | float | str):
            facts["default"] = one.default
        elif isinstance(one.default, tuple) and not one.default:
            facts["default"] = []
        described.append(facts)
    return described


def describe_name(name):
    thing = getattr(deeppurple, name)
    if not inspect.isclass(thing):
        return {"parameters": describe_parameters(thing)}
    if issubclass(thing, Exception):
        public = {one: getattr(deeppurple, one) for one in deeppurple.__all__}
        bases = [one for one, base in public.items() if base in thing.__mro__[1:]]
        return {"bases": sorted(bases)}
    members = {one: getattr(thing, one) for one in dir(thing) if not one.startswith("_")}
    methods = {one: member for one, member in members.items() if inspect.isroutine(member)}
    methods = {
        one: member
        for one, member in methods.items()
        if callable(member) and not inspect.ismethoddescriptor(member)
    }
    fields = dataclasses.fields(thing) if dataclasses.is_dataclass(thing) else ()
    inherited = dir(tuple) if issubclass(thing, tuple) else ()
    attributes = {*members, *(one.name for one in fields)} - {*methods, *inherited}
    if "__call__" in dir(thing):
        methods["__call__"] = thing.__call__
    return {
        "parameters": describe_parameters(thing),
        "methods": {one: describe_parameters(member) for one, member in methods.items()},
        "attributes": sorted(attributes),
    }


def describe_click_parameter(parameter):
    facts = {
        "required": parameter.required,
        "values": 0 if getattr(parameter, "is_flag", False) else parameter.nargs,
        "repeatable": parameter.multiple,
    }
    if isinstance(parameter.type, click.Choice):
        facts["choices"] = list(parameter.type.choices)
    if isinstance(parameter.type, click.IntRange | click.FloatRange):
        facts |= {"min": parameter.type.min, "max": parameter.type.max}
    return facts


def describe_command(command, path, parent=None):
    context = click.Context(command, parent, **command.context_settings)
    arguments, flags = [], {}
    for one in command.get_params(context):
        if isinstance(one, click.Argument):
            arguments.append(describe_click_parameter(one))
        else:
            flags |= dict.fromkeys(
                sorted(one.opts + one.secondary_opts), describe_click_parameter(one)
            )
    found = {path: {"arguments": arguments, "flags": flags}}
    for name in command.list_commands(context) if isinstance(command, click.Group) else ():
        found |= describe_command(command.get_command(context, name), f"{path} {name}", context)
    return found


@functools.cache
def commands():
    """The root is whichever command `cli.main` hands its arguments to."""
    with (
        mock.patch.object(click.Command, "main", autospec=True, side_effect=SystemExit) as run,
        mock.patch("logging.getLogger"),  # Or `main` would redirect the log of later tests.
        pytest.raises(SystemExit),
    ):
        cli.main(["--help"])
    return describe_command(run.call_args.args[0], "deeppurple")


@functools.cache
def uci_options():
    command = [sys.executable, "-m", "deeppurple", "uci"]
    said = subprocess.run(
        command, input="uci\nquit\n", capture_output=True, text=True, cwd=ROOT, timeout=300
    )
    assert "uciok" in said.stdout, said.stderr
    options = {}
    for name, rest in re.findall(r"^option name (.+?)( type .*)$", said.stdout, re.MULTILINE):
        options[name] = facts = {}
        words = re.split(r" (type|default|min|max|var)\b", rest)[1:]
        for key, value in zip(words[::2], map(str.strip, words[1::2]), strict=True):
            if key == "var":
                facts.setdefault("choices", []).append(value)
            else:
                facts[key] = int(value) if key in ("min", "max") else value
    return options


def console_scripts():
    """From the source's own metadata, since that of an editable install can be stale."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8")).get("project", {})
    if "scripts" in project:
        return project["scripts"]
    setup = configparser.ConfigParser()
    setup.read(ROOT / "setup.cfg", "utf-8")
    return dict(re.findall(r"(\S+) *= *(\S+)", setup["options.entry_points"]["console_scripts"]))


@functools.cache
def routes():
    create_app = importlib.import_module("deeppurple.frontends.web.app").create_app
    needed = [one["name"] for one in describe_parameters(create_app) if one["required"]]
    app = create_app(**{name: mock.MagicMock() for name in needed})
    while not hasattr(app, "routes"):  # Inside its middleware.
        (app,) = (one for one in vars(app).values() if hasattr(one, "routes") or is_asgi(one))
    return app.routes


def is_documented(path):
    """The pages and the API are. The scripts, styles and pictures that the pages load are not."""
    return path.startswith("/api/") or (path.count("/") == 1 and "." not in path)


def is_asgi(thing):
    return callable(thing) and inspect.iscoroutinefunction(type(thing).__call__)


def is_routed(among, scope):
    for route in among:
        match, inner = route.matches(scope)
        if match == Match.FULL:
            nested = isinstance(route, Mount) and route.routes
            return is_routed(nested, scope | inner) if nested else True
    return False


def check_parameters(old, new):
    """Every call that `old` allowed must mean the same to `new`."""
    now = {one["name"]: one for one in new}
    for was in old:
        assert was["name"] in now
        one = now.pop(was["name"])
        assert one["kind"] in (was["kind"], "POSITIONAL_OR_KEYWORD"), one
        assert was["required"] or not one["required"], one
        if "default" in was:
            assert one.get("default", ...) == was["default"], one
    assert not [name for name, one in now.items() if one["required"]]
    # The docs give the first parameter and the required ones by position, and the rest by name.
    placed = [
        was["name"]
        for index, was in enumerate(old)
        if was["kind"] in POSITIONAL and (was["required"] or index == 0)
    ]
    assert [one["name"] for one in new if one["kind"] in POSITIONAL][: len(placed)] == placed


def check_no_narrower(old, new, name):
    if "choices" in old and "choices" in new:
        assert set(old["choices"]) <= set(new["choices"]), name
    if old.get("min") is not None and new.get("min") is not None:
        assert new["min"] <= old["min"], name
    if old.get("max") is not None and new.get("max") is not None:
        assert new["max"] >= old["max"], name


def check_click_parameter(old, new, name):
    assert old["required"] or not new["required"], name
    assert new["repeatable"] or not old["repeatable"], name
    assert new["values"] == old["values"], name
    check_no_narrower(old, new, name)


@pytest.mark.parametrize(("release", "name"), pinned("api"))
def test_a_public_name_keeps_its_signatures(release, name):
    assert name in deeppurple.__all__
    old, new = RELEASES[release]["api"][name], describe_name(name)
    check_parameters(old.get("parameters", []), new.get("parameters", []))
    for method, parameters in old.get("methods", {}).items():
        check_parameters(parameters, new["methods"][method])
    for group in ("attributes", "bases"):
        assert set(old.get(group, ())) <= set(new.get(group, ()))


@pytest.mark.parametrize("release", RELEASES)
def test_fit_takes_its_keyword_flags(release, tmp_path):
    """Its signature hides them, so give them all and see that it gets as far as the data."""
    flags = RELEASES[release]["fit_flags"] | {"data": tmp_path / "nowhere", "out": tmp_path / "out"}
    with pytest.raises(deeppurple.DataError, match="nowhere"):
        deeppurple.fit("policy", **flags)


@pytest.mark.parametrize(("release", "path"), pinned("commands"))
def test_a_command_keeps_its_arguments_and_flags(release, path):
    old, new = RELEASES[release]["commands"][path], commands()[path]
    kept = len(old["arguments"])
    for was, now in zip(old["arguments"], new["arguments"][:kept], strict=True):
        check_click_parameter(was, now, "an argument")
    for flag, was in old["flags"].items():
        check_click_parameter(was, new["flags"][flag], flag)
    added = [one for flag, one in new["flags"].items() if flag not in old["flags"]]
    assert not [one for one in added + new["arguments"][kept:] if one["required"]]


@pytest.mark.parametrize(("release", "name"), pinned("uci_options"))
def test_a_uci_option_keeps_its_type_default_and_range(release, name):
    old, new = RELEASES[release]["uci_options"][name], uci_options()[name]
    assert set(old) <= set(new)
    assert (new["type"], new["default"]) == (old["type"], old["default"])
    check_no_narrower(old, new, name)


@pytest.mark.parametrize("name", ever_offered("console_scripts"))
def test_a_console_script_is_declared_and_leads_somewhere(name):
    assert callable(pkgutil.resolve_name(console_scripts()[name]))


@pytest.mark.parametrize(
    "route", [route for route in ever_offered("routes") if is_documented(route.split()[1])]
)
def test_a_route_is_served_or_has_an_upgrade_step(route):
    method, path = route.split()
    if route in REMOVED_ROUTES:
        assert path in (ROOT / "CHANGELOG.md").read_text("utf-8")
    else:
        assert is_routed(routes(), {"type": "http", "method": method, "path": path})


def describe_routes():
    for route in routes():
        if isinstance(route, Mount):
            yield f"GET {route.path}/"
        else:
            yield from (f"{method} {route.path}" for method in sorted(route.methods - {"HEAD"}))


if __name__ == "__main__":
    from deeppurple.training.supervised.spec import FitOptions

    surface = {
        "api": {name: describe_name(name) for name in deeppurple.__all__},
        "fit_flags": vars(FitOptions()),  # No signature shows these.
        "commands": commands(),
        "uci_options": uci_options(),
        "console_scripts": sorted(console_scripts()),
        "routes": list(describe_routes()),
    }
    print(json.dumps(surface, indent=1))
