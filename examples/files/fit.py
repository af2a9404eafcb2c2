"""Run in this folder, with a server at CHAINMILL_URL."""
import os

import pyarrow
import requests

server = os.environ.get("CHAINMILL_URL", "http://localhost:8080")

with open("reaction.stan", "rb") as model, open("reaction.csv", "rb") as data:
    reply = requests.post(f"{server}/v1/jobs?wait=5m", files={"model": model, "data": data})
job = reply.json()
if not reply.ok:
    raise SystemExit(job["detail"])

reply = requests.get(f"{server}/v1/jobs/{job['id']}/draws?format=arrow&variables=mu,slope,sigma")
reply.raise_for_status()
draws = pyarrow.ipc.open_stream(reply.content).read_pandas()
print(draws.describe())
print(job["result"]["labels"]["group"])
