// Calls every operation through openapi-fetch. Arguments: the URL and an admin's key.
import { readFileSync, writeFileSync } from "node:fs";
import createClient from "openapi-fetch";
import type { paths } from "./schema.js";

const corpus = "kettles";
const labelConfig = `<View><Text name="text" value="$text"/><Choices name="label" toName="text">
<Choice value="positive"/><Choice value="negative"/></Choices></View>`;

const [baseUrl, key] = process.argv.slice(2);
const api = createClient<paths>({ baseUrl, headers: { Authorization: `Bearer ${key}` } });
const path = { name: corpus };
const params = { path };
const teacher = { path: { name: corpus, teacher: "rules" } };
const report: Record<string, unknown> = {};

// openapi-fetch returns a refusal, where this throws it.
async function must<T>(call: Promise<{ data?: T; error?: { detail: string } }>): Promise<T> {
  const { data, error } = await call;
  if (error) throw new Error(error.detail);
  return data as T;
}

// The body is the file's name, and the serializer sends its bytes.
function file(name: string) {
  const headers = { "Content-Type": "application/octet-stream" };
  return { body: name, bodySerializer: () => readFileSync(name), headers };
}

// Register a corpus, and upload files to it.
await must(api.POST("/corpora", { body: { name: corpus, classes: ["positive", "negative"] } }));
await must(api.PATCH("/corpora/{name}", { params, body: { settings: { c: 0.5 } } }));
const documents = await must(
  api.POST("/corpora/{name}/documents", {
    params: { path, query: { text_column: ["review"] } },
    ...file("documents.csv"),
  }),
);
const labels = await must(api.POST("/corpora/{name}/labels", { params, ...file("labels.csv") }));
const answers = await must(
  api.POST("/corpora/{name}/teachers/{teacher}/answers", {
    params: teacher,
    ...file("answers.csv"),
  }),
);
report.uploaded = [documents.added, labels.accepted, answers.accepted];
await must(api.POST("/corpora/{name}/build", { params }));
await must(api.GET("/corpora"));

// Add, change, find and delete documents.
const document = { id: "r9", text: "It came on a Tuesday." };
await must(api.POST("/corpora/{name}/documents", { params, body: { documents: [document] } }));
const change = { id: "r9", selectable: false };
await must(api.PATCH("/corpora/{name}/documents", { params, body: { documents: [change] } }));
const found = await must(
  api.GET("/corpora/{name}/documents", { params: { path, query: { id: ["r1", "r7"] } } }),
);
report.found = found.items.map((item) => item.text);
await must(api.POST("/corpora/{name}/documents/delete", { params, body: { ids: ["r9"] } }));

// Choose documents, and label them.
await must(api.GET("/strategies"));
const where = ["channel=chat", "stars>=4"];
const batch = await must(api.GET("/select", { params: { query: { corpus, where } } }));
report.selected = batch.items.map((item) => item.id);
const annotator = "annotator-1";
await must(api.POST("/select", { params: { query: { corpus, annotator, n: 2 } } }));
report.leased = (await must(api.GET("/corpora/{name}/leases", { params }))).items.length;
await must(api.POST("/corpora/{name}/leases/delete", { params, body: { annotator } }));
const votes = [
  { id: "r5", label: "negative", annotator, comment: "Mixed." },
  { id: "r5", label: "positive", annotator: "annotator-2" },
  { id: "r6", label: "positive", annotator: "script" },
];
await must(api.POST("/corpora/{name}/labels", { params, body: { labels: votes } }));
const theirs = await must(
  api.GET("/corpora/{name}/labels", { params: { path, query: { annotator } } }),
);
report.comment = theirs.items[0].comment;
const inCorpus = { query: { corpus } };
await must(api.POST("/select/stream", { params: inCorpus, body: { texts: ["It hums."] } }));

// Review the team's work.
await must(api.GET("/corpora/{name}/annotators", { params }));
report.conflicts = (await must(api.GET("/corpora/{name}/review", { params }))).conflicts;
await must(api.POST("/corpora/{name}/review", { params: { path, query: { annotator: "lead" } } }));
const retraction = { ids: ["r5"], annotator: "annotator-2" };
await must(api.POST("/corpora/{name}/labels/delete", { params, body: retraction }));

// Label words.
await must(api.GET("/select/words", { params: inCorpus }));
const words = [{ word: "lovely", label: "positive" }];
await must(api.POST("/corpora/{name}/words", { params, body: { words } }));
await must(api.GET("/corpora/{name}/words", { params }));
await must(api.POST("/corpora/{name}/rounds", { params }));
await must(api.POST("/corpora/{name}/words/delete", { params, body: { words: ["lovely"] } }));

// Manage teachers.
await must(
  api.POST("/corpora/{name}/teachers/{teacher}/from-annotator", {
    params: teacher,
    body: { annotator: "script" },
  }),
);
const page = await must(api.GET("/corpora/{name}/teachers/{teacher}/answers", { params: teacher }));
report.answers = page.items.length;
await must(api.GET("/corpora/{name}/teachers", { params }));
await must(api.DELETE("/corpora/{name}/teachers/{teacher}", { params: teacher }));

// Predict, and download the results.
const texts = ["Lovely and fast.", "It leaks."];
const predictions = await must(api.POST("/predict", { params: inCorpus, body: { texts } }));
report.predicted = predictions.items.map((item) => item.label);
await must(api.GET("/predict", { params: { query: { corpus, top_k: 1 } } }));
report.advice = (await must(api.GET("/corpora/{name}/progress", { params }))).stopping.advice;
report.labelled = (await must(api.GET("/corpora/{name}", { params }))).counts.labelled;
for (const format of ["csv", "jsonl"] as const) {
  const options = { params: { path, query: { format } }, parseAs: "arrayBuffer" } as const;
  const bytes = await must(api.GET("/corpora/{name}/export", options));
  writeFileSync(`export.${format}`, Buffer.from(bytes));
}
const model = await must(api.GET("/corpora/{name}/model", { params, parseAs: "arrayBuffer" }));
writeFileSync("model.npz", Buffer.from(model));

// These are for Label Studio, load balancers and Prometheus.
await must(api.GET("/corpora/{name}/label-studio/health", { params }));
await must(api.POST("/corpora/{name}/label-studio/setup", { params }));
await must(api.GET("/corpora/{name}/label-studio/versions", { params }));
const tasks = { tasks: [{ data: { text: "It leaks." } }], label_config: labelConfig };
await must(api.POST("/corpora/{name}/label-studio/predict", { params, body: tasks }));
await must(api.POST("/corpora/{name}/label-studio/webhook", { params }));
await must(api.GET("/healthz"));
await must(api.GET("/readyz"));
await must(api.GET("/metrics", { parseAs: "text" }));

// Delete the corpus, and read an error.
await must(api.DELETE("/corpora/{name}", { params }));
const { error } = await api.GET("/corpora/{name}", { params });
report.error = error?.type;

console.log(JSON.stringify(report));
