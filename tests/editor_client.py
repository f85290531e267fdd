"""A small client of `kiln lsp`, which asks at the places that a text marks with `$`."""

import json
import subprocess
from urllib.parse import unquote, urlparse


def position(before):
    """Of the end of this text."""
    lines = before.replace("\r\n", "\n").split("\n")
    return {"line": len(lines) - 1, "character": len(lines[-1].encode("utf-16-le")) // 2}


def split_at(text, place):
    line = text.splitlines()[place["line"]].encode("utf-16-le")
    cut = 2 * place["character"]
    return line[:cut].decode("utf-16-le"), line[cut:].decode("utf-16-le")


def path_of(uri):
    return unquote(urlparse(uri).path)


class Client:
    def __init__(self, command, folder):
        self.folder = folder
        self.server = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.versions = {}
        self.published = {}
        self.request("initialize", {"capabilities": {}})
        self.notify("initialized", {})

    def send(self, **message):
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self.server.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.server.stdin.flush()

    def receive(self):
        length = int(self.server.stdout.readline().split(b":")[1])
        self.server.stdout.readline()
        message = json.loads(self.server.stdout.read(length))
        if message.get("method") == "textDocument/publishDiagnostics":
            self.published[message["params"]["uri"]] = message["params"]["diagnostics"]
        return message

    def notify(self, method, parameters):
        self.send(method=method, params=parameters)

    def request(self, method, parameters):
        self.send(id=1, method=method, params=parameters)
        while "id" not in (message := self.receive()):
            pass
        return message["result"] if "result" in message else message

    def document(self, name):
        return {"uri": (self.folder / name).as_uri()}

    def write(self, text, name="main.k"):
        """Puts the text into the editor, and not on the disk."""
        self.versions[name] = self.versions.get(name, 0) + 1
        document = self.document(name) | {"version": self.versions[name]}
        if self.versions[name] == 1:
            item = document | {"languageId": "kiln", "text": text}
            self.notify("textDocument/didOpen", {"textDocument": item})
        else:
            changes = {"textDocument": document, "contentChanges": [{"text": text}]}
            self.notify("textDocument/didChange", changes)

    def format(self, name="main.k"):
        return self.request("textDocument/formatting", {"textDocument": self.document(name)})

    def diagnostics(self, name="main.k"):
        self.format(name)  # they come before the answer to any request
        return self.published[self.document(name)["uri"]]

    def ask(self, method, marked):
        before, after = marked.split("$")
        self.write(before + after)
        place = {"textDocument": self.document("main.k"), "position": position(before)}
        return self.request("textDocument/" + method, place)

    def leave(self):
        """Returns the server's exit status."""
        self.notify("exit", None)
        self.server.communicate()
        return self.server.returncode
