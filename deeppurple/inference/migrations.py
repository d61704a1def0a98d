"""Reading what earlier releases stored in a model's folder."""

from typing import Any


def with_kind_and_teacher(stage: dict[str, Any], kind: str | None) -> dict[str, Any]:
    """Complete a stage of a card. Up to version 1.1, only its command told these two facts."""
    if "kind" in stage and isinstance(stage.get("teacher"), bool):
        return stage
    words = stage["command"].split()
    kind = words[2] if words[1:2] == ["fit"] else kind
    teaches_itself = kind == "tactician" or words[1:2] == ["improve"]
    return stage | {
        "kind": kind,
        "teacher": teaches_itself or "--teacher" in words or bool(stage.get("teacher")),
    }


def stages_in_checkpoint(state: dict[str, Any]) -> tuple[str | None, list[dict[str, Any]]]:
    """The kind of net, and its stages. In format 1, the last stage is the fit's `plan`."""
    if "plan" in state:
        return state["plan"]["kind"], [*state["plan"]["earlier"], state["plan"]]
    return state["training"][-1]["kind"], state["training"]
