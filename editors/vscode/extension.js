// Starts `fathom dap` for VS Code, and adds the one command that the protocol has no request for.

const vscode = require("vscode");

/** @typedef {{ container?: { variablesReference?: number }, variable?: { name: string } }} VariableMenu */

/**
 * The variable whose menu was opened, or else the expression at the cursor.
 * @param {VariableMenu | undefined} menu
 * @returns {object}
 */
function chosenVariable(menu) {
  if (menu?.variable) {
    return { name: menu.variable.name, variablesReference: menu.container?.variablesReference };
  }
  const editor = vscode.window.activeTextEditor;
  const word = editor?.document.getWordRangeAtPosition(editor.selection.active, /[\p{L}\p{N}_$.]+/u);
  const range = editor?.selection.isEmpty ? word : editor?.selection;
  const item = vscode.debug.activeStackItem;
  return {
    name: range ? editor?.document.getText(range) : "",
    frameId: item instanceof vscode.DebugStackFrame ? item.frameId : undefined,
  };
}

/** @param {vscode.ExtensionContext} context */
exports.activate = (context) => {
  context.subscriptions.push(
    vscode.debug.registerDebugAdapterDescriptorFactory("fathom", {
      createDebugAdapterDescriptor: (session) => {
        const path = vscode.workspace.getConfiguration("fathom").get("path", "fathom");
        return new vscode.DebugAdapterExecutable(path, ["dap"], { cwd: session.workspaceFolder?.uri.fsPath });
      },
    }),
    vscode.debug.registerDebugConfigurationProvider("fathom", {
      // F5 with no launch.json runs the open file.
      resolveDebugConfiguration: (_folder, config) =>
        config.request ? config : { ...config, type: "fathom", request: "launch", name: "This file", mainClass: "${file}" },
    }),
    vscode.commands.registerCommand("fathom.lastWrite", (menu) =>
      vscode.debug.activeDebugSession?.customRequest("lastWrite", chosenVariable(menu)),
    ),
  );
};
