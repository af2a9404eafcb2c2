// The server's description of itself.

import { json } from "./api.js";

export const spec = await json("/openapi.json");

/** Follows a reference, if the object is one or wraps one. */
export function resolve(object) {
  if (object.allOf?.length === 1) return { ...resolve(object.allOf[0]), ...object, allOf: undefined };
  return object.$ref ? object.$ref.split("/").slice(1).reduce((parent, key) => parent[key], spec) : object;
}
