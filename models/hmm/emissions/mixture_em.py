"""EM's updates of Gaussian and mixture emissions, on standardised data so that units do not matter."""

import math

import numpy as np

from models.arrays import Floats, Ints
from models.hmm.emissions.density import Density
from models.hmm.emissions.mixture import Mixture
from models.hmm.emissions.sharing import Sharing
from models.hmm.kernels import cholesky, kernel, summing_kernel
from models.hmm.specs import Topology

# Keeps a component that no day belongs to well defined.
_TINY = 1e-10


class MixtureEM:
    """The emissions' part in EM. Its vector holds the weights, means and covariances of all C components."""

    def __init__(self, topology: Topology, series: Floats, sharing: Sharing | None = None) -> None:
        self._topology, spec = topology, topology.emission
        self.shape = n_states, n_mix = topology.n_states, spec.components
        self._n_components, self._n_features = n_states * n_mix, len(series)
        self._sharing, self._sorts_components = sharing, True
        self._centre, self._scale = _centre_and_scale(series)
        if spec.covariance_type == "spherical":
            self._scale[:] = np.sqrt(np.mean(self._scale**2))
        standardised = (series - self._centre[:, None]) / self._scale[:, None]
        self.features = np.where(np.isnan(standardised), 0.0, standardised)
        self._density = Density(standardised, self._n_components)
        self._diagonal = spec.covariance_type in ("diag", "spherical")
        self._spherical = spec.covariance_type == "spherical"
        self._floor = spec.variance_floor
        # Neighbouring components that share one covariance.
        self._n_tied = 1 if spec.covariance_type != "tied" else n_mix if spec.type == "gmm" else n_states

    @property
    def parameters(self) -> dict[str, tuple[tuple[int, ...], int]]:
        n, n_means = self._n_features, self._n_components
        if self._sharing:
            n_means = len(set(self._sharing.mean_groups))
        n_covariances = min(self._n_spreads, self._n_components // self._n_tied)
        per_covariance = 1 if self._spherical else n if self._diagonal else n * (n + 1) // 2
        return {
            "weights": (self.shape, self._n_components - self.shape[0]),
            "means": ((*self.shape, n), n_means * n),
            "covariances": ((*self.shape, n, n), n_covariances * per_covariance),
        }

    @property
    def _n_spreads(self) -> int:
        return len(set(self._sharing.covariance_groups)) if self._sharing else self._n_components

    def freeze(self, name: str, values: Floats) -> Floats:
        self._sorts_components = False
        if name == "means":
            values, own = (values - self._centre) / self._scale, np.arange(self._n_components)
            self._sharing = Sharing(own, own, values.reshape(len(own), -1))
        elif name == "covariances":
            values = values / np.outer(self._scale, self._scale)
            self._require_form(values.reshape(-1, self._n_tied, *values.shape[2:]))
        return values

    def _require_form(self, by_group: Floats) -> None:
        formed = by_group[:, :1, :1, :1] if self._spherical else by_group[:, :1]
        if not np.allclose(by_group, formed * np.eye(self._n_features) if self._diagonal else formed):
            form = self._topology.emission.covariance_type
            raise ValueError(f"the frozen covariances are not of covariance_type {form!r}; 'full' takes any")

    def initial(self, weights: Floats) -> Floats:
        n, n_features = self._n_components, self._n_features
        neutral = np.concatenate((np.ones(n), np.zeros(n * n_features), *[np.eye(n_features).ravel()] * n))
        if self._density.gaps:
            self._density.gaps.fill(*self._unpack(neutral)[1:])
        flat = weights.reshape(n, -1)
        self._maximise(neutral, flat, flat)
        return neutral

    def log_density(self, vector: Floats) -> Floats:
        return self._density(*self._unpack(vector), self._dof(vector)).reshape(*self.shape, -1)

    def update(self, vector: Floats, weights: Floats) -> float:
        flat = weights.reshape(self._n_components, -1)
        self._maximise(vector, flat, flat)
        return 0.0

    def constrain(self, vector: Floats) -> None:
        weights, _, covariances = self._unpack(vector)
        by_state = weights.reshape(self.shape)
        np.maximum(by_state, _TINY, out=by_state)
        by_state /= by_state.sum(axis=1, keepdims=True)
        self._raise_to_floor(covariances)

    def sort_keys(self, vector: Floats) -> Floats:
        fitted = self._in_data_units(vector, np.arange(self.shape[0])[:, None], np.arange(self.shape[1]))
        return self._key(fitted.state_means / self._scale, fitted.state_variances / self._scale**2)

    def emissions(self, vector: Floats, order: Ints) -> Mixture:
        if not self._sorts_components:
            return self._in_data_units(vector, order[:, None], np.arange(self.shape[1]))
        _, means, covariances = self._unpack(vector)
        keys = self._key(means, np.diagonal(covariances, axis1=1, axis2=2)).reshape(self.shape)
        return self._in_data_units(vector, order[:, None], keys[order].argsort(axis=1))

    def _unpack(self, vector: Floats) -> tuple[Floats, Floats, Floats]:
        n, d = self._n_components, self._n_features
        split = n + n * d
        return vector[:n], vector[n:split].reshape(n, d), vector[split : split + n * d * d].reshape(n, d, d)

    def _dof(self, vector: Floats) -> Floats | None:
        return None

    def _maximise(self, vector: Floats, weights: Floats, pulls: Floats) -> None:
        """`pulls` (C, T) weigh each day in the means and scatter; they differ from `weights` for a Student-t."""
        shares, means, covariances = self._unpack(vector)
        before = covariances.copy() if self._sharing else covariances
        counts = _move_means(self._density.values, weights, pulls, self._diagonal, means, covariances)
        if self._density.gaps:
            covariances += self._density.gaps.scatter(weights)
        if self._sharing:
            self._sharing.impose(before, pulls.sum(axis=1), counts, self._diagonal, means, covariances)
        _normalise(counts, self.shape[1], self._n_tied, self._spherical, shares, covariances)
        self._raise_to_floor(covariances)

    def _raise_to_floor(self, covariances: Floats) -> None:
        """Clipping the eigenvalues is the exact maximum under the floor, so EM still never goes down."""
        if not _clear_floor(covariances, self._floor, self._diagonal):
            values, axes = np.linalg.eigh(covariances)
            covariances[:] = axes * np.maximum(values, self._floor)[:, None] @ axes.mT

    def _key(self, means: Floats, variances: Floats) -> Floats:
        moments = means if self._topology.order_by == "mean" else variances
        feature = self._topology.order_feature
        return moments.sum(axis=-1) if feature is None else moments[..., feature]

    def _in_data_units(self, vector: Floats, states: Ints, components: Ints) -> Mixture:
        weights, means, covariances = self._unpack(vector)
        chosen, dof = states * self.shape[1] + components, self._dof(vector)
        return Mixture(
            weights[chosen],
            self._centre + self._scale * means[chosen],
            np.outer(self._scale, self._scale) * covariances[chosen],
            None if dof is None else dof[chosen[:, 0]],
        )


def _centre_and_scale(series: Floats) -> tuple[Floats, Floats]:
    """Each feature's median, and its mean absolute deviation scaled to a Gaussian's standard deviation."""
    centre, scale = np.empty((2, len(series)))
    for d, feature in enumerate(series):
        observed = np.sort(feature[~np.isnan(feature)])
        if len(observed) == 0 or observed[0] == observed[-1]:
            raise ValueError(f"column {d} of X is constant or empty, so it cannot tell states apart")
        centre[d] = (observed[(len(observed) - 1) // 2] + observed[len(observed) // 2]) / 2
        scale[d] = abs(observed - centre[d]).mean() * math.sqrt(math.pi / 2)
    return centre, scale


@summing_kernel
def _move_means(
    values: Floats, weights: Floats, pulls: Floats, diagonal: bool, means: Floats, scatter: Floats
) -> Floats:
    """Write the weighted means and the scatter around them, and return each component's expected days."""
    n_components, n_features = means.shape
    n_days = weights.shape[1]
    counts = np.empty(n_components)
    for c in range(n_components):
        source = min(c, len(values) - 1)
        for d in range(n_features):
            count, total, moment = _TINY, _TINY, 0.0
            for t in range(n_days):
                count += weights[c, t]
                total += pulls[c, t]
                moment += pulls[c, t] * values[source, d, t]
            counts[c], means[c, d] = count, moment / total
            for e in range(d + 1):
                product = 0.0
                if e == d or not diagonal:
                    mean_d, mean_e = means[c, d], means[c, e]
                    for t in range(n_days):
                        product += (
                            pulls[c, t] * (values[source, d, t] - mean_d) * (values[source, e, t] - mean_e)
                        )
                scatter[c, d, e] = scatter[c, e, d] = product
    return counts


@kernel
def _normalise(
    counts: Floats, n_mix: int, n_tied: int, spherical: bool, shares: Floats, scatter: Floats
) -> None:
    """Turn counts into each state's mixture weights, and `scatter` into covariances."""
    n_components, n_features, _ = scatter.shape
    for c in range(n_components):
        in_state = 0.0
        for m in range(n_mix):
            in_state += counts[c - c % n_mix + m]
        shares[c] = counts[c] / in_state
    for group in range(n_components // n_tied):
        for d in range(n_features):
            for e in range(n_features):
                count, pooled = 0.0, 0.0
                for c in range(group * n_tied, (group + 1) * n_tied):
                    count += counts[c]
                    pooled += scatter[c, d, e]
                for c in range(group * n_tied, (group + 1) * n_tied):
                    scatter[c, d, e] = pooled / count
    if spherical:
        for c in range(n_components):
            trace = 0.0
            for d in range(n_features):
                trace += scatter[c, d, d]
            for d in range(n_features):
                scatter[c, d, d] = trace / n_features


@kernel
def _clear_floor(covariances: Floats, floor: float, diagonal: bool) -> bool:
    """Clip diagonal matrices at the floor; of others, tell whether all their eigenvalues lie above it."""
    n_components, n_features, _ = covariances.shape
    lower = np.empty((n_features, n_features))
    for c in range(n_components):
        if diagonal or n_features == 1:
            for d in range(n_features):
                covariances[c, d, d] = max(covariances[c, d, d], floor)
        elif not cholesky(covariances[c], floor, lower):
            return False
    return True
