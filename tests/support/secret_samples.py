"""Texts with and without secrets. Each secret is assembled here, so that no scanner flags this file."""

from base64 import urlsafe_b64encode
from random import Random
from string import ascii_letters, ascii_uppercase, digits

ALNUM = ascii_letters + digits
HEX = digits + "abcdef"


def noise(length, alphabet=ALNUM, seed=0):
    return "".join(Random(length * 1000 + seed).choices(alphabet, k=length))


def pem(label, separator="\n"):
    return separator.join([f"-----BEGIN {label}-----", noise(64), noise(64, seed=1), f"-----END {label}-----"])


def encoded(text):
    return urlsafe_b64encode(text.encode()).decode().rstrip("=")


PRIVATE = "PRIVATE" + " KEY"
PASSDOWN_TOKEN = "pdt" + "_" + noise(43, ALNUM + "-_")

# Each of these starts with its secret.
TOKENS = [
    ("private key", pem(PRIVATE)),
    ("private key", pem("RSA " + PRIVATE, "\r\n")),
    ("private key", pem("EC " + PRIVATE, "\\n")),
    ("private key", pem("OPENSSH " + PRIVATE, "\n> ")),
    ("private key", pem("PGP " + PRIVATE + " BLOCK", "\n\n")),
    (
        "private key",
        pem("RSA " + PRIVATE).replace("\n", "\nProc-Type: 4,ENCRYPTED\nDEK-Info: DES-CBC,00\n\n", 1),
    ),
    ("private key", "Private" + "-Lines: 1\n" + noise(48)),
    ("private key", "AGE-SECRET" + "-KEY-1" + noise(58, "QPZRY9X8GF2TVDW0S3JN54KHCE6MUA7L")),
    ("Passdown token", PASSDOWN_TOKEN),
    ("AWS access key", "AK" + "IA" + noise(16, ascii_uppercase + "234567")),
    ("AWS access key", "AS" + "IA" + noise(16, ascii_uppercase + "234567")),
    ("GitHub token", "gh" + "p_" + noise(36)),
    ("GitHub token", "gh" + "s_" + noise(36)),
    ("GitHub token", "github" + "_pat_" + noise(22) + "_" + noise(59)),
    ("GitLab token", "gl" + "pat-" + noise(20)),
    ("Slack token", "xo" + "xb-" + noise(12, digits) + "-" + noise(13, digits) + "-" + noise(24)),
    ("Slack token", "xa" + "pp-1-A" + noise(10, digits) + "-" + noise(13, digits) + "-" + noise(64, HEX)),
    ("Slack webhook", "hooks.slack" + ".com/services/T0A1B2C3D/B4E5F6G7H/" + noise(24)),
    ("Discord webhook", "discord" + ".com/api/webhooks/" + noise(18, digits) + "/" + noise(68)),
    ("Stripe key", "sk" + "_live_" + noise(24)),
    ("Stripe key", "rk" + "_test_" + noise(99)),
    ("Stripe key", "wh" + "sec_" + noise(32)),
    ("Anthropic key", "sk" + "-ant-api03-" + noise(93) + "AA"),
    ("OpenAI key", "sk" + "-" + noise(20) + "T3Bl" + "bkFJ" + noise(20, seed=1)),
    ("OpenAI key", "sk" + "-proj-" + noise(74) + "T3Bl" + "bkFJ" + noise(74, seed=1)),
    ("OpenRouter key", "sk" + "-or-v1-" + noise(64, HEX)),
    ("Google credential", "AI" + "za" + noise(35)),
    ("Google credential", "GOC" + "SPX-" + noise(28)),
    ("Google credential", "ya" + "29." + noise(120)),
    ("npm token", "np" + "m_" + noise(36)),
    ("PyPI token", "py" + "pi-AgEIcHlwaS5vcmc" + noise(90)),
    ("Hugging Face token", "h" + "f_" + noise(34, ascii_letters)),
    ("SendGrid key", "S" + "G." + noise(22) + "." + noise(43)),
    ("Twilio key", "S" + "K" + noise(32, HEX)),
    ("Azure key", "Account" + "Key=" + noise(86) + "=="),
    ("Azure key", "SharedAccess" + "Key=" + noise(43) + "="),
    ("DigitalOcean token", "do" + "p_v1_" + noise(64, HEX)),
    ("Docker token", "dckr" + "_pat_" + noise(27)),
    ("Shopify token", "shp" + "at_" + noise(32, HEX)),
    ("Vault token", "hv" + "s." + noise(95)),
    ("JSON Web Token", ".".join([encoded('{"alg":"HS256"}'), encoded('{"sub":"build-7"}'), noise(43)])),
]

