"""Stories with every candidate that they were offered, and the transitions that they give."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from talebench.core.files import fingerprint
from talebench.core.processes import mapped
from talebench.core.progress import progress
from talebench.core.records import Prompt
from talebench.systems.story.clusters import Clusters
from talebench.systems.story.draft import Draft, Offer, Policy
from talebench.systems.story.language_model import LanguageModel
from talebench.systems.story.loop import StoryLoop
from talebench.systems.story.pruning import opening_sentences, prune
from talebench.systems.story.q_network import Action, State, action_of, state_of
from talebench.systems.story.rules import WritingRules
from talebench.systems.story.stages.presets import Dqn
from talebench.systems.training.dqn import Transition

StoryTransition = Transition[State, Action]


class _Wander(Policy):
    """Sees every candidate, and takes the first."""

    def settles(self, draft: Draft, offer: Offer) -> bool:
        return False


def seeded(prompts: Sequence[Prompt], seed: int) -> list[Prompt]:
    return [replace(p, seed=int(fingerprint([seed, p.prompt_id]), 16) % 2**31) for p in prompts]


def roll_out(
    model: LanguageModel, rules: WritingRules, prompts: Sequence[Prompt], policy: Policy | None
) -> list[Draft]:
    """With no policy, the stories are random and serve any goal.

    Their candidates are stored as every system's are, so such a pool is sampled only once.
    """

    def write(own: Sequence[Prompt]) -> list[Draft]:
        loop, written = StoryLoop(model, rules, naming=False), {}
        with progress("Writing stories", len(own)) as advance:
            for draft in loop.write(own, policy or _Wander(together=None)):
                written[draft.prompt.prompt_id] = draft
                advance(1)
        return [written[prompt.prompt_id] for prompt in own]

    return mapped(write, prompts)


def step_reward(clusters: Clusters, offer: Offer, discount: float) -> float:
    """The goal earns 1, and a story that never reached it would earn at most a half in all."""
    if clusters.cluster(offer) == clusters.top:
        return 1.0
    return clusters.reward(offer) * (1 - discount) / 2


def transitions(
    draft: Draft, clusters: Clusters, settings: Dqn, with_graph: bool
) -> Iterator[StoryTransition]:
    def taken(offer: Offer) -> tuple[State, Action, float]:
        action = action_of(offer, story, clusters)
        cost = settings.echo_cost * action.echo + settings.surprise_cost * action.surprise
        reward = step_reward(clusters, offer, settings.discount) - cost
        return state_of(story, with_graph), action, reward

    story = list(opening_sentences(draft.prompt.text))
    for number, step in enumerate(draft.steps, 1):
        # What a goal sentence is worth is known, whether or not it was taken.
        if goals := [offer for offer in step.offers if clusters.cluster(offer) == clusters.top]:
            yield Transition(*taken(goals[0]), State(""), ())
        move = taken(step.chosen)
        story.append(step.chosen)
        following = draft.steps[number].offers if number < len(draft.steps) else []
        # A story that was cut off says nothing of what its last sentence leads to.
        if step.chosen not in goals and (following or draft.stopped == "no valid candidate"):
            actions = [action_of(o, story, clusters) for o in prune(clusters, story, following)]
            yield Transition(*move, state_of(story, with_graph), actions)
