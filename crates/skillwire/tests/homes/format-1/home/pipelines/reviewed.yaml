# A person reads the list before it is saved.
stages:
  - { id: each, skill: parrot, for_each: {} } # One line at a time
  - { id: review, approval: Keep it?, after: [each] }
  - { id: keep, tool: write_file, after: [review], args: { path: kept.json, content: "{{review}}" } }
