"""Solving a large linear system from products with its matrix, which is never formed."""

from collections.abc import Callable

from scipy.sparse.linalg import LinearOperator, cg

from nextlabel.learning.arrays import Floats
from nextlabel.learning.convergence import warn_unless

_MOST_ITERATIONS = 1000


def conjugate_gradients(
    subject: str,
    apply: Callable[[Floats], Floats],
    right: Floats,
    tolerance: float,
    preconditioner: Callable[[Floats], Floats] | None = None,
) -> Floats:
    """X, in the shape of `right`, such that apply(X) = right. `apply` is positive definite.

    The columns are laid end to end as one system, so that a pass over the data serves them all.
    `subject` names X in the warning that is given if the `tolerance` is not reached.
    """

    def flattened(function: Callable[[Floats], Floats]) -> LinearOperator:
        return LinearOperator(
            (right.size, right.size),
            matvec=lambda vector: function(vector.reshape(right.shape)).ravel(),
            dtype=right.dtype,
        )

    inverse = flattened(preconditioner) if preconditioner else None
    solution: Floats
    solution, failure = cg(
        flattened(apply), right.ravel(), rtol=tolerance, maxiter=_MOST_ITERATIONS, M=inverse
    )
    warn_unless(not failure, subject)
    return solution.reshape(right.shape)
