stages: [{ id: each, skill: parrot, for_each: { field: a, concurrency: 1 } }]
