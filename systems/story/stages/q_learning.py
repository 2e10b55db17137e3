"""`dqn` and `kg-dqn`: Q-learning from a pool of random stories, or online (section 3.5)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
import torch
from pydantic import TypeAdapter
from safetensors.torch import save_file

from talebench.core.errors import InputError
from talebench.core.processes import on_first
from talebench.core.records import Prompt
from talebench.systems.story.clusters import Clusters
from talebench.systems.story.draft import Draft, Offer
from talebench.systems.story.language_model import LanguageModel
from talebench.systems.story.q_network import Action, QNetwork, State
from talebench.systems.story.q_policy import NETWORK, QPolicy, new_network
from talebench.systems.story.rules import WritingRules
from talebench.systems.story.stages.presets import Dqn
from talebench.systems.story.stages.rollouts import StoryTransition, roll_out, seeded, transitions
from talebench.systems.training import loop
from talebench.systems.training.dqn import QLearning
from talebench.systems.training.parts import Row


@dataclass(frozen=True)
class Lesson:
    """What a Q-network learns from."""

    model: LanguageModel
    train: Sequence[Prompt]
    validation: Sequence[Prompt]
    clusters: Clusters
    settings: Dqn
    rules: WritingRules


class _Explorer(QPolicy):
    def __init__(self, network: QNetwork, clusters: Clusters, epsilon: float) -> None:
        super().__init__(network, clusters)
        self._epsilon = epsilon

    def choose(self, draft: Draft, offers: Sequence[Offer]) -> Offer:
        # From the story's own seed, whichever process writes it. The sampler's seeds have 3 parts.
        random = np.random.default_rng([draft.prompt.seed, len(draft.steps), 0, 1])
        if random.random() < self._epsilon:
            return offers[int(random.integers(len(offers)))]
        return super().choose(draft, offers)


class _Learner:
    def __init__(self, lesson: Lesson, with_graph: bool) -> None:
        # Values that differ by a hundredth need more digits than bf16 has.
        accelerator = loop.start("fp32", lesson.settings.seed)
        self._lesson, self._settings = lesson, lesson.settings
        self._network = new_network(
            lesson.model, with_graph=with_graph, with_surprise=bool(lesson.settings.surprise_cost)
        )
        self._learning = QLearning[State, Action](self._network, lesson.settings, accelerator)
        self.model: torch.nn.Module = self._network
        self.state: dict[str, loop.Stateful] = {"learning": self._learning}
        self._validation = seeded(lesson.validation[: self._settings.validation_prompts], 0)

    def _transitions(self, drafts: Sequence[Draft]) -> list[StoryTransition]:
        facts = self._lesson.clusters, self._settings, self._network.with_graph
        if found := [one for draft in drafts for one in transitions(draft, *facts)]:
            return found
        raise InputError(
            "The tuned model wrote no valid sentences to learn from. Raise writing.max_tokens, or "
            "tune it on more stories."
        )

    def _learn(self, random: np.random.Generator) -> Row:
        return {"loss": fmean(self._learning.update(random) for _ in range(self._settings.updates))}


class _PoolLearner(_Learner):
    def __init__(self, lesson: Lesson, with_graph: bool) -> None:
        super().__init__(lesson, with_graph)
        rules = lesson.rules.model_copy(update={"max_sentences": self._settings.sentences})
        prompts = seeded(lesson.train[: self._settings.stories], self._settings.seed)
        drafts = roll_out(lesson.model, rules, [*prompts, *self._validation], None)
        self._learning.replay.extend(self._transitions(drafts[: len(prompts)]))
        self._held_out = self._transitions(drafts[len(prompts) :])

    def step(self, random: np.random.Generator) -> Row:
        return self._learn(random)

    @torch.no_grad()
    def validate(self) -> Row:
        loss = self._learning.errors(self._held_out).square().mean().item()
        return {"validation_loss": loss, "score": -loss}


class _OnlineLearner(_Learner):
    _STORED = TypeAdapter(list[StoryTransition])

    def __init__(self, lesson: Lesson, with_graph: bool) -> None:
        super().__init__(lesson, with_graph)
        self.state["replay"] = self

    def step(self, random: np.random.Generator) -> Row:
        train, epsilon = self._lesson.train, self._learning.epsilon
        chosen = [
            train[index] for index in random.permutation(len(train))[: self._settings.stories]
        ]
        explorer = _Explorer(self._network, self._lesson.clusters, epsilon)
        drafts = self._write(seeded(chosen, int(random.integers(2**31))), explorer)
        self._learning.replay.extend(self._transitions(drafts))
        return {**self._learn(random), "goal_rate": _goal_rate(drafts), "epsilon": epsilon}

    def validate(self) -> Row:
        drafts = self._write(self._validation, QPolicy(self._network, self._lesson.clusters))
        return {"validation_goal_rate": _goal_rate(drafts), "score": _goal_rate(drafts)}

    def state_dict(self) -> dict[str, Any]:
        return {"json": self._STORED.dump_json(list(self._learning.replay)).decode()}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._learning.replay.extend(self._STORED.validate_json(state["json"]))

    def _write(self, prompts: Sequence[Prompt], policy: QPolicy) -> list[Draft]:
        lesson = self._lesson
        aimed = [replace(prompt, goal=lesson.clusters.goal) for prompt in prompts]
        return roll_out(
            lesson.model, lesson.rules.model_copy(update={"share": False}), aimed, policy
        )


def _goal_rate(drafts: Sequence[Draft]) -> float:
    return fmean(draft.stopped == "goal" for draft in drafts)


def learn_q(lesson: Lesson, stage: str, checkpoints: Path) -> tuple[list[Row], Row]:
    """Saves the network that did best on validation prompts beside the checkpoints."""
    settings, with_graph = lesson.settings, stage == "kg-dqn"
    kind = _PoolLearner if settings.source == "pool" else _OnlineLearner
    learner = kind(lesson, with_graph)
    schedule = loop.Schedule(settings.steps, settings.validate_every, settings.seed)
    result = loop.train(learner, schedule, checkpoints, f"{stage} for {lesson.clusters.goal}")
    on_first(lambda: save_file(learner.model.state_dict(), checkpoints.parent / NETWORK))
    return result
