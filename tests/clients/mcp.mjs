// The official MCP client. It starts the command in its arguments, makes the calls that stdin lists, and prints all it got.

import { readFileSync } from "node:fs";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

const [command, ...args] = process.argv.slice(2);
/** @type {[string, Record<string, unknown>][]} */
const calls = JSON.parse(readFileSync(0, "utf8"));
const client = new Client({ name: "test", version: "1" });
// All of the sealed environment, of which the client would pass on only a part.
const env = /** @type {Record<string, string>} */ (process.env);
await client.connect(new StdioClientTransport({ command, args, env }));
const { tools } = await client.listTools();
const results = [];
for (const [name, given] of calls) {
  results.push(await client.callTool({ name, arguments: given }).catch((error) => ({ thrown: String(error) })));
}
await client.close();
console.log(JSON.stringify({ tools, results }));
