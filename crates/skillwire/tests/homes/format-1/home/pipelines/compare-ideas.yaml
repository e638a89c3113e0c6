name: compare-ideas
description: Thinks of three approaches to a goal, plans each one in parallel, and compares the plans.
stages:
  - id: ideas
    skill: brainstorm
    input: |
      List three different approaches, one sentence each. The goal: {{message}}
      Reply with nothing but JSON of this form: {"ideas": ["...", "...", "..."]}
  # Runs once for each idea, and gives a list of the plans.
  - id: plans
    skill: planner
    after: [ideas]
    for_each: { field: ideas, concurrency: 3 }
    input: |
      The goal: {{message}}
      Plan it with this approach: {{item}}
  - id: compare
    skill: summarizer
    after: [plans]
    input: "Set out how these plans differ in effort and risk: {{plans}}"
layout: { ideas: [0, 0], plans: [320, 0], compare: [640, 0] }
