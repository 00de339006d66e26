// Calls every operation through openapi-generator's client. Arguments: the URL and an admin's key.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"log"
	"net/http"
	"os"

	"tour/nextlabel"
)

const corpus = "kettles"
const labelConfig = `<View><Text name="text" value="$text"/><Choices name="label" toName="text">
<Choice value="positive"/><Choice value="negative"/></Choices></View>`

func check(err error) {
	var refusal *nextlabel.GenericOpenAPIError
	if errors.As(err, &refusal) {
		log.Panicf("%v %s", refusal, refusal.Body())
	}
	if err != nil {
		log.Panic(err)
	}
}

func must[T any](reply T, _ *http.Response, err error) T {
	check(err)
	return reply
}

func file(name string) *os.File {
	opened, err := os.Open(name)
	check(err)
	return opened
}

// A download arrives as a temporary file.
func save(download *os.File, name string) {
	defer os.Remove(download.Name())
	defer download.Close()
	data, err := io.ReadAll(download)
	check(err)
	check(os.WriteFile(name, data, 0o644))
}

func label(id, class, annotator string) nextlabel.LabelInput {
	made := nextlabel.LabelInput{Id: id}
	made.SetLabel(class)
	made.SetAnnotator(annotator)
	return made
}

func each[T, U any](items []T, get func(*T) U) []U {
	var values []U
	for _, item := range items {
		values = append(values, get(&item))
	}
	return values
}

