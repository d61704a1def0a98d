import configparser
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_every_package_reaches_the_wheel():
    settings = configparser.ConfigParser()
    settings.read(ROOT / "setup.cfg", "utf-8")
    folders = (path.parent.relative_to(ROOT) for path in ROOT.glob("deeppurple/**/__init__.py"))
    listed = set(settings["options"]["packages"].split())
    assert {".".join(folder.parts) for folder in folders} <= listed
