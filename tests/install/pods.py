"""Stands in for the kubelet: runs a Deployment's command on loopback, with its volumes and its account's token."""

import base64
import json

from tests.webhook.served import Process, Volume


def start_pod(plane, namespace, name, folder):
    client = plane.client
    pod = client.get("apps/v1", "Deployment", name, namespace)["spec"]["template"]["spec"]
    (container,) = pod["containers"]
    assert container["command"] == ["fieldlock"]
    rewrites = {
        "--host=": "--host=127.0.0.1",
        "$(POD_IP)": "127.0.0.1",
        f"port={container['ports'][0]['containerPort']}": "port=0",
    }
    volumes = {volume["name"]: volume for volume in pod.get("volumes", ())}
    for mount in container.get("volumeMounts", ()):
        volume = Volume(folder / mount["name"], _files_of(client, namespace, volumes[mount["name"]]))
        rewrites[mount["mountPath"]] = str(volume.folder)
    arguments = container["args"]
    for written, local in rewrites.items():
        arguments = [argument.replace(written, local) for argument in arguments]
    kubeconfig = kubeconfig_of(plane, namespace, pod["serviceAccountName"], folder / "kubeconfig")
    return Process([*arguments, f"--kubeconfig={kubeconfig}"], folder / "log")


def kubeconfig_of(plane, namespace, account, file):
    path = f"/api/v1/namespaces/{namespace}/serviceaccounts/{account}/token"
    config = json.loads(plane.kubeconfig.read_text())
    config["users"][0]["user"] = {"token": plane.client.request("POST", path, {"spec": {}})["status"]["token"]}
    file.write_text(json.dumps(config))
    return file


def _files_of(client, namespace, volume):
    if "configMap" in volume:
        return client.get("v1", "ConfigMap", volume["configMap"]["name"], namespace)["data"]
    data = client.get("v1", "Secret", volume["secret"]["secretName"], namespace)["data"]
    return {key: base64.b64decode(value) for key, value in data.items()}
