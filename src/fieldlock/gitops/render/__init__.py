"""Runs helm and kustomize on copies of the files. What Flux or Argo CD add belongs in `generators`."""
