"""The two losses. Each takes a batch of the schedule."""

import torch
from torch import Tensor
from torch.nn import functional

from antecede.learning.encoder.citing import Citing, Rows
from antecede.learning.encoder.network import Network

TEMPERATURE = 0.03
MAX_REMEMBERED = 8_192


def triplet_loss(network: Network, citing: Citing, triplets: Rows, margin: float) -> Tensor:
    focal, positive, negative = network.embed(citing.names(triplets.ravel())).view(len(triplets), 3, -1).unbind(1)
    return functional.triplet_margin_loss(focal, positive, negative, margin)


def contrastive_loss(network: Network, citing: Citing, rows: Rows, memory: dict[str, Tensor]) -> Tensor:
    """Every document of the batch is both anchor and candidate, and also meets the vectors of earlier batches.

    Those cost no encoding, and bring in the citations whose other end is not in the batch. `memory` holds them.
    """
    vectors = functional.normalize(network.embed(citing.names(rows)))
    loss = cited_first(citing, rows, vectors, rows, vectors)
    remembered = {"rows": torch.from_numpy(rows), "vectors": vectors.detach().cpu()}
    if memory:
        # Old and new vectors never compete in one softmax, or merely drifting away from the old would lower the loss.
        old_rows, old = memory["rows"].numpy(), memory["vectors"].to(vectors.device)
        loss = (
            loss + cited_first(citing, rows, vectors, old_rows, old) + cited_first(citing, old_rows, old, rows, vectors)
        )
        kept = ~torch.isin(memory["rows"], remembered["rows"])
        remembered = {name: torch.cat([memory[name][kept], new])[-MAX_REMEMBERED:] for name, new in remembered.items()}
    memory.update(remembered)
    return loss


def cited_first(citing: Citing, anchors: Rows, anchor_vectors: Tensor, candidates: Rows, vectors: Tensor) -> Tensor:
    """Cross-entropy of each citation against its anchor's true negatives alone. Every anchor weighs the same."""
    cited, negative = (torch.from_numpy(mask).to(vectors.device) for mask in citing.judge(anchors, candidates))
    usable = cited.any(dim=1) & negative.any(dim=1)
    scores, cited, negative = (anchor_vectors[usable] @ vectors.T) / TEMPERATURE, cited[usable], negative[usable]
    rivals = scores.masked_fill(~negative, -torch.inf).logsumexp(dim=1, keepdim=True)
    each = (functional.softplus(rivals - scores) * cited).sum(dim=1) / cited.sum(dim=1)
    return each.sum() / max(1, len(each))
