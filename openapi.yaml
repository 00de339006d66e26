# Generated from the code by `make openapi`.
info:
  description: 'Tells a labelling tool which texts people should label next. Register a corpus, then repeat:

    `GET /select` or, for a team, `POST /select`, and post the labels. `/predict`

    answers at any time.


    Writes are all or nothing and safe to repeat. Errors are RFC 9457 problem details.


    Once any API key exists, send one as a Bearer token or a Basic password. Each operation names, in

    `x-role`, the least role that it needs: `read-only`, `annotator` or `admin`.

    '
  license:
    name: MIT
    identifier: MIT
  title: nextlabel
  version: 0.2.0
security:
- bearer: []
- basic: []
paths:
  /corpora:
    post:
      responses:
        '422':
          $ref: '#/components/responses/Problem422'
        '201':
          description: Created
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Registered'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '409':
          $ref: '#/components/responses/Problem409'
        '413':
          $ref: '#/components/responses/Problem413'
        '429':
          $ref: '#/components/responses/Problem429'
        '503':
          $ref: '#/components/responses/Problem503'
        '507':
          $ref: '#/components/responses/Problem507'
        '200':
          description: The same registration had been made before.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Registered'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/NewCorpus'
            example:
              name: kettles
              classes:
              - positive
              - negative
              lexicon: vader
              documents:
              - id: r1
                text: Boils fast and looks lovely.
              - id: r2
                text: The lid broke within a week.
      summary: Register a corpus
      description: It may start empty, and have files added to it with `POST /corpora/{name}/documents`.
      tags:
      - corpora
      operationId: create_corpus
      x-role: admin
    get:
      parameters:
      - in: query
        name: limit
        description: Items on a page.
        schema:
          type: integer
          default: 100
          minimum: 1
          maximum: 10000
          format: int64
        required: false
      - in: query
        name: cursor
        description: The `next` of the page before.
        schema:
          type: string
        required: false
      responses:
        '422':
          $ref: '#/components/responses/Problem422'
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/CorpusPage'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '409':
          $ref: '#/components/responses/Problem409'
        '414':
          $ref: '#/components/responses/Problem414'
        '429':
          $ref: '#/components/responses/Problem429'
        '503':
          $ref: '#/components/responses/Problem503'
      summary: List the corpora
      tags:
      - corpora
      operationId: list_corpora
      x-role: read-only
  /corpora/{name}:
    get:
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Corpus'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '422':
          $ref: '#/components/responses/Problem422'
        '429':
          $ref: '#/components/responses/Problem429'
        '503':
          $ref: '#/components/responses/Problem503'
      summary: Describe a corpus
      tags:
      - corpora
      operationId: get_corpus
      x-role: read-only
    parameters:
    - name: name
      in: path
      description: The name of the corpus.
      example: kettles
      schema:
        type: string
        pattern: ^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$
      required: true
    patch:
      responses:
        '422':
          $ref: '#/components/responses/Problem422'
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Corpus'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '413':
          $ref: '#/components/responses/Problem413'
        '429':
          $ref: '#/components/responses/Problem429'
        '503':
          $ref: '#/components/responses/Problem503'
        '507':
          $ref: '#/components/responses/Problem507'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/CorpusChange'
            example:
              classes:
              - positive
              - negative
              - mixed
              settings:
                c: 0.5
      summary: Change the goal, the classes, their descriptions and rules, the lexicon, settings or encoders
      description: 'What is left out stays as it is. A class can be renamed or merged at any time, and
        labels

        may go on using its old name. It can be dropped only while nothing uses it.


        Naming an encoder pins it as it is now. The last build answers until the next is ready.'
      tags:
      - corpora
      operationId: update_corpus
      x-role: admin
    delete:
      responses:
        '204':
          description: No Content
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '422':
          $ref: '#/components/responses/Problem422'
        '429':
          $ref: '#/components/responses/Problem429'
        '503':
          $ref: '#/components/responses/Problem503'
        '507':
          $ref: '#/components/responses/Problem507'
      summary: Delete a corpus, with its documents and labels
      tags:
      - corpora
      operationId: delete_corpus
      x-role: admin
  /corpora/{name}/build:
    post:
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Corpus'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '413':
          $ref: '#/components/responses/Problem413'
        '422':
          $ref: '#/components/responses/Problem422'
        '429':
          $ref: '#/components/responses/Problem429'
        '503':
          $ref: '#/components/responses/Problem503'
        '507':
          $ref: '#/components/responses/Problem507'
      summary: Build the index in full
      description: 'This tries a failed build again, and learns the words of documents that were added
        to a large

        corpus since its last full build. On a Dask cluster it also shares the shards among the current

        workers. Otherwise it does nothing.'
      tags:
      - corpora
      operationId: build_corpus
      x-role: admin
    parameters:
    - name: name
      in: path
      description: The name of the corpus.
      example: kettles
      schema:
        type: string
        pattern: ^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$
      required: true
  /corpora/{name}/rounds:
    post:
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Round'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '413':
          $ref: '#/components/responses/Problem413'
        '422':
          $ref: '#/components/responses/Problem422'
        '429':
          $ref: '#/components/responses/Problem429'
        '503':
          $ref: '#/components/responses/Problem503'
        '507':
          $ref: '#/components/responses/Problem507'
      summary: End a round
      description: 'The words'' posteriors become their priors for the next round, as in the paper. This
        is

        optional, and has no effect under the `default` preset: new labels count at once without it.'
      tags:
      - corpora
      operationId: end_round
      x-role: admin
    parameters:
    - name: name
      in: path
      description: The name of the corpus.
      example: kettles
      schema:
        type: string
        pattern: ^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$
      required: true
  /corpora/{name}/documents:
    post:
      parameters:
      - in: query
        name: dry_run
        description: True makes every check, shows the first rows in `preview`, and stores nothing.
        schema:
          type: boolean
        required: false
      - in: query
        name: text_column
        description: The column that holds the text, if not `text`. Several are joined, in order.
        schema:
          type: array
          maxItems: 20
          items:
            type: string
        required: false
        explode: true
        style: form
      - in: query
        name: id_column
        description: The column that holds the id, if not `id`. Empty for none.
        schema:
          type: string
        required: false
      - in: query
        name: label_column
        description: The column that holds the class, if not `label` or `labels`. Empty for none. Several
          are a class each, and hold 0 or 1.
        schema:
          type: array
          items:
            type: string
        required: false
        explode: true
        style: form
      - in: query
        name: format
        description: If it is not evident.
        schema:
          type: string
          enum:
          - csv
          - tsv
          - json
          - jsonl
          - text
          - xlsx
          - parquet
          - ris
          - pubmed
          - fasttext
          - files
        required: false
      - in: query
        name: encoding
        description: If the one that was detected is wrong.
        schema:
          type: string
        required: false
      - in: query
        name: delimiter
        description: If not a comma, semicolon, tab or bar.
        schema:
          type: string
        required: false
      - in: query
        name: quotes
        description: False if a quote in a table is just a character.
        schema:
          type: boolean
        required: false
      - in: query
        name: backslashes
        description: Whether one escapes a quote, if that is not evident.
        schema:
          type: boolean
        required: false
      - in: query
        name: sheet
        description: Of a workbook, if several have the right columns.
        schema:
          type: string
        required: false
      - in: query
        name: member
        description: Of a zip archive, to read only that one.
        schema:
          type: string
        required: false
      - in: query
        name: header_row
        description: 'Counted from 1, if it is not evident. 0 if there is none: columns are then 1, 2,
          …'
        schema:
          type: integer
          minimum: 0
          maximum: 1000
          format: int64
        required: false
      - in: query
        name: missing
        description: What stands for no label, if not `NA`, `NaN` and the like. Empty if nothing does.
        schema:
          type: array
          items:
            type: string
        required: false
        explode: true
        style: form
      - in: query
        name: annotator
        description: Whose labels these are, if the file does not say.
        schema:
          type: string
        required: false
      - in: query
        name: vector_column
        description: The column that holds the document's own vector, if not `vector`. Empty for none.
        schema:
          type: string
        required: false
      - in: query
        name: selectable_column
        description: The column that holds whether it may be offered, if not `selectable`. Empty for none.
        schema:
          type: string
        required: false
      - in: query
        name: annotator_column
        description: The column that holds who gave the label, if not `annotator`. Empty for none.
        schema:
          type: string
        required: false
      - in: query
        name: seconds_column
        description: The column that holds how long the label took, if not `seconds`. Empty for none.
        schema:
          type: string
        required: false
      - in: query
        name: skip_column
        description: The column that holds whether it is a skip, if not `skip`. Empty for none.
        schema:
          type: string
        required: false
      - in: query
        name: final_column
        description: The column that holds whether it is a lead's decision, if not `final`. Empty for
          none.
        schema:
          type: string
        required: false
      - in: query
        name: comment_column
        description: The column that holds a comment on the label. In a file of labels, by default `comment`.
          Empty for none.
        schema:
          type: string
        required: false
      - in: query
        name: restore
        description: True also takes labels that have been retracted since.
        schema:
          type: boolean
        required: false
      responses:
        '422':
          $ref: '#/components/responses/Problem422'
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Uploaded'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '413':
          $ref: '#/components/responses/Problem413'
        '414':
          $ref: '#/components/responses/Problem414'
        '429':
          $ref: '#/components/responses/Problem429'
        '503':
          $ref: '#/components/responses/Problem503'
        '507':
          $ref: '#/components/responses/Problem507'
      summary: Add documents
      description: 'Send `{"documents": [...]}` or a file, plain, gzipped or zipped: CSV, TSV, xlsx, Parquet,
        JSON,

        JSON Lines, RIS, a text on each line, or another labelling tool''s export. A known id must come

        with the same text, and its other fields are then updated.'
      tags:
      - documents
      operationId: add_documents
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/NewDocuments'
            example:
              documents:
              - id: r3
                text: Not as quiet as promised.
          application/octet-stream:
            schema:
              type: string
              format: binary
          multipart/form-data:
            schema:
              type: object
              properties:
                file:
                  type: string
                  format: binary
              required:
              - file
      x-role: admin
    parameters:
    - name: name
      in: path
      description: The name of the corpus.
      example: kettles
      schema:
        type: string
        pattern: ^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$
      required: true
    get:
      parameters:
      - in: query
        name: limit
        description: Items on a page.
        schema:
          type: integer
          default: 100
          minimum: 1
          maximum: 10000
          format: int64
        required: false
      - in: query
        name: cursor
        description: The `next` of the page before.
        schema:
          type: string
        required: false
      - in: query
        name: where
        description: A condition on `meta`, such as `channel=chat` or `date>=2026-11-01`. It can also
          have `!=`, `>`, `<` or `<=`. If there are several, all must hold.
        schema:
          type: array
          maxItems: 20
          items:
            type: string
            maxLength: 1000
        required: false
        explode: true
        style: form
      - in: query
        name: q
        description: Words that the text must all have, in any case. `refund*` is any ending.
        schema:
          type: string
          maxLength: 500
        required: false
      - in: query
        name: id
        description: Only these documents.
        schema:
          type: array
          items:
            type: string
        required: false
        explode: true
        style: form
      - in: query
        name: label
        description: Only those that people have given this class.
        schema:
          type: string
        required: false
      - in: query
        name: state
        description: Only these.
        schema:
          type: string
          enum:
          - unlabelled
          - labelled
          - skipped
        required: false
      responses:
        '422':
          $ref: '#/components/responses/Problem422'
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/DocumentPage'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '414':
          $ref: '#/components/responses/Problem414'
        '429':
          $ref: '#/components/responses/Problem429'
        '503':
          $ref: '#/components/responses/Problem503'
      summary: List or search the documents, in the order they were added
      tags:
      - documents
      operationId: list_documents
      x-role: read-only
    patch:
      responses:
        '422':
          $ref: '#/components/responses/Problem422'
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Updated'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '413':
          $ref: '#/components/responses/Problem413'
        '429':
          $ref: '#/components/responses/Problem429'
        '503':
          $ref: '#/components/responses/Problem503'
        '507':
          $ref: '#/components/responses/Problem507'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/DocumentChanges'
            example:
              documents:
              - id: r1
                meta:
                  channel: chat
      summary: Change documents' meta, or whether they are selectable
      description: '`meta` is a JSON Merge Patch (RFC 7396): its fields are added or replaced, null removes
        one,

        and the others stay. If any id is unknown, nothing changes.'
      tags:
      - documents
      operationId: update_documents
      x-role: admin
  /corpora/{name}/documents/delete:
    post:
      responses:
        '422':
          $ref: '#/components/responses/Problem422'
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Deleted'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '413':
          $ref: '#/components/responses/Problem413'
        '429':
          $ref: '#/components/responses/Problem429'
        '503':
          $ref: '#/components/responses/Problem503'
        '507':
          $ref: '#/components/responses/Problem507'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Ids'
            example:
              ids:
              - r3
      summary: Remove documents, with their labels and answers
      tags:
      - documents
      operationId: delete_documents
      x-role: admin
    parameters:
    - name: name
      in: path
      description: The name of the corpus.
      example: kettles
      schema:
        type: string
        pattern: ^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$
      required: true
  /corpora/{name}/labels:
    post:
      parameters:
      - in: query
        name: dry_run
        description: True makes every check, shows the first rows in `preview`, and stores nothing.
        schema:
          type: boolean
        required: false
      - in: query
        name: text_column
        description: The column that holds the text, if not `text`. Several are joined, in order.
        schema:
          type: array
          maxItems: 20
          items:
            type: string
        required: false
        explode: true
        style: form
      - in: query
        name: id_column
        description: The column that holds the id, if not `id`. Empty for none.
        schema:
          type: string
        required: false
      - in: query
        name: label_column
        description: The column that holds the class, if not `label` or `labels`. Empty for none. Several
          are a class each, and hold 0 or 1.
        schema:
          type: array
          items:
            type: string
        required: false
        explode: true
        style: form
      - in: query
        name: format
        description: If it is not evident.
        schema:
          type: string
          enum:
          - csv
          - tsv
          - json
          - jsonl
          - text
          - xlsx
          - parquet
          - ris
          - pubmed
          - fasttext
          - files
        required: false
      - in: query
        name: encoding
        description: If the one that was detected is wrong.
        schema:
          type: string
        required: false
      - in: query
        name: delimiter
        description: If not a comma, semicolon, tab or bar.
        schema:
          type: string
        required: false
      - in: query
        name: quotes
        description: False if a quote in a table is just a character.
        schema:
          type: boolean
        required: false
      - in: query
        name: backslashes
        description: Whether one escapes a quote, if that is not evident.
        schema:
          type: boolean
        required: false
      - in: query
        name: sheet
        description: Of a workbook, if several have the right columns.
        schema:
          type: string
        required: false
      - in: query
        name: member
        description: Of a zip archive, to read only that one.
        schema:
          type: string
        required: false
      - in: query
        name: header_row
        description: 'Counted from 1, if it is not evident. 0 if there is none: columns are then 1, 2,
          …'
        schema:
          type: integer
          minimum: 0
          maximum: 1000
          format: int64
        required: false
      - in: query
        name: missing
        description: What stands for no label, if not `NA`, `NaN` and the like. Empty if nothing does.
        schema:
          type: array
          items:
            type: string
        required: false
        explode: true
        style: form
      - in: query
        name: annotator
        description: Whose labels these are, if the file does not say.
        schema:
          type: string
        required: false
      - in: query
        name: vector_column
        description: The column that holds the document's own vector, if not `vector`. Empty for none.
        schema:
          type: string
        required: false
      - in: query
        name: selectable_column
        description: The column that holds whether it may be offered, if not `selectable`. Empty for none.
        schema:
          type: string
        required: false
      - in: query
        name: annotator_column
        description: The column that holds who gave the label, if not `annotator`. Empty for none.
        schema:
          type: string
        required: false
      - in: query
        name: seconds_column
        description: The column that holds how long the label took, if not `seconds`. Empty for none.
        schema:
          type: string
        required: false
      - in: query
        name: skip_column
        description: The column that holds whether it is a skip, if not `skip`. Empty for none.
        schema:
          type: string
        required: false
      - in: query
        name: final_column
        description: The column that holds whether it is a lead's decision, if not `final`. Empty for
          none.
        schema:
          type: string
        required: false
      - in: query
        name: comment_column
        description: The column that holds a comment on the label. In a file of labels, by default `comment`.
          Empty for none.
        schema:
          type: string
        required: false
      - in: query
        name: restore
        description: True also takes labels that have been retracted since.
        schema:
          type: boolean
        required: false
      responses:
        '422':
          $ref: '#/components/responses/Problem422'
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/LabelsTaken'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '413':
          $ref: '#/components/responses/Problem413'
        '414':
          $ref: '#/components/responses/Problem414'
        '429':
          $ref: '#/components/responses/Problem429'
        '503':
          $ref: '#/components/responses/Problem503'
        '507':
          $ref: '#/components/responses/Problem507'
      summary: Label or skip documents
      description: 'Send `{"labels": [...]}`, or a file with a column of labels and one of ids or texts.
        An

        annotator''s latest label of a document stands, by its `time` if it has one. Labels that name
        no

        annotator count as those of one person.'
      tags:
      - labels
      operationId: add_labels
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/NewLabels'
            example:
              labels:
              - id: r1
                label: positive
              - id: r2
                label: negative
          application/octet-stream:
            schema:
              type: string
              format: binary
          multipart/form-data:
            schema:
              type: object
              properties:
                file:
                  type: string
                  format: binary
              required:
              - file
      x-role: annotator
    parameters:
    - name: name
      in: path
      description: The name of the corpus.
      example: kettles
      schema:
        type: string
        pattern: ^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$
      required: true
    get:
      parameters:
      - in: query
        name: limit
        description: Items on a page.
        schema:
          type: integer
          default: 100
          minimum: 1
          maximum: 10000
          format: int64
        required: false
      - in: query
        name: cursor
        description: The `next` of the page before.
        schema:
          type: string
        required: false
      - in: query
        name: annotator
        description: Only theirs. Empty for the labels that name no annotator.
        schema:
          type:
          - string
          - 'null'
        required: false
      responses:
        '422':
          $ref: '#/components/responses/Problem422'
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/LabelPage'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '414':
          $ref: '#/components/responses/Problem414'
        '429':
          $ref: '#/components/responses/Problem429'
        '503':
          $ref: '#/components/responses/Problem503'
      summary: List the labels and skips of every annotator, or of one, by document
      tags:
      - labels
      operationId: list_labels
      x-role: read-only
  /corpora/{name}/labels/delete:
    post:
      responses:
        '422':
          $ref: '#/components/responses/Problem422'
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Retracted'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '413':
          $ref: '#/components/responses/Problem413'
        '429':
          $ref: '#/components/responses/Problem429'
        '503':
          $ref: '#/components/responses/Problem503'
        '507':
          $ref: '#/components/responses/Problem507'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Retraction'
            example:
              ids:
              - r2
      summary: Retract labels and skips
      description: 'A document that is left with no label is on offer again. Final decisions go only if
        the key

        is an admin''s.


        With an `annotator` and no `ids`, all of that annotator''s work is retracted. That takes an

        admin''s key, and leaves final decisions unless `final` is true.'
      tags:
      - labels
      operationId: delete_labels
      x-role: annotator
    parameters:
    - name: name
      in: path
      description: The name of the corpus.
      example: kettles
      schema:
        type: string
        pattern: ^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$
      required: true
  /corpora/{name}/words:
    post:
      responses:
        '422':
          $ref: '#/components/responses/Problem422'
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Accepted'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '413':
          $ref: '#/components/responses/Problem413'
        '429':
          $ref: '#/components/responses/Problem429'
        '503':
          $ref: '#/components/responses/Problem503'
        '507':
          $ref: '#/components/responses/Problem507'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/NewWords'
            example:
              words:
              - word: lovely
                label: positive
              - word: broke
                label: negative
      summary: Label or skip words
      description: 'Under `paper` they are priors for propagation only. A word listed twice in one request
        is

        shared between its classes; a later request replaces them. A skipped word teaches nothing, and

        is not proposed again.'
      tags:
      - words
      operationId: add_words
      x-role: annotator
    parameters:
    - name: name
      in: path
      description: The name of the corpus.
      example: kettles
      schema:
        type: string
        pattern: ^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$
      required: true
    get:
      parameters:
      - in: query
        name: limit
        description: Items on a page.
        schema:
          type: integer
          default: 100
          minimum: 1
          maximum: 10000
          format: int64
        required: false
      - in: query
        name: cursor
        description: The `next` of the page before.
        schema:
          type: string
        required: false
      responses:
        '422':
          $ref: '#/components/responses/Problem422'
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/WordPage'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '414':
          $ref: '#/components/responses/Problem414'
        '429':
          $ref: '#/components/responses/Problem429'
        '503':
          $ref: '#/components/responses/Problem503'
      summary: List the labelled words
      description: '`limit` counts words: unless the corpus is multi-label, one that has two classes is
        two items.'
      tags:
      - words
      operationId: list_words
      x-role: read-only
  /corpora/{name}/words/delete:
    post:
      responses:
        '422':
          $ref: '#/components/responses/Problem422'
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Deleted'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '413':
          $ref: '#/components/responses/Problem413'
        '429':
          $ref: '#/components/responses/Problem429'
        '503':
          $ref: '#/components/responses/Problem503'
        '507':
          $ref: '#/components/responses/Problem507'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/WordList'
            example:
              words:
              - broke
      summary: Remove labelled words
      tags:
      - words
      operationId: delete_words
      x-role: annotator
    parameters:
    - name: name
      in: path
      description: The name of the corpus.
      example: kettles
      schema:
        type: string
        pattern: ^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$
      required: true
  /select:
    get:
      parameters:
      - in: query
        name: corpus
        description: By default NEXTLABEL_DEFAULT_CORPUS, or else the only corpus there is.
        schema:
          type: string
          example: kettles
        required: false
      - in: query
        name: where
        description: A condition on `meta`, such as `channel=chat` or `date>=2026-11-01`. It can also
          have `!=`, `>`, `<` or `<=`. If there are several, all must hold.
        schema:
          type: array
          maxItems: 20
          items:
            type: string
            maxLength: 1000
        required: false
        explode: true
        style: form
      - in: query
        name: q
        description: Words that the text must all have, in any case. `refund*` is any ending.
        schema:
          type: string
          maxLength: 500
        required: false
      - in: query
        name: committee
        description: 'How `qbc` makes its members: from resampled labels, or drawn. By default `bagging`.'
        schema:
          type: string
          enum:
          - bagging
          - posterior
        required: false
      - in: query
        name: disagreement
        description: How `qbc` measures their disagreement. By default `vote_entropy`.
        schema:
          type: string
          enum:
          - vote_entropy
          - soft_vote_entropy
          - kl
        required: false
      - in: query
        name: loss
        description: The loss that `eer` expects to lower. By default `log`.
        schema:
          type: string
          enum:
          - zero_one
          - log
        required: false
      - in: query
        name: beta
        description: The power of likeness to the pool in `density`. By default 1.
        schema:
          type: number
          minimum: 0.0
          maximum: 10.0
          format: double
        required: false
      - in: query
        name: target
        description: The class that `relevant` seeks. By default the rarest.
        schema:
          type: string
        required: false
      - in: query
        name: mu
        description: The penalty on redundancy within the batch. By default the corpus's.
        schema:
          type: number
          minimum: 0.0
          maximum: 1000.0
          format: double
        required: false
      - in: query
        name: strategy
        description: '`GET /strategies` says which to use when.'
        schema:
          type: string
          default: auto
          enum:
          - auto
          - margin
          - least_confident
          - entropy
          - density
          - qbc
          - qbd
          - eer
          - conflict
          - relevant
          - badge
          - coreset
          - bng
          - mgl
          - mgl_soft
          - egl
          - graph_cut
          - representative
          - random
        required: false
      - in: query
        name: n
        description: 'The size of the batch: by default 10. With `seconds`, the most that it has.'
        schema:
          type: integer
          minimum: 1
          maximum: 50000
          format: int64
        required: false
      - in: query
        name: seconds
        description: 'In place of `n`: fill this much of an annotator''s time.'
        schema:
          type: number
          minimum: 0.0
          maximum: 1000000000.0
          format: double
        required: false
      - in: query
        name: per_second
        description: Rank by gain per second of labelling, rather than per label.
        schema:
          type: boolean
          default: false
        required: false
      - in: query
        name: seed
        description: Decides random choices and ties.
        schema:
          type: integer
          default: 0
          minimum: 0
          maximum: 4294967295
          format: int64
        required: false
      - in: query
        name: annotator
        description: 'Who will label: their own skips, leases and pace count.'
        schema:
          type:
          - string
          - 'null'
        required: false
      - in: query
        name: teacher
        description: Choose for this teacher, among the documents that it has not answered.
        schema:
          type: string
        required: false
      responses:
        '422':
          $ref: '#/components/responses/Problem422'
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Selection'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '414':
          $ref: '#/components/responses/Problem414'
        '429':
          $ref: '#/components/responses/Problem429'
        '503':
          $ref: '#/components/responses/Problem503'
      summary: Choose the documents to label next, best first
      description: 'This reserves nothing, and leaves out what others have leased. Until labels, answers
        or leases

        change, the same request gets the same batch.'
      tags:
      - select
      operationId: select_documents
      x-role: read-only
    post:
      parameters:
      - in: query
        name: corpus
        description: By default NEXTLABEL_DEFAULT_CORPUS, or else the only corpus there is.
        schema:
          type: string
          example: kettles
        required: false
      - in: query
        name: where
        description: A condition on `meta`, such as `channel=chat` or `date>=2026-11-01`. It can also
          have `!=`, `>`, `<` or `<=`. If there are several, all must hold.
        schema:
          type: array
          maxItems: 20
          items:
            type: string
            maxLength: 1000
        required: false
        explode: true
        style: form
      - in: query
        name: q
        description: Words that the text must all have, in any case. `refund*` is any ending.
        schema:
          type: string
          maxLength: 500
        required: false
      - in: query
        name: committee
        description: 'How `qbc` makes its members: from resampled labels, or drawn. By default `bagging`.'
        schema:
          type: string
          enum:
          - bagging
          - posterior
        required: false
      - in: query
        name: disagreement
        description: How `qbc` measures their disagreement. By default `vote_entropy`.
        schema:
          type: string
          enum:
          - vote_entropy
          - soft_vote_entropy
          - kl
        required: false
      - in: query
        name: loss
        description: The loss that `eer` expects to lower. By default `log`.
        schema:
          type: string
          enum:
          - zero_one
          - log
        required: false
      - in: query
        name: beta
        description: The power of likeness to the pool in `density`. By default 1.
        schema:
          type: number
          minimum: 0.0
          maximum: 10.0
          format: double
        required: false
      - in: query
        name: target
        description: The class that `relevant` seeks. By default the rarest.
        schema:
          type: string
        required: false
      - in: query
        name: mu
        description: The penalty on redundancy within the batch. By default the corpus's.
        schema:
          type: number
          minimum: 0.0
          maximum: 1000.0
          format: double
        required: false
      - in: query
        name: strategy
        description: '`GET /strategies` says which to use when.'
        schema:
          type: string
          default: auto
          enum:
          - auto
          - margin
          - least_confident
          - entropy
          - density
          - qbc
          - qbd
          - eer
          - conflict
          - relevant
          - badge
          - coreset
          - bng
          - mgl
          - mgl_soft
          - egl
          - graph_cut
          - representative
          - random
        required: false
      - in: query
        name: n
        description: 'The size of the batch: by default 10. With `seconds`, the most that it has.'
        schema:
          type: integer
          minimum: 1
          maximum: 50000
          format: int64
        required: false
      - in: query
        name: seconds
        description: 'In place of `n`: fill this much of an annotator''s time.'
        schema:
          type: number
          minimum: 0.0
          maximum: 1000000000.0
          format: double
        required: false
      - in: query
        name: per_second
        description: Rank by gain per second of labelling, rather than per label.
        schema:
          type: boolean
          default: false
        required: false
      - in: query
        name: seed
        description: Decides random choices and ties.
        schema:
          type: integer
          default: 0
          minimum: 0
          maximum: 4294967295
          format: int64
        required: false
      - in: query
        name: annotator
        description: 'Who will label: their own skips, leases and pace count.'
        schema:
          type:
          - string
          - 'null'
        required: false
      - in: query
        name: top_up
        description: Whether to fill an open lease up to `n` again.
        schema:
          type: boolean
        required: false
      - in: query
        name: lease_seconds
        description: How long it lasts. By default the corpus's.
        schema:
          type: integer
          minimum: 1
          maximum: 31622400
          format: int64
        required: false
      responses:
        '422':
          $ref: '#/components/responses/Problem422'
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Selection'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '413':
          $ref: '#/components/responses/Problem413'
        '414':
          $ref: '#/components/responses/Problem414'
        '429':
          $ref: '#/components/responses/Problem429'
        '503':
          $ref: '#/components/responses/Problem503'
        '507':
          $ref: '#/components/responses/Problem507'
      summary: Choose documents, and lease them to one annotator
      description: 'Nobody else is offered them until they are labelled, skipped or released, or the lease
        expires.

        A repeat renews the lease, and returns what is left of it. A batch includes its share of the

        audit and of second opinions.'
      tags:
      - select
      operationId: lease_documents
      x-role: annotator
  /select/words:
    get:
      parameters:
      - in: query
        name: corpus
        description: By default NEXTLABEL_DEFAULT_CORPUS, or else the only corpus there is.
        schema:
          type: string
          example: kettles
        required: false
      - in: query
        name: n
        description: How many words.
        schema:
          type: integer
          default: 10
          minimum: 1
          maximum: 1000
          format: int64
        required: false
      responses:
        '422':
          $ref: '#/components/responses/Problem422'
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/WordSelection'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '414':
          $ref: '#/components/responses/Problem414'
        '429':
          $ref: '#/components/responses/Problem429'
        '503':
          $ref: '#/components/responses/Problem503'
      summary: Choose words to label
      description: 'The classes take turns, each with its most telling word. Label or skip them with

        `POST /corpora/{name}/words`.'
      tags:
      - word-queries
      operationId: select_words
      x-role: read-only
  /select/stream:
    post:
      parameters:
      - in: query
        name: corpus
        description: By default NEXTLABEL_DEFAULT_CORPUS, or else the only corpus there is.
        schema:
          type: string
          example: kettles
        required: false
      - in: query
        name: committee
        description: 'How `qbc` makes its members: from resampled labels, or drawn. By default `bagging`.'
        schema:
          type: string
          enum:
          - bagging
          - posterior
        required: false
      - in: query
        name: disagreement
        description: How `qbc` measures their disagreement. By default `vote_entropy`.
        schema:
          type: string
          enum:
          - vote_entropy
          - soft_vote_entropy
          - kl
        required: false
      - in: query
        name: strategy
        description: The measure of doubt or of disagreement.
        schema:
          type: string
          default: least_confident
          enum:
          - margin
          - least_confident
          - entropy
          - qbc
          - qbd
        required: false
      - in: query
        name: threshold
        description: The least score to ask about. By default the measure's own, or 0 on a budget.
        schema:
          type: number
          minimum: 0.0
          maximum: 1000.0
          format: double
        required: false
      - in: query
        name: budget
        description: The share of texts to ask about, such as 0.1, over all requests.
        schema:
          type: number
          minimum: 0.0001
          maximum: 1.0
          format: double
        required: false
      - in: query
        name: add
        description: Whether those to ask about join the corpus. It takes an admin's key.
        schema:
          type: boolean
          default: false
        required: false
      responses:
        '422':
          $ref: '#/components/responses/Problem422'
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Verdicts'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '413':
          $ref: '#/components/responses/Problem413'
        '414':
          $ref: '#/components/responses/Problem414'
        '429':
          $ref: '#/components/responses/Problem429'
        '503':
          $ref: '#/components/responses/Problem503'
        '507':
          $ref: '#/components/responses/Problem507'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Arrivals'
            example:
              texts:
              - Quiet, quick and lovely.
              - It came on a Tuesday.
      summary: Say of each text whether to ask for its label
      description: It never asks about a blank, or a copy of a text that is labelled, skipped or not selectable.
      tags:
      - stream
      operationId: select_from_stream
      x-role: annotator
  /strategies:
    get:
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/StrategyList'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '422':
          $ref: '#/components/responses/Problem422'
        '429':
          $ref: '#/components/responses/Problem429'
        '503':
          $ref: '#/components/responses/Problem503'
      summary: List the strategies, and when to use each
      tags:
      - strategies
      operationId: list_strategies
      x-role: read-only
  /predict:
    get:
      parameters:
      - in: query
        name: limit
        description: Items on a page.
        schema:
          type: integer
          default: 100
          minimum: 1
          maximum: 10000
          format: int64
        required: false
      - in: query
        name: cursor
        description: The `next` of the page before.
        schema:
          type: string
        required: false
      - in: query
        name: propagate
        description: Whether to refine the classifier's answers by propagation over the graph.
        schema:
          type: boolean
          default: false
        required: false
      - in: query
        name: corpus
        description: By default NEXTLABEL_DEFAULT_CORPUS, or else the only corpus there is.
        schema:
          type: string
          example: kettles
        required: false
      - in: query
        name: explain
        description: Whether to add the words that drove each, for up to 100.
        schema:
          type: boolean
          default: false
        required: false
      - in: query
        name: min_confidence
        description: Give no label where the `confidence` is below this.
        schema:
          type: number
          default: 0.0
          minimum: 0.0
          maximum: 1.0
          format: double
        required: false
      - in: query
        name: top_k
        description: 'Give only this many `probabilities`: the highest, and the highest first.'
        schema:
          type: integer
          minimum: 1
          maximum: 1000000
          format: int64
        required: false
      - in: query
        name: id
        description: Just these documents, in place of a page.
        schema:
          type: array
          items:
            type: string
        required: false
        explode: true
        style: form
      - in: query
        name: text
        description: These new texts, in place of a page.
        schema:
          type: array
          items:
            type: string
        required: false
        explode: true
        style: form
      responses:
        '422':
          $ref: '#/components/responses/Problem422'
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Predictions'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '413':
          $ref: '#/components/responses/Problem413'
        '414':
          $ref: '#/components/responses/Problem414'
        '429':
          $ref: '#/components/responses/Problem429'
        '503':
          $ref: '#/components/responses/Problem503'
      summary: Predict the documents of the corpus, a page at a time
      tags:
      - predict
      operationId: list_predictions
      x-role: read-only
    post:
      parameters:
      - in: query
        name: propagate
        description: Whether to refine the classifier's answers by propagation over the graph.
        schema:
          type: boolean
          default: false
        required: false
      - in: query
        name: corpus
        description: By default NEXTLABEL_DEFAULT_CORPUS, or else the only corpus there is.
        schema:
          type: string
          example: kettles
        required: false
      - in: query
        name: explain
        description: Whether to add the words that drove each, for up to 100.
        schema:
          type: boolean
          default: false
        required: false
      - in: query
        name: min_confidence
        description: Give no label where the `confidence` is below this.
        schema:
          type: number
          default: 0.0
          minimum: 0.0
          maximum: 1.0
          format: double
        required: false
      - in: query
        name: top_k
        description: 'Give only this many `probabilities`: the highest, and the highest first.'
        schema:
          type: integer
          minimum: 1
          maximum: 1000000
          format: int64
        required: false
      responses:
        '422':
          $ref: '#/components/responses/Problem422'
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Predictions'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '413':
          $ref: '#/components/responses/Problem413'
        '414':
          $ref: '#/components/responses/Problem414'
        '429':
          $ref: '#/components/responses/Problem429'
        '503':
          $ref: '#/components/responses/Problem503'
        '507':
          $ref: '#/components/responses/Problem507'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Question'
            example:
              texts:
              - Quiet, quick and lovely.
      summary: Predict documents by id, or new texts, in the order asked
      tags:
      - predict
      operationId: predict
      x-role: read-only
  /corpora/{name}/teachers/{teacher}/answers:
    post:
      parameters:
      - in: query
        name: dry_run
        description: True makes every check, shows the first rows in `preview`, and stores nothing.
        schema:
          type: boolean
        required: false
      - in: query
        name: text_column
        description: The column that holds the text, if not `text`. Several are joined, in order.
        schema:
          type: array
          maxItems: 20
          items:
            type: string
        required: false
        explode: true
        style: form
      - in: query
        name: id_column
        description: The column that holds the id, if not `id`. Empty for none.
        schema:
          type: string
        required: false
      - in: query
        name: label_column
        description: The column that holds the class, if not `label` or `labels`. Empty for none. Several
          are a class each, and hold 0 or 1.
        schema:
          type: array
          items:
            type: string
        required: false
        explode: true
        style: form
      - in: query
        name: format
        description: If it is not evident.
        schema:
          type: string
          enum:
          - csv
          - tsv
          - json
          - jsonl
          - text
          - xlsx
          - parquet
          - ris
          - pubmed
          - fasttext
          - files
        required: false
      - in: query
        name: encoding
        description: If the one that was detected is wrong.
        schema:
          type: string
        required: false
      - in: query
        name: delimiter
        description: If not a comma, semicolon, tab or bar.
        schema:
          type: string
        required: false
      - in: query
        name: quotes
        description: False if a quote in a table is just a character.
        schema:
          type: boolean
        required: false
      - in: query
        name: backslashes
        description: Whether one escapes a quote, if that is not evident.
        schema:
          type: boolean
        required: false
      - in: query
        name: sheet
        description: Of a workbook, if several have the right columns.
        schema:
          type: string
        required: false
      - in: query
        name: member
        description: Of a zip archive, to read only that one.
        schema:
          type: string
        required: false
      - in: query
        name: header_row
        description: 'Counted from 1, if it is not evident. 0 if there is none: columns are then 1, 2,
          …'
        schema:
          type: integer
          minimum: 0
          maximum: 1000
          format: int64
        required: false
      - in: query
        name: missing
        description: What stands for no label, if not `NA`, `NaN` and the like. Empty if nothing does.
        schema:
          type: array
          items:
            type: string
        required: false
        explode: true
        style: form
      - in: query
        name: confidence_column
        description: The column that holds how sure the teacher is of its label, if not `confidence`.
          Empty for none.
        schema:
          type: string
        required: false
      - in: query
        name: probability_column
        description: 'Repeated: a column of one class''s probabilities, named after that class.'
        schema:
          type: array
          items:
            type: string
        required: false
        explode: true
        style: form
      - in: query
        name: unknown_classes
        description: 'For an answer that names no class of the corpus: `refuse` the request, `add` the
          class, or `skip` the answer. By default `refuse`, but a corpus with no classes takes them from
          answers that all have probabilities for the same ones.'
        schema:
          type: string
          enum:
          - refuse
          - add
          - skip
        required: false
      responses:
        '422':
          $ref: '#/components/responses/Problem422'
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/AnswersTaken'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '413':
          $ref: '#/components/responses/Problem413'
        '414':
          $ref: '#/components/responses/Problem414'
        '429':
          $ref: '#/components/responses/Problem429'
        '503':
          $ref: '#/components/responses/Problem503'
        '507':
          $ref: '#/components/responses/Problem507'
      summary: Store a teacher's answers
      description: 'Send `{"answers": [...]}`, or a file with a column of ids or texts and either one
        of labels or

        one of probabilities for each class. The first call makes the teacher, and a later answer

        replaces an earlier one. An answer is never a label: its document stays on offer.'
      tags:
      - teachers
      operationId: add_answers
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/NewAnswers'
            example:
              answers:
              - id: r1
                label: positive
                confidence: 0.9
              - id: r2
                probabilities:
                  positive: 0.2
                  negative: 0.8
          application/octet-stream:
            schema:
              type: string
              format: binary
          multipart/form-data:
            schema:
              type: object
              properties:
                file:
                  type: string
                  format: binary
              required:
              - file
      x-role: annotator
    parameters:
    - name: name
      in: path
      description: The name of the corpus.
      example: kettles
      schema:
        type: string
        pattern: ^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$
      required: true
    - name: teacher
      in: path
      description: The name of the teacher.
      example: gpt-4o-mini
      schema:
        type: string
        pattern: ^[A-Za-z0-9]([A-Za-z0-9._:@+-]|/[A-Za-z0-9])*$
        maxLength: 200
      required: true
    get:
      parameters:
      - in: query
        name: limit
        description: Items on a page.
        schema:
          type: integer
          default: 100
          minimum: 1
          maximum: 10000
          format: int64
        required: false
      - in: query
        name: cursor
        description: The `next` of the page before.
        schema:
          type: string
        required: false
      responses:
        '422':
          $ref: '#/components/responses/Problem422'
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/AnswerPage'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '414':
          $ref: '#/components/responses/Problem414'
        '429':
          $ref: '#/components/responses/Problem429'
        '503':
          $ref: '#/components/responses/Problem503'
      summary: List a teacher's answers, by document
      tags:
      - teachers
      operationId: list_answers
      x-role: read-only
  /corpora/{name}/teachers/{teacher}/from-annotator:
    post:
      responses:
        '422':
          $ref: '#/components/responses/Problem422'
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Converted'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '413':
          $ref: '#/components/responses/Problem413'
        '429':
          $ref: '#/components/responses/Problem429'
        '503':
          $ref: '#/components/responses/Problem503'
        '507':
          $ref: '#/components/responses/Problem507'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Conversion'
            example:
              annotator: gpt
      summary: Turn an annotator who was really a model into a teacher
      description: 'In one step, the annotator''s labels become this teacher''s answers and are retracted.
        Documents

        that are left with no label are on offer again.'
      tags:
      - teachers
      operationId: convert_annotator
      x-role: admin
    parameters:
    - name: name
      in: path
      description: The name of the corpus.
      example: kettles
      schema:
        type: string
        pattern: ^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$
      required: true
    - name: teacher
      in: path
      description: The name of the teacher.
      example: gpt-4o-mini
      schema:
        type: string
        pattern: ^[A-Za-z0-9]([A-Za-z0-9._:@+-]|/[A-Za-z0-9])*$
        maxLength: 200
      required: true
  /corpora/{name}/teachers:
    get:
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/TeacherList'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '422':
          $ref: '#/components/responses/Problem422'
        '429':
          $ref: '#/components/responses/Problem429'
        '503':
          $ref: '#/components/responses/Problem503'
      summary: List the teachers, with their accuracy and commonest confusions
      description: 'The figures come from people''s held-out labels: those of the audit and the test set.'
      tags:
      - teachers
      operationId: list_teachers
      x-role: read-only
    parameters:
    - name: name
      in: path
      description: The name of the corpus.
      example: kettles
      schema:
        type: string
        pattern: ^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$
      required: true
  /corpora/{name}/teachers/{teacher}:
    delete:
      responses:
        '204':
          description: No Content
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '422':
          $ref: '#/components/responses/Problem422'
        '429':
          $ref: '#/components/responses/Problem429'
        '503':
          $ref: '#/components/responses/Problem503'
        '507':
          $ref: '#/components/responses/Problem507'
      summary: Forget a teacher and its answers
      tags:
      - teachers
      operationId: delete_teacher
      x-role: admin
    parameters:
    - name: name
      in: path
      description: The name of the corpus.
      example: kettles
      schema:
        type: string
        pattern: ^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$
      required: true
    - name: teacher
      in: path
      description: The name of the teacher.
      example: gpt-4o-mini
      schema:
        type: string
        pattern: ^[A-Za-z0-9]([A-Za-z0-9._:@+-]|/[A-Za-z0-9])*$
        maxLength: 200
      required: true
  /corpora/{name}/leases:
    get:
      parameters:
      - in: query
        name: limit
        description: Items on a page.
        schema:
          type: integer
          default: 100
          minimum: 1
          maximum: 10000
          format: int64
        required: false
      - in: query
        name: cursor
        description: The `next` of the page before.
        schema:
          type: string
        required: false
      responses:
        '422':
          $ref: '#/components/responses/Problem422'
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/LeasePage'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '414':
          $ref: '#/components/responses/Problem414'
        '429':
          $ref: '#/components/responses/Problem429'
        '503':
          $ref: '#/components/responses/Problem503'
      summary: List the documents that are leased
      tags:
      - team
      operationId: list_leases
      x-role: read-only
    parameters:
    - name: name
      in: path
      description: The name of the corpus.
      example: kettles
      schema:
        type: string
        pattern: ^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$
      required: true
  /corpora/{name}/leases/delete:
    post:
      responses:
        '422':
          $ref: '#/components/responses/Problem422'
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Deleted'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '413':
          $ref: '#/components/responses/Problem413'
        '429':
          $ref: '#/components/responses/Problem429'
        '503':
          $ref: '#/components/responses/Problem503'
        '507':
          $ref: '#/components/responses/Problem507'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Release'
            example:
              annotator: annotator-1
      summary: Release leased documents, so that others are offered them
      tags:
      - team
      operationId: delete_leases
      x-role: annotator
    parameters:
    - name: name
      in: path
      description: The name of the corpus.
      example: kettles
      schema:
        type: string
        pattern: ^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$
      required: true
  /corpora/{name}/annotators:
    get:
      parameters:
      - in: query
        name: limit
        description: Items on a page.
        schema:
          type: integer
          default: 100
          minimum: 1
          maximum: 10000
          format: int64
        required: false
      - in: query
        name: cursor
        description: The `next` of the page before.
        schema:
          type: string
        required: false
      responses:
        '422':
          $ref: '#/components/responses/Problem422'
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Team'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '414':
          $ref: '#/components/responses/Problem414'
        '429':
          $ref: '#/components/responses/Problem429'
        '503':
          $ref: '#/components/responses/Problem503'
      summary: Report each annotator's work, and how far they agree
      tags:
      - team
      operationId: list_annotators
      x-role: read-only
    parameters:
    - name: name
      in: path
      description: The name of the corpus.
      example: kettles
      schema:
        type: string
        pattern: ^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$
      required: true
  /corpora/{name}/review:
    get:
      parameters:
      - in: query
        name: limit
        description: Items on a page.
        schema:
          type: integer
          default: 100
          minimum: 1
          maximum: 10000
          format: int64
        required: false
      - in: query
        name: cursor
        description: The `next` of the page before.
        schema:
          type: string
        required: false
      - in: query
        name: where
        description: A condition on `meta`, such as `channel=chat` or `date>=2026-11-01`. It can also
          have `!=`, `>`, `<` or `<=`. If there are several, all must hold.
        schema:
          type: array
          maxItems: 20
          items:
            type: string
            maxLength: 1000
        required: false
        explode: true
        style: form
      - in: query
        name: q
        description: Words that the text must all have, in any case. `refund*` is any ending.
        schema:
          type: string
          maxLength: 500
        required: false
      - in: query
        name: kind
        description: Only these.
        schema:
          type: string
          enum:
          - conflict
          - suspect
        required: false
      - in: query
        name: min_chance
        description: Leave out suspects whose `chance_wrong` is below this.
        schema:
          type: number
          default: 0.15
          minimum: 0.0
          maximum: 1.0
          format: double
        required: false
      responses:
        '422':
          $ref: '#/components/responses/Problem422'
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Review'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '414':
          $ref: '#/components/responses/Problem414'
        '429':
          $ref: '#/components/responses/Problem429'
        '503':
          $ref: '#/components/responses/Problem503'
      summary: List conflicts, then the labels that are likeliest to be wrong
      description: 'To settle one, post a label with `"final": true`. It then leaves the list.'
      tags:
      - team
      operationId: review_labels
      x-role: read-only
    parameters:
    - name: name
      in: path
      description: The name of the corpus.
      example: kettles
      schema:
        type: string
        pattern: ^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$
      required: true
    post:
      parameters:
      - in: query
        name: where
        description: A condition on `meta`, such as `channel=chat` or `date>=2026-11-01`. It can also
          have `!=`, `>`, `<` or `<=`. If there are several, all must hold.
        schema:
          type: array
          maxItems: 20
          items:
            type: string
            maxLength: 1000
        required: false
        explode: true
        style: form
      - in: query
        name: q
        description: Words that the text must all have, in any case. `refund*` is any ending.
        schema:
          type: string
          maxLength: 500
        required: false
      - in: query
        name: kind
        description: Only these.
        schema:
          type: string
          enum:
          - conflict
          - suspect
        required: false
      - in: query
        name: min_chance
        description: Leave out suspects whose `chance_wrong` is below this.
        schema:
          type: number
          default: 0.15
          minimum: 0.0
          maximum: 1.0
          format: double
        required: false
      - in: query
        name: annotator
        description: Who will review.
        schema:
          type:
          - string
          - 'null'
        required: false
      - in: query
        name: n
        description: How many they should hold.
        schema:
          type: integer
          default: 10
          minimum: 1
          maximum: 10000
          format: int64
        required: false
      - in: query
        name: include_own
        description: Whether to fill the batch with their own labels, if nothing else is left.
        schema:
          type: boolean
          default: false
        required: false
      - in: query
        name: lease_seconds
        description: How long it lasts. By default the corpus's.
        schema:
          type: integer
          minimum: 1
          maximum: 31622400
          format: int64
        required: false
      responses:
        '422':
          $ref: '#/components/responses/Problem422'
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ReviewBatch'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '413':
          $ref: '#/components/responses/Problem413'
        '414':
          $ref: '#/components/responses/Problem414'
        '429':
          $ref: '#/components/responses/Problem429'
        '503':
          $ref: '#/components/responses/Problem503'
        '507':
          $ref: '#/components/responses/Problem507'
      summary: Lease the top of the review list to one reviewer
      description: 'Nobody else is given these documents until they get a vote or a decision, are released,
        or the

        lease expires. A repeat renews the lease, and fills it up to `n` again.'
      tags:
      - team
      operationId: lease_reviews
      x-role: annotator
  /corpora/{name}/progress:
    get:
      parameters:
      - in: query
        name: propagate
        description: Whether to refine the classifier's answers by propagation over the graph.
        schema:
          type: boolean
          default: false
        required: false
      - in: query
        name: where
        description: A condition on `meta`, such as `channel=chat` or `date>=2026-11-01`. It can also
          have `!=`, `>`, `<` or `<=`. If there are several, all must hold.
        schema:
          type: array
          maxItems: 20
          items:
            type: string
            maxLength: 1000
        required: false
        explode: true
        style: form
      - in: query
        name: q
        description: Words that the text must all have, in any case. `refund*` is any ending.
        schema:
          type: string
          maxLength: 500
        required: false
      - in: query
        name: by
        description: A field of `meta`, to get figures for each of its values.
        schema:
          type: string
        required: false
      - in: query
        name: min_gain
        description: For `classify` and `detect`, `stop` needs the last half of the labels to have added
          less than this to the accuracy or the F1.
        schema:
          type: number
          default: 0.005
          minimum: 0.0
          maximum: 1.0
          format: double
        required: false
      - in: query
        name: min_recall
        description: For `classify`, `stop` needs the model to find this share of every class.
        schema:
          type: number
          default: 0.2
          minimum: 0.0
          maximum: 1.0
          format: double
        required: false
      - in: query
        name: fresh
        description: Whether to wait for figures of every label, so that `lag` is null.
        schema:
          type: boolean
          default: false
        required: false
      responses:
        '422':
          $ref: '#/components/responses/Problem422'
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Progress'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '414':
          $ref: '#/components/responses/Problem414'
        '429':
          $ref: '#/components/responses/Problem429'
        '503':
          $ref: '#/components/responses/Problem503'
      summary: Estimate the model's accuracy, and advise on stopping
      description: 'The estimate comes from the audit that `POST /select` mixes into its batches, and
        from any

        labelled documents that are not selectable. With a filter, the figures and the advice are about

        the documents that pass it.'
      tags:
      - results
      operationId: get_progress
      x-role: read-only
    parameters:
    - name: name
      in: path
      description: The name of the corpus.
      example: kettles
      schema:
        type: string
        pattern: ^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$
      required: true
  /corpora/{name}/export:
    get:
      parameters:
      - in: query
        name: propagate
        description: Whether to refine the classifier's answers by propagation over the graph.
        schema:
          type: boolean
          default: false
        required: false
      - in: query
        name: where
        description: A condition on `meta`, such as `channel=chat` or `date>=2026-11-01`. It can also
          have `!=`, `>`, `<` or `<=`. If there are several, all must hold.
        schema:
          type: array
          maxItems: 20
          items:
            type: string
            maxLength: 1000
        required: false
        explode: true
        style: form
      - in: query
        name: q
        description: Words that the text must all have, in any case. `refund*` is any ending.
        schema:
          type: string
          maxLength: 500
        required: false
      - in: query
        name: format
        description: JSON Lines also has the probabilities. RIS has people's decisions, for a review's
          tools, and no predictions.
        schema:
          type: string
          default: csv
          enum:
          - csv
          - jsonl
          - ris
        required: false
      - in: query
        name: relevant
        description: For RIS, the classes that mean relevant. By default the goal's class, or else one
          with a name such as `included`.
        schema:
          type: array
          items:
            type: string
        required: false
        explode: true
        style: form
      responses:
        '422':
          $ref: '#/components/responses/Problem422'
        '200':
          description: The file.
          content:
            application/octet-stream:
              schema:
                type: string
                format: binary
            text/csv:
              schema:
                type: string
                format: binary
            application/x-ndjson:
              schema:
                type: string
                format: binary
            application/x-research-info-systems:
              schema:
                type: string
                format: binary
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '414':
          $ref: '#/components/responses/Problem414'
        '429':
          $ref: '#/components/responses/Problem429'
        '503':
          $ref: '#/components/responses/Problem503'
      summary: Download every document, with its human label and the model's prediction
      tags:
      - results
      operationId: export_documents
      x-role: read-only
    parameters:
    - name: name
      in: path
      description: The name of the corpus.
      example: kettles
      schema:
        type: string
        pattern: ^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$
      required: true
  /corpora/{name}/model:
    get:
      parameters:
      - in: query
        name: propagate
        description: Whether to refine the classifier's answers by propagation over the graph.
        schema:
          type: boolean
          default: false
        required: false
      responses:
        '422':
          $ref: '#/components/responses/Problem422'
        '200':
          description: The file.
          content:
            application/octet-stream:
              schema:
                type: string
                format: binary
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '414':
          $ref: '#/components/responses/Problem414'
        '429':
          $ref: '#/components/responses/Problem429'
        '503':
          $ref: '#/components/responses/Problem503'
      summary: Download the classifier, to predict with no service
      description: It is a NumPy archive with no pickle, which `nextlabel.offline.load` reads.
      tags:
      - results
      operationId: export_model
      x-role: read-only
    parameters:
    - name: name
      in: path
      description: The name of the corpus.
      example: kettles
      schema:
        type: string
        pattern: ^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$
      required: true
  /corpora/{name}/label-studio/setup:
    post:
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Setup'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '422':
          $ref: '#/components/responses/Problem422'
        '429':
          $ref: '#/components/responses/Problem429'
        '503':
          $ref: '#/components/responses/Problem503'
        '507':
          $ref: '#/components/responses/Problem507'
      summary: Name the model
      description: The body, which holds a token of Label Studio's, is not read.
      tags:
      - label-studio
      operationId: set_up_backend
      x-role: read-only
    parameters:
    - name: name
      in: path
      description: The name of the corpus.
      example: kettles
      schema:
        type: string
        pattern: ^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$
      required: true
  /corpora/{name}/label-studio/versions:
    get:
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Versions'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '422':
          $ref: '#/components/responses/Problem422'
        '429':
          $ref: '#/components/responses/Problem429'
        '503':
          $ref: '#/components/responses/Problem503'
      summary: List that one name
      tags:
      - label-studio
      operationId: list_backend_versions
      x-role: read-only
    parameters:
    - name: name
      in: path
      description: The name of the corpus.
      example: kettles
      schema:
        type: string
        pattern: ^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$
      required: true
  /corpora/{name}/label-studio/predict:
    post:
      responses:
        '422':
          $ref: '#/components/responses/Problem422'
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Prefills'
        '400':
          $ref: '#/components/responses/Problem400'
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '404':
          $ref: '#/components/responses/Problem404'
        '409':
          $ref: '#/components/responses/Problem409'
        '413':
          $ref: '#/components/responses/Problem413'
        '429':
          $ref: '#/components/responses/Problem429'
        '503':
          $ref: '#/components/responses/Problem503'
        '507':
          $ref: '#/components/responses/Problem507'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Tasks'
            example:
              tasks:
              - data:
                  text: Quiet, quick and lovely.
              label_config: <View><Text name="text" value="$text"/><Choices name="label" toName="text"><Choice
                value="positive"/><Choice value="negative"/></Choices></View>
      summary: Suggest a label for each task
      description: It waits half a second for the current model, and then uses the last that was finished.
      tags:
      - label-studio
      operationId: prefill_tasks
      x-role: read-only
    parameters:
    - name: name
      in: path
      description: The name of the corpus.
      example: kettles
      schema:
        type: string
        pattern: ^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$
      required: true
  /healthz:
    get:
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Health'
      summary: Say that the process is alive, whatever the state of Redis
      tags:
      - health
      operationId: check_health
      security: []
  /readyz:
    get:
      parameters:
      - in: query
        name: writes
        description: False asks only whether Redis answers, as reads need.
        schema:
          type: boolean
          default: true
        required: false
      responses:
        '422':
          $ref: '#/components/responses/Problem422'
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Health'
        '414':
          $ref: '#/components/responses/Problem414'
        '503':
          $ref: '#/components/responses/Problem503'
      summary: Say whether labels can be written
      description: If not, `detail` says why.
      tags:
      - health
      operationId: check_readiness
      security: []
  /metrics:
    get:
      responses:
        '200':
          description: OK
          content:
            text/plain:
              schema:
                type: string
        '401':
          $ref: '#/components/responses/Problem401'
        '403':
          $ref: '#/components/responses/Problem403'
        '409':
          $ref: '#/components/responses/Problem409'
        '422':
          $ref: '#/components/responses/Problem422'
        '429':
          $ref: '#/components/responses/Problem429'
        '503':
          $ref: '#/components/responses/Problem503'
      summary: Report requests, corpora and jobs in Prometheus's text format
      tags:
      - metrics
      operationId: get_metrics
      x-role: read-only
  /corpora/{name}/label-studio/health:
    get:
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Health'
        '404':
          $ref: '#/components/responses/Problem404'
      summary: Say that the process is alive
      tags:
      - label-studio-signals
      operationId: check_backend
      security: []
    parameters:
    - name: name
      in: path
      description: The name of the corpus.
      example: kettles
      schema:
        type: string
        pattern: ^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$
      required: true
  /corpora/{name}/label-studio/webhook:
    post:
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Health'
        '404':
          $ref: '#/components/responses/Problem404'
        '507':
          $ref: '#/components/responses/Problem507'
      summary: Acknowledge an event, and ignore it
      description: Label Studio never retries one, so labels travel by `nextlabel connect` alone.
      tags:
      - label-studio-signals
      operationId: acknowledge_webhook
      security: []
    parameters:
    - name: name
      in: path
      description: The name of the corpus.
      example: kettles
      schema:
        type: string
        pattern: ^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$
      required: true
