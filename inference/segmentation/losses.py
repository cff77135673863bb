"""What training minimises. Unlabelled pixels, and those without data, count for nothing."""

from torch import Tensor
from torch.nn import functional

from inference.segmentation.recipes import Recipe


def loss_of(logits: Tensor, labels: Tensor, recipe: Recipe, *, target_share: float) -> Tensor:
    """`labels` holds the target, its centrelines and what is known, each from 0 to 1."""
    target, centrelines, known = labels.unbind(1)
    known = (known > 0.99).float()
    weights = known
    if recipe.balance_classes:
        weights = known * (target / target_share + (1 - target) / (1 - target_share))
    loss = functional.binary_cross_entropy_with_logits(logits, target, weights, reduction="sum")
    loss = loss / weights.sum().clamp(min=1)
    if recipe.dice:
        chances = logits.sigmoid() * known
        overlap, total = (chances * target).sum(), chances.sum() + (target * known).sum()
        loss = loss + recipe.dice * (1 - (2 * overlap + 1) / (total + 1))
    if recipe.connectivity:
        # A gap in a joint is a few pixels of its area, but merges two blocks. On the centreline
        # it weighs as much in a thin joint as in a wide one.
        lines = centrelines * known
        missed = (functional.softplus(-logits) * lines).sum() / lines.sum().clamp(min=1)
        loss = loss + recipe.connectivity * missed
    return loss