# The kind, the text before the secret, the secret, and the text after it.
IN_CONTEXT = [
    ("password in a URL", "postgres://app:", noise(14), "@db.internal:5432/app"),
    ("password in a URL", "redis://:", "hunter2", "@cache"),
    ("password in a URL", "https://deploy:", "p%40ss!w0rd", "@git.internal/repo"),
    ("password in a URL", "smtp://ada@corp.test:", "correcthorse", "@mail.corp.test"),
    ("authorization header", "curl -H 'Authorization: Bearer ", noise(40), "'"),
    ("authorization header", "authorization: bearer ", noise(32, HEX), ""),
    ("authorization header", "Authorization: Basic ", encoded("deploy:" + noise(12)), ""),
    ("password or key", "DB_PASSWORD=", noise(16), ""),
    ("password or key", 'password = "', "v7#Lq9!xT2$mWz", '"'),
    ("password or key", '{"apiKey": "', noise(32, HEX), '"}'),
    ("password or key", '{\\"client_secret\\": \\"', noise(30), '\\"}'),
    ("password or key", "aws_secret_access_key = ", noise(19) + "/" + noise(20), ""),
    ("password or key", "X-API-Key: ", noise(24), ""),
    ("password or key", "**Password:** `", noise(18), "`"),
    ("password or key", "https://api.test/v1?access_token=", noise(28), "&page=2"),
    ("password or key", "İstanbul SECRET_KEY := ", noise(50), ""),
    ("password or key", "export DEPLOY_TOKEN=", noise(26), ""),
    ("password or key", "NOTES_TOKEN=", "secret_" + noise(43), ""),
    ("password or key", "MAIL_API_KEY=", "key-" + noise(32, HEX), ""),
    ("password or key", "MAP_TOKEN=", "sk." + noise(40) + "." + noise(22), ""),
    ("password or key", "EXAMPLE_API_KEY=", noise(32), ""),
    ("password in a URL", "postgres://scott:", "tiger7Kq", "@db.example.org"),
]

