// Lists a server's tools and calls them, with the official SDK's client.
// It reads {url} or {command, args}, and {calls}, on stdin, and prints what it got.
// The SDK is looked for from the working directory.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";

const sdk = (path) => createRequire(`${process.cwd()}/`)(`@modelcontextprotocol/sdk/client/${path}`);
const { url, command, args, calls } = JSON.parse(readFileSync(0, "utf8"));
const transport = url
  ? new (sdk("streamableHttp.js").StreamableHTTPClientTransport)(new URL(url))
  : new (sdk("stdio.js").StdioClientTransport)({ command, args, env: process.env });
const client = new (sdk("index.js").Client)({ name: "test", version: "1" });
const errors = [];
client.onerror = (error) => errors.push(String(error));

await client.connect(transport);
const { tools } = await client.listTools();
const results = await Promise.all(calls.map((call) => client.callTool(call)));
const status = await client.readResource({ uri: "ctxo://status" });
console.log(JSON.stringify({ tools: tools.map((tool) => tool.name), results, status: status.contents[0].text, errors }));
await client.close();
