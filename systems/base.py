"""What the harness asks of a system."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import ClassVar

from talebench.core.records import Output, Prompt
from talebench.core.settings import Settings
from talebench.language.likelihood import Likelihood

# The key of Output.extra for what `System.hardware` was when the output was written.
HARDWARE = "hardware"


class System(Settings, ABC):
    """A system's fields are its settings. It loads nothing until it is asked to generate."""

    needs_goal: ClassVar[bool] = False
    # Whether its outputs have a draft, steps and edits.
    revises: ClassVar[bool] = False
    # Settings that change only how fast the outputs come.
    speed_settings: ClassVar[frozenset[str]] = frozenset()

    @abstractmethod
    def generate(self, prompts: Sequence[Prompt]) -> Iterable[Output]:
        """One output a prompt, in any order, each with its prompt's id. The ids are distinct."""

    def check(self, label: str, prompts: Sequence[Prompt]) -> None:
        """Refuses prompts that it cannot write for, before any long work."""

    def identity(self) -> Mapping[str, object]:
        """All but the prompt that decides an output. Outputs are reused only under the same."""
        return self.model_dump(mode="json", exclude=set(self.speed_settings))

    def identity_for(self, goal: str | None) -> Mapping[str, object]:
        """What else decides an output for this goal. It refuses one that it cannot write for."""
        return {}

    def hardware(self) -> str | None:
        """What this machine runs it on, if that changes rounding but not the method."""
        return None

    def log_likelihoods(self, prompts: Sequence[Prompt]) -> Sequence[Likelihood] | None:
        """Of each reference given its prompt, if the system has a language model of its own."""
        return None


class ReferenceSystem(System):
    """Each prompt's own reference: the base corpus."""

    def generate(self, prompts: Sequence[Prompt]) -> Iterable[Output]:
        return (Output(prompt.reference or "", prompt_id=prompt.prompt_id) for prompt in prompts)
