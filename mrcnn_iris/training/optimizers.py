"""Muon, which learns small convolutional networks in far fewer steps than Adam or SGD."""

from collections.abc import Callable, Sequence
from typing import Any

from mrcnn_iris.geometry.circles import Array
from mrcnn_iris.network.backend import keras, ops

_NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)
_SMALLEST_MATRIX = 16
_SECOND_MOMENT = 0.99


class Muon(keras.optimizers.Optimizer):
    """Orthogonalised momentum for kernels (Jordan et al., 2024), and Adam for what is too thin for that.

    Keras's own `Muon` leaves convolutions to Adam. Both kinds of update here have a size that suits one
    `learning_rate` of Adam's order. `rate_of(variable)` scales the rate for single variables.
    """

    def __init__(
        self,
        learning_rate: Any = 1e-3,
        momentum: float = 0.9,
        rate_of: Callable[[Any], float] = lambda variable: 1.0,
        **options: Any,
    ) -> None:
        super().__init__(learning_rate=learning_rate, **options)
        self.momentum = momentum
        self.rate_of = rate_of

    def build(self, variables: Sequence[Any]) -> None:
        if self.built:
            return
        super().build(variables)
        self._rates = [self.rate_of(variable) for variable in variables]
        self._means = [self.add_variable_from_reference(variable, "mean") for variable in variables]
        self._squares = [
            None if _is_matrix(variable) else self.add_variable_from_reference(variable, "square")
            for variable in variables
        ]

    def update_step(self, gradient: Array, variable: Any, learning_rate: Array) -> None:
        index = self._get_variable_index(variable)
        mean, square = self._means[index], self._squares[index]
        self.assign_add(mean, (1 - self.momentum) * (gradient - mean))
        if square is None:
            update = _orthogonalise(gradient + self.momentum * (mean - gradient))
        else:
            self.assign_add(square, (1 - _SECOND_MOMENT) * (gradient * gradient - square))
            step = ops.cast(self.iterations + 1, "float32")
            spread = ops.sqrt(square / (1 - _SECOND_MOMENT**step))
            update = mean / ((1 - self.momentum**step) * (spread + 1e-8))
        self.assign_sub(variable, update * (learning_rate * self._rates[index]))


def _is_matrix(variable: Any) -> bool:
    return len(variable.shape) > 1 and variable.shape[-1] >= _SMALLEST_MATRIX


def _orthogonalise(update: Array) -> Array:
    """Evens out the singular values of a kernel, seen as `[inputs, outputs]`, at an RMS of 0.2."""
    x = ops.reshape(update, (-1, update.shape[-1]))
    tall = x.shape[0] > x.shape[1]
    x = ops.transpose(x) if tall else x
    x /= ops.sqrt(ops.sum(x * x)) + 1e-12
    a, b, c = _NEWTON_SCHULZ
    for _ in range(5):
        gram = ops.matmul(x, ops.transpose(x))
        x = a * x + ops.matmul(b * gram + c * ops.matmul(gram, gram), x)
    x *= 0.2 * x.shape[1] ** 0.5
    return ops.reshape(ops.transpose(x) if tall else x, update.shape)
