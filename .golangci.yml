version: "2"
linters:
  default: standard
  enable: [errorlint, misspell, unconvert, unparam, nolintlint, revive, copyloopvar, usetesting]
  settings:
    errcheck:
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln, (*github.com/isrsim/isrsim.Cluster).Close, (*github.com/isrsim/isrsim/wire.Server).Close]
    misspell:
      locale: ""
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
