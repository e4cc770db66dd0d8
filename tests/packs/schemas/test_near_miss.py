import pytest

from fieldlock.packs.schemas.near_miss import meant_by


@pytest.mark.parametrize(
    ("written", "known"),
    [
        ("intervall", "interval"),
        ("intreval", "interval"),
        ("interva", "interval"),
        ("imterval", "interval"),
        ("prun", "prune"),
        ("paht", "path"),
        ("repoUrl", "repoURL"),
        ("target_namespace", "targetNamespace"),
        ("targetNamspace", "targetNamespace"),
        ("dependsOnn", "dependsOn"),
        ("dependOn", "dependsOn"),
        ("value", "values"),
        ("gitrepository", "GitRepository"),
        ("GitRepositry", "GitRepository"),
    ],
)
def test_a_slip_is_a_near_miss(written, known):
    assert meant_by(written, ["other", known]) == known


@pytest.mark.parametrize(
    ("written", "known"),
    [
        ("sourceRefs", "sourceRef"),
        ("secretsRef", "secretRef"),
        ("pruned", "prune"),
        ("intervalSeconds", "interval"),
        ("ipv6Pool", "ipv4Pool"),
        ("sha512", "sha256"),
        ("s3Bucket", "sBucket"),
        ("egress", "ingress"),
        ("count", "mount"),
        ("hostName", "postName"),
        ("mtlsConfig", "tlsConfig"),
        ("EDDSA", "ECDSA"),
        ("uri", "url"),
        ("", "-"),
    ],
)
def test_a_name_that_another_release_could_have_is_none(written, known):
    assert meant_by(written, [known]) is None


def test_a_third_spelling_is_none():
    assert meant_by("Http", ["http", "HTTP"]) is None
