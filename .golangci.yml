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
    - unconvert
    - wastedassign
  exclusions:
    presets: [std-error-handling]
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
    # A package imports only from the layers below it. The rules run from the top
    # layer down; each names one layer and the files beneath it. Tests may reach up.
    depguard:
      rules:
        commands:
          files: ["**/pkg/**", "!$test"]
          deny:
            - pkg: github.com/chainmill/chainmill/cmd
            - pkg: github.com/chainmill/chainmill/bench
            - pkg: github.com/chainmill/chainmill/examples
        server:
          files: ["**/pkg/{handlers,plot,table,jobs,engine}/**", "**/api/*.go", "!$test"]
          deny: [{pkg: github.com/chainmill/chainmill/pkg/server}]
        http:
          files: ["**/pkg/{plot,table,jobs,engine}/**", "!$test"]
          deny:
            - pkg: github.com/chainmill/chainmill/pkg/handlers
            - pkg: github.com/chainmill/chainmill/api
            - pkg: net/http
        job-kinds-and-stores:
          files: ["**/pkg/jobs/*.go", "!$test"]
          deny:
            - pkg: github.com/chainmill/chainmill/pkg/jobs/
            - pkg: github.com/chainmill/chainmill/pkg/engine
        jobs:
          files: ["**/pkg/{plot,table,engine}/**", "!$test"]
          deny: [{pkg: github.com/chainmill/chainmill/pkg/jobs}]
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
        dist-and-special:
          files: ["**/pkg/engine/{random,ode,linalg,graph,vec,syntax}/**", "!$test"]
          deny:
            - pkg: github.com/chainmill/chainmill/pkg/engine/dist
            - pkg: github.com/chainmill/chainmill/pkg/engine/special
        random:
          files: ["**/pkg/engine/{vec,syntax}/**", "!$test"]
          deny: [{pkg: github.com/chainmill/chainmill/pkg/engine/random}]
        ode-and-linalg:
          files: ["**/pkg/engine/{graph,random,vec,syntax}/**", "!$test"]
          deny:
            - pkg: github.com/chainmill/chainmill/pkg/engine/ode
            - pkg: github.com/chainmill/chainmill/pkg/engine/linalg
        graph:
          files: ["**/pkg/engine/{random,vec,syntax}/**", "!$test"]
          deny: [{pkg: github.com/chainmill/chainmill/pkg/engine/graph}]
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
