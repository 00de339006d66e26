# Settings for openapi-generator: see docs/how-to/clients.md.
generatorName: csharp
packageName: Nextlabel
globalProperties:
  # Gives an upload one method for JSON and others for a file.
  splitOperationsByContentType: true
modelNameMappings:
  # These are also names of .NET's own types.
  File: FileReport
  Task: LabelStudioTask
schemaMappings:
  # Makes ids and classes plain strings.
  StringOrInteger: String
