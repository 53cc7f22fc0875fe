// Drives `fathom dap` with the protocol's own test client, and checks each of its messages against the published schema.
//
// FATHOM names the executable, and DAP_SCHEMA the schema: debugAdapterProtocol.json in the repository
// microsoft/debug-adapter-protocol, or the copy in PyPI's debugpy:
//
//     pip install --target ../target/debugpy debugpy
//     FATHOM=../target/release/fathom DAP_SCHEMA=$(find ../target/debugpy -name debugProtocol.json) npm test

const assert = require("node:assert/strict");
const { execFileSync } = require("node:child_process");
const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");
const { after, test } = require("node:test");

const { DebugClient } = require("@vscode/debugadapter-testsupport");
const Ajv = require("ajv-draft-04");

const { FATHOM, DAP_SCHEMA } = process.env;
assert(FATHOM && DAP_SCHEMA, "set FATHOM and DAP_SCHEMA");

const ajv = new Ajv({ strict: false, validateFormats: false });
ajv.addSchema(JSON.parse(fs.readFileSync(DAP_SCHEMA, "utf8")), "dap");

const source = path.resolve(__dirname, "../../tests/java/editor/Shop.java");
const lineOf = (mark) => fs.readFileSync(source, "utf8").split("\n").findIndex((line) => line.endsWith(`// ${mark}`)) + 1;
const classes = fs.mkdtempSync(path.join(os.tmpdir(), "fathom-dap"));
execFileSync("javac", ["-g", "-d", classes, source]);
after(() => fs.rmSync(classes, { recursive: true }));

function definitionOf(message) {
  const capitalised = (name) => name[0].toUpperCase() + name.slice(1);
  if (message.type === "event") return `${capitalised(message.event)}Event`;
  if (!message.success) return "ErrorResponse";
  return message.command === "lastWrite" ? "Response" : `${capitalised(message.command)}Response`;
}

/** Runs a session up to a line, then `work`, and checks all that the adapter has sent. */
async function session(keys, mark, work) {
  const client = new DebugClient(path.resolve(FATHOM), "dap", "fathom");
  const messages = [];
  const dispatch = client.dispatch.bind(client);
  client.dispatch = (body) => {
    messages.push(JSON.parse(body));
    dispatch(body);
  };
  client.defaultTimeout = 60_000;
  await client.start();
  try {
    const stopAfter = async (request) => {
      const [, event] = await Promise.all([request, client.waitForEvent("stopped")]);
      const { threadId } = event.body;
      const [frame] = (await client.stackTraceRequest({ threadId })).body.stackFrames;
      return { threadId, frameId: frame?.id, line: frame?.line };
    };
    await client.initializeRequest();
    await Promise.all([client.waitForEvent("initialized"), client.launchRequest({ mainClass: "Shop", classPaths: [classes], ...keys })]);
    await client.setBreakpointsRequest({ source: { path: source }, breakpoints: [{ line: lineOf(mark) }, { line: 1 }] });
    const stop = await stopAfter(client.configurationDoneRequest());
    assert.equal(stop.line, lineOf(mark));
    await work(client, stop, stopAfter);
  } finally {
    await client.stop();
  }
  for (const message of messages) {
    assert(ajv.validate(`dap#/definitions/${definitionOf(message)}`, message), `${ajv.errorsText()}: ${JSON.stringify(message)}`);
  }
}

for (const javaExec of ["", "java"]) {
  test(`every request of a live session on ${javaExec || "Fathom"}`, () =>
    session({ javaExec }, "add", async (client, { threadId, frameId }, stopAfter) => {
      await client.threadsRequest();
      const [locals] = (await client.scopesRequest({ frameId })).body.scopes;
      const { variables } = (await client.variablesRequest(locals)).body;
      const { variablesReference } = variables.find(({ name }) => name === "cart");
      await client.setVariableRequest({ variablesReference, name: "total", value: "1" });
      await client.send("setExpression", { frameId, expression: "cart.total", value: "cart.total + 1" });
      assert.equal((await client.evaluateRequest({ frameId, expression: "cart.total" })).body.result, "2");
      await assert.rejects(client.evaluateRequest({ frameId, expression: "1 +" }));
      await client.completionsRequest({ frameId, text: "cart.", column: 6 });
      await client.stepInTargetsRequest({ frameId });
      const { dataId } = (await client.dataBreakpointInfoRequest({ variablesReference, name: "total" })).body;
      await client.setDataBreakpointsRequest({ breakpoints: [{ dataId }] });
      const write = await stopAfter(client.continueRequest({ threadId }));
      assert.equal(write.line, lineOf("write"));
      await client.setDataBreakpointsRequest({ breakpoints: [] });
      await client.setBreakpointsRequest({ source: { path: source }, breakpoints: [] });
      await stopAfter(client.restartFrameRequest(write));
      for (const step of ["stepIn", "stepOut", "next"]) await stopAfter(client.send(step, { threadId }));
      await client.setFunctionBreakpointsRequest({ breakpoints: [{ name: "Nowhere.at" }] });
      await client.setExceptionBreakpointsRequest({ filters: ["caught"] });
      await stopAfter(client.continueRequest({ threadId }));
      await client.exceptionInfoRequest({ threadId });
      await stopAfter(client.restartRequest({}));
      await Promise.all([client.terminateRequest({}), client.waitForEvent("terminated")]);
    }));
}

test("the requests that go back", () =>
  session({ record: true }, "calls", async (client, { threadId, frameId }, stopAfter) => {
    assert.equal((await stopAfter(client.send("lastWrite", { frameId, name: "cart.total" }))).line, lineOf("write"));
    await stopAfter(client.stepBackRequest({ threadId }));
    await stopAfter(client.reverseContinueRequest({ threadId }));
    assert.equal((await stopAfter(client.continueRequest({ threadId }))).line, lineOf("calls"));
  }));
