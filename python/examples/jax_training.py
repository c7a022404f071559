"""Fits a vector to the means of groups in JAX, under jit, grad, scan and vmap."""

import jax
import warpfold


def loss(weight: jax.Array, x: jax.Array, labels: jax.Array) -> jax.Array:
    scores = warpfold.dot(x, weight, axis=1)
    means = warpfold.mean(scores, by=labels, group_count=8, empty=0)
    return warpfold.sum_of_squares(means - 1)


def main() -> None:
    x = jax.random.normal(jax.random.key(1), (64, 32))
    labels = jax.random.randint(jax.random.key(2), (64,), 0, 8)

    def step(weight: jax.Array, _: None) -> tuple[jax.Array, None]:
        return weight - 0.05 * jax.grad(loss)(weight, x, labels), None

    weight, _ = jax.lax.scan(step, jax.numpy.zeros(32), length=100)

    gradient = jax.jit(jax.grad(loss))
    of_each = jax.vmap(gradient, in_axes=(None, 0, 0))(weight, x.reshape(4, 16, 32), labels.reshape(4, 16))
    assert (of_each[0] == gradient(weight, x[:16], labels[:16])).all()
    print(f"The loss is {loss(weight, x, labels):.4f}")


if __name__ == "__main__":
    main()
