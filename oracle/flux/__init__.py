"""Compares the objects that fieldlock builds for a Flux Kustomization with those of `flux build`."""
