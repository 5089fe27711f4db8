# GitHub hosts this runner, but it is newer than actionlint's list of labels.
self-hosted-runner:
  labels: [xcode-27]
