// Loads a trace into Perfetto's trace processor, and prints the rows of some queries as JSON:
//   node query_trace.js FOLDER TRACE NAME=SQL...
// FOLDER holds the processor as Perfetto's web page has it: a worker that speaks protocol buffers.
"use strict";
const fs = require("fs");
const path = require("path");
const vm = require("vm");

const [folder, trace, ...queries] = process.argv.slice(2);
// From Perfetto's trace_processor.proto.
const RPC = { seq: 1, request: 2, appendData: 101, queryArgs: 103, queryResult: 203 };
const METHOD = { append: 1, finalize: 2, query: 3 };
const RESULT = { columns: 1, error: 2, batch: 3 };
const BATCH = { types: 1, integers: 2, reals: 3, strings: 5 };
const CELL = { integer: 2, real: 3, string: 4 };

const varint = (n) => (n < 128 ? [n] : [(n & 127) | 128, ...varint(n >>> 7)]);
const field = (id, value) => typeof value === "number"
  ? Buffer.from([...varint(id << 3), ...varint(value)])
  : Buffer.concat([Buffer.from([...varint(id << 3 | 2), ...varint(value.length)]), value]);

function reader(bytes) {
  let at = 0;
  const number = () => {
    let value = 0n;
    for (let shift = 0n; ; shift += 7n) {
      value |= BigInt(bytes[at] & 127) << shift;
      if (bytes[at++] < 128) return Number(BigInt.asIntN(64, value));
    }
  };
  return { number, more: () => at < bytes.length, take: (count) => bytes.subarray(at, at += count) };
}

// The values of one field in all of these messages.
const fields = (messages, id) => messages.flatMap((bytes) => {
  const found = [];
  for (const from = reader(bytes); from.more();) {
    const tag = from.number();
    const value = tag & 7 ? from.take(from.number()) : from.number();
    if (tag >> 3 === id) found.push(value);
  }
  return found;
});

function rowsOf(results) {
  const [error] = fields(results, RESULT.error);
  if (error?.length) throw new Error(error.toString());
  const all = (id) => Buffer.concat(fields(fields(results, RESULT.batch), id));
  const [integers, reals] = [reader(all(BATCH.integers)), reader(all(BATCH.reals))];
  const strings = all(BATCH.strings).toString().split("\0");
  const cells = [...all(BATCH.types)].map((type) =>
    type === CELL.integer ? integers.number()
      : type === CELL.real ? reals.take(8).readDoubleLE()
        : type === CELL.string ? strings.shift() : null);
  const columns = fields(results.slice(0, 1), RESULT.columns).map(String);
  const rows = [];
  while (cells.length) rows.push(Object.fromEntries(columns.map((name) => [name, cells.shift()])));
  return rows;
}

async function main() {
  globalThis.self = Object.assign(globalThis, {
    location: { href: "" },
    importScripts() {},
    XMLHttpRequest: class {
      open(_, name) { this.response = fs.readFileSync(path.join(folder, name)); }
      send() {}
    },
  });
  vm.runInThisContext(fs.readFileSync(path.join(folder, "engine_bundle.js"), "utf8"));
  await new Promise(setImmediate);
  const replies = [];
  const port = { postMessage: (bytes) => replies.push(bytes) };
  self.onmessage({ data: port });
  let seq = 0;
  const call = (method, ...rest) => {
    const rpc = Buffer.concat([field(RPC.seq, seq++), field(RPC.request, method), ...rest]);
    port.onmessage({ data: field(1, rpc) });
    return fields([Buffer.concat(replies.splice(0))], 1);
  };
  call(METHOD.append, field(RPC.appendData, fs.readFileSync(trace)));
  call(METHOD.finalize);
  const ask = (sql) => rowsOf(
    fields(call(METHOD.query, field(RPC.queryArgs, field(1, Buffer.from(sql)))), RPC.queryResult));
  console.log(JSON.stringify(Object.fromEntries(
    queries.map((query) => [query.split("=")[0], ask(query.replace(/.*?=/, ""))]))));
}

main();
