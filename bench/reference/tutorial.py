"""The networks of Cui's KDD 2020 tutorial, in the manner of models.py."""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor
from torch.nn import functional

from models import Network


class Tutorial(Network):
    """Draws its noise through methods, so that a fixture can record it."""

    sparse = False  # whether it stands for a network of sparse features

    def linear(self, name: str, z: Tensor, outputs: int) -> Tensor:
        return z @ self.parameter(name, z.shape[1], outputs)

    def draw_normals(self, like: Tensor) -> Tensor:
        return torch.randn_like(like)

    def draw_uniforms(self, count: int) -> Tensor:
        return torch.rand(1, count, dtype=self.settings.dtype)


class FastGCN(Tutorial):
    """Chen, Ma and Xiao 2018, for a batch with too few neighbours to need a sample."""

    def logits(self) -> Tensor:
        z = self.features
        for name in self.layer_names()[:-1]:
            z = self.drop(self.linear(name, self.graph.spread(z), self.settings.hidden).relu())
        return self.graph.spread(self.linear("output", z, self.settings.classes))


class GIN(Tutorial):
    """Xu et al. 2019."""

    def logits(self) -> Tensor:
        z = self.drop(self.features)
        for name in self.layer_names():
            z = self.graph.gather(torch.ones_like(self.graph.weight), z)
            for part in (f"{name}.first", f"{name}.second"):
                z = self.linear(part, z, self.settings.hidden)
                if self.sparse:
                    z = (z + self.parameter(f"{part}.bias", 1, z.shape[1])).relu()
                else:
                    z = self.batch_norm(part, z).relu()
            z = self.drop(z)
        return self.output(z)


class RobustGCN(Tutorial):
    """Zhu et al. 2019, with a fixed share for each row's own distribution."""

    STEPS, OWN, FLOOR = 2, 1 / 3, 1e-8

    def spread(self, mean: Tensor, variance: Tensor) -> tuple[Tensor, Tensor]:
        trust, squares = (-variance).exp(), self.graph.weight.square()
        own_mean, own_variance = mean, variance = mean * trust, variance * trust.square()
        for _ in range(self.STEPS):
            mean = self.OWN * own_mean + (1 - self.OWN) * self.graph.spread(mean)
            variance = self.graph.gather(squares, variance)
            variance = self.OWN**2 * own_variance + (1 - self.OWN) ** 2 * variance
        return mean, variance

    def logits(self) -> Tensor:
        first, *others = self.layer_names()
        hidden = self.settings.hidden
        mean, variance = self.linear(first, self.drop(self.features), 2 * hidden).split(hidden, 1)
        mean, variance = functional.elu(mean), variance.relu()
        divergence = (mean.square() + variance - (variance + self.FLOOR).log() - 1) / 2
        self.penalty = divergence.mean()
        mean, variance = self.spread(mean, variance)
        for name in others:
            width = self.settings.classes if name == others[-1] else hidden
            mean, variance = self.spread(
                functional.elu(self.linear(f"{name}.means", self.drop(mean), width)),
                self.linear(f"{name}.variances", self.drop(variance), width).relu(),
            )
        if not self.training:
            return mean
        return mean + self.draw_normals(mean) * (variance + self.FLOOR).sqrt()


class DisenGCN(Tutorial):
    """Ma et al. 2019. Column c belongs to channel c % CHANNELS."""

    CHANNELS, ROUNDS = 8, 6

    def route(self, z: Tensor) -> Tensor:
        receiver, sender = self.graph.pairs[:, self.graph.receiver != self.graph.sender]
        centres = units = functional.normalize(z.view(len(z), -1, self.CHANNELS), dim=1)
        for _ in range(self.ROUNDS):
            shares = (units[sender] * centres[receiver]).sum(1, keepdim=True).softmax(2)
            sums = units.index_add(0, receiver, shares * units[sender])
            centres = functional.normalize(sums, dim=1)
        return centres.flatten(1)

    def logits(self) -> Tensor:
        z = self.linear("input", self.drop(self.features), self.settings.hidden)
        if self.sparse:
            z = z * (self.features.count_nonzero().item() / len(z)) ** 0.5
        z = z + self.parameter("input.bias", 1, self.settings.hidden)
        slope = 1 if self.sparse else 0.01
        z = self.drop(functional.leaky_relu(z, slope))
        for _ in self.layer_names():
            z = self.drop(functional.leaky_relu(self.route(z), slope))
        return self.output(z)


