// Runs a job of each kind at CHAINMILL_URL, through types generated from the server's description.
import createClient from "openapi-fetch";
import type { components, paths } from "./schema.js";

declare const process: { env: Record<string, string> };
type Schemas = components["schemas"];

const client = createClient<paths>({ baseUrl: process.env.CHAINMILL_URL });

async function run(request: Schemas["JobRequest"]): Promise<Schemas["Result"]> {
  const body = { ...request, seed: 1 };
  const { data, error } = await client.POST("/v1/jobs", { params: { query: { wait: "1m" } }, body });
  if (!data?.result) throw new Error(JSON.stringify(error ?? data));
  return data.result;
}

const model = { distribution: "normal", params: { mean: 3, sd: 2 } };
const bounded = { parameters: [{ name: "x", prior: "uniform(-7, 13)" }], likelihood: "y ~ normal(x, 2)" };
const requests: Schemas["JobRequest"][] = [
  { model, sampler: { name: "mh" }, draws: 5000, start: { x: 0 } },
  { model, sampler: { name: "de" } },
  { model, sampler: { name: "optimize" } },
  { model: bounded, data: { y: 3 }, sampler: { name: "rejection" } },
];
for (const request of requests) {
  const result = await run(request);
  console.log(request.sampler?.name, Math.round(Number(result.summary[0].mean)));
}

const steps = await run({ model, sampler: { name: "mh" }, draws: 5, per_step: {} });
console.log("per_step", steps.per_step?.x.mean.length);
const sweep = await run({ model, sweep: { list: [{ "/model/params/sd": 1 }, { "/model/params/sd": 3 }] } });
console.log("sweep", sweep.cells?.length);
const trials = await run({ abs: { stopping_rule: "fixed", stimuli: [1, 2], n_sample: 5, lambda: 1, proposal_sd: 1 } });
console.log("abs", trials.abs?.trials);
