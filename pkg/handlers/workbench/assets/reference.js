// The API's reference, rendered from the server's description of itself.

import { byId, el, fill, prose, table } from "./dom.js";
import { resolve, spec } from "./schema.js";

const joined = (items, separator) => items.map((item, i) => [i > 0 && separator, item]);
const paragraphs = (text = "") => text.split("\n\n").filter(Boolean).map((paragraph) => el("p", {}, prose(paragraph)));
const code = (value) => el("code", {}, typeof value === "string" ? value : JSON.stringify(value));

function typeOf(schema) {
  if (schema.$ref) {
    const name = schema.$ref.split("/").at(-1);
    return el("a", { href: `#schema-${name}` }, name);
  }
  const alternatives = schema.oneOf ?? schema.anyOf ?? schema.allOf;
  if (alternatives) return joined(alternatives.map(typeOf), " or ");
  if (schema.enum) return joined(schema.enum.map(code), ", ");
  if (schema.items) return ["list of ", typeOf(schema.items)];
  if (schema.additionalProperties instanceof Object) return ["names to ", typeOf(schema.additionalProperties)];
  return schema.format === "binary" ? "file" : schema.type ?? "any";
}

function limits(schema) {
  return [
    [schema.exclusiveMinimum ? "Above" : "At least", schema.minimum],
    // Larger maxima are only those of the integer types.
    [schema.exclusiveMaximum ? "Below" : "At most", schema.maximum < 2 ** 31 - 1 ? schema.maximum : undefined],
    ["Default", schema.default ?? schema["x-default"]],
    ["Example", schema.example],
  ].filter(([, value]) => value !== undefined).map(([name, value]) => [` ${name} `, code(value), "."]);
}

const row = (name, required, schema, description) => [
  [code(name), required && el("span", { class: "required" }, " required")],
  [typeOf(schema), schema.nullable && " or null"],
  [prose(description), limits(schema)],
];

/** Lists an object's fields, and those of the unnamed objects within it. */
function fieldRows(schema, prefix = "") {
  if (schema.items) return fieldRows(schema.items, prefix.replace(/\.$/, "[]."));
  return Object.entries(schema.properties ?? {}).flatMap(([name, property]) => [
    row(prefix + name, schema.required?.includes(name), property, property.description),
    ...fieldRows(property, `${prefix}${name}.`),
  ]);
}

const fieldTable = (heading, rows) => rows.length > 0 && table(`${heading}s`, [heading, "type", "meaning"], rows);

const contents = (content = {}) => Object.entries(content).map(([mediaType, { schema = {}, example }]) => [
  el("p", { class: "media" }, code(mediaType), " ", typeOf(schema)),
  paragraphs(schema.description),
  fieldTable("field", fieldRows(schema)),
  example && el("pre", {}, JSON.stringify(example, null, 2)),
]);

function route(path, method, operation, shared = []) {
  const parameters = [...shared, ...operation.parameters ?? []].map(resolve);
  const name = () => [el("span", { class: `method ${method}` }, method.toUpperCase()), " ", el("span", {}, path)];
  return {
    id: operation.operationId,
    name,
    body: [
      el("p", { class: "lead" }, `${operation.summary}.`, operation.security?.length === 0 && " It needs no token."),
      paragraphs(operation.description),
      fieldTable("parameter", parameters.map((p) => row(p.name, p.required, p.schema, p.description))),
      operation.requestBody && [el("h4", {}, "Body"), contents(resolve(operation.requestBody).content)],
      Object.entries(operation.responses).filter(([status]) => status !== "default").map(([status, response]) => [
        el("h4", {}, `Reply ${status}`), paragraphs(resolve(response).description), contents(resolve(response).content),
      ]),
    ],
  };
}

const routes = Object.entries(spec.paths).flatMap(([path, { parameters, ...operations }]) =>
  Object.entries(operations).map(([method, operation]) => route(path, method, operation, parameters)));

const schemas = Object.entries(spec.components.schemas).map(([name, schema]) => ({
  id: `schema-${name}`,
  name: () => name,
  body: [paragraphs(schema.description), fieldTable("field", fieldRows(schema)) || el("p", {}, typeOf(schema), schema.nullable && " or null")],
}));

const chapters = Object.entries({ Routes: routes, Schemas: schemas });
for (const entry of [...routes, ...schemas]) {
  entry.link = el("li", {}, el("a", { href: `#${entry.id}` }, entry.name()));
  entry.article = el("article", { id: entry.id, class: "card" }, el("h3", {}, entry.name()), entry.body);
}

const { Problem } = spec.components.responses;
fill(byId("contents"), chapters.map(([heading, entries]) => [el("h2", {}, heading), el("ul", {}, entries.map(({ link }) => link))]));
fill(byId("reference"),
  el("section", { class: "card" }, el("h2", {}, "API reference"), paragraphs(spec.info.description),
    el("h4", {}, "Tokens"), el("p", {}, "Sent as ", code("Authorization: Bearer TOKEN"), ". ", prose(spec.components.securitySchemes.token.description)),
    el("h4", {}, "Errors"), paragraphs(Problem.description), contents(Problem.content),
    el("p", {}, "For tools: ", el("a", { href: "openapi.yaml" }, "openapi.yaml"), " and ", el("a", { href: "openapi.json" }, "openapi.json"), ".")),
  chapters.map(([heading, entries]) => [el("h2", {}, heading), entries.map(({ article }) => article)]));

byId("filter").addEventListener("input", ({ target }) => {
  for (const { link, article } of [...routes, ...schemas]) link.hidden = !article.textContent.toLowerCase().includes(target.value.toLowerCase());
});
byId(location.hash.slice(1))?.scrollIntoView();
