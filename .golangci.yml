version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - makezero
    - nilnesserr
    - nolintlint
    - revive
    - unconvert
    - wastedassign
  exclusions:
    presets: [std-error-handling]
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules: [{name: package-comments}]
    # A package imports only from the layers below it. The rules run from the top
    # layer down; each names one layer and the files beneath it. Tests may reach up.
    depguard:
      rules:
        unplaced:
          files:
            - "**/pkg/**"
            - "!**/pkg/{server,handlers,plot,table,jobs}/**"
            - "!**/pkg/engine/*.go"
            - "!**/pkg/engine/{cognition,sampler,diagnostics,model,lower,interp,check,library,constraint,data,value,dist,special,random,ode,linalg,graph,vec,syntax}/**"
            - "!$test"
          deny: [{pkg: github.com/chainmill/chainmill, desc: give this package a layer in .golangci.yml}]
        leaves:
          files: ["**/api/*.go", "**/pkg/handlers/workbench/**", "**/pkg/table/*.go", "!$test"]
          deny: [{pkg: github.com/chainmill/chainmill}]
        commands:
          files: ["**/pkg/**", "!$test"]
          deny:
            - pkg: github.com/chainmill/chainmill/cmd
            - pkg: github.com/chainmill/chainmill/bench
            - pkg: github.com/chainmill/chainmill/examples
        server:
          files: ["**/pkg/{handlers,plot,table,jobs,engine}/**", "!$test"]
          deny: [{pkg: github.com/chainmill/chainmill/pkg/server}]
        http:
          files: ["**/pkg/{plot,table,jobs,engine}/**", "!$test"]
          deny:
            - pkg: github.com/chainmill/chainmill/pkg/handlers
            - pkg: github.com/chainmill/chainmill/api
            - pkg: net/http
        plot:
          files: ["**/pkg/{table,jobs,engine}/**", "!$test"]
          deny: [{pkg: github.com/chainmill/chainmill/pkg/plot}]
        stores: # only the server chooses one
          files: ["**/pkg/handlers/**", "**/pkg/jobs/sampling/**", "!$test"]
          deny:
            - pkg: github.com/chainmill/chainmill/pkg/jobs/cluster
            - pkg: github.com/chainmill/chainmill/pkg/jobs/local
        job-kinds: # the manager and the stores know none
          files: ["**/pkg/jobs/**", "!**/pkg/jobs/sampling/**", "!$test"]
          deny:
            - pkg: github.com/chainmill/chainmill/pkg/table
            - pkg: github.com/chainmill/chainmill/pkg/jobs/sampling
            - pkg: github.com/chainmill/chainmill/pkg/engine
        jobs:
          files: ["**/pkg/{plot,table,engine}/**", "!$test"]
          deny: [{pkg: github.com/chainmill/chainmill/pkg/jobs}]
        table:
          files: ["**/pkg/engine/**", "!$test"]
          deny: [{pkg: github.com/chainmill/chainmill/pkg/table}]
        engine:
          files: ["**/pkg/engine/*/**", "!**/sampler/conformance/**", "!$test"] # that suite is itself a test
          deny: [{pkg: github.com/chainmill/chainmill/pkg/engine$}]
        cognition:
          files: ["**/pkg/engine/*/**", "!**/pkg/engine/cognition/**", "!$test"]
          deny: [{pkg: github.com/chainmill/chainmill/pkg/engine/cognition}]
        sampler:
          files: ["**/pkg/engine/{diagnostics,model,lower,interp,check,library,constraint,data,value,dist,special,random,ode,linalg,graph,vec,syntax}/**", "!$test"]
          deny: [{pkg: github.com/chainmill/chainmill/pkg/engine/sampler}]
        diagnostics:
          files: ["**/pkg/engine/{model,lower,interp,check,library,constraint,data,value,dist,special,random,ode,linalg,graph,vec,syntax}/**", "!$test"]
          deny: [{pkg: github.com/chainmill/chainmill/pkg/engine/diagnostics}]
        model:
          files: ["**/pkg/engine/{lower,interp,check,library,constraint,data,value,dist,special,random,ode,linalg,graph,vec,syntax}/**", "!$test"]
          deny: [{pkg: github.com/chainmill/chainmill/pkg/engine/model}]
        lower:
          files: ["**/pkg/engine/{interp,check,library,constraint,data,value,dist,special,random,ode,linalg,graph,vec,syntax}/**", "!$test"]
          deny: [{pkg: github.com/chainmill/chainmill/pkg/engine/lower}]
        interp:
          files: ["**/pkg/engine/{check,library,constraint,data,value,dist,special,random,ode,linalg,graph,vec,syntax}/**", "!$test"]
          deny: [{pkg: github.com/chainmill/chainmill/pkg/engine/interp}]
        check:
          files: ["**/pkg/engine/{library,constraint,data,value,dist,special,random,ode,linalg,graph,vec,syntax}/**", "!$test"]
          deny: [{pkg: github.com/chainmill/chainmill/pkg/engine/check}]
        library:
          files: ["**/pkg/engine/{constraint,data,value,dist,special,random,ode,linalg,graph,vec,syntax}/**", "!$test"]
          deny: [{pkg: github.com/chainmill/chainmill/pkg/engine/library}]
        constraint:
          files: ["**/pkg/engine/{data,value,dist,special,random,ode,linalg,graph,vec,syntax}/**", "!$test"]
          deny: [{pkg: github.com/chainmill/chainmill/pkg/engine/constraint}]
        data:
          files: ["**/pkg/engine/{value,dist,special,random,ode,linalg,graph,vec,syntax}/**", "!$test"]
          deny: [{pkg: github.com/chainmill/chainmill/pkg/engine/data}]
        value:
          files: ["**/pkg/engine/{dist,special,random,ode,linalg,graph,vec,syntax}/**", "!$test"]
          deny: [{pkg: github.com/chainmill/chainmill/pkg/engine/value}]
        dist:
          files: ["**/pkg/engine/{special,random,ode,linalg,graph,vec,syntax}/**", "!$test"]
          deny: [{pkg: github.com/chainmill/chainmill/pkg/engine/dist}]
        special:
          files: ["**/pkg/engine/{random,ode,linalg,graph,vec,syntax}/**", "!$test"]
          deny: [{pkg: github.com/chainmill/chainmill/pkg/engine/special}]
        ode:
          files: ["**/pkg/engine/{linalg,graph,random,vec,syntax}/**", "!$test"]
          deny: [{pkg: github.com/chainmill/chainmill/pkg/engine/ode}]
        linalg:
          files: ["**/pkg/engine/{graph,random,vec,syntax}/**", "!$test"]
          deny: [{pkg: github.com/chainmill/chainmill/pkg/engine/linalg}]
        graph:
          files: ["**/pkg/engine/{random,vec,syntax}/**", "!$test"]
          deny: [{pkg: github.com/chainmill/chainmill/pkg/engine/graph}]
        random:
          files: ["**/pkg/engine/{vec,syntax}/**", "!$test"]
          deny: [{pkg: github.com/chainmill/chainmill/pkg/engine/random}]
        vec:
          files: ["**/pkg/engine/syntax/**", "!$test"]
          deny: [{pkg: github.com/chainmill/chainmill/pkg/engine/vec}]

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

run:
  allow-parallel-runners: true
