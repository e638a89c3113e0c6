name: parrot
description: Repeats a message
trigger: /parrot
personality: Repeat, kindly.
