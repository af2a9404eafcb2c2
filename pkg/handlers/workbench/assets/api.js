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

export const jobPath = (id) => `/v1/jobs/${encodeURIComponent(id)}`;

/** Yields a job at each of its events, until it has ended. A stream that ends before then is opened again. */
export async function* follow(id, signal) {
  for (;;) {
    const { body } = await call(`${jobPath(id)}/events?include=preview`, { signal });
    const reader = body.pipeThrough(new TextDecoderStream()).getReader();
    let pending = "";
    for (let chunk; !(chunk = await reader.read()).done;) {
      const events = (pending + chunk.value).split("\n\n");
      pending = events.pop();
      for (const event of events) {
        const [, name, data] = event.match(/^event: (\w+)\ndata: (.*)$/s);
        signal.throwIfAborted();
        yield JSON.parse(data);
        if (name === "done") return;
      }
    }
    await new Promise((resolve) => setTimeout(resolve, 1000));
  }
}

/** Saves the reply to a path as a file. */
export async function download(path, name) {
  const url = URL.createObjectURL(await (await call(path)).blob());
  Object.assign(document.createElement("a"), { href: url, download: name }).click();
  URL.revokeObjectURL(url);
}
