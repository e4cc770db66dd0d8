import base64
import html
import json
import random
import textwrap
from urllib.parse import quote, quote_plus

import pytest

from fieldlock.engine.known_secrets import KnownSecrets
from fieldlock.engine.secret_values import SHORTEST, SecretValues
from fieldlock.model.values import describe


def b64(text):
    return base64.b64encode(text.encode()).decode()


VALUES = [
    "correcthorsebattery",
    "p@ss w/rd?&=+:ok",
    'it\'s "a" <b>\\name%41',
    "pässwörd-密码-🔑!",
    "first\n  second\n\nthird",
    "".join(random.Random(1).choices("abcdefghij", k=300)),
]
FORMS = {
    "plain": str,
    "query": quote_plus,
    "path": quote,
    "userinfo": lambda text: quote(text, safe="$&+,;="),
    "URL in a URL": lambda text: quote(quote(text)),
    "JSON": json.dumps,
    "JSON twice": lambda text: json.dumps(json.dumps(text)),
    "JSON in a URL": lambda text: quote(json.dumps(text)),
    "single quotes": lambda text: text.replace("'", "''"),
    "HTML": lambda text: html.escape(text, quote=False),
    "indented": lambda text: textwrap.indent(text, "    ").lstrip(),
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "base64": b64,
    "base64 twice": lambda text: b64(b64(text)),
    "URL-safe base64": lambda text: base64.urlsafe_b64encode(text.encode()).decode().rstrip("="),
    "base64 in a URL": lambda text: quote(b64(text), safe=""),
    "base64 of JSON": lambda text: b64(json.dumps(text)[1:-1]),
    "wrapped base64": lambda text: "\n  ".join(textwrap.wrap(b64(text), 10)),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("value", VALUES)
def test_a_value_is_hidden_and_what_surrounds_it_is_not(value, form):
    hidden = SecretValues([value]).hidden_in(f"before: {FORMS[form](value)}; after")
    assert hidden.replace("\\", "").replace('"', "").replace("%22", "") == "before: (sensitive); after"


@pytest.mark.parametrize("user", ["a", "ab", "abc"])
@pytest.mark.parametrize("value", VALUES)
def test_no_digit_of_a_longer_base64_text_depends_on_the_value(value, user):
    other = value.translate(str.maketrans("abcdefghijkprty", "ONMLKJIHGFEDCBA"))
    hidden = {SecretValues([each]).hidden_in(f"Basic {b64(f'{user}:{each}@example.com')}") for each in (value, other)}
    (shown,) = hidden
    assert shown.startswith(f"Basic {b64(user)[:1]}")
    assert shown.count("(sensitive)") == 1


@pytest.mark.parametrize("limit", range(20, 120, 7))
def test_a_value_that_was_cut_is_hidden(limit):
    value = VALUES[-1]
    for text in (describe(f"key={value}", limit), describe(f"key={b64(value)}", limit), f"key=...{value[-limit:]}"):
        left = SecretValues([value]).hidden_in(text).replace("(sensitive)", "").strip('"').replace("key=", "")
        assert len(left.strip(".")) < SHORTEST


def test_of_a_file_the_credentials_are_hidden_and_the_settings_are_not():
    file = "enabled: true\nregion: us-east-1\npassword: hunter2hunter\nurl: db://app:open-sesame@db\nid: Tr0ub4dor99x\n"
    hidden = SecretValues([file]).hidden_in(
        "region: us-east-1, enabled: true, hunter2hunter, open-sesame, Tr0ub4dor99x"
    )
    assert hidden == "region: us-east-1, enabled: true, (sensitive), (sensitive), (sensitive)"


@pytest.mark.parametrize(
    "held",
    [
        "postgres://app:open%20sesame%21@db/shop",
        "app:open-sesame!@tcp(db:3306)/shop",
        json.dumps({"auths": {"registry.example.com": {"auth": b64("app:open sesame!")}}}),
    ],
)
def test_a_password_that_the_secret_holds_encoded_is_hidden_where_it_is_plain(held):
    copy = "open-sesame!" if "tcp" in held else "open sesame!"
    assert SecretValues([held]).hidden_in(f"is {copy} right") == "is (sensitive) right"


def test_short_values_and_words_leave_names_readable():
    secrets = SecretValues(["admin", "true", "postgres", "password", "kubernetes"])
    assert secrets.hidden_in("admin is true") == "admin is true"
    for name in ("postgres-password", "app.kubernetes.io/name"):
        assert secrets.hidden_in_name(name) == name


def test_a_short_value_is_not_found_across_words():
    assert SecretValues(["prod"], shortest=SHORTEST).hidden_in("top rod, prod") == "top rod, (sensitive)"


@pytest.mark.parametrize(
    ("key", "value", "shown"),
    [
        ("pw:hunter2", None, "pw:(sensitive)"),
        ("pw=hunter2", "", "pw=(sensitive)"),
        ("pw hunter2", None, "pw (sensitive)"),
        ("hunter2!", None, "(sensitive)"),
        ("Tr0ub4dor99x", "", "(sensitive)"),
        ("oauth2ClientSecret", "", "oauth2ClientSecret"),
        ("tls.key", "x", "tls.key"),
        ("certs/ca.pem", "x", "certs/ca.pem"),
    ],
)
def test_a_key_is_hidden_only_where_it_looks_like_a_value(key, value, shown):
    secrets = KnownSecrets([{"kind": "Secret", "stringData": {key: value}}])
    assert secrets.hidden_in_path(("data", key)) == ("data", shown)
