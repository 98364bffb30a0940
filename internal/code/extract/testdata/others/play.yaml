# Shared settings.
defaults: &defaults {retries: 3, é: [a, b], last: ~}
tasks:
  - name: copy
    copy:
      src: a

  # The second task.
  - name: run
    when: true
    <<: *defaults
script: |
  make
  # not a comment
---
kind: Job
