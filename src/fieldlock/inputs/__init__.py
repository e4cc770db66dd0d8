"""Reads files, git trees and the config file. Building what they hold belongs in `gitops`."""
