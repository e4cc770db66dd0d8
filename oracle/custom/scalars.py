"""Scalar fields. Each has a schema, values to try (some of them bad), and rules that people write for it."""

from typing import NamedTuple


class ScalarField(NamedTuple):
    schema: dict
    values: list
    rules: list


def _text(values, rules=(), **keywords):
    return ScalarField({"type": "string", "maxLength": 64, **keywords}, values.split("|"), list(rules))


_WORDS = "a|b|ab|web|Web|WEB| web |eu-west-1|eu-west-2|a.b|a_b|a-|-a|1a||db/x|x,y,z|é|ÉÉ|a b|0|10|007|true|" + "x" * 64

SCALARS = {
    "word": _text(
        _WORDS,
        [
            "self.lowerAscii() == oldSelf.lowerAscii()",
            "self.trim().upperAscii() == oldSelf.trim().upperAscii()",
            "self.startsWith(oldSelf)",
            "self >= oldSelf",
            "oldSelf == '' || self == oldSelf",
            "size(self) >= size(oldSelf)",
            "self.size() <= 6",
            "self.matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?$')",
            "self.split('-')[0] == oldSelf.split('-')[0]",
            "self.split('-', 2).size() == oldSelf.split('-', 2).size()",
            "self.find('[0-9]+') == oldSelf.find('[0-9]+')",
            "self.findAll('[a-z]').size() >= oldSelf.findAll('[a-z]', 2).size()",
            "self.replace('-', '').charAt(0) in [oldSelf.charAt(0)]",
            "self.substring(0, 2) == oldSelf.substring(0, 2)",
            "self.indexOf('e') <= self.lastIndexOf('e', 1)",
            "!self.contains('/') && !self.endsWith('-')",
            "int(self) >= int(oldSelf) || self.size() > 2",
            "!format.dns1123Label().validate(self).hasValue()",
            "format.qualifiedName().validate(self) in [optional.none()]",
            "!format.named('dns1035LabelPrefix').value().validate(self).hasValue()",
            "!format.labelValue().validate(self).hasValue()",
            "'%s/%d'.format([self, size(self)]) >= oldSelf",
        ],
    ),
    "name": _text(_WORDS, ["self != 'b'"], pattern=r"^[a-z][\w.-]*$", minLength=2, maxLength=9),
    "choice": _text(
        "Free|Basic|Premium|free|",
        [
            "oldSelf != 'Premium' || self == 'Premium'",
            "self == oldSelf || (oldSelf == 'Free' && self in ['Basic', 'Premium'])",
            "{'Free': 0, 'Basic': 1, 'Premium': 2}[self] >= {'Free': 0, 'Basic': 1, 'Premium': 2}[oldSelf]",
            "{'Free': 0, 'Basic': 1}[self] >= 0",
        ],
        enum=["Free", "Basic", "Premium"],
    ),
    "quantity": _text(
        "1Gi|1024Mi|2Gi|1G|1000M|500m|0.5|1|1000m|1e3|1k|1.5Gi|0|-1|1K|1 Gi|big|10Ti|1Ei|1.0|+2|100n|",
        [
            "quantity(self).compareTo(quantity(oldSelf)) >= 0",
            "!quantity(self).isLessThan(quantity(oldSelf))",
            "quantity(self) == quantity(oldSelf)",
            "isQuantity(self) && quantity(self).isGreaterThan(quantity('0'))",
            "!isQuantity(self) || quantity(self).isInteger()",
            "quantity(self).sub(quantity(oldSelf)).asApproximateFloat() < 2e9",
            "quantity(self).add(1).asInteger() > 1",
            "sign(quantity(self)) == sign(quantity(oldSelf))",
        ],
    ),
    "version": _text(
        "1.2.3|1.2.4|1.10.0|2.0.0|v1.2.3|1.2|v1|1.2.3-rc.1|1.2.3-rc.10|1.2.3-alpha|1.2.3+b|01.2.3|1.2.3-01|1.2-a|x|",
        [
            "!semver(self).isLessThan(semver(oldSelf))",
            "semver(self, true).compareTo(semver(oldSelf, true)) >= 0",
            "semver(self, true).major() == semver(oldSelf, true).major()",
            "semver(self).minor() - semver(oldSelf).minor() <= 1",
            "semver(self) == semver(oldSelf)",
            "isSemver(self)",
            "isSemver(self, true)",
            "int(self.split('.')[0]) >= int(oldSelf.split('.')[0])",
        ],
    ),
    "url": _text(
        "https://a.example/x|https://a.example:8443/x|http://a.example|HTTPS://b.example/x y?k=1&k=2|/path|a.example|"
        "https://[::1]:80/|https://u:p@a.example/%41#f|https://a b/|https://a.example:x|s3://bucket/%zz|mailto:a@b|",
        [
            "url(self).getHostname() in [url(oldSelf).getHostname()]",
            "url(self).getHost() in [url(oldSelf).getHost()]",
            "isURL(self) && url(self).getScheme() == 'https'",
            "isURL(self)",
            "url(self).getPort() in [url(oldSelf).getPort()]",
            "url(self).getEscapedPath() in [url(oldSelf).getEscapedPath()]",
            "url(self).getQuery().size() == 0",
        ],
    ),
    "address": _text(
        "10.0.0.1|10.0.1.1|127.0.0.1|0.0.0.0|169.254.1.1|224.0.0.1|::1|2001:db8::1|2001:DB8::1|fe80::1|fe80::1%e|"
        "::ffff:1.2.3.4|010.0.0.1|10.0.0|ff02::1|",
        [
            "ip(self).family() == ip(oldSelf).family()",
            "ip(self) == ip(oldSelf)",
            "isIP(self)",
            "ip.isCanonical(self)",
            "ip(self).isGlobalUnicast() || ip(self).isLoopback()",
            "!ip(self).isLinkLocalUnicast() && !ip(self).isLinkLocalMulticast() && !ip(self).isUnspecified()",
            "cidr('10.0.0.0/24').containsIP(self) || self == oldSelf",
        ],
    ),
    "range": _text(
        "10.0.0.0/8|10.0.0.0/16|10.0.0.1/16|10.1.0.0/24|0.0.0.0/0|2001:db8::/32|::/0|10.0.0.0/33|10.0.0.0|10.0.0.0/08",
        [
            "cidr(self).containsCIDR(oldSelf)",
            "cidr(self).prefixLength() <= cidr(oldSelf).prefixLength()",
            "isCIDR(self) && cidr(self) == cidr(self).masked()",
            "cidr(self).ip().family() == cidr(oldSelf).ip().family()",
            "string(cidr(self).masked()) in [string(cidr(oldSelf).masked())]",
        ],
    ),
    "duration": _text(
        "1h|60m|3600s|90m|1.5h|0|0s|-1m|1d|24h|2 weeks|1h 30m|P1D|soon|5|",
        ["self >= oldSelf", "self <= duration('2h')", "self.getMinutes() % 60 == 0", "self - oldSelf < duration('1h')"],
        format="duration",
    ),
    "duration text": _text(
        "1h|60m|90m|1.5h|0|-1m|1d|500ms|5|",
        ["duration(self) >= duration(oldSelf)", "duration(self) >= duration('1s')"],
    ),
    "moment": _text(
        "2024-01-01T00:00:00Z|2024-01-01T01:00:00+01:00|2024-01-01T00:00:00.000Z|2025-06-30T23:59:59.5-07:00|"
        "2024-01-01t00:00:00z|2024-02-30T00:00:00Z|2024-01-01|2024-01-01T00:00:00|2024-01-01T24:00:00Z|",
        [
            "self >= oldSelf",
            "self - oldSelf <= duration('24h')",
            "self.getFullYear() == oldSelf.getFullYear()",
            "self.getHours() == 0 || self.getDayOfWeek('-07:00') == 1",
            "self < timestamp('2025-01-01T00:00:00Z')",
        ],
        format="date-time",
    ),
    "day": _text("2024-01-01|2024-02-29|2023-02-29|2025-12-31|2024-1-1|", ["self >= oldSelf"], format="date"),
    "bytes": _text("YQ==|YWI=|YWJj|YR==|+/+/|-_-_|YQ|", ["size(self) >= size(oldSelf)", "self != b'a'"], format="byte"),
    "count": ScalarField(
        {"type": "integer"},
        [0, 1, 2, 3, 5, 10, 100, -1, -7, 2.0, 2.5, 2**31, 2**63 - 1],
        [
            "self >= oldSelf",
            "self > oldSelf",
            "self - oldSelf <= 2",
            "self <= oldSelf * 2",
            "self % 2 == oldSelf % 2",
            "self / oldSelf < 3",
            "oldSelf == 0 || self != 0",
            "double(self) < 7.5",
            "self < 7.5",
            "uint(self) < 50u",
            "string(self).size() == 1",
        ],
    ),
    "port": ScalarField(
        {"type": "integer", "format": "int32", "minimum": 1, "maximum": 65535},
        [0, 1, 80, 443, 65535, 65536],
        ["self != 80"],
    ),
    "even": ScalarField(
        {"type": "integer", "multipleOf": 2, "maximum": 8, "exclusiveMaximum": True}, [0, 1, 4, 8, -2], []
    ),
    "level": ScalarField({"type": "integer", "enum": [1, 2, 4]}, [1, 2, 3, 4, 1.5], ["self >= oldSelf"]),
    "ratio": ScalarField(
        {"type": "number", "minimum": 0.5, "maximum": 99.5},
        [0, 0.25, 0.5, 1, 1.0, 1.5, 2, 99.5, 99.75, 100],
        ["self >= oldSelf", "self / oldSelf <= 2.0", "int(self) == int(oldSelf)", "self + 0.5 > 1"],
    ),
    "step": ScalarField({"type": "number", "multipleOf": 0.1}, [0.1, 0.3, 0.35, 0.7, 1, 1.1, -0.3], []),
    "switch": ScalarField({"type": "boolean"}, [True, False], ["!oldSelf || self", "oldSelf || !self", "self"]),
    "int or string": ScalarField(
        {"x-kubernetes-int-or-string": True, "anyOf": [{"type": "integer"}, {"type": "string"}], "maxLength": 16},
        [1, 2, 50, "1", "50%", "1Gi", "1024Mi", "", 1.5, True],
        [
            "type(self) in [type(oldSelf)]",
            "type(self) in [int ? self < 10 : self.endsWith('%')]",
            "self >= oldSelf",
            "quantity(string(self)).compareTo(quantity(string(oldSelf))) >= 0",
            "self != 1 && self != ''",
        ],
    ),
}

