# Settings for openapi-generator: see docs/how-to/clients.md.
generatorName: java
library: native
globalProperties:
  # Gives an upload one method for JSON and others for a file.
  splitOperationsByContentType: true
additionalProperties:
  # A later version of the service may add fields to a reply.
  disallowAdditionalPropertiesIfNotPresent: false
  # A builder, where an upload would take more than twenty arguments.
  useSingleRequestParameter: true
  # Does without a library, but a null field is then left out of a request.
  openApiNullable: false
  # Its code does not compile with the mapping below.
  supportUrlQuery: false
  invokerPackage: nextlabel
  apiPackage: nextlabel.api
  modelPackage: nextlabel.model
schemaMappings:
  # Makes ids and classes plain strings.
  StringOrInteger: String
