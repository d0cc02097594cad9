"""Taking a model out. The page holds the model file's text, and sends it back when needed."""

from dataclasses import dataclass

from neuronkit.core.model_file import loads
from neuronkit.core.naming import find_name
from neuronkit.core.network import Network
from neuronkit.export.targets import TARGETS, export
from neuronkit.learn.registry import Status
from neuronkit.playground import limits


@dataclass(frozen=True)
class ExportAsked:
    model: str
    to: str


def sent_back(model: str) -> Network:
    limits.require_at_most(limits.MODEL_CHARACTERS, len(model), "characters in a model file")
    return loads(model)


def exported(asked: ExportAsked, status: Status) -> dict[str, str | bytes]:
    to = find_name(asked.to, TARGETS, "export format")
    content = export(sent_back(asked.model), to)
    return {
        "suffix": TARGETS[to].suffix,
        "content": content.encode() if isinstance(content, str) else content,
    }
