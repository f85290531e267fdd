// Starts `kiln lsp` for Kiln files.
const { workspace } = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

let client;

exports.activate = () => {
  const settings = workspace.getConfiguration("kiln");
  const args = ["lsp", ...settings.get("arguments")];
  const documentSelector = [{ scheme: "file", language: "kiln" }];
  client = new LanguageClient("kiln", "Kiln", { command: settings.get("path"), args }, { documentSelector });
  return client.start();
};

exports.deactivate = () => client?.stop();
