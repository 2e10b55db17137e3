"""Chooses the offer of highest Q among those that pruning leaves."""

from collections.abc import Sequence

import torch

from talebench.core.models import best_device, load_tokenizer
from talebench.systems.story.clusters import Clusters
from talebench.systems.story.draft import Draft, Offer, Policy
from talebench.systems.story.language_model import LanguageModel
from talebench.systems.story.pruning import prune, story_so_far
from talebench.systems.story.q_network import QNetwork, WordEmbeddings, action_of, state_of

NETWORK = "network.safetensors"


def new_network(model: LanguageModel, *, with_graph: bool, with_surprise: bool) -> QNetwork:
    embed = WordEmbeddings(model.load().get_input_embeddings().weight, load_tokenizer(model.name))
    return QNetwork(embed, with_graph, with_surprise).to(best_device())


class QPolicy(Policy):
    def __init__(self, network: QNetwork, clusters: Clusters) -> None:
        super().__init__(together=None)
        self._network, self._clusters = network, clusters

    def settles(self, draft: Draft, offer: Offer) -> bool:
        return False

    @torch.no_grad()
    def choose(self, draft: Draft, offers: Sequence[Offer]) -> Offer:
        story = story_so_far(draft)
        allowed = prune(self._clusters, story, offers)
        actions = [action_of(offer, story, self._clusters) for offer in allowed]
        values = self._network.eval()([state_of(story, self._network.with_graph)], [actions])
        return allowed[int(values.argmax())]
