name: plan-then-build
description: Plans a change, waits for your approval of the plan, and then writes the code.
stages:
  - { id: plan, skill: planner }
  # You can edit the plan here. The coder gets your version.
  - { id: review, approval: "Build this plan?", after: [plan] }
  - id: build
    skill: coder
    after: [review]
    input: |
      The goal: {{message}}

      Follow this plan:
      {{review}}
    tools: [read_file, list_directory, search_files, write_file, edit_file]
layout: { plan: [0, 0], review: [320, 0], build: [640, 0] }
