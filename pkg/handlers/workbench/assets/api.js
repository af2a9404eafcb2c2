// Calls to the public API. A token travels only in the Authorization header, which is why event
// streams, plots and downloads are all fetched rather than linked to.

/** An RFC 9457 problem document, from the server or from reading the form. */
export class Problem extends Error {
  constructor(document) {
    super(document.detail);
    Object.assign(this, document);
  }
}

export const token = {
  get: () => sessionStorage.getItem("token") ?? "",
  set: (value) => sessionStorage.setItem("token", value),
};

/** Returns the response to a path under the page's own, or throws. A 401 also fires "unauthorized" at the window. */
export async function call(path, options = {}) {
  const headers = new Headers(token.get() ? { Authorization: `Bearer ${token.get()}` } : {});
  const response = await fetch(`.${path}`, { ...options, headers }).catch((error) => {
    throw error.name === "AbortError" ? error : new Problem({ detail: "The server cannot be reached." });
  });
  if (response.ok) return response;
  const problem = new Problem(await response.json().catch(() => ({ status: response.status, detail: `The reply was ${response.status} ${response.statusText}.` })));
  if (response.status === 401) dispatchEvent(new CustomEvent("unauthorized", { detail: problem }));
  throw problem;
}

export const json = async (path, options) => (await call(path, options)).json();

export const post = (path, body, signal) => json(path, { method: "POST", body: JSON.stringify(body), signal });

export const jobPath = (id) => `/v1/jobs/${encodeURIComponent(id)}`;

/** Yields the data of each event of a stream. The server writes it as one line of JSON, which may span many chunks. */
async function* events(path, signal) {
  const reader = (await call(path, { signal })).body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (let chunk; !(chunk = await reader.read()).done;) {
    const lines = chunk.value.split("\n");
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop();
    for (const line of lines.filter((text) => text.startsWith("data:"))) {
      signal.throwIfAborted();
      yield JSON.parse(line.slice("data:".length));
    }
  }
}

export const ended = ({ state }) => state !== "queued" && state !== "running";

/** Yields a job at each of its events, until it has ended. A job outlives a restart of the server, so a lost stream is opened again. */
export async function* follow(id, signal, onLost) {
  for (;;) {
    try {
      for await (const job of events(`${jobPath(id)}/events?include=preview`, signal)) {
        yield job;
        if (ended(job)) return;
      }
      await call(jobPath(id), { signal }); // a stream cannot say why it ended early
    } catch (error) {
      if (signal.aborted || (error.status < 500 && error.status !== 429)) throw error;
    }
    onLost();
    await new Promise((resolve) => setTimeout(resolve, 1000));
  }
}

/** Saves the reply to a path as a file. */
export async function download(path, name) {
  const url = URL.createObjectURL(await (await call(path)).blob());
  Object.assign(document.createElement("a"), { href: url, download: name }).click();
  URL.revokeObjectURL(url);
}
