version: "2"
linters:
  default: standard
  enable: [depguard, errorlint, misspell, unconvert, unparam, nolintlint, revive, copyloopvar, usetesting]
  settings:
    depguard: # one rule for each layer of docs/architecture.md
      rules:
        data-structures:
          list-mode: strict
          files: ["${base-path}/{kafka,ack,log,isr,replica,event,outcome}/*.go", "!$test"]
          allow:
            - $gostd
            - github.com/isrsim/isrsim/kafka
            - github.com/isrsim/isrsim/ack
            - github.com/isrsim/isrsim/log
            - github.com/isrsim/isrsim/isr
            - github.com/isrsim/isrsim/replica
            - github.com/isrsim/isrsim/event
            - github.com/isrsim/isrsim/internal/base
          deny:
            - {pkg: sync, desc: "a node has no lock or goroutine"}
            - {pkg: math/rand, desc: "chance comes from node.Env"}
        base:
          list-mode: strict
          files: ["${base-path}/internal/base/**.go", "!$test"]
          allow:
            - $gostd
            - github.com/isrsim/isrsim/kafka
            - github.com/isrsim/isrsim/internal/base
        sim:
          list-mode: strict
          files: ["${base-path}/internal/sim/**.go", "!$test"]
          allow:
            - $gostd
            - golang.org/x/sync
            - github.com/isrsim/isrsim/kafka
            - github.com/isrsim/isrsim/event
            - github.com/isrsim/isrsim/internal/base
            - github.com/isrsim/isrsim/internal/sim
        model:
          list-mode: strict
          files: ["${base-path}/internal/model/**.go", "!$test"]
          allow:
            - $gostd
            - github.com/isrsim/isrsim/kafka
            - github.com/isrsim/isrsim/ack
            - github.com/isrsim/isrsim/log
            - github.com/isrsim/isrsim/isr
            - github.com/isrsim/isrsim/replica
            - github.com/isrsim/isrsim/event
            - github.com/isrsim/isrsim/internal/base
            - github.com/isrsim/isrsim/internal/sim/node
            - github.com/isrsim/isrsim/internal/model
          deny:
            - {pkg: sync, desc: "a node has no lock or goroutine"}
        observe:
          list-mode: strict
          files: ["${base-path}/internal/observe/**.go", "!$test"]
          allow:
            - $gostd
            - github.com/isrsim/isrsim/kafka
            - github.com/isrsim/isrsim/ack
            - github.com/isrsim/isrsim/event
            - github.com/isrsim/isrsim/outcome
            - github.com/isrsim/isrsim/internal/base
            - github.com/isrsim/isrsim/internal/observe
        engine:
          list-mode: strict
          files: ["${base-path}/internal/engine/**.go", "!$test"]
          allow:
            - $gostd
            - github.com/isrsim/isrsim/kafka
            - github.com/isrsim/isrsim/ack
            - github.com/isrsim/isrsim/log
            - github.com/isrsim/isrsim/isr
            - github.com/isrsim/isrsim/replica
            - github.com/isrsim/isrsim/event
            - github.com/isrsim/isrsim/outcome
            - github.com/isrsim/isrsim/internal/base
            - github.com/isrsim/isrsim/internal/sim
            - github.com/isrsim/isrsim/internal/model
            - github.com/isrsim/isrsim/internal/observe
        isrsim:
          list-mode: strict
          files: ["${base-path}/*.go", "!$test"]
          allow:
            - $gostd
            - github.com/isrsim/isrsim/kafka
            - github.com/isrsim/isrsim/ack
            - github.com/isrsim/isrsim/log
            - github.com/isrsim/isrsim/isr
            - github.com/isrsim/isrsim/replica
            - github.com/isrsim/isrsim/event
            - github.com/isrsim/isrsim/outcome
            - github.com/isrsim/isrsim/internal/base
            - github.com/isrsim/isrsim/internal/sim
            - github.com/isrsim/isrsim/internal/model
            - github.com/isrsim/isrsim/internal/engine
            - github.com/isrsim/isrsim/internal/ops/doctor
            - github.com/isrsim/isrsim/internal/ops/snapshot
            - github.com/isrsim/isrsim/internal/lang/textfile
        lang:
          list-mode: strict
          files: ["${base-path}/internal/lang/**.go", "!$test"]
          allow:
            - $gostd
            - golang.org/x/text
            - github.com/isrsim/isrsim$
            - github.com/isrsim/isrsim/kafka
            - github.com/isrsim/isrsim/ack
            - github.com/isrsim/isrsim/log
            - github.com/isrsim/isrsim/isr
            - github.com/isrsim/isrsim/replica
            - github.com/isrsim/isrsim/event
            - github.com/isrsim/isrsim/outcome
            - github.com/isrsim/isrsim/internal/base
            - github.com/isrsim/isrsim/internal/model
            - github.com/isrsim/isrsim/internal/observe/implicit
            - github.com/isrsim/isrsim/internal/engine
            - github.com/isrsim/isrsim/internal/lang
            - github.com/isrsim/isrsim/internal/ops/doctor
        ops:
          list-mode: strict
          files: ["${base-path}/internal/ops/**.go", "!$test"]
          allow:
            - $gostd
            - github.com/isrsim/isrsim/kafka
            - github.com/isrsim/isrsim/ack
            - github.com/isrsim/isrsim/log
            - github.com/isrsim/isrsim/isr
            - github.com/isrsim/isrsim/replica
            - github.com/isrsim/isrsim/event
            - github.com/isrsim/isrsim/internal/base
            - github.com/isrsim/isrsim/internal/sim
            - github.com/isrsim/isrsim/internal/model
            - github.com/isrsim/isrsim/internal/engine
            - github.com/isrsim/isrsim/internal/lang
            - github.com/isrsim/isrsim/internal/ops
            - mvdan.cc/sh/v3/syntax # for paste alone, which the root package does not import
        app: # and everything else that ships
          files: ["${base-path}/{internal/app,cmd,wire,scenario,isrtest}/**.go", "!$test"]
          deny:
            - {pkg: github.com/isrsim/isrsim/internal/dev, desc: "it is for tests, generators and conformance"}
        examples:
          files: ["${base-path}/examples/**.go"]
          deny:
            - {pkg: github.com/isrsim/isrsim/internal, desc: "an example must compile when a user copies it"}
        tests-only:
          files: ["!${base-path}/isrtest/*.go", "!$test"]
          deny:
            - {pkg: pgregory.net/rapid, desc: "it registers global flags"}
            - {pkg: github.com/stretchr/testify, desc: "it is for tests"}
    errcheck:
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln, (*github.com/isrsim/isrsim.Cluster).Close, (*github.com/isrsim/isrsim/wire.Server).Close]
    misspell:
      locale: ""
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
