"""The papers' equations as written, one image at a time, with no shared work and no shortcut.

They read a method's weights, and none of its code.
"""

import torch
from torch.nn.functional import linear, normalize


def dense(inputs, *layers):
    for weight, bias in layers[:-1]:
        inputs = linear(inputs, weight, bias).relu()
    return linear(inputs, *layers[-1])


class LiteralDtmr(torch.nn.Module):
    """Every scorer runs on S x N x N rows of joined inputs, as in the authors' code."""

    def __init__(self, method):
        super().__init__()
        self.settings = method.settings
        weights = dict(method.named_parameters())
        for scorer in ("score_box", "score_pair"):
            parts = [weights.pop(name) for name in list(weights) if f"{scorer}.parts" in name]
            weights[f"{scorer}.weight"] = torch.cat(parts, dim=1)
        del weights["hint_weight"]
        self.weights = torch.nn.ParameterDict(
            {name.replace(".", "/"): value.detach().clone() for name, value in weights.items()}
        )

    def network(self, inputs, name, *layers):
        pairs = [[self.weights[f"{name}{at}/{k}"] for k in ("weight", "bias")] for at in layers]
        return dense(inputs, *pairs)

    def score(self, name, *inputs):
        return self.network(torch.cat(inputs, dim=-1), name, "", "/rest/0", "/rest/2")[..., 0]

    def forward(self, unit_features, position, triads):
        """(N, D), (N, 5), (S, 3, E) -> the loss, A (S, N, N) and alpha (S, N)."""
        s, n, is_raw = len(triads), len(position), self.settings.selection == "raw"
        v = unit_features * self.weights["looks_scale"]
        place = normalize(position) * self.weights["position_scale"]
        placed = torch.cat([v, self.network(place, "embed_position", "")], dim=1)
        i, j = torch.cartesian_prod(torch.arange(n), torch.arange(n)).T
        v_i, v_j = v[i].expand(s, -1, -1), v[j].expand(s, -1, -1)
        p = torch.cat([placed[i], placed[j]], dim=1).expand(s, -1, -1)
        e_t, e_r, e_d = triads.unbind(dim=1)

        def tiled(words):
            return (words if is_raw else normalize(words))[:, None].expand(-1, n * n, -1)

        a = self.score("score_box", tiled(e_t), v_i)
        b = self.score("score_box", tiled(e_r), v_j)
        c = self.score("score_pair", tiled(torch.cat([e_t, e_r, e_d], dim=1)), p)
        if self.settings.joint:
            c = c + a + b
        if not is_raw:  # over N x N entries, so a and b come out divided by N
            a, b, c = a.softmax(dim=1), b.softmax(dim=1), c.softmax(dim=1)
        loss = 0
        for name, weights, pooled, word in (
            ("decode_box", a, v_i, e_t),
            ("decode_box", b, v_j, e_r),
            ("decode_pair", c, p, e_d),
            *([("decode_box", c, v_i, e_t), ("decode_box", c, v_j, e_r)] * self.settings.joint),
        ):
            again = self.network((weights[..., None] * pooled).sum(dim=1), name, "/0", "/2", "/4")
            loss = loss + ((again - word) ** 2).mean()
        whole = n if self.settings.form == "printed" and not is_raw else 1
        d1, d2, d3 = self.settings.delta1, self.settings.delta2, self.settings.delta3
        scores = d1 * whole * a + d2 * whole * b + d3 * c
        return loss, scores.view(s, n, n), a.view(s, n, n).sum(dim=2)


def distillation_loss(student_scores, teacher_alpha, form, phi):
    if form == "printed":
        return ((student_scores.max(dim=2).values - phi * teacher_alpha) ** 2).sum(dim=1).mean()
    n = teacher_alpha.shape[1]
    return ((student_scores - phi * teacher_alpha[:, :, None] / n) ** 2).mean()


def icr_matches(method, classes, features):
    """(Q,), (N, D) -> s (Q, N)."""
    w = dict(method.named_parameters())
    one_hot = torch.eye(len(w["embed_queries.0.weight"]))[classes]
    q = one_hot @ w["embed_queries.0.weight"]
    q = q @ w["embed_queries.1.weight"].T + w["embed_queries.1.bias"]
    r = features @ w["embed_regions.weight"].T + w["embed_regions.bias"]
    for step in range(method.settings.iterations):
        at = f"iterations.{step}."
        h_q = (q @ r.T).softmax(dim=1) @ r @ w[at + "to_queries.weight"].T
        h_r = (r @ q.T).softmax(dim=1) @ q @ w[at + "to_regions.weight"].T
        z_q = torch.cat([q, h_q], 1) @ w[at + "query_gate.weight"].T + w[at + "query_gate.bias"]
        z_r = torch.cat([r, h_r], 1) @ w[at + "region_gate.weight"].T + w[at + "region_gate.bias"]
        q = z_q.sigmoid() * q + (1 - z_q.sigmoid()) * h_q
        r = z_r.sigmoid() * r + (1 - z_r.sigmoid()) * h_r
    return q @ r.T
