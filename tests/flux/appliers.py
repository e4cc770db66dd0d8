"""Flux's apply code and kubectl, each with force on, against a real API server."""

import json
import subprocess


class Appliers:
    def __init__(self, plane, program, flux_user=None, kubectl_user=None):
        """A user that is left out is the administrator."""
        self._plane, self._program = plane, program
        self._as_flux, self._as_kubectl = (
            f"--kubeconfig={plane.kubeconfig_for(user) if user else plane.kubeconfig}"
            for user in (flux_user, kubectl_user)
        )

    def flux(self, obj, *flags, force=True):
        """Gives the error, or the empty string."""
        command = [self._program, self._as_flux, f"--force={force}", *flags]
        done = subprocess.run(command, input=json.dumps(obj), capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)["error"]

    def kubectl(self, obj):
        done = self._plane.kubectl("apply", self._as_kubectl, "--force", "-f", "-", input=json.dumps(obj))
        return done.stderr if done.returncode else ""

    def stored(self, obj):
        metadata = obj["metadata"]
        return self._plane.client.find(obj["apiVersion"], obj["kind"], metadata["name"], metadata["namespace"])

    def create(self, obj, applier="flux"):
        assert getattr(self, applier)(obj) == ""
        return self.stored(obj)

    def is_gone(self, stored):
        now = self.stored(stored)
        return now is None or now["metadata"]["uid"] != stored["metadata"]["uid"]
