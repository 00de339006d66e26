# Settings for openapi-generator: see docs/how-to/clients.md.
generatorName: go
packageName: nextlabel
globalProperties:
  # Gives an upload one method for JSON and others for a file.
  splitOperationsByContentType: true
  # They test nothing, and need a module from outside the standard library.
  apiTests: false
additionalProperties:
  # The client is a package of your own module.
  withGoMod: false
  # A later version of the service may add fields to a reply.
  disallowAdditionalPropertiesIfNotPresent: false
modelNameMappings:
  # The constructor of `Corpus` is called `NewCorpus`, so no type can be.
  NewAnswer: AnswerInput
  NewAnswers: AnswersInput
  NewCorpus: CorpusInput
  NewDocument: DocumentInput
  NewDocumentAnswer: DocumentAnswerInput
  NewDocuments: DocumentsInput
  NewLabel: LabelInput
  NewLabels: LabelsInput
  NewVote: VoteInput
  NewWord: WordInput
  NewWords: WordsInput
  # This and the two mappings below make ids and classes plain strings.
  StringOrInteger: String
schemaMappings:
  StringOrInteger: String
typeMappings:
  String: string
