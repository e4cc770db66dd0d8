"""Builds kustomizations with the user's kustomize or kubectl, on a copy of just the files that they name."""
