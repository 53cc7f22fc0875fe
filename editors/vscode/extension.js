// Starts `fathom dap` for VS Code, and adds the one command that the protocol has no request for.

const { execFile } = require("node:child_process");
const { promisify } = require("node:util");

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
  if (!editor || !range) {
    throw new Error("Put the cursor on a variable first.");
  }
  const item = vscode.debug.activeStackItem;
  return {
    name: editor.document.getText(range),
    frameId: item instanceof vscode.DebugStackFrame ? item.frameId : undefined,
  };
}

/**
 * @param {vscode.DebugSession} session
 * @returns {Promise<vscode.DebugAdapterExecutable>}
 */
async function createDebugAdapterDescriptor(session) {
  const path = vscode.workspace.getConfiguration("fathom").get("path", "fathom");
  const options = { cwd: session.workspaceFolder?.uri.fsPath };
  // VS Code says nothing when it cannot start an adapter.
  await promisify(execFile)(path, ["dap", "--help"], options).catch((error) => {
    throw new Error(`Cannot run ${path}. Put Fathom on the path, or name it in the setting fathom.path. (${error.message})`);
  });
  return new vscode.DebugAdapterExecutable(path, ["dap"], options);
}

/** @param {vscode.ExtensionContext} context */
exports.activate = (context) => {
  context.subscriptions.push(
    vscode.debug.registerDebugAdapterDescriptorFactory("fathom", { createDebugAdapterDescriptor }),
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