HARMLESS = [
    f"Fixed in commit {noise(40, HEX)}, after {noise(7, HEX)}.",
    f"image@sha256:{noise(64, HEX)}",
    f"integrity sha512-{noise(86)}==",
    "Request 3f2b8c1e-9d4a-4e6f-b7a0-5c1d2e3f4a5b failed.",
    "Continue th_0123456789abcdef0123 next.",
    "token: th_0123456789abcdef0123",
    "The password reset form loses the password.",
    "password: required",
    "Fixed the leaked secret: " + noise(40, HEX, seed=2)[:12] + " is the commit.",
    "Commit that removed the password: " + noise(40, HEX),
    "secret: sha256:" + noise(64, HEX),
    "secret: 3f2b8c1e-9d4a-4e6f-b7a0-5c1d2e3f4a5b",
    "password=${PASSWORD}",
    "api_key: <your-api-key-goes-here>",
    "password: ****************",
    'password = os.environ["DB_PASSWORD_2"]',
    "secret = settings.OAUTH2_CLIENT_SECRET",
    *(
        f"api_key = {name}"
        for name in (
            *("settings.S3_ACCESS_KEY_V2", "process.env.S3_KEY_V2", "Config.B2_APP_ID_V2", "opts?.s3KeyV2"),
            *("$S3_KEY_V2_EU", "s3AccessKeyV2", "E2E_s3_token_v2", "config/CI/s3_v2.key"),
        )
    ),
    "aws_access_key_id = AK" + "IAIOSFODNN7EXAMPLE",
    "aws_secret_access_key = " + noise(30) + "EXAMPLEKEY",
    "It is in arn:aws:secretsmanager:eu-west-1:123456789012:secret:ShopDb-a1B2c3 now.",
    "PaginationToken: " + noise(30),
    'token = "[a-zA-Z0-9!#$%&*]+"',
    "postgresql://scott:tiger@localhost/test",
    "postgres://app:$PG15_PASSWORD@db/app",
    "api_key = loadApiKeyFromVault2(config)",
    "secret: prod-db-credentials-v2",
    "secret: projects/1234/secrets/db/versions/7",
    "secret: arn:aws:secretsmanager:eu-west-1:123456789012:secret:db-AbC123",
    "password: https://vault.internal/ui/x7Kq2",
    "token: OAuth2AccessTokenProvider",
    "test_password::test_rejects_sha1_hashes FAILED",
    "next_page_token=" + noise(30),
    "password_hash = " + noise(64, HEX),
    "fencing token: 1766661351000000",
    "PWD=/home/ci/Build7/x86_64",
    "postgres://app:${PASSWORD}@db/app",
    "postgres://app:$PGPASSWORD@db/app",
    "postgres://app:***@db/app",
    "postgres://app:<password>@db/app",
    *(f"postgres://app:{blank}@db" for blank in ("<s3-key2>", "{password2}", "%DB_PASS%", "%s", "%(pw)s")),
    "postgres://user:password@host/db",
    "ftp://[user[:pass]]@host[:port]/path",
    "postgres://postgres:postgres@localhost/test",
    "https://example.com:8443/users/@ada",
    "https://example.com:8443?mail=ada@example.com",
    '["http://localhost:8000","ada@example.com"]',
    "ssh://git@github.com:22/team/repo.git",
    "docker://python:3.12@sha256:" + noise(64, HEX),
    "Authorization: Bearer <token>",
    "Authorization: Bearer $PASSDOWN_TOKEN",
    "Authorization: Bearer YOUR_ACCESS_TOKEN_GOES_HERE",
    "Use bearer authentication/authorization everywhere.",
    "Tokens start with pdt_ or ghp_, as in gh" + "p_" + "x" * 36,
    "xo" + "xb-your-bot-token-goes-here",
    "Branch task-" + noise(48, HEX),
    "Branch sk-refactor-the-lease-table-before-the-next-release-2",
    f"The file must start with -----BEGIN {PRIVATE}----- and it does not, see {noise(40, HEX)}.",
    pem("PUBLIC KEY"),
    pem("CERTIFICATE"),
    "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5" + noise(48),
    "pk" + "_live_" + noise(24),
]

SENTENCE = "The retry in app/client.py drops the key after a timeout; 3 of 40 tests fail on main today. "


def hostile(size):
    """Strings that start a rule again and again and never finish it."""
    units = [
        "a",
        "a1",
        " ",
        "-",
        "\n",
        "eyJ",
        "eyJa.",
        "-eyJ",
        "sk-",
        "://",
        "://a:",
        "a://a:a",
        "//",
        "token",
    ]
    units += ["token=", "password ", "password:a", "secret='", "bearer ", "-----BEGIN ", "xoxb-", "xoxb-1-"]
    units += [f"-----BEGIN {PRIVATE}-----", "pdt_", "token=aaaaaaaaaaaaaaaa ", "://a:*@", "hvs.", "glpat-"]
    units += ["aglpat-", "token=a-", "pwd=", "bearer a1-", "%eyJ", "token=/a.", "pwd='aaaaaaaaaaaA"]
    units += ["pwd=env.a", "pwd='[a-z", "pwd=a_key"]
    return {unit: (unit * size)[:size] for unit in units}