_UUIDS = "123e4567-e89b-42d3-a456-426614174000|123E4567E89B32D3C456426614174000|123e4567-e89b-52d3-9456-426614174000|1"
_FORMAT_SAMPLES = {
    "uri": "|".join(SCALARS["url"].values),
    "email": 'a@b.example|a@b|A B <a@b.example>|a.b+c@d.e|a..b@c|a|a@|@b|a b@c|"a b"@c|a@b (c)|<a@b>|é@é.example|',
    "hostname": "a|a.example|a-b|ab-c|a-b.example|-a.example|a.e|a.example.|a_b.example|é.example|1.2.3.4|a..bc|",
    "ipv4": "|".join(SCALARS["address"].values),
    "ipv6": "|".join(SCALARS["address"].values),
    "cidr": "|".join(SCALARS["range"].values),
    "mac": "01:23:45:67:89:ab|01-23-45-67-89-AB|0123.4567.89ab|01:23:45:67:89|0123456789ab|01:23:45:67:89:ab:cd:ef",
    **dict.fromkeys(("uuid", "uuid3", "uuid4", "uuid5"), _UUIDS),
    **dict.fromkeys(("isbn", "isbn10", "isbn13"), "0321751043|0321751044|978-0321751041|978-0321751042|080442957X"),
    "creditcard": "4111 1111 1111 1111|4111111111111112|378282246310005|1234",
    "ssn": "000-12-3456|000 12 3456|000123456|1",
    "hexcolor": "#fff|fff|#A0B1C2|#ffff|red",
    "rgbcolor": "rgb(0,1,255)|rgb( 0 , 1 , 2 )|rgb(0,1,256)|rgb(01,1,1)|red",
    "bsonobjectid": "507f1f77bcf86cd799439011|507f1f77",
    "k8s-short-name": _WORDS,
    "k8s-long-name": _WORDS,
    "password": "a|",
    "made-up": "a|",
}
FORMATTED = {f"format {name}": _text(samples, format=name) for name, samples in _FORMAT_SAMPLES.items()}
