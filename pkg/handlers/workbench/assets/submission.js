// Submitting a request and its data, or writing that as curl. Data stays the text that was written,
// since parsing would turn the real 1.0 into an integer and refuse a bare NaN.

import { json, Problem, token } from "./api.js";

function isObject(text) {
  try {
    return JSON.parse(text).constructor === Object;
  } catch {
    return false;
  }
}

/** Returns the parts of an upload. Data is within the request where it can be. */
function parts(request, { text, file }) {
  const fields = JSON.stringify(request, null, 2);
  if (!text.trim()) return { request: fields, data: file };
  if (file && !isObject(text)) throw new Problem({ pointer: "/beside", detail: 'beside a file this must be a JSON object, such as {"K": 3}, or empty' });
  if (!isObject(text)) return { request: fields, data: text };
  return { request: `${fields.slice(0, -2)},\n  "data": ${text.trim().replaceAll("\n", "\n  ")}\n}`, data: file };
}

export async function submit(request, data) {
  // A browser will not read a file that was saved again, and fetch would report that as a fault of the network.
  await data.file?.slice(0, 1).arrayBuffer().catch(() => {
    throw new Problem({ detail: `${data.file.name} has changed or moved since it was chosen. Choose it again.` });
  });
  const form = new FormData();
  for (const [name, part] of Object.entries(parts(request, data))) {
    if (part) form.append(name, new Blob([part]));
  }
  return json(`/v1/jobs?${new URLSearchParams(data.query)}`, { method: "POST", body: form }).catch((problem) => {
    // The request was written here, so what cannot be parsed is the data.
    throw problem.code === "malformed" ? Object.assign(problem, { pointer: "/data" }) : problem;
  });
}

const quote = (text) => `'${text.replaceAll("'", "'\\''")}'`;

export function curl(request, data) {
  const upload = parts(request, data);
  const words = [`curl ${quote(new URL(`v1/jobs?${new URLSearchParams({ wait: "5m", ...data.query })}`, location).href)}`];
  if (token.get()) words.push('-H "Authorization: Bearer $TOKEN"');
  if (!upload.data) return [...words, `-d ${quote(upload.request)}`].join(" \\\n  ");
  words.push(`--form-string ${quote(`request=${upload.request}`)}`);
  words.push(data.file ? `-F ${quote(`data=@"${data.file.name.replace(/["\\]/g, "\\$&")}"`)}` : `--form-string ${quote(`data=${data.text}`)}`);
  return words.join(" \\\n  ");
}