class DGI(Tutorial):
    """Velickovic et al. 2019, with the losses of its two stages added up."""

    def encode(self, x: Tensor) -> Tensor:
        width = self.settings.hidden
        z = self.graph.spread(self.linear("encoder.weights", x, width))
        z = z + self.parameter("encoder.bias", 1, width)
        return functional.prelu(z, self.parameter("encoder.slope", 1, 1)[0])

    def shuffled(self) -> list[int]:
        """Fisher and Yates."""
        order = list(range(self.graph.rows))
        for row, draw in enumerate(self.draw_uniforms(len(order))[0].tolist()):
            other = int(draw * (row + 1))
            order[row], order[other] = order[other], order[row]
        return order

    def logits(self) -> Tensor:
        z = self.encode(self.features)
        direction = self.linear("critic.form", z.mean(0, keepdim=True).sigmoid(), z.shape[1])[0]
        offset = self.parameter("critic.offset", 1, 1)[0]
        if self.training:
            both = torch.cat([z, self.encode(self.features[self.shuffled()])])
            real = (torch.arange(len(both)) < len(z)).to(z.dtype)
            scores = both @ direction + offset
            self.penalty = functional.binary_cross_entropy_with_logits(scores, real)
        return self.output(z)


class LanczosNet(Tutorial):
    """Liao et al. 2019. A row reads the basis at its neighbours."""

    NEAR: tuple[int, ...] = (1, 2, 5, 7)
    FAR: tuple[int, ...] = (10, 20, 30)
    start: Tensor

    def lanczos(self, matrix: Callable[[Tensor], Tensor]) -> tuple[Tensor, Tensor]:
        vectors = [functional.normalize(self.start[0], dim=0)]
        for _ in range(self.settings.hidden * 5 // 16 - 1):
            earlier, z = torch.stack(vectors), matrix(vectors[-1][:, None])[:, 0]
            for _ in range(2):
                z = z - (earlier @ z) @ earlier
            vectors.append(functional.normalize(z, dim=0))
        basis = torch.stack(vectors, 1)
        return basis, basis.T @ matrix(basis)

    def perceptron(self, name: str, x: Tensor) -> Tensor:
        inner = self.affine(f"{name}.filter1", x, 2 * self.settings.hidden).relu()
        return self.affine(f"{name}.filter2", inner, x.shape[1])

    def matrix(self, _x: Tensor) -> Callable[[Tensor], Tensor]:
        return self.graph.spread

    def filters(self, name: str, tridiagonal: Tensor) -> list[Tensor]:
        values, vectors = torch.linalg.eigh(tridiagonal)
        gains = self.perceptron(name, torch.stack([values**power for power in self.FAR], 1))
        return [vectors * gain @ vectors.T for gain in gains.T]

    def logits(self) -> Tensor:
        width = self.settings.hidden
        z = self.drop(self.features)
        basis, tridiagonal = self.lanczos(self.matrix(z))
        own = 1 / self.graph.degree[:, None]
        read = (self.graph.spread(basis) - own * basis) / (1 - own).clamp(min=1e-9)
        for name in self.layer_names():
            bias = self.parameter(f"{name}.bias", 1, width)
            terms = {
                power: self.linear(f"{name}.near{number}", z, width)
                for number, power in enumerate(self.NEAR, 1)
            }
            out = z.new_zeros(len(z), width)
            for power in range(max(self.NEAR), 0, -1):
                out = self.graph.spread(out + terms.get(power, 0))
            out = out + bias
            mapped = self.linear(f"{name}.far", z, len(self.FAR) * width).split(width, 1)
            for kernel, part in zip(self.filters(name, tridiagonal), mapped, strict=True):
                out = out + read @ (kernel @ (basis.T @ part)) / len(kernel)
            z = self.drop(out.relu())
        return self.output(z)


class AdaLanczosNet(LanczosNet):
    NEAR, FAR = (1, 2, 5), (10, 20)

    def matrix(self, x: Tensor) -> Callable[[Tensor], Tensor]:
        graph, x = self.graph, self.linear("embedding", x, 16)
        distances = (x[graph.receiver] - x[graph.sender]).square().sum(1)
        kernel = (-distances / (2 * x.var(0, correction=0).sum())).exp()
        scales = kernel.new_zeros(graph.rows).index_add(0, graph.receiver, kernel).rsqrt()
        return partial(graph.gather, scales[graph.receiver] * kernel * scales[graph.sender])

    def filters(self, name: str, tridiagonal: Tensor) -> list[Tensor]:
        powers = torch.stack([tridiagonal.matrix_power(power) for power in self.FAR])
        learned = self.perceptron(name, powers.view(1, -1)).view_as(powers)
        return list((learned + learned.mT) / 2)


TUTORIAL: dict[str, type[Tutorial]] = {
    "fastgcn": FastGCN,
    "gin": GIN,
    "lnet": LanczosNet,
    "adalnet": AdaLanczosNet,
    "dgi": DGI,
    "robustgcn": RobustGCN,
    "disengcn": DisenGCN,
}