tags:
- name: corpora
  description: A corpus is a set of documents, with its classes and settings.
- name: documents
  description: The texts of a corpus.
- name: labels
  description: What people have said of the documents.
- name: words
  description: 'A lexicon: words that point to a class.'
- name: select
  description: What to label next.
- name: word-queries
  description: Which words to label next.
- name: stream
  description: Whether to ask about each text as it arrives.
- name: strategies
  description: The ways to choose documents.
- name: predict
  description: What the model makes of a text.
- name: teachers
  description: What models and rules have said of the documents.
- name: team
  description: Who holds what, how far they agree, and which labels to check.
- name: results
  description: How good the model is, and how to take it away.
- name: label-studio
  description: Label Studio's ML backend, for pre-filled labels.
- name: health
  description: For load balancers and orchestrators.
- name: metrics
  description: For Prometheus.
- name: label-studio-signals
  description: What Label Studio needs answered at once.
openapi: 3.1.0
components:
  schemas:
    Error:
      type: object
      properties:
        code:
          type: integer
          description: Error code
          format: int64
        status:
          type: string
          description: Error name
        message:
          type: string
          description: Error message
        errors:
          type: object
          description: Errors
          additionalProperties: true
      additionalProperties: false
    PaginationMetadata:
      type: object
      properties:
        total:
          type: integer
          description: Total number of items.
          format: int64
        total_pages:
          type: integer
          description: Total number of pages.
          format: int64
        first_page:
          type: integer
          description: First available page number.
          format: int64
        last_page:
          type: integer
          description: Last available page number.
          format: int64
        page:
          type: integer
          description: Current page number.
          format: int64
        previous_page:
          type: integer
          description: Previous page number.
          format: int64
        next_page:
          type: integer
          description: Next page number.
          format: int64
      additionalProperties: false
    FieldError:
      type: object
      properties:
        field:
          type: string
          description: Where it is.
          examples:
          - labels[2].id
        message:
          type: string
          description: What is wrong there.
          examples:
          - Missing.
      required:
      - field
      - message
    Problem:
      type: object
      properties:
        type:
          type: string
          description: The kind of problem, for a program to test. Later releases can add more.
          examples:
          - urn:nextlabel:unknown-corpus
        title:
          type: string
          description: The name of the status.
          examples:
          - Not Found
        status:
          type: integer
          description: The HTTP status.
          examples:
          - 404
          format: int64
        detail:
          type: string
          description: The cause, and what to do about it.
        errors:
          type: array
          description: The first ten at most.
          items:
            $ref: '#/components/schemas/FieldError'
      required:
      - detail
      - status
      - title
      - type
    Goal:
      type: object
      properties:
        kind:
          type: string
          enum:
          - classify
          - detect
          - find
          - complete
          description: What the project is for. See docs/how-to/goals.md.
          examples:
          - classify
        precision:
          type: number
          minimum: 0.0
          maximum: 1.0
          description: 'For `detect`: the least precision. Without it, the aim is the best F1.'
          format: double
        recall:
          type: number
          minimum: 0.0
          maximum: 1.0
          description: 'For `find`: the share to find. By default 0.95.'
          format: double
        accuracy:
          type: number
          minimum: 0.0
          maximum: 1.0
          description: 'For `complete`: the share to get right. By default 0.95.'
          format: double
        class:
          description: The class to `detect` or `find`.
          $ref: '#/components/schemas/StringOrInteger'
      required:
      - kind
    Rule:
      type: object
      properties:
        if:
          description: A class.
          examples:
          - refund
          $ref: '#/components/schemas/StringOrInteger'
        implies:
          description: A class that its documents always have.
          examples:
          - complaint
          $ref: '#/components/schemas/StringOrInteger'
        excludes:
          description: A class that they never have.
          examples:
          - praise
          $ref: '#/components/schemas/StringOrInteger'
      required:
      - if
    Settings:
      type: object
      properties:
        min_frequency:
          type:
          - integer
          - 'null'
          minimum: 1
          maximum: 1000000
          description: How often a term must occur. Null leaves it to the preset.
          examples:
          - null
          format: int64
        bigrams:
          type: boolean
          description: Whether the classifier sees pairs of words.
          examples:
          - true
        stop_words:
          type: boolean
          description: Whether English stop words are removed.
          examples:
          - false
        negation:
          type: boolean
          description: Whether words after a negation are marked.
          examples:
          - true
        edge_weight:
          type: string
          enum:
          - binary
          - idf
          description: The weight of the graph's edges.
          examples:
          - idf
        c:
          type: number
          minimum: 0.0001
          maximum: 1000.0
          description: The inverse strength of the classifier's L2 penalty.
          examples:
          - 5
          format: double
        alpha:
          type: number
          minimum: 0.0
          maximum: 0.99
          description: Propagation's weight on neighbours. Under `default`, the most it gets.
          examples:
          - 0.7
          format: double
        mu:
          type: number
          minimum: 0.0
          maximum: 1000.0
          description: The default penalty on redundancy in `bng` and `graph_cut`.
          examples:
          - 1
          format: double
        audit_share:
          type: number
          minimum: 0.0
          maximum: 1.0
          description: 'Of leased documents: drawn at random, to measure the model by.'
          examples:
          - 0.1
          format: double
        overlap_share:
          type: number
          minimum: 0.0
          maximum: 1.0
          description: 'Of documents: leased to several annotators.'
          examples:
          - 0
          format: double
        overlap_annotators:
          type: integer
          minimum: 2
          maximum: 100
          description: How many label each of those.
          examples:
          - 2
          format: int64
        lease_seconds:
          type: integer
          minimum: 1
          maximum: 31622400
          description: How long a lease lasts.
          examples:
          - 1800
          format: int64
    Polarity:
      type: object
      properties:
        positive:
          description: The class of positive words.
          examples:
          - positive
          $ref: '#/components/schemas/StringOrInteger'
        negative:
          description: The class of negative words.
          examples:
          - negative
          $ref: '#/components/schemas/StringOrInteger'
      required:
      - negative
      - positive
    NewVote:
      type: object
      properties:
        label:
          description: Its class.
          examples:
          - positive
          anyOf:
          - $ref: '#/components/schemas/StringOrInteger'
          - type: 'null'
        labels:
          type:
          - array
          - 'null'
          description: In place of `label`, in a multi-label corpus. Empty if no class applies.
          items:
            $ref: '#/components/schemas/StringOrInteger'
        skip:
          type: boolean
          description: True, in place of a label, for “I can't tell”.
          examples:
          - false
        annotator:
          description: Who says so.
          examples:
          - annotator-1
          anyOf:
          - $ref: '#/components/schemas/StringOrInteger'
          - type: 'null'
        seconds:
          type:
          - number
          - 'null'
          minimum: 0.0
          maximum: 1000000000.0
          description: How long it took.
          examples:
          - 4.5
          format: double
        final:
          type: boolean
          description: True for a lead's decision, which outweighs all votes. For admins.
          examples:
          - false
        time:
          type:
          - string
          - 'null'
          format: date-time
          description: When it was given, if not just now.
        source:
          description: Any mark by which a tool will know its own labels.
          examples:
          - null
          anyOf:
          - $ref: '#/components/schemas/StringOrInteger'
          - type: 'null'
        comment:
          type:
          - string
          - 'null'
          maxLength: 2000
          description: A note for whoever reads the label, such as why it was hard.
          examples:
          - null
        exported_at:
          type:
          - string
          - 'null'
          format: date-time
          description: As in the export that it was copied from or, with no `time`, typed into.
      additionalProperties: false
    NewDocument:
      type: object
      properties:
        id:
          description: Yours. If left out, it is derived from the text, or else the vector.
          examples:
          - r1
          anyOf:
          - $ref: '#/components/schemas/StringOrInteger'
          - type: 'null'
        text:
          type:
          - string
          - 'null'
          description: Required, unless it has a `vector`.
          examples:
          - Boils fast and looks lovely.
        label:
          description: Its class, if that is known.
          examples:
          - positive
          anyOf:
          - $ref: '#/components/schemas/StringOrInteger'
          - type: 'null'
        labels:
          type:
          - array
          - 'null'
          description: In place of `label`, in a multi-label corpus. Empty if no class applies.
          items:
            $ref: '#/components/schemas/StringOrInteger'
        votes:
          type: array
          description: Labels that say whose they are.
          items:
            $ref: '#/components/schemas/NewVote'
        audit:
          type:
          - boolean
          - 'null'
          description: 'As in an export: whether it is of the audit sample.'
          examples:
          - null
        selectable:
          type:
          - boolean
          - 'null'
          description: 'False holds it out as a test set: never offered, never trained on.'
          examples:
          - true
        meta:
          type:
          - object
          - 'null'
          description: Anything, to be handed back.
          examples:
          - {}
          additionalProperties: true
        vector:
          type:
          - array
          - 'null'
          items:
            type: number
            format: double
          minItems: 1
          maxItems: 8192
          description: 'Your own embedding: for all documents, or none.'
          examples:
          - null
      additionalProperties: false
    NewCorpus:
      type: object
      properties:
        goal:
          $ref: '#/components/schemas/Goal'
        classes:
          type: array
          description: Every class, in order. If none is given, labels add them as they arrive.
          items:
            $ref: '#/components/schemas/StringOrInteger'
        open_classes:
          type: boolean
          description: Whether labels may add classes. If left out, listing `classes` stops that.
        descriptions:
          type: object
          description: A sentence or two on each class, to predict from at once. Null removes one.
          additionalProperties:
            type:
            - string
            - 'null'
            maxLength: 10000
        rules:
          type: array
          description: Every rule between the classes of a multi-label corpus.
          maxItems: 1000
          items:
            $ref: '#/components/schemas/Rule'
        settings:
          $ref: '#/components/schemas/Settings'
        lexicon:
          type:
          - string
          - 'null'
          enum:
          - vader
          - null
          description: Built-in priors for English sentiment words.
        polarity:
          description: Needed with a lexicon, unless classes are named positive and negative.
          anyOf:
          - $ref: '#/components/schemas/Polarity'
          - type: 'null'
        embeddings:
          description: One encoder of NEXTLABEL_EMBEDDING_MODELS, true for the first, or false for none.
          type:
          - string
          - boolean
          - 'null'
        encoders:
          type:
          - array
          - 'null'
          description: 'In place of `embeddings`: every encoder, from NEXTLABEL_EMBEDDING_MODELS.'
          maxItems: 100
          items:
            type: string
        name:
          type: string
          pattern: ^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$
        preset:
          type: string
          enum:
          - default
          - paper
          description: The method. If left out, `default`.
        multi_label:
          type: boolean
          description: Whether a document can have several classes, or none. It cannot be changed.
        documents:
          type: array
          items:
            $ref: '#/components/schemas/NewDocument'
      required:
      - name
      additionalProperties: false
    Build:
      type: object
      properties:
        state:
          type: string
          enum:
          - queued
          - running
          - done
          - failed
        progress:
          type: number
          description: From 0 to 1.
          examples:
          - 1
          format: double
        error:
          type:
          - string
          - 'null'
          description: Why it failed or cannot start.
          examples:
          - null
      required:
      - error
      - progress
      - state
    Encoder:
      type: object
      properties:
        name:
          type: string
          description: As listed.
          examples:
          - intfloat/e5-small-v2
        revision:
          type:
          - string
          - 'null'
          description: Its commit on the Hugging Face hub.
          examples:
          - null
        weights:
          type: string
          description: Its file, or a server's name for it.
          examples:
          - onnx/model.onnx
        digest:
          type: string
          description: Of its files, or of a server's vector for a fixed text.
        dimensions:
          type: integer
          description: Of its vectors.
          examples:
          - 384
          format: int64
        runtime:
          type: string
          description: What runs it.
          examples:
          - onnx
        pooling:
          type: string
          description: Of a text's token vectors.
          examples:
          - mean
        prefix:
          type: string
          description: Put before each text.
          examples:
          - 'query: '
        window:
          type: integer
          description: The tokens that it reads at once.
          examples:
          - 512
          format: int64
        max_windows:
          type: integer
          description: The most that are read of one text.
          examples:
          - 8
          format: int64
      required:
      - digest
      - dimensions
      - max_windows
      - name
      - pooling
      - prefix
      - revision
      - runtime
      - weights
      - window
    Counts:
      type: object
      properties:
        documents:
          type: integer
          description: All documents.
          examples:
          - 2000
          format: int64
        selectable:
          type: integer
          description: Those that are not held out.
          examples:
          - 1600
          format: int64
        labelled:
          type: integer
          description: Those that have a label.
          examples:
          - 250
          format: int64
        skipped:
          type: integer
          description: Those that have only skips.
          examples:
          - 3
          format: int64
        words:
          type: integer
          description: Labelled or skipped words, apart from the built-in lexicon.
          examples:
          - 0
          format: int64
      required:
      - documents
      - labelled
      - selectable
      - skipped
      - words
    Receipt:
      type: object
      properties:
        added:
          type: integer
          description: New documents.
          examples:
          - 2
          format: int64
        known:
          type: integer
          description: Rows whose id was known, with the same text.
          examples:
          - 0
          format: int64
        labelled:
          type: integer
          description: Labels taken. One that an earlier upload gave is not taken again.
          examples:
          - 0
          format: int64
        outdated:
          type: integer
          description: Labels that were not taken, as their annotator has since said otherwise.
          examples:
          - 0
          format: int64
        blank:
          type: integer
          description: Rows with no vector and no letter, digit or emoji. They are kept, and offered last.
          examples:
          - 0
          format: int64
        warnings:
          type: array
          description: How many labels this moved to or from the test set, and how to undo that.
          examples:
          - []
          items:
            type: string
      required:
      - added
      - blank
      - known
      - labelled
      - outdated
      - warnings
    Registered:
      type: object
      properties:
        name:
          type: string
          description: The name of the corpus.
          examples:
          - reviews
        status:
          type: string
          enum:
          - building
          - ready
          - failed
          description: '`ready` when selections take every document into account.'
          examples:
          - ready
        build:
          $ref: '#/components/schemas/Build'
        version:
          type: integer
          description: The version of the corpus that this reflects. Each change advances it.
          examples:
          - 12
          format: int64
        created:
          type: string
          format: date-time
        goal:
          $ref: '#/components/schemas/Goal'
        preset:
          type: string
          description: The method.
          examples:
          - default
        settings:
          $ref: '#/components/schemas/Settings'
        classes:
          type: array
          description: In order.
          examples:
          - - positive
            - negative
          items:
            type: string
        aliases:
          type: object
          description: Former names, in lower case, and the classes that they now mean.
          examples:
          - {}
          additionalProperties:
            type: string
        descriptions:
          type: object
          additionalProperties:
            type: string
        embeddings:
          type:
          - string
          - 'null'
          description: The first of its `encoders`.
          examples:
          - null
        encoders:
          type: array
          description: Their names.
          examples:
          - []
          items:
            type: string
        encoder_details:
          type: array
          description: What each is pinned to. Empty for a corpus that recorded only a name.
          items:
            $ref: '#/components/schemas/Encoder'
        dimensions:
          type:
          - integer
          - 'null'
          description: Of the vectors its documents came with.
          examples:
          - null
          format: int64
        open_classes:
          type: boolean
          description: Whether labels add classes.
          examples:
          - false
        multi_label:
          type: boolean
          description: Whether labels are lists.
          examples:
          - false
        rules:
          type: array
          items:
            $ref: '#/components/schemas/Rule'
        lexicon:
          type:
          - string
          - 'null'
          description: If any.
          examples:
          - vader
        polarity:
          description: The lexicon's classes. While this is null, the lexicon has no effect.
          anyOf:
          - $ref: '#/components/schemas/Polarity'
          - type: 'null'
        round:
          type: integer
          description: The rounds that have ended.
          examples:
          - 0
          format: int64
        counts:
          $ref: '#/components/schemas/Counts'
        upload:
          description: Null if the request was a repeat.
          anyOf:
          - $ref: '#/components/schemas/Receipt'
          - type: 'null'
      required:
      - aliases
      - build
      - classes
      - counts
      - created
      - descriptions
      - dimensions
      - embeddings
      - encoder_details
      - encoders
      - goal
      - lexicon
      - multi_label
      - name
      - open_classes
      - polarity
      - preset
      - round
      - rules
      - settings
      - status
      - version
    Corpus:
      type: object
      properties:
        name:
          type: string
          description: The name of the corpus.
          examples:
          - reviews
        status:
          type: string
          enum:
          - building
          - ready
          - failed
          description: '`ready` when selections take every document into account.'
          examples:
          - ready
        build:
          $ref: '#/components/schemas/Build'
        version:
          type: integer
          description: The version of the corpus that this reflects. Each change advances it.
          examples:
          - 12
          format: int64
        created:
          type: string
          format: date-time
        goal:
          $ref: '#/components/schemas/Goal'
        preset:
          type: string
          description: The method.
          examples:
          - default
        settings:
          $ref: '#/components/schemas/Settings'
        classes:
          type: array
          description: In order.
          examples:
          - - positive
            - negative
          items:
            type: string
        aliases:
          type: object
          description: Former names, in lower case, and the classes that they now mean.
          examples:
          - {}
          additionalProperties:
            type: string
        descriptions:
          type: object
          additionalProperties:
            type: string
        embeddings:
          type:
          - string
          - 'null'
          description: The first of its `encoders`.
          examples:
          - null
        encoders:
          type: array
          description: Their names.
          examples:
          - []
          items:
            type: string
        encoder_details:
          type: array
          description: What each is pinned to. Empty for a corpus that recorded only a name.
          items:
            $ref: '#/components/schemas/Encoder'
        dimensions:
          type:
          - integer
          - 'null'
          description: Of the vectors its documents came with.
          examples:
          - null
          format: int64
        open_classes:
          type: boolean
          description: Whether labels add classes.
          examples:
          - false
        multi_label:
          type: boolean
          description: Whether labels are lists.
          examples:
          - false
        rules:
          type: array
          items:
            $ref: '#/components/schemas/Rule'
        lexicon:
          type:
          - string
          - 'null'
          description: If any.
          examples:
          - vader
        polarity:
          description: The lexicon's classes. While this is null, the lexicon has no effect.
          anyOf:
          - $ref: '#/components/schemas/Polarity'
          - type: 'null'
        round:
          type: integer
          description: The rounds that have ended.
          examples:
          - 0
          format: int64
        counts:
          $ref: '#/components/schemas/Counts'
      required:
      - aliases
      - build
      - classes
      - counts
      - created
      - descriptions
      - dimensions
      - embeddings
      - encoder_details
      - encoders
      - goal
      - lexicon
      - multi_label
      - name
      - open_classes
      - polarity
      - preset
      - round
      - rules
      - settings
      - status
      - version
    CorpusPage:
      type: object
      properties:
        items:
          type: array
          items:
            $ref: '#/components/schemas/Corpus'
        next:
          type:
          - string
          - 'null'
          description: The `cursor` of the next page, if there is one.
          examples:
          - null
      required:
      - items
      - next
    CorpusChange:
      type: object
      properties:
        goal:
          $ref: '#/components/schemas/Goal'
        classes:
          type: array
          description: Every class, in order. If none is given, labels add them as they arrive.
          items:
            $ref: '#/components/schemas/StringOrInteger'
        open_classes:
          type: boolean
          description: Whether labels may add classes. If left out, listing `classes` stops that.
        descriptions:
          type: object
          description: A sentence or two on each class, to predict from at once. Null removes one.
          additionalProperties:
            type:
            - string
            - 'null'
            maxLength: 10000
        rules:
          type: array
          description: Every rule between the classes of a multi-label corpus.
          maxItems: 1000
          items:
            $ref: '#/components/schemas/Rule'
        settings:
          $ref: '#/components/schemas/Settings'
        lexicon:
          type:
          - string
          - 'null'
          enum:
          - vader
          - null
          description: Built-in priors for English sentiment words.
        polarity:
          description: Needed with a lexicon, unless classes are named positive and negative.
          anyOf:
          - $ref: '#/components/schemas/Polarity'
          - type: 'null'
        embeddings:
          description: One encoder of NEXTLABEL_EMBEDDING_MODELS, true for the first, or false for none.
          type:
          - string
          - boolean
          - 'null'
        encoders:
          type:
          - array
          - 'null'
          description: 'In place of `embeddings`: every encoder, from NEXTLABEL_EMBEDDING_MODELS.'
          maxItems: 100
          items:
            type: string
        rename:
          type: object
          description: A new name for each of these classes.
          additionalProperties:
            $ref: '#/components/schemas/StringOrInteger'
        merge:
          type: object
          description: For each of these classes, the one that it becomes. It cannot be undone.
          additionalProperties:
            $ref: '#/components/schemas/StringOrInteger'
      additionalProperties: false
    Round:
      type: object
      properties:
        ended:
          type: boolean
          description: False if no label was new.
          examples:
          - true
        round:
          type: integer
          description: The rounds that have ended.
          examples:
          - 1
          format: int64
        version:
          type: integer
          description: The version of the corpus that this reflects. Each change advances it.
          examples:
          - 12
          format: int64
      required:
      - ended
      - round
      - version
    NewDocuments:
      type: object
      properties:
        documents:
          type: array
          items:
            $ref: '#/components/schemas/NewDocument'
      required:
      - documents
      additionalProperties: false
    File:
      type: object
      properties:
        format:
          type: string
          enum:
          - csv
          - tsv
          - json
          - jsonl
          - text
          - xlsx
          - parquet
          - ris
          - pubmed
          - fasttext
          - files
        tool:
          type:
          - string
          - 'null'
          description: The one that made the file, such as `label-studio`, if that shows.
          examples:
          - null
        encoding:
          type:
          - string
          - 'null'
          description: Of a text file.
          examples:
          - utf-8
        delimiter:
          type:
          - string
          - 'null'
          description: Between a table's cells.
          examples:
          - ;
        sheet:
          type:
          - string
          - 'null'
          description: Of a workbook.
          examples:
          - null
        header_row:
          type:
          - integer
          - 'null'
          description: Rows above it were skipped.
          examples:
          - 1
          format: int64
        ignored_columns:
          type: array
          description: Those with no header, counted from 1.
          examples:
          - []
          items:
            type: integer
            format: int64
        members:
          type:
          - integer
          - 'null'
          description: Those read, of a zip archive. The format and the like are of the first.
          examples:
          - null
          format: int64
        rows:
          type: integer
          description: That were read.
          examples:
          - 2
          format: int64
        note:
          type:
          - string
          - 'null'
          description: Anything else that is worth a look.
          examples:
          - null
      required:
      - delimiter
      - encoding
      - format
      - header_row
      - ignored_columns
      - members
      - note
      - rows
      - sheet
      - tool
    Columns:
      type: object
      properties:
        used:
          type: object
          description: The column that each field was read from.
          examples:
          - text: Review
          additionalProperties:
            type: string
        meta:
          type: array
          description: The other columns. Those of documents were kept in `meta`.
          examples:
          - - stars
          items:
            type: string
      required:
      - meta
      - used
    Uploaded:
      type: object
      properties:
        file:
          description: How a file was read.
          anyOf:
          - $ref: '#/components/schemas/File'
          - type: 'null'
        columns:
          anyOf:
          - $ref: '#/components/schemas/Columns'
          - type: 'null'
        preview:
          type:
          - array
          - 'null'
          description: In a dry run, the first 10 rows in the shape that JSON has.
          examples:
          - null
          items:
            type: object
            additionalProperties: true
        added:
          type: integer
          description: New documents.
          examples:
          - 2
          format: int64
        known:
          type: integer
          description: Rows whose id was known, with the same text.
          examples:
          - 0
          format: int64
        labelled:
          type: integer
          description: Labels taken. One that an earlier upload gave is not taken again.
          examples:
          - 0
          format: int64
        outdated:
          type: integer
          description: Labels that were not taken, as their annotator has since said otherwise.
          examples:
          - 0
          format: int64
        blank:
          type: integer
          description: Rows with no vector and no letter, digit or emoji. They are kept, and offered last.
          examples:
          - 0
          format: int64
        warnings:
          type: array
          description: How many labels this moved to or from the test set, and how to undo that.
          examples:
          - []
          items:
            type: string
        classes:
          type: array
          description: The corpus's, now.
          examples:
          - - positive
            - negative
          items:
            type: string
        status:
          type: string
          enum:
          - building
          - ready
          - failed
          description: '`ready` when selections take every document into account.'
          examples:
          - ready
        version:
          type: integer
          description: The version of the corpus that this reflects. Each change advances it.
          examples:
          - 12
          format: int64
      required:
      - added
      - blank
      - classes
      - columns
      - file
      - known
      - labelled
      - outdated
      - preview
      - status
      - version
      - warnings
    Answer:
      type: object
      properties:
        label:
          type:
          - string
          - 'null'
          description: The class that it chose, or that its probabilities favour.
          examples:
          - positive
        labels:
          type:
          - array
          - 'null'
          description: The same, in its place, if the corpus is multi-label.
          items:
            type: string
        confidence:
          type:
          - number
          - 'null'
          description: If its label came with one.
          examples:
          - 0.9
          format: double
        probabilities:
          type:
          - object
          - 'null'
          description: Those that it gave, if any.
          examples:
          - null
          additionalProperties:
            type: number
            format: double
      required:
      - confidence
      - probabilities
    Document:
      type: object
      properties:
        id:
          type: string
          description: Its id.
          examples:
          - r1
        text:
          type: string
          description: Its text.
          examples:
          - Boils fast and looks lovely.
        label:
          type:
          - string
          - 'null'
          description: The consensus of its votes. Null while there is none.
          examples:
          - positive
        labels:
          type:
          - array
          - 'null'
          description: The same, in its place, if the corpus is multi-label.
          items:
            type: string
        state:
          type: string
          enum:
          - unlabelled
          - labelled
          - skipped
        selectable:
          type: boolean
        audit:
          type: boolean
          description: Whether it was drawn to measure by.
          examples:
          - false
        meta:
          type: object
          additionalProperties: true
        teachers:
          type: object
          description: The answer of each teacher that has given one.
          additionalProperties:
            $ref: '#/components/schemas/Answer'
      required:
      - audit
      - id
      - meta
      - selectable
      - state
      - teachers
      - text
    DocumentPage:
      type: object
      properties:
        items:
          type: array
          items:
            $ref: '#/components/schemas/Document'
        next:
          type:
          - string
          - 'null'
          description: The `cursor` of the next page, if there is one.
          examples:
          - null
      required:
      - items
      - next
    DocumentChange:
      type: object
      properties:
        id:
          description: The document.
          examples:
          - r1
          $ref: '#/components/schemas/StringOrInteger'
        selectable:
          type:
          - boolean
          - 'null'
          description: False moves it, with any label, to the test set.
          examples:
          - true
        meta:
          type:
          - object
          - 'null'
          description: Merged into its `meta`, where null removes a field.
          examples:
          - channel: chat
          additionalProperties: true
      required:
      - id
      additionalProperties: false
    DocumentChanges:
      type: object
      properties:
        documents:
          type: array
          items:
            $ref: '#/components/schemas/DocumentChange'
      required:
      - documents
      additionalProperties: false
    Updated:
      type: object
      properties:
        changed:
          type: integer
          description: Documents that are now different. For a repeat, 0.
          examples:
          - 1
          format: int64
        warnings:
          type: array
          description: How many labels this moved to or from the test set, and how to undo that.
          examples:
          - []
          items:
            type: string
        version:
          type: integer
          description: The version of the corpus that this reflects. Each change advances it.
          examples:
          - 12
          format: int64
      required:
      - changed
      - version
      - warnings
    Ids:
      type: object
      properties:
        ids:
          type: array
          items:
            $ref: '#/components/schemas/StringOrInteger'
      required:
      - ids
      additionalProperties: false
    Deleted:
      type: object
      properties:
        deleted:
          type: integer
          description: How many there were to remove.
          examples:
          - 1
          format: int64
        version:
          type: integer
          description: The version of the corpus that this reflects. Each change advances it.
          examples:
          - 12
          format: int64
      required:
      - deleted
      - version
    NewLabel:
      type: object
      properties:
        label:
          description: Its class.
          examples:
          - positive
          anyOf:
          - $ref: '#/components/schemas/StringOrInteger'
          - type: 'null'
        labels:
          type:
          - array
          - 'null'
          description: In place of `label`, in a multi-label corpus. Empty if no class applies.
          items:
            $ref: '#/components/schemas/StringOrInteger'
        skip:
          type: boolean
          description: True, in place of a label, for “I can't tell”.
          examples:
          - false
        annotator:
          description: Who says so.
          examples:
          - annotator-1
          anyOf:
          - $ref: '#/components/schemas/StringOrInteger'
          - type: 'null'
        seconds:
          type:
          - number
          - 'null'
          minimum: 0.0
          maximum: 1000000000.0
          description: How long it took.
          examples:
          - 4.5
          format: double
        final:
          type: boolean
          description: True for a lead's decision, which outweighs all votes. For admins.
          examples:
          - false
        time:
          type:
          - string
          - 'null'
          format: date-time
          description: When it was given, if not just now.
        source:
          description: Any mark by which a tool will know its own labels.
          examples:
          - null
          anyOf:
          - $ref: '#/components/schemas/StringOrInteger'
          - type: 'null'
        comment:
          type:
          - string
          - 'null'
          maxLength: 2000
          description: A note for whoever reads the label, such as why it was hard.
          examples:
          - null
        exported_at:
          type:
          - string
          - 'null'
          format: date-time
          description: As in the export that it was copied from or, with no `time`, typed into.
        id:
          description: The document.
          examples:
          - r1
          $ref: '#/components/schemas/StringOrInteger'
      required:
      - id
      additionalProperties: false
    NewLabels:
      type: object
      properties:
        labels:
          type: array
          items:
            $ref: '#/components/schemas/NewLabel'
      required:
      - labels
      additionalProperties: false
    LabelsTaken:
      type: object
      properties:
        file:
          description: How a file was read.
          anyOf:
          - $ref: '#/components/schemas/File'
          - type: 'null'
        columns:
          anyOf:
          - $ref: '#/components/schemas/Columns'
          - type: 'null'
        preview:
          type:
          - array
          - 'null'
          description: In a dry run, the first 10 rows in the shape that JSON has.
          examples:
          - null
          items:
            type: object
            additionalProperties: true
        accepted:
          type: integer
          description: The items in the request, all of which are now stored.
          examples:
          - 2
          format: int64
        version:
          type: integer
          description: The version of the corpus that this reflects. Each change advances it.
          examples:
          - 12
          format: int64
        outdated:
          type: integer
          description: Labels that were not taken, as their annotator has since said otherwise.
          examples:
          - 0
          format: int64
      required:
      - accepted
      - columns
      - file
      - outdated
      - preview
      - version
    Label:
      type: object
      properties:
        label:
          type:
          - string
          - 'null'
          description: Null for a skip.
          examples:
          - positive
        labels:
          type:
          - array
          - 'null'
          description: The same, in its place, if the corpus is multi-label.
          items:
            type: string
        skip:
          type: boolean
          description: Whether it is a skip.
          examples:
          - false
        annotator:
          type:
          - string
          - 'null'
          description: If named.
          examples:
          - null
        seconds:
          type:
          - number
          - 'null'
          description: If given.
          examples:
          - 4.5
          format: double
        final:
          type: boolean
          description: Whether it is a lead's decision.
          examples:
          - false
        time:
          type: string
          format: date-time
          description: When it was given.
        source:
          type:
          - string
          - 'null'
          description: If given.
          examples:
          - null
        comment:
          type:
          - string
          - 'null'
          description: If given.
          examples:
          - null
        id:
          type: string
          description: The document.
          examples:
          - r1
      required:
      - annotator
      - comment
      - final
      - id
      - seconds
      - skip
      - source
      - time
    LabelPage:
      type: object
      properties:
        items:
          type: array
          items:
            $ref: '#/components/schemas/Label'
        next:
          type:
          - string
          - 'null'
          description: The `cursor` of the next page, if there is one.
          examples:
          - null
      required:
      - items
      - next
    Retraction:
      type: object
      properties:
        ids:
          type: array
          description: The documents. If left out, all of the annotator's.
          items:
            $ref: '#/components/schemas/StringOrInteger'
        annotator:
          description: 'Whose labels go: null for those with none. If left out, everyone''s.'
          anyOf:
          - $ref: '#/components/schemas/StringOrInteger'
          - type: 'null'
        final:
          type: boolean
          description: Whether final decisions go too. By default only with `ids`. For admins.
        unnamed:
          type: boolean
          description: With no `ids`, true retracts every label that names no annotator.
      additionalProperties: false
    Retracted:
      type: object
      properties:
        deleted:
          type: integer
          description: How many there were to remove.
          examples:
          - 1
          format: int64
        version:
          type: integer
          description: The version of the corpus that this reflects. Each change advances it.
          examples:
          - 12
          format: int64
        decisions:
          type: integer
          description: Final decisions that the request covered, and that stay.
          examples:
          - 0
          format: int64
      required:
      - decisions
      - deleted
      - version
    NewWord:
      type: object
      properties:
        word:
          description: A word or a short phrase.
          examples:
          - lovely
          $ref: '#/components/schemas/StringOrInteger'
        label:
          description: The class that it points to.
          examples:
          - positive
          anyOf:
          - $ref: '#/components/schemas/StringOrInteger'
          - type: 'null'
        labels:
          type:
          - array
          - 'null'
          description: In place of `label`, in a multi-label corpus. Empty if no class applies.
          items:
            $ref: '#/components/schemas/StringOrInteger'
        skip:
          type: boolean
          description: True, in place of a label, if it points to none.
          examples:
          - false
      required:
      - word
      additionalProperties: false
    NewWords:
      type: object
      properties:
        words:
          type: array
          items:
            $ref: '#/components/schemas/NewWord'
      required:
      - words
      additionalProperties: false
    Accepted:
      type: object
      properties:
        accepted:
          type: integer
          description: The items in the request, all of which are now stored.
          examples:
          - 2
          format: int64
        version:
          type: integer
          description: The version of the corpus that this reflects. Each change advances it.
          examples:
          - 12
          format: int64
      required:
      - accepted
      - version
    Word:
      type: object
      properties:
        word:
          type: string
          description: In lower case.
          examples:
          - lovely
        label:
          type:
          - string
          - 'null'
          description: The class that it points to. Null for a skip.
          examples:
          - positive
        labels:
          type:
          - array
          - 'null'
          description: The same, in its place, if the corpus is multi-label.
          items:
            type: string
        skip:
          type: boolean
          description: Whether it is a skip.
          examples:
          - false
      required:
      - skip
      - word
    WordPage:
      type: object
      properties:
        items:
          type: array
          items:
            $ref: '#/components/schemas/Word'
        next:
          type:
          - string
          - 'null'
          description: The `cursor` of the next page, if there is one.
          examples:
          - null
      required:
      - items
      - next
    WordList:
      type: object
      properties:
        words:
          type: array
          items:
            $ref: '#/components/schemas/StringOrInteger'
      required:
      - words
      additionalProperties: false
    View:
      type: object
      properties:
        view:
          type: string
          description: '`words`, `characters`, `graph`, `vectors` or `teacher:NAME`.'
          examples:
          - words
        label:
          type:
          - string
          - 'null'
          description: What this view would say.
          examples:
          - positive
        labels:
          type:
          - array
          - 'null'
          description: The same, in its place, if the corpus is multi-label.
          items:
            type: string
      required:
      - view
    Conflict:
      type: object
      properties:
        views:
          type: array
          items:
            $ref: '#/components/schemas/View'
        rules:
          type: array
          description: Those that the classifier would break, were it not held to them.
          items:
            $ref: '#/components/schemas/Rule'
      required:
      - rules
      - views
    Selected:
      type: object
      properties:
        suggested_label:
          type:
          - string
          - 'null'
          description: For pre-annotation. Null until anything is learnt, and in an audit.
          examples:
          - positive
        suggested_labels:
          type:
          - array
          - 'null'
          description: The same, in its place, if the corpus is multi-label.
          items:
            type: string
        confidence:
          type:
          - number
          - 'null'
          description: The probability that the suggestion is right.
          examples:
          - 0.55
          format: double
        id:
          type: string
          description: The document.
          examples:
          - r2
        text:
          type: string
          description: Its text.
          examples:
          - The lid broke within a week.
        score:
          type: number
          description: On the strategy's own scale.
          examples:
          - 0.61
          format: double
        purpose:
          type: string
          enum:
          - learn
          - overlap
          - audit
          description: To `learn` from, for a second opinion (`overlap`), or to `audit` the model by.
          examples:
          - learn
        seconds:
          type: number
          description: How long it should take to label.
          examples:
          - 3.75
          format: double
        meta:
          type: object
          additionalProperties: true
        conflict:
          description: If that strategy ran.
          examples:
          - null
          anyOf:
          - $ref: '#/components/schemas/Conflict'
          - type: 'null'
      required:
      - confidence
      - conflict
      - id
      - meta
      - purpose
      - score
      - seconds
      - text
    Selection:
      type: object
      properties:
        items:
          type: array
          items:
            $ref: '#/components/schemas/Selected'
        corpus:
          type: string
          description: The corpus.
          examples:
          - reviews
        version:
          type: integer
          description: The version of the corpus that this reflects. Each change advances it.
          examples:
          - 12
          format: int64
        strategy:
          type: string
          description: The strategy that ran.
          examples:
          - auto
        cold_start:
          type: boolean
          description: True if it ran in place of one that needs labels of two classes.
          examples:
          - false
        target:
          type:
          - string
          - 'null'
          description: The class that `relevant` seeks.
          examples:
          - null
        reason:
          type:
          - string
          - 'null'
          description: Why the batch is short, if it is.
          examples:
          - null
        expires:
          type:
          - string
          - 'null'
          format: date-time
          description: When the lease ends, if there is one.
          examples:
          - null
      required:
      - cold_start
      - corpus
      - expires
      - items
      - reason
      - strategy
      - target
      - version
    Snippet:
      type: object
      properties:
        id:
          type: string
          description: The document.
          examples:
          - r2
        text:
          type: string
          description: Part of it.
          examples:
          - The lid broke within a week.
      required:
      - id
      - text
    ProposedWord:
      type: object
      properties:
        word:
          type: string
          description: In lower case.
          examples:
          - broke
        suggested_label:
          type:
          - string
          - 'null'
          description: Its likeliest class. Null until anything is learnt.
          examples:
          - positive
        suggested_labels:
          type:
          - array
          - 'null'
          description: The same, in its place, if the corpus is multi-label.
          items:
            type: string
        score:
          type: number
          description: Higher is more telling.
          examples:
          - 0.002
          format: double
        snippets:
          type: array
          items:
            $ref: '#/components/schemas/Snippet'
      required:
      - score
      - snippets
      - word
    WordSelection:
      type: object
      properties:
        items:
          type: array
          items:
            $ref: '#/components/schemas/ProposedWord'
        corpus:
          type: string
          description: The corpus.
          examples:
          - reviews
        version:
          type: integer
          description: The version of the corpus that this reflects. Each change advances it.
          examples:
          - 12
          format: int64
        cold_start:
          type: boolean
          description: True if nothing is learnt yet, and these are topics.
          examples:
          - false
      required:
      - cold_start
      - corpus
      - items
      - version
    NewAnswer:
      type: object
      properties:
        label:
          description: The class that the teacher chose.
          examples:
          - positive
          anyOf:
          - $ref: '#/components/schemas/StringOrInteger'
          - type: 'null'
        labels:
          type:
          - array
          - 'null'
          description: In place of `label`, in a multi-label corpus. Empty if no class applies.
          items:
            $ref: '#/components/schemas/StringOrInteger'
        confidence:
          type:
          - number
          - 'null'
          minimum: 0.0
          maximum: 1.001
          description: How sure it is of its label.
          examples:
          - 0.9
          format: double
        probabilities:
          type:
          - object
          - 'null'
          additionalProperties:
            type: number
            minimum: 0
            maximum: 1
            format: double
          minProperties: 1
          description: 'In place of a label: for all classes, or for some.'
      additionalProperties: false
    Arrivals:
      type: object
      properties:
        texts:
          type: array
          description: In order of arrival.
          maxItems: 10000
          items:
            type: string
        text:
          type: string
          description: One text.
        documents:
          type: array
          description: Texts with ids, `meta` or vectors.
          maxItems: 10000
          items:
            $ref: '#/components/schemas/NewDocument'
        answers:
          type: object
          maxLength: 8
          description: By teacher, its answer or null for each new text. They are not stored.
          additionalProperties:
            type: array
            maxItems: 10000
            items:
              anyOf:
              - $ref: '#/components/schemas/NewAnswer'
              - type: 'null'
      additionalProperties: false
    Verdict:
      type: object
      properties:
        suggested_label:
          type:
          - string
          - 'null'
          description: For pre-annotation. Null until anything is learnt, and in an audit.
          examples:
          - positive
        suggested_labels:
          type:
          - array
          - 'null'
          description: The same, in its place, if the corpus is multi-label.
          items:
            type: string
        confidence:
          type:
          - number
          - 'null'
          description: The probability that the suggestion is right.
          examples:
          - 0.55
          format: double
        id:
          type:
          - string
          - 'null'
          description: If it came with one, or was added.
          examples:
          - null
        ask:
          type: boolean
          description: Whether to ask for its label.
          examples:
          - true
        repeat:
          type: boolean
          description: Whether a budget had decided on it before.
          examples:
          - false
        score:
          type: number
          description: On the measure's own scale.
          examples:
          - 0.45
          format: double
      required:
      - ask
      - confidence
      - id
      - repeat
      - score
    Verdicts:
      type: object
      properties:
        items:
          type: array
          items:
            $ref: '#/components/schemas/Verdict'
        corpus:
          type: string
          description: The corpus.
          examples:
          - reviews
        version:
          type: integer
          description: The version of the corpus that this reflects. Each change advances it.
          examples:
          - 12
          format: int64
        strategy:
          type: string
          description: The one asked for.
          examples:
          - least_confident
        cold_start:
          type: boolean
          description: 'True until it has learnt enough: all texts score alike.'
          examples:
          - false
        threshold:
          type: number
          description: The one that applied.
          examples:
          - 0.2
          format: double
      required:
      - cold_start
      - corpus
      - items
      - strategy
      - threshold
      - version
    Option:
      type: object
      properties:
        name:
          type: string
          description: A parameter of `/select`.
          examples:
          - mu
        description:
          type: string
      required:
      - description
      - name
    Strategy:
      type: object
      properties:
        name:
          type: string
          description: The value for `strategy`.
          examples:
          - bng
        default:
          type: boolean
        summary:
          type: string
        when:
          type: string
          description: When to use it.
        source:
          type: string
        needs_labels:
          type: boolean
        multi_label:
          type: boolean
          description: Whether it serves such a corpus.
        stream:
          type: boolean
          description: Whether `/select/stream` takes it.
        options:
          type: array
          items:
            $ref: '#/components/schemas/Option'
      required:
      - default
      - multi_label
      - name
      - needs_labels
      - options
      - source
      - stream
      - summary
      - when
    StrategyList:
      type: object
      properties:
        items:
          type: array
          items:
            $ref: '#/components/schemas/Strategy'
        next:
          type:
          - string
          - 'null'
          description: The `cursor` of the next page, if there is one.
          examples:
          - null
      required:
      - items
      - next
    TellingWord:
      type: object
      properties:
        word:
          type: string
          description: In lower case.
          examples:
          - lovely
        weight:
          type: number
          description: The log-odds lost without it.
          examples:
          - 0.9
          format: double
      required:
      - weight
      - word
    Prediction:
      type: object
      properties:
        id:
          type:
          - string
          - 'null'
          description: Null for a new text.
          examples:
          - r1
        label:
          type:
          - string
          - 'null'
          description: The likeliest class; null if `abstained`, or the corpus has none.
          examples:
          - positive
        labels:
          type:
          - array
          - 'null'
          description: The same, in its place, if the corpus is multi-label.
          items:
            type: string
        confidence:
          type:
          - number
          - 'null'
          description: The probability that the label is right, also if it is withheld. Null in a cold
            start.
          examples:
          - 0.8
          format: double
        abstained:
          type: boolean
          description: Whether the label is withheld, for `min_confidence`.
          examples:
          - false
        unfamiliar:
          type:
          - boolean
          - 'null'
          description: Whether a new text is unlike the corpus, so that its confidence means little. Null
            for a document of the corpus, and if the corpus is too small to tell.
          examples:
          - false
        probabilities:
          readOnly: true
          description: For every class, or the `top_k`. All sum to 1, unless the corpus is multi-label.
          examples:
          - positive: 0.8
            negative: 0.2
          type: object
          additionalProperties:
            type: number
            minimum: 0
            maximum: 1
            format: double
        words:
          type:
          - array
          - 'null'
          description: With `explain`, up to five words that speak for the likeliest class.
          items:
            $ref: '#/components/schemas/TellingWord'
      required:
      - abstained
      - confidence
      - id
      - probabilities
      - unfamiliar
      - words
    Predictions:
      type: object
      properties:
        items:
          type: array
          items:
            $ref: '#/components/schemas/Prediction'
        next:
          type:
          - string
          - 'null'
          description: The `cursor` of the next page, if there is one.
          examples:
          - null
        corpus:
          type: string
          description: The corpus.
          examples:
          - reviews
        version:
          type: integer
          description: The version of the corpus that this reflects. Each change advances it.
          examples:
          - 12
          format: int64
        cold_start:
          type: boolean
          description: True while nothing is learnt, and texts score alike.
          examples:
          - false
      required:
      - cold_start
      - corpus
      - items
      - next
      - version
    Question:
      type: object
      properties:
        ids:
          type: array
          description: Documents of the corpus.
          maxItems: 10000
          items:
            $ref: '#/components/schemas/StringOrInteger'
        texts:
          type: array
          description: New texts. They are not stored.
          maxItems: 10000
          items:
            type: string
        text:
          type: string
          description: One new text.
        vectors:
          type: array
          description: 'If the documents came with theirs: one for each text, or alone.'
          items:
            type: array
            items:
              type: number
              format: double
            minItems: 1
            maxItems: 8192
        answers:
          type: object
          maxLength: 8
          description: By teacher, its answer or null for each new text. They are not stored.
          additionalProperties:
            type: array
            maxItems: 10000
            items:
              anyOf:
              - $ref: '#/components/schemas/NewAnswer'
              - type: 'null'
      additionalProperties: false
    NewDocumentAnswer:
      type: object
      properties:
        label:
          description: The class that the teacher chose.
          examples:
          - positive
          anyOf:
          - $ref: '#/components/schemas/StringOrInteger'
          - type: 'null'
        labels:
          type:
          - array
          - 'null'
          description: In place of `label`, in a multi-label corpus. Empty if no class applies.
          items:
            $ref: '#/components/schemas/StringOrInteger'
        confidence:
          type:
          - number
          - 'null'
          minimum: 0.0
          maximum: 1.001
          description: How sure it is of its label.
          examples:
          - 0.9
          format: double
        probabilities:
          type:
          - object
          - 'null'
          additionalProperties:
            type: number
            minimum: 0
            maximum: 1
            format: double
          minProperties: 1
          description: 'In place of a label: for all classes, or for some.'
        id:
          description: The document.
          examples:
          - r1
          $ref: '#/components/schemas/StringOrInteger'
      required:
      - id
      additionalProperties: false
    NewAnswers:
      type: object
      properties:
        answers:
          type: array
          items:
            $ref: '#/components/schemas/NewDocumentAnswer'
      required:
      - answers
      additionalProperties: false
    AnswersTaken:
      type: object
      properties:
        file:
          description: How a file was read.
          anyOf:
          - $ref: '#/components/schemas/File'
          - type: 'null'
        columns:
          anyOf:
          - $ref: '#/components/schemas/Columns'
          - type: 'null'
        preview:
          type:
          - array
          - 'null'
          description: In a dry run, the first 10 rows in the shape that JSON has.
          examples:
          - null
          items:
            type: object
            additionalProperties: true
        accepted:
          type: integer
          description: Answers that are now stored.
          examples:
          - 2
          format: int64
        skipped:
          type: integer
          description: Rows with no answer, and those that `unknown_classes=skip` left out.
          examples:
          - 0
          format: int64
        added_classes:
          type: array
          description: Classes that the answers made.
          examples:
          - []
          items:
            type: string
        version:
          type: integer
          description: The version of the corpus that this reflects. Each change advances it.
          examples:
          - 12
          format: int64
      required:
      - accepted
      - added_classes
      - columns
      - file
      - preview
      - skipped
      - version
    DocumentAnswer:
      type: object
      properties:
        label:
          type:
          - string
          - 'null'
          description: The class that it chose, or that its probabilities favour.
          examples:
          - positive
        labels:
          type:
          - array
          - 'null'
          description: The same, in its place, if the corpus is multi-label.
          items:
            type: string
        confidence:
          type:
          - number
          - 'null'
          description: If its label came with one.
          examples:
          - 0.9
          format: double
        probabilities:
          type:
          - object
          - 'null'
          description: Those that it gave, if any.
          examples:
          - null
          additionalProperties:
            type: number
            format: double
        id:
          type: string
          description: The document.
          examples:
          - r1
      required:
      - confidence
      - id
      - probabilities
    AnswerPage:
      type: object
      properties:
        items:
          type: array
          items:
            $ref: '#/components/schemas/DocumentAnswer'
        next:
          type:
          - string
          - 'null'
          description: The `cursor` of the next page, if there is one.
          examples:
          - null
      required:
      - items
      - next
    Conversion:
      type: object
      properties:
        annotator:
          description: 'Whose labels were a model''s: null for those that name no annotator.'
          anyOf:
          - $ref: '#/components/schemas/StringOrInteger'
          - type: 'null'
      required:
      - annotator
      additionalProperties: false
    Converted:
      type: object
      properties:
        moved:
          type: integer
          description: Labels that are now answers.
          examples:
          - 2000
          format: int64
        skips:
          type: integer
          description: The annotator's skips, which were retracted.
          examples:
          - 0
          format: int64
        decisions:
          type: integer
          description: Final decisions under that name, which stay.
          examples:
          - 0
          format: int64
        version:
          type: integer
          description: The version of the corpus that this reflects. Each change advances it.
          examples:
          - 12
          format: int64
      required:
      - decisions
      - moved
      - skips
      - version
    Interval:
      type: object
      properties:
        estimate:
          type: number
          description: From 0 to 1.
          examples:
          - 0.84
          format: double
        low:
          type: number
          description: The interval's lower end.
          examples:
          - 0.77
          format: double
        high:
          type: number
          description: Its upper end.
          examples:
          - 0.89
          format: double
      required:
      - estimate
      - high
      - low
    Confusion:
      type: object
      properties:
        label:
          type:
          - string
          - 'null'
          description: People's class. Null if a multi-label teacher wrongly adds one.
          examples:
          - negative
        answer:
          type:
          - string
          - 'null'
          description: What the teacher says instead. Null if it just misses the class.
          examples:
          - positive
        count:
          type: integer
          description: The held-out labels on which it did so.
          examples:
          - 9
          format: int64
        out_of:
          type: integer
          description: Those on which it could have.
          examples:
          - 48
          format: int64
        share:
          description: How often it does so.
          anyOf:
          - $ref: '#/components/schemas/Interval'
          - type: 'null'
      required:
      - answer
      - count
      - label
      - out_of
      - share
    Teacher:
      type: object
      properties:
        name:
          type: string
          description: The teacher.
          examples:
          - gpt-4o-mini
        answers:
          type: integer
          description: The documents that it has answered.
          examples:
          - 2000
          format: int64
        held_out:
          type: integer
          description: Those of them that have a label of the audit or the test set.
          examples:
          - 100
          format: int64
        accuracy:
          description: On those held-out documents. Null if it is too soon to tell.
          anyOf:
          - $ref: '#/components/schemas/Interval'
          - type: 'null'
        reason:
          type:
          - string
          - 'null'
          description: Why there is no accuracy, if so.
          examples:
          - null
        confusions:
          type: array
          items:
            $ref: '#/components/schemas/Confusion'
      required:
      - accuracy
      - answers
      - confusions
      - held_out
      - name
      - reason
    TeacherList:
      type: object
      properties:
        items:
          type: array
          items:
            $ref: '#/components/schemas/Teacher'
        version:
          type: integer
          description: The version of the corpus that this reflects. Each change advances it.
          examples:
          - 12
          format: int64
      required:
      - items
      - version
    Lease:
      type: object
      properties:
        id:
          type: string
          description: The document.
          examples:
          - r1
        annotator:
          type:
          - string
          - 'null'
          description: If named.
          examples:
          - annotator-1
        purpose:
          type: string
          enum:
          - learn
          - overlap
          - audit
          description: To `learn` from, for a second opinion (`overlap`), or to `audit` the model by.
          examples:
          - learn
        review:
          type: boolean
          description: Whether it was leased from `/review`, as an `overlap`.
          examples:
          - false
        expires:
          type: string
          format: date-time
      required:
      - annotator
      - expires
      - id
      - purpose
      - review
    LeasePage:
      type: object
      properties:
        items:
          type: array
          items:
            $ref: '#/components/schemas/Lease'
        next:
          type:
          - string
          - 'null'
          description: The `cursor` of the next page, if there is one.
          examples:
          - null
      required:
      - items
      - next
    Release:
      type: object
      properties:
        annotator:
          description: 'Whose leases go: null for the unnamed one.'
          anyOf:
          - $ref: '#/components/schemas/StringOrInteger'
          - type: 'null'
        ids:
          type: array
          description: Only those on these documents.
          items:
            $ref: '#/components/schemas/StringOrInteger'
      additionalProperties: false
    Annotator:
      type: object
      properties:
        annotator:
          type:
          - string
          - 'null'
          description: If named.
          examples:
          - annotator-1
        labels:
          type: integer
          description: Their labels, final decisions aside.
          examples:
          - 240
          format: int64
        skips:
          type: integer
          description: Their skips.
          examples:
          - 3
          format: int64
        decisions:
          type: integer
          description: Their final decisions.
          examples:
          - 0
          format: int64
        leased:
          type: integer
          description: Documents that they hold now.
          examples:
          - 10
          format: int64
        median_seconds:
          type:
          - number
          - 'null'
          description: Of their labels that have `seconds`.
          examples:
          - 4.5
          format: double
        shared:
          type: integer
          description: Their labels of documents that someone else labelled too.
          examples:
          - 48
          format: int64
        agreement:
          type:
          - number
          - 'null'
          description: On those, the share of the others who agree with them.
          examples:
          - 0.88
          format: double
        reliability:
          type:
          - number
          - 'null'
          description: How often they are estimated to be right.
          examples:
          - 0.93
          format: double
        reliability_interval:
          description: The same, with its interval.
          anyOf:
          - $ref: '#/components/schemas/Interval'
          - type: 'null'
        reason:
          type:
          - string
          - 'null'
          description: Why `reliability` is null, if it is.
          examples:
          - null
      required:
      - agreement
      - annotator
      - decisions
      - labels
      - leased
      - median_seconds
      - reason
      - reliability
      - reliability_interval
      - shared
      - skips
    Agreement:
      type: object
      properties:
        documents:
          type: integer
          description: With labels from two or more annotators.
          examples:
          - 120
          format: int64
        conflicts:
          type: integer
          description: Of those, where they differ and no lead has decided.
          examples:
          - 14
          format: int64
        observed:
          type:
          - number
          - 'null'
          description: The share of pairs of labels that agree.
          examples:
          - 0.88
          format: double
        alpha:
          type:
          - number
          - 'null'
          description: 'Krippendorff''s: 1 is full agreement, and 0 is that of chance.'
          examples:
          - 0.76
          format: double
      required:
      - alpha
      - conflicts
      - documents
      - observed
    Team:
      type: object
      properties:
        items:
          type: array
          items:
            $ref: '#/components/schemas/Annotator'
        next:
          type:
          - string
          - 'null'
          description: The `cursor` of the next page, if there is one.
          examples:
          - null
        agreement:
          $ref: '#/components/schemas/Agreement'
        version:
          type: integer
          description: The version of the corpus that this reflects. Each change advances it.
          examples:
          - 12
          format: int64
      required:
      - agreement
      - items
      - next
      - version
    Vote:
      type: object
      properties:
        label:
          type:
          - string
          - 'null'
          description: Null for a skip.
          examples:
          - positive
        labels:
          type:
          - array
          - 'null'
          description: The same, in its place, if the corpus is multi-label.
          items:
            type: string
        skip:
          type: boolean
          description: Whether it is a skip.
          examples:
          - false
        annotator:
          type:
          - string
          - 'null'
          description: If named.
          examples:
          - null
        seconds:
          type:
          - number
          - 'null'
          description: If given.
          examples:
          - 4.5
          format: double
        final:
          type: boolean
          description: Whether it is a lead's decision.
          examples:
          - false
        time:
          type: string
          format: date-time
          description: When it was given.
        source:
          type:
          - string
          - 'null'
          description: If given.
          examples:
          - null
        comment:
          type:
          - string
          - 'null'
          description: If given.
          examples:
          - null
      required:
      - annotator
      - comment
      - final
      - seconds
      - skip
      - source
      - time
    Reviewed:
      type: object
      properties:
        suggested_label:
          type:
          - string
          - 'null'
          description: For pre-annotation. Null until anything is learnt, and in an audit.
          examples:
          - positive
        suggested_labels:
          type:
          - array
          - 'null'
          description: The same, in its place, if the corpus is multi-label.
          items:
            type: string
        confidence:
          type:
          - number
          - 'null'
          description: The probability that the suggestion is right.
          examples:
          - 0.55
          format: double
        id:
          type: string
          description: The document.
          examples:
          - r2
        text:
          type: string
          description: Its text.
          examples:
          - The lid broke within a week.
        kind:
          type: string
          enum:
          - conflict
          - suspect
        score:
          type:
          - number
          - 'null'
          description: One less the model's probability of the label. Null if it agrees.
          examples:
          - 0.9
          format: double
        chance_wrong:
          type:
          - number
          - 'null'
          description: The probability that a suspect's label is wrong. Null in a conflict.
          examples:
          - 0.6
          format: double
        label:
          type:
          - string
          - 'null'
          description: The consensus of its votes.
          examples:
          - positive
        labels:
          type:
          - array
          - 'null'
          description: The same, in its place, if the corpus is multi-label.
          items:
            type: string
        votes:
          type: array
          items:
            $ref: '#/components/schemas/Vote'
      required:
      - chance_wrong
      - confidence
      - id
      - kind
      - score
      - text
      - votes
    Lag:
      type: object
      properties:
        labels:
          type: integer
          description: That it is of.
          examples:
          - 1024
          format: int64
        left_out:
          type: integer
          description: 'The newer ones: under a thirty-second of all.'
          examples:
          - 7
          format: int64
        until:
          type: string
          format: date-time
          description: When the last of `labels` was given.
      required:
      - labels
      - left_out
      - until
    Review:
      type: object
      properties:
        items:
          type: array
          items:
            $ref: '#/components/schemas/Reviewed'
        next:
          type:
          - string
          - 'null'
          description: The `cursor` of the next page, if there is one.
          examples:
          - null
        conflicts:
          type: integer
          description: 'In all: documents on which annotators differ.'
          examples:
          - 14
          format: int64
        suspects:
          type: integer
          description: 'In all: others whose chance of being wrong is `min_chance` or more.'
          examples:
          - 31
          format: int64
        version:
          type: integer
          description: The version of the corpus that this reflects. Each change advances it.
          examples:
          - 12
          format: int64
        lag:
          description: If the models that check the labels lack the newest. Those are checked too.
          examples:
          - null
          anyOf:
          - $ref: '#/components/schemas/Lag'
          - type: 'null'
      required:
      - conflicts
      - items
      - lag
      - next
      - suspects
      - version
    ReviewBatch:
      type: object
      properties:
        items:
          type: array
          items:
            $ref: '#/components/schemas/Reviewed'
        reason:
          type:
          - string
          - 'null'
          description: Why the batch is short, if it is.
          examples:
          - null
        expires:
          type:
          - string
          - 'null'
          format: date-time
          description: When the lease ends, if there is one.
          examples:
          - null
        version:
          type: integer
          description: The version of the corpus that this reflects. Each change advances it.
          examples:
          - 12
          format: int64
      required:
      - expires
      - items
      - reason
      - version
    LabelNoise:
      type: object
      properties:
        ceiling:
          description: 'The share of the held-out labels that are right: a perfect model''s score.'
          anyOf:
          - $ref: '#/components/schemas/Interval'
          - type: 'null'
        reason:
          type:
          - string
          - 'null'
          description: Why there is no ceiling, if so.
          examples:
          - null
        warning:
          type:
          - string
          - 'null'
          description: To show beside the accuracy, if any.
          examples:
          - null
      required:
      - ceiling
      - reason
      - warning
    GoalPoint:
      type: object
      properties:
        threshold:
          type: number
          description: '`detect`: of the class''s probability.'
          examples:
          - 0.31
          format: double
        precision:
          description: '`detect`: at that threshold.'
          anyOf:
          - $ref: '#/components/schemas/Interval'
          - type: 'null'
        recall:
          description: '`detect`: at that threshold.'
          anyOf:
          - $ref: '#/components/schemas/Interval'
          - type: 'null'
        read:
          type: integer
          description: '`find`: when so many documents had been read.'
          examples:
          - 200
          format: int64
        found:
          type: integer
          description: '`find`: so many of them had the class.'
          examples:
          - 38
          format: int64
        by_people:
          type: integer
          description: '`complete`: if people labelled so many.'
          examples:
          - 1200
          format: int64
        expected_accuracy:
          type: number
          description: '`complete`: a forecast for the corpus, if the model got no better.'
          examples:
          - 0.93
          format: double
    GoalFigures:
      type: object
      properties:
        kind:
          type: string
          enum:
          - classify
          - detect
          - find
          - complete
          description: What the project is for. See docs/how-to/goals.md.
          examples:
          - classify
        wanted:
          type:
          - number
          - 'null'
          description: The goal's precision, recall or accuracy, if any.
          examples:
          - 0.9
          format: double
        doubling_gain:
          type:
          - number
          - 'null'
          description: '`classify`: the accuracy that the last half of the labels added.'
          examples:
          - 0.012
          format: double
        weak_classes:
          type: array
          description: '`classify`: any that alone hold back `stop`.'
          examples:
          - - refund
          items:
            type: string
        suggested:
          type:
          - object
          - 'null'
          description: '`classify`: a `goal` that may fit better.'
          examples:
          - kind: find
            class: a
          additionalProperties:
            type: string
        threshold:
          type:
          - number
          - 'null'
          description: '`detect`: the class is predicted from this probability on.'
          examples:
          - 0.31
          format: double
        precision:
          description: '`detect`: on new texts.'
          anyOf:
          - $ref: '#/components/schemas/Interval'
          - type: 'null'
        recall:
          description: '`detect`: on new texts. `find`: in the corpus, and one-sided.'
          anyOf:
          - $ref: '#/components/schemas/Interval'
          - type: 'null'
        f1:
          description: '`detect`: on new texts.'
          anyOf:
          - $ref: '#/components/schemas/Interval'
          - type: 'null'
        found:
          type: integer
          description: '`find`: documents labelled with the class.'
          examples:
          - 44
          format: int64
        read:
          type: integer
          description: '`find`: documents that have a label.'
          examples:
          - 732
          format: int64
        unread:
          type: integer
          description: '`find`: selectable documents that have none.'
          examples:
          - 970
          format: int64
        screened:
          type: integer
          description: '`find`: those read in the ranking''s order.'
          examples:
          - 730
          format: int64
        passed_over:
          type: integer
          description: '`find`: the unread that count as missed, such as those skipped.'
          examples:
          - 0
          format: int64
        copies:
          type: integer
          description: '`find`: the unread that are blank, or copies of a text that was read.'
          examples:
          - 0
          format: int64
        odds:
          type: number
          description: '`find`: how much the test of recall credits the ranking. 1 is nothing.'
          examples:
          - 2.6
          format: double
        by_people:
          type: integer
          description: '`complete`: documents that have a label.'
          examples:
          - 900
          format: int64
        by_model:
          type: integer
          description: '`complete`: all the others.'
          examples:
          - 4100
          format: int64
        unmeasured:
          type: integer
          description: '`complete`: about how many of those the audit says nothing of.'
          examples:
          - 0
          format: int64
        accuracy:
          description: '`complete`: of all the corpus''s labels, people''s and the model''s.'
          anyOf:
          - $ref: '#/components/schemas/Interval'
          - type: 'null'
        certified:
          type:
          - boolean
          - 'null'
          description: '`detect`, `complete`: whether the interval''s low end reaches `wanted`.'
        more_labels:
          type:
          - integer
          - 'null'
          description: '`detect`, `complete`: about how many it would take until it does.'
          examples:
          - 300
          format: int64
        curve:
          type: array
          items:
            $ref: '#/components/schemas/GoalPoint'
        reason:
          type:
          - string
          - 'null'
          description: Why a figure is null, if so.
          examples:
          - null
        class:
          type: string
          description: The goal's class.
          examples:
          - spam
      required:
      - kind
    ClassFigures:
      type: object
      properties:
        name:
          type: string
          description: The class.
          examples:
          - positive
        labels:
          type: integer
          description: That the model learnt from.
          examples:
          - 410
          format: int64
        held_out:
          type: integer
          description: Of the audit and the test set.
          examples:
          - 47
          format: int64
        share:
          description: Of the corpus, that truly has the class. If null, `share_reason` says why.
          anyOf:
          - $ref: '#/components/schemas/Interval'
          - type: 'null'
        predicted_share:
          type: number
          description: Of the corpus, that the model gives it. That can be far from `share`.
          examples:
          - 0.52
          format: double
        precision:
          description: On new texts. Null until the model gives it to a held-out document.
          anyOf:
          - $ref: '#/components/schemas/Interval'
          - type: 'null'
        recall:
          description: On new texts. Null until a held-out label has it.
          anyOf:
          - $ref: '#/components/schemas/Interval'
          - type: 'null'
        words:
          type: array
          description: That speak most for it.
          examples:
          - - love
            - great
          items:
            type: string
      required:
      - held_out
      - labels
      - name
      - precision
      - predicted_share
      - recall
      - share
      - words
    Point:
      type: object
      properties:
        labels:
          type: integer
          description: The first so many.
          examples:
          - 450
          format: int64
        accuracy:
          description: Of their model, on today's held-out labels.
          anyOf:
          - $ref: '#/components/schemas/Interval'
          - type: 'null'
        changed:
          type: number
          description: The share of its predictions that have changed since.
          examples:
          - 0.08
          format: double
      required:
      - accuracy
      - changed
      - labels
    Stopping:
      type: object
      properties:
        advice:
          type: string
          enum:
          - too_early
          - continue
          - stop
        reason:
          type: string
          description: The evidence, in words.
        recent_labels:
          type:
          - integer
          - 'null'
          description: The last quarter of the labels.
          examples:
          - 225
          format: int64
        changed:
          type:
          - number
          - 'null'
          description: The share of predictions that those changed.
          examples:
          - 0.04
          format: double
        gain:
          type:
          - number
          - 'null'
          description: The accuracy that they added, by the model's own probabilities.
          examples:
          - 0.008
          format: double
      required:
      - advice
      - changed
      - gain
      - reason
      - recent_labels
    ViewShare:
      type: object
      properties:
        view:
          type: string
          description: words, characters, topics, clusters, vectors or anchors.
          examples:
          - vectors
        encoder:
          type:
          - string
          - 'null'
          description: That made the view's vectors, if one did.
          examples:
          - intfloat/e5-small-v2
        share:
          type: number
          description: Its weight. The shares sum to 1.
          examples:
          - 0.66
          format: double
        usual_share:
          type: number
          description: Its weight before any label.
          examples:
          - 0.52
          format: double
      required:
      - encoder
      - share
      - usual_share
      - view
    TeacherShare:
      type: object
      properties:
        name:
          type: string
          description: The teacher.
          examples:
          - gpt-4o-mini
        share:
          type: number
          description: Its part, from 0 to 1, in how documents' scores differ.
          examples:
          - 0.8
          format: double
        trust:
          type: object
          description: 'For each class, the weight of that answer: 1 is a label''s, and 0 is none. A class
            is left out until the teacher''s probabilities for it add up to 5.'
          examples:
          - positive: 0.9
            negative: 0.7
          additionalProperties:
            type: number
            format: double
      required:
      - name
      - share
      - trust
    Reliance:
      type: object
      properties:
        views:
          type: array
          items:
            $ref: '#/components/schemas/ViewShare'
        propagation:
          type:
          - number
          - 'null'
          description: The graph's weight, from 0 to `alpha`. Null without `propagate`.
          examples:
          - 0.45
          format: double
        teachers:
          type: array
          items:
            $ref: '#/components/schemas/TeacherShare'
      required:
      - propagation
      - teachers
      - views
    WithAnswers:
      type: object
      properties:
        documents:
          type: integer
          description: That have an answer.
          examples:
          - 5000
          format: int64
        held_out:
          type: integer
          description: Those of them with a held-out label.
          examples:
          - 100
          format: int64
        accuracy:
          description: On those. Null if it is too soon to tell.
          anyOf:
          - $ref: '#/components/schemas/Interval'
          - type: 'null'
        reason:
          type:
          - string
          - 'null'
          description: Why there is no accuracy, if so.
          examples:
          - null
      required:
      - accuracy
      - documents
      - held_out
      - reason
    ModelConfusion:
      type: object
      properties:
        label:
          type:
          - string
          - 'null'
          description: People's class. Null for a class that the model adds.
          examples:
          - positive
        predicted:
          type:
          - string
          - 'null'
          description: The model's class. Null for a class that it misses.
          examples:
          - negative
        count:
          type: integer
          description: How often this was seen.
          examples:
          - 6
          format: int64
        out_of:
          type: integer
          description: Labels with `label` or, if that is null, without the class.
          examples:
          - 47
          format: int64
        share:
          description: Of such new texts. Labels are weighted.
          $ref: '#/components/schemas/Interval'
      required:
      - count
      - label
      - out_of
      - predicted
      - share
    ModelConfusions:
      type: object
      properties:
        labels:
          type: integer
          description: The held-out labels, and any others in the audit's pool.
          examples:
          - 104
          format: int64
        items:
          type: array
          description: The 30 commonest mistakes, in that order.
          items:
            $ref: '#/components/schemas/ModelConfusion'
      required:
      - items
      - labels
    Group:
      type: object
      properties:
        value:
          type:
          - string
          - 'null'
          description: For dates, a month. Null for the documents that have none.
          examples:
          - chat
        where:
          type: string
          description: The condition that finds it.
          examples:
          - channel=chat
        documents:
          type: integer
          description: That have the value.
          examples:
          - 1200
          format: int64
        labelled:
          type: integer
          description: Those of them with a label.
          examples:
          - 150
          format: int64
        held_out:
          type: integer
          description: The labels that measure its accuracy.
          examples:
          - 25
          format: int64
        accuracy:
          description: On new texts of this group. Null if it is too soon to tell.
          anyOf:
          - $ref: '#/components/schemas/Interval'
          - type: 'null'
        reason:
          type:
          - string
          - 'null'
          description: Why there is no accuracy, if so.
          examples:
          - null
      required:
      - accuracy
      - documents
      - held_out
      - labelled
      - reason
      - value
      - where
    Breakdown:
      type: object
      properties:
        field:
          type: string
          description: The one that `by` names.
          examples:
          - channel
        items:
          type: array
          items:
            $ref: '#/components/schemas/Group'
        left_out:
          type: integer
          description: Values that are not among the 50 commonest.
          examples:
          - 0
          format: int64
      required:
      - field
      - items
      - left_out
    Progress:
      type: object
      properties:
        corpus:
          type: string
          description: The corpus.
          examples:
          - reviews
        version:
          type: integer
          description: The version of the corpus that this reflects. Each change advances it.
          examples:
          - 12
          format: int64
        lag:
          description: If the estimates and the advice leave out the newest labels. The counts never do.
          examples:
          - null
          anyOf:
          - $ref: '#/components/schemas/Lag'
          - type: 'null'
        documents:
          type: integer
          description: 'That the figures are about: those indexed that pass any filter.'
          examples:
          - 5000
          format: int64
        labels:
          type: integer
          description: Of those, the ones that the model learnt from, the audit's included.
          examples:
          - 900
          format: int64
        audit:
          type: integer
          description: Labels of the audit sample, each held out in turn.
          examples:
          - 100
          format: int64
        filtered_audit:
          type: integer
          description: More that were drawn under a filter, and are no fair sample here.
          examples:
          - 0
          format: int64
        test:
          type: integer
          description: Held-out labels of documents that are not selectable.
          examples:
          - 0
          format: int64
        accuracy:
          description: On new texts, with no teacher's answer. Null if it is too soon to tell.
          anyOf:
          - $ref: '#/components/schemas/Interval'
          - type: 'null'
        reason:
          type:
          - string
          - 'null'
          description: Why there is no accuracy, if so.
          examples:
          - null
        label_noise:
          $ref: '#/components/schemas/LabelNoise'
        baseline:
          type:
          - number
          - 'null'
          description: The accuracy of always answering the commonest class.
          examples:
          - 0.52
          format: double
        goal:
          $ref: '#/components/schemas/GoalFigures'
        classes:
          type: array
          items:
            $ref: '#/components/schemas/ClassFigures'
        share_reason:
          type:
          - string
          - 'null'
          description: Why classes have no `share`, if so.
          examples:
          - null
        curve:
          type: array
          items:
            $ref: '#/components/schemas/Point'
        stopping:
          $ref: '#/components/schemas/Stopping'
        relies_on:
          $ref: '#/components/schemas/Reliance'
        with_answers:
          description: If it has teachers.
          examples:
          - null
          anyOf:
          - $ref: '#/components/schemas/WithAnswers'
          - type: 'null'
        confusions:
          description: Null while there is no accuracy.
          examples:
          - null
          anyOf:
          - $ref: '#/components/schemas/ModelConfusions'
          - type: 'null'
        breakdown:
          description: If `by` is given.
          examples:
          - null
          anyOf:
          - $ref: '#/components/schemas/Breakdown'
          - type: 'null'
      required:
      - accuracy
      - audit
      - baseline
      - breakdown
      - classes
      - confusions
      - corpus
      - curve
      - documents
      - filtered_audit
      - goal
      - label_noise
      - labels
      - lag
      - reason
      - relies_on
      - share_reason
      - stopping
      - test
      - version
      - with_answers
    Setup:
      type: object
      properties:
        model_version:
          type: string
          description: It stays.
          examples:
          - nextlabel-reviews
      required:
      - model_version
    Versions:
      type: object
      properties:
        versions:
          type: array
          items:
            type: string
      required:
      - versions
    Task:
      type: object
      properties:
        data:
          type: object
          additionalProperties: true
        meta:
          type:
          - object
          - 'null'
          additionalProperties: true
      required:
      - data
    Tasks:
      type: object
      properties:
        tasks:
          type: array
          items:
            $ref: '#/components/schemas/Task'
        label_config:
          type: string
      required:
      - label_config
      - tasks
    Prefill:
      type: object
      properties:
        model_version:
          type: string
          description: It stays.
          examples:
          - nextlabel-reviews
        score:
          type: number
          description: The probability that it is right.
          examples:
          - 0.8
          format: double
        result:
          type: array
          description: Empty for no suggestion.
          items:
            type: object
            additionalProperties: true
      required:
      - model_version
      - result
      - score
    Prefills:
      type: object
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/Prefill'
      required:
      - results
    Health:
      type: object
      properties:
        status:
          type: string
          description: Always `ok`.
          examples:
          - ok
      required:
      - status
    StringOrInteger:
      type:
      - string
      - integer
      description: A string. An integer is taken as its decimal string.
  responses:
    Problem400:
      description: The request cannot be read.
      content:
        application/problem+json:
          schema:
            $ref: '#/components/schemas/Problem'
          example:
            type: urn:nextlabel:malformed
            title: Bad Request
            status: 400
            detail: 'Line 3 is not valid JSON: invalid character (byte 9).'
    Problem401:
      description: The API key is missing or unknown.
      content:
        application/problem+json:
          schema:
            $ref: '#/components/schemas/Problem'
          example:
            type: urn:nextlabel:unknown-key
            title: Unauthorized
            status: 401
            detail: This API key is unknown, or has been revoked.
    Problem403:
      description: The key or the origin may not do this.
      content:
        application/problem+json:
          schema:
            $ref: '#/components/schemas/Problem'
          example:
            type: urn:nextlabel:corpus-forbidden
            title: Forbidden
            status: 403
            detail: Your key is limited to 'tickets'.
    Problem404:
      description: There is no such corpus.
      content:
        application/problem+json:
          schema:
            $ref: '#/components/schemas/Problem'
          example:
            type: urn:nextlabel:unknown-corpus
            title: Not Found
            status: 404
            detail: There is no corpus 'reviwes'.
    Problem409:
      description: The request is at odds with what is stored.
      content:
        application/problem+json:
          schema:
            $ref: '#/components/schemas/Problem'
          example:
            type: urn:nextlabel:id-taken
            title: Conflict
            status: 409
            detail: 'documents[0]: The id ''r1'' already belongs to another text.'
    Problem413:
      description: A limit would be passed.
      content:
        application/problem+json:
          schema:
            $ref: '#/components/schemas/Problem'
          example:
            type: urn:nextlabel:too-large
            title: Content Too Large
            status: 413
            detail: 2,000,001 documents would pass NEXTLABEL_MAX_DOCUMENTS.
    Problem422:
      description: A field or parameter is wrong.
      content:
        application/problem+json:
          schema:
            $ref: '#/components/schemas/Problem'
          example:
            type: urn:nextlabel:invalid
            title: Unprocessable Content
            status: 422
            detail: 'n: Must be from 1 to 50,000.'
    Problem429:
      description: Too many requests.
      content:
        application/problem+json:
          schema:
            $ref: '#/components/schemas/Problem'
          example:
            type: urn:nextlabel:rate-limited
            title: Too Many Requests
            status: 429
            detail: This key has passed NEXTLABEL_RATE_LIMIT, 600 a minute.
      headers:
        Retry-After:
          description: Seconds to wait.
          required: true
          schema:
            type: integer
            format: int64
    Problem503:
      description: Redis is down, the replica is busy or the corpus is not yet built.
      content:
        application/problem+json:
          schema:
            $ref: '#/components/schemas/Problem'
          example:
            type: urn:nextlabel:redis-unavailable
            title: Service Unavailable
            status: 503
            detail: Redis is not serving requests.
      headers:
        Retry-After:
          description: Seconds to wait.
          required: true
          schema:
            type: integer
            format: int64
    Problem507:
      description: Redis's memory or disk is full.
      content:
        application/problem+json:
          schema:
            $ref: '#/components/schemas/Problem'
          example:
            type: urn:nextlabel:storage-full
            title: Insufficient Storage
            status: 507
            detail: Redis is out of memory, and nothing was written.
      headers:
        Retry-After:
          description: Seconds to wait.
          required: true
          schema:
            type: integer
            format: int64
    Problem414:
      description: The URL is too long.
      content:
        application/problem+json:
          schema:
            $ref: '#/components/schemas/Problem'
          example:
            type: urn:nextlabel:malformed
            title: Request-URI Too Long
            status: 414
            detail: Request Line is too large (16384 > 8190)
  securitySchemes:
    bearer:
      type: http
      scheme: bearer
    basic:
      type: http
      scheme: basic
