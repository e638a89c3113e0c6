name: triage
description: Sorts an incoming report into bug, idea or something else, and handles each kind in its own way.
stages:
  - id: sort
    branch:
      ask: Is this a report of a bug, an idea for a feature, or something else?
      cases: [{ label: bug }, { label: idea }, { label: other }]
  - id: diagnose
    skill: coder
    after: [sort.bug]
    input: "Find the likely cause of this bug, and propose a fix: {{message}}"
    # The coder can also write files and run code, but not in this stage.
    tools: [read_file, list_directory, search_files]
  - { id: outline, skill: planner, after: [sort.idea] }
  - { id: digest, skill: summarizer, after: [sort.other, sort.otherwise] }
layout: { sort: [0, 200], diagnose: [320, 0], outline: [320, 200], digest: [320, 400] }
