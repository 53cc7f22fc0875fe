// Measures `fathom dap` beside VS Code's Java debugger, which runs inside Eclipse's language server, and prints a table.
//
// Usage: node beside-java-debug.js FATHOM JDTLS-PREFIX JAVA-DEBUG-PLUGIN.jar
//
// JDTLS-PREFIX is an environment with conda-forge's jdtls, and the jar is in npm's coc-java-debug. The server's start is not
// timed. Each debugger runs the program on its own VM, Fathom or HotSpot, with the JDK of JAVA_HOME or else of the path.

const assert = require("node:assert/strict");
const { execFileSync, spawn } = require("node:child_process");
const { once } = require("node:events");
const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");
const readline = require("node:readline");
const { pathToFileURL } = require("node:url");

const { DebugClient } = require("@vscode/debugadapter-testsupport");
const rpc = require("vscode-jsonrpc/node");

const ROUNDS = 5;
const STEPS = 10;
// As VS Code starts the server. Its launcher alone would begin with a heap of 1 GiB.
const JDTLS_OPTIONS = ["-XX:+UseParallelGC", "-XX:GCTimeRatio=4", "-XX:AdaptiveSizePolicyWeight=90", "-Xms100m", "-Xmx2G"];

/** @typedef {{ pid: number, keys: object, port: () => Promise<number>, stop: () => Promise<unknown> }} Server */
/** @typedef {{ launch: number, step: number }} Times */

assert(process.argv.length === 5, "usage: node beside-java-debug.js FATHOM JDTLS-PREFIX JAVA-DEBUG-PLUGIN.jar");
const [fathom, jdtls, plugin] = process.argv.slice(2).map((word) => path.resolve(word));
const project = fs.mkdtempSync(path.join(os.tmpdir(), "fathom-bench"));
const source = path.join(project, "Shop.java");
const classes = path.join(project, "out");

/** @param {import("node:child_process").ChildProcess} child */
function stopper(child) {
  const exit = once(child, "exit");
  return () => {
    child.kill();
    return exit;
  };
}

/** @returns {Promise<Server>} */
async function startFathom() {
  const child = spawn(fathom, ["dap", "--listen", "0"]);
  const [line] = await once(readline.createInterface(child.stdout), "line");
  return { pid: child.pid ?? 0, keys: {}, port: async () => Number(line.split(":").at(-1)), stop: stopper(child) };
}

/** @returns {Promise<Server>} */
async function startJavaDebug() {
  const { JAVA_HOME } = process.env;
  const javaExec = JAVA_HOME ? path.join(JAVA_HOME, "bin/java") : execFileSync("which", ["java"], { encoding: "utf8" }).trim();
  const options = JDTLS_OPTIONS.map((option) => `--jvm-arg=${option}`);
  const words = ["--java-executable", path.join(jdtls, "bin/java"), ...options, "-data", `${project}-data`];
  // The launcher becomes the JVM, so the process's memory is the server's.
  const child = spawn(path.join(jdtls, "libexec/jdtls/bin/jdtls"), words, { stdio: ["pipe", "pipe", "ignore"] });
  const connection = rpc.createMessageConnection(child.stdout, child.stdin);
  const ready = new Promise((resolve) =>
    connection.onNotification("language/status", (status) => {
      if (status.type === "ServiceReady") resolve(null);
    }),
  );
  connection.listen();
  const rootUri = pathToFileURL(project).href;
  // A folder with no build file becomes a project only through an open file.
  const initializationOptions = { bundles: [plugin], triggerFiles: [pathToFileURL(source).href] };
  await connection.sendRequest("initialize", { rootUri, capabilities: {}, initializationOptions });
  await connection.sendNotification("initialized", {});
  await ready;
  const port = () => connection.sendRequest("workspace/executeCommand", { command: "vscode.java.startDebugSession" });
  return { pid: child.pid ?? 0, keys: { javaExec }, port, stop: stopper(child) };
}

/**
 * Sends a request, and fetches what an editor shows at the next stop.
 * @param {DebugClient} client
 * @param {() => Promise<unknown>} request
 * @returns {Promise<number>} The thread.
 */
async function showStop(client, request) {
  const [stop] = await Promise.all([client.waitForEvent("stopped", 60_000), request()]);
  const { threadId } = stop.body;
  await client.threadsRequest();
  const [frame] = (await client.stackTraceRequest({ threadId })).body.stackFrames;
  const [locals] = (await client.scopesRequest({ frameId: frame.id })).body.scopes;
  const { variables } = (await client.variablesRequest({ variablesReference: locals.variablesReference })).body;
  assert(variables.some(({ name }) => name === "cart"));
  return threadId;
}

/**
 * @param {Server} server
 * @param {number} line
 * @returns {Promise<Times>} In milliseconds.
 */
async function session(server, line) {
  const client = new DebugClient("", "", "java");
  const began = performance.now();
  await client.start(await server.port());
  await client.initializeRequest();
  const keys = { mainClass: "Shop", classPaths: [classes], cwd: project, console: "internalConsole", ...server.keys };
  await Promise.all([client.waitForEvent("initialized", 60_000), client.send("launch", keys)]);
  await client.setBreakpointsRequest({ source: { path: source }, breakpoints: [{ line }] });
  const threadId = await showStop(client, () => client.configurationDoneRequest());
  const stopped = performance.now();
  for (let step = 0; step < STEPS; step++) await showStop(client, () => client.nextRequest({ threadId }));
  const times = { launch: stopped - began, step: (performance.now() - stopped) / STEPS };
  await client.disconnectRequest({ terminateDebuggee: true });
  return times;
}

/**
 * @param {number} pid
 * @returns {number} In MiB.
 */
function peakMemory(pid) {
  return Number(/VmHWM:\s*(\d+)/.exec(fs.readFileSync(`/proc/${pid}/status`, "utf8"))?.[1]) / 1024;
}

async function main() {
  fs.copyFileSync(path.resolve(__dirname, "../../tests/java/editor/Shop.java"), source);
  execFileSync("javac", ["-g", "-d", classes, source]);
  const line = fs.readFileSync(source, "utf8").split("\n").findIndex((text) => text.includes("for (Item item")) + 1;
  const servers = [await startFathom(), await startJavaDebug()];
  try {
    /** @type {Times[][]} */
    const runs = [[], []];
    for (let round = 0; round < ROUNDS; round++) {
      for (const [index, server] of servers.entries()) runs[index].push(await session(server, line));
    }
    const medians = (/** @type {keyof Times} */ key) =>
      runs.map((times) => times.map((each) => each[key]).sort((a, b) => a - b)[ROUNDS >> 1]);
    const print = (/** @type {string} */ name, /** @type {number[]} */ [own, other], /** @type {string} */ unit) =>
      console.log(`| ${name} | ${own.toFixed(1)} ${unit} | ${other.toFixed(1)} ${unit} | ${(own / other).toFixed(3)} |`);
    console.log("| Row | Fathom | Java debugger | Ratio |\n| --- | ---: | ---: | ---: |");
    print("From launch to the first breakpoint", medians("launch"), "ms");
    print("A step, with its stack and variables", medians("step"), "ms");
    print("The debugger's peak memory", servers.map(({ pid }) => peakMemory(pid)), "MiB");
  } finally {
    await Promise.all(servers.map((server) => server.stop()));
    [project, `${project}-data`].forEach((folder) => fs.rmSync(folder, { recursive: true, force: true }));
  }
}

main();
