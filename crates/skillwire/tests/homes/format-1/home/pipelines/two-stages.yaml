stages:
  - { id: first, skill: parrot }
  - { id: second, skill: parrot, after: [first], input: fail }
