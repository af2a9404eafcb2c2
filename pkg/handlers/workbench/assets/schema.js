// The server's description of itself.

import { json } from "./api.js";

export const spec = await json("/openapi.json");

/** Follows a reference, if the object is one or wraps one. */
export function resolve(object) {
  if (object.allOf?.length === 1) return { ...resolve(object.allOf[0]), ...object, allOf: undefined };
  return object.$ref ? object.$ref.split("/").slice(1).reduce((parent, key) => parent[key], spec) : object;
}

/** Returns the values that a GET route allows for a parameter, and none if there is no such route. */
export function choices(path, name) {
  const item = spec.paths[path];
  const parameters = [...item?.parameters ?? [], ...item?.get.parameters ?? []].map(resolve);
  return parameters.filter((parameter) => parameter.name === name).flatMap((parameter) => resolve(parameter.schema).enum);
}
