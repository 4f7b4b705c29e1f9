version: "2"
linters:
  default: standard
  enable: [depguard, errorlint, misspell, unconvert, unparam, nolintlint, revive, copyloopvar, usetesting]
  settings:
    depguard: # the layers of docs/architecture.md
      rules:
        vocabulary:
          list-mode: strict
          files: ["${base-path}/kafka/*.go", "!$test"]
          allow:
            - $gostd
            - github.com/isrsim/isrsim/internal/rule
            - github.com/isrsim/isrsim/internal/suggest
        data-structures:
          list-mode: strict
          files: ["${base-path}/ack/*.go", "${base-path}/event/*.go", "${base-path}/isr/*.go", "${base-path}/log/*.go", "${base-path}/outcome/*.go", "!$test"]
          allow:
            - $gostd
            - github.com/isrsim/isrsim/ack
            - github.com/isrsim/isrsim/event
            - github.com/isrsim/isrsim/kafka
            - github.com/isrsim/isrsim/internal/clock
            - github.com/isrsim/isrsim/internal/rule
            - github.com/isrsim/isrsim/internal/words
          deny:
            - {pkg: sync, desc: "a node has no lock or goroutine"}
            - {pkg: math/rand, desc: "chance comes from node.Env"}
        replica:
          list-mode: strict
          files: ["${base-path}/replica/*.go", "!$test"]
          allow:
            - $gostd
            - github.com/isrsim/isrsim/ack
            - github.com/isrsim/isrsim/event
            - github.com/isrsim/isrsim/isr
            - github.com/isrsim/isrsim/kafka
            - github.com/isrsim/isrsim/log
            - github.com/isrsim/isrsim/internal/rule
          deny:
            - {pkg: sync, desc: "a node has no lock or goroutine"}
            - {pkg: math/rand, desc: "chance comes from node.Env"}
        nodes:
          list-mode: strict
          files: ["${base-path}/internal/{broker,client,control,controller/kraft,controller/zk,metadata,node,protocol,zookeeper}/*.go", "!$test"]
          allow:
            - $gostd
            - github.com/isrsim/isrsim/ack
            - github.com/isrsim/isrsim/event
            - github.com/isrsim/isrsim/isr
            - github.com/isrsim/isrsim/kafka
            - github.com/isrsim/isrsim/log
            - github.com/isrsim/isrsim/replica
            - github.com/isrsim/isrsim/internal/control$
            - github.com/isrsim/isrsim/internal/fifo
            - github.com/isrsim/isrsim/internal/metadata
            - github.com/isrsim/isrsim/internal/node
            - github.com/isrsim/isrsim/internal/partmap
            - github.com/isrsim/isrsim/internal/placement
            - github.com/isrsim/isrsim/internal/plan
            - github.com/isrsim/isrsim/internal/protocol
            - github.com/isrsim/isrsim/internal/rule
            - github.com/isrsim/isrsim/internal/topics
            - github.com/isrsim/isrsim/internal/words
            - github.com/isrsim/isrsim/internal/zookeeper
          deny:
            - {pkg: sync, desc: "a node has no lock or goroutine"}
        observers:
          list-mode: strict
          files: ["${base-path}/internal/{checker,digest,metrics}/*.go", "!$test"]
          allow:
            - $gostd
            - github.com/isrsim/isrsim/ack
            - github.com/isrsim/isrsim/event
            - github.com/isrsim/isrsim/kafka
            - github.com/isrsim/isrsim/outcome
            - github.com/isrsim/isrsim/internal/fifo
            - github.com/isrsim/isrsim/internal/words
        drivers:
          list-mode: strict
          files: ["${base-path}/internal/{driver,network,timeline}/*.go", "!$test"]
          allow:
            - $gostd
            - golang.org/x/sync
            - github.com/isrsim/isrsim/event
            - github.com/isrsim/isrsim/kafka
            - github.com/isrsim/isrsim/internal/fifo
            - github.com/isrsim/isrsim/internal/network
            - github.com/isrsim/isrsim/internal/node
            - github.com/isrsim/isrsim/internal/timeline
        library: # with all that it imports, which Go keeps from importing it back
          list-mode: strict
          files: ["${base-path}/*.go", "${base-path}/internal/{bridge,doctor,fifo,placement,plan,reassign,rule,suggest,textfile,topics,words}/*.go", "!$test"]
          allow: [$gostd, golang.org/x/sync, github.com/isrsim/isrsim/]
          deny:
            - {pkg: github.com/isrsim/isrsim/internal/console, desc: "it is the command's"}
        language:
          files: ["${base-path}/{scenario,internal/scenario,internal/narrate}/*.go", "!$test"]
          deny:
            - {pkg: github.com/isrsim/isrsim/wire, desc: "front ends are above the language"}
            - {pkg: github.com/isrsim/isrsim/internal/explore, desc: "front ends are above the language"}
            - {pkg: github.com/isrsim/isrsim/internal/web, desc: "front ends are above the language"}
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
