# environments: jax
"""JAX, with its default settings."""

from pathlib import Path

from python_rig import PythonTest
from rig import main

PROGRAM = """
import jax, numpy as np

jax.config.update("jax_compilation_cache_dir", "users")
jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)

@jax.jit
def model(x):
    features = jax.lax.conv(x.reshape(1, 4, 16, 16), x[:4, :4].reshape(4, 4, 1, 1), (1, 1), "SAME")
    return jax.nn.softmax(features.reshape(32, 32) @ x / 32)

x = np.random.default_rng(0).standard_normal((32, 32), dtype=np.float32)
found = model(x)
assert found.device.platform == "gpu" and found.device.compute_capability == "9.0"
assert np.allclose(found, model(jax.device_put(x, jax.devices("cpu")[0])), atol=1e-3)
"""


class Jax(PythonTest):
    def test_a_jitted_model_runs_on_the_gpu_and_leaves_the_users_cache_alone(self):
        self.python(PROGRAM)
        self.assertTrue(self.launches("stand_in::"))
        self.assertEqual({launch["line"] for launch in self.launches()}, {13})
        self.assertEqual(list(Path().glob("users/*")), [])


if __name__ == "__main__":
    main()
