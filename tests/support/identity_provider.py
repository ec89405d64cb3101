"""An OpenID provider on loopback. It checks the client's secret and PKCE, and can be told to issue a bad token."""

import json
import secrets
import threading
import time
from base64 import b64encode, urlsafe_b64encode
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

from joserfc import jwt
from joserfc.jwk import ECKey

CLIENT_ID, CLIENT_SECRET = "anchorline", "known-to-both"


def new_key():
    return ECKey.generate_key("P-256", {"kid": "only"})


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url = self.server.url
        endpoints = {
            "authorization_endpoint": f"{url}/ask",
            "token_endpoint": f"{url}/token",
            "jwks_uri": f"{url}/keys",
        }
        pages = {
            "/.well-known/openid-configuration": {"issuer": url, "id_token_signing_alg_values_supported": ["ES256"]}
            | endpoints,
            "/keys": {"keys": [self.server.key.as_dict(private=False)]},
        }
        self.reply(200, pages[self.path])

    def do_POST(self):
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        asked, token = self.server.codes.pop(form["code"], ({}, None))
        challenge = urlsafe_b64encode(sha256(form.get("code_verifier", "").encode()).digest()).decode().rstrip("=")
        is_client = (
            self.headers["Authorization"] == f"Basic {b64encode(f'{CLIENT_ID}:{CLIENT_SECRET}'.encode()).decode()}"
        )
        if is_client and (asked.get("code_challenge"), asked.get("redirect_uri")) == (challenge, form["redirect_uri"]):
            self.reply(200, {"access_token": "unused", "token_type": "Bearer", "id_token": token})
        else:
            self.reply(400, {"error": "invalid_grant"})

    def reply(self, status, body):
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *args):
        pass


class IdentityProvider(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url, self.key, self.codes = f"http://127.0.0.1:{self.server_port}", new_key(), {}
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def vouch(self, address, *, key=None, error=None, **claims):
        """Someone signs in at the address to which they were sent. Returns the one that they are sent back to."""
        asked, now, code = dict(parse_qsl(urlsplit(address).query)), int(time.time()), secrets.token_hex()
        usual = {"iss": self.url, "aud": asked["client_id"], "nonce": asked["nonce"], "iat": now, "exp": now + 60}
        self.codes[code] = asked, jwt.encode({"alg": "ES256", "kid": "only"}, usual | claims, key or self.key)
        answer = {"error": error} if error else {"code": code}
        return f"{asked['redirect_uri']}?{urlencode(answer | {'state': asked['state']})}"

    def close(self):
        self.shutdown()
        self.server_close()
