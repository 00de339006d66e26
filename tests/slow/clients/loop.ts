// The whole loop through openapi-fetch. Arguments: URL, key, labelled file.
import { readFileSync } from "node:fs";
import createClient from "openapi-fetch";
import type { paths } from "./schema.js";

const [baseUrl, key, file] = process.argv.slice(2);
const rows: { id: string; text: string; label: string }[] = readFileSync(file, "utf8")
  .trim()
  .split("\n")
  .map((line) => JSON.parse(line));
const answers = new Map(rows.map((row) => [row.id, row.label]));
const api = createClient<paths>({ baseUrl, headers: { Authorization: `Bearer ${key}` } });
const params = { path: { name: "c" } };

async function must<T>(call: Promise<{ data?: T; error?: { detail: string } }>): Promise<T> {
  const { data, error } = await call;
  if (data === undefined) throw new Error(error?.detail);
  return data;
}

await must(api.POST("/corpora", { body: { name: "c", classes: ["positive", "negative"] } }));
const documents = rows.map(({ id, text }) => ({ id, text }));
const { added } = await must(api.POST("/corpora/{name}/documents", { params, body: { documents } }));
const words = [{ word: "lovely", label: "positive" }];
await must(api.POST("/corpora/{name}/words", { params, body: { words } }));
let last = "";
for (let round = 0; round < 4; round++) {
  const { items } = await must(api.GET("/select", { params: { query: { corpus: "c", n: 15 } } }));
  const labels = items.map(({ id }) => ({ id, label: answers.get(id) }));
  await must(api.POST("/corpora/{name}/labels", { params, body: { labels } }));
  await must(api.POST("/corpora/{name}/rounds", { params }));
  last = items[0].id;
}
await must(api.POST("/corpora/{name}/labels/delete", { params, body: { ids: [last] } }));

const texts = ["Great, I love it.", "Poor, a waste of money."];
const page = { params: { ...params, query: { limit: 7 } } };
const report = {
  added,
  labelled: (await must(api.GET("/corpora/{name}", { params }))).counts.labelled,
  listed: (await must(api.GET("/corpora/{name}/documents", page))).items.length,
  predicted: (await must(api.POST("/predict", { body: { texts } }))).items.map((item) => item.label),
  refused: (await api.GET("/select", { params: { query: { corpus: "none" } } })).error?.status,
  deleted: (await api.DELETE("/corpora/{name}", { params })).response.status,
};
console.log(JSON.stringify(report));
