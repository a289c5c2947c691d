"""Small networks with two hidden layers."""

from collections.abc import Sequence

from torch import Tensor, nn
from torch.nn.functional import linear


def perceptron(inputs: int, first: int, second: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Linear(inputs, first),
        nn.ReLU(inplace=True),
        nn.Linear(first, second),
        nn.ReLU(inplace=True),
        nn.Linear(second, outputs),
    )


class Scorer(nn.Module):
    """A perceptron with one output, on several inputs joined end to end.

    Its first layer is a sum of one term for each input. So each term is computed once, however
    many combinations its input is part of.
    """

    def __init__(self, input_widths: Sequence[int], width: int) -> None:
        super().__init__()
        first = nn.Linear(sum(input_widths), width)
        self.parts = nn.ParameterList(
            part.clone() for part in first.weight.detach().split(list(input_widths), dim=1)
        )
        self.bias = first.bias
        self.rest = nn.Sequential(
            nn.Linear(width, width), nn.ReLU(inplace=True), nn.Linear(width, 1)
        )

    def term(self, part: int, values: Tensor) -> Tensor:
        """(..., that input's width) -> (..., H). The first input's term carries the bias."""
        return linear(values, self.parts[part], None if part else self.bias)

    def forward(self, summed_terms: Tensor) -> Tensor:
        """(..., H) -> (...)."""
        hidden = summed_terms.flatten(end_dim=-2).relu()
        return self.rest(hidden).view(summed_terms.shape[:-1]).float()
