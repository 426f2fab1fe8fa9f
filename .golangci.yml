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
        base:
          files: ["**/internal/{pb,clock,polite,socket}/*.go", "**/web/*.go"]
          deny: [{pkg: hopring/}]
        rules:
          files: ["**/ring/*.go", "**/internal/{auth,clicks,health,link,qr,settings,vanity,wire}/*.go", "!$test"]
          list-mode: lax
          deny: [{pkg: hopring/}, {pkg: os$, desc: the rules do no I/O}, {pkg: net$, desc: the rules do no I/O}]
          allow: [hopring/ring, hopring/internal/pb, hopring/internal/clicks, hopring/internal/link, hopring/internal/wire]
        state:
          files: ["**/fsm/*.go", "**/internal/{datadir,peer,raftlog,storage}/*.go", "!$test"]
          list-mode: lax
          deny: [{pkg: hopring/}]
          allow: [hopring/ring, hopring/internal/pb, hopring/internal/clock, hopring/internal/polite, hopring/internal/socket, hopring/internal/auth,
            hopring/internal/clicks, hopring/internal/link, hopring/internal/settings, hopring/internal/vanity, hopring/internal/storage]
        group:
          files: ["**/internal/group/*.go", "!$test"]
          list-mode: lax
          deny: [{pkg: hopring/}]
          allow: [hopring/ring, hopring/fsm, hopring/internal/pb, hopring/internal/clock, hopring/internal/peer, hopring/internal/raftlog]
        jobs:
          files: ["**/internal/**/*.go", "!**/internal/load/*.go", "!$test"]
          list-mode: lax
          deny: [{pkg: hopring/}, {pkg: hopring/internal/load}]
          allow: [hopring/ring, hopring/fsm, hopring/internal/]
        node:
          files: ["**/node/*.go"]
          deny: [{pkg: hopring/api}, {pkg: hopring/client}, {pkg: hopring/internal/load}]
        api:
          files: ["**/api/*.go", "!$test"]
          deny: [{pkg: hopring/client}, {pkg: hopring/internal/load}]
        client:
          files: ["**/client/*.go", "**/internal/load/*.go"]
          deny: [{pkg: hopring/api}, {pkg: hopring/node}, {pkg: hopring/fsm, desc: a client has no part of the server}]
        raft:
          files: ["!**/internal/{group,raftlog}/*.go"]
          deny:
            - {pkg: github.com/hashicorp/raft, desc: only internal/group owns a Raft}
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
