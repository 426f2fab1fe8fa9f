version: "2"
linters:
  default: standard
  enable: [bodyclose, copyloopvar, depguard, errorlint, gocritic, misspell, nolintlint, revive, unconvert, unparam, usestdlibvars]
  settings:
    misspell:
      ignore-rules: [dialled, dialler]
    revive:
      rules:
        - name: exported
          arguments: [disableStutteringCheck]
        - name: package-comments
        - name: context-as-argument
          arguments: [{allowTypesBefore: "*testing.T"}]
        - name: indent-error-flow
        - name: unused-parameter
        - name: var-naming
    # Imports run one way: a package may use only the layers below its own, as docs/architecture.md lists them.
    depguard:
      rules:
        rules:
          files: ["**/ring/*.go", "**/internal/{auth,clicks,health,link,settings,vanity,wire}/*.go", "!$test"]
          deny:
            - {pkg: hopring/fsm}
            - {pkg: hopring/internal/peer}
            - {pkg: hopring/internal/group}
            - {pkg: hopring/internal/storage}
            - {pkg: os$, desc: the rules do no I/O}
        state:
          files: ["**/fsm/*.go", "**/internal/{peer,raftlog,storage}/*.go", "!$test"]
          deny:
            - {pkg: hopring/internal/group}
            - {pkg: hopring/internal/route}
        below-node:
          files: ["**/fsm/*.go", "**/ring/*.go", "**/internal/**/*.go", "**/client/*.go", "!$test"]
          deny:
            - {pkg: hopring/node}
            - {pkg: hopring/api}
        raft:
          files: ["!**/internal/{group,raftlog}/*.go"]
          deny:
            - {pkg: github.com/hashicorp/raft, desc: only internal/group owns a Raft}
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
