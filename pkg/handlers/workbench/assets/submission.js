// A request and its data as a body, and as a curl command. Data stays the text that was written,
// since parsing would turn the real 1.0 into an integer and refuse a bare NaN.

import { Problem, token } from "./api.js";

function isObject(text) {
  try {
    return JSON.parse(text).constructor === Object;
  } catch {
    return false;
  }
}

/** Returns the parts of an upload. Data is within the request where it can be. */
function parts(request, { text, file }) {
  const json = JSON.stringify(request, null, 2);
  if (!text.trim()) return { request: json, data: file };
  if (file && !isObject(text)) throw new Problem({ pointer: "/beside", detail: 'beside a file this must be a JSON object, such as {"K": 3}, or empty' });
  if (!isObject(text)) return { request: json, data: text };
  return { request: `${json.slice(0, -2)},\n  "data": ${text.trim().replaceAll("\n", "\n  ")}\n}`, data: file };
}

export function body(request, data) {
  const form = new FormData();
  for (const [name, part] of Object.entries(parts(request, data))) {
    if (part) form.append(name, new Blob([part]));
  }
  return form;
}

const quote = (text) => `'${text.replaceAll("'", "'\\''")}'`;

export function curl(request, data) {
  const upload = parts(request, data);
  const words = [`curl ${quote(new URL("v1/jobs?wait=5m", location).href)}`];
  if (token.get()) words.push('-H "Authorization: Bearer $TOKEN"');
  if (!upload.data) return [...words, `-d ${quote(upload.request)}`].join(" \\\n  ");
  words.push(`--form-string ${quote(`request=${upload.request}`)}`);
  words.push(data.file ? `-F ${quote(`data=@"${data.file.name.replace(/["\\]/g, "\\$&")}"`)}` : `--form-string ${quote(`data=${data.text}`)}`);
  return words.join(" \\\n  ");
}
