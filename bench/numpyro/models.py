"""Times one default chain of NumPyro's NUTS on a model named in argv, with its data on stdin."""
import json
import os
import sys
import time

os.environ["XLA_FLAGS"] = "--xla_cpu_multi_thread_eigen=false intra_op_parallelism_threads=1"

import jax
import jax.numpy as jnp
import numpyro
import numpyro.distributions as dist
from numpyro import sample

numpyro.enable_x64()
WARMUP = DRAWS = 1000
d = {name: value if isinstance(value, int) else jnp.array(value) for name, value in json.load(sys.stdin).items()}


def normals(name, sd, *shape):
    return sample(name, dist.Normal(0, sd).expand(shape))


def eight_schools():
    effect = normals("mu", 5) + sample("tau", dist.HalfCauchy(5)) * normals("z", 1, d["schools"])
    sample("estimate", dist.Normal(effect, d["error"]), obs=d["estimate"])


def mixed_logistic():
    beta = normals("beta", 2, 2)
    scale = sample("subject_sd", dist.HalfNormal(1).expand([2]))[:, None] * sample("L", dist.LKJCholesky(2, 2))
    u = (scale @ normals("subject_z", 1, 2, d["S"]))[:, d["subject"] - 1]
    item = sample("item_sd", dist.HalfNormal(1)) * normals("item_z", 1, d["I"])
    logits = beta[0] + u[0] + item[d["item"] - 1] + (beta[1] + u[1]) * d["x"]
    sample("correct", dist.Bernoulli(logits=logits), obs=d["correct"])


def count():
    intercept = sample("intercept", dist.Normal(normals("mu", 3), sample("site_sd", dist.HalfNormal(1))).expand([d["S"]]))
    mean = d["exposure"] * jnp.exp(intercept[d["site"] - 1] + d["X"] @ normals("beta", 1, d["K"]))
    sample("count", dist.NegativeBinomial2(mean, sample("phi", dist.Gamma(2, 0.2))), obs=d["count"])


kernel = numpyro.infer.NUTS(globals()[sys.argv[1]])
start = kernel.init(jax.random.PRNGKey(1), WARMUP, model_args=(), model_kwargs={})


def step(state, _):
    state = kernel.sample(state, (), {})
    return state, (state.z, state.num_steps)


chain = jax.jit(lambda state: jax.lax.scan(step, state, length=WARMUP + DRAWS)[1]).lower(start).compile()
began = time.perf_counter()
points, steps = jax.block_until_ready(chain(start))
seconds = time.perf_counter() - began
draws = [column.tolist() for z in points.values() for column in z[WARMUP:].reshape(DRAWS, -1).T]
json.dump({"seconds": seconds, "gradients": int(steps.sum()), "draws": draws}, sys.stdout)