func main() {
	config := nextlabel.NewConfiguration()
	config.Servers = nextlabel.ServerConfigurations{{URL: os.Args[1]}}
	api := nextlabel.NewAPIClient(config)
	ctx := context.WithValue(context.Background(), nextlabel.ContextAccessToken, os.Args[2])
	report := map[string]any{}

	// Register a corpus, and upload files to it.
	registration := nextlabel.CorpusInput{Name: corpus, Classes: []string{"positive", "negative"}}
	must(api.CorporaAPI.CreateCorpus(ctx).CorpusInput(registration).Execute())
	tuning := nextlabel.CorpusChange{Settings: &nextlabel.Settings{C: nextlabel.PtrFloat64(0.5)}}
	must(api.CorporaAPI.UpdateCorpus(ctx, corpus).CorpusChange(tuning).Execute())
	documents := must(api.DocumentsAPI.AddDocumentsWithFormData(ctx, corpus).
		File(file("documents.csv")).TextColumn([]string{"review"}).Execute())
	labels := must(api.LabelsAPI.AddLabelsWithFormData(ctx, corpus).
		File(file("labels.csv")).Execute())
	answers := must(api.TeachersAPI.AddAnswersWithFormData(ctx, corpus, "rules").
		File(file("answers.csv")).Execute())
	report["uploaded"] = []int64{documents.Added, labels.Accepted, answers.Accepted}
	must(api.CorporaAPI.BuildCorpus(ctx, corpus).Execute())
	must(api.CorporaAPI.ListCorpora(ctx).Execute())

	// Add, change, find and delete documents.
	document := nextlabel.DocumentInput{}
	document.SetId("r9")
	document.SetText("It came on a Tuesday.")
	more := nextlabel.DocumentsInput{Documents: []nextlabel.DocumentInput{document}}
	must(api.DocumentsAPI.AddDocumentsWithJson(ctx, corpus).DocumentsInput(more).Execute())
	change := nextlabel.DocumentChange{Id: "r9"}
	change.SetSelectable(false)
	changes := nextlabel.DocumentChanges{Documents: []nextlabel.DocumentChange{change}}
	must(api.DocumentsAPI.UpdateDocuments(ctx, corpus).DocumentChanges(changes).Execute())
	found := must(api.DocumentsAPI.ListDocuments(ctx, corpus).Id([]string{"r1", "r7"}).Execute())
	report["found"] = each(found.Items, (*nextlabel.Document).GetText)
	ids := nextlabel.Ids{Ids: []string{"r9"}}
	must(api.DocumentsAPI.DeleteDocuments(ctx, corpus).Ids(ids).Execute())

	// Choose documents, and label them.
	must(api.StrategiesAPI.ListStrategies(ctx).Execute())
	where := []string{"channel=chat", "stars>=4"}
	batch := must(api.SelectAPI.SelectDocuments(ctx).Corpus(corpus).Where(where).Execute())
	report["selected"] = each(batch.Items, (*nextlabel.Selected).GetId)
	must(api.SelectAPI.LeaseDocuments(ctx).Corpus(corpus).Annotator("annotator-1").N(2).Execute())
	report["leased"] = len(must(api.TeamAPI.ListLeases(ctx, corpus).Execute()).Items)
	release := nextlabel.Release{}
	release.SetAnnotator("annotator-1")
	must(api.TeamAPI.DeleteLeases(ctx, corpus).Release(release).Execute())
	votes := nextlabel.LabelsInput{Labels: []nextlabel.LabelInput{
		label("r5", "negative", "annotator-1"),
		label("r5", "positive", "annotator-2"),
		label("r6", "positive", "script"),
	}}
	votes.Labels[0].SetComment("Mixed.")
	must(api.LabelsAPI.AddLabelsWithJson(ctx, corpus).LabelsInput(votes).Execute())
	theirs := must(api.LabelsAPI.ListLabels(ctx, corpus).Annotator("annotator-1").Execute())
	report["comment"] = theirs.Items[0].GetComment()
	arrivals := nextlabel.Arrivals{Texts: []string{"It hums."}}
	must(api.StreamAPI.SelectFromStream(ctx).Corpus(corpus).Arrivals(arrivals).Execute())

	// Review the team's work.
	must(api.TeamAPI.ListAnnotators(ctx, corpus).Execute())
	report["conflicts"] = must(api.TeamAPI.ReviewLabels(ctx, corpus).Execute()).Conflicts
	must(api.TeamAPI.LeaseReviews(ctx, corpus).Annotator("lead").Execute())
	retraction := nextlabel.Retraction{Ids: []string{"r5"}}
	retraction.SetAnnotator("annotator-2")
	must(api.LabelsAPI.DeleteLabels(ctx, corpus).Retraction(retraction).Execute())

	// Label words.
	must(api.WordQueriesAPI.SelectWords(ctx).Corpus(corpus).Execute())
	word := nextlabel.WordInput{Word: "lovely"}
	word.SetLabel("positive")
	words := nextlabel.WordsInput{Words: []nextlabel.WordInput{word}}
	must(api.WordsAPI.AddWords(ctx, corpus).WordsInput(words).Execute())
	must(api.WordsAPI.ListWords(ctx, corpus).Execute())
	must(api.CorporaAPI.EndRound(ctx, corpus).Execute())
	unwanted := nextlabel.WordList{Words: []string{"lovely"}}
	must(api.WordsAPI.DeleteWords(ctx, corpus).WordList(unwanted).Execute())

	// Manage teachers.
	conversion := nextlabel.Conversion{}
	conversion.SetAnnotator("script")
	must(api.TeachersAPI.ConvertAnnotator(ctx, corpus, "rules").Conversion(conversion).Execute())
	report["answers"] = len(must(api.TeachersAPI.ListAnswers(ctx, corpus, "rules").Execute()).Items)
	must(api.TeachersAPI.ListTeachers(ctx, corpus).Execute())
	_, err := api.TeachersAPI.DeleteTeacher(ctx, corpus, "rules").Execute()
	check(err)

	// Predict, and download the results.
	question := nextlabel.Question{Texts: []string{"Lovely and fast.", "It leaks."}}
	predictions := must(api.PredictAPI.Predict(ctx).Corpus(corpus).Question(question).Execute())
	report["predicted"] = each(predictions.Items, (*nextlabel.Prediction).GetLabel)
	must(api.PredictAPI.ListPredictions(ctx).Corpus(corpus).TopK(1).Execute())
	report["advice"] = must(api.ResultsAPI.GetProgress(ctx, corpus).Execute()).Stopping.Advice
	report["labelled"] = must(api.CorporaAPI.GetCorpus(ctx, corpus).Execute()).Counts.Labelled
	for _, format := range []string{"csv", "jsonl"} {
		export := must(api.ResultsAPI.ExportDocuments(ctx, corpus).Format(format).Execute())
		save(export, "export."+format)
	}
	save(must(api.ResultsAPI.ExportModel(ctx, corpus).Execute()), "model.npz")

	// These are for Label Studio, load balancers and Prometheus.
	must(api.LabelStudioSignalsAPI.CheckBackend(ctx, corpus).Execute())
	must(api.LabelStudioAPI.SetUpBackend(ctx, corpus).Execute())
	must(api.LabelStudioAPI.ListBackendVersions(ctx, corpus).Execute())
	task := nextlabel.Task{Data: map[string]any{"text": "It leaks."}}
	tasks := nextlabel.Tasks{Tasks: []nextlabel.Task{task}, LabelConfig: labelConfig}
	must(api.LabelStudioAPI.PrefillTasks(ctx, corpus).Tasks(tasks).Execute())
	must(api.LabelStudioSignalsAPI.AcknowledgeWebhook(ctx, corpus).Execute())
	must(api.HealthAPI.CheckHealth(ctx).Execute())
	must(api.HealthAPI.CheckReadiness(ctx).Execute())
	must(api.MetricsAPI.GetMetrics(ctx).Execute())

	// Delete the corpus, and read an error.
	_, err = api.CorporaAPI.DeleteCorpus(ctx, corpus).Execute()
	check(err)
	_, _, err = api.CorporaAPI.GetCorpus(ctx, corpus).Execute()
	var refusal *nextlabel.GenericOpenAPIError
	if errors.As(err, &refusal) {
		report["error"] = refusal.Model().(nextlabel.Problem).Type
	}

	check(json.NewEncoder(os.Stdout).Encode(report))
}
