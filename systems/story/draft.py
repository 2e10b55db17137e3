"""A story being written, and the policy that chooses its sentences."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from talebench.core.records import Prompt
from talebench.language.sentences import Sentence
from talebench.language.splitting import split_sentences
from talebench.systems.story.cast import Cast


@dataclass(frozen=True)
class Offer(Sentence):
    """A valid candidate, parsed with names. `written` is as the model wrote it, tags and all.

    `surprise` is its negative log-probability under that model.
    """

    written: str
    surprise: float


@dataclass(frozen=True)
class Step:
    offers: Sequence[Offer]
    chosen: Offer


@dataclass
class Draft:
    """`tried` counts the candidates seen for its next sentence, and `offers` are the valid ones."""

    prompt: Prompt
    cast: Cast
    steps: list[Step] = field(default_factory=list)
    tried: int = 0
    offers: list[Offer] = field(default_factory=list)
    stopped: str | None = None
    text: str = ""

    @property
    def written(self) -> list[str]:
        return [step.chosen.written for step in self.steps]

    @property
    def last(self) -> str:
        return (self.written or split_sentences(self.cast.opening) or [""])[-1]


class Policy:
    """Takes the first valid candidate.

    A candidate is the same whenever it is drawn, so the later ones can wait until they are needed:
    `together` is how many are drawn at a time, and None means all.
    """

    def __init__(self, together: int | None = 3) -> None:
        self.together = together

    def settles(self, draft: Draft, offer: Offer) -> bool:
        """Whether this offer is taken whatever the later candidates are."""
        return True

    def choose(self, draft: Draft, offers: Sequence[Offer]) -> Offer:
        """Among all valid candidates, in the order sampled, if none has settled the choice."""
        return offers[0]
