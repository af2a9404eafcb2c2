openapi: 3.0.3
info:
  title: Chainmill
  version: "1"
  description: |
    Monte Carlo sampling as a service. State a model as a named distribution, as parameters with a
    density, or as a Stan program, and get draws, a summary and warnings.

    A body is read as JSON whatever its `Content-Type`, unless that is `multipart/form-data`. An
    unknown field or query parameter is refused. Indices count from 1. Numbers keep every digit.
security:
  - {}
  - token: []
paths:
  /v1/jobs:
    post:
      operationId: submitJob
      summary: Submit a job
      parameters:
        - $ref: "#/components/parameters/wait"
        - $ref: "#/components/parameters/include"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/JobRequest"}
            example:
              model: {distribution: normal, params: {mean: 3, sd: 2.236}}
              sampler: {name: mh, proposal_variance: 10}
          multipart/form-data:
            schema: {$ref: "#/components/schemas/Upload"}
      responses:
        "201": {$ref: "#/components/responses/Ended"}
        "202": {$ref: "#/components/responses/Accepted"}
        default: {$ref: "#/components/responses/Problem"}
    get:
      operationId: listJobs
      summary: List your jobs, newest first
      parameters:
        - name: limit
          in: query
          schema: {type: integer, minimum: 1, maximum: 1000, default: 50}
        - name: cursor
          in: query
          description: The `next` of the page before.
          schema: {type: string}
      responses:
        "200":
          description: A page of jobs, without their requests and results.
          content:
            application/json:
              schema:
                type: object
                required: [jobs, next]
                properties:
                  jobs: {type: array, items: {$ref: "#/components/schemas/Job"}}
                  next: {type: string, nullable: true, description: Null on the last page.}
        default: {$ref: "#/components/responses/Problem"}
  /v1/jobs/{id}:
    parameters:
      - $ref: "#/components/parameters/id"
    get:
      operationId: getJob
      summary: Get a job
      parameters:
        - $ref: "#/components/parameters/wait"
        - $ref: "#/components/parameters/include"
      responses:
        "200": {$ref: "#/components/responses/Job"}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      operationId: deleteJob
      summary: Stop a job and remove it
      responses:
        "204": {description: The job is gone. Jobs that continue it keep its draws.}
        default: {$ref: "#/components/responses/Problem"}
  /v1/jobs/{id}/cancel:
    parameters:
      - $ref: "#/components/parameters/id"
    post:
      operationId: cancelJob
      summary: Stop a job and keep its draws so far
      responses:
        "200": {$ref: "#/components/responses/Job"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/jobs/{id}/continue:
    parameters:
      - $ref: "#/components/parameters/id"
    post:
      operationId: continueJob
      summary: Make a new job that holds this one's draws and more
      description: Only the new draws are computed. The new job has this one's label, timeout and ttl.
      parameters:
        - $ref: "#/components/parameters/wait"
        - $ref: "#/components/parameters/include"
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [draws]
              properties:
                draws: {type: integer, minimum: 1, maximum: 2147483647, description: Draws to add to each chain.}
      responses:
        "201": {$ref: "#/components/responses/Ended"}
        "202": {$ref: "#/components/responses/Accepted"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/jobs/{id}/events:
    parameters:
      - $ref: "#/components/parameters/id"
    get:
      operationId: streamEvents
      summary: Follow a job's progress
      responses:
        "200":
          description: |
            Server-sent events whose data is a Job: `progress`, without request and result, at most ten
            times a second, and then one `done` with the whole job.
          content:
            text/event-stream:
              schema: {type: string}
        default: {$ref: "#/components/responses/Problem"}
  /v1/jobs/{id}/draws:
    parameters:
      - $ref: "#/components/parameters/id"
    get:
      operationId: getDraws
      summary: Download the draws of a job that has ended
      parameters:
        - name: format
          in: query
          schema: {type: string, enum: [json, csv], default: json}
        - name: kind
          in: query
          description: |
            `sampler` has each draw's log density, acceptance and, where the sampler has them, divergence and
            energy. The kinds after it exist if the request's `keep` asked for them.
          schema:
            type: string
            enum: [draws, sampler, warmup, proposals, momenta, hot_chains, swaps]
            default: draws
        - name: variables
          in: query
          description: Names, whole (`theta`) or by element (`m[2,1]`), separated by commas.
          schema: {type: string}
        - name: chains
          in: query
          description: Chain numbers, from 1, separated by commas.
          schema: {type: string}
        - name: thin
          in: query
          description: Give the first draw and each n-th after it.
          schema: {type: integer, minimum: 1, maximum: 2147483647, default: 1}
      responses:
        "200":
          description: The draws. CSV has a row for each, and starts with the columns `.chain`, `.iteration` and `.draw`.
          content:
            application/json:
              schema:
                type: object
                required: [draws]
                properties:
                  draws: {$ref: "#/components/schemas/Draws"}
            text/csv:
              schema: {type: string}
        default: {$ref: "#/components/responses/Problem"}
  /v1/jobs/{id}/diagnostics:
    parameters:
      - $ref: "#/components/parameters/id"
    get:
      operationId: getDiagnostics
      summary: Get per-chain figures, autocorrelation, energy and swap rates
      responses:
        "200":
          description: The diagnostics of a job that has ended.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Diagnostics"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/models/check:
    post:
      operationId: checkModel
      summary: Check a model, and its data if there is any
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [model]
              properties:
                model: {$ref: "#/components/schemas/Model"}
                data: {$ref: "#/components/schemas/Data"}
          multipart/form-data:
            schema: {$ref: "#/components/schemas/Upload"}
      responses:
        "200":
          description: The model is valid.
          content:
            application/json:
              schema:
                type: object
                required: [variables, data, warnings]
                properties:
                  variables: {type: array, items: {$ref: "#/components/schemas/Declaration"}}
                  data: {type: array, items: {$ref: "#/components/schemas/Declaration"}}
                  warnings: {type: array, items: {$ref: "#/components/schemas/Warning"}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/models/evaluate:
    post:
      operationId: evaluateModel
      summary: Compute a model's log density and gradient
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              description: Give either `points` or `unconstrained`.
              additionalProperties: false
              required: [model]
              properties:
                model: {$ref: "#/components/schemas/Model"}
                data: {$ref: "#/components/schemas/Data"}
                points:
                  type: array
                  description: Values of the parameters, by name. Named distributions are normalised.
                  items: {type: object}
                unconstrained:
                  type: array
                  description: Points in Stan's order and transforms. The Jacobian is included.
                  items: {type: array, items: {type: number, format: double}}
          multipart/form-data:
            schema: {$ref: "#/components/schemas/Upload"}
      responses:
        "200":
          description: One entry for each point.
          content:
            application/json:
              schema:
                type: object
                required: [log_density, gradient]
                properties:
                  log_density: {$ref: "#/components/schemas/Statistics"}
                  gradient: {type: array, items: {$ref: "#/components/schemas/Statistics"}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/samplers:
    get:
      operationId: listSamplers
      summary: List the samplers
      responses:
        "200":
          description: Each sampler, with the schema of its settings.
          content:
            application/json:
              schema:
                type: object
                required: [samplers]
                properties:
                  samplers:
                    type: array
                    items:
                      type: object
                      required: [name, description, schema]
                      properties:
                        name: {type: string}
                        description: {type: string}
                        schema: {type: object}
        default: {$ref: "#/components/responses/Problem"}
  /v1/distributions:
    get:
      operationId: listDistributions
      summary: List the named distributions
      responses:
        "200":
          description: The distributions that a model may name.
          content:
            application/json:
              schema:
                type: object
                required: [distributions]
                properties:
                  distributions: {type: array, items: {$ref: "#/components/schemas/Distribution"}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/functions:
    get:
      operationId: listFunctions
      summary: List the functions and operators of the model language
      responses:
        "200":
          description: The functions, in alphabetical order.
          content:
            application/json:
              schema:
                type: object
                required: [functions]
                properties:
                  functions:
                    type: array
                    items:
                      type: object
                      required: [name, group, signatures]
                      properties:
                        name: {type: string}
                        group: {type: string}
                        signatures: {type: array, items: {type: string}}
        default: {$ref: "#/components/responses/Problem"}
  /healthz:
    get:
      operationId: getHealth
      summary: Tell whether the process is alive
      security: []
      responses:
        "200": {$ref: "#/components/responses/OK"}
        default: {$ref: "#/components/responses/Problem"}
  /readyz:
    get:
      operationId: getReadiness
      summary: Tell whether the server accepts jobs
      security: []
      responses:
        "200": {$ref: "#/components/responses/OK"}
        default: {$ref: "#/components/responses/Problem"}
  /metrics:
    get:
      operationId: getMetrics
      summary: Get Prometheus metrics
      security: []
      responses:
        "200":
          description: Totals over all owners.
          content:
            text/plain:
              schema: {type: string}
        default: {$ref: "#/components/responses/Problem"}
  /openapi.yaml:
    get:
      operationId: getSchema
      summary: Get this description, with the settings of each of this server's samplers
      security: []
      responses:
        "200":
          description: The OpenAPI document.
          content:
            application/yaml:
              schema: {type: object}
        default: {$ref: "#/components/responses/Problem"}
components:
  securitySchemes:
    token:
      type: http
      scheme: bearer
      description: Needed if the server was started with `--tokens-file`. A token's owner sees only their own jobs.
  parameters:
    id:
      name: id
      in: path
      required: true
      schema: {type: string}
    wait:
      name: wait
      in: query
      description: How long to hold the reply for the job to end.
      schema: {type: string, example: 30s}
    include:
      name: include
      in: query
      description: Adds `draws` to a job that has ended with some.
      schema: {type: string, enum: [draws]}
  headers:
    Location:
      description: The path of the job.
      required: true
      schema: {type: string}
  responses:
    Job:
      description: The job.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Job"}
    Ended:
      description: The job ended within `wait`. Its `state` says how.
      headers:
        Location: {$ref: "#/components/headers/Location"}
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Job"}
    Accepted:
      description: The job is stored, and is queued or running.
      headers:
        Location: {$ref: "#/components/headers/Location"}
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Job"}
    OK:
      description: It is.
      content:
        application/json:
          schema:
            type: object
            required: [status]
            properties:
              status: {type: string, enum: [ok]}
    Problem:
      description: |
        400 not JSON; 401 no valid token; 403 a foreign host or site; 404; 405; 409 wrong state; 413 past a limit;
        422 an invalid request, model or data; 429 or 503 with `Retry-After`; 507 storage full.
      headers:
        Retry-After:
          schema: {type: integer}
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}
  schemas:
    JobRequest:
      type: object
      additionalProperties: false
      required: [model]
      properties:
        model: {$ref: "#/components/schemas/Model"}
        data: {$ref: "#/components/schemas/Data"}
        sampler: {$ref: "#/components/schemas/Sampler"}
        chains: {type: integer, minimum: 1, maximum: 2147483647, default: 4, description: Independent runs.}
        warmup:
          type: integer
          minimum: 0
          maximum: 2147483647
          description: Transitions discarded from each chain. By default the sampler chooses.
        draws: {type: integer, minimum: 1, maximum: 2147483647, default: 1000, description: Draws kept from each chain.}
        thin: {type: integer, minimum: 1, maximum: 2147483647, default: 1, description: Transitions per kept draw.}
        seed:
          type: integer
          format: int64
          minimum: 0
          maximum: 9007199254740991
          description: Random by default, and always echoed. 0 is a seed like any other.
        start:
          description: Values for some or all parameters, or a list of such, one for each chain.
          oneOf:
            - {type: object}
            - {type: array, items: {type: object}}
        keep:
          type: object
          additionalProperties: false
          properties:
            variables:
              type: array
              minItems: 1
              items: {type: string}
              description: Names, whole or by element. All by default.
            start: {type: boolean, description: Make the start the first draw. There is then no warm-up.}
            warmup: {type: boolean}
            proposals: {type: boolean}
            momenta: {type: boolean}
            hot_chains: {type: boolean}
            swaps: {type: boolean}
        derived:
          type: object
          description: Names to expressions, which are computed for each draw and summarised.
          additionalProperties: {type: string}
        until:
          type: object
          description: Doubles the run until every variable reaches `ess` and `rhat`, or each chain has `max_draws`.
          additionalProperties: false
          minProperties: 1
          properties:
            ess: {type: number, format: double, minimum: 1}
            rhat: {type: number, format: double, minimum: 1, exclusiveMinimum: true}
            max_draws: {type: integer, minimum: 1, maximum: 2147483647}
        timeout:
          type: string
          minLength: 1
          example: 90s
          description: A job still running after this long fails, and keeps its draws so far.
        ttl:
          type: string
          minLength: 1
          example: 48h
          description: How long the job is kept after it has ended. By default, until it is deleted.
        label: {type: string, maxLength: 1000, description: Free text.}
        continues: {type: string, readOnly: true, description: The job whose draws this one extends.}
    Upload:
      type: object
      additionalProperties: false
      properties:
        request: {type: object, description: "The JSON body, less what the other parts give."}
        model: {type: string, format: binary, description: A Stan program.}
        data: {type: string, format: binary, description: A file in Stan's JSON data format.}
    Model:
      type: object
      description: |
        One of: `distribution` with `params`; `mixture`; `parameters` with at most one of `likelihood`,
        `log_density` and `density`; `stan`. A named distribution or mixture calls its variable `x`.
      additionalProperties: false
      properties:
        distribution: {type: string, minLength: 1}
        params: {$ref: "#/components/schemas/Params"}
        mixture:
          type: array
          minItems: 1
          items:
            type: object
            additionalProperties: false
            required: [weight, distribution]
            properties:
              weight: {type: number, format: double}
              distribution: {type: string, minLength: 1}
              params: {$ref: "#/components/schemas/Params"}
        parameters:
          type: array
          minItems: 1
          items:
            type: object
            additionalProperties: false
            required: [name]
            properties:
              name: {type: string, minLength: 1}
              lower: {type: number, format: double}
              upper: {type: number, format: double}
              prior:
                type: string
                minLength: 1
                example: beta(1, 1)
                description: Renormalised to the bounds. Without bounds, its support is the parameter's.
              size: {type: integer, minimum: 0, maximum: 2147483647, description: Makes the parameter a vector.}
              integer: {type: boolean}
        likelihood: {type: string, minLength: 1, example: "k ~ binomial(N, theta)"}
        log_density: {type: string, minLength: 1, example: -0.5 * x^2}
        density: {type: string, minLength: 1}
        stan: {type: string, minLength: 1, description: A Stan program.}
    Params:
      type: object
      description: A distribution's parameters, by the names in `/v1/distributions`.
    Data:
      type: object
      description: Names to numbers and nested arrays, as in Stan's JSON data format.
    Sampler:
      type: object
      description: |
        A sampler's name and settings; by default one is chosen from the model. The document that a server
        gives at `/openapi.yaml` has here a `oneOf` with the schema of each sampler that it has.
      required: [name]
    Job:
      type: object
      required: [id, state, created_at, progress, warnings, error]
      properties:
        id: {type: string, format: uuid}
        state: {type: string, enum: [queued, running, succeeded, failed, cancelled]}
        label: {type: string}
        created_at: {type: string, format: date-time}
        started_at: {type: string, format: date-time}
        finished_at: {type: string, format: date-time}
        expires_at: {type: string, format: date-time}
        request:
          description: The request with every default resolved, and without its data.
          allOf: [$ref: "#/components/schemas/JobRequest"]
        progress:
          type: object
          description: Transitions over all chains, with warm-up.
          required: [done, total]
          properties:
            done: {type: integer, format: int64}
            total: {type: integer, format: int64}
        result: {$ref: "#/components/schemas/Result"}
        warnings: {type: array, items: {$ref: "#/components/schemas/Warning"}}
        error:
          description: Why the job failed.
          nullable: true
          allOf: [$ref: "#/components/schemas/Problem"]
        draws: {$ref: "#/components/schemas/Draws"}
    Result:
      type: object
      description: Present once a job has ended, also if it was stopped after some draws.
      required: [converged, summary, chains, timing]
      properties:
        converged:
          type: boolean
          description: R-hat is at most 1.01, bulk and tail ESS are at least 400, and nothing diverged.
        summary: {type: array, items: {$ref: "#/components/schemas/Summary"}}
        chains: {type: array, items: {$ref: "#/components/schemas/Chain"}}
        rejection:
          type: object
          properties:
            proposals: {type: integer, format: int64}
            rejected_share: {$ref: "#/components/schemas/Statistic"}
            log_bound: {$ref: "#/components/schemas/Statistic"}
            log_evidence: {$ref: "#/components/schemas/Statistic"}
            log_evidence_se: {$ref: "#/components/schemas/Statistic"}
        optimum:
          type: object
          description: The best point that an optimisation found.
          properties:
            values: {type: object, additionalProperties: {$ref: "#/components/schemas/Statistic"}}
            log_density: {$ref: "#/components/schemas/Statistic"}
        printed: {type: string, description: "What the program printed, cut short if there is much."}
        timing:
          type: object
          required: [compile_seconds, warmup_seconds, sampling_seconds, total_seconds]
          properties:
            compile_seconds: {type: number, format: double}
            warmup_seconds: {type: number, format: double}
            sampling_seconds: {type: number, format: double}
            total_seconds: {type: number, format: double}
    Summary:
      type: object
      required: [variable, mean, sd, median, mad, quantiles, mcse_mean, ess_bulk, ess_tail, rhat]
      properties:
        variable: {type: string, example: "theta[1]"}
        mean: {$ref: "#/components/schemas/Statistic"}
        sd: {$ref: "#/components/schemas/Statistic"}
        median: {$ref: "#/components/schemas/Statistic"}
        mad: {$ref: "#/components/schemas/Statistic"}
        quantiles:
          type: object
          description: At 0.025, 0.25, 0.5, 0.75 and 0.975.
          additionalProperties: {$ref: "#/components/schemas/Statistic"}
        mcse_mean: {$ref: "#/components/schemas/Statistic"}
        ess_bulk: {$ref: "#/components/schemas/Statistic"}
        ess_tail: {$ref: "#/components/schemas/Statistic"}
        rhat: {$ref: "#/components/schemas/Statistic"}
    Chain:
      type: object
      description: A chain's totals. Only `gradient_evaluations` counts warm-up.
      required: [draws, acceptance_rate, divergences, gradient_evaluations]
      properties:
        draws: {type: integer}
        acceptance_rate: {$ref: "#/components/schemas/Statistic"}
        divergences: {type: integer, format: int64}
        gradient_evaluations: {type: integer, format: int64}
        max_depth_hits: {type: integer, format: int64}
        step_size: {type: number, format: double, description: After warm-up.}
        metric: {type: string}
        proposal_sd: {type: array, items: {type: number, format: double}}
        rungs:
          type: array
          description: The chains of a tempered ladder, coldest first.
          items:
            type: object
            properties:
              temperature: {type: number, format: double}
              acceptance_rate: {type: number, format: double}
              swap_rate: {type: number, format: double}
        swap_attempts: {type: integer, format: int64}
        swap_rate: {type: number, format: double}
        round_trips: {type: integer, format: int64}
        blocks:
          type: array
          description: For each block, the fields from `step_size` on that its sampler has.
          items: {type: object}
        e_bfmi: {$ref: "#/components/schemas/Statistic"}
    Diagnostics:
      type: object
      required: [chains, variables]
      properties:
        chains: {type: array, items: {$ref: "#/components/schemas/Chain"}}
        variables:
          type: array
          items:
            type: object
            description: The mean and sd in each chain, and the autocorrelation from lag 0, averaged over the chains.
            required: [variable, mean, sd, autocorrelation]
            properties:
              variable: {type: string}
              mean: {$ref: "#/components/schemas/Statistics"}
              sd: {$ref: "#/components/schemas/Statistics"}
              autocorrelation: {$ref: "#/components/schemas/Statistics"}
    Draws:
      type: object
      description: For each variable, a list of chains, each a list of draws.
      additionalProperties:
        type: array
        items: {type: array, items: {$ref: "#/components/schemas/Number"}}
    Number:
      oneOf:
        - {type: number, format: double}
        - {type: string, enum: [NaN, Infinity, -Infinity]}
    Statistic:
      description: Null where it is undefined.
      nullable: true
      oneOf:
        - {type: number, format: double, nullable: true}
        - {type: string, enum: [NaN, Infinity, -Infinity]}
    Statistics:
      type: array
      items: {$ref: "#/components/schemas/Statistic"}
    Declaration:
      type: object
      required: [name, role, type]
      properties:
        name: {type: string}
        role: {type: string, enum: [data, parameter, transformed_parameter, generated_quantity, derived]}
        type: {type: string, example: "array[] vector"}
        dims: {type: array, items: {type: integer}, description: "Absent for a scalar, and where the data is not given."}
    Distribution:
      type: object
      required: [name, aliases, discrete, multivariate, params]
      properties:
        name: {type: string}
        aliases: {type: array, items: {type: string}}
        discrete: {type: boolean}
        multivariate: {type: boolean}
        params:
          type: array
          items:
            type: object
            required: [name, type, domain]
            properties:
              name: {type: string}
              type: {type: string, enum: [real, integer, vector, matrix]}
              domain: {type: string, description: What the value must be.}
              reciprocal: {type: string, description: A parameter that may be given in this one's place.}
              default: {type: string, description: Absent if the parameter is required.}
    Warning:
      type: object
      required: [code, message]
      properties:
        code: {type: string, example: high_rhat}
        message: {type: string, description: "What happened, where, and what to try."}
    Problem:
      type: object
      description: An RFC 9457 problem document.
      required: [type, title, status, code, detail]
      properties:
        type: {type: string}
        title: {type: string}
        status: {type: integer}
        code:
          type: string
          enum: [malformed, unauthorized, forbidden, not_found, method_not_allowed, wrong_state, too_large, invalid,
            too_many_jobs, timed_out, internal, unavailable, storage_full]
        detail: {type: string, description: The cause and the fix.}
        pointer: {type: string, description: The JSON pointer of the field at fault.}
        line: {type: integer, description: "From 1, in the text at `pointer`, or in a body that is not JSON."}
        column: {type: integer}
        source: {type: string, description: The text of that line.}
