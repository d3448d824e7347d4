#!/usr/bin/env node
// Runs the binary of this platform's package, which npm chooses from the optional dependencies.

const { spawn } = require("node:child_process");
const { isatty } = require("node:tty");
const { name } = require("./package.json");

function findBinary() {
  const own = `${name}-${process.platform}-${process.arch}`;
  try {
    return require.resolve(`${own}/${process.platform === "win32" ? "agents.exe" : "agents"}`);
  } catch {
    console.error(`error: the package ${own} is not installed.`);
    console.error(`Install ${name} again with its optional dependencies, or build it: cargo install ${name}`);
    return process.exit(1);
  }
}

const child = spawn(findBinary(), process.argv.slice(2), { stdio: "inherit" });

/** @type {NodeJS.Signals[]} */
const FORWARDED = ["SIGHUP", "SIGTERM"];
for (const signal of FORWARDED) process.on(signal, () => child.kill(signal));
// A terminal sends these to the child as well, and a second Ctrl-C would end an agent that `resume` has started.
for (const signal of ["SIGINT", "SIGQUIT"]) {
  process.on(signal, () => isatty(0) || child.kill(/** @type {NodeJS.Signals} */ (signal)));
}

child.on("error", (error) => {
  console.error(`error: cannot start agents: ${error.message}`);
  process.exit(1);
});

child.on("exit", (status, signal) => {
  process.exitCode = status ?? 1;
  if (signal) {
    process.removeAllListeners(signal);
    process.kill(process.pid, signal);
  }
});
